"""Assembly modes: solutions that are poses."""

import dataclasses
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import sympy

import algebra
from algebra import InputError
from mechanisms.configuration import Configuration
from mechanisms.coordinates import POSITION, ROTATION
from mechanisms.pose import Placed, as_pose
from mechanisms.problem import Answer, fields_of
from mechanisms.velocity import Velocity, singularity_distance, velocity
lazy from mechanisms.mechanism import Mechanism
lazy from mechanisms.plots import mode

_NEARLY_SINGULAR = 1e-3


@dataclass(frozen=True, eq=False, repr=False)
class Mode(algebra.Solution, Placed):
    """One pose. `mode["x"]`, `mode["r11"]` and so on have all the digits; the arrays are floats.

    `mismatch` is how far a redundant mechanism's other limbs are from closing.
    """

    mechanism: Mechanism
    inputs: tuple[sympy.Expr, ...]
    mismatch: float | None = None

    def _array(self, names: Sequence[str]) -> np.ndarray:
        values = np.array([complex(self.balls[name]) for name in names[: self.mechanism.motion.dimensions]])
        return values.real.copy() if self.is_real else values

    @property
    def position(self) -> np.ndarray:  # type: ignore[override]
        return self._array(POSITION)

    @property
    def rotation(self) -> np.ndarray:  # type: ignore[override]
        return np.array([self._array(row) for row in ROTATION[: self.mechanism.motion.dimensions]])

    @cached_property
    def _known_joints(self) -> dict[str, float]:
        if not self.is_real:
            raise InputError("mode", "this mode is not real")
        known = {joint.name: float(value) for joint, value in zip(self.mechanism.driven, self.inputs)}
        for limb in self.mechanism.limbs:
            known |= {j.name: j.value_in(self) for j in limb.symbolic.unknown if str(j.symbols[0]) in self.balls}
        return known

    @cached_property
    def _configurations(self) -> list[Configuration]:
        mechanism = self.mechanism
        slack = (self.mismatch or 0) / mechanism.size
        return [chain.close(self.matrix, self._known_joints, mechanism.size, slack) for chain in mechanism.float_chains]

    @property
    def joint_positions(self) -> list[np.ndarray]:
        """For each limb, a row for each joint, from the base to the platform."""
        return [configuration.positions for configuration in self._configurations]

    @property
    def joint_values(self) -> dict[str, Any]:
        """Every joint's value by name, driven or passive. An S joint's is a rotation vector."""
        return {name: value for limb in self._configurations for name, value in limb.values.items()}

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

    @property
    def singularity_distance(self) -> float:
        """The Jacobian's least singular value, with moments in units of the platform's size."""
        if self.multiplicity > 1 and self.is_real:
            return 0.0
        return float(singularity_distance(self.jacobian, self.mechanism.motion.twists, self.mechanism.platform_size))

    @property
    def sign(self) -> int | None:
        """Of the Jacobian's determinant: 0 at a multiple mode, None if the mechanism is over-constrained."""
        rows, columns = self.jacobian.shape
        return None if rows != columns else 0 if self.multiplicity > 1 else int(np.sign(np.linalg.det(self.jacobian)))

    def plot(self, *positional: Any, **options: Any) -> Any:
        """A matplotlib figure of the mechanism in this mode."""
        return mode(self, *positional, **options)

    def cells(self) -> dict[str, str]:
        motion = self.mechanism.motion
        if not self.is_real:
            return super().cells()
        cells = {name: self.short_text(name) for name in motion.shown if name in POSITION}
        r = self.matrix
        if "phi" in motion.shown:
            cells["phi (deg)"] = f"{math.degrees(math.atan2(r[1, 0], r[0, 0])):.6f}"
        elif "r11" in motion.shown:
            level = math.hypot(r[0, 0], r[1, 0])
            roll, yaw = (
                (math.atan2(r[2, 1], r[2, 2]), math.atan2(r[1, 0], r[0, 0]))
                if level
                else (0, math.atan2(-r[0, 1], r[1, 1]))
            )
            angles = {"roll": roll, "pitch": math.atan2(-r[2, 0], level), "yaw": yaw}
            cells |= {f"{name} (deg)": f"{math.degrees(angle) + 0.0:.6f}" for name, angle in angles.items()}
        return cells | ({} if self.mismatch is None else {"mismatch": f"{self.mismatch:.3g}"})

    def as_json(self) -> dict[str, Any]:
        data = super().as_json()
        if self.is_real:
            size = self.mechanism.motion.dimensions
            data["position"] = [self.text(name)[0] for name in POSITION[:size]]
            data["rotation"] = [[self.text(name)[0] for name in row[:size]] for row in ROTATION[:size]]
        return data | ({} if self.mismatch is None else {"mismatch": repr(self.mismatch)})


@dataclass(frozen=True, eq=False, repr=False)
class Modes(Answer):
    """The assembly modes for one set of inputs. Counts are counts of poses."""

    inputs: tuple[sympy.Expr, ...]
    find_closure: Callable[[], Modes] | None = None

    @cached_property
    def closure(self) -> Modes | None:
        """For a mechanism with Hooke conditions, the solutions without them. Computed on first use."""
        return self.find_closure() if self.find_closure else None

    @classmethod
    def of(cls, solutions: algebra.Solutions, mechanism: Mechanism, inputs: tuple[sympy.Expr, ...]) -> Self:
        modes = tuple(Mode(**fields_of(solution), mechanism=mechanism, inputs=inputs) for solution in solutions)
        fields = fields_of(dataclasses.replace(solutions, listed=modes))
        return cls(**fields, mechanism=mechanism, request={"inputs": inputs, "nonzero": ()}, inputs=inputs)

    def nearest(self, pose: Any) -> Mode:
        """The real mode nearest to a pose or to another mode."""
        if not self.real:
            raise InputError("nearest", "there is no real mode")
        target = as_pose(pose)
        return min(self.real, key=lambda mode: mode.distance_to(target, self.mechanism.platform_size))

    def within_limits(self, stroke: Any = None, cone: Any = None) -> list[Mode]:
        """The real modes that respect the mechanism's limits, or the ones given here."""
        limits = self.mechanism.limits.overridden(stroke, cone)
        return [mode for mode in self.real if limits.allow(mode)]

    def eliminant(self, unknown: Any, **options: Any) -> sympy.Poly:
        """In the user's frame: x, y, z, an entry r11 to r33 of the rotation, or a named passive joint.

        For an angle, ask for "cos(name)", "sin(name)" or "tan(name/2)".
        """
        for limb in self.mechanism.limbs:
            for joint in limb.chain.freedoms:
                forms = joint.name, f"cos({joint.name})", f"sin({joint.name})", f"tan({joint.name}/2)"
                if str(unknown).replace(" ", "") in forms and not joint.driven and joint.kind != "S":
                    options["timeout"] = algebra.Deadline.of(options.get("timeout"))
                    with algebra.Solver.started(seed=self.seed, **options) as solver:
                        solutions = solver.solve(self.mechanism.system_with(self.inputs, joint), 15)
                    return solutions.eliminant(unknown, **options)
        return super().eliminant(unknown, **options)

    def _tabulated(self) -> Sequence[Mode]:
        return self.real

    def _observations(self) -> list[str]:
        notes = super()._observations()
        if not notes and (least := min((m.singularity_distance for m in self.real), default=1)) < _NEARLY_SINGULAR:
            notes = [f"A mode is nearly singular (distance {least:.1g}): a small change may alter the real count."]
        if any(mode.multiplicity > 1 for mode in self.real):
            notes = ["A mode is singular: a small change may alter the real count."]
        if self.closure is not None:
            notes.append(f"The closure, without the Hooke conditions, has {self.closure.summary()}.")
        return notes + self.mechanism.notes

    def as_json(self) -> dict[str, Any]:
        return super().as_json() | ({"closure": self.closure.as_json()} if self.closure is not None else {})

    def as_stored(self) -> dict[str, Any]:
        return super().as_stored() | ({"closure": self.closure.as_stored()} if self.closure is not None else {})
