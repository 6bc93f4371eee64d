"""Row reduction modulo one prime below 2^31, with a record of what was done."""

from typing import Any

import numpy as np

from algebra.bases.matrix import COLUMNS, LENGTH, POLYNOMIAL, START
from algebra.runtime.compiling import kernel, subroutine

# An operation reduces the row SOURCE to the row RESULT. The log holds, from REDUCERS to CANCELLED, the
# rows that were subtracted, and from CANCELLED to END the columns that came out as zero.
SOURCE, RESULT, REDUCERS, CANCELLED, END = range(5)
_WORK_BETWEEN_CHECKPOINTS = 100_000_000


@subroutine
def modular_inverse(value: int, prime: int) -> int:
    a, b, x, y = value, prime, 1, 0
    while b:
        quotient = a // b
        a, b, x, y = b, a - quotient * b, y, x - quotient * y
    return x % prime


@kernel
def reduce_rows(sources: Any, keep_leads: bool, prime: int, arrays: tuple, next_polynomial: int) -> int:
    """Reduce each source by the pivots; a result other than zero is made monic and becomes a pivot.

    With `keep_leads` only tails are reduced. `sizes` holds the fill of the five arrays before it.
    Returns how many sources were done before room or time ran out.

    Invariant: an entry of `dense` is zero if no row has touched it, and otherwise lies in (0, p^2].
    """
    pivots, dense, cancelled, coefficients, rows, columns, operations, log, sizes = arrays
    width = len(pivots)
    square = prime * prime
    work = 0
    for done, source in enumerate(sources):
        start, row, entry, operation, logged = sizes[0], sizes[1], sizes[2], sizes[3], sizes[4]
        room = min(len(coefficients) - start, min(len(columns) - entry, len(log) - logged))
        if room < width or work > _WORK_BETWEEN_CHECKPOINTS:
            return done
        first = width
        for k in range(rows[source, LENGTH]):
            column = columns[rows[source, COLUMNS] + k]
            dense[column] = coefficients[rows[source, START] + k] or prime
            first = min(first, column)
        length = zeros = 0
        for column in range(first, width):
            if dense[column] == 0:
                continue
            value = dense[column] % prime
            dense[column] = 0
            pivot = pivots[column]
            if value == 0:
                cancelled[zeros] = column
                zeros += 1
            elif pivot < 0 or (keep_leads and column == first):
                coefficients[start + length] = value
                columns[entry + length] = column
                length += 1
            else:
                log[logged] = pivot
                logged += 1
                # Unsigned indices spare the inner loop numba's test for negative ones.
                at, to = np.uint64(rows[pivot, START]), np.uint64(rows[pivot, COLUMNS])
                for k in range(np.uint64(1), np.uint64(rows[pivot, LENGTH])):
                    target = np.uint32(columns[to + k])
                    difference = dense[target] - value * coefficients[at + k]
                    dense[target] = difference + (((difference - 1) >> 63) & square)
                work += rows[pivot, LENGTH]
        work += width
        if length == 0:
            continue
        scale = modular_inverse(np.int64(coefficients[start]), prime)
        for k in range(start, start + length):
            coefficients[k] = coefficients[k] * scale % prime
        for k in range(zeros):
            log[logged + k] = cancelled[k]
        rows[row, START], rows[row, LENGTH] = start, length
        rows[row, POLYNOMIAL], rows[row, COLUMNS] = next_polynomial, entry
        next_polynomial += 1
        pivots[columns[entry]] = row
        operations[operation, SOURCE], operations[operation, RESULT] = source, row
        operations[operation, REDUCERS] = sizes[4]
        operations[operation, CANCELLED], operations[operation, END] = logged, logged + zeros
        sizes[0], sizes[1], sizes[2] = start + length, row + 1, entry + length
        sizes[3], sizes[4] = operation + 1, logged + zeros
    return len(sources)
