"""A limb's constraints in floating point: how far a pose is from meeting them, and their gradients."""

import functools
import operator
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import sympy

import algebra
from mechanisms.geometry.frames import Frame
from mechanisms.kinematics.platform_limbs import PlacedLimb

# The constraints are polynomials, so an imaginary step gives their derivatives without cancellation.
STEP = 1e-100j

Values = Mapping[str, Any]


@functools.lru_cache(maxsize=4096)
def _constant(expression: sympy.Expr) -> float | None:
    return None if expression.free_symbols else algebra.approximately(expression).real


def _value(known: dict[sympy.Expr, Any], expression: sympy.Expr) -> Any:
    if (constant := _constant(expression)) is not None:
        return constant
    if expression not in known:
        if not expression.args:
            raise algebra.InputError("geometry", f"{expression} needs a value")
        combine = operator.add if expression.is_Add else operator.mul if expression.is_Mul else operator.pow
        known[expression] = functools.reduce(combine, [_value(known, argument) for argument in expression.args])
    return known[expression]


def polynomials(limb: PlacedLimb, poses: np.ndarray, values: Values) -> np.ndarray:
    """The constraints' values, along the last axis. `poses` are 4 x 4 matrices, and `values` are those of the
    driven and the unknown joints; both may be arrays that broadcast."""
    joints = (*limb.driven, *limb.symbolic.unknown)
    convert = functools.partial(
        _value, {s: x for joint in joints for s, x in joint.numbers(values[joint.name]).items()}
    )
    entries = np.moveaxis(poses, (-2, -1), (0, 1))
    frame = Frame(tuple(tuple(row[:3]) for row in entries[:3]), tuple(entries[:3, 3]))
    results = [constraint.polynomial(frame, convert) for constraint in limb.symbolic.constraints]
    shape = np.broadcast_shapes(poses.shape[:-2], *(np.shape(values[joint.name]) for joint in joints))
    return np.stack([np.broadcast_to(result, shape) for result in results], -1) if results else np.zeros((*shape, 0))


def twist_gradients(limb: PlacedLimb, poses: np.ndarray, values: Values) -> np.ndarray:
    """A row for each constraint: its rate with the velocity of the platform's origin and the angular velocity."""
    nudged = np.repeat(poses[None].astype(complex), 6, axis=0)
    for axis in range(3):
        nudged[axis, ..., axis, 3] += STEP
        nudged[3 + axis, ..., :3, :3] += STEP * (np.cross(np.eye(3), np.eye(3)[axis]) @ poses[..., :3, :3])
    return np.moveaxis(polynomials(limb, nudged, values).imag / STEP.imag, 0, -1)


def joint_gradients(limb: PlacedLimb, poses: np.ndarray, values: Values, names: list[str]) -> np.ndarray:
    """A row for each constraint, and a column for each named joint."""
    columns = [polynomials(limb, poses, {**values, name: values[name] + STEP}).imag / STEP.imag for name in names]
    return np.stack(columns, -1) if names else np.zeros((*polynomials(limb, poses, values).shape, 0))


def linearised(function: Callable[[np.ndarray], np.ndarray], points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """An analytic function's values at each row of `points`, and its Jacobians there."""
    nudged = np.stack([function(points + STEP * axis) for axis in np.eye(points.shape[-1])], -1)
    return nudged[..., 0].real, nudged.imag / STEP.imag


def strengths(gradients: np.ndarray, size: float) -> np.ndarray:
    """What makes each row a unit force or, if it is a pure moment, a moment of `size`."""
    force, moment = (
        np.linalg.norm(gradients[..., :3], axis=-1),
        np.linalg.norm(gradients[..., 3:], axis=-1) / size,
    )
    return np.maximum(np.where(force > 1e-9 * moment, force, moment), np.finfo(float).tiny)


def mismatches(limb: PlacedLimb, pose: np.ndarray, values: Values, size: float) -> np.ndarray:
    """How far the platform must move to meet each constraint, to first order and with a sign.

    An angle counts as the arc that it spans at distance `size`.
    """
    residuals = polynomials(limb, pose, values)
    with np.errstate(over="ignore"):
        return residuals / strengths(twist_gradients(limb, pose, values), size)
