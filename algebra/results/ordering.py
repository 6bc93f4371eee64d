"""An order of real solutions on which floating point and exact arithmetic agree."""

import functools

import numpy as np

# Values nearer than this, against the largest of either solution, count as equal: no radius in bulk is as wide.
TIE = 4e-9


def floating_order(values: np.ndarray) -> list[int]:
    """The rows' numbers, by the first column in which they do not tie."""
    rows, sizes = values.tolist(), np.abs(values).max(axis=1, initial=0).tolist()

    def compare(first: int, second: int) -> float:
        tie = TIE * max(sizes[first], sizes[second])
        return next((a - b for a, b in zip(rows[first], rows[second]) if abs(a - b) > tie), 0)

    return sorted(range(len(rows)), key=functools.cmp_to_key(compare))  # type: ignore[arg-type]
