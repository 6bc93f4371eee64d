"""Numeric solvers from the literature. Each sees the mechanism and one row of inputs, never the truth."""

import importlib
from collections.abc import Callable
from typing import Any

from mechanisms.geometry import arguments
from mechanisms.kinematics.platform import Platform
from mechanisms.truth.baselines.closure import Closure

BASELINES = (
    *("newton", "chaos-newton", "differential-evolution", "particle-swarm", "genetic", "neural-network"),
    "line-search",
)


def baseline(
    name: str, mechanism: Platform, seed: int = 0, tracking: bool = False, **options: Any
) -> Callable[[Any], Any]:
    """A function from inputs to a stack of 4 x 4 poses. `tracking` says that the rows follow a path."""
    name = arguments.choice(name, "solver", BASELINES)
    module = importlib.import_module(f"{__name__}.{name.replace('-', '_')}")
    solve = module.solver(Closure(mechanism, seed, tracking), **options)
    solve.__name__ = name
    return solve
