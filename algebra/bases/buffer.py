"""An array that grows, and that kernels can fill in place."""

from typing import Any

import numpy as np

from algebra import limits
from algebra.errors import LimitReached


def check_size(entries: int) -> None:
    if entries > limits.MATRIX_ENTRIES:
        raise LimitReached(f"the Gröbner basis needs more than {limits.MATRIX_ENTRIES} matrix entries")


class Buffer:
    def __init__(self, dtype: Any, *columns: int) -> None:
        self.array = np.empty((256, *columns), dtype=dtype)
        self.size = 0

    @property
    def filled(self) -> np.ndarray:
        return self.array[: self.size]

    def reserve(self, more: int) -> None:
        if self.size + more > len(self.array):
            check_size(self.size + more)
            larger = np.empty((2 * (self.size + more), *self.array.shape[1:]), dtype=self.array.dtype)
            larger[: self.size] = self.filled
            self.array = larger

    def extend(self, rows: Any) -> None:
        self.reserve(len(rows))
        self.array[self.size : self.size + len(rows)] = rows
        self.size += len(rows)


def ranges(starts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """All of range(start, start + length), one after another."""
    return np.arange(lengths.sum()) + np.repeat(starts - offsets(lengths), lengths)


def offsets(lengths: np.ndarray) -> np.ndarray:
    return np.cumsum(lengths) - lengths
