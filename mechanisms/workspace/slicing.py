"""Boundary search in slices. A grid finds every outline, holes and islands too, and bisection sharpens it."""

from collections.abc import Callable
from typing import NamedTuple

import contourpy
import numpy as np

from mechanisms.workspace.locating import centres, grid, merged

Inside = Callable[[np.ndarray], np.ndarray]
_BISECTIONS = 10
_GROWTH = 0.25


class Slice(NamedTuple):
    """Closed `outlines` in the first two axes, at one `level` of the third. Holes run clockwise."""

    level: float
    thickness: float
    outlines: list[np.ndarray]

    @property
    def area(self) -> float:
        shifted = (outline - outline[0] for outline in self.outlines)
        return float(sum(p[:-1, 0] @ p[1:, 1] - p[1:, 0] @ p[:-1, 1] for p in shifted)) / 2


def _lines(box: np.ndarray, resolution: int) -> list[np.ndarray]:
    return [centres(low, high, resolution) for low, high in box]


def occupied(inside: Inside, box: np.ndarray, resolution: int) -> np.ndarray:
    *across, last = _lines(box, resolution)
    layers = (grid([*across, part]) for part in np.array_split(last, resolution ** len(box) // 10**6 + 1))
    return np.concatenate([inside(layer).reshape(*map(len, across), -1) for layer in layers], -1)


def fitted(inside: Inside, boxes: list[np.ndarray], window: np.ndarray, resolution: int) -> list[np.ndarray]:
    """The boxes, grown until the region touches no face other than the window's."""
    while True:
        grown = []
        for box in boxes:
            cells = occupied(inside, box, resolution)
            touched = [[-int(cells.take(0, axis).any()), int(cells.take(-1, axis).any())] for axis in range(len(box))]
            wider = box + _GROWTH * np.ptp(box, axis=1, keepdims=True) * touched
            grown.append(np.clip(wider, window[:, :1], window[:, 1:]))
        if np.array_equal(grown, boxes):
            return boxes
        boxes = merged(grown)


def slices_of(inside: Inside, box: np.ndarray, resolution: int) -> list[Slice]:
    """A region in two axes has one slice, of thickness 1."""
    cell = np.ptp(box, axis=1) / resolution
    cells = np.pad(np.atleast_3d(occupied(inside, box, resolution)), [(1, 1), (1, 1), (0, 0)])
    layers = [contourpy.contour_generator(z=layer, line_type="Separate").lines(0.5) for layer in cells.T * 1.0]
    outlines = [(level, np.asarray(outline)) for level, layer in enumerate(layers) for outline in layer]
    if not outlines:
        return []
    # Each vertex is the middle of a grid edge with one end inside.
    middles = np.concatenate([np.column_stack([o, np.full(len(o), level)]) for level, o in outlines])
    doubled = np.rint(2 * middles).astype(int)
    lower, upper = doubled // 2, (doubled + 1) // 2
    lower_inside = cells[tuple(lower.T)][:, None]
    within, without = (
        box[:, 0] + (np.where(chosen, lower, upper) - (0.5, 0.5, -0.5))[:, : len(box)] * cell
        for chosen in (lower_inside, ~lower_inside)
    )
    without = np.clip(without, *box.T)
    for _ in range(_BISECTIONS):
        middle = (within + without) / 2
        holds = inside(middle)[:, None]
        within, without = np.where(holds, middle, within), np.where(holds, without, middle)
    sharpened = iter(np.split((within + without)[:, :2] / 2, np.cumsum([len(o) for _, o in outlines])))
    levels, thickness = (_lines(box, resolution)[2], cell[2]) if len(box) == 3 else (np.zeros(1), 1.0)
    return [
        Slice(float(level), float(thickness), [next(sharpened) for _ in layer])
        for level, layer in zip(levels, layers)
        if layer
    ]
