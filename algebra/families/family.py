"""A system with parameters, prepared once and then solved for arrays of values."""

import dataclasses
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import sympy

from algebra.errors import CheckFailed, InfinitelyManySolutions, LimitReached
from algebra.families.arithmetic import DOUBLE, DOUBLE_DOUBLE
from algebra.families.discs import mark_collisions
from algebra.families.generic import GenericTrace
from algebra.families.homotopy import follow
from algebra.families.members import in_columns, long_point, member, showing_unknowns
from algebra.families.numerics import Numerics
from algebra.families.values import decimals_of
from algebra.runtime.compiling import kernel
from algebra.runtime.job import Job, retried
from algebra.solving.charts import chart, missed_by
from algebra.solving.solver import solve_system
from algebra.system import Polynomial, System

UNSETTLED = 2
_CHART_WEIGHTS = (3, -2, 5, 7, -11, 13)
_STARTS = 2
_ACCURACY = 1e-9
# Kind of number, start point, and the homotopy's caution and patience. A stage retries only what failed,
# unless it changes the start, which renumbers the solutions.
_STAGES = (
    (DOUBLE, 0, 0.2, 150),
    (DOUBLE, 0, 0.02, 300),
    (DOUBLE_DOUBLE, 0, 0.1, 1000),
    (DOUBLE_DOUBLE, 1, 0.02, 3000),
)


class Settled(NamedTuple):
    """`routes` is 0 where doubles settled a row, 1 for double-doubles, and UNSETTLED for the exact route.

    A settled row has the family's degree of simple solutions. `values` and `radii` have a row for each of its
    real ones, in ascending order, and a column for each output.
    """

    routes: np.ndarray
    n_real: np.ndarray
    values: np.ndarray
    radii: np.ndarray


@dataclasses.dataclass
class _Progress:
    """For each row and solution: the point, its radii (infinite unless proved) and, if it is real, its outputs."""

    points: np.ndarray
    radii: np.ndarray
    real: np.ndarray
    excluded: np.ndarray
    outputs: np.ndarray
    output_radii: np.ndarray


class Family:
    """`columns` are the parameters' symbols; one that occurs in a cosine or sine is an angle.

    `typical` values, one for each column, only make the work shorter. `degree` is the general member's number
    of solutions, or None if the family is not one that floating point can settle.
    """

    def __init__(self, system: System, columns: Sequence[sympy.Symbol], typical: Sequence[float], job: Job) -> None:
        self.system, self.circular = in_columns(system, columns)
        self.columns, self.outputs = tuple(columns), tuple(system.outputs)
        self.degree: int | None = None
        self._square = len(system.unknowns) - bool(system.projective)
        if len(system.equations) >= self._square and system.field.is_real and not system.square_roots and columns:
            try:
                retried(lambda _: self._prepare(np.array(typical, dtype=float), job))
            except LimitReached as limit:
                if isinstance(limit, TimeoutError):
                    raise
                self.degree = None

    def _prepare(self, typical: np.ndarray, job: Job) -> None:
        """Surplus equations are set aside: a square part is solved, and they then exclude some of its solutions.

        The general member's solutions have limits among a row's, so if just that many are left, they solve all.
        """
        equations = sorted(self.system.equations, key=lambda equation: max(map(self._degree_of, equation.monoms())))
        surplus = equations[self._square :]
        system, self._traces = dataclasses.replace(self.system, equations=tuple(equations[: self._square])), []
        affine, whole = system, self.system
        if system.projective:
            weights = list(_CHART_WEIGHTS[: len(system.projective) - 1])
            self._traces.append(GenericTrace(missed_by(system, weights), self.circular, len(system.nonzero) > 1, job))
            if self._traces[0].degree != 0:
                return
            affine, whole = chart(system, weights), chart(whole, weights)
            form = sum(w * system.ring.gen(v) for w, v in zip([1, *weights], system.projective))
            system = dataclasses.replace(system.with_equations(form - 1), projective=())
        general = GenericTrace(affine, self.circular, bool(affine.nonzero), job)
        if general.degree and affine.nonzero:
            plain = GenericTrace(affine, self.circular, False, job)
            general = plain if plain.degree == general.degree else general
        self._traces.append(general)
        if general.degree:
            self._find_starts(system, surplus, general.degree, typical, job)
        self._paths = self.degree = general.degree
        if surplus and general.degree:
            self.degree = GenericTrace(whole, self.circular, bool(whole.nonzero), job).degree

    def _degree_of(self, monomial: Sequence[int]) -> int:
        return sum(monomial[: len(self.system.unknowns)])

    def _find_starts(
        self, system: System, surplus: Sequence[Polynomial], degree: int, typical: np.ndarray, job: Job
    ) -> None:
        """Solve one member exactly, and follow its solutions to points with non-real parameters."""
        reach = np.where(self.circular, 1, np.where(typical == 0, np.abs(typical).max() or 1, np.abs(typical)))

        def noise() -> np.ndarray:
            return np.array([job.random.choice((-1, 1)) * job.random.uniform(0.3, 1) for _ in typical])

        near = typical + 0.1 * reach * noise()
        # An angle's tangent of the half is what must be a short rational.
        short = [sympy.Rational(f"{x:.2e}") for x in np.where(self.circular, np.tan(near / 2), near)]
        values = [(1 - t**2, 2 * t, 1 + t**2) if angle else (t, 0, 1) for t, angle in zip(short, self.circular)]
        parameters = [x / scale for (c, s, scale), angle in zip(values, self.circular) for x in (c, s)[: 1 + angle]]
        try:
            solutions = solve_system(showing_unknowns(member(system, parameters)), job, digits=34)
        except InfinitelyManySolutions:
            raise CheckFailed("the start is not a general member") from None
        if solutions.n_complex != degree:
            raise CheckFailed("the start is not a general member")
        sizes = np.median(
            [[abs(complex(s.balls[str(v)])) for v in range(len(system.unknowns))] for s in solutions], axis=0
        )
        numerics = self._numerics = Numerics(system, self.circular, sizes, reach, surplus)
        points = np.array([long_point(solution, numerics.scales) for solution in solutions])
        origin = np.zeros((len(typical), *DOUBLE_DOUBLE))
        for k, (c, s, scale) in enumerate(values):
            exact = [x / scale / sympy.Rational(numerics.column_scales[k]) for x in (c, s)]
            origin[k] = [[float(x) for x in exact], [float(x - sympy.Rational(float(x))) for x in exact]]
        self._starts = []
        for _ in range(_STARTS):
            z = np.where(
                self.circular,
                np.exp(1j * near + 0.3 * noise()),
                (near + 0.15j * reach * noise()) / numerics.column_scales,
            )
            start = np.zeros_like(origin)
            start[:, 0] = np.column_stack([z.real, z.imag])
            targets, origins = (np.repeat(end[None], degree, axis=0) for end in (start, origin))
            moved = follow(numerics.program, self.circular, points, targets, origins, caution=0.01, patience=5000)
            if not np.isfinite(moved).all() or _collisions(moved[None], 1e-24 * np.ones((1, *moved.shape[:2]))).any():
                raise CheckFailed("a solution was lost on the way to the start")
            self._starts.append((start, moved))

    def settle(self, rows: np.ndarray, job: Job) -> Settled:
        """Prove what floating point can. A row's answer depends on that row alone."""
        routes = np.full(len(rows), UNSETTLED, dtype=np.int8)
        pending = np.flatnonzero((np.abs(rows) < 1e100).all(axis=1)) if self.degree is not None else np.arange(0)
        if len(pending):
            decimals = decimals_of(rows[pending])
            pending = pending[np.all([trace.fits(*decimals, job) for trace in self._traces], axis=0)]
        if not len(pending) or not self._paths:
            routes[pending] = 0
            return Settled(routes, np.zeros(len(rows), dtype=np.int64), *np.empty((2, 0, len(self.outputs))))
        shape, n = (len(rows), self._paths), len(self._numerics.scales)
        outputs = np.empty((2, *shape, len(self.outputs)))
        progress = _Progress(
            np.zeros((*shape, n, 2, 2)), np.full((*shape, n), np.inf), *np.zeros((2, *shape), np.bool_), *outputs
        )
        failed, used_start = np.ones((len(pending), self._paths), dtype=np.bool_), 0
        for kind, start, caution, patience in _STAGES:
            job.checkpoint()
            failed |= start != used_start
            used_start = start
            self._stage(rows[pending], pending, failed, progress, kind, start, caution, patience)
            failed = np.isinf(progress.radii[pending, :, 0]) | _collisions(
                progress.points[pending], progress.radii[pending]
            )
            undecided = ~progress.excluded[pending]
            failed |= undecided & (~failed.any(axis=1) & (undecided.sum(axis=1) != self.degree))[:, None]
            done = ~failed.any(axis=1) & (undecided.sum(axis=1) == self.degree)
            routes[pending[done]] = len(kind) - 1
            pending, failed = pending[~done], failed[~done]
            if not len(pending):
                break
        real = progress.real & ~progress.excluded & (routes != UNSETTLED)[:, None]
        values, radii, counts = progress.outputs[real], progress.output_radii[real], real.sum(axis=1)
        _sort_rows(values, radii, counts)
        return Settled(routes, counts, values, radii)

    def _stage(
        self,
        values: np.ndarray,
        rows: np.ndarray,
        failed: np.ndarray,
        progress: _Progress,
        kind: tuple[int, ...],
        start: int,
        caution: float,
        patience: int,
    ) -> None:
        numerics, (local, solution) = self._numerics, np.nonzero(failed)
        if not len(local):
            return
        origin, points = (array[..., 0, :] if kind == DOUBLE else array for array in self._starts[start])
        parameters = numerics.parameters(values, kind).take(local)
        starts = np.broadcast_to(origin, parameters.coordinates.shape)
        ends = follow(
            numerics.program, self.circular, points[solution], parameters.coordinates, starts, caution, patience
        )
        leading = ends if kind == DOUBLE else ends[:, :, 0]
        imaginary = np.abs(leading[..., 1])
        # Only a guess at which discs to centre on the real axis; the test then proves it or fails.
        real = imaginary.max(axis=1) < 1e-9 ** len(kind) * np.abs(leading[..., 0]).max(axis=1, initial=1)
        ends[real, ..., 1] = 0
        discs, proved, excluded, outputs, radii = numerics.read(ends, parameters, real)
        proved &= real | (imaginary > discs.inner * (1 + 2.0**-50)).any(axis=1)
        proved[real] &= radii.max(axis=1) < _ACCURACY * np.abs(outputs).max(axis=1, initial=1e-100)
        places = rows[local], solution
        progress.points[places] = ends if kind == DOUBLE_DOUBLE else np.stack([ends, np.zeros_like(ends)], axis=2)
        progress.radii[places], progress.real[places] = np.where(proved[:, None], discs.inner, np.inf), real
        progress.excluded[places] = excluded
        real_places = places[0][real], solution[real]
        progress.outputs[real_places], progress.output_radii[real_places] = outputs, radii


def _collisions(points: np.ndarray, radii: np.ndarray) -> np.ndarray:
    collides = np.zeros(points.shape[:2], dtype=np.bool_)
    mark_collisions(points.reshape(*points.shape[:3], -1), radii, collides)
    return collides


@kernel
def _sort_rows(values: Any, radii: Any, counts: Any) -> None:
    """Each row's solutions by their first output that differs for certain, as the exact route has them."""
    first = 0
    for count in counts:
        for new in range(first + 1, first + count):
            for a in range(new, first, -1):
                k = 0
                while k < values.shape[1] - 1 and abs(values[a, k] - values[a - 1, k]) <= radii[a, k] + radii[a - 1, k]:
                    k += 1
                if values[a, k] >= values[a - 1, k]:
                    break
                for k in range(values.shape[1]):
                    values[a, k], values[a - 1, k] = values[a - 1, k], values[a, k]
                    radii[a, k], radii[a - 1, k] = radii[a - 1, k], radii[a, k]
        first += count
