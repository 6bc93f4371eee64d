"""How near a linkage is to a singularity, where it can shake although its inputs are held."""

import functools
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from mechanisms.equations.formulation import pose_names
from mechanisms.equations.placing import Placing
from mechanisms.equations.skeleton import skeleton
from mechanisms.model.linkage import GROUND, Connection, Linkage

_ROUNDING = 1e-9


class _Side(NamedTuple):
    """A connection's end at one body, for a stack of modes."""

    body: str
    place: np.ndarray
    rotation: np.ndarray


@functools.lru_cache(maxsize=32)
def _spins(bones: Linkage) -> int:
    return len(Placing(bones, {joint.name: joint.symbols for joint in bones.driven}, bones.coupled, True).rods)


def _pose(outputs: Mapping[str, np.ndarray], body: str, size: int, count: int) -> np.ndarray:
    pose = np.tile(np.eye(4)[:3], (count, 1, 1))
    for i, row in enumerate(pose_names(body, size) if body != GROUND else ()):
        for j, name in zip([*range(size), 3], row):
            pose[:, i, j] = outputs[name]
    return pose


def _side(connection: Connection, body: str, poses: Mapping[str, np.ndarray]) -> _Side:
    chain, pose = connection.leaving(body).chain, poses[body]
    first = chain.seen_from(-1, chain.kinds.index("S")) if connection.parts else chain.at_base
    return _Side(body, pose[..., :3] @ np.array(first.at, dtype=float) + pose[..., 3], pose[..., :3])


def _resisted(connection: Connection, near: _Side, far: _Side) -> tuple[np.ndarray, np.ndarray]:
    """The projection on the twists at the far place that it resists, and the twists that its freedoms allow."""
    chain, count = connection.chain, len(far.place)
    passive = [freedom for freedom in chain.freedoms if not freedom.driven]
    if connection.is_limb or (connection.parts and chain.kinds.count("S") == 2):
        line = far.place - near.place
        if connection.is_limb and chain.freedoms[0].driven:
            line = np.tile(np.array(chain.freedoms[0].axis, dtype=float), (count, 1))
        force = np.concatenate([line / np.linalg.norm(line, axis=1, keepdims=True).clip(1e-300), 0 * line], axis=1)
        is_rigid = connection.is_limb or all(f.kind == "S" or f in chain.idle_hinges() for f in passive)
        return is_rigid * force[:, :, None] * force[:, None], np.zeros((count, 6, 0))
    allowed = np.zeros((count, 6, 3 if "S" in chain.kinds else len(passive)))
    if "S" in chain.kinds:
        allowed[:, 3:] = np.eye(3)
    for column, freedom in enumerate(passive * ("S" not in chain.kinds)):
        side, end = (near, chain.at_base) if freedom is chain.freedoms[0] else (far, chain.at_platform)
        rows = slice(0, 3) if freedom.kind == "P" else slice(3, 6)
        allowed[:, rows, column] = side.rotation @ np.array(end.axis, dtype=float) / end.axis_length
    return np.eye(6) - allowed @ np.linalg.pinv(allowed, _ROUNDING), allowed


def shakiness(linkage: Linkage, outputs: Mapping[str, np.ndarray], count: int, size: float) -> np.ndarray:
    """The least singular value of the map from the bodies' twists to the rates at which the joints come apart.

    A twist is taken at the middle of its body's joints, with turns in units of `size`. Idle spins are left out.
    """
    bones = skeleton(linkage)
    poses = {body: _pose(outputs, body, linkage.motion.dimensions, count) for body in bones.bodies}
    sides = {c: [_side(c, body, poses) for body in c.ends] for c in bones.connections}
    every = [side for pair in sides.values() for side in pair]
    middles = {body: np.mean([side.place for side in every if side.body == body], axis=0) for body in poses}
    if linkage.motion.name == "spherical":
        middles = dict.fromkeys(poses, np.zeros((count, 3)))
    twists = {name: list(body.motion.twists) for name, body in bones.bodies.items() if name != GROUND}
    ends = np.cumsum([0, *map(len, twists.values())])
    columns = {name: slice(start, end) for name, start, end in zip(twists, ends, ends[1:])}
    # A planar linkage's joints never come apart out of its plane.
    rows = list(linkage.motion.twists if linkage.motion.is_planar else range(6))
    blocks, rates = [], dict[str, list[np.ndarray]]()
    for connection, (near, far) in sides.items():
        relative = np.zeros((count, len(rows), ends[-1]))
        for sign, side in (-1, near), (1, far):
            if side.body != GROUND:
                carrying = np.tile(np.eye(6), (count, 1, 1))
                carrying[:, :3, 3:] = np.cross(np.eye(3), (far.place - middles[side.body])[:, None] / size).mT
                relative[:, :, columns[side.body]] += sign * carrying[:, rows][:, :, twists[side.body]]
        resisted, allowed = _resisted(connection, near, far)
        blocks.append(resisted[:, rows][:, :, rows] @ relative)
        if (name := connection.chain.freedoms[0].name) in linkage.coupled:
            rates.setdefault(name, []).append(allowed[:, rows].mT @ relative)
    blocks += [rate - first for first, *others in rates.values() for rate in others]
    values = np.linalg.svd(np.concatenate(blocks, axis=1), compute_uv=False)
    wanted = ends[-1] - 1 - _spins(bones)
    return values[:, wanted] if 0 <= wanted < values.shape[1] else np.full(count, float(not twists))
