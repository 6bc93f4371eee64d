"""A computation modulo one block of primes after another."""

import itertools
from collections.abc import Callable, Generator, Iterator

import flint
import numpy as np

from algebra.modular.lanes import PRIME_BITS, WIDTH
from algebra.modular.primes import Block, blocks_of, split_primes
from algebra.runtime.job import Job, Work

# With fewer multiply-adds a lane than this, much of the time goes to Python.
_MOSTLY_KERNELS = 3_000_000
_BLOCKS_AT_ONCE = 16


def images_of[T](image: Callable[[Block], T], minimal_polynomial: flint.fmpz_poly, work: int, job: Job) -> Generator[T]:
    """`work` is the multiply-adds in a lane. The images never end, so the caller must close them."""
    blocks = blocks_of(split_primes(minimal_polynomial, PRIME_BITS, job))
    return job.map(image, blocks, Work.KERNELS if work > _MOSTLY_KERNELS else Work.PYTHON)


class Residues:
    """Collects images. `array` has a column for each of the lucky `primes`, and a row for each coordinate of each
    number in the basis 1, theta, ..."""

    def __init__(self, images: Iterator[tuple[Block, np.ndarray]], degree: int) -> None:
        self._images, self._degree = images, degree
        # The primes, the roots, whether alive, then the numbers: for lanes whose prime is not yet complete.
        self._spare: list[np.ndarray] = []
        self._columns: list[np.ndarray] = []
        self.primes: list[int] = []

    @property
    def array(self) -> np.ndarray:
        self._columns = [np.hstack(self._columns)]
        return self._columns[0]

    def extend(self, count: int) -> int:
        """Try at least `count` more primes. Returns how many were lucky."""
        before = len(self.primes)
        images = itertools.islice(self._images, -(-count * self._degree // WIDTH))
        for some in itertools.batched(itertools.starmap(_stacked, images), _BLOCKS_AT_ONCE):
            self._add(np.hstack([*self._spare, *some]))
        return len(self.primes) - before

    def _add(self, lanes: np.ndarray) -> None:
        degree = self._degree
        whole = lanes.shape[1] - lanes.shape[1] % degree
        self._spare = [lanes[:, whole:].copy()]
        lanes = lanes[:, :whole].reshape(len(lanes), -1, degree)
        lanes = lanes[:, lanes[2].all(axis=1)]
        primes, values = lanes[0, :, 0], lanes[3:]
        if degree > 1:
            values = _interpolated(values, lanes[1], primes)
        self._columns.append(values.transpose(0, 2, 1).reshape(len(values) * degree, len(primes)))
        self.primes = self.primes + primes.tolist()


def _stacked(block: Block, values: np.ndarray) -> np.ndarray:
    return np.vstack([block.primes, block.roots, block.alive, values], dtype=np.int32, casting="unsafe")


def _interpolated(values: np.ndarray, roots: np.ndarray, primes: np.ndarray) -> np.ndarray:
    """From values[number, prime, root] to coefficients[number, prime, power], by Lagrange's formula."""
    degree, moduli = roots.shape[1], primes[:, None, None].astype(np.int64)
    # For each root, the product of x - r over the other roots r, and its value there.
    products, scales = np.zeros((*roots.shape, degree), dtype=np.int64), np.ones((*roots.shape, 1), dtype=np.int64)
    products[:, :, 0] = 1
    for shift in range(1, degree):
        others = np.roll(roots, shift, axis=1)[:, :, None]
        products = (np.roll(products, 1, axis=2) - others * products) % moduli
        scales = scales * (roots[:, :, None] - others) % moduli
    inverses = np.frompyfunc(pow, 3, 1)(scales, -1, moduli).astype(np.int64)
    # In doubles this is exact: at most 32 terms, each below 2^46.
    sums = values.transpose(1, 0, 2).astype(np.float64) @ (products * inverses % moduli).astype(np.float64)
    return (sums - np.rint(sums / moduli) * moduli).astype(np.int32).transpose(1, 0, 2)
