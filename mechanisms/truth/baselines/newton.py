"""Newton's method from the home pose or, along a path, from the previous answer."""

from collections.abc import Callable
from typing import Any

import numpy as np

from mechanisms.api.arm import Arm
from mechanisms.arms.floats import Aim
from mechanisms.geometry.stacks import homogeneous
from mechanisms.truth.baselines.closure import Closure, Solver
from mechanisms.truth.baselines.loops import Assembled, LoopClosure

_CONVERGED, _HOME_TRIES = 1e-11, 200


def iterated(closure: Closure | LoopClosure, starts: np.ndarray, inputs: np.ndarray, steps: int) -> np.ndarray:
    """Full Jacobian steps from each start at once. Returns the points that converged."""
    points, converged = starts, []
    for _ in range(steps):
        errors, jacobians = closure.linearised(points, inputs)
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


def linkage_solver(loops: LoopClosure, steps: int = 50) -> Callable[[np.ndarray], list[Assembled]]:
    """Home is the assembly with the least turned bodies that random starts find: at the linkage's own inputs, or
    else at the first row that assembles."""

    def home(inputs: np.ndarray) -> np.ndarray:
        found = iterated(loops, loops.random_points(_HOME_TRIES), inputs, steps)
        return found[np.argsort(loops.turning(found, inputs))[:1]]

    own = loops.mechanism.inputs
    start = np.zeros(0) if own is None else home(np.array(own, dtype=float))

    def solve(inputs: np.ndarray) -> list[Assembled]:
        nonlocal start
        start = start if len(start) else home(inputs)
        return loops.assemblies(iterated(loops, start, inputs, steps), inputs) if len(start) else []

    return solve


def arm_solver(arm: Arm, steps: int = 100) -> Callable[[Any], Any]:
    """Damped, from a little beside the middle of the limits, which is often a singular place."""
    free = arm.free()
    start = free.joints.free_part(np.nan_to_num(free.joints.limits, posinf=0, neginf=0).mean(axis=1)) + 0.3

    def solve(target: np.ndarray) -> np.ndarray:
        pose = target if target.ndim == 2 else homogeneous(target[None], np.eye(3))[0]
        values, _ = Aim(free.arm, free.arm.shrunk(pose), target.ndim == 2).descended(start[None], steps)
        return free.joints.whole(values)

    return solve
