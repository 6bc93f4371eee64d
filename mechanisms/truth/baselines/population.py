"""Runs one of pymoo's algorithms on the squared errors of the limbs. One run gives one answer."""

from typing import Any

import numpy as np

from mechanisms.extras import from_extra
from mechanisms.truth.baselines.closure import Closure, Solver


def population_solver(closure: Closure, algorithm: Any, generations: int) -> Solver:
    problems, optimize = (from_extra(f"pymoo.{name}", "baselines") for name in ("core.problem", "optimize"))
    low, high = closure.bounds.T

    def solve(inputs: np.ndarray) -> np.ndarray:
        problem = problems.Problem(n_var=len(low), n_obj=1, xl=low, xu=high)
        problem._evaluate = lambda points, out, *_, **__: out.update(F=closure.cost(points, inputs))
        best = optimize.minimize(problem, algorithm, ("n_gen", generations), seed=closure.seed)
        return closure.poses(np.atleast_2d(best.X)[:1])

    return solve
