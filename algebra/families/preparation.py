"""What a family needs once: its general traces, and all solutions at a few non-real start points.

Surplus equations are set aside. A square part is solved, and they then exclude some of its solutions. The
general member's solutions have limits among a row's, so if just that many are left, they solve all equations.
"""

import dataclasses
from collections.abc import Callable, Sequence
from random import Random
from typing import NamedTuple

import numpy as np
import sympy

from algebra.continuation.route import square_part
from algebra.errors import CheckFailed, InfinitelyManySolutions, retried
from algebra.families.generic import GenericTrace
from algebra.families.members import long_point, member, unknown_sizes
from algebra.homotopy.arithmetic import DOUBLE_DOUBLE, Array
from algebra.homotopy.discs import collisions
from algebra.homotopy.numerics import Numerics
from algebra.homotopy.tracker import follow
from algebra.quotient.memory import Memory
from algebra.rings import Polynomial, Role, System, chart, missed_by
from algebra.runtime.job import Job
from algebra.solving.solver import Solver

_CHART_WEIGHTS = (3, -2, 5, 7, -11, 13)
_STARTS = 2
_APART = 1e-24


class Start(NamedTuple):
    """The homotopy's coordinates, and the square part's solutions there, as double-doubles."""

    coordinates: np.ndarray
    points: np.ndarray


class Preparation(NamedTuple):
    """A row must fit all `traces`. Without `numerics`, the general member has no solution.

    `special` gives the trace that counts the solutions of a row that does not fit the last one.
    """

    degree: int
    traces: list[GenericTrace]
    numerics: Numerics | None = None
    starts: Sequence[Start] = ()
    special: Callable[[Job], GenericTrace] | None = None


def prepare(whole: System, circular: np.ndarray, typical: np.ndarray, placing: Random, job: Job) -> Preparation | None:
    """None if floating point cannot settle this family.

    Only `placing` places the starts. The job's draws depend on the traces that the process remembers, and the
    results' last bits must not.
    """
    count = len(whole.unknowns)
    size = count - bool(whole.projective)
    if len(whole.equations) < size or not whole.ring.is_real or whole.square_roots or not len(circular):
        return None
    equations = sorted(whole.equations, key=lambda equation: max(sum(m[:count]) for m in equation.monoms()))
    if whole.square:
        equations = [*whole.square, *(equation for equation in equations if equation not in whole.square)]
    square = affine = dataclasses.replace(whole, equations=tuple(equations[:size]))
    traces = []
    if whole.projective:
        weights = list(_CHART_WEIGHTS[: len(whole.projective) - 1])
        traces.append(GenericTrace(missed_by(square, weights), circular, len(whole.nonzero) > 1, job))
        if traces[0].degree != 0:
            return None
        affine, whole = chart(square, weights), chart(whole, weights)
        # As an equation, the chart leaves every unknown its own relative accuracy.
        form = sum(weight * square.ring[x] for weight, x in zip([1, *weights], square.projective))
        square = square.with_equations(form - 1).with_role(square.projective, Role.UNKNOWN)
    general = GenericTrace(affine, circular, bool(affine.nonzero), job)
    if general.degree is None and equations[size:] and not whole.projective:
        # The equations that were kept depend on one another, as a planar loop's may in space.
        square = affine = dataclasses.replace(
            whole, equations=square_part(dataclasses.replace(whole, square=()), placing)
        )
        equations = [*square.equations, *whole.equations]
        general = GenericTrace(affine, circular, bool(affine.nonzero), job)
    if general.degree and affine.nonzero:
        plain = GenericTrace(affine, circular, False, job)
        general = plain if plain.degree == general.degree else general
    traces.append(general)
    if not general.degree:
        return None if general.degree is None or not general.is_faithful else Preparation(0, traces)
    degree = GenericTrace(whole, circular, bool(whole.nonzero), job).degree if equations[size:] else general.degree
    numerics, starts = _starts(square, equations[size:], general.degree, circular, typical, placing, job)
    made: list[GenericTrace] = [] if affine.nonzero else [general]

    def special(later: Job) -> GenericTrace:
        """A special row may have parasitic solutions, although the general member has none."""
        if not made:
            made.append(retried(lambda: GenericTrace(affine, circular, True, Job(0, later.deadline, workers=1))))
        return made[0]

    return Preparation(degree or 0, traces, numerics, starts, None if equations[size:] else special)


def _starts(
    system: System, surplus: list[Polynomial], degree: int, circular: Array, typical: Array, placing: Random, job: Job
) -> tuple[Numerics, list[Start]]:
    """Solve one member by paths, and follow its solutions to points with non-real parameters."""
    reach = np.where(circular, 1, np.where(typical == 0, np.abs(typical).max() or 1, np.abs(typical)))

    def noise() -> np.ndarray:
        return np.array([placing.choice((-1, 1)) * placing.uniform(0.3, 1) for _ in typical])

    near = typical + 0.1 * reach * noise()
    # For an angle, it is the tangent of the half that must be a short rational.
    short = [sympy.Rational(f"{x:.2e}") for x in np.where(circular, np.tan(near / 2), near)]
    values = [((1 - t**2) / (1 + t**2), 2 * t / (1 + t**2)) if angle else (t,) for t, angle in zip(short, circular)]
    try:
        solutions = Solver(job, "continuation", Memory()).solve(
            member(system, [x for value in values for x in value]), 34
        )
    except InfinitelyManySolutions:
        raise CheckFailed("the start is not a general member") from None
    if solutions.n_complex != degree:
        raise CheckFailed("the start is not a general member")
    numerics = Numerics(system, circular, np.median(unknown_sizes(solutions), axis=0), reach, surplus)
    points = np.array([long_point(solution, numerics.scales) for solution in solutions])
    origins = np.zeros((degree, len(typical), *DOUBLE_DOUBLE))
    for column, (value, scale) in enumerate(zip(values, numerics.column_scales)):
        for part, x in enumerate(value):
            origins[:, column, :, part] = float(x) / scale, float(x - sympy.Rational(float(x))) / scale
    starts = []
    for _ in range(_STARTS):
        turn, shift = np.exp(1j * near + 0.3 * noise()), near + 0.15j * reach * noise()
        z = np.where(circular, turn, shift / numerics.column_scales)
        targets = np.zeros_like(origins)
        targets[:, :, 0] = np.column_stack([z.real, z.imag])
        moved = follow(numerics.program, circular, points, targets, origins, caution=0.01, patience=5000)
        if not np.isfinite(moved).all() or collisions(moved[None], np.full((1, *moved.shape[:2]), _APART)).any():
            raise CheckFailed("a solution was lost on the way to the start")
        starts.append(Start(targets[0], moved))
    return numerics, starts
