"""A limb's forward kinematics in floating point, for pictures and limits."""

import itertools
from collections.abc import Iterator

import numpy as np

from mechanisms.geometry.vectors import Transform
from mechanisms.kinematics.numeric import Values
from mechanisms.kinematics.platform_limbs import PlacedLimb

_SKEWS = np.array([np.cross(np.eye(3), axis) for axis in np.eye(3)])


def matrix_of(transform: Transform) -> np.ndarray:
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


class FloatChain:
    def __init__(self, limb: PlacedLimb) -> None:
        self._limb = limb
        self._links = [matrix_of(link) for link in limb.chain.links]
        self._places = np.array([freedom.at for freedom in limb.chain.freedoms], dtype=float)
        self._axes = [np.array(f.axis, dtype=float) / f.axis_length for f in limb.chain.freedoms]

    def forward(self, values: Values) -> tuple[np.ndarray, np.ndarray]:
        """The platform's 4 x 4 pose, and where each freedom is after it has moved."""
        frames = list(self._frames(values))
        places = [frame[:3, :3] @ at + frame[:3, 3] for frame, at in zip(frames, self._places)]
        return frames[-1] @ self._links[-1], np.array(places)

    def pose(self, values: Values) -> np.ndarray:
        """The platform's alone, for values that may be arrays."""
        return [*self._frames(values)][-1] @ self._links[-1]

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
