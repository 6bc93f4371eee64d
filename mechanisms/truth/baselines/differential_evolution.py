"""scipy's differential evolution on the squared errors of the limbs. One run gives one answer."""

import numpy as np
from scipy.optimize import differential_evolution

from mechanisms.truth.baselines.closure import Closure, Solver


def solver(closure: Closure, generations: int = 500) -> Solver:
    bounds = closure.bounds
    settings = {"popsize": 10, "recombination": 0.95, "tol": 0, "atol": 1e-15, "polish": False, "seed": closure.seed}

    def solve(inputs: np.ndarray) -> np.ndarray:
        def cost(columns: np.ndarray) -> np.ndarray:
            return closure.cost(columns.T, inputs)

        best = differential_evolution(
            cost, bounds, maxiter=generations, vectorized=True, updating="deferred", **settings
        )
        return closure.poses(best.x[None])

    return solve
