"""Finds boxes around a region, however small it is beside the window that holds it."""

import itertools
from collections.abc import Callable

import numpy as np

_FIRST_CELLS = {2: 128, 3: 24}
_KEPT, _ENOUGH, _LEVELS = 2500, 1500, 18
_MARGIN = 1.5


def grid(lines: list[np.ndarray]) -> np.ndarray:
    return np.stack(np.meshgrid(*lines, indexing="ij"), -1).reshape(-1, len(lines))


def centres(low: float, high: float, count: int) -> np.ndarray:
    return low + (np.arange(count) + 0.5) * (high - low) / count


def locate(excess: Callable[[np.ndarray], np.ndarray], window: np.ndarray) -> list[np.ndarray]:
    """Boxes, as rows of [low, high], that lie one after another along the last axis.

    The cells that are inside or nearest to it are halved until many are inside.
    """
    count = _FIRST_CELLS[len(window)]
    points, cell = grid([centres(low, high, count) for low, high in window]), np.ptp(window, axis=1) / count
    corners = np.array(list(itertools.product((-0.25, 0.25), repeat=len(window))))
    for level in range(_LEVELS + 1):
        values = excess(points)
        if (values <= 0).sum() >= _ENOUGH or level == _LEVELS:
            break
        points = (points[np.argsort(values)[:_KEPT], None] + corners * cell).reshape(-1, len(window))
        cell = cell / 2
    inside = points[values <= 0]
    inside = inside[np.argsort(inside[:, -1])]
    groups = np.split(inside, np.flatnonzero(np.diff(inside[:, -1]) > 4 * _MARGIN * cell[-1]) + 1)
    boxes = (np.stack([g.min(axis=0) - _MARGIN * cell, g.max(axis=0) + _MARGIN * cell], 1) for g in groups if g.size)
    return [np.clip(box, window[:, :1], window[:, 1:]) for box in boxes]


def merged(boxes: list[np.ndarray]) -> list[np.ndarray]:
    """Boxes that overlap along the last axis become one."""
    apart: list[np.ndarray] = []
    for box in sorted(boxes, key=lambda box: box[-1, 0]):
        if apart and box[-1, 0] < apart[-1][-1, 1]:
            last = apart.pop()
            box = np.stack([np.minimum(last[:, 0], box[:, 0]), np.maximum(last[:, 1], box[:, 1])], 1)
        apart.append(box)
    return apart
