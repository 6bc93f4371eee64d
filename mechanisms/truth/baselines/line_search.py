"""One-dimensional search. If three platform joints each move on a circle, as in a 3-RPS or a 6-3 platform:
step the first one's angle, close the triangle, and shrink the step where the last side's error changes sign.
Other mechanisms are searched along the curve that one released limb leaves."""

import itertools
from typing import Any

import numpy as np
from scipy.linalg import null_space
from scipy.optimize import brentq
from scipy.spatial.transform import Rotation

from mechanisms.geometry.stacks import homogeneous
from mechanisms.kinematics.guides import Guide
from mechanisms.truth.baselines import curve_search
from mechanisms.truth.baselines.closure import Closure, Solver


def _by_joint(closure: Closure) -> dict[tuple[float, ...], list[Guide]] | None:
    """The two spheres or planes that hold each of three platform joints."""
    pairs: dict[tuple[float, ...], list[Guide]] = {}
    for guide in closure.mechanism.guides or ():
        pairs.setdefault(tuple(guide.point), []).append(guide)
    return pairs if list(map(len, pairs.values())) == [2] * 3 else None


def _circle(guides: list[Guide], values: dict[str, np.ndarray], size: float) -> np.ndarray:
    """The centre and two radii at right angles."""
    fits = (guide.surface(values, size)[:, 0] for guide in guides)
    other, sphere = sorted(fits, key=lambda fit: abs(fit[0]))
    sphere = sphere / sphere[0]
    plane, middle = other - other[0] * sphere, -sphere[1:4] / 2
    centre = middle - plane[1:4] * (plane[1:4] @ middle + plane[4]) / (plane[1:4] @ plane[1:4])
    radius = np.sqrt(-(centre @ centre + sphere[1:4] @ centre + sphere[4]))
    return size * np.vstack([centre, radius * null_space(plane[None, 1:4]).T])


def _on(circle: np.ndarray, angle: Any) -> np.ndarray:
    return circle[0] + np.multiply.outer(np.cos(angle), circle[1]) + np.multiply.outer(np.sin(angle), circle[2])


def _corners(angle: Any, circles: list[np.ndarray], joints: np.ndarray, signs: tuple[int, ...]) -> list[np.ndarray]:
    corners = [_on(circles[0], angle)]
    for circle, joint, sign in zip(circles[1:], joints[1:], signs):
        offset, side = corners[0] - circle[0], joint - joints[0]
        cosine, sine = offset @ circle[1], offset @ circle[2]
        wanted = (np.square(offset).sum(axis=-1) + circle[1] @ circle[1] - side @ side) / 2
        corners.append(_on(circle, np.arctan2(sine, cosine) + sign * np.arccos(wanted / np.hypot(cosine, sine))))
    return corners


def _last_side_error(angle: Any, circles: list[np.ndarray], joints: np.ndarray, signs: tuple[int, ...]) -> Any:
    _, second, third = _corners(angle, circles, joints, signs)
    return np.linalg.norm(second - third, axis=-1) - np.linalg.norm(joints[1] - joints[2])


def solver(closure: Closure, steps: int = 360) -> Solver:
    guides, mechanism = _by_joint(closure), closure.mechanism
    if guides is None:
        return curve_search.solver(closure, steps)
    joints, angles = np.array(list(guides)), np.linspace(-np.pi, np.pi, steps + 1)

    @np.errstate(invalid="ignore")
    def solve(inputs: np.ndarray) -> np.ndarray:
        values = {joint.name: value for joint, value in zip(mechanism.driven, inputs)}
        circles = [_circle(pair, values, mechanism.size) for pair in guides.values()]
        poses = [np.zeros((0, 4, 4))]
        for signs in itertools.product((1, -1), repeat=2):
            errors = _last_side_error(angles, circles, joints, signs)
            for step in np.flatnonzero(errors[:-1] * errors[1:] < 0):
                angle = brentq(_last_side_error, angles[step], angles[step + 1], (circles, joints, signs))
                corners = np.array(_corners(angle, circles, joints, signs))
                rotation = Rotation.align_vectors(corners[1:] - corners[0], joints[1:] - joints[0])[0].as_matrix()
                poses.append(homogeneous((corners[0] - rotation @ joints[0])[None], rotation[None]))
        return np.concatenate(poses)

    return solve
