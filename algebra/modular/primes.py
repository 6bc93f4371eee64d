"""Random primes, and blocks of them for the lanes.

Over a number field only primes that split the minimal polynomial completely are used. Each of its
roots maps the field to the prime field, and takes one lane.
"""

import itertools
import math
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import flint
import numpy as np

from algebra.errors import LimitReached
from algebra.modular.lanes import ALL_LANES, PRIME_BITS, WIDTH
from algebra.runtime.job import Job

LEARNING_BITS = 31
_SMALL_PRIMES = 3 * 5 * 7 * 11 * 13 * 17 * 19 * 23


class SplitPrime(NamedTuple):
    prime: int
    roots: tuple[int, ...]


def split_primes(minimal_polynomial: flint.fmpz_poly, bits: int, job: Job) -> Iterator[SplitPrime]:
    """Distinct primes of `bits` bits, upwards from a random start and wrapping round."""
    low, high = (1 << bits - 1) + 1, 1 << bits
    start = job.random.randrange(low, high, 2)
    degree = minimal_polynomial.degree()
    for candidate in itertools.chain(range(start, high, 2), range(low, start, 2)):
        if math.gcd(candidate, _SMALL_PRIMES) == 1 and flint.fmpz(candidate).is_prime():
            if degree == 1:
                yield SplitPrime(candidate, (0,))
                continue
            job.checkpoint()
            reduced, x = flint.nmod_poly(minimal_polynomial, candidate), flint.nmod_poly([0, 1], candidate)
            # It splits into distinct linear factors exactly if it divides x^p - x.
            if x.pow_mod(candidate, reduced) == x:
                roots = reduced.roots()
                yield SplitPrime(candidate, tuple(int(root) for root, _ in roots))
    raise LimitReached("the exact answer has coefficients too large for the supply of primes")


def learning_prime(minimal_polynomial: flint.fmpz_poly, job: Job) -> tuple[int, int]:
    """A large prime and a root modulo it, for a full run of F4."""
    prime, roots = next(split_primes(minimal_polynomial, LEARNING_BITS, job))
    return prime, roots[0]


class Block:
    """WIDTH lanes. `dropped` has a bit for each lane whose prime has turned out to be unlucky."""

    def __init__(self, lanes: Sequence[tuple[int, int]]) -> None:
        primes, roots = zip(*itertools.islice(itertools.cycle(lanes), WIDTH))
        self.primes = np.array([primes], dtype=np.float64)
        self.roots = self.balanced(np.array([roots], dtype=np.float64))
        self.dropped = 0

    def balanced(self, values: np.ndarray) -> np.ndarray:
        return values - np.rint(values / self.primes) * self.primes

    @property
    def alive(self) -> np.ndarray:
        return (self.dropped >> np.arange(WIDTH)) & 1 == 0

    @property
    def all_dropped(self) -> bool:
        return self.dropped == ALL_LANES


def blocks_of(primes: Iterable[SplitPrime]) -> Iterator[Block]:
    """A prime's lanes are consecutive, and may run on into the next block."""
    lanes = ((prime, root) for prime, roots in primes for root in roots)
    return map(Block, itertools.batched(lanes, WIDTH))


def random_block(minimal_polynomial: flint.fmpz_poly, job: Job) -> Block:
    return next(blocks_of(split_primes(minimal_polynomial, PRIME_BITS, job)))
