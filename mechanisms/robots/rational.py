"""Exact rotations and shifts for a file's floats, which keep parallel axes parallel."""

import math
from collections.abc import Sequence

import numpy as np
import sympy
lazy from scipy.spatial.transform import Rotation

from mechanisms.geometry.pose import from_quaternion
from mechanisms.geometry.vectors import AXES, Matrix, Transform, Vector, cross, dot, perpendicular, rotate, scale

# Exporters leave this much noise on zeros and right angles.
NOISE = 1e-11
_DECIMALS, _SHORT_DECIMALS = 16, 9


def floats(vector: Vector | Matrix) -> np.ndarray:
    return np.array(vector, dtype=float)


def _number(value: float, noise: float, decimals: int = _DECIMALS) -> sympy.Rational:
    short = round(value, decimals - _DECIMALS + _SHORT_DECIMALS)
    return sympy.Rational(repr(float(short if abs(short - value) < noise else round(value, decimals))))


def point(position: np.ndarray, size: float) -> Vector:
    return tuple(_number(x, 1e-14 * size, _DECIMALS - math.floor(math.log10(size))) for x in position.tolist())


def _ratios(parts: Sequence[float]) -> list[sympy.Rational]:
    """Over the largest, so that right angles give zeros and ones."""
    ratios = np.divide(parts, max(parts, key=abs)).tolist()
    return [_number(round(x) if abs(x - round(x)) < NOISE else x, 0) for x in ratios]


def direction(unit: np.ndarray) -> Vector:
    """Of length 1, by projection from the pole that is furthest."""
    pole = int(np.abs(unit).argmax())
    sign = 1 if unit[pole] > 0 else -1
    _, *across = _ratios([1 + abs(unit[pole]), *np.delete(unit, pole)])
    squared = across[0] ** 2 + across[1] ** 2
    entries = [2 * x / (1 + squared) for x in across]
    return (*entries[:pole], sign * (1 - squared) / (1 + squared), *entries[pole:])


def circle_point(angle: float) -> tuple[sympy.Rational, sympy.Rational]:
    """A cosine and a sine within 1e-16 of this angle's."""
    halves = np.array([math.cos(angle / 2), math.sin(angle / 2)])
    ratios = (halves / halves[np.abs(halves).argmax()]).tolist()
    a, b = (_number(round(x) if abs(x - round(x)) < 1e-15 else x, 0, 17) for x in ratios)
    return (a * a - b * b) / (a * a + b * b), 2 * a * b / (a * a + b * b)


def _quaternion(matrix: np.ndarray) -> np.ndarray:
    return Rotation.from_matrix(matrix).as_quat(scalar_first=True)


def _shortest_turn(start: Vector, end: Vector) -> Matrix:
    """Between two unit vectors. If they are nearly opposite, it is a half turn and then the shortest one."""
    if dot(start, end) < -0.5:
        half = Transform(from_quaternion([sympy.S.Zero, *perpendicular(start)]))
        return Transform(_shortest_turn(scale(start, -1), end)).after(half).rotation
    return from_quaternion([1 + dot(start, end), *cross(start, end)])


def rotation(matrix: np.ndarray, axis: Vector, targets: Sequence[Vector], within: float = NOISE) -> Matrix:
    """It takes the `axis` exactly along the first target, or coordinate axis, that it comes so near to."""
    image = matrix @ floats(axis)
    for target, reach in *((target, within) for target in targets), *((target, NOISE) for target in AXES):
        if np.linalg.norm(np.cross(image, floats(target))) < reach:
            turn = _shortest_turn(axis, scale(target, 1 if image @ floats(target) > 0 else -1))
            w, *vector = _quaternion(floats(turn).T @ matrix)
            cosine, sine = _ratios([w, vector @ floats(axis)])
            exact = Transform(turn).after(Transform(from_quaternion([cosine, *scale(axis, sine)]))).rotation
            break
    else:
        exact = from_quaternion(_ratios(_quaternion(matrix).tolist()))
    return AXES if exact == AXES else exact


class Directions:
    """The exact directions of the axes that each body is known to carry."""

    def __init__(self) -> None:
        self._known: dict[str, list[Vector]] = {}

    def link(self, parent: str, child: str, matrix: np.ndarray, axis: Vector, within: float) -> Matrix:
        """The child's rotation in the parent, with its `axis` parallel to one of the parent's if it nearly is."""
        exact = rotation(matrix, axis, known := self._known.setdefault(parent, []), within)
        known.append(rotate(exact, axis))
        self._known.setdefault(child, []).append(axis)
        return exact
