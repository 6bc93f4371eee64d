"""Which points, in two or three pose coordinates, belong to a workspace."""

import copy
import itertools
import operator
from typing import Any

import numpy as np

import algebra
from algebra import InputError
from mechanisms.geometry import arguments
from mechanisms.geometry.stacks import matrices, overshoot
from mechanisms.workspace.kinematics import Kinematics
from mechanisms.workspace.settings import Ranges, coordinate_number

_CHUNK = 16384
_STARTS, _HALVINGS = 4, 7
_USUAL_SETTINGS, _MOST_SETTINGS = 130, 4000
# The relative change in volume at which refining stops.
SETTLED = 0.004


class Region:
    """Each coordinate is one of the `axes`, or follows from the constraints, or is `held` at a value or in a range.

    A point belongs if the pose is within the limits at all settings of the held coordinates, or at any.
    """

    def __init__(self, kinematics: Kinematics, axes: Any, ranges: Ranges, reach: str, steps: int | None) -> None:
        self.kinematics, self.names, self.reach = kinematics, kinematics.mechanism.motion.coordinates, reach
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
        # "Any" without a range means any orientation at all.
        is_open = reach == "any" and ranges.keys() <= {*self.axes, *fixed}
        self.held = {
            index: ranges.get(index, tuple(span[index]) if is_open else (0.0, 0.0))
            for index in self.names
            if index not in (*self.axes, *self.following)
        }
        if not np.isfinite([*self.window, *self.held.values()]).all():
            raise InputError("stroke", "nothing bounds the workspace; give stroke = [min, max]")
        self._bounds = {index: ranges[index] for index in self.following if index in ranges}
        self._varied = sum(low < high for low, high in self.held.values())
        self.steps = steps or (5 if self._varied == 1 else 3)
        if self.steps**self._varied > _MOST_SETTINGS:
            raise algebra.InputTooLarge("steps", f"the ranges may be tried at {_MOST_SETTINGS} settings at most")
        # Coordinates that are free at home depend on the others in several ways, so several starts are needed.
        self._starts: list[np.ndarray | None] = [None]
        if self.following != kinematics.dependent:
            turns = np.random.default_rng(0).uniform(0.2, 0.6, (_STARTS // 2, 6)) * kinematics.units
            turns[1::2, 1::2] *= -1
            self._starts = list(kinematics.home.coordinates + np.concatenate([turns, -turns]))

    @property
    def settings(self) -> list[tuple[float, ...]]:
        """The values at which the held coordinates are tried. The extreme ones, which decide most, come first."""
        grids = (np.unique(np.linspace(low, high, self.steps)) for low, high in self.held.values())
        ends = list(self.held.values())
        return sorted(itertools.product(*grids), key=lambda setting: -sum(map(operator.contains, ends, setting)))

    def refined(self, points: np.ndarray, job: algebra.Job, may_refine: bool) -> tuple[Region, float]:
        """The region with enough steps, and by what share twice as many would change it, judged on `points`."""
        region, inside = self, self.excess(points, job) <= 0
        while self._varied:
            finer = copy.copy(region)
            finer.steps = 2 * region.steps - 1
            # More settings remove points that need all, and add points that need any.
            open_to_change = inside == (self.reach == "all")
            verdicts = inside.copy()
            verdicts[open_to_change] = finer.excess(points[open_to_change], job) <= 0
            change = (verdicts != inside).sum() / max(inside.sum(), 1)
            if change <= SETTLED or not may_refine or finer.steps**self._varied > _USUAL_SETTINGS:
                return region, float(change)
            region, inside = finer, verdicts
        return region, 0.0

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
        chunks = np.array_split(points, len(points) // _CHUNK + 1)
        if self.reach == "all":
            return np.concatenate([self._at_worst(chunk, job, graded) for chunk in chunks])
        return np.concatenate([self._at_best(chunk, job) for chunk in chunks])

    def _at_worst(self, points: np.ndarray, job: algebra.Job, graded: bool) -> np.ndarray:
        excess, rows = np.full(len(points), -np.inf), np.arange(len(points))
        for setting in self.settings:
            job.checkpoint()
            excess[rows] = np.maximum(excess[rows], self._excess_at(points[rows], setting, graded)[0])
            if not graded and not (rows := rows[excess[rows] <= 0]).size:
                break
        return excess

    def _at_best(self, points: np.ndarray, job: algebra.Job) -> np.ndarray:
        """A point may be reached in a narrow part of a range only, so the search closes in on its best setting."""
        low, high = np.reshape(list(self.held.values()), (-1, 2)).T
        excess, best, rows = np.full(len(points), np.inf), np.zeros((len(points), len(low))), np.arange(len(points))
        around = [way for way in itertools.product(*({0, -span, span} for span in high - low)) if any(way)]
        moves = np.array(self.settings)
        for halving in range(1, _HALVINGS + 2):
            centres, worst = best.copy(), np.zeros(len(points))
            for move in moves:
                job.checkpoint()
                if not rows.size:
                    return excess
                trials = np.clip(centres[rows] + move, low, high)
                values = self._excess_at(points[rows], trials, graded=True)[0]
                worst[rows], better = np.maximum(worst[rows], values), values < excess[rows]
                excess[rows[better]], best[rows[better]] = values[better], trials[better]
                rows = rows[excess[rows] > 0]
            # Smaller moves cannot gain more than these ones could lose.
            rows = rows[2 * excess[rows] < worst[rows]]
            moves = np.array(around) / (self.steps - 1) / 2**halving
        return excess

    def _excess_at(self, points: np.ndarray, setting: Any, graded: bool) -> tuple[np.ndarray, np.ndarray]:
        """With the poses' coordinates."""
        coordinates = np.zeros((len(points), 6))
        coordinates[:, self.axes], coordinates[:, list(self.held)] = points, setting
        best, poses = np.full(len(points), np.inf), coordinates.copy()
        for start in self._starts:
            rows = np.flatnonzero(best > 0)
            solved, excess = self.kinematics.completed(coordinates[rows], self.following, start)
            for index, bounds in self._bounds.items():
                excess = np.maximum(excess, overshoot(solved[:, index], bounds, index >= 3))
            if (met := excess <= 0).any():
                excess[met] = self.kinematics.excess(matrices(solved[met]), graded)
            best[rows], poses[rows] = np.minimum(best[rows], excess), solved
        return best, poses

    def poses_at(self, points: np.ndarray) -> np.ndarray:
        """For some of these points, the coordinates of a pose within the limits, at a setting near home's."""
        held, poses = list(self.held), [np.zeros((0, 6))]
        home, units = self.kinematics.home.coordinates[held], self.kinematics.units[held]
        for setting in sorted(self.settings, key=lambda setting: np.linalg.norm((setting - home) / units)):
            if len(points):
                excess, found = self._excess_at(points, setting, graded=False)
                points, poses = points[excess > 0], [*poses, found[excess <= 0]]
        return np.vstack(poses)
