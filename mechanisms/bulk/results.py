"""The modes of many rows of inputs, as NumPy arrays."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

STATUSES = ("regular", "singular", "empty", "self-motion", "invalid", "limit")
ROUTES = ("double", "double-double", "balls", "exact")
ROW_FIELDS = ("n_complex", "n_real", "status_codes", "route_codes")


@dataclass(frozen=True, repr=False)
class Bulk:
    """The first four arrays have an entry for each row, the others one for each real mode, row after row.

    Counts are -1 where there is none: for a self-motion, an invalid row or a limit. No entry of a mode's
    position or rotation is further than its radius from the truth.
    """

    n_complex: np.ndarray
    n_real: np.ndarray
    status_codes: np.ndarray
    route_codes: np.ndarray
    all_positions: np.ndarray
    all_rotations: np.ndarray
    all_radii: np.ndarray
    all_singularity_distances: np.ndarray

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

    def positions(self, row: int) -> np.ndarray:
        return self._of_row(self.all_positions, row)

    def rotations(self, row: int) -> np.ndarray:
        return self._of_row(self.all_rotations, row)

    def radii(self, row: int) -> np.ndarray:
        return self._of_row(self.all_radii, row)

    def singularity_distances(self, row: int) -> np.ndarray:
        return self._of_row(self.all_singularity_distances, row)

    def __len__(self) -> int:
        return len(self.n_real)

    def __repr__(self) -> str:
        statuses = ", ".join(f"{count} {name}" for name, count in zip(*np.unique(self.status, return_counts=True)))
        routes = ", ".join(f"{count} {route}" for route, count in self.routes.items() if count)
        return f"{len(self)} rows with {len(self.all_radii)} real modes: {statuses}\nRoutes: {routes}"

    @classmethod
    def joined(cls, parts: Sequence["Bulk"]) -> "Bulk":
        return cls(
            *(np.concatenate([getattr(part, field.name) for part in parts]) for field in dataclasses.fields(cls))
        )

    def take(self, rows: np.ndarray) -> "Bulk":
        """These rows, in this order."""
        counts = np.maximum(self.n_real[rows], 0)
        modes = np.arange(counts.sum()) + np.repeat(self.offsets[rows] - (np.cumsum(counts) - counts), counts)
        fields = dataclasses.fields(self)
        return Bulk(*(getattr(self, field.name)[rows if field.name in ROW_FIELDS else modes] for field in fields))
