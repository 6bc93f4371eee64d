"""Newton's method from the home pose or, along a path, from the previous answer."""

import numpy as np

from mechanisms.truth.baselines.closure import Closure, Solver

_NUDGE, _CONVERGED = 1e-7, 1e-11


def linearised(closure: Closure, points: np.ndarray, inputs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The errors and the Jacobian at each point."""
    errors = closure.errors(points[:, None] + _NUDGE * np.eye(points.shape[1] + 1, points.shape[1], -1), inputs)
    return errors[:, 0], (errors[:, 1:] - errors[:, :1]).mT / _NUDGE


def iterated(closure: Closure, starts: np.ndarray, inputs: np.ndarray, steps: int) -> np.ndarray:
    """Full Jacobian steps from each start at once. Returns the points that converged."""
    points, converged = starts, []
    for _ in range(steps):
        errors, jacobians = linearised(closure, points, inputs)
        misses = np.abs(errors).max(axis=1)
        converged.append(points[misses < _CONVERGED])
        going = (misses >= _CONVERGED) & (misses < 1e12)
        if not going.any():
            break
        points = points[going] - (np.linalg.pinv(jacobians[going]) @ errors[going, :, None])[..., 0]
    return np.concatenate(converged)


def solver(closure: Closure, steps: int = 50) -> Solver:
    start = closure.home[None]

    def solve(inputs: np.ndarray) -> np.ndarray:
        nonlocal start
        found = iterated(closure, start, inputs, steps)
        if closure.tracking and len(found):
            start = found
        return closure.poses(found)

    return solve
