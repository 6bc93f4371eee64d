"""One-dimensional search for any mechanism: release the last constraint, step along the curve of poses that
the others allow, and refine where the released one's error changes sign. It sees one circuit of that curve."""

import numpy as np

from algebra import InputError
from mechanisms.kinematics.stacked_inverse import descend
from mechanisms.truth.baselines.closure import Closure, Solver
from mechanisms.truth.baselines.newton import iterated
from mechanisms.truth.poses import pose_gaps

_STEP = 0.08


def solver(closure: Closure, steps: int) -> Solver:
    if len(closure.errors(closure.home, np.zeros(len(closure.mechanism.driven)))) != len(closure.home):
        raise InputError("solver", "line-search needs as many constraints as coordinates; this mechanism has more")

    def solve(inputs: np.ndarray) -> np.ndarray:
        (point,), _ = descend(lambda points, rows: closure.errors(points, inputs)[:, :-1], closure.home[None])
        start, tangent, crossings, before = closure.poses(point), np.ones(len(point)), [], np.nan
        for step in range(steps):
            (errors,), (jacobian,) = closure.linearised(point[None], inputs)
            correction = -np.linalg.pinv(jacobian[:-1]) @ errors[:-1]
            point, released = point + correction, errors[-1] + jacobian[-1] @ correction
            if before * released <= 0:
                crossings.append(point - _STEP * tangent * released / (released - before))
            if step > 8 and pose_gaps(closure.poses(point), start, closure.mechanism.platform_size) < _STEP / 2:
                break
            direction = np.linalg.svd(jacobian[:-1])[2][-1]
            tangent, before = np.copysign(1, direction @ tangent) * direction, released
            point = point + _STEP * tangent
        # The start may itself be a mode, which no change of sign would show.
        return closure.distinct(closure.poses(iterated(closure, np.array([*crossings, point]), inputs, 8)))

    return solve
