"""The inverse problem: the inputs with which each limb reaches a pose."""

import itertools
from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np

import algebra
from algebra import InputError
from mechanisms.chains import Freedom
from mechanisms.configuration import wrapped
from mechanisms.constraints import Constraint
from mechanisms.frames import Frame
from mechanisms.limbs import PlacedLimb
from mechanisms.numeric import mismatches, polynomials
from mechanisms.pose import Pose
from mechanisms.vectors import each

# A constraint has degree 4 at most in a slide, or in the cosine and sine of an angle.
_SAMPLES = 9
_SAME = 1e-7


class WorkingMode(tuple[float, ...]):
    """The inputs, ready for `forward`. `mismatch` is how far the pose is from one that they give."""

    mismatch: float

    def __new__(cls, inputs: Sequence[float], mismatch: float = 0.0) -> Self:
        mode = super().__new__(cls, inputs)
        mode.mismatch = mismatch
        return mode

    @property
    def inputs(self) -> tuple[float, ...]:
        return tuple(self)


class _Reach(NamedTuple):
    mismatch: float
    inputs: list[float]


def working_modes(limbs: Sequence[PlacedLimb], pose: Pose, tolerance: float, size: float) -> list[WorkingMode]:
    choices = [_reaches(limb, number, pose, tolerance, size) for number, limb in enumerate(limbs, 1)]
    return [
        WorkingMode([value for reach in chosen for value in reach.inputs], max(reach.mismatch for reach in chosen))
        for chosen in itertools.product(*choices)
    ]


def _reaches(limb: PlacedLimb, number: int, pose: Pose, tolerance: float, size: float) -> list[_Reach]:
    joints = [*limb.driven, *limb.symbolic.unknown]
    names = [joint.name for joint in joints]

    def errors(values: Sequence[float]) -> np.ndarray:
        return mismatches(limb, pose.matrix, dict(zip(names, values)), size)

    candidates: Any = [[]]
    if len(joints) == 1:
        candidates = [[value] for value in _roots_in_one_joint(limb, joints[0], pose, size)]
    elif joints:
        try:
            with algebra.Job(0) as job:
                solutions = algebra.solve_system(joint_system(limb.symbolic.constraints, joints, pose, job), job, 17)
            candidates = [polished(errors, [joint.value_in(s) for joint in joints]) for s in solutions]
        except algebra.InfinitelyManySolutions:
            candidates = None
    if candidates is None or (not candidates and np.abs(errors([size] * len(joints))).max(initial=0) <= tolerance):
        raise InputError(f"limb {number}", "it reaches this pose with infinitely many joint values")
    reaches = sorted(
        _Reach(float(np.abs(errors(values)).max(initial=0)), [_plain(j, v) for j, v in zip(limb.driven, values)])
        for values in candidates
        if all(value >= 0 for joint, value in zip(joints, values) if joint.is_leg)
    )
    found: list[_Reach] = []
    for reach in reaches:
        if reach.mismatch <= tolerance and not any(_same(limb.driven, reach, other, size) for other in found):
            found.append(reach)
    if not found:
        miss = f": it misses by {reaches[0].mismatch:.3g}, and the tolerance is {tolerance:.3g}" if reaches else ""
        constrained = len(limb.symbolic.constraints) > len(joints) and not limb.motion.is_planar
        why = "the pose is out of its reach" + " or breaks its constraints" * constrained
        raise InputError(f"limb {number}", why + miss)
    return sorted(found, key=lambda reach: reach.inputs)


def _plain(joint: Freedom, value: float) -> float:
    return wrapped(value) if joint.kind == "R" else float(value)


def _same(joints: Sequence[Freedom], a: _Reach, b: _Reach, size: float) -> bool:
    differences = (wrapped(x - y) if j.kind == "R" else (x - y) / size for j, x, y in zip(joints, a.inputs, b.inputs))
    return all(abs(difference) < _SAME for difference in differences)


def _roots_in_one_joint(limb: PlacedLimb, joint: Freedom, pose: Pose, size: float) -> list[float]:
    """The real parts of the roots of every constraint that the joint affects. Sampling gives the coefficients."""
    angles = 2 * np.pi * np.arange(_SAMPLES) / _SAMPLES
    reach = size + np.linalg.norm(pose.position)
    samples = polynomials(limb, pose.matrix, {joint.name: angles if joint.kind == "R" else reach * np.exp(1j * angles)})
    roots = []
    for coefficients in np.fft.fft(samples, axis=0).T:
        coefficients[np.abs(coefficients) < 1e-13 * max(np.abs(coefficients).max(), reach * min(reach, 1))] = 0
        if joint.kind == "R":
            roots += np.angle(np.roots(np.trim_zeros(np.fft.fftshift(coefficients))[::-1])).tolist()
        else:
            roots += (reach * np.roots(coefficients.real[::-1]).real).tolist()
    return roots


def polished(errors: Any, start: Sequence[float]) -> np.ndarray:
    from scipy.optimize import least_squares

    return least_squares(errors, start, xtol=1e-15, ftol=1e-15, gtol=1e-15, max_nfev=30).x


def joint_system(
    constraints: Sequence[Constraint],
    joints: Sequence[Freedom],
    pose: Pose,
    job: algebra.Job,
    exact: bool = False,
    named: bool = False,
) -> algebra.System:
    """The equations for the joints at a given pose.

    A typed pose never meets surplus constraints, so unless it is `exact`, random combinations replace them:
    as many as there are joints. Their solutions include a near one for each way of nearly reaching the pose.
    The solutions show the joints' symbols or, if `named`, their values.
    """
    symbols = [symbol for joint in joints for symbol in joint.symbols]

    def build(scope: algebra.Scope) -> algebra.Model:
        frame = Frame(tuple(each(scope, row) for row in pose.exact.rotation), each(scope, pose.exact.translation))
        equations = [constraint.polynomial(frame, scope) for constraint in constraints]
        if len(equations) > len(joints) and not exact:
            equations = [sum(equation * job.random.randint(1, 99) for equation in equations) for _ in joints]
        equations += [scope(relation) for joint in joints for relation in joint.relations]
        values = {k: v for joint in joints for k, v in joint.outputs.items()} if named else {str(s): s for s in symbols}
        shown = [joint.name for joint in joints] if named else list(values)
        return algebra.Model(equations, {name: (scope(value), 1) for name, value in values.items()}, shown)

    return algebra.model(symbols, build)
