"""Six joints' solutions for any pose, by paths from those of one pose.

A calibrated arm has solutions with huge imaginary parts, whose cosines and sines cancel in floating point. So here a
hinge's unknown is z = exp(i q), and a motion is a dual quaternion, written as two complex 2 x 2 matrices, in which the
hinge is diag(z, 1). The product of three joints is a dual multiple of what the pose and the other three make of it.

A pose with as many simple solutions as a general one has no other: any other, even on a curve, would give the poses
nearby one too many.
"""

import itertools
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from flint import acb, acb_mat
lazy from scipy.spatial.transform import Rotation

import algebra
from mechanisms.arms.floats import FloatArm
from mechanisms.geometry.vectors import Transform, Vector
from mechanisms.kinematics.closing import balls
from mechanisms.model.chains import Chain, Freedom

_BITS = 256
_JOINTS, _UNKNOWNS, _PARAMETERS = 6, 8, 8
_ACCURACY = 1e-9
_PILOT_POSES = 16
# The entries of a dual matrix [[a, b], [0, a]].
_ENTRIES = [(i, j + part) for part in (0, 2) for i in (0, 1) for j in (0, 1)]

# Dual matrices, each under its monomial's exponents.
type Product = dict[tuple[int, ...], acb_mat]


class Found(NamedTuple):
    """For each pose: the attempt that proved all its solutions, or -1. For each solution: its complex joint values, a
    bound on their errors, and whether it is real. Where the bound is infinite, the values are a guess or NaN."""

    attempts: np.ndarray
    values: np.ndarray
    radii: np.ndarray
    are_real: np.ndarray


def _dual(rotation: Sequence[Any] = (1, 0, 0, 0), dual: Sequence[Any] = (0, 0, 0, 0)) -> acb_mat:
    a, b = ([[acb(w, z), acb(x, y)], [acb(-x, y), acb(w, -z)]] for w, x, y, z in (rotation, dual))
    return acb_mat([a[0] + b[0], a[1] + b[1], [0, 0, *a[0]], [0, 0, *a[1]]])


def _motion(quaternion: Sequence[Any], shift: Vector, size: float) -> acb_mat:
    norm = math.sumprod(quaternion, quaternion).sqrt()  # type: ignore[attr-defined]
    return _dual(dual=(0, *(x / (2 * size) for x in shift))) * _dual([x / norm for x in quaternion])


def _link(link: Transform, size: float) -> acb_mat:
    (a, b, c), (d, e, f), (g, h, i) = map(balls, link.rotation)
    multiples = [
        (1 + a + e + i, h - f, c - g, d - b),
        (h - f, 1 + a - e - i, b + d, c + g),
        (c - g, b + d, 1 - a + e - i, f + h),
        (d - b, c + g, f + h, 1 - a - e + i),
    ]
    return _motion(multiples[max(range(4), key=lambda k: float(multiples[k][k]))], balls(link.translation), size)


def _frame(joint: Freedom, size: float) -> acb_mat:
    """One whose z axis is the joint's."""
    x, y, z = balls(joint.axis)
    length = (x * x + y * y + z * z).sqrt()
    return _motion((length + z, -y, x, 0) if z > -0.5 * length else (-y, length - z, 0, x), balls(joint.at), size)


def _power(variable: int | None) -> tuple[int, ...]:
    return tuple(int(k == variable) for k in range(_UNKNOWNS + _PARAMETERS))


def _joint(kind: str, number: int, sign: int) -> Product:
    """About or along z; with the sign -1, a multiple of the inverse."""
    if kind == "P":
        return {_power(None): _dual(), _power(number): _dual(dual=(0, 0, 0, sign / 2)) - _dual()}
    half = _dual((0, 0, 0, sign)) * acb(0, 0.5)
    return {_power(None): _dual() / 2 + half, _power(number): _dual() / 2 - half}


def _times(left: Product, right: Product) -> Product:
    """The factors have no variable in common."""
    return {tuple(map(int.__add__, m, n)): a * b for m, a in left.items() for n, b in right.items()}


def _floats(matrix: acb_mat) -> np.ndarray:
    return np.array([complex(matrix[entry]) for entry in _ENTRIES])


def _unit(i: int, j: int) -> acb_mat:
    matrix = acb_mat(4, 4)
    matrix[i, j] = 1
    if j < 2:
        matrix[i + 2, j + 2] = 1
    return matrix


def _sides(kinds: str, links: Sequence[acb_mat], cut: int) -> tuple[Product, Product]:
    """The product of three joints from the `cut` on, and what the pose and the other joints make of it."""
    own, rest = _joint(kinds[cut], cut, 1), {_power(_UNKNOWNS + k): _unit(*entry) for k, entry in enumerate(_ENTRIES)}
    for k in range(_JOINTS):
        if k < cut:
            rest = _times({_power(None): links[k + 1].inv()}, _times(_joint(kinds[k], k, -1), rest))
        elif cut < k < cut + 3:
            own = _times(_times(own, {_power(None): links[k]}), _joint(kinds[k], k, 1))
    for k in reversed(range(cut + 3, _JOINTS)):
        rest = _times(_times(rest, _joint(kinds[k], k, -1)), {_power(None): links[k].inv()})
    return own, rest


def _entries(study: np.ndarray) -> np.ndarray:
    """Those of the dual matrices, without any rounding: so a real pose stays exactly real."""
    w, x, y, z = np.moveaxis(study.reshape(-1, 2, 4), 2, 0)
    return np.stack([w + 1j * z, x + 1j * y, -x + 1j * y, w - 1j * z], axis=2).reshape(-1, _PARAMETERS)


class ArmFamily:
    """`solutions` are the joint values of all that a general `pose` has. Lengths are in units of `size`."""

    last_attempt = algebra.GradedFamily.attempts - 1
    usual_height: float

    def __init__(
        self, chain: Chain, size: float, pose: np.ndarray, solutions: np.ndarray, cut: int, job: algebra.Job
    ) -> None:
        self.arm, self.degree = FloatArm(chain, size), len(solutions)
        with algebra.precision(_BITS):
            frames = [_dual(), *(_frame(joint, size) for joint in chain.freedoms), _dual()]
            links = [a.inv() * _link(link, size) * b for (a, b), link in zip(itertools.pairwise(frames), chain.links)]
            sides = _sides(chain.kinds, links, cut)
            # The multiple is u + e (v - u), so that its two unknowns are of one size.
            dual_unit = _dual((0, 0, 0, 0), (1, 0, 0, 0))
            multiple = {_power(_JOINTS): dual_unit - _dual(), _power(_JOINTS + 1): -dual_unit}
            matrices = _times(multiple, sides[0]) | sides[1]
            equations = [{m: x[entry] for m, x in matrices.items() if not x[entry].is_zero()} for entry in _ENTRIES]
            basis = (_dual(row[:4], row[4:]) for row in np.eye(_PARAMETERS, dtype=int).tolist())
            inner = np.array([_floats(links[0].inv() * unit * links[-1].inv()) for unit in basis])
            primal = [(np.array([*side]), np.array([_floats(x)[:4] for x in side.values()])) for side in sides]
        # From a pose's Study parameters to those of the last joint's frame in the first's.
        self._inner = (inner @ _entries(np.eye(_PARAMETERS)).conj().T).real / 2
        given = self._parameters(pose[None])[0]
        points = np.column_stack(
            [np.where(self.arm.turns, np.exp(1j * solutions), solutions), np.ones((self.degree, 2))]
        )
        variables = np.column_stack([points, np.tile(given, (self.degree, 1))])
        left, right = ((variables[:, None] ** powers).prod(axis=2) @ values for powers, values in primal)
        points[:, _JOINTS:] = (np.vecdot(left, right) / np.vecdot(left, left))[:, None]
        self._start = given + 0.3j * _entries(np.random.default_rng(0).uniform(-1, 1, _PARAMETERS))[0]
        self._family = algebra.GradedFamily(equations, points, given, self._start, job)

    @classmethod
    def best(cls, chain: Chain, size: float, pose: np.ndarray, solutions: np.ndarray, job: algebra.Job) -> ArmFamily:
        """Nearly parallel or concurrent axes should be on one side of the equations. A trial finds where."""
        trials, values = [], np.random.default_rng(0).uniform(-3, 3, (_PILOT_POSES, _JOINTS))
        for cut in range(3):
            family = cls(chain, size, pose, solutions, cut, job)
            found = family.find(family.arm.poses(values), job, attempts=1)
            family.usual_height = float(np.median(np.nan_to_num(np.abs(found.values.imag)).max(axis=(1, 2))))
            trials.append((np.isinf(found.radii).sum(), np.median(found.radii.max(axis=1)), cut, family))
            if trials[-1][1] < _ACCURACY / 100 and trials[-1][0] <= 1:
                break
        return min(trials)[-1]

    def _parameters(self, poses: np.ndarray) -> np.ndarray:
        rotation = Rotation.from_matrix(poses[:, :3, :3]).as_quat(scalar_first=True)
        w, v, shift = rotation[:, :1], rotation[:, 1:], poses[:, :3, 3] / 2
        study = np.column_stack([rotation, -np.vecdot(shift, v), w * shift + np.cross(shift, v)])
        # Not a product of matrices, whose rounding would depend on the other rows.
        return _entries((study[:, :, None] * self._inner).sum(axis=1))

    def find(self, poses: np.ndarray, job: algebra.Job, attempts: int | None = None) -> Found:
        """For the poses as they are rounded to dual quaternions of doubles."""
        parameters, shape = self._parameters(poses), (len(poses), self.degree)
        # Of a pose's two signs, the one nearer to the start has the shorter paths.
        parameters *= np.where(np.vecdot(parameters, self._start).real < 0, -1, 1)[:, None]
        discs, failed = self._family.unknown(len(poses)), np.ones(shape, dtype=bool)
        found = Found(np.full(len(poses), -1), np.empty((*shape, _JOINTS), complex), np.empty(shape), ~failed)
        for attempt in job.each(range(attempts or self._family.attempts)):
            if len(rows := np.flatnonzero(failed.any(axis=1))):
                self._family.enclose(parameters, discs, failed, attempt, job)
                found.values[rows], found.radii[rows], found.are_real[rows] = self._read(*(x[rows] for x in discs))
                failed = np.isinf(found.radii)
                found.attempts[rows[~failed[rows].any(axis=1)]] = attempt
        return found

    @np.errstate(all="ignore")
    def _read(self, points: np.ndarray, radii: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """A solution's conjugate is one too. So, once all are known, it is real if its mirror image meets no other."""
        points, radii, turns = points[..., :_JOINTS], radii[..., :_JOINTS], self.arm.turns
        values = np.where(turns, -1j * np.log(points), points)
        radii = np.where(turns, radii / np.maximum(np.abs(points) - radii, 0), radii) + 2.0**-50 * (1 + np.abs(values))
        radii = np.nan_to_num(radii.max(axis=2), nan=np.inf, posinf=np.inf)
        reach = (radii[:, :, None] + radii[:, None]) * 1.001
        along = np.abs(self.arm.between(values.real[:, :, None], values.real[:, None])).max(axis=3)
        apart, mirror_apart = (
            np.maximum(along, np.abs(values.imag[:, :, None] + sign * values.imag[:, None]).max(axis=3)) > reach
            for sign in (-1, 1)
        )
        are_real = ~np.diagonal(mirror_apart, axis1=1, axis2=2)
        # A disc is not to blame for one that is unproved itself.
        ignored = np.eye(self.degree, dtype=bool) | np.isinf(radii)[:, None]
        are_proved = (apart | ignored).all(axis=2) & (radii < np.inf)
        are_proved &= ~are_real | ((mirror_apart | ignored).all(axis=2) & (radii < _ACCURACY))
        are_real &= are_proved
        return np.where(are_real[..., None], values.real, values), np.where(are_proved, radii, np.inf), are_real
