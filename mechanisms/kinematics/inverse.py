"""The inverse problem: the inputs with which each limb reaches a pose."""

import dataclasses
import itertools
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Self

import numpy as np
lazy from scipy.optimize import least_squares

import algebra
from algebra import InputError
from mechanisms.equations.reduction import Reduction
from mechanisms.geometry.frames import RESTING
from mechanisms.geometry.pose import Pose
from mechanisms.geometry.stacks import matrices, wrapped
from mechanisms.kinematics.numeric import Values, mismatches, polynomials, strengths, twist_gradients
from mechanisms.kinematics.platform_limbs import PlacedLimb
from mechanisms.model.chains import Freedom

# A constraint has degree 4 at most in a slide, or in the cosine and sine of an angle.
_SAMPLES = 9
_SAME = 1e-7
_STARTS = 7
_DESCENT_STEPS, _PATIENCE, _CONVERGED, _NUDGE = 30, 8, 1e-13, 1e-7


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
                solutions = algebra.Solver(job).solve(_joint_system(limb, joints, pose, job), 17)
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


def _coefficients(
    limb: PlacedLimb, joint: Freedom, poses: np.ndarray, values: Values, reach: float, count: int = _SAMPLES
) -> np.ndarray:
    """Along a new first axis: each constraint as a polynomial in slide / reach or in exp(i angle), found by
    sampling. The lowest power comes first; for an angle it is -(count // 2)."""
    angles = 2 * np.pi * np.arange(count) / count
    points = (angles if joint.kind == "R" else reach * np.exp(1j * angles)).reshape(-1, *[1] * (poses.ndim - 2))
    powers = np.arange(count) - (count // 2 if joint.kind == "R" else 0)
    samples = polynomials(limb, poses, {**values, joint.name: points})
    return np.tensordot(np.exp(-1j * np.outer(powers, angles)), samples, 1)


def _roots_in_one_joint(limb: PlacedLimb, joint: Freedom, pose: Pose, size: float) -> list[float]:
    """The real parts of the roots of every constraint that the joint affects."""
    reach = size + float(np.linalg.norm(pose.position))
    roots = []
    for coefficients in _coefficients(limb, joint, pose.matrix, {}, reach).T:
        coefficients[np.abs(coefficients) < 1e-13 * max(np.abs(coefficients).max(), reach * min(reach, 1))] = 0
        if joint.kind == "R":
            roots += np.angle(np.roots(np.trim_zeros(coefficients)[::-1])).tolist()
        else:
            roots += (reach * np.roots(coefficients.real[::-1]).real).tolist()
    return roots


def _stacked_roots(coefficients: np.ndarray) -> np.ndarray:
    """Coefficients and roots both run along the first axis."""
    monic = np.nan_to_num(coefficients[:-1] / coefficients[-1], posinf=0, neginf=0)
    if len(monic) == 2:
        spread = np.sqrt(monic[1] ** 2 / 4 - monic[0])
        return np.stack([spread, -spread]) - monic[1] / 2
    companion = np.zeros((*monic.shape[1:], len(monic), len(monic)), dtype=complex) + np.eye(len(monic), k=-1)
    companion[..., -1] = -np.moveaxis(monic, 0, -1)
    return np.moveaxis(np.linalg.eigvals(companion), -1, 0)


@dataclasses.dataclass(frozen=True)
class _ReducedLimb(PlacedLimb):
    reduction: Reduction

    def reduce(self, *_: Any, **__: Any) -> Reduction:
        return self.reduction


def with_reduction(limb: PlacedLimb, reduction: Reduction) -> PlacedLimb:
    """The limb with other constraints in place of its own: a part of them, or ones that keep more joints."""
    return _ReducedLimb(limb.chain, limb.owners, limb.motion, reduction)


def descend(errors: Callable[[np.ndarray, np.ndarray], np.ndarray], starts: np.ndarray) -> tuple[np.ndarray, ...]:
    """Damped Gauss-Newton steps from each row of `starts`, whose entries are of order 1.

    `errors` takes some rows and their numbers. Returns the rows reached and their largest errors.
    """
    points, rows, unit = starts.copy(), np.arange(len(starts)), np.eye(starts.shape[1])
    misses = np.full(len(starts), np.inf)
    for step in range(_DESCENT_STEPS + 1):
        residuals = errors(points[rows], rows)
        before, misses[rows] = misses[rows], np.abs(residuals).max(axis=1, initial=0)
        going = (misses[rows] > _CONVERGED) & ((step < _PATIENCE) | (misses[rows] < 0.8 * before))
        rows, residuals = rows[going], residuals[going]
        if step == _DESCENT_STEPS or not rows.size:
            break
        slopes = np.stack([errors(points[rows] + _NUDGE * axis, rows) - residuals for axis in unit], 1) / _NUDGE
        damping = (0.3 * misses[rows] ** 2 + 1e-12)[:, None, None] * unit
        points[rows] -= np.linalg.solve(slopes @ slopes.mT + damping, slopes @ residuals[..., None])[..., 0]
    return points, misses


def unit_of(joint: Freedom, size: float) -> float:
    """What makes a joint's value of order 1."""
    return size if joint.kind == "P" else 1.0


class Candidates(NamedTuple):
    """Arrays with a row for each way of reaching and a column for each pose. A miss is relative to the size."""

    values: dict[str, np.ndarray]
    misses: np.ndarray


class StackedInverse:
    """Finds some of a limb's joints at many poses at once, in floating point.

    While a constraint has only one joint left to find, its roots give every value. The rest is searched for
    from several starts.
    """

    def __init__(self, limb: PlacedLimb, sought: Sequence[Freedom], size: float) -> None:
        self.limb, self.sought, self._size = limb, list(sought), size
        random = np.random.default_rng(0)
        twists = random.normal(size=(4, 6)) * np.isin(range(6), limb.motion.twists)
        poses = matrices(twists * np.repeat([size, 1], 3))
        joints = *limb.driven, *limb.symbolic.unknown
        values = {joint.name: random.uniform(0.5, 1.5, 4) * unit_of(joint, size) for joint in joints}
        # The kind of motion alone meets some constraints, as a planar one meets z = 0.
        acting = np.abs(mismatches(limb, poses, values, size)).max(axis=0) > 1e-9 * size
        self.degrees = {i: dict[str, int]() for i in np.flatnonzero(acting).tolist()}
        for joint in sought:
            sizes = np.abs(_coefficients(limb, joint, poses, values, size)).max(axis=1)
            for i, degrees in self.degrees.items():
                highest = int(np.flatnonzero(sizes[:, i] > 1e-11 * sizes[:, i].max())[-1])
                if degree := 2 * highest + 1 - _SAMPLES if joint.kind == "R" else highest:
                    degrees[joint.name] = degree
        self._steps: list[tuple[Freedom, PlacedLimb, int]] = []
        left, unused = {joint.name: joint for joint in sought}, dict(self.degrees)
        while ready := [i for i, degrees in unused.items() if len(degrees.keys() & left) == 1]:
            (name,) = unused[ready[0]].keys() & left
            self._steps.append((left.pop(name), self.part(ready[:1]), unused.pop(ready[0])[name]))
        self.searched, self._rest = list(left.values()), self.part(list(unused))

    def part(self, constraints: Sequence[int]) -> PlacedLimb:
        symbolic = self.limb.symbolic
        return with_reduction(self.limb, symbolic._replace(constraints=[symbolic.constraints[i] for i in constraints]))

    @np.errstate(all="ignore")
    def __call__(self, poses: np.ndarray, known: Values) -> Candidates:
        """`poses` has the shape (n, 4, 4), and the `known` values the shape (n,)."""
        ways = [({joint.name: np.zeros(len(poses)) for joint in self.sought} | dict(known), np.zeros(len(poses)))]
        for joint, part, degree in self._steps:
            ways = [
                (values | {joint.name: root}, np.maximum(miss, root_miss))
                for values, miss in ways
                for root, root_miss in self._roots(joint, part, degree, poses, values)
            ]
        if self.searched:
            starts = np.random.default_rng(0).uniform(-np.pi, np.pi, (_STARTS, len(self.searched)))
            ways = [(self._search(poses, values, start), miss) for values, miss in ways for start in (0.1, *starts)]
        for values, miss in ways:
            for joint in self.sought:
                if joint.is_leg:
                    np.maximum(miss, -values[joint.name] / self._size, out=miss)
        misses = np.stack([np.maximum(miss, self._mismatch(poses, values, miss)) for values, miss in ways])
        stacked = {name: np.stack([values[name] for values, _ in ways]) for name in ways[0][0]}
        return Candidates(stacked, np.nan_to_num(misses, nan=np.inf, posinf=np.inf))

    def _roots(
        self, joint: Freedom, part: PlacedLimb, degree: int, poses: np.ndarray, values: Values
    ) -> list[tuple[np.ndarray, np.ndarray]]:
        roots = _stacked_roots(_coefficients(part, joint, poses, values, self._size, degree + 1)[..., 0])
        if joint.kind == "R":
            return [(np.angle(root), np.abs(np.log(np.abs(root)))) for root in roots]
        possible = (root for root in roots if not (joint.is_leg and len(roots) > 1 and (root.real < 0).all()))
        return [(self._size * root.real, np.abs(root.imag)) for root in list(possible) or roots]

    def _search(self, poses: np.ndarray, values: Values, start: Any) -> dict[str, np.ndarray]:
        weights = strengths(twist_gradients(self._rest, poses, values), self._size) * self._size

        def values_at(points: np.ndarray, rows: Any) -> dict[str, np.ndarray]:
            found = {j.name: column * unit_of(j, self._size) for j, column in zip(self.searched, points.T)}
            return {name: column[rows] for name, column in values.items()} | found

        def errors(points: np.ndarray, rows: np.ndarray) -> np.ndarray:
            residuals = polynomials(self._rest, poses[rows], values_at(points, rows))
            return residuals / np.maximum(weights[rows], 1e-6 * weights[rows].max(axis=1, keepdims=True))

        return values_at(descend(errors, np.zeros((len(poses), len(self.searched))) + start)[0], slice(None))

    def _mismatch(self, poses: np.ndarray, values: Values, miss: np.ndarray) -> np.ndarray:
        """Of the constraints that no root came from, at the poses that are still within reach."""
        gaps, rows = np.zeros(len(poses)), miss < 1e-2
        if self._rest.symbolic.constraints:
            chosen = {name: column[rows] for name, column in values.items()}
            gaps[rows] = np.abs(mismatches(self._rest, poses[rows], chosen, self._size)).max(axis=1) / self._size
        return gaps


def polished(errors: Any, start: Sequence[float]) -> np.ndarray:
    return least_squares(errors, start, xtol=1e-15, ftol=1e-15, gtol=1e-15, max_nfev=30).x


def _joint_system(limb: PlacedLimb, joints: Sequence[Freedom], pose: Pose, job: algebra.Job) -> algebra.System:
    """The limb's constraints at a given pose, as equations for these joints.

    A typed pose never meets surplus constraints, so random combinations replace them: as many as there are joints.
    Their solutions include a near one for each way of nearly reaching the pose.
    """
    symbols = [symbol for joint in joints for symbol in joint.symbols]

    def build(scope: algebra.Scope) -> algebra.Model:
        frame = RESTING.after(pose.exact, scope)
        equations = [constraint.polynomial(frame, scope) for constraint in limb.symbolic.constraints]
        if len(equations) > len(joints):
            equations = [sum(equation * job.random.randint(1, 99) for equation in equations) for _ in joints]
        relations = [scope(relation) for joint in joints for relation in joint.relations]
        return algebra.Model(equations + relations, {str(s): (scope(s), 1) for s in symbols}, list(map(str, symbols)))

    return algebra.model(symbols, build)
