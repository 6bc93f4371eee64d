"""An arm's real solutions for an array of poses: by paths with proofs, and one by one where those leave a doubt."""

import dataclasses
import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
lazy from tqdm import tqdm

import algebra
from algebra import InputError
from mechanisms.arms.floats import Aim
from mechanisms.arms.inverse import POSE_FREEDOMS, FreeArm
from mechanisms.arms.nearness import are_doubtful
from mechanisms.arms.solutions import ArmSolutions
from mechanisms.bulk.preparation import as_doubles
from mechanisms.bulk.results import ROUTES, STATUSES, Rows
from mechanisms.geometry.pose import ORTHOGONAL_WITHIN, Placed
lazy from mechanisms.arms.family import ArmFamily

_CHUNK, _CHUNKS_IN_A_ROUND = 512, 4
_EXACT = ROUTES.index("exact")
_DIGITS = 17

# `inverse`, with its lock and its tolerance.
type Single = Callable[..., ArmSolutions]


@dataclass(frozen=True, repr=False)
class ArmBulk(Rows):
    """`inputs` are the targets. `all_joints` has a row for each real solution, with a column for each of the `names`.

    A solution is within its radius of an exact one or, if that is NaN, within the tolerance of the target. A row with a
    self-motion has no counts and no solutions; `inverse` describes it.
    """

    all_joints: np.ndarray
    all_radii: np.ndarray
    noun = "solutions"

    @property
    def names(self) -> list[str]:
        return self.mechanism.joints.names

    def joints(self, row: int) -> np.ndarray:
        return self._of_row(self.all_joints, row)

    @cached_property
    def all_singularity_distances(self) -> np.ndarray:
        aim = Aim(self.mechanism.arm, np.eye(4), self.inputs.ndim == 3)
        parts = np.array_split(self.mechanism.joints.free_part(self.all_joints), len(self.all_joints) // 4096 + 1)
        return np.concatenate([*map(aim.singularity_distances, parts)])

    @cached_property
    def all_within_limits(self) -> np.ndarray:
        """Whether whole turns can bring it within the limits."""
        return self.mechanism.joints.are_within_limits(self.all_joints)

    def within_limits(self, row: int) -> np.ndarray:
        return self._of_row(self.all_within_limits, row)


def as_targets(targets: Any) -> np.ndarray:
    """4 x 4 matrices, or positions."""
    if isinstance(targets, list | tuple):
        targets = [target.matrix if isinstance(target, Placed) else target for target in targets]
    array = as_doubles(targets, "poses", "expected an array of real numbers, of the shape (n, 4, 4)")
    if array.shape[1:] == (3, 4):
        return np.insert(array, 3, [0, 0, 0, 1], axis=1)
    if array.shape[1:] not in ((4, 4), (3,)) and array.shape != (0,):
        raise InputError("poses", f"expected the shape (n, 4, 4), or (n, 3) for positions; found {array.shape}")
    return array if len(array) else array.reshape(0, *array.shape[1:] or (4, 4))


def _are_valid(targets: np.ndarray) -> np.ndarray:
    valid = (np.abs(targets) < 1e100).all(axis=tuple(range(1, targets.ndim)))
    if targets.ndim == 3:
        rotations, last = targets[valid, :3, :3], targets[valid, 3]
        are_orthogonal = (np.abs(rotations @ rotations.mT - np.eye(3)) <= ORTHOGONAL_WITHIN).all(axis=(1, 2))
        valid[valid] = are_orthogonal & (np.linalg.det(rotations) > 0) & (last == (0, 0, 0, 1)).all(axis=1)
    return valid


def _by_paths(
    free: FreeArm, family: ArmFamily | None, allowed: float, job: algebra.Job, targets: np.ndarray
) -> ArmBulk:
    """What it cannot settle comes back with the exact route's code."""
    count, arm, rows = len(targets), free.arm, np.flatnonzero(_are_valid(targets))
    n_real, routes = np.zeros(count, dtype=np.int64), np.full(count, _EXACT, dtype=np.int8)
    values, radii = np.empty((0, free.count)), np.empty(0)
    if family and len(rows):
        found = family.find(arm.shrunk(targets[rows]), job)
        is_settled = found.attempts >= 0
        if allowed:
            is_settled[is_settled] = ~are_doubtful(
                Aim(arm, np.eye(4), True, allowed, family.usual_height), found.values[is_settled]
            ).any(axis=1)
        listed = found.are_real & is_settled[:, None]
        routes[rows[is_settled]], n_real[rows] = found.attempts[is_settled] == family.last_attempt, listed.sum(axis=1)
        values, radii = arm.wrapped(found.values[listed].real), found.radii[listed] * arm.units.max()
        order = np.lexsort([*values.round(9).T[::-1], np.nonzero(listed)[0]])
        values, radii = values[order], radii[order]
    n_complex, statuses = np.full(count, family.degree if family else 0), np.zeros(count, dtype=np.int8)
    return ArmBulk(free, targets, n_complex, n_real, statuses, routes, free.joints.whole(values), radii)


def _one(free: FreeArm, single: Single, deadline: algebra.Deadline, target: np.ndarray) -> ArmBulk:
    status, n_complex, real = "invalid", -1, list[Any]()
    try:
        if _are_valid(target[None])[0]:
            found = single(target, digits=_DIGITS, seed=0, workers=1, timeout=deadline)
            n_complex, real = found.n_complex, found.real
            status = "empty" if not n_complex else "singular" if found.degree > n_complex else "regular"
    except algebra.InfinitelyManySolutions:
        status = "self-motion"
    except algebra.TimeLimitReached:
        raise
    except algebra.LimitReached:
        status = "limit"
    except InputError:
        status, n_complex = "empty", 0
    joints = np.reshape([solution.joints for solution in real], (len(real), len(free.joints.names)))
    radii = np.where([s.mismatch is None for s in real], np.spacing(np.abs(joints).max(axis=1, initial=1)), np.nan)
    totals, reals = np.array([[n_complex], [len(real) if n_complex >= 0 else -1]])
    statuses, routes = np.array([[STATUSES.index(status)], [_EXACT]], dtype=np.int8)
    return ArmBulk(None, target[None], totals, reals, statuses, routes, joints, radii)


def solve_many(
    free: FreeArm,
    single: Single,
    targets: Any,
    tolerance: float,
    *,
    chunk: int | None = None,
    workers: int | None = None,
    timeout: float | None = None,
    progress: bool = False,
) -> ArmBulk:
    targets, size = as_targets(targets), algebra.whole_number("chunk", _CHUNK if chunk is None else chunk, 1)
    free.check_count(targets.ndim == 3)
    parts: list[ArmBulk] = []
    bar = tqdm(total=len(targets), unit="pose", delay=1, leave=False, disable=not progress)
    with algebra.Job(0, timeout, workers=workers) as job, bar:
        family = free.family(job) if free.count == POSE_FREEDOMS else None
        solve = functools.partial(
            _by_paths, free, family, tolerance / free.size, algebra.Job(0, job.deadline, workers=1)
        )
        at_once = size * _CHUNKS_IN_A_ROUND * job.workers if family else 16 * job.workers
        for start in range(0, max(len(targets), 1), at_once):
            window = targets[start : start + at_once]
            chunks: Sequence[np.ndarray] = np.array_split(window, max(-(-len(window) // size), 1))
            bulk = ArmBulk.joined([*job.map(solve, chunks, algebra.Work.KERNELS)])
            one = functools.partial(_one, free, single, job.deadline)
            parts.append(bulk.completed(functools.partial(job.map, one)))
            bar.update(len(window))
    return dataclasses.replace(ArmBulk.joined(parts), inputs=targets)
