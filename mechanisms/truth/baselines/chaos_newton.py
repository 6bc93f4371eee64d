"""Newton's method, restarted from points on a trajectory of Liu's chaotic system."""

import numpy as np
from scipy.integrate import solve_ivp

from mechanisms.truth.baselines.closure import Closure, Solver
from mechanisms.truth.baselines.newton import iterated

_TRANSIENT, _SPACING = 2.0, 0.3


def _liu(_: float, state: np.ndarray) -> list[float]:
    x, y, z = state
    return [10 * (y - x), 40 * x - x * z, 4 * x**2 - 2.5 * z]


def chaotic_shares(count: int, seed: int) -> np.ndarray:
    """The trajectory's x at equal times, scaled into [0, 1]."""
    times = _TRANSIENT + _SPACING * np.arange(count)
    start = np.random.default_rng(seed).normal((2.2, 2.4, 38))
    x = solve_ivp(_liu, (0, times[-1]), start, t_eval=times).y[0]
    return (x - x.min()) / np.ptp(x)


def solver(closure: Closure, restarts: int = 50, steps: int = 40) -> Solver:
    low, high = closure.bounds.T
    starts = low + (high - low) * chaotic_shares(restarts * len(low), closure.seed).reshape(restarts, -1)
    return lambda inputs: closure.distinct(closure.poses(iterated(closure, starts, inputs, steps)))
