"""Limbs between a base and a platform: what can be done limb by limb once the platform's pose is known."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import sympy

import algebra
from algebra import InputError
from mechanisms.equations.formulation import Formulation
from mechanisms.geometry.pose import as_pose
from mechanisms.geometry.symmetry import looks_rounded
from mechanisms.kinematics.float_chain import FloatChain
from mechanisms.kinematics.guides import Guide, guides_of
from mechanisms.kinematics.inverse import WorkingMode, working_modes
from mechanisms.kinematics.limits import Limits
from mechanisms.kinematics.machine import Machine, Request
from mechanisms.kinematics.modes import Mode, Modes
from mechanisms.kinematics.outputs import stacked_poses
from mechanisms.kinematics.platform_deriving import platform_system
from mechanisms.kinematics.platform_limbs import PlacedLimb
from mechanisms.kinematics.platform_mode import PlatformMode
from mechanisms.kinematics.redundancy import minimal_subsets, redundant_modes
from mechanisms.kinematics.stacked_inverse import StackedInverse
from mechanisms.kinematics.velocity import singularity_distances
from mechanisms.model.linkage import Linkage
lazy from mechanisms.kinematics.distances import guided_distances


class Platform(Machine):
    mode_type = PlatformMode

    def __init__(self, linkage: Linkage, inputs: Any, stroke: Any, cone: Any, tolerance: Any, home: Any) -> None:
        self.limbs = [PlacedLimb(limb.chain, limb.owners, linkage.motion) for limb in linkage.connections]
        self.limits = Limits(self.limbs, stroke, cone)
        super().__init__(linkage, inputs, tolerance, home)

    def _assembled(self, inputs: tuple[sympy.Expr, ...], request: Request) -> Modes:
        if len(self.driven) <= len(self.motion.twists):
            modes = super()._assembled(inputs, request)
            if modes.n_complex or not self.is_redundant or not any(minimal_subsets(self)):
                return modes

        def solve(chosen: Sequence[int]) -> Modes:
            return self.modes_of(self.with_limbs(chosen), inputs, request._replace(real_only=False))

        return redundant_modes(self, inputs, self.allowed_mismatch(request.tolerance), solve)

    def with_limbs(self, numbers: Sequence[int]) -> Linkage:
        return self.linkage.with_connections(self.linkage.connections[number] for number in numbers)

    def may_miss(self, formulation: Formulation) -> bool:
        """Surplus inputs are met by leaving limbs out, where that can be done."""
        if not (formulation.is_overconstrained and self.is_general):
            return False
        return not (self.is_redundant and any(minimal_subsets(self)))

    def inverse(self, pose: Any, tolerance: Any = None) -> list[WorkingMode]:
        """Every working mode: the inputs that give this pose, which may also be a mode.

        A pose further than `tolerance` from what the limbs allow is an InputError. The default accepts floats.
        """
        target = as_pose(pose)
        allowed = self.allowed_mismatch(tolerance, float(np.linalg.norm(target.position)))
        offsets = np.abs(target.matrix - np.eye(4))
        turns = offsets[[1, 2, 0], [2, 0, 1]] + np.maximum(
            np.eye(3)[2] * offsets[0, 0], offsets[2, 2] * (1 - np.eye(3)[2])
        )
        forbidden = np.delete(np.concatenate([offsets[:3, 3], self.platform_size * turns]), self.motion.twists)
        if forbidden.max(initial=0) > allowed:
            cause = (
                f"the platform's motion is {self.motion.name}, and this pose is {forbidden.max():.3g} away from that"
            )
            raise InputError("pose", cause)
        modes = working_modes(self.linkage, self.inverses, target, allowed, self.size)
        poses, inputs = np.tile(target.matrix, (len(modes), 1, 1)), np.reshape(modes, (len(modes), -1))
        for mode, is_within in zip(modes, self.limits.allow_many(poses, inputs, self.size, allowed)):
            mode.within_limits = bool(is_within)
        return modes

    def system_to_derive(self, inputs: Sequence[sympy.Expr], unknown: str | None) -> tuple[algebra.System, str]:
        return platform_system(self, inputs, unknown)

    @property
    def is_redundant(self) -> bool:
        """Whether there are more inputs than freedoms. Only a general mechanism can hide that from a count."""
        count = len(self.driven)
        return count > len(self.motion.twists) or (self.is_general and 0 < self.mobility < count)

    @property
    def strokes(self) -> list[tuple[float, float] | None]:
        return self.limits.strokes

    def allowing(self, modes: Sequence[Mode], stroke: Any, cone: Any) -> list[Mode]:
        return list(filter(self.limits.overridden(stroke, cone).allow, modes))

    def singularity_distances(self, outputs: Mapping[str, np.ndarray], inputs: np.ndarray) -> np.ndarray:
        poses = stacked_poses(outputs, "", self.motion.dimensions)
        values = {joint.name: column for joint, column in zip(self.driven, inputs.T)}
        if self.guides is not None and len(self.guides) == 6:
            return guided_distances(self.guides, values, poses, self.size, self.platform_size)
        passive = [joint for limb in self.limbs for joint in limb.symbolic.unknown]
        values |= {joint.name: joint.value_of([outputs[str(x)] for x in joint.symbols]) for joint in passive}
        return singularity_distances(self.limbs, poses, values, self.size, self.platform_size)

    @cached_property
    def guides(self) -> list[Guide] | None:
        return guides_of(self.inverses) if self.motion.name == "spatial" else None

    @cached_property
    def platform_size(self) -> float:
        """The length by which turns are compared with shifts: the reach of the platform's joints."""
        return _reach([limb.chain.at_platform.at for limb in self.limbs]) or self.size

    @cached_property
    def size(self) -> float:
        """The scale of the whole machine."""
        chains = [limb.chain for limb in self.limbs]
        return _reach([joint.at for chain in chains for joint in (*chain.freedoms, chain.at_platform)]) or 1.0

    @cached_property
    def inverses(self) -> list[StackedInverse]:
        return [StackedInverse(limb, [*limb.driven, *limb.symbolic.unknown], self.size) for limb in self.limbs]

    @cached_property
    def float_chains(self) -> list[FloatChain]:
        return [FloatChain(limb) for limb in self.limbs]

    @cached_property
    def notes(self) -> list[str]:
        ends = {"base": [limb.chain.at_base.at for limb in self.limbs]}
        ends["platform"] = [limb.chain.at_platform.at for limb in self.limbs]
        rounded = " and the ".join(name for name, joints in ends.items() if looks_rounded(joints))
        advice = "These counts are for the numbers as typed; the exact design (radius, angles) may have fewer."
        return [f"The joints of the {rounded} look like a rounded symmetric design. {advice}"] if rounded else []


def _reach(points: Sequence[Any]) -> float:
    return float(np.linalg.norm(np.array(points, dtype=float), axis=1).max())
