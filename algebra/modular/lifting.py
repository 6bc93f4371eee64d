"""From images modulo many primes to exact numbers in the field."""

import itertools
import math
from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import NamedTuple

import flint
import numpy as np

from algebra import limits
from algebra.errors import CheckFailed, LimitReached
from algebra.modular.lanes import PRIME_BITS, WIDTH
from algebra.modular.primes import Block, SplitPrime, blocks_of, split_primes
from algebra.modular.remaindering import Remainderer
from algebra.runtime.job import Job
from algebra.runtime.worker import interruptibly

# A number is accepted when it is this many bits shorter than the product of the random primes.
MARGIN_BITS = 64
_HOPELESS_LANES = 4 * WIDTH
_LONG_LATTICE_BITS = 3_000_000


class Lifted(NamedTuple):
    """Field elements over one denominator, laid out as in an IntegerVector."""

    numerators: list[flint.fmpz]
    denominator: flint.fmpz


class _Strategy(NamedTuple):
    probes: int
    growth: float
    threaded: bool


def _strategy(work: int, primes: int) -> _Strategy:
    """Weigh the lanes' `work` (multiply-adds a prime) against the cost of an attempt to reconstruct.

    A lattice on r numbers with a common denominator needs 1 + 1/r times their length in primes,
    but takes longer to reduce as r and the modulus grow.
    """
    if work > 20_000 * primes:
        return _Strategy(6, 1.1, True)
    if work > 2_000 * primes:
        return _Strategy(3, 1.3, work > 1_000_000)
    return _Strategy(2 if primes < 2_000 else 1, 1.4, work > 1_000_000)


def lift(
    image: Callable[[Block], np.ndarray],
    sizes: Sequence[int],
    minimal_polynomial: flint.fmpz_poly,
    work: int,
    job: Job,
    expected_bits: int = 0,
    known: tuple[Block, np.ndarray] | None = None,
) -> list[Lifted]:
    """Recover the numbers whose residues `image` gives, in consecutive groups of the given `sizes`.

    Each group gets its own denominator. `expected_bits` is a guess at the numbers' length. Over the
    rationals, a `known` block and its image save computing one.
    """
    degree = minimal_polynomial.degree()
    bounds = [degree * end for end in itertools.accumulate(sizes, initial=0)]
    primes: list[int] = []
    residues = np.empty((bounds[-1], 0), dtype=np.int32)
    if known and degree == 1:
        block, values = known
        primes, residues = block.primes[0, block.alive].astype(int).tolist(), values[:, block.alive].astype(np.int32)
    used = set(primes)
    supply = (split for split in split_primes(minimal_polynomial, PRIME_BITS, job) if split.prime not in used)
    lifted: dict[int, Lifted] = {}
    expected = expected_bits // (PRIME_BITS - 1) + 1
    wanted = expected + expected // _strategy(work * degree, expected).probes + 9
    while len(lifted) < len(sizes):
        if wanted * bounds[-1] > limits.RESIDUES:
            raise LimitReached("the exact answer is too large to hold in memory")
        strategy = _strategy(work * degree, wanted)
        batch = WIDTH * (job.workers if strategy.threaded else 1)
        lanes = math.ceil(max(wanted - len(primes), 1) * degree / batch) * batch
        job.checkpoint(f"lifting: {len(primes)} primes")
        fresh = list(itertools.islice(supply, lanes // degree))
        lucky, columns = _images(image, fresh, job.map if strategy.threaded else map)
        if not lucky and lanes >= _HOPELESS_LANES:
            raise CheckFailed("the trace fits none of the primes")
        primes += lucky
        residues = np.hstack([residues, columns])
        wanted = math.ceil(len(primes) * strategy.growth) if lucky else len(primes) + _HOPELESS_LANES
        if lucky:
            remainderer = Remainderer(primes, job)
            # The last groups tend to be the longest, so a hopeless attempt ends at once.
            for group in sorted(set(range(len(sizes))) - set(lifted), reverse=True):
                rows = residues[bounds[group] : bounds[group + 1]]
                # Neighbouring groups often share their denominator, which saves a lattice.
                found = group + 1 in lifted and _over(lifted[group + 1].denominator, rows, remainderer)
                found = found or _reconstruct(rows, remainderer, strategy.probes, job)
                if not found:
                    break
                lifted[group] = found
    return [lifted[group] for group in range(len(sizes))]


def _images(
    image: Callable[[Block], np.ndarray], primes: list[SplitPrime], apply: Callable
) -> tuple[list[int], np.ndarray]:
    """The lucky primes, and the numbers' coordinates in the basis 1, theta, ... modulo each."""
    degree = len(primes[0].roots)
    blocks = blocks_of(primes)
    used = len(primes) * degree
    values = np.hstack(list(apply(lambda block: image(block).astype(np.int32), blocks)))[:, :used]
    alive = np.concatenate([block.alive for block in blocks])[:used].reshape(-1, degree).all(axis=1)
    lucky = list(itertools.compress(primes, np.asarray(alive)))
    values = values.reshape(len(values), len(primes), degree)[:, alive]
    if degree > 1 and lucky:
        inverses = np.array([_inverse_vandermonde(*prime) for prime in lucky], dtype=np.int64)
        moduli = np.array([prime for prime, _ in lucky])[:, None]
        values = np.einsum("kij,nkj->nki", inverses, values) % moduli
    columns = values.transpose(0, 2, 1).reshape(len(values) * degree, len(lucky))
    return [prime for prime, _ in lucky], columns.astype(np.int32)


def _inverse_vandermonde(prime: int, roots: tuple[int, ...]) -> list[list[int]]:
    matrix = flint.nmod_mat([[pow(root, k, prime) for k in range(len(roots))] for root in roots], prime)
    return [[int(entry) for entry in row] for row in matrix.inv().tolist()]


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
    shortest, *others = interruptibly(_reduced_basis, (flint.fmpz_mat(rows),), job, long)
    return abs(shortest[0]) if _length(shortest) + MARGIN_BITS <= min(map(_length, others)) else None


def _length(vector: list[flint.fmpz]) -> int:
    return max(entry.bit_length() for entry in vector)


def _reduced_basis(lattice: flint.fmpz_mat) -> list[list[flint.fmpz]]:
    return lattice.lll(delta=0.75).tolist()
