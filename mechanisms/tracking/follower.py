"""Keeps one mode on its branch while the inputs change."""

import dataclasses
import math
from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np

import algebra
from algebra import InputError, InputTooLarge
from mechanisms.geometry.pose import Pose
from mechanisms.tables.inputs import reading_options
from mechanisms.tables.reading import Reading
from mechanisms.tables.sources import is_table, open_table
from mechanisms.tracking.course import Course, Start
from mechanisms.tracking.track import STATUSES, Stop, Track

_MOST_TURNS = 1000
# A log's angle that jumps by nearly a turn has wrapped around.
_WRAP = 0.9 * math.tau
_ROWS_AT_ONCE = 50_000
_ASTRAY = "Home does not lead straight to the first row, so the mode there was chosen as home is; see `start`."


class Stopped(algebra.LimitReached):
    """A step could not be taken. `stop` says why and where; the follower is still at its last inputs."""

    def __init__(self, stop: Stop) -> None:
        super().__init__(stop)
        self.stop = stop

    def __str__(self) -> str:
        return f"{self.stop.event} at the inputs {self.stop.inputs.round(9).tolist()}"


class Step(Pose):
    """The pose after one step. The rest is computed on first use."""

    def __init__(self, course: Course, values: np.ndarray, row: np.ndarray, joints: np.ndarray | None) -> None:
        # A course holds its machine weakly, so each user of a course keeps the machine alive.
        self._course, self._values, self._row, self._mechanism = course, values, row, course.mechanism
        matrix, size = course.poses(values, row)[0], course.dimensions
        self.position, self.rotation, self.adjustment = matrix[:size, 3], matrix[:size, :size], 0.0
        self.joints = None if joints is None else joints[0]

    @cached_property
    def points(self) -> dict[str, np.ndarray]:
        return {name: places[0] for name, places in self._course.points(self._values).items()}

    @cached_property
    def singularity_distance(self) -> float:
        return float(self._course.distances(self._values, self._row)[0])


class Follower:
    """Each move is a straight line in the inputs, from those that it took last."""

    def __init__(self, course: Course, start: Any, tolerance: Any, job: algebra.Job, is_waiting: bool = False) -> None:
        """If it `is_waiting`, the start is looked for at the first row, and not prepared now."""
        self._course, self._mechanism, self._given, self._job = course, course.mechanism, start, job
        self._allowed, self.notes = course.mechanism.allowed_mismatch(tolerance), list[str]()
        self._start = None if is_waiting else course.start(start, None, job)
        self._is_under_way, self._done, self._last = False, 0, -1
        self.stop: Stop | None = None
        self._joints: np.ndarray | None = None

    def _begin(self, row: np.ndarray) -> Start:
        course, job = self._course, self._job
        start = self._start or course.start(self._given, row, job)
        assert start is not None
        if start.is_home:
            branch = start.branch
            way = course.parameters(np.array([course.lead_in(start.inputs, row), row]), branch.row)
            branch.row[:] = way[0]
            if not len(branch.follow(way[1:], job, examine=False).values):
                start = course.restart(row, job)
                self.notes.append(_ASTRAY)
        self._start, self._is_under_way = start, True
        return start

    def _branch(self, row: np.ndarray) -> Any:
        return (self._start if self._is_under_way and self._start else self._begin(row)).branch

    def step(self, inputs: Any) -> Step:
        """The pose at these inputs. Raises `Stopped` if the mode does not get there, and stays where it was."""
        course = self._course
        row = course.row(inputs)
        branch = self._branch(row[0])
        values = branch.step(course.parameters(row, branch.row)[0])
        if values is None:
            values, _, stop = self._advanced(row)
            if stop:
                raise Stopped(stop._replace(at=stop.at + 1))
        else:
            values = course.finished(values[None], None, row)[0]
        if course.gaps and (gap := np.abs(values[0, course.gaps]).max()) > self._allowed:
            raise InputError("inputs", f"they disagree by {gap:.3g}, and the tolerance is {self._allowed:.3g}")
        self._joints = course.joints(values, row, self._joints)
        return Step(course, values, row, self._joints)

    def _advanced(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray, Stop | None]:
        """The outputs and their radii at the rows that are reached. A stop's place counts from the first row."""
        course, branch = self._course, self._branch(rows[0])
        parameters = course.parameters(rows, branch.row)
        turns = np.abs(np.diff(parameters, axis=0, prepend=[branch.row])[:, branch.circular]) / math.tau
        if turns.max(initial=0) > _MOST_TURNS:
            raise InputTooLarge("inputs", f"an angle may change by {_MOST_TURNS} turns from one row to the next")
        stretch, stop = branch.follow(parameters, self._job), None
        values, radii = course.finished(stretch.values, stretch.radii, rows[: len(stretch.values)])
        if ending := stretch.ending:
            inputs = course.inputs_at(ending.row)
            last = course.finished(ending.outputs[None], None, inputs[None])[0]
            stop = Stop(ending.kind, ending.at - 1, inputs, Step(course, last, inputs[None], None))
        return values, radii, stop

    def follow(self, rows: np.ndarray) -> Track:
        """Through the next rows of a log. A row with a gap is bridged, and after a stop nothing is reached."""
        course, first = self._course, self._done
        valid = np.flatnonzero(course.valid(rows))
        codes = np.full(len(rows), STATUSES.index("invalid"), dtype=np.int8)
        values, radii = np.full((2, len(rows), len(course.names)), np.nan)
        if len(valid) and not self.stop:
            found, errors, stop = self._advanced(rows[valid])
            reached = valid[: len(found)]
            is_closed = np.abs(found[:, course.gaps]).max(axis=1, initial=0) <= self._allowed
            codes[reached] = np.where(is_closed, STATUSES.index("regular"), STATUSES.index("mismatch"))
            values[reached], radii[reached] = found, errors
            if stop:
                numbers = np.append(self._last if self._last >= 0 else first + valid[0], first + valid)
                self.stop = stop._replace(at=float(np.interp(stop.at + 1, range(len(numbers)), numbers)))
            self._last, valid = first + int(valid[-1]), valid[len(reached) :]
        if self.stop:
            codes[valid] = STATUSES.index(self.stop.kind)
        if (joints := course.joints(values, rows, self._joints)) is not None and np.isfinite(joints).any():
            self._joints = joints[np.isfinite(joints).all(axis=1)][-1:]
        self._done += len(rows)
        return Track(
            course,
            self._mechanism,
            rows,
            values,
            radii,
            codes,
            self.stop,
            joints,
            notes=tuple(self.notes),
            numbers=first + np.arange(len(rows)),
        )

    def through(self, reading: Reading, typed: bool = True) -> Iterator[Track]:
        """A log, a few thousand rows at a time."""
        unwrapped = _Unwrapped(self._course)
        for part in reading.parts(typed):
            yield dataclasses.replace(self.follow(unwrapped(self._course.from_reading(part.rows))), others=part.others)


class _Unwrapped:
    """An encoder reports an angle within one turn, so its log jumps where the machine does not."""

    def __init__(self, course: Course) -> None:
        self._course, self._middles, self._last, self._turns = course, course.middles(), np.empty(0), np.zeros(1)

    def __call__(self, rows: np.ndarray) -> np.ndarray:
        places = np.ix_(self._course.valid(rows), self._course.turning)
        if (angles := rows[places]).size:
            steps = np.diff(angles, axis=0, prepend=self._last if self._last.size else angles[:1])
            turns = self._turns + np.cumsum(
                np.sign(steps) * (np.abs(steps) > _WRAP) * (np.abs(steps) < math.tau), axis=0
            )
            self._last, self._turns = angles[-1:], turns[-1]
            turns = np.where(np.isnan(self._middles), turns, np.round((angles - self._middles) / math.tau))
            rows[places] = angles - math.tau * turns
        return rows


def track(course: Course, inputs: Any, start: Any, tolerance: Any = None, **options: Any) -> Track:
    reading = reading_options(options)
    with algebra.Job(**options) as job:
        follower = Follower(course, start, tolerance, job, is_waiting=True)
        if is_table(inputs) or reading:
            taken = course.reading(open_table(inputs, "inputs"), **reading)
            follower.notes.append(str(taken))
            parts = list(follower.through(taken))
        else:
            rows = course.rows(inputs)
            parts = [follower.follow(rows[k : k + _ROWS_AT_ONCE]) for k in range(0, len(rows), _ROWS_AT_ONCE)]
    if not any((part.codes != STATUSES.index("invalid")).any() for part in parts):
        raise InputError("inputs", "expected a row of finite values, with no negative length")
    return Track.joined(parts)
