"""From images modulo many primes to exact numbers in the field."""

import contextlib
import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from typing import NamedTuple

import flint
import numpy as np

from algebra import limits
from algebra.errors import CheckFailed, LimitReached
from algebra.modular.images import Residues, images_of
from algebra.modular.lanes import PRIME_BITS, WIDTH
from algebra.modular.primes import Block
from algebra.modular.remaindering import Remainderer
from algebra.runtime.job import Job

type Image = Callable[[Block], np.ndarray]

# A number is accepted when it is this many bits shorter than the product of the random primes.
MARGIN_BITS = 64
_HOPELESS_PRIMES = 4 * WIDTH
_LONG_LATTICE_BITS = 3_000_000


class Lifted(NamedTuple):
    """Field elements over one denominator, laid out as in an IntegerVector."""

    numerators: list[flint.fmpz]
    denominator: flint.fmpz


class _Strategy(NamedTuple):
    probes: int
    growth: float


def _strategy(work: int, primes: int) -> _Strategy:
    """Weigh the lanes' `work` (multiply-adds a prime) against the cost of an attempt to reconstruct.

    A lattice on r numbers with a common denominator needs 1 + 1/r times their length in primes,
    but takes longer to reduce as r and the modulus grow.
    """
    if work > 10_000 * primes:
        return _Strategy(6, 1.1)
    if work > 2_000 * primes:
        return _Strategy(3, 1.3)
    return _Strategy(2 if primes < 2_000 else 1, 1.4)


def lift(image: Image, sizes: Sequence[int], minimal_polynomial: flint.fmpz_poly, work: int, job: Job) -> list[Lifted]:
    """Recover the numbers whose residues `image` gives, in consecutive groups of the given `sizes`.

    Each group gets its own denominator.
    """
    with contextlib.closing(images_of(lambda block: (block, image(block)), minimal_polynomial, work, job)) as images:
        return lift_images(images, sizes, minimal_polynomial.degree(), work, job)


def lift_images(
    images: Iterator, sizes: Sequence[int], degree: int, work: int, job: Job, expected_bits: int = 0
) -> list[Lifted]:
    """As `lift`, over a field of this degree. `expected_bits` is a guess at the numbers' length."""
    bounds = [degree * end for end in itertools.accumulate(sizes, initial=0)]
    residues = Residues(images, degree)
    lifted: dict[int, Lifted] = {}
    expected = expected_bits // (PRIME_BITS - 1) + 1
    wanted = expected + expected // _strategy(work * degree, expected).probes + 9
    while len(lifted) < len(sizes):
        if wanted * bounds[-1] > limits.RESIDUES:
            raise LimitReached("the exact answer is too large to hold in memory")
        strategy = _strategy(work * degree, wanted)
        job.checkpoint(f"lifting: {len(residues.primes)} primes")
        if not residues.extend(wanted - len(residues.primes)) and not residues.extend(_HOPELESS_PRIMES):
            raise CheckFailed("the trace fits none of the primes")
        wanted = math.ceil(len(residues.primes) * strategy.growth)
        remainderer, array = Remainderer(residues.primes, job), residues.array
        # The last groups tend to be the longest, so a hopeless attempt ends at once.
        for group in sorted(set(range(len(sizes))) - set(lifted), reverse=True):
            rows = array[bounds[group] : bounds[group + 1]]
            # Neighbouring groups often share their denominator, which saves a lattice.
            found = group + 1 in lifted and _over(lifted[group + 1].denominator, rows, remainderer)
            found = found or _reconstruct(rows, remainderer, strategy.probes, job)
            if not found:
                break
            lifted[group] = found
    return [lifted[group] for group in range(len(sizes))]


def _reconstruct(residues: np.ndarray, remainderer: Remainderer, probes: int, job: Job) -> Lifted | None:
    """Find the common denominator from a few random sums of the numbers, then multiply them all by it."""
    mixer = np.frombuffer(job.random.randbytes(min(probes, len(residues)) * len(residues)), dtype=np.uint8)
    sums = np.einsum("rn,nk->rk", mixer.reshape(-1, len(residues)).astype(np.int64) + 1, residues) % remainderer.primes
    sample = remainderer.numbers(remainderer.weights(sums, flint.fmpz(1)))
    denominator = common_denominator(sample, remainderer.modulus, job)
    if denominator is None:
        return None
    # A sum is about as long as the longest number, and the primes beyond that length are not needed again.
    half = remainderer.modulus // 2
    length = max(((value * denominator + half) % remainderer.modulus - half).bit_length() for value in sample)
    count = int(np.searchsorted(np.cumsum(np.log2(remainderer.primes)), length + 2 * MARGIN_BITS)) + 1
    if count < 0.8 * len(remainderer.primes):
        remainderer, residues = Remainderer(remainderer.primes[:count].tolist(), job), residues[:, :count]
    return _over(denominator, residues, remainderer)


def _over(denominator: flint.fmpz, residues: np.ndarray, remainderer: Remainderer) -> Lifted | None:
    """The numbers over this denominator or a small multiple of it, if that leaves them all short."""
    while True:
        weights = remainderer.weights(residues, denominator)
        large = np.flatnonzero(remainderer.relative_sizes(weights) > 2.0**-30)
        if not len(large):
            break
        # By chance a sum can lose a small factor of the denominator.
        value = remainderer.numbers(weights[large[:1]])[0]
        factor = _small_denominator(value, remainderer.modulus)
        if factor is None or denominator > remainderer.modulus**2:
            return None
        denominator *= factor
    numerators = remainderer.numbers(weights)
    if max(value.bit_length() for value in numerators) + MARGIN_BITS > remainderer.modulus.bit_length():
        return None
    return Lifted(numerators, denominator)


def _small_denominator(value: flint.fmpz, modulus: flint.fmpz) -> int | None:
    """If value = n / d for a small d, then value / modulus is very near a fraction with denominator d."""
    share = Fraction(int((value << 128) // modulus), 1 << 128)
    nearest = share.limit_denominator(1 << 16)
    return nearest.denominator if abs(share - nearest) < 2.0**-MARGIN_BITS else None


def common_denominator(values: list[flint.fmpz], modulus: flint.fmpz, job: Job) -> flint.fmpz | None:
    """The d that makes every d * value small, if the lattice has one vector far shorter than all others.

    Being short for the lattice's volume is not enough: values that depend on each other make many vectors so.
    """
    count = len(values)
    rows = [[1, *values]] + [[modulus * (i == j) for j in range(-1, count)] for i in range(count)]
    long = modulus.bit_length() * count**3 > _LONG_LATTICE_BITS
    shortest, *others = job.call(_reduced_basis, flint.fmpz_mat(rows), long=long)
    return abs(shortest[0]) if _length(shortest) + MARGIN_BITS <= min(map(_length, others)) else None


def _length(vector: list[flint.fmpz]) -> int:
    return max(entry.bit_length() for entry in vector)


def _reduced_basis(lattice: flint.fmpz_mat) -> list[list[flint.fmpz]]:
    return lattice.lll(delta=0.75).tolist()
