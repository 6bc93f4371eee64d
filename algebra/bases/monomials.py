"""Packed monomials and monomial orders.

A monomial is a row of 64-bit words with four 16-bit exponents each. The top bit of every exponent is
a guard and stays clear, so that products are sums and divisibility is one subtraction a word.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from algebra.runtime.compiling import subroutine

GUARDS = np.uint64(0x8000_8000_8000_8000)
MAX_EXPONENT = 0x7FFF
_GUARD_SHIFT = np.uint64(15)


def pack(exponents: Any, variables: int) -> np.ndarray:
    """One spare exponent follows the variables', for homogenising."""
    fields = np.zeros((len(exponents), 4 * (variables // 4 + 1)), dtype=np.uint16)
    fields[:, :variables] = np.reshape(exponents, (len(exponents), variables))
    return fields.view(np.uint64)


def exponents_of(packed: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(packed).view(np.uint16)


def degrees_of(packed: np.ndarray) -> np.ndarray:
    return exponents_of(packed).sum(axis=1, dtype=np.int64)


@subroutine
def divides(a: Any, i: int, b: Any, j: int, words: int) -> bool:
    """Whether a[i] divides b[j]."""
    guards = GUARDS
    for word in range(words):
        guards &= (b[j, word] | GUARDS) - a[i, word]
    return guards == GUARDS


@subroutine
def lcm_word(a: Any, b: Any) -> Any:
    larger = ((a | GUARDS) - b) & GUARDS
    from_a = larger - (larger >> _GUARD_SHIFT)
    return (a & from_a) | (b & ~from_a)


class Order:
    """Blocks of variables, compared one after another, each by grevlex. Lex has blocks of one."""

    def __init__(self, blocks: Sequence[Sequence[int]]) -> None:
        self.variables = sum(map(len, blocks))
        self._blocks = [list(block) for block in blocks]
        self.is_lex = self._blocks == [[v] for v in range(self.variables)]
        self.is_grevlex = self._blocks == [list(range(self.variables))]

    @classmethod
    def grevlex(cls, variables: int) -> Order:
        return cls([range(variables)])

    def descending(self, packed: np.ndarray) -> np.ndarray:
        """The permutation that puts the largest monomial first."""
        exponents = exponents_of(packed).T
        keys = []
        for block in self._blocks:
            keys += [-exponents[block].sum(axis=0, dtype=np.int32), *exponents[block[:0:-1]]]
        return np.lexsort(keys[::-1])
