"""Chinese remaindering for many numbers over the same primes.

With M the product of the primes and y_k = r_k (M / p_k)^-1 mod p_k, the number with residues r_k is
the sum of y_k M / p_k. For all numbers together that is one matrix product, and the sum of y_k / p_k
tells how large each is, relative to M, before it is formed.
"""

import math
from functools import cached_property
from typing import Any

import flint
import numpy as np

from algebra.modular.residues import limbs_of
from algebra.runtime.compiling import kernel
from algebra.runtime.job import Job

# The matrix product is quadratic in the number of primes, so longer lists are halved first.
_DIRECT_PRIMES = 512
_RESIDUES_AT_ONCE = 100_000
_CARRY_LIMBS = 3


@kernel
def _weighted_sums(weights: Any, limbs: Any, columns: Any, sums: Any) -> None:
    """sums[n] = the sum of weights[n, k] * limbs[k]. A column stays below 2^(23 + 16 + 9) < 2^53."""
    for n in range(len(weights)):
        for j in range(len(columns)):
            columns[j] = 0.0
        for k in range(len(limbs)):
            weight = np.float64(weights[n, k])
            for j in range(limbs.shape[1]):
                columns[j] += weight * limbs[k, j]
        carry = 0
        for j in range(len(columns)):
            carry += int(columns[j])
            sums[n, j] = carry & 0xFFFF
            carry >>= 16


@kernel
def _scale(residues: Any, scales: Any, primes: Any, weights: Any) -> None:
    """weights = residues * scales modulo the primes. The products are below 2^46, so all this is exact."""
    for n in range(len(weights)):
        for k in range(len(primes)):
            product = residues[n, k] * scales[k]
            weights[n, k] = product - np.floor(product / primes[k]) * primes[k]


class _ProductTree:
    product: flint.fmpz

    def __init__(self, primes: list[int]) -> None:
        self.primes = primes
        middle = len(primes) // 2
        self.halves = None
        if len(primes) > _DIRECT_PRIMES:
            self.halves = _ProductTree(primes[:middle]), _ProductTree(primes[middle:])
            self.product = self.halves[0].product * self.halves[1].product
        else:
            self.product = flint.fmpz(math.prod(primes))

    @cached_property
    def _cofactors(self) -> np.ndarray:
        return limbs_of([int(self.product // prime) for prime in self.primes]).astype(np.float32)

    def remainders(self, value: flint.fmpz, power: int) -> list[int]:
        """value modulo each prime to the given power."""
        if self.halves is None:
            return [int(value % prime**power) for prime in self.primes]
        return [r for half in self.halves for r in half.remainders(value % half.product**power, power)]

    def combine(self, weights: np.ndarray) -> list[flint.fmpz]:
        if self.halves is not None:
            left, right = self.halves
            middle = len(left.primes)
            pairs = zip(left.combine(weights[:, :middle]), right.combine(weights[:, middle:]))
            return [a * right.product + b * left.product for a, b in pairs]
        length = self._cofactors.shape[1] + _CARRY_LIMBS
        sums = np.empty((len(weights), length), dtype="<u2")
        _weighted_sums(np.ascontiguousarray(weights), self._cofactors, np.empty(length), sums)
        return [flint.fmpz(int.from_bytes(row, "little")) for row in sums]


class Remainderer:
    """Residues come as arrays with a row for each number and a column for each prime."""

    def __init__(self, primes: list[int], job: Job) -> None:
        self._job = job
        self._tree = _ProductTree(primes)
        self.modulus = self._tree.product
        self.primes = np.array(primes, dtype=np.int64)
        squares = self._tree.remainders(self.modulus, 2)
        self._inverses = np.array([pow(r // p, -1, p) for r, p in zip(squares, primes)], dtype=np.int64)

    def weights(self, residues: np.ndarray, factor: flint.fmpz) -> np.ndarray:
        """The y_k of the numbers, each multiplied by `factor`."""
        scale = self._inverses
        if factor != 1:
            scale = scale * np.array(self._tree.remainders(factor, 1), dtype=np.int64) % self.primes
        weights = np.empty((len(residues), len(scale)), dtype=np.float32)
        _scale(np.ascontiguousarray(residues, dtype=np.int32), scale.astype(float), self.primes.astype(float), weights)
        return weights

    def relative_sizes(self, weights: np.ndarray) -> np.ndarray:
        """|number| / M for the least representatives, up to rounding."""
        sums = np.einsum("nk,k->n", weights, 1 / self.primes)
        return np.abs(sums - np.rint(sums))

    def numbers(self, weights: np.ndarray) -> list[flint.fmpz]:
        """The representatives of least absolute value."""
        half = self.modulus // 2

        def numbers_from(start: int) -> list[flint.fmpz]:
            self._job.checkpoint()
            sums = self._tree.combine(weights[start : start + at_once])
            return [(total + half) % self.modulus - half for total in sums]

        at_once = _RESIDUES_AT_ONCE // len(self.primes) + 1
        return [n for some in self._job.map(numbers_from, range(0, len(weights), at_once)) for n in some]
