"""The mode in which a machine was built, and the ways in which a user points to a mode."""

import contextlib
import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

import algebra
from algebra import InputError
from mechanisms.geometry import arguments
from mechanisms.geometry.motions import COORDINATES, MOTIONS
from mechanisms.geometry.pose import Pose, as_pose
from mechanisms.geometry.stacks import matrices, wrapped
from mechanisms.kinematics.limits import input_ranges
from mechanisms.kinematics.modes import Mode
from mechanisms.model.bodies import known

_TRIES, _TIE = 12, 1e-6
_POSE_KEYS = {"position", "rotation", "quaternion", "euler"}


class Place(NamedTuple):
    """Whatever is known of a mode: the end's pose, its bodies' poses, some points' places, some joints' values."""

    pose: Pose | None = None
    bodies: Mapping[str, Pose] = frozendict()
    points: Mapping[str, np.ndarray] = frozendict()
    joints: Mapping[str, float] = frozendict()

    def distance(self, mode: Mode) -> float:
        machine = mode.mechanism
        gaps = [mode.bodies[name].distance_to(pose, machine.size) for name, pose in self.bodies.items()]
        if self.pose is not None:
            turns = self.pose.has_rotation or machine.linkage.counts_poses
            gaps.append(mode.distance_to(self.pose, machine.platform_size * turns))
        gaps += [math.dist(mode.points[name], place) for name, place in self.points.items()]
        kinds = {joint.name: joint.kind for joint in machine.linkage.freedoms}
        for name, value in self.joints.items():
            change = mode.joint_values[name] - value
            gaps.append(change if kinds[name] == "P" else machine.size * wrapped(change))
        return math.hypot(*gaps)

    def nearest(self, modes: Sequence[Mode], place: str) -> Mode:
        first, *others = sorted(modes, key=self.distance)
        if others and self.distance(others[0]) - self.distance(first) <= _TIE * self.distance(others[0]):
            raise InputError(place, "it is as near to two modes; say more of the pose, or pass one of forward's modes")
        return first


def read_place(machine: Any, value: Any, place: str) -> Place:
    """From a real mode; a pose; its coordinates, listed or by name; or points' places and joints' values by name."""
    linkage, size = machine.linkage, machine.motion.dimensions
    if isinstance(value, Mode) and value.is_real and not linkage.counts_poses:
        return Place(bodies={name: pose for name, pose in value.bodies.items() if name in linkage.bodies})
    names = machine.motion.coordinates
    entries = arguments.items(value, place) if arguments.is_list(value) and not isinstance(value, Mode) else []
    if entries and not arguments.is_list(entries[0][0]):
        every = MOTIONS["planar" if size == 2 else "spatial"].coordinates
        counts = sorted({len(names), size, len(every)})
        listed = arguments.items(value, place, *counts, noun=f"values ({', '.join(names.values())})")
        value = dict(zip((names if len(listed) == len(names) else every).values(), (x for x, _ in listed)))
    if not isinstance(value, Mapping) or isinstance(value, Mode) or _POSE_KEYS & {str(key).lower() for key in value}:
        return Place(as_pose(value, place))
    single = {joint.name: joint for joint in linkage.freedoms if joint.kind != "S" and " " not in joint.name}
    numbers = {name: index for index, name in enumerate(COORDINATES)} | {"phi": 5}
    coordinates, points, joints = dict[int, float](), {}, {}
    for name, entry in value.items():
        own = f"{place}.{name}"
        if arguments.is_list(entry):
            point = arguments.point(entry, own, size == 2)
            points[known(name, own, linkage.carriers, "point")] = np.array(point[:size], dtype=float)
        elif name in numbers and name not in single:
            coordinates[numbers[name]] = float(
                (arguments.angle if numbers[name] >= 3 else arguments.number)(entry, own)
            )
        else:
            is_angle = single[known(name, own, single, "joint or coordinate")].kind == "R"
            joints[name] = float((arguments.angle if is_angle else arguments.number)(entry, own))
    if not value:
        raise InputError(place, "expected a pose, or some points' places")
    pose = Pose.of_floats(matrices(np.array([coordinates.get(k, 0.0) for k in range(6)])), size)
    pose.has_rotation = max(coordinates, default=0) >= 3
    return Place(pose if coordinates else None, frozendict(), points, joints)


def home_mode(machine: Any) -> Mode:
    for inputs in _likely_inputs(machine):
        with contextlib.suppress(algebra.InfinitelyManySolutions):
            modes = machine.forward(inputs, real_only=True, seed=0, workers=1)
            if machine.home_place and modes.real:
                return machine.home_place.nearest(modes.real, "home")
            if allowed := modes.within_limits():
                return most_natural(allowed)
    raise InputError("inputs", "no pose within the limits was found; give inputs at which there is one")


def _likely_inputs(machine: Any) -> Iterator[Sequence[Any]]:
    """The mechanism's own; those of its home pose; and then some ever further from the middle of the strokes."""
    if machine.inputs is not None:
        yield machine.inputs
    elif machine.home_place and machine.home_place.pose:
        with contextlib.suppress(InputError):
            yield min(machine.inverse(machine.home_place.pose), key=lambda inputs: not inputs.within_limits)
    random, (low, high) = np.random.default_rng(0), input_ranges(machine.driven, machine.strokes).T
    for attempt in range(_TRIES):
        shares = 0.5 + random.uniform(-0.5, 0.5, len(low)) * max(attempt - 1, 0.1 * attempt) / (_TRIES - 2)
        yield [float(f"{value:.6g}") for value in low + shares * (high - low)]


def most_natural(modes: Sequence[Mode]) -> Mode:
    """Of some real modes for the same inputs."""
    machine = modes[0].mechanism
    if not machine.linkage.counts_poses:
        return max(modes, key=_as_drawn)
    chains, up = [limb.chain for limb in machine.limbs], machine.motion.dimensions - 1
    base = np.mean([np.array(chain.at_base.at, dtype=float) for chain in chains], axis=0)
    middle = np.append(np.mean([np.array(chain.at_platform.at, dtype=float) for chain in chains], axis=0), 1)
    side = -1 if sum(_rise(chain, up) for chain in chains) < -_TIE else 1
    # A platform hangs from its carriages, between their rails, wherever there is room for it.
    hangs = all(joint.kind == "P" and not joint.is_leg for joint in machine.driven)

    def rank(mode: Mode) -> tuple[Any, ...]:
        height = round(side * (mode.matrix[up] @ middle - base[up]) / machine.size, 9)
        return height >= 0, round(np.trace(mode.rotation), 6), -abs(height) if hangs else height, *mode.position[::-1]

    return max(modes, key=rank)


def _rise(chain: Any, up: int) -> float:
    """Whether a limb points up or down: along its slide, or along its crank and the way in which that turns."""
    index = next((k for k, joint in enumerate(chain.freedoms[:-1]) if joint.driven), None)
    if index is None or chain.freedoms[index].is_leg:
        return float(index is not None)
    joint, after = chain.seen_from(-1, index), chain.seen_from(-1, index + 1)
    axis = np.array(joint.axis, dtype=float) / joint.axis_length
    if joint.kind == "P":
        return float(axis[up])
    sweep = np.cross(axis, np.array(after.at, dtype=float) - np.array(joint.at, dtype=float))
    return float((sweep + np.cross(sweep, axis))[up] / (np.linalg.norm(sweep) or 1))


def _as_drawn(mode: Mode) -> tuple[float, ...]:
    """Greatest for the mode whose bodies are least turned, and then least shifted, from their own frames."""
    machine = mode.mechanism
    poses = [pose for name, pose in mode.bodies.items() if name not in machine.idle]
    shifts = sum(np.linalg.norm(pose.position) for pose in poses) / machine.size
    heights = sum(pose.position[-1] for pose in poses)
    return round(sum(np.trace(pose.rotation) for pose in poses), 6), -round(shifts, 9), heights
