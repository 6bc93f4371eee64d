"""Polynomials in one variable, in lanes. Coefficients run from the highest power down."""

from functools import cached_property
from typing import Any

import numpy as np

from algebra.modular import lanes
from algebra.modular.lanes import WIDTH, dot, inverse, load, modulus_of, multiply_add, reduced, spread, store
from algebra.modular.primes import Block
from algebra.runtime.compiling import kernel
from algebra.runtime.job import Job


@kernel
def _convolve(a: Any, b: Any, product: Any, primes: Any) -> None:
    """As many leading coefficients of a * b as `product` holds."""
    modulus = modulus_of(primes)
    for k in range(len(product)):
        first = max(0, k - len(b) + 1)
        store(product, k, dot(a, first, b, k - first, min(k + 1, len(a)) - first, modulus))


@kernel
def _divide(a: Any, monic: Any, terms: int, primes: Any) -> None:
    """Long division in place: `a` becomes `terms` coefficients of the quotient, then the remainder."""
    modulus = modulus_of(primes)
    for k in range(len(a)):
        first = max(0, k - len(monic) + 1)
        known = dot(a, first, monic, k - first, min(k, terms) - first, modulus)
        store(a, k, reduced(load(a, k) - known, modulus))


@kernel
def _invert(values: Any, primes: Any) -> int:
    """In place. Returns the lanes with a zero."""
    modulus = modulus_of(primes)
    zeros = 0
    for k in range(len(values)):
        zeros |= lanes.zero_lanes(load(values, k))
        store(values, k, inverse(load(values, k), modulus))
    return zeros


@kernel
def _berlekamp_massey(
    sequences: Any, current: Any, earlier: Any, scales: Any, history: Any, dropped: int, primes: Any
) -> tuple[int, int]:
    """The shortest recurrence that all sequences obey (Feng and Tzeng), as its degree and the dropped lanes.

    For each sequence, `earlier` holds the recurrence that it last lengthened, `scales` minus the inverse of
    the discrepancy then, and `history` that recurrence's degree and the step. All lanes take one path: where
    some discrepancy lengthens the recurrence, lanes with none are dropped.
    """
    modulus = modulus_of(primes)
    degree = 0
    for n in range(sequences.shape[1]):
        for which in range(len(sequences)):
            if n < degree:
                break
            discrepancy = dot(current, 0, sequences[which], n, degree + 1, modulus)
            zeros = lanes.zero_lanes(discrepancy) | dropped
            if zeros == lanes.ALL_LANES:
                continue
            previous, gap = earlier[which], n - history[which, 1]
            reach = history[which, 0] + gap
            factor = reduced(discrepancy * load(scales, which), modulus)
            # Downwards, so that an entry of `previous` is read before it is overwritten.
            for k in range(max(degree, reach), -1, -1):
                old = load(current, k)
                if gap <= k <= reach:
                    store(current, k, reduced(multiply_add(factor, load(previous, k - gap), old), modulus))
                if reach > degree:
                    store(previous, k, old)
            if reach > degree:
                history[which, 0], history[which, 1] = degree, n
                degree, dropped = reach, zeros
                store(scales, which, spread(0.0) - inverse(discrepancy, modulus))
    return degree, dropped


def shortest_recurrence(sequences: np.ndarray, block: Block) -> tuple[np.ndarray, np.ndarray]:
    """For one sequence or a stack of them. For one, the last two monic denominators of its continued fraction."""
    sequences = sequences.reshape(-1, *sequences.shape[-2:])
    count = len(sequences)
    recurrences = np.zeros((count + 1, sequences.shape[1] + 2, WIDTH))
    recurrences[:, 0] = 1
    history = np.array([[0, -1]] * count)
    arguments = recurrences[0], recurrences[1:], np.full((count, WIDTH), -1.0), history
    degree, block.dropped = _berlekamp_massey(sequences, *arguments, block.dropped, block.primes)
    return recurrences[0, : degree + 1], recurrences[1, : history[0, 0] + 1]


def reciprocals(values: np.ndarray, block: Block) -> np.ndarray:
    values = np.array(values, dtype=np.float64)
    block.dropped |= _invert(values, block.primes)
    return values


class QuotientRing:
    """Polynomials modulo a monic f, which are functions on the roots of f."""

    def __init__(self, monic: np.ndarray, block: Block, job: Job) -> None:
        self._job = job
        self.monic = monic
        self.block = block
        self.degree = len(monic) - 1

    @cached_property
    def one(self) -> np.ndarray:
        one = np.zeros((self.degree, WIDTH))
        one[-1] = 1
        return one

    @cached_property
    def derivative(self) -> np.ndarray:
        return self.block.balanced(self.monic[:-1] * np.arange(self.degree, 0, -1)[:, None])

    def numerator(self, sequence: np.ndarray) -> np.ndarray:
        """The a for which a / f is the series with these coefficients."""
        self._job.checkpoint()
        numerator = np.empty((self.degree, WIDTH))
        _convolve(self.monic, sequence, numerator, self.block.primes)
        return numerator

    def multiply(self, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        self._job.checkpoint()
        if not b[0, 0]:  # it may have a low degree, as t itself has
            b = b[b[:, self.block.alive].any(axis=1).argmax() :]
        product = np.empty((len(a) + len(b) - 1, WIDTH))
        _convolve(a, b, product, self.block.primes)
        _divide(product, self.monic, len(product) - self.degree, self.block.primes)
        return product[-self.degree :]

    def _denominators(self, a: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        series = np.vstack([a, np.zeros_like(a)])
        _divide(series, self.monic, len(series), self.block.primes)
        self._job.checkpoint()
        return shortest_recurrence(series, self.block)

    def common_roots(self, a: np.ndarray) -> int:
        """The degree of gcd(a, f): the least over the lanes."""
        return self.degree + 1 - len(self._denominators(a)[0])

    def inverse(self, a: np.ndarray) -> np.ndarray:
        """Consecutive convergents have a constant determinant, so the one before a / f nearly inverts a."""
        last, before = self._denominators(a)
        if len(last) <= self.degree:
            self.block.dropped = lanes.ALL_LANES
        constant = self.multiply(a, before)[-1:]
        scaled = self.block.balanced(before * reciprocals(constant, self.block))
        return np.vstack([np.zeros((self.degree - len(scaled), WIDTH)), scaled])

    def power_sums(self, a: np.ndarray, weights: np.ndarray, count: int) -> np.ndarray:
        """For k from 1 to `count`, the sum over the roots of a^k * weights / f'."""
        sums = np.empty((count, WIDTH))
        for k in range(count):
            weights = self.multiply(weights, a)
            sums[k] = weights[0]
        return sums


def with_power_sums(sums: np.ndarray, block: Block) -> np.ndarray:
    """The monic polynomial whose roots have these power sums."""
    coefficients = np.ones((len(sums) + 1, WIDTH))
    coefficients[1:] = reciprocals(-np.arange(1, len(coefficients))[:, None] * coefficients[1:], block)
    _newton_identities(sums, coefficients, block.primes)
    return coefficients


@kernel
def _newton_identities(power_sums: Any, coefficients: Any, primes: Any) -> None:
    """c_k = -(c_0 s_k + ... + c_(k-1) s_1) / k, where `coefficients` comes in as 1, -1/1, -1/2, ..."""
    modulus = modulus_of(primes)
    for k in range(1, len(coefficients)):
        total = dot(coefficients, 0, power_sums, k - 1, k, modulus)
        store(coefficients, k, reduced(total * load(coefficients, k), modulus))
