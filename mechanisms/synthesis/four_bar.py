"""The four-bar that two planar dyads form, and whether it really visits the poses."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from mechanisms.geometry.pose import Pose
lazy from mechanisms.plots import four_bar

_EQUAL = 1e-9


class Drive(NamedTuple):
    """What turning one grounded link achieves without passing a dead point or being taken apart."""

    on_one_branch: bool
    in_order: bool


class FourBar:
    """`dyads` are the numbers of its two real dyads, if it was made of listed ones.

    `drives` has an entry for driving each side.
    """

    def __init__(self, dyads: tuple[int, ...], poses: Sequence[Pose], *pair: Any) -> None:
        self.dyads, self.poses = dyads, poses
        self.fixed_pivots = np.array([dyad.fixed for dyad in pair])
        self.moving_pivots = np.array(
            [[pose.rotation @ dyad.moving + pose.position for dyad in pair] for pose in poses]
        )
        self.lengths = {
            "ground": float(np.linalg.norm(pair[0].fixed - pair[1].fixed)),
            "first": pair[0].length,
            "coupler": float(np.linalg.norm(pair[0].moving - pair[1].moving)),
            "second": pair[1].length,
        }
        self.drives = self._drive(0), self._drive(1)

    @property
    def grashof_type(self) -> str:
        shortest, middle, other, longest = sorted(self.lengths.values())
        excess = shortest + longest - middle - other
        if abs(excess) <= _EQUAL * longest:
            return "change-point"
        if excess > 0:
            return "triple-rocker"
        link = min(self.lengths, key=self.lengths.__getitem__)
        return {"ground": "double-crank", "coupler": "double-rocker"}.get(link, "crank-rocker")

    @property
    def on_one_branch(self) -> bool:
        return any(drive.on_one_branch for drive in self.drives)

    @property
    def in_order(self) -> bool:
        return any(drive.in_order for drive in self.drives)

    def _drive(self, driver: int) -> Drive:
        pivot, far_pivot = (self.fixed_pivots @ (1, 1j))[[driver, 1 - driver]]
        elbows, far_elbows = (self.moving_pivots @ (1, 1j)).T[[driver, 1 - driver]]
        ground, first, coupler, second = self.lengths.values()
        crank, rocker = (first, second) if driver == 0 else (second, first)
        angles = np.angle((elbows - pivot) * np.conj(far_pivot - pivot))
        passes_inwards, passes_outwards = (
            abs(ground - crank) > abs(coupler - rocker),
            ground + crank < coupler + rocker,
        )
        elbow_sides = ((far_elbows - elbows) * np.conj(far_pivot - elbows)).imag > 0
        # A driver that passes the ground line on neither side swings in one of two separate ranges.
        if len(set(elbow_sides)) > 1 or not (passes_inwards or passes_outwards or len(set(angles > 0)) == 1):
            return Drive(False, False)
        if passes_inwards and passes_outwards:
            paths = [(way * (angles - angles[0])) % math.tau for way in (1, -1)]
        else:
            paths = [way * (angles % math.tau if passes_outwards else angles) for way in (1, -1)]
        return Drive(True, any(bool((np.diff(path) > 0).all()) for path in paths))

    def coupler_curve(self, points: int = 1440) -> list[np.ndarray]:
        """Where the body's origin goes as the first link turns: for each elbow, rows of x and y, NaN out of reach."""
        pivot, far_pivot = self.fixed_pivots @ (1, 1j)
        first, second = self.moving_pivots[0] @ (1, 1j)
        _, crank, coupler, rocker = self.lengths.values()
        elbows = pivot + crank * np.exp(1j * np.linspace(0, math.tau, points))
        with np.errstate(all="ignore"):
            offset = (self.poses[0].position[:2] @ (1, 1j) - first) / (second - first)
            gaps = np.abs(far_pivot - elbows)
            along = (coupler**2 - rocker**2 + gaps**2) / (2 * gaps)
            across = np.sqrt(coupler**2 - along**2)
            curves = [elbows + offset * (along + side * across) * (far_pivot - elbows) / gaps for side in (1j, -1j)]
        return [np.column_stack([curve.real, curve.imag]) for curve in curves]

    def plot(self, ax: Any = None) -> Any:
        """A matplotlib figure of the linkage in each of its poses."""
        return four_bar(self, ax)

    def as_json(self) -> dict[str, Any]:
        verdicts = {"on_one_branch": self.on_one_branch, "in_order": self.in_order}
        return ({"dyads": list(self.dyads)} if self.dyads else {}) | {"grashof_type": self.grashof_type, **verdicts}

    def __repr__(self) -> str:
        order = "in order" if self.in_order else "out of order"
        verdict = (
            f"the poses lie on one branch, {order}" if self.on_one_branch else "the poses lie on different branches"
        )
        name = "Four-bar of dyads {} and {}".format(*self.dyads) if self.dyads else "Four-bar"
        return f"{name}: {self.grashof_type}; {verdict}."
