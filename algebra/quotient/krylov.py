"""Krylov sequences of a sparse multiplication matrix.

Here the lanes are WIDTH rows of the matrix modulo one prime, not one entry modulo WIDTH primes. A sequence reads the
matrix at every step, and one prime's matrix stays in the processor's cache.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from algebra.modular.lanes import DELAY, WIDTH, common_modulus, empty_lanes, load, multiply_add, reduced, spread, store
from algebra.modular.primes import Block
from algebra.runtime.compiling import kernel
from algebra.runtime.job import Job

_ENTRIES_BETWEEN_CHECKPOINTS = 5_000_000
# Doubles are faster until they overflow the cache.
_MOST_DOUBLES = 40_000


@kernel
def _krylov(entries: Any, layout: tuple, functionals: Any, state: Any, values: Any, primes: Any) -> None:
    """For each row of `values`: note the functional on `watched`, then compose it with multiplication by t.

    `state` holds the functional on the standard monomials, then on the panels' rows. t is the sum of
    weights[v] * x_v, and products[v] has the places in `state` of x_v times each standard monomial.
    """
    columns, ends, products, weights, watched = layout
    flat, size = state.reshape(-1), functionals.shape[1]
    first_panel = len(state) - len(ends)
    one, two = np.uint64(1), np.uint64(2)
    for lane in range(len(functionals)):
        modulus = common_modulus(primes[lane])
        functional, matrix = functionals[lane], entries[lane]
        for step in range(values.shape[1]):
            for j in range(size):
                flat[j] = functional[j]
            for j in range(first_panel):
                store(state, j, reduced(load(state, j), modulus))
            start = np.uint64(0)
            for panel in range(len(ends)):
                total = spread(0.0)
                while start < ends[panel]:
                    end = min(start + np.uint64(DELAY), ends[panel])
                    # Two sums, so that neither waits for the other.
                    odd = spread(0.0)
                    for k in range(start, end, two):
                        total = multiply_add(load(matrix, k), spread(flat[columns[k]]), total)
                        odd = multiply_add(load(matrix, k + one), spread(flat[columns[k + one]]), odd)
                    total, start = reduced(total + odd, modulus), end
                store(state, first_panel + panel, total)
            for k in range(len(watched)):
                values[lane, step, k] = flat[watched[k]]
            for j in range(size):
                functional[j] = weights[0] * flat[products[0, j]]
            for v in range(1, len(weights)):
                for j in range(size):
                    functional[j] += weights[v] * flat[products[v, j]]


class Panels:
    """Normal forms in groups of WIDTH, each group with only the columns that it uses.

    Monomials are numbered with the `size` standard ones first. `sources` has a row for each of the others:
    where its normal form's coefficients stand in a list whose entry 0 is zero.
    """

    def __init__(self, sources: np.ndarray, products: np.ndarray, watched: Sequence[int]) -> None:
        size = sources.shape[1]
        rows = np.setdiff1d(np.append(products, np.array(watched, dtype=int)), np.arange(size)) - size
        # Rows of about the same length tend to use the same columns.
        rows = rows[np.argsort(np.count_nonzero(sources[rows], axis=1), kind="stable")]
        groups = np.pad(sources[rows], [(-len(rows) % WIDTH, 0), (0, 1)]).reshape(-1, WIDTH, size + 1)
        used = np.asarray(groups.any(axis=1))
        used[:, size] = used.sum(axis=1) % 2  # a column of zeros makes the count even
        panels, columns = np.nonzero(used)
        self.sources = groups[panels, :, columns]
        self.columns = (columns % size).astype(np.uint32)
        self.ends = np.cumsum(used.sum(axis=1), dtype=np.uint64)
        self.state_length = -(-size // WIDTH) + len(groups)
        places = np.arange(size + len(sources), dtype=np.uint32)
        places[size + rows] = np.arange(-len(rows), 0) + self.state_length * WIDTH
        self.products, self.watched = places[products], places[list(watched)]


class KrylovMatrix:
    """Panels with their entries. `coefficients` has a row for each prime of the block."""

    def __init__(self, panels: Panels, coefficients: np.ndarray, block: Block, job: Job) -> None:
        self._panels, self._primes = panels, block.primes[0]
        count = len(panels.sources)
        kind = np.float64 if count < _MOST_DOUBLES else np.float32
        self._entries = empty_lanes(WIDTH * count, kind).reshape(WIDTH, count, WIDTH)
        for lane, entries in job.each(zip(coefficients, self._entries)):
            lane.astype(kind).take(panels.sources, out=entries, mode="clip")
        self._state = empty_lanes(panels.state_length, np.float64)
        self._state[:] = 0

    def run(self, functional: np.ndarray, weights: Sequence[int], steps: int, job: Job) -> tuple[np.ndarray, ...]:
        """The values on w, w t, w t^2, ... for each watched w, and the functional times t^steps, not reduced."""
        panels = self._panels
        layout = panels.columns, panels.ends, panels.products, np.array(weights, dtype=np.float64), panels.watched
        functionals = np.array(functional.T, dtype=np.float64, order="C")
        values = np.empty((WIDTH, steps, len(panels.watched)))
        at_once = _ENTRIES_BETWEEN_CHECKPOINTS // (len(panels.sources) + len(functional)) + 1
        lanes = max(at_once // steps, 1)
        for lane in range(0, WIDTH, lanes):
            some = slice(lane, lane + lanes)
            for start in job.each(range(0, steps, at_once)):
                noted = values[some, start : start + at_once]
                _krylov(self._entries[some], layout, functionals[some], self._state, noted, self._primes[some])
        return np.ascontiguousarray(values.T), functionals.T
