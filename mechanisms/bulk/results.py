"""The modes of many rows of inputs, as NumPy arrays."""

import dataclasses
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np

from mechanisms.bulk.preparation import recorded
from mechanisms.equations.formulation import pose_names
from mechanisms.kinematics.outputs import stacked_points

STATUSES = ("regular", "singular", "empty", "self-motion", "invalid", "limit")
ROUTES = ("double", "double-double", "exact")
_MODES_AT_ONCE = 4096
_ROW_FIELDS = ("inputs", "n_complex", "n_real", "status_codes", "route_codes")


@dataclass(frozen=True, repr=False)
class Rows:
    """The arrays named all_... have an entry for each real mode, row after row; the others, for each row.

    Counts are -1 where there is none: for a self-motion, an invalid row or a limit.
    """

    mechanism: Any
    inputs: np.ndarray
    n_complex: np.ndarray
    n_real: np.ndarray
    status_codes: np.ndarray
    route_codes: np.ndarray
    noun: ClassVar[str] = "modes"

    @cached_property
    def offsets(self) -> np.ndarray:
        """Row i's modes are those from offsets[i] to offsets[i + 1]."""
        return np.concatenate([[0], np.cumsum(np.maximum(self.n_real, 0))])

    @property
    def status(self) -> np.ndarray:
        """For each row, one of STATUSES. A singular row has a multiple solution."""
        return np.array(STATUSES)[self.status_codes]

    @property
    def routes(self) -> dict[str, int]:
        """How many rows each route settled."""
        return {route: int((self.route_codes == code).sum()) for code, route in enumerate(ROUTES)}

    def _of_row(self, values: np.ndarray, row: int) -> np.ndarray:
        row = range(len(self))[row]
        return values[self.offsets[row] : self.offsets[row + 1]]

    def radii(self, row: int) -> np.ndarray:
        return self._of_row(self.all_radii, row)  # type: ignore[attr-defined]

    def singularity_distances(self, row: int) -> np.ndarray:
        return self._of_row(self.all_singularity_distances, row)  # type: ignore[attr-defined]

    def __len__(self) -> int:
        return len(self.n_real)

    def __repr__(self) -> str:
        statuses = ", ".join(f"{count} {name}" for name, count in zip(*np.unique(self.status, return_counts=True)))
        routes = ", ".join(f"{count} {route}" for route, count in self.routes.items() if count)
        return f"{len(self)} rows with {self.offsets[-1]} real {self.noun}: {statuses}\nRoutes: {routes}"

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        arrays = (np.concatenate([getattr(part, name) for part in parts]) for name in cls._array_names())
        return cls(parts[0].mechanism, *arrays)

    def take(self, rows: np.ndarray) -> Self:
        """These rows, in this order."""
        counts = np.maximum(self.n_real[rows], 0)
        modes = np.arange(counts.sum()) + np.repeat(self.offsets[:-1][rows] - (np.cumsum(counts) - counts), counts)
        arrays = (getattr(self, name)[rows if name in _ROW_FIELDS else modes] for name in self._array_names())
        return type(self)(self.mechanism, *arrays)

    def completed(self, solve: Callable[[np.ndarray], Iterable[Self]]) -> Self:
        """With the rows that are left to the exact route, each of which `solve` gives alone. It gets no row twice."""
        pending = np.flatnonzero(self.route_codes == ROUTES.index("exact"))
        if not len(pending):
            return self
        distinct, places = np.unique(self.inputs[pending], axis=0, return_inverse=True)
        order = np.arange(len(self))
        order[pending] = len(self) + places.ravel()
        return self.joined([self, *solve(distinct)]).take(order)

    def with_modes(self, kept: np.ndarray) -> Self:
        """Only these modes. The caller corrects the counts."""
        return dataclasses.replace(
            self, **{n: getattr(self, n)[kept] for n in self._array_names() if n not in _ROW_FIELDS}
        )

    @classmethod
    def _array_names(cls) -> list[str]:
        return [field.name for field in dataclasses.fields(cls)[1:]]


@dataclass(frozen=True, repr=False)
class Bulk(Rows):
    """No entry of a mode's position or rotation is further than its radius from the truth."""

    all_positions: np.ndarray
    all_rotations: np.ndarray
    all_radii: np.ndarray
    known_distances: np.ndarray
    other_outputs: np.ndarray

    @cached_property
    def _outputs(self) -> dict[str, np.ndarray]:
        names = pose_names("", self.all_positions.shape[1])
        outputs = {name: self.all_rotations[:, i, j] for i, row in enumerate(names) for j, name in enumerate(row[:-1])}
        outputs |= {row[-1]: column for row, column in zip(names, self.all_positions.T)}
        return outputs | dict(zip(recorded(self.mechanism), self.other_outputs.T))

    @cached_property
    def all_points(self) -> dict[str, np.ndarray]:
        """A linkage's moving points by name, but for those that only an idly spinning link holds."""
        return stacked_points(self._outputs, self.mechanism.linkage.carriers, self.all_positions.shape[1])

    def points(self, row: int) -> dict[str, np.ndarray]:
        return {name: self._of_row(places, row) for name, places in self.all_points.items()}

    @cached_property
    def all_singularity_distances(self) -> np.ndarray:
        """As `Mode.singularity_distance`. Computed on first use, for the modes that floating point settled."""
        mechanism, distances = self.mechanism, self.known_distances.copy()
        missing = np.flatnonzero(np.isnan(distances))
        for start in range(0, len(missing), _MODES_AT_ONCE):
            modes = missing[start : start + _MODES_AT_ONCE]
            inputs = self.inputs[np.searchsorted(self.offsets, modes, side="right") - 1]
            outputs = {name: column[modes] for name, column in self._outputs.items()}
            distances[modes] = mechanism.singularity_distances(outputs, inputs)
        return distances

    def positions(self, row: int) -> np.ndarray:
        return self._of_row(self.all_positions, row)

    def rotations(self, row: int) -> np.ndarray:
        return self._of_row(self.all_rotations, row)
