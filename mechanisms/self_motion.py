"""Explains infinitely many poses."""

import functools

import numpy as np
import sympy

import algebra
from mechanisms.coordinates import POSITION
from mechanisms.modes import Modes
lazy from mechanisms.mechanism import Mechanism


def explained(
    infinite: algebra.InfinitelyManySolutions,
    mechanism: Mechanism,
    system: algebra.System,
    inputs: tuple[sympy.Expr, ...],
    solver: algebra.Solver,
) -> Exception:
    driven = mechanism.driven
    if mechanism.kind == "parallel" and mechanism.mobility > len(driven):
        cause = f"too few: the mobility is {mechanism.mobility}, but only {len(driven)} joints are driven"
        return algebra.InputError("inputs", cause)
    ends = np.array([[limb.chain.at_base.at, limb.chain.at_platform.at] for limb in mechanism.limbs], dtype=float)
    centre = dict(zip(POSITION[: mechanism.motion.dimensions], (ends[:, 0] - ends[:, 1]).mean(axis=0).tolist()))
    reach = mechanism.size + max((float(value) for joint, value in zip(driven, inputs) if joint.is_leg), default=0)
    sections = solver.sections(system, infinite.dimension, centre, reach)
    # A random real section misses isolated real poses, so one that it meets is part of a real motion.
    moves = any(section.n_real for section in sections)
    message = (
        f"There are infinitely many poses, a set of complex dimension {infinite.dimension}: a self-motion or an "
        "architectural singularity. "
    )
    message += "The platform really moves with its inputs locked." if moves else "No real motion was found."
    regular = functools.partial(_regular_modes, infinite, mechanism, inputs)
    return algebra.InfinitelyManySolutions(infinite.dimension, message, infinite.notes, regular)


def _regular_modes(
    infinite: algebra.InfinitelyManySolutions, mechanism: Mechanism, inputs: tuple[sympy.Expr, ...]
) -> Modes:
    return Modes.of(infinite.regular, mechanism, inputs)
