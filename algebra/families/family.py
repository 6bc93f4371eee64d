"""A system with parameters, prepared once and then solved for arrays of values."""

from collections.abc import Sequence
from random import Random
from typing import Any, NamedTuple

import numpy as np
import sympy

from algebra.errors import LimitReached, TimeLimitReached, retried
from algebra.families.generic import UNKNOWN
from algebra.families.members import in_columns
from algebra.families.preparation import Preparation, Start, prepare
from algebra.homotopy.arithmetic import DOUBLE, DOUBLE_DOUBLE
from algebra.homotopy.discs import collisions
from algebra.homotopy.numerics import Numerics
from algebra.homotopy.parameters import decimals_of
from algebra.homotopy.tracker import follow
from algebra.results.ordering import TIE
from algebra.rings import System
from algebra.runtime.compiling import kernel
from algebra.runtime.job import Job

UNSETTLED = 2
_ACCURACY = 1e-9


class _Stage(NamedTuple):
    """A stage retries only what failed, unless it changes the start, which renumbers the solutions."""

    kind: tuple[int, ...]
    start: int
    caution: float
    patience: int


_STAGES = (
    _Stage(DOUBLE, 0, 0.2, 150),
    _Stage(DOUBLE, 0, 0.02, 300),
    _Stage(DOUBLE_DOUBLE, 0, 0.1, 1000),
    _Stage(DOUBLE_DOUBLE, 1, 0.02, 3000),
)


class Settled(NamedTuple):
    """`routes` is 0 where doubles settled a row, 1 for double-doubles, and UNSETTLED for the exact route.

    A settled row has `n_complex` simple solutions. `values` and `radii` have a row for each of its
    real ones, in ascending order, and a column for each output.
    """

    routes: np.ndarray
    n_complex: np.ndarray
    n_real: np.ndarray
    values: np.ndarray
    radii: np.ndarray


class Family:
    """`columns` are the parameters' symbols; one that occurs in a cosine or sine is an angle.

    `typical` values, one for each column, only make the work shorter. `degree` is the general member's number
    of solutions, or None if the family is not one that floating point can settle.
    """

    def __init__(self, system: System, columns: Sequence[sympy.Symbol], typical: Sequence[float], job: Job) -> None:
        system, circular = in_columns(system, columns)
        self.outputs, placing = tuple(system.outputs), Random(0)
        try:
            self._prepared = retried(lambda: prepare(system, circular, np.array(typical, dtype=float), placing, job))
        except TimeLimitReached:
            raise
        except LimitReached:
            self._prepared = None
        self.degree = None if self._prepared is None else self._prepared.degree

    def settle(self, rows: np.ndarray, job: Job) -> Settled:
        """Prove what floating point can. A row's answer depends on that row alone."""
        prepared, routes = self._prepared, np.full(len(rows), UNSETTLED, dtype=np.int8)
        degrees, is_special = np.full(len(rows), UNKNOWN), np.zeros(len(rows), dtype=np.bool_)
        valid = np.flatnonzero((np.abs(rows) < 1e100).all(axis=1))
        if prepared and len(valid):
            degrees[valid], is_special[valid] = _degrees(prepared, rows[valid], job)
        routes[(degrees == 0) & (is_special | (prepared is None or prepared.numerics is None))] = 0
        if prepared is None or prepared.numerics is None:
            return Settled(routes, degrees, np.zeros(len(rows), dtype=np.int64), *np.empty((2, 0, len(self.outputs))))
        pending = np.flatnonzero((degrees != UNKNOWN) & (routes == UNSETTLED))
        found = _Solutions(prepared.numerics, rows, len(prepared.starts[0].points), len(self.outputs))
        failed, start = np.ones((len(pending), found.real.shape[1]), dtype=np.bool_), 0
        listed = np.zeros_like(found.real)
        for stage in job.each(_STAGES):
            failed, start = failed | (stage.start != start), stage.start
            if not failed.any():
                continue
            found.attempt(pending, failed, stage, prepared.starts[start])
            failed = np.isinf(found.radii[pending, :, 0]) | collisions(found.points[pending], found.radii[pending])
            # Some of a special row's paths have no end. Those of a general row must all be proved.
            left = ~found.excluded[pending] & ~failed
            complete, counted = ~failed.any(axis=1), left.sum(axis=1) == degrees[pending]
            done = counted & (complete | is_special[pending])
            routes[pending[done]], listed[pending[done]] = len(stage.kind) - 1, left[done]
            failed |= left & complete[:, None]
            pending, failed = pending[~done], failed[~done]
        real = found.real & listed
        values, radii, counts = found.outputs[real], found.output_radii[real], real.sum(axis=1)
        _sort_rows(values, radii, counts)
        return Settled(routes, degrees, counts, values, radii)


def _degrees(prepared: Preparation, rows: np.ndarray, job: Job) -> tuple[np.ndarray, np.ndarray]:
    """How many solutions each row has at most, and whether it is special."""
    mantissas, exponents = decimals_of(rows)
    is_special = ~np.all([trace.fits(mantissas, exponents, job) for trace in prepared.traces], axis=0)
    degrees = np.where(is_special, UNKNOWN, prepared.degree)
    if prepared.special and len(chosen := np.flatnonzero(is_special)):
        for missed_by_the_chart in prepared.traces[:-1]:
            chosen = chosen[missed_by_the_chart.special_degrees(mantissas[chosen], exponents[chosen], job) == 0]
        degrees[chosen] = prepared.special(job).special_degrees(mantissas[chosen], exponents[chosen], job)
    return degrees, is_special


class _Solutions:
    """For each row and solution: the point, its radii (infinite unless proved) and, if it is real, its outputs."""

    def __init__(self, numerics: Numerics, rows: np.ndarray, paths: int, outputs: int) -> None:
        self._numerics, self._rows = numerics, rows
        shape = len(rows), paths
        self.points = np.zeros((*shape, len(numerics.scales), *DOUBLE_DOUBLE))
        self.radii = np.full(self.points.shape[:3], np.inf)
        self.real, self.excluded = np.zeros((2, *shape), dtype=np.bool_)
        self.outputs, self.output_radii = np.empty((2, *shape, outputs))

    def attempt(self, rows: np.ndarray, wanted: np.ndarray, stage: _Stage, start: Start) -> None:
        """Follow and certify the `wanted` solutions of these rows."""
        numerics, kind, (local, solution) = self._numerics, stage.kind, np.nonzero(wanted)
        origin, points = (array[..., 0, :] if kind == DOUBLE else array for array in start)
        parameters = numerics.parameters(self._rows[rows], kind).take(local)
        line = parameters.coordinates, np.broadcast_to(origin, parameters.coordinates.shape)
        ends = follow(numerics.program, numerics.circular, points[solution], *line, stage.caution, stage.patience)
        leading = ends if kind == DOUBLE else ends[:, :, 0]
        imaginary = np.abs(leading[..., 1])
        # Only a guess at which discs to centre on the real axis; the test then proves it or fails.
        real = imaginary.max(axis=1) < 1e-9 ** len(kind) * np.abs(leading[..., 0]).max(axis=1, initial=1)
        ends[real, ..., 1] = 0
        discs, proved, excluded, outputs, radii = numerics.read(ends, parameters, real)
        proved &= real | (imaginary > discs.inner * (1 + 2.0**-50)).any(axis=1)
        proved[real] &= radii.max(axis=1) < _ACCURACY * np.abs(outputs).max(axis=1, initial=1e-100)
        places = rows[local], solution
        self.points[places] = ends if kind == DOUBLE_DOUBLE else np.stack([ends, np.zeros_like(ends)], axis=2)
        self.radii[places] = np.where(proved[:, None], discs.inner, np.inf)
        self.real[places], self.excluded[places] = real, excluded
        real_places = places[0][real], solution[real]
        self.outputs[real_places], self.output_radii[real_places] = outputs, radii


@kernel
def _sort_rows(values: Any, radii: Any, counts: Any) -> None:
    """Each row's solutions in `floating_order`, which Python would take too long over."""
    first = 0
    for count in counts:
        for new in range(first + 1, first + count):
            for a in range(new, first, -1):
                k, tie = 0, TIE * max(np.abs(values[a]).max(), np.abs(values[a - 1]).max())
                while k < values.shape[1] - 1 and abs(values[a, k] - values[a - 1, k]) <= tie:
                    k += 1
                if values[a, k] >= values[a - 1, k]:
                    break
                for k in range(values.shape[1]):
                    values[a, k], values[a - 1, k] = values[a - 1, k], values[a, k]
                    radii[a, k], radii[a - 1, k] = radii[a - 1, k], radii[a, k]
        first += count
