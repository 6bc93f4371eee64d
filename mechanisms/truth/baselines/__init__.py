"""Numeric solvers from the literature. Each sees the mechanism and one row of inputs, never the truth."""

import importlib
from collections.abc import Callable
from typing import Any

from algebra import InputError
from mechanisms.api.arm import Arm
from mechanisms.geometry import arguments
from mechanisms.kinematics.machine import Machine
from mechanisms.kinematics.platform import Platform
from mechanisms.truth.baselines.closure import Closure
from mechanisms.truth.baselines.loops import LoopClosure
from mechanisms.truth.baselines.newton import arm_solver, linkage_solver

BASELINES = (
    *("newton", "chaos-newton", "differential-evolution", "particle-swarm", "genetic", "neural-network"),
    "line-search",
)


def baseline(
    name: str, mechanism: Machine | Arm, seed: int = 0, tracking: bool = False, **options: Any
) -> Callable[[Any], Any]:
    """A function from inputs to a stack of 4 x 4 poses, or to a list of a linkage's assemblies; or from an arm's
    target to joint values.

    `tracking` says that the rows follow a path.
    """
    name = arguments.choice(name, "solver", BASELINES)
    if isinstance(mechanism, Platform):
        module = importlib.import_module(f"{__name__}.{name.replace('-', '_')}")
        solve = module.solver(Closure(mechanism, seed, tracking), **options)
    elif name == "newton":
        solve = (
            arm_solver(mechanism, **options)
            if isinstance(mechanism, Arm)
            else linkage_solver(LoopClosure(mechanism, seed), **options)
        )
    else:
        raise InputError(
            "solver", f"{name} searches a platform's poses; the baseline for a linkage or an arm is newton"
        )
    solve.__name__ = name
    return solve
