"""Symbolic preprocessing: the sparse matrix of one F4 step."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from algebra.bases.buffer import Buffer, check_size
from algebra.bases.monomials import GUARDS, MAX_EXPONENT, Order, divides
from algebra.errors import LimitReached
from algebra.runtime.compiling import kernel
from algebra.runtime.job import Job

# A polynomial, and a row made from it, starts with the place and the number of its coefficients.
START, LENGTH, POLYNOMIAL, COLUMNS = range(4)
_DONE, _PAUSED, _OUT_OF_ROOM, _OVERFLOW = range(4)
_ENTRIES_BETWEEN_CHECKPOINTS = 2_000_000
_MIXER = np.uint64(0x9E37_79B9_7F4A_7C15)
_HASH_SHIFT = np.uint64(32)


@dataclass
class Matrix:
    """Column 0 has the largest monomial. `pivots` gives each column's reducing row, or -1."""

    monomials: np.ndarray
    rows: Buffer
    columns: Buffer
    pivots: np.ndarray


@kernel
def _preprocess(terms: Any, polynomials: Any, basis: Any, leads: Any, sizes: Any, arrays: tuple) -> int:
    """Expand the seed rows, and add a multiple of a basis element for each monomial that has one.

    `sizes` has the numbers of rows, entries, monomials and expanded rows, before and after. Returns why it stopped.
    """
    rows, multipliers, columns, monomials, pivots, slots = arrays
    words, last_slot, one = terms.shape[1], np.uint64(len(slots) - 1), np.uint64(1)
    row_count, entries, count, row = sizes[0], sizes[1], sizes[2], sizes[3]
    pause = entries + _ENTRIES_BETWEEN_CHECKPOINTS
    while row < row_count and entries < pause:
        start, length = polynomials[rows[row, POLYNOMIAL], START], polynomials[rows[row, POLYNOMIAL], LENGTH]
        if entries + length > len(columns) or max(count, row_count) + length >= len(monomials):
            sizes[1] = entries
            return _OUT_OF_ROOM
        rows[row, START], rows[row, LENGTH], rows[row, COLUMNS] = start, length, entries
        for term in range(np.uint64(start), np.uint64(start + length)):
            mixed = np.uint64(0)
            for w in range(words):
                mixed = (mixed ^ (mixed >> _HASH_SHIFT) ^ (terms[term, w] + multipliers[row, w])) * _MIXER
            slot = (((mixed ^ (mixed >> _HASH_SHIFT)) * _MIXER) >> _HASH_SHIFT) & last_slot
            while slots[slot] >= 0:
                known, different = np.uint32(slots[slot]), np.uint64(0)
                for w in range(words):
                    different |= monomials[known, w] ^ (terms[term, w] + multipliers[row, w])
                if not different:
                    break
                slot = (slot + one) & last_slot
            if slots[slot] < 0:
                for w in range(words):
                    monomials[count, w] = terms[term, w] + multipliers[row, w]
                    if monomials[count, w] & GUARDS:
                        return _OVERFLOW
                slots[slot] = count
                pivots[count] = -1
                for element in range(len(basis)):
                    if divides(leads, element, monomials, count, words):
                        rows[row_count, POLYNOMIAL] = basis[element]
                        for w in range(words):
                            multipliers[row_count, w] = monomials[count, w] - leads[element, w]
                        pivots[count] = row_count
                        row_count += 1
                        break
                count += 1
            columns[entries] = slots[slot]
            entries += 1
        row += 1
    sizes[0], sizes[1], sizes[2], sizes[3] = row_count, entries, count, row
    return _PAUSED if row < row_count else _DONE


@kernel
def _renumber(columns: Any, rank: Any) -> None:
    for k in range(len(columns)):
        columns[k] = rank[columns[k]]


class MatrixBuilder:
    """Remembers how much room the last matrix took."""

    def __init__(self, job: Job) -> None:
        self._job = job
        self._monomial_room = 1 << 11
        self._entry_room = 1 << 15

    def build(
        self, terms: Any, polynomials: Any, basis: Any, seeds: Any, seed_multipliers: Any, order: Order
    ) -> Matrix:
        """The first rows are the `seeds` times their multipliers."""
        basis = basis[np.argsort(polynomials[basis, LENGTH], kind="stable")]  # short reducers are cheaper
        leads = terms[polynomials[basis, START]]
        while self._monomial_room <= len(seeds):
            self._monomial_room *= 4
        while True:
            room = self._monomial_room
            check_size(max(self._entry_room, room * (2 * terms.shape[1] + 6)))
            table = np.empty((room, 4), dtype=np.int64)
            multipliers, monomials = np.empty((2, room, terms.shape[1]), dtype=np.uint64)
            entries = np.empty(self._entry_room, dtype=np.int32)
            pivots = np.empty(room, dtype=np.int32)
            slots = np.full(2 * room, -1, dtype=np.int32)
            table[: len(seeds), POLYNOMIAL], multipliers[: len(seeds)] = seeds, seed_multipliers
            sizes, outcome = np.array([len(seeds), 0, 0, 0]), _PAUSED
            while outcome == _PAUSED:
                arrays = table, multipliers, entries, monomials, pivots, slots
                outcome = _preprocess(terms, polynomials, basis, leads, sizes, arrays)
                self._job.checkpoint()
            row_count, entry_count, count, _ = sizes.tolist()
            if outcome == _OVERFLOW:
                raise LimitReached(f"the Gröbner basis has an exponent above {MAX_EXPONENT}")
            if outcome == _DONE:
                break
            if entry_count + polynomials[:, LENGTH].max() > self._entry_room:
                self._entry_room *= 4
            else:
                self._monomial_room *= 4
        descending = order.descending(monomials[:count])
        self._job.checkpoint()
        rank = np.empty(count, dtype=np.int32)
        rank[descending] = np.arange(count)
        rows, columns = Buffer(np.int64, 4), Buffer(np.int32)
        rows.extend(table[:row_count])
        columns.extend(entries[:entry_count])
        _renumber(columns.filled, rank)
        return Matrix(monomials[descending], rows, columns, pivots[descending])
