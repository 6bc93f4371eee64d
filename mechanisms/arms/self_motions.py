"""Joint values that all reach one target, as a cloud of points that is grown from one of them."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
lazy from scipy.sparse import csgraph
lazy from scipy.spatial import KDTree

import algebra
from mechanisms.arms.floats import NOISE, Aim
from mechanisms.arms.joints import Joints

# In radians or sizes. The first is for the dimensions 1, 2 and more.
_FIRST_STEPS, _FINE_STEPS = (0.2, 0.7, 1.5), (0.2, 0.03, 0.004)
# Near any singularity the joints can give a little. That is a motion if it is flat to rounding, or goes this far.
_LEAST_SPAN = 1.5
_MOST_POINTS, _LONGEST_SLIDE = 2000, 3
_DESCENT = 40
_STILL = 1e-5


def softness(aim: Aim) -> float:
    """Below this singular value, the joints may be able to move without missing the target."""
    return max(1e-6, 10 * aim.allowed)


def _settled(aim: Aim, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Across the motion, and not along it."""
    return aim.descended(values, _DESCENT, 20 * aim.allowed)


def _tangents(aim: Aim, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The soft directions, each with the row that it belongs to."""
    _, singular, right = np.linalg.svd(aim.linearised(values)[1], full_matrices=False)
    is_soft = singular < max(1e-4, softness(aim))
    return np.nonzero(is_soft)[0], right[is_soft]


def _grown(aim: Aim, seed: np.ndarray, step: float, allowed: float) -> np.ndarray:
    arm, cloud, frontier = aim.arm, seed[None], seed[None]

    def are_new(points: np.ndarray) -> np.ndarray:
        return arm.distances(points[:, None], cloud).min(axis=1) > 0.55 * step

    while len(frontier) and len(cloud) < _MOST_POINTS:
        owners, tangents = _tangents(aim, frontier)
        trials = np.vstack([frontier[owners] + step * tangents, frontier[owners] - step * tangents])
        trials = trials[are_new(trials) & (np.abs(trials - seed)[:, ~arm.turns] < _LONGEST_SLIDE).all(axis=1)]
        points, misses = _settled(aim, trials)
        known = len(cloud)
        for point in points[(misses <= allowed) & (arm.distances(trials, points) < 0.8 * step)]:
            if are_new(point[None])[0]:
                cloud = np.vstack([cloud, point])
        frontier = cloud[known:]
    return cloud


def motion_through(aim: Aim, joints: Joints, seed: np.ndarray) -> SelfMotion | None:
    """None if the seed is isolated, however singular."""
    if not (soft := len(_tangents(aim, seed[None])[0])):
        return None
    is_flat, first = aim.misses(seed) <= 10 * NOISE, _FIRST_STEPS[min(soft, len(_FIRST_STEPS)) - 1]
    for step in dict.fromkeys([first, *(_FINE_STEPS if is_flat else _FINE_STEPS[:1])]):
        cloud = _grown(aim, seed, step, aim.allowed if step >= _FINE_STEPS[0] else 10 * NOISE)
        is_long = aim.arm.distances(cloud, cloud[-1]).max() > _LEAST_SPAN
        if len(cloud) > 2 and (is_long or (aim.misses(cloud) <= 10 * NOISE).all()):
            return SelfMotion(aim, joints, cloud, step)
    return None


@dataclass(frozen=True, eq=False, repr=False)
class SelfMotion:
    """A connected set of real joint values that reach the target within the tolerance, found in floating point.

    Rows of joint values have a column for each of the `names`.
    """

    _aim: Aim
    arm_joints: Joints
    _cloud: np.ndarray
    _step: float

    @property
    def names(self) -> list[str]:
        return self.arm_joints.names

    @cached_property
    def dimension(self) -> int:
        """The number of directions in which points stay put when they are drawn back to the motion."""
        random, count = np.random.default_rng(0), self._cloud.shape[1]
        centres, reach = self._cloud[random.integers(len(self._cloud), size=3), None], self._step / 30
        moved = _settled(self._aim, (centres + reach * random.normal(size=(3, 3 * count, count))).reshape(-1, count))[0]
        spreads = np.linalg.svd(moved.reshape(3, -1, count) - centres, compute_uv=False)
        return max(int(np.median((spreads > reach / 2).sum(axis=1))), 1)

    @cached_property
    def joints(self) -> tuple[str, ...]:
        """Those that trade off. The others stand still."""
        ranges = np.abs(self._aim.arm.between(self._cloud[0], self._cloud)).max(axis=0)
        least = min(max(_STILL, math.sqrt(self._aim.allowed)), ranges.max() / 100)
        return tuple(name for name, extent in zip(self._aim.arm.names, ranges) if extent > least)

    @property
    def mismatch(self) -> float:
        """The most by which a point that was found misses the target."""
        return float(self._aim.misses(self._cloud).max() * self._aim.arm.size)

    def passes(self, values: np.ndarray) -> np.ndarray:
        """For singular solutions in the arm's own units: whether they belong to this motion."""
        return self._aim.arm.distances(values[..., None, :], self._cloud).min(axis=-1) < 1.2 * self._step

    def contains(self, values: Any) -> bool:
        """Whether these joint values are on it, up to whole turns and the tolerance."""
        given = self.arm_joints.read(values)
        point = self.arm_joints.free_part(given)
        is_locked = np.allclose(self.arm_joints.whole(point), given, rtol=0, atol=_STILL)
        return bool(is_locked and self.passes(point) and self._aim.misses(point) <= 2 * self._aim.allowed + 10 * NOISE)

    def nearest(self, values: Any) -> np.ndarray:
        """Its point nearest to these joint values, with each angle within half a turn of theirs."""
        arm, goal = self._aim.arm, self.arm_joints.free_part(self.arm_joints.read(values))
        point, reach = self._cloud[[arm.distances(self._cloud, goal).argmin()]], self._step
        for _ in range(_DESCENT):
            tangents = _tangents(self._aim, point)[1]
            shift = arm.between(point, goal) @ tangents.T @ tangents
            if min(length := np.linalg.norm(shift), reach) < 1e-12:
                break
            trial, misses = _settled(self._aim, point + shift * min(1, reach / length))
            if misses[0] <= self._aim.allowed and arm.distances(trial, goal) < arm.distances(point, goal):
                point = trial
            else:
                reach = min(length, reach) / 3
        return self.arm_joints.whole(goal + arm.between(goal, point[0]))

    def sample(self, count: int = 100) -> np.ndarray:
        """Rows of joint values that are spread over the motion; along a curve, they are in order."""
        count, arm = algebra.whole_number("count", count, 1), self._aim.arm
        places = np.column_stack(
            [np.cos(self._cloud) * arm.turns, np.where(arm.turns, np.sin(self._cloud), self._cloud)]
        )
        tree = KDTree(places)
        graph = csgraph.minimum_spanning_tree(tree.sparse_distance_matrix(tree, 2 * self._step))
        end = csgraph.breadth_first_order(graph, 0, directed=False)[0][-1]
        order, parents = csgraph.depth_first_order(graph, end, directed=False)
        edges, shares = np.divmod(np.linspace(0, len(order) - 1, count, endpoint=False), 1)
        ends = order[1:][edges.astype(int)]
        starts = self._cloud[parents[ends]]
        points, misses = _settled(self._aim, starts + shares[:, None] * arm.between(starts, self._cloud[ends]))
        return self.arm_joints.whole(arm.wrapped(np.where((misses <= self._aim.allowed)[:, None], points, starts)))

    def _relation(self) -> str:
        """Two joints on one axis keep their sum or their difference."""
        arm = self._aim.arm
        pair = [arm.names.index(name) for name in self.joints]
        for sign in (1, -1) if len(pair) == 2 and arm.turns[pair].all() else ():
            totals = np.exp(1j * (self._cloud[:, pair] @ [1, sign]))
            if np.abs(totals - totals[0]).max() < _STILL:
                total = round(math.degrees(np.angle(totals[0])), 6) + 0.0
                return f", with {self.joints[0]} {'+' if sign > 0 else '-'} {self.joints[1]} = {total:.9g} deg"
        return ""

    def __repr__(self) -> str:
        *first, last = self.joints
        trade = f"{', '.join(first)} and {last} trade off" if first else f"{last} is free"
        return f"a self-motion of dimension {self.dimension}, in which {trade}{self._relation()}"

    def as_json(self) -> dict[str, Any]:
        samples = [dict(zip(self.names, map(repr, row))) for row in self.sample(24).tolist()]
        return {
            "dimension": self.dimension,
            "joints": [*self.joints],
            "mismatch": repr(self.mismatch),
            "samples": samples,
        }
