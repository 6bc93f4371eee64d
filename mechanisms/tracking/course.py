"""What a follower needs to know of the thing that it follows."""

import math
from collections.abc import Callable, Collection, Mapping
from typing import Any, NamedTuple

import numpy as np

import algebra
from algebra import InputError
from mechanisms.geometry.stacks import turn_between
from mechanisms.tables.reading import Reading
lazy from mechanisms.plots.pictures import drawing_of

type Outputs = Mapping[str, np.ndarray]


class Start(NamedTuple):
    """A branch, and the inputs at which it is. `is_home` if the first row has still to be reached from there."""

    branch: Any
    inputs: np.ndarray
    is_home: bool = False


class Course:
    """`names` are those of a branch's outputs, and `gaps` the places of those that say how far a loop is from closing.

    `turning` says which inputs are angles.
    """

    mechanism: Any
    dimensions: int
    names: tuple[str, ...]
    gaps: list[int]
    turning: np.ndarray
    gives_joints = False

    def rows(self, inputs: Any) -> np.ndarray:
        """From an array."""
        raise NotImplementedError

    def row(self, inputs: Any) -> np.ndarray:
        """One set of inputs, as the only row of an array."""
        if not self.valid(row := self.rows([inputs]))[0]:
            raise InputError("inputs", "expected finite values, and no negative length")
        return row

    def reading(self, table: Any, **options: Any) -> Reading:
        raise NotImplementedError

    def from_reading(self, rows: np.ndarray) -> np.ndarray:
        return rows

    def valid(self, rows: np.ndarray) -> np.ndarray:
        return (np.abs(rows) < 1e100).all(axis=1)

    def start(self, start: Any, row: np.ndarray | None, job: algebra.Job) -> Start | None:
        """None if that takes the first `row`, and there is none yet."""
        raise NotImplementedError

    def restart(self, row: np.ndarray, job: algebra.Job) -> Start:
        """At the first row, if home does not lead there."""
        raise NotImplementedError

    def parameters(self, rows: np.ndarray, before: np.ndarray) -> np.ndarray:
        """What the branch follows. `before` is where it is."""
        return rows

    def finished(self, values: np.ndarray, radii: Any, rows: np.ndarray) -> tuple[np.ndarray, Any]:
        """The outputs, from the branch's."""
        return values, radii

    def inputs_at(self, parameters: np.ndarray) -> np.ndarray:
        return parameters

    def poses(self, values: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """The end's 4 x 4 matrices."""
        raise NotImplementedError

    def distances(self, values: np.ndarray, rows: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    def mode(self, values: np.ndarray, radii: np.ndarray, row: np.ndarray) -> Any:
        raise NotImplementedError

    def points(self, values: np.ndarray) -> dict[str, np.ndarray]:
        return {}

    def joints(self, values: np.ndarray, rows: np.ndarray, before: np.ndarray | None) -> np.ndarray | None:
        """An arm's, with the whole turns that keep them continuous."""
        return None

    def marked(self, points: Collection[str]) -> list[str]:
        """Those of these points whose paths are shown by default."""
        return []

    def drawing(self, mode: Any) -> Callable[[Any], None]:
        return drawing_of(mode)

    @property
    def angle_names(self) -> Collection[str]:
        """Of a table's columns."""
        return "roll", "pitch", "yaw", "phi"

    def middles(self) -> np.ndarray:
        """Of the ranges of the `turning` inputs; NaN for one that can go round."""
        return np.full(self.turning.sum(), np.nan)

    def lead_in(self, home: np.ndarray, row: np.ndarray) -> np.ndarray:
        """The home inputs with the whole turns from which the way to this row stays within the strokes, or else is
        shortest."""
        start, angles, middles = home.copy(), home[self.turning], self.middles()
        middles = np.where(np.isnan(middles), angles, middles)
        way = turn_between(middles, row[self.turning]) - turn_between(middles, angles)
        start[self.turning] += math.tau * np.round((row[self.turning] - way - angles) / math.tau)
        return start

    def outputs(self, values: np.ndarray) -> Outputs:
        return dict(zip(self.names, values.T))
