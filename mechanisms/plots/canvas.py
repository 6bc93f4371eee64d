"""Figures, and drawing in the plane or in space with the same calls."""

import io
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Polygon
from mpl_toolkits.mplot3d.art3d import Poly3DCollection

# Okabe and Ito's colours, which colour-blind readers can tell apart.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9")
BASE, PLATFORM, INK = "#999999", "#F0C24B", "#222222"
_MARKERS = {"R": "o", "P": "s", "S": "o", "U": "D", "C": "h", "fixed pivot": "^", "end point": "*", "pose": "."}


class Picture(Figure):
    """A figure that pyplot does not hold, so that Jupyter shows it once and a script needs no display."""

    def __init__(self, *positional: Any, **keywords: Any) -> None:
        keywords.setdefault("layout", "constrained")
        super().__init__(*positional, **keywords)

    def _repr_png_(self) -> bytes:
        image = io.BytesIO()
        self.savefig(image, format="png")
        return image.getvalue()


def _style(kind: str) -> dict[str, Any]:
    face = INK if kind in ("S", "fixed pivot", "end point", "pose") else "white"
    return {"marker": _MARKERS[kind], "markerfacecolor": face, "markeredgecolor": INK, "linestyle": "none"}


class Canvas:
    """One pair of axes. It remembers the points and the kinds of joints that were drawn."""

    def __init__(self, axes: Any, small: bool = False) -> None:
        self.axes, self.small = axes, small
        self.is_spatial = axes.name == "3d"
        self.points: list[np.ndarray] = []
        self.kinds: set[str] = set()
        if self.is_spatial:
            axes.computed_zorder = False
            axes.view_init(elev=22, azim=-55)

    def line(self, points: Any, colour: str, width: float = 2.5, **style: Any) -> None:
        self.points += list(points)
        self.axes.plot(
            *np.transpose(points), color=colour, linewidth=width * (0.65 if self.small else 1), zorder=3, **style
        )

    def joint(self, point: np.ndarray, kind: str) -> None:
        self.points.append(point)
        self.kinds.add(kind)
        size = (4 if self.small else 7) * (1.6 if kind in ("fixed pivot", "end point") else 1)
        self.axes.plot(*point[:, None], markersize=size, zorder=4 if kind == "fixed pivot" else 5, **_style(kind))

    def body(self, points: Any, colour: str, opacity: float = 0.55) -> None:
        """The polygon through the points, in their order around its middle."""
        corners = np.array(points)
        self.points += list(corners)
        offsets = corners - corners.mean(axis=0)
        flat = offsets @ np.linalg.svd(offsets)[2][:2].T
        outline = corners[np.argsort(np.arctan2(flat[:, 1], flat[:, 0]))]
        style: dict[str, Any] = {
            "facecolor": (colour, opacity),
            "edgecolor": ("#555555", min(1, 2 * opacity)),
            "zorder": 1 + (colour != BASE),
        }
        if self.is_spatial:
            self.axes.add_collection3d(Poly3DCollection([outline], **style))
        else:
            self.axes.add_patch(Polygon(outline, **style))

    def label(self, point: np.ndarray, text: str) -> None:
        if not self.small:
            self.axes.text(*point, f"  {text}", fontsize=10, va="bottom", zorder=6, parse_math=False)

    def frame(self, others: Sequence[Canvas] = (), units: str | None = None) -> None:
        """Equal scales on all axes, and the scale of the `others`. Small pictures in space go without axes."""
        bare, canvases = self.small and self.is_spatial, [self, *others]
        points = self.points if bare else [point for canvas in canvases for point in canvas.points]
        sides = np.max([np.ptp(points, axis=0), *(np.ptp(canvas.points, axis=0) for canvas in canvases)], axis=0)
        span = float(sides.max()) or 1.0
        halves = np.maximum(sides, 0.4 * span) / 2 + 0.1 * span
        for axis, middle, half in zip("xyz", (np.min(points, axis=0) + np.max(points, axis=0)) / 2, halves):
            self.axes.set(**{f"{axis}lim": (middle - half, middle + half)})
            getattr(self.axes, f"set_{axis}label")(f"{axis} ({units})" if units else axis, parse_math=False)
        self.axes.locator_params(nbins=4 if self.is_spatial or self.small else 6)
        if bare:
            self.axes.set_axis_off()
            for artist in *self.axes.lines, *self.axes.collections:
                artist.set(clip_on=False, in_layout=False)
        if self.is_spatial:
            self.axes.set_box_aspect(halves, zoom=1.3 if bare else 0.88)
        else:
            self.axes.set_aspect("equal")


def legend(figure: Any, canvases: Sequence[Canvas], bodies: bool) -> None:
    kinds = [kind for kind in _MARKERS if any(kind in canvas.kinds for canvas in canvases)]
    handles = [Line2D([], [], label=f"{kind} joint" if len(kind) == 1 else kind, **_style(kind)) for kind in kinds]
    if bodies:
        handles += [
            Line2D([], [], color=c, linewidth=7, alpha=0.6, label=n)
            for c, n in ((BASE, "base"), (PLATFORM, "platform"))
        ]
    figure.legend(handles=handles, loc="outside lower center", ncols=len(handles), frameon=False, fontsize=9)
