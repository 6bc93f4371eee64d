"""Which points, in two or three pose coordinates, belong to a workspace."""

import itertools
from typing import TYPE_CHECKING, Any

import numpy as np

import algebra
from algebra import InputError
from mechanisms import arguments
from mechanisms.configuration import matrices
from mechanisms.limits import overshoot
from mechanisms.workspace.kinematics import Kinematics
from mechanisms.workspace.settings import Ranges, coordinate_names, coordinate_number

if TYPE_CHECKING:
    from mechanisms.mechanism import Mechanism

_CHUNK = 16384
_STARTS = 4
_MOST_SETTINGS = 4000


class Region:
    """Each coordinate is one of the `axes`, or follows from the constraints, or is `held` at a value or in a range.

    A point belongs if the pose is within the limits at all settings of the held coordinates, or at any.
    """

    def __init__(self, mechanism: "Mechanism", axes: Any, ranges: Ranges, reach: str, steps: int | None) -> None:
        self.kinematics = kinematics = Kinematics(mechanism)
        self.names, self.reach = coordinate_names(mechanism), reach
        fixed = [index for index, (low, high) in ranges.items() if low == high]
        self.axes = self._default_axes(fixed) if axes is None else self._read_axes(axes, fixed)
        others = [index for index in reversed(self.names) if index not in (*self.axes, *fixed)]
        others.sort(key=lambda index: (index in kinematics.independent, index in ranges))
        self.following = sorted(others[: len(kinematics.dependent)])
        if len(self.axes) < 2 or len(self.following) < len(kinematics.dependent):
            count = len(kinematics.independent)
            cause = f"the mechanism has {count} freedoms, so with {len(fixed)} coordinates fixed the region has no "
            raise InputError("workspace", cause + "area or volume on these axes; fix fewer, or give ranges")
        span = kinematics.span()
        self.window = np.array([np.clip(ranges.get(i, span[i]), *span[i] * (1 if i < 3 else 4)) for i in self.axes])
        self.held = {
            index: ranges.get(index, tuple(span[index]) if reach == "any" else (0.0, 0.0))
            for index in self.names
            if index not in (*self.axes, *self.following)
        }
        if not np.isfinite([*self.window, *self.held.values()]).all():
            raise InputError("stroke", "nothing bounds the workspace; give stroke = [min, max]")
        self._bounds = {index: ranges[index] for index in self.following if index in ranges}
        varied = sum(low < high for low, high in self.held.values())
        self.steps = steps or (3 if reach == "all" and varied == 3 else 15 if varied == 1 else 5)
        if self.steps**varied > _MOST_SETTINGS:
            raise algebra.InputTooLarge("steps", f"the ranges may be tried at {_MOST_SETTINGS} settings at most")
        grids = (np.unique(np.linspace(low, high, self.steps)) for low, high in self.held.values())
        self.settings = list(itertools.product(*grids))
        # Coordinates that are free at home depend on the others in several ways, so several starts are needed.
        self._starts: list[np.ndarray | None] = [None]
        if self.following != kinematics.dependent:
            turns = np.random.default_rng(0).uniform(0.2, 0.6, (_STARTS // 2, 6)) * kinematics.units
            turns[1::2, 1::2] *= -1
            self._starts = list(kinematics.home.coordinates + np.concatenate([turns, -turns]))

    def _default_axes(self, fixed: list[int]) -> list[int]:
        independent = self.kinematics.independent
        free = [index for index in independent if index not in fixed]
        count = 2 if self.kinematics.mechanism.motion.is_planar else 3
        chosen = free[: min(count, max(len(independent) - len(fixed), 0))]
        # The slices are level, if the height is among the axes.
        return sorted(chosen, key=lambda index: (index == 2, index))

    def _read_axes(self, axes: Any, fixed: list[int]) -> list[int]:
        entries = arguments.items(axes.split(",") if isinstance(axes, str) else axes, "axes", 2, 3, noun="names")
        numbers = [coordinate_number(self.kinematics.mechanism, *entry) for entry in entries]
        if len(set(numbers) - set(fixed)) < len(numbers):
            raise InputError("axes", "an axis cannot be named twice, or be fixed at a value")
        return numbers

    def excess(self, points: np.ndarray, job: algebra.Job, graded: bool = False) -> np.ndarray:
        """Not positive inside. If `graded`, it also says which outside points are nearer; that takes longer."""
        parts = []
        for chunk in np.array_split(points, len(points) // _CHUNK + 1):
            needs_all = self.reach == "all"
            excess, rows = np.full(len(chunk), -np.inf if needs_all else np.inf), np.arange(len(chunk))
            for setting in self.settings:
                job.checkpoint()
                if rows.size:
                    combine = np.maximum if needs_all else np.minimum
                    excess[rows] = combine(excess[rows], self._excess_at(chunk[rows], setting))
                    rows = rows if graded and needs_all else rows[(excess[rows] <= 0) == needs_all]
            parts.append(excess)
        return np.concatenate(parts)

    def _excess_at(self, points: np.ndarray, setting: tuple[float, ...]) -> np.ndarray:
        coordinates = np.zeros((len(points), 6))
        coordinates[:, self.axes], coordinates[:, list(self.held)] = points, setting
        best = np.full(len(points), np.inf)
        for start in self._starts:
            rows = np.flatnonzero(best > 0)
            solved, excess = self.kinematics.completed(coordinates[rows], self.following, start)
            for index, bounds in self._bounds.items():
                excess = np.maximum(excess, overshoot(solved[:, index], bounds, index >= 3))
            if (met := excess <= 0).any():
                excess[met] = self.kinematics.excess(matrices(solved[met]))
            best[rows] = np.minimum(best[rows], excess)
        return best
