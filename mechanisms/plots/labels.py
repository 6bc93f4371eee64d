"""Names beside points, placed so that they cover neither each other nor, if that can be helped, the drawing."""

import itertools
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.lines import Line2D
from matplotlib.path import Path
from matplotlib.patheffects import withStroke
from matplotlib.text import Text
from matplotlib.transforms import IdentityTransform
from mpl_toolkits.mplot3d.proj3d import proj_transform

# The places that a label may take: these gaps from its point, in typographic points, in each of these directions.
_GAPS = np.array([6, 11, 20, 32, 48, 70])
_TURNS = np.pi / 4 + np.linspace(0, 2 * np.pi, 16, endpoint=False)
_DIRECTIONS = np.column_stack([np.cos(_TURNS), np.sin(_TURNS)])
# From this gap on, a thin line says which point is meant.
_FAR = 20
# What it costs to cover each thing, as a gap that is just as bad.
_ON_LABEL, _OUTSIDE, _ON_MARKER, _ON_LINE = 10_000, 100, 40, 9
_SAMPLES = 40


class Labels(Artist):
    """Moves its texts each time that the axes are drawn, since only then are the scale and the view known."""

    axes: Any
    zorder = 5.5

    def __init__(self, axes: Any) -> None:
        super().__init__()
        self._entries: list[tuple[np.ndarray, Text]] = []
        axes.add_artist(self)
        self.set_in_layout(False)

    def add(self, point: np.ndarray, words: str, **style: Any) -> None:
        """Earlier labels get the better places."""
        text = Text(text=words, ha="center", va="center", zorder=6, parse_math=False, clip_on=False, **style)
        text.set(transform=IdentityTransform(), in_layout=False, path_effects=[withStroke(linewidth=2, foreground="w")])
        self._entries.append((point, self.axes.add_artist(text)))

    def _pixels(self, points: Any) -> np.ndarray:
        if self.axes.name == "3d":
            points = np.transpose(proj_transform(*np.transpose(points), self.axes.get_proj())[:2])
        return self.axes.transData.transform(points)

    def _drawing(self, unit: float) -> tuple[np.ndarray, np.ndarray]:
        """The markers, and points along the lines, in pixels."""
        markers, strokes = [np.empty((0, 2))], [np.empty((0, 2))]
        for line in self.axes.lines:
            path = self._pixels(np.transpose(line.get_data_3d() if hasattr(line, "get_data_3d") else line.get_data()))
            if line.get_linestyle() == "None":
                # A marker that is a path of its own hangs below its point.
                drop = unit * line.get_markersize() / 3 * isinstance(line.get_marker(), Path)
                markers.append(path - (0, drop))
            else:
                strokes += [np.linspace(a, b, 2 + _SAMPLES // (len(path) - 1)) for a, b in itertools.pairwise(path)]
        return np.vstack(markers), np.vstack(strokes)

    def draw(self, renderer: Any) -> None:
        if not self._entries:
            return
        unit, frame = renderer.points_to_pixels(1.0), self.axes.bbox
        markers, strokes = self._drawing(unit)
        gaps, directions = np.repeat(_GAPS, len(_DIRECTIONS)), np.tile(_DIRECTIONS, (len(_GAPS), 1))
        taken, sizes = np.empty((0, 2)), np.empty((0, 2))
        for point, text in self._entries:
            (anchor,), half = self._pixels([point]), np.divide(text.get_window_extent(renderer).size, 2)
            nearest = anchor + unit * gaps[:, None] * directions
            middles = nearest + half * np.clip(1.5 * directions, -1, 1)
            costs = (
                gaps
                + _ON_LABEL * _covered(middles, taken, half + sizes + unit)
                + _OUTSIDE * ((middles - half < frame.min) | (middles + half > frame.max)).any(axis=1)
                + _ON_MARKER * _covered(middles, markers, half + 4 * unit)
                + _ON_LINE * np.sqrt(_covered(middles, strokes, half + unit))
            )
            best = np.argmin(costs)
            text.set_position(middles[best])
            taken, sizes = np.vstack([taken, middles[best]]), np.vstack([sizes, half])
            if gaps[best] >= _FAR:
                ends = np.transpose([anchor + 5 * unit * directions[best], nearest[best]])
                Line2D(*ends, color=text.get_color(), linewidth=0.5, figure=self.figure).draw(renderer)


def _covered(middles: np.ndarray, points: np.ndarray, reach: np.ndarray) -> np.ndarray:
    """For each middle, how many of the points are within reach both across and up."""
    return (np.abs(middles[:, None] - points) < reach).all(axis=2).sum(axis=1)
