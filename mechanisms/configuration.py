"""Where a limb's joints are, and their values, once the pose and the inputs are known."""

import itertools
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
lazy from scipy.optimize import least_squares

from algebra import InputError
from mechanisms.chains import Freedom
from mechanisms.limbs import PlacedLimb
from mechanisms.numeric import Values
from mechanisms.vectors import Transform

_STARTS = 40
_CLOSED = 1e-7
_SKEWS = np.array([np.cross(np.eye(3), axis) for axis in np.eye(3)])


class Configuration(NamedTuple):
    """`positions` has a row for each joint. `values` are by name; an S joint's is a rotation vector."""

    positions: np.ndarray
    values: dict[str, Any]


def _matrix(transform: Transform) -> np.ndarray:
    return np.array([*((*row, t) for row, t in zip(*transform)), (0, 0, 0, 1)], dtype=float)


def _motion(kind: str, at: np.ndarray, vector: np.ndarray) -> np.ndarray:
    """A slide by `vector`, or a turn about `at` with it as the rotation vector. Vectors may be stacked."""
    matrix = np.zeros((*vector.shape[:-1], 4, 4)) + np.eye(4)
    if kind == "P":
        matrix[..., :3, 3] = vector
        return matrix
    angle, skew = np.linalg.norm(vector, axis=-1)[..., None, None], np.tensordot(vector, _SKEWS, 1)
    matrix[..., :3, :3] += np.sinc(angle / np.pi) * skew + np.sinc(angle / (2 * np.pi)) ** 2 / 2 * skew @ skew
    matrix[..., :3, 3] = at - matrix[..., :3, :3] @ at
    return matrix


def matrices(coordinates: np.ndarray) -> np.ndarray:
    """4 x 4 poses from x, y, z, roll, pitch and yaw along the last axis."""
    angles = np.moveaxis(coordinates[..., 3:], -1, 0)
    (cr, cp, cy), (sr, sp, sy) = np.cos(angles), np.sin(angles)
    # Each entry is contiguous over the stack, which is how the constraints read it.
    entries = np.zeros((4, 4, *coordinates.shape[:-1]))
    entries[0, :3] = cy * cp, cy * sp * sr - sy * cr, cy * sp * cr + sy * sr
    entries[1, :3] = sy * cp, sy * sp * sr + cy * cr, sy * sp * cr - cy * sr
    entries[2, :3] = -sp, cp * sr, cp * cr
    entries[:3, 3], entries[3, 3] = np.moveaxis(coordinates[..., :3], -1, 0), 1
    return np.moveaxis(entries, (0, 1), (-2, -1))


def coordinates_of(poses: np.ndarray) -> np.ndarray:
    """The inverse of `matrices`, with the pitch within a quarter turn."""
    pitch = np.arctan2(-poses[..., 2, 0], np.hypot(poses[..., 0, 0], poses[..., 1, 0]))
    roll = np.arctan2(poses[..., 2, 1], poses[..., 2, 2])
    # From the second column with the roll undone, which holds at a pitch of a quarter turn too.
    column = poses[..., :2, 1] * np.cos(roll)[..., None] - poses[..., :2, 2] * np.sin(roll)[..., None]
    angles = np.stack([roll, pitch, np.arctan2(-column[..., 0], column[..., 1])], -1)
    return np.concatenate([poses[..., :3, 3], angles], -1)


def homogeneous(positions: np.ndarray, rotations: np.ndarray) -> np.ndarray:
    """A stack of 4 x 4 poses; planar ones lie in z = 0."""
    size = positions.shape[-1]
    poses = np.tile(np.eye(4), (len(positions), 1, 1))
    poses[:, :size, :size], poses[:, :size, 3] = rotations, positions
    return poses


class FloatChain:
    """A limb's forward kinematics in floating point."""

    def __init__(self, limb: PlacedLimb) -> None:
        self._limb = limb
        self._links = [_matrix(link) for link in limb.chain.links]
        self._places = np.array([freedom.at for freedom in limb.chain.freedoms], dtype=float)
        self._axes = [np.array(f.axis, dtype=float) / f.axis_length for f in limb.chain.freedoms]

    def forward(self, values: Values) -> tuple[np.ndarray, np.ndarray]:
        """The platform's 4 x 4 pose, and where each freedom is after it has moved."""
        frames = list(self._frames(values))
        places = [frame[:3, :3] @ at + frame[:3, 3] for frame, at in zip(frames, self._places)]
        return frames[-1] @ self._links[-1], np.array(places)

    def place(self, index: int, values: Values) -> np.ndarray:
        """Where one freedom is after it has moved. Values may be arrays, and missing ones are zero."""
        frame = next(itertools.islice(self._frames(values), index, None))
        return frame[..., :3, :3] @ self._places[index] + frame[..., :3, 3]

    def _frames(self, values: Values) -> Iterator[np.ndarray]:
        frame = np.eye(4)
        for freedom, at, axis, link in zip(self._limb.chain.freedoms, self._places, self._axes, self._links):
            frame = frame @ link
            if (value := values.get(freedom.name)) is not None:
                vector = np.asarray(value) if freedom.kind == "S" else np.multiply.outer(value, axis)
                frame = frame @ _motion(freedom.kind, at, vector)
            yield frame

    def close(self, pose: np.ndarray, known: Values, size: float, slack: float) -> Configuration:
        """Find the joints that are not `known`, to within `slack`. An idle spin gets one of its values."""
        freedoms = self._limb.chain.freedoms
        sought = [freedom for freedom in freedoms if freedom.name not in known]
        ends = np.cumsum([3 if freedom.kind == "S" else 1 for freedom in sought], dtype=int)

        def values_at(parameters: np.ndarray) -> dict[str, Any]:
            found = {f.name: _value(f, part, size) for f, part in zip(sought, np.split(parameters, ends))}
            return {freedom.name: found.get(freedom.name, known.get(freedom.name)) for freedom in freedoms}

        def errors(parameters: np.ndarray) -> np.ndarray:
            return ((self.forward(values_at(parameters))[0] - pose)[:3] / (1, 1, 1, size)).ravel()

        random = np.random.default_rng(0)
        count = ends[-1] if sought else 0
        for attempt in range(_STARTS):
            parameters = random.normal(size=count) * (1.5 if attempt else 1e-3)
            if sought:
                method = "lm" if count <= 12 else "trf"
                parameters = least_squares(errors, parameters, method=method, xtol=1e-15, ftol=1e-15).x
            if np.abs(errors(parameters)).max() < _CLOSED + 2 * slack or not sought:
                values = values_at(parameters)
                last_freedoms = [
                    i for i, owner in enumerate(self._limb.owners) if owner not in self._limb.owners[i + 1 :]
                ]
                return Configuration(self.forward(values)[1][last_freedoms, : self._limb.motion.dimensions], values)
        raise InputError("mode", "no real joint values were found that close this limb")


def wrapped(angle: float) -> float:
    """In (-pi, pi]."""
    return float(angle if -np.pi < angle <= np.pi else np.pi - (np.pi - angle) % (2 * np.pi))


def _value(freedom: Freedom, parameters: np.ndarray, size: float) -> Any:
    if freedom.kind == "S":
        angle = np.sqrt(parameters @ parameters)
        return parameters * (wrapped(angle) / angle if angle else 1)
    return float(parameters[0] * size) if freedom.kind == "P" else wrapped(parameters[0])
