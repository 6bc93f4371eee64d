"""Exact coefficients, reduced modulo primes."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from algebra.modular.lanes import WIDTH, load, modulus_of, multiply_add, reduced, spread, store
from algebra.modular.primes import Block
from algebra.runtime.compiling import kernel


def limbs_of(magnitudes: Sequence[int]) -> np.ndarray:
    """Non-negative integers in base 2^16, one to a row, least significant limb first."""
    length = max(map(int.bit_length, magnitudes), default=0) // 16 + 1
    packed = bytearray().join([value.to_bytes(2 * length, "little") for value in magnitudes])
    return np.frombuffer(packed, dtype="<u2").reshape(len(magnitudes), length)


@kernel
def _horner(limbs: Any, signs: Any, degree: int, primes: Any, roots: Any, residues: Any) -> None:
    modulus = modulus_of(primes)
    for element in range(len(residues)):
        total = spread(0.0)
        for power in range(degree - 1, -1, -1):
            row = element * degree + power
            value = spread(0.0)
            for limb in range(limbs.shape[1] - 1, -1, -1):
                value = reduced(multiply_add(value, spread(65536.0), spread(limbs[row, limb])), modulus)
            total = reduced(multiply_add(total, load(roots, 0), value * spread(signs[row])), modulus)
        store(residues, element, total)


class IntegerVector:
    """Elements of Z[theta]: `degree` consecutive integers each, the coefficients of 1, theta, ..."""

    def __init__(self, integers: Sequence[Any], degree: int) -> None:
        self.integers = [int(value) for value in integers]
        self.degree = degree

    @cached_property
    def _limbs_and_signs(self) -> tuple[np.ndarray, np.ndarray]:
        signs = np.array([-1.0 if value < 0 else 1.0 for value in self.integers])
        return limbs_of([abs(value) for value in self.integers]), signs

    def in_lanes(self, block: Block) -> np.ndarray:
        residues = np.empty((len(self.integers) // self.degree, WIDTH))
        _horner(*self._limbs_and_signs, self.degree, block.primes, block.roots, residues)
        return residues

    def modulo(self, prime: int, root: int) -> np.ndarray:
        coordinates = np.array([value % prime for value in self.integers], dtype=np.int64)
        total = np.zeros(len(coordinates) // self.degree, dtype=np.int64)
        for power in reversed(range(self.degree)):
            total = (total * root + coordinates[power :: self.degree]) % prime
        return total
