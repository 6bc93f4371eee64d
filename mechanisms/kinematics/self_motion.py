"""Whether and how a mechanism moves when its inputs are held."""

from collections.abc import Mapping

import sympy

import algebra
from mechanisms.equations.formulation import Formulation
from mechanisms.geometry.vectors import square
from mechanisms.model.chains import Freedom, Scaled


def random_value(joint: Freedom, job: algebra.Job) -> Scaled:
    t = sympy.Rational(job.random.randrange(1, 1 << 30), 1 << 29)
    if joint.kind == "P":
        return (t,)
    squared = square(joint.axis)
    return (1 - squared * t**2) / (1 + squared * t**2), 2 * t / (1 + squared * t**2)


def moving_dimension(formulation: Formulation, solver: algebra.Solver) -> int:
    """Of the modes. An elbow that spins inside a limb adds a dimension to the solutions, but none to these."""
    system, random = formulation.system, solver.job.random
    whole = solver.dimension(system)
    if not formulation.may_repeat:
        return whole
    for dimension in range(whole):
        top, bottom = system.combination({name: random.randrange(1 << 30) for name in system.shown_outputs})
        system = system.with_equations(top - random.randrange(1 << 30) * bottom)
        if solver.dimension(system) < 0:
            return dimension
    return whole


def explanation(
    system: algebra.System,
    mover: str,
    dimension: int,
    centre: Mapping[str, float],
    reach: float,
    solver: algebra.Solver,
) -> str:
    sections = solver.sections(system, dimension, {n: x for n, x in centre.items() if n in system.outputs}, reach)
    # A random real section misses isolated real poses, so one that it meets is part of a real motion.
    moves = any(section.n_real for section in sections)
    return (
        f"There are infinitely many poses, a set of complex dimension {dimension}: a self-motion or an architectural "
        "singularity. "
        + (f"The {mover} really moves with its inputs locked." if moves else "No real motion was found.")
    )
