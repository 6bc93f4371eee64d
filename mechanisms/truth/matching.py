"""Reads answers and finds the mode that each one means: by a pose, a linkage's points or an arm's joints."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from algebra import InputError
from mechanisms.api.arm import Arm
from mechanisms.equations.formulation import point_names
from mechanisms.geometry.stacks import homogeneous
from mechanisms.kinematics.machine import Machine
from mechanisms.kinematics.platform import Platform
from mechanisms.model.bodies import known
from mechanisms.tables.headings import Heading
from mechanisms.tables.poses import pose_columns, poses_from_columns, quantity_of
from mechanisms.tables.reading import Quantity
from mechanisms.truth.datasets import Dataset, Row, named_columns, numbers_in
from mechanisms.truth.poses import (
    pose_errors,
    pose_gaps,
    poses_from_answer,
    real_array,
)
from mechanisms.truth.shards import POINT_COLUMN, ROTATION_COLUMN

# Places that agree this well, in sizes, are equal but for rounding.
_ROUNDING = 1e-12

# Each has `plain_columns`, which are what a table without headings holds, and the `size` that stands for a radian.
type Matcher = ByPose | ByPoints | ByJoints


class Match(NamedTuple):
    """For each answer: its nearest mode, whether it fits that, whether it fits a different one too, and how far its
    position and rotation are from the nearest."""

    nearest: np.ndarray
    fits: np.ndarray
    ambiguous: np.ndarray
    errors: tuple[np.ndarray, np.ndarray]


def matcher_for(dataset: Dataset) -> Matcher:
    mechanism = dataset.mechanism
    if isinstance(mechanism, Arm):
        return ByJoints(mechanism)
    return ByPose(mechanism) if isinstance(mechanism, Platform) else ByPoints(mechanism, next(iter(dataset)))


def _lengths(column: pa.ChunkedArray) -> np.ndarray:
    return column.combine_chunks().value_lengths().fill_null(0).to_numpy()


class ByPose:
    """An answer is a 4 x 4 matrix."""

    quantity = staticmethod(quantity_of)
    from_columns = staticmethod(poses_from_columns)

    def __init__(self, mechanism: Platform) -> None:
        self._mechanism, self.plain_columns = mechanism, tuple(mechanism.motion.coordinates.values())
        self.size = mechanism.platform_size

    def from_answer(self, answer: Any) -> np.ndarray:
        return poses_from_answer(self._mechanism, answer)

    def columns(self, names: list[str], place: str) -> list[str]:
        return pose_columns(self._mechanism.motion, names, place)

    def from_lists(self, table: pa.Table, place: str) -> tuple[np.ndarray, np.ndarray] | None:
        """If the table has a dataset's layout: the number of answers in each line, and all the answers."""
        headings = {Heading.of(heading).name: heading for heading in table.column_names}
        if not {"positions", "rotations"} <= headings.keys():
            return None
        counts, size = _lengths(table[headings["positions"]]), self._mechanism.motion.dimensions
        positions, rotations = (numbers_in(table[headings[name]]) for name in ("positions", "rotations"))
        if (positions.size, rotations.size) != (counts.sum() * size, counts.sum() * size**2):
            raise InputError(place, f"each answer needs {size} numbers and a {size} x {size} rotation")
        return counts, homogeneous(positions.reshape(-1, size), rotations.reshape(-1, size, size))

    def is_finite(self, answers: np.ndarray) -> bool:
        return bool(np.isfinite(answers).all())

    def match(self, answers: np.ndarray, row: Row, tolerance: float) -> Match:
        gaps = pose_gaps(answers[:, None], row.poses, self._mechanism.platform_size)
        nearest, fits = gaps.argmin(axis=1), gaps.min(axis=1) <= tolerance
        return Match(nearest, fits, np.zeros_like(fits), pose_errors(answers, row.poses[nearest]))


class ByPoints:
    """An answer is a row for each moving point, followed by the stored bodies' rotations; the end body's is last.

    What it leaves out is NaN, and what it gives that is no number is infinite.
    """

    plain_columns = ()

    def __init__(self, mechanism: Machine, row: Row) -> None:
        self._mechanism, self._dimensions = mechanism, mechanism.motion.dimensions
        self.size = mechanism.size
        self._names, self._bodies = list(row.points), [*row.rotations, str(mechanism.end)]
        self._columns = {name: [Heading.of(c).name for c in point_names(name, self._dimensions)] for name in row.points}
        self._units = np.repeat([mechanism.size, 1.0], [len(self._names), self._dimensions * len(self._bodies)])

    def quantity(self, column: str) -> Quantity:
        return Quantity(column, "length")

    def _stacked(
        self, points: Mapping[str, Any], rotations: Mapping[str, Any] = {}, place: str = "answer"
    ) -> np.ndarray:
        """From one place or a stack of places for each point. Fixed points and those that spin idly are ignored."""
        size = self._dimensions
        for name in points:
            known(name, place, self._mechanism.linkage.carriers, "point")
        given = {k: np.atleast_2d(real_array(points[name])) for k, name in enumerate(self._names) if name in points}
        turned = {k: real_array(rotations[name]) for k, name in enumerate(self._bodies) if name in rotations}
        if not given and not turned:
            raise InputError(place, f"it names no point that moves; those are {', '.join(self._names)}")
        count = len(next(iter(given.values()))) if given else next(iter(turned.values())).size // size**2
        if any(places.shape != (count, size) for places in given.values()):
            raise InputError(place, f"expected {size} coordinates for each point, and as many places for each")
        answers = np.full((count, len(self._units), size), np.nan)
        for index, places in given.items():
            answers[:, index] = np.where(np.isnan(places), np.inf, places)
        for index, entries in turned.items():
            if entries.size != count * size**2:
                raise InputError(place, f"each answer needs a {size} x {size} rotation")
            first = len(self._names) + index * size
            answers[:, first : first + size] = np.where(np.isnan(entries), np.inf, entries).reshape(count, size, size)
        return answers

    def from_answer(self, answer: Any) -> np.ndarray:
        # A mode is a mapping too, but of its outputs.
        if isinstance(getattr(answer, "points", None), Mapping):
            bodies = getattr(answer, "bodies", {})
            return self._stacked(answer.points, {name: pose.rotation for name, pose in bodies.items()})
        if isinstance(answer, Mapping):
            return self._stacked(answer)
        answers = [] if answer is None else list(answer.real) if hasattr(answer, "n_real") else answer
        if not isinstance(answers, tuple | list):
            forms = "a mapping from points' names to their places, a mode, or a list of those"
            raise InputError("answer", f"expected {forms}; found {type(answer).__name__}")
        return np.concatenate([np.zeros((0, len(self._units), self._dimensions)), *map(self.from_answer, answers)])

    def columns(self, names: list[str], place: str) -> list[str]:
        chosen = [column for own in self._columns.values() if not set(own).isdisjoint(names) for column in own]
        if not chosen:
            cause = f"expected columns such as P_x and P_y for some of the points {', '.join(self._names)}"
            raise InputError(place, cause)
        if len(set(chosen)) < len(chosen):
            raise InputError(place, "headings ignore letter case, so two of the points cannot be told apart")
        if missing := [column for column in chosen if column not in names]:
            raise InputError(place, f"the column {missing[0]} is missing")
        return chosen

    def from_columns(self, columns: Mapping[str, np.ndarray]) -> np.ndarray:
        named = {name: own for name, own in self._columns.items() if own[0] in columns}
        return self._stacked({name: np.column_stack([columns[c] for c in own]) for name, own in named.items()})

    def from_lists(self, table: pa.Table, place: str) -> tuple[np.ndarray, np.ndarray] | None:
        lists = named_columns(table, POINT_COLUMN)
        if not lists:
            return None
        counts, size = _lengths(next(iter(lists.values()))), self._dimensions
        points = {name: numbers_in(column) for name, column in lists.items()}
        if any((_lengths(lists[n]) != counts).any() or points[n].size != counts.sum() * size for n in lists):
            raise InputError(place, f"each answer needs {size} numbers for each point")
        rotations = {name: numbers_in(column) for name, column in named_columns(table, ROTATION_COLUMN).items()}
        rotations |= {self._bodies[-1]: numbers_in(table["rotations"])} if "rotations" in table.column_names else {}
        return counts, self._stacked({name: x.reshape(-1, size) for name, x in points.items()}, rotations, place)

    def is_finite(self, answers: np.ndarray) -> bool:
        return not np.isinf(answers).any()

    def _gaps(self, answers: np.ndarray, modes: np.ndarray) -> np.ndarray:
        """For each answer and mode, the greatest distance in sizes or radians, over what the answer gives."""
        return np.fmax.reduce(np.linalg.norm(answers[:, None] - modes, axis=-1) / self._units, axis=-1)

    def match(self, answers: np.ndarray, row: Row, tolerance: float) -> Match:
        size = self._dimensions
        modes = self._stacked(row.points, {**row.rotations, self._bodies[-1]: row.poses[:, :size, :size]})
        gaps, apart = self._gaps(answers, modes), self._gaps(modes, modes)
        nearest, fitting = gaps.argmin(axis=1), gaps <= tolerance
        # Modes that a full answer could fit together are about to merge, and the nearest of them counts. Others fit
        # together only because the answer leaves out what differs, or because no point shows it.
        distinct = ((apart > 2 * tolerance) | (apart < _ROUNDING)) & ~np.eye(len(modes), dtype=bool)
        misses = answers - modes[nearest]
        distances = np.fmax.reduce(np.linalg.norm(misses[:, : len(self._names)], axis=-1), axis=-1, initial=np.nan)
        angles = 2 * np.arcsin(np.minimum(np.linalg.norm(misses[:, -size:], axis=(1, 2)) / np.sqrt(8), 1))
        return Match(nearest, fitting.any(axis=1), (fitting & distinct[nearest]).any(axis=1), (distances, angles))


class ByJoints:
    """An answer is a row of the free joints' values. Its errors are those of the tip against the target."""

    def __init__(self, arm: Arm) -> None:
        self._free = arm.free()
        self._joints, self._names = self._free.joints, self._free.arm.names
        numbered = [f"q{self._joints.names.index(name) + 1}" for name in self._names]
        self._spellings = [[Heading.of(name).name for name in self._names], numbered]
        self.plain_columns, self.size = tuple(numbered), arm.size

    def quantity(self, column: str) -> Quantity:
        number = next(own.index(column) for own in self._spellings if column in own)
        return Quantity(column, "angle" if self._free.arm.turns[number] else "length")

    def from_answer(self, answer: Any) -> np.ndarray:
        if hasattr(answer, "n_real") or answer is None:
            answer = [] if answer is None else answer.real
        if isinstance(answer, Mapping):
            answer = np.column_stack([real_array(answer[name]) for name in self._names])
        if isinstance(answer, list | tuple) and any(isinstance(entry, Mapping) for entry in answer):
            return np.concatenate([*map(self.from_answer, answer)])
        rows, counts = np.atleast_2d(real_array(answer)), (len(self._names), len(self._joints.names))
        if not rows.size:
            return np.zeros((0, counts[0]))
        if rows.ndim > 2 or rows.shape[1] not in counts:
            raise InputError(
                "answer", f"expected {counts[0]} joint values, or rows of them; found the shape {rows.shape}"
            )
        return rows / self._free.arm.units if rows.shape[1] == counts[0] else self._joints.free_part(rows)

    def columns(self, names: list[str], place: str) -> list[str]:
        if chosen := next((own for own in self._spellings if len(set(own).intersection(names)) == len(own)), None):
            return chosen
        raise InputError(place, f"expected the columns {', '.join(self._names)}")

    def from_columns(self, columns: Mapping[str, np.ndarray]) -> np.ndarray:
        return np.column_stack([*columns.values()]) / self._free.arm.units

    def from_lists(self, table: pa.Table, place: str) -> tuple[np.ndarray, np.ndarray] | None:
        if "joints" not in table.column_names:
            return None
        counts, values, width = _lengths(table["joints"]), numbers_in(table["joints"]), len(self._joints.names)
        if values.size != counts.sum() * width:
            raise InputError(place, f"each answer needs {width} joint values")
        return counts, self._joints.free_part(values.reshape(-1, width))

    def is_finite(self, answers: np.ndarray) -> bool:
        return bool(np.isfinite(answers).all())

    def match(self, answers: np.ndarray, row: Row, tolerance: float) -> Match:
        arm, has_rotation = self._free.arm, row.inputs.ndim == 2
        gaps = np.abs(arm.between(answers[:, None], self._joints.free_part(np.asarray(row.joints)))).max(axis=2)
        target = row.inputs if has_rotation else homogeneous(row.inputs[None], np.full((1, 3, 3), np.nan))
        distances, angles = pose_errors(arm.poses(answers), arm.shrunk(target))
        fits = gaps.min(axis=1) <= tolerance
        return Match(gaps.argmin(axis=1), fits, np.zeros_like(fits), (distances * arm.size, angles))
