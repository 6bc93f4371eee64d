"""A workspace: its slices, its volume and its extents."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

import algebra
from algebra import InputError
from mechanisms.workspace.parts import Parts, membership
from mechanisms.workspace.region import Region
from mechanisms.workspace.slicing import Slice
lazy from mechanisms.plots.workspace import workspace_figure

# Of an extent, counted from half the length of its range.
_DIGITS = 4


@dataclass(frozen=True, repr=False, eq=False)
class Workspace:
    """A region in the coordinates `axes`, cut into `slices` along the last one.

    `volume` is an area if there are two axes. `error` estimates its error, from the change between two grids
    and between two numbers of steps in the ranges. `bounds` has the least and the greatest value on each axis.
    """

    region: Region
    slices: list[Slice]
    volume: float
    error: float
    resolution: int
    bounds: dict[str, tuple[float, float]]
    parts: Parts | None
    notes: tuple[str, ...]

    @property
    def axes(self) -> tuple[str, ...]:
        return tuple(self.region.names[index] for index in self.region.axes)

    @property
    def boundary(self) -> np.ndarray:
        """The boundary points of all slices, a row each."""
        rows = [np.column_stack([o[:-1], np.full(len(o) - 1, s.level)]) for s in self.slices for o in s.outlines]
        return np.concatenate([np.zeros((0, 3)), *rows])[:, : len(self.axes)]

    @property
    def unit(self) -> str:
        powers = {"length": sum(index < 3 for index in self.region.axes)}
        powers["rad"] = len(self.axes) - powers["length"]
        return " ".join(name + f"^{power}" * (power > 1) for name, power in powers.items() if power)

    def contains(self, points: Any) -> Any:
        """For one point on the axes, or an array of them. It asks the limits, not the slices."""
        given = np.asarray(points, dtype=float)
        if given.shape[-1:] != (len(self.axes),):
            raise InputError("points", f"a point has the coordinates {', '.join(self.axes)}")
        rows, (low, high) = given.reshape(-1, len(self.axes)), self.region.window.T
        inside = ((low <= rows) & (rows <= high)).all(axis=1)
        inside[inside] = membership(self.region, self.parts, algebra.Job(0))(rows[inside])
        return inside.reshape(given.shape[:-1]) if given.ndim > 1 else bool(inside[0])

    def plot(self) -> Any:
        """A matplotlib figure of the region and of some slices."""
        return workspace_figure(self)

    def conditions(self) -> str:
        """What the other coordinates do."""
        region, parts = self.region, []
        for index, (low, high) in region.held.items():
            scale, unit = (1, "") if index < 3 else (180 / math.pi, " deg")
            value = f"= {low * scale + 0:.6g}" if low == high else f"from {low * scale:.6g} to {high * scale:.6g}"
            parts.append(f"{region.names[index]} {value}{unit}")
        text = ", ".join(parts)
        if len(region.settings) > 1:
            text += " (all of them)" if region.reach == "all" else " (any of them)"
        following = ", ".join(region.names[index] for index in region.following)
        return "; ".join(filter(None, [text, following and f"the constraints set {following}"]))

    def __repr__(self) -> str:
        lines = [f"Workspace in {', '.join(self.axes)}" + (f"; {text}" if (text := self.conditions()) else "")]
        if not self.slices:
            is_apart = self.parts is not None and self.parts.dropped
            return "\n".join([*lines, *(self.notes if is_apart else ["No pose within the limits was found."])])
        measure = "Volume" if len(self.axes) == 3 else "Area"
        lines.append(f"{measure} {self.volume:.5g} {self.unit}, to about {self.error / self.volume:.2%}")
        for name, ends in self.bounds.items():
            decimals = max(_DIGITS - 1 - math.floor(math.log10((ends[1] - ends[0]) / 2 or 1)), 0)
            lines.append("{} from {} to {}".format(name, *(f"{end:z.{decimals}f}" for end in ends)))
        for below, above in zip(self.slices, self.slices[1:]):
            if len(self.axes) == 3 and above.level - below.level > 2 * (below.thickness + above.thickness):
                gap = f"{below.level:.4g} and {above.level:.4g}"
                lines.append(f"Nothing lies between {self.axes[-1]} = {gap}; a range for it keeps one part.")
        if self.error > 0.01 * self.volume:
            lines.append(
                "This is coarse; give a higher resolution" + " or more steps" * (len(self.region.settings) > 1) + "."
            )
        return "\n".join([*lines, *self.notes])

    def as_json(self) -> dict[str, Any]:
        region = self.region
        return {
            "format": 1,
            "axes": self.axes,
            "held": {region.names[index]: bounds for index, bounds in region.held.items()},
            "reach": region.reach,
            "steps": region.steps,
            "whole": region.kinematics.whole,
            "following": [region.names[index] for index in region.following],
            **{key: getattr(self, key) for key in ("volume", "error", "unit", "resolution", "bounds", "notes")},
            "slices": [
                s._asdict() | {"area": s.area, "outlines": [o.tolist() for o in s.outlines]} for s in self.slices
            ],
        }
