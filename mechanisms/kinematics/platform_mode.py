"""A mode of limbs and a platform, which also has a Jacobian against the platform's twist."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

import algebra
from algebra import InputError
from mechanisms.geometry.motions import POSITION
from mechanisms.kinematics.modes import Mode
from mechanisms.kinematics.velocity import Velocity, singularity_distance, velocity


@dataclass(frozen=True, eq=False, repr=False)
class PlatformMode(Mode):
    @cached_property
    def _known_joints(self) -> dict[str, float]:
        if not self.is_real:
            raise InputError("mode", "this mode is not real")
        known = {joint.name: float(value) for joint, value in zip(self.mechanism.driven, self.inputs)}
        for limb in self.mechanism.limbs:
            known |= {j.name: j.value_in(self) for j in limb.symbolic.unknown if str(j.symbols[0]) in self.balls}
        return known

    @property
    def joint_positions(self) -> list[np.ndarray]:
        """For each limb, a row for each joint, from the base to the platform."""
        positions = []
        for limb, chain in zip(self.mechanism.limbs, self.mechanism.float_chains):
            lasts = [k for k, owner in enumerate(limb.owners) if owner not in limb.owners[k + 1 :]]
            positions.append(chain.forward(self.joint_values)[1][lasts, : limb.motion.dimensions])
        return positions

    @cached_property
    def joint_values(self) -> dict[str, Any]:
        """Every freedom's value by name, driven or passive. An S joint's is a rotation vector."""
        limbs = map(self.configuration.values, self.mechanism.linkage.connections)
        return {name: value for values in limbs for name, value in values.items()}

    @cached_property
    def _velocity(self) -> Velocity:
        needed = (joint.name for limb in self.mechanism.limbs for joint in limb.symbolic.unknown)
        values = self._known_joints if all(name in self._known_joints for name in needed) else self.joint_values
        return velocity(self.mechanism.limbs, self.matrix, values, self.mechanism.size)

    @property
    def jacobian(self) -> np.ndarray:
        """A unit wrench for each constraint, against the twist (velocity, angular velocity).

        For a Stewart platform, the legs' rates are `jacobian @ twist`.
        """
        return self._velocity.jacobian

    @property
    def input_jacobian(self) -> np.ndarray:
        """The inputs' rates are `input_jacobian @ twist`, for any twist that the mechanism allows."""
        return np.linalg.pinv(self._velocity.actuation) @ self._velocity.jacobian

    @cached_property
    def singularity_distance(self) -> float:
        """The Jacobian's least singular value, with moments in units of the platform's size."""
        if self.multiplicity > 1 and self.is_real:
            return 0.0
        twists, spins = self.mechanism.motion.twists, POSITION[0] not in self.balls
        return float(singularity_distance(self.jacobian, twists, self.mechanism.platform_size, spins))

    @property
    def sign(self) -> int | None:
        """Of the Jacobian's determinant: 0 at a multiple mode, None if the mechanism is over-constrained."""
        rows, columns = self.jacobian.shape
        return None if rows != columns else 0 if self.multiplicity > 1 else int(np.sign(np.linalg.det(self.jacobian)))

    def cells(self) -> dict[str, str]:
        if not self.is_real or POSITION[0] not in self.balls:
            return algebra.Solution.cells(self)
        return self._pose_cells() | self._mismatch_cell()
