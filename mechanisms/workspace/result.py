"""A workspace: its slices, its volume, and how it is computed."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

import algebra
from algebra import InputError
from mechanisms.geometry import arguments
from mechanisms.geometry.pose import Pose, as_pose
from mechanisms.geometry.stacks import coordinates_of
from mechanisms.kinematics.machine import Machine
from mechanisms.kinematics.platform import Platform
from mechanisms.workspace.locating import locate
from mechanisms.workspace.region import SETTLED, Region
from mechanisms.workspace.settings import Ranges, read_ranges, whole_number
from mechanisms.workspace.slicing import Slice, fitted, slices_of
lazy from mechanisms.plots.workspace import workspace_figure

# Without a common factor, so that two grids do not agree by missing the same thing.
_RESOLUTIONS = {2: (101, 200, 401, 800, 1601), 3: (29, 48, 77, 125, 192)}
_PROBES = 6000


@dataclass(frozen=True, repr=False, eq=False)
class Workspace:
    """A region in the coordinates `axes`, cut into `slices` along the last one.

    `volume` is an area if there are two axes. `error` estimates its error, from the change between two grids
    and between two numbers of steps in the ranges.
    """

    region: Region
    slices: list[Slice]
    volume: float
    error: float
    resolution: int

    @property
    def axes(self) -> tuple[str, ...]:
        return tuple(self.region.names[index] for index in self.region.axes)

    @property
    def boundary(self) -> np.ndarray:
        """The boundary points of all slices, a row each."""
        rows = [np.column_stack([o[:-1], np.full(len(o) - 1, s.level)]) for s in self.slices for o in s.outlines]
        return np.concatenate([np.zeros((0, 3)), *rows])[:, : len(self.axes)]

    @property
    def bounds(self) -> dict[str, tuple[float, float]]:
        """The least and the greatest boundary point on each axis."""
        return {name: (float(c.min()), float(c.max())) for name, c in zip(self.axes, self.boundary.T) if c.size}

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
        inside[inside] = self.region.excess(rows[inside], algebra.Job(0)) <= 0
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
            return f"{lines[0]}\nNo pose within the limits was found."
        measure = "Volume" if len(self.axes) == 3 else "Area"
        lines.append(f"{measure} {self.volume:.5g} {self.unit}, to about {self.error / self.volume:.2%}")
        lines += [f"{name} from {low:.4g} to {high:.4g}" for name, (low, high) in self.bounds.items()]
        for below, above in zip(self.slices, self.slices[1:]):
            if len(self.axes) == 3 and above.level - below.level > 2 * (below.thickness + above.thickness):
                gap = f"{below.level:.4g} and {above.level:.4g}"
                lines.append(f"Nothing lies between {self.axes[-1]} = {gap}; a range for it keeps one part.")
        if self.error > 0.01 * self.volume:
            lines.append(
                "This is coarse; give a higher resolution" + " or more steps" * (len(self.region.settings) > 1) + "."
            )
        return "\n".join(lines)

    def as_json(self) -> dict[str, Any]:
        region = self.region
        return {
            "format": 1,
            "axes": self.axes,
            "held": {region.names[index]: bounds for index, bounds in region.held.items()},
            "reach": region.reach,
            "steps": region.steps,
            "following": [region.names[index] for index in region.following],
            **{key: getattr(self, key) for key in ("volume", "error", "unit", "resolution", "bounds")},
            "slices": [
                s._asdict() | {"area": s.area, "outlines": [o.tolist() for o in s.outlines]} for s in self.slices
            ],
        }


def with_limits(mechanism: Platform, stroke: Any, cone: Any) -> Platform:
    """The mechanism with these limits in place of its own, where they are given."""
    if not isinstance(mechanism, Platform):
        advice = ": a linkage has no workspace of platform poses; a dataset samples where its points go"
        raise InputError("mechanism", "expected a parallel mechanism" + advice * isinstance(mechanism, Machine))
    changes = {key: value for key, value in (("stroke", stroke), ("cone", cone)) if value is not None}
    return mechanism.changed(**changes) if changes else mechanism


def _orientation_ranges(mechanism: Platform, orientation: Any) -> Ranges:
    if orientation is None:
        return {}
    if arguments.is_list(orientation) and len(orientation) == 3 and not arguments.is_list(orientation[0]):
        pose = Pose(euler=orientation)
    else:
        pose = as_pose(orientation) if hasattr(orientation, "rotation") else Pose(rotation=orientation)
    angles = coordinates_of(pose.matrix).tolist()
    if any(abs(angles[index]) > 1e-12 for index in (3, 4, 5) if index not in mechanism.motion.twists):
        raise InputError(
            "orientation", f"the platform's motion is {mechanism.motion.name}, so it cannot turn like that"
        )
    return {index: (angles[index], angles[index]) for index in mechanism.motion.twists if index >= 3}


def workspace_of(
    mechanism: Platform,
    orientation: Any = None,
    *,
    axes: Any = None,
    reach: str = "all",
    steps: int | None = None,
    resolution: int | None = None,
    stroke: Any = None,
    cone: Any = None,
    timeout: float | None = None,
    progress: Any = False,
    **coordinates: Any,
) -> Workspace:
    """`orientation` is a rotation or (roll, pitch, yaw). Or name coordinates, each with a value or a range.

    A range clips an axis. Any other range is tried at `steps` values, and `reach` says whether "all" of them
    must be possible or "any". Without a `resolution`, the grid is refined until the volume settles.
    """
    mechanism = with_limits(mechanism, stroke, cone)
    ranges, turned = read_ranges(mechanism, coordinates), _orientation_ranges(mechanism, orientation)
    if ranges.keys() & turned:
        raise InputError("orientation", "give either an orientation or angles by name")
    steps = None if steps is None else whole_number(steps, "steps", 2, 1000)
    region = Region(mechanism, axes, ranges | turned, arguments.choice(reach, "reach", ("all", "any")), steps)
    resolutions: tuple[int, ...] = _RESOLUTIONS[len(region.axes)]
    if resolution is not None:
        resolution = whole_number(resolution, "resolution", 8, 2 * resolutions[-1])
        resolutions = resolution * 5 // 8, resolution
    with algebra.Job(0, timeout, progress) as job:

        def inside(points: np.ndarray) -> np.ndarray:
            return region.excess(points, job) <= 0

        job.checkpoint("locating the workspace")
        has_room = (np.diff(region.window) > 0).all()
        boxes = locate(lambda points: region.excess(points, job, graded=True), region.window) if has_room else []
        probes = [np.random.default_rng(0).uniform(box[:, 0], box[:, 1], (_PROBES, len(box))) for box in boxes]
        region, drift = region.refined(np.concatenate(probes), job, steps is None) if boxes else (region, 0)
        boxes, volume = fitted(inside, boxes, region.window, resolutions[0]), math.inf
        for count in resolutions:
            job.checkpoint(f"searching the boundary on a grid of {count}")
            slices = [piece for box in boxes for piece in slices_of(inside, box, count)]
            coarser, volume = volume, float(sum(piece.area * piece.thickness for piece in slices))
            if abs(volume - coarser) <= SETTLED * volume:
                break
    return Workspace(region, slices, volume, abs(volume - coarser) + drift * volume, count)
