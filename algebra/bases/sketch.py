"""Finds the rows of a matrix that will not reduce to zero, without reducing them.

WIDTH random functionals that vanish on the pivots give each row a sketch. A row whose sketch depends on those before
it depends on the rows before it and the pivots, except by a chance of one in p.

The lanes hold balanced residues modulo one prime below 2^31. A coefficient enters in two halves of 16 bits, so a
product is at most 2^46.
"""

from typing import Any

import numpy as np

from algebra.bases.elimination import modular_inverse
from algebra.bases.matrix import COLUMNS, LENGTH, START, Matrix
from algebra.modular import lanes
from algebra.modular.lanes import WIDTH, Lanes, Modulus, load, multiply_add, reduced, spread, store
from algebra.runtime.compiling import kernel, subroutine

SMALLEST_PRIME = 1 << 30
_DELAY = 64


@subroutine
def _times(value: Lanes, factor: int, modulus: Modulus) -> Lanes:
    high = reduced(value * spread(np.float64(factor >> 16)), modulus)
    return reduced(high * spread(65536.0) + value * spread(np.float64(factor & 0xFFFF)), modulus)


@subroutine
def _apply(
    functionals: Any, coefficients: Any, columns: Any, rows: Any, row: int, skip: int, modulus: Modulus
) -> Lanes:
    """The functionals on a row without its first `skip` terms."""
    at, to, length = np.uint64(rows[row, START]), np.uint64(rows[row, COLUMNS]), rows[row, LENGTH]
    high = low = spread(0.0)
    for start in range(skip, length, _DELAY):
        for k in range(np.uint64(start), np.uint64(min(start + _DELAY, length))):
            value, coefficient = load(functionals, columns[to + k]), coefficients[at + k]
            high = multiply_add(value, spread(np.float64(coefficient >> 16)), high)
            low = multiply_add(value, spread(np.float64(coefficient & 0xFFFF)), low)
        high, low = reduced(high, modulus), reduced(low, modulus)
    return reduced(high * spread(65536.0) + low, modulus)


@kernel
def _independent(sources: Any, prime: int, arrays: tuple, echelon: Any, leads: Any, chosen: Any) -> int:
    """Lists in `chosen` the places of the first independent sources, at most WIDTH, and returns their number.

    `functionals` comes in random on the columns with no pivot.
    """
    pivots, coefficients, rows, columns, functionals = arrays
    modulus = lanes.common_modulus(np.float64(prime))
    for column in range(len(pivots) - 1, -1, -1):
        if pivots[column] >= 0:
            tail = _apply(functionals, coefficients, columns, rows, pivots[column], 1, modulus)
            store(functionals, column, spread(0.0) - tail)
    count = 0
    for place in range(len(sources)):
        store(echelon, count, _apply(functionals, coefficients, columns, rows, sources[place], 0, modulus))
        for k in range(count):
            multiple = _times(load(echelon, k), np.int64(echelon[count, leads[k]]), modulus)
            store(echelon, count, reduced(load(echelon, count) - multiple, modulus))
        for lane in range(WIDTH):
            if echelon[count, lane] != 0:
                scale = modular_inverse(np.int64(echelon[count, lane]) % prime, prime)
                store(echelon, count, _times(load(echelon, count), scale, modulus))
                leads[count], chosen[count] = lane, place
                count += 1
                break
        if count == WIDTH:
            break
    return count


class Sketch:
    def __init__(self, matrix: Matrix, prime: int, generator: np.random.Generator) -> None:
        self._matrix, self._prime = matrix, prime
        self._functionals = lanes.empty_lanes(len(matrix.pivots), np.float64)
        free = matrix.pivots < 0
        self._functionals[free] = generator.integers(-(prime // 2), prime // 2 + 1, (free.sum(), WIDTH))

    def independent(self, sources: np.ndarray, coefficients: np.ndarray) -> np.ndarray:
        """The places of the first sources that give new pivots. If there are fewer than WIDTH, they are all."""
        matrix, (leads, chosen) = self._matrix, np.empty((2, WIDTH), dtype=np.int64)
        arrays = matrix.pivots, coefficients, matrix.rows.array, matrix.columns.array, self._functionals
        return chosen[: _independent(sources, self._prime, arrays, np.empty((WIDTH, WIDTH)), leads, chosen)]
