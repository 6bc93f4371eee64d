"""Constraints that hold one platform point on a sphere or in a plane, in closed form."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mechanisms.equations.constraints import InPlane, OnSphere
from mechanisms.geometry.stacks import matrices
from mechanisms.kinematics.numeric import polynomials
from mechanisms.kinematics.platform_limbs import PlacedLimb
from mechanisms.kinematics.stacked_inverse import StackedInverse

_PROBES = np.vstack([np.zeros(3), np.eye(3), -np.eye(3)[0]])
_FIT = np.linalg.inv(np.column_stack([np.square(_PROBES).sum(axis=1), _PROBES, np.ones(len(_PROBES))]))


class Guide(NamedTuple):
    """`limb` has this one constraint only."""

    point: np.ndarray
    limb: PlacedLimb

    def surface(self, values: dict[str, np.ndarray], size: float) -> np.ndarray:
        """For each row of inputs, a column (a, b1, b2, b3, c): a |q|^2 + b . q + c = 0 holds the point's place
        q, in units of `size`. Five probes fix it."""
        poses = matrices(np.hstack([size * _PROBES - self.point, 0 * _PROBES]))
        return _FIT @ polynomials(self.limb, poses[:, None], values)[..., 0]


def guides_of(inverses: Sequence[StackedInverse]) -> list[Guide] | None:
    """None if the limbs have other constraints too."""
    guides = []
    for inverse in inverses:
        for index, constraint in enumerate(inverse.limb.symbolic.constraints):
            if not isinstance(constraint, OnSphere | InPlane) or constraint.reversed or inverse.limb.symbolic.unknown:
                return None
            guides.append(Guide(np.array(constraint.point, dtype=float), inverse.part([index])))
    return guides
