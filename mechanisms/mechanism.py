"""A parallel mechanism: limbs between a base and a platform."""

import dataclasses
import functools
import itertools
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import sympy

import algebra
from algebra import InputError
from mechanisms import arguments
from mechanisms.chains import Freedom, Scaled
from mechanisms.configuration import FloatChain
from mechanisms.constraints import OnSphere
from mechanisms.coordinates import MOTIONS, Passive, pose_system
from mechanisms.inverse import WorkingMode, working_modes
from mechanisms.limbs import Limb, PlacedLimb
from mechanisms.limits import Limits
from mechanisms.modes import Modes
from mechanisms.pose import as_pose
from mechanisms.problem import Problem, stored_request
from mechanisms.redundancy import redundant_modes
from mechanisms.self_motion import explained
from mechanisms.symmetry import looks_rounded
from mechanisms.vectors import length
lazy from mechanisms.bulk.count_map import CountMap, count_map
lazy from mechanisms.bulk.results import Bulk
lazy from mechanisms.bulk.solver import solve_many
lazy from mechanisms.bulk.tracking import Track, track
lazy from mechanisms.workspace import Workspace, workspace_of

_MOST_LIMBS = 12
_STEWART_POSES = 40
_FLOAT_TOLERANCE = 1e-9


class Mechanism(Problem):
    """Any list of limbs. Inputs are the driven joints' values, limb by limb; angles are in radians.

    `motion` is what the platform is known to do: "spatial", "planar", "spherical" (about the origin),
    "translation" or "planar-translation". `tolerance` is the default for `forward` and `inverse`.
    """

    kind = "parallel"
    common_keys = ("inputs", "stroke", "cone", "tolerance")

    def __init__(
        self,
        limbs: Any,
        motion: str = "spatial",
        inputs: Any = None,
        stroke: Any = None,
        cone: Any = None,
        tolerance: Any = None,
    ) -> None:
        self.motion = MOTIONS[arguments.choice(motion, "motion", MOTIONS)]
        entries = arguments.items(limbs, "limbs", noun="limbs")
        if not 0 < len(entries) <= _MOST_LIMBS:
            raise InputError("limbs", f"a mechanism has 1 to {_MOST_LIMBS} limbs, found {len(entries)}")
        given = [limb if isinstance(limb, Limb) else arguments.build(Limb, limb, place) for limb, place in entries]
        self.limbs: list[PlacedLimb] = [limb.placed(number, self.motion) for number, limb in enumerate(given, 1)]
        names = [freedom.name for limb in self.limbs for freedom in limb.chain.freedoms]
        if repeated := [name for name in names if names.count(name) > 1]:
            raise InputError("limbs", f"two joints are named {repeated[0]}")
        self.driven = [freedom for limb in self.limbs for freedom in limb.driven]
        self.limits = Limits(self.limbs, stroke, cone)
        self.tolerance = None if tolerance is None else float(arguments.distance(tolerance, "tolerance"))
        self.inputs: tuple[sympy.Expr, ...] | None = None
        if inputs is not None or not self.driven:
            self.inputs = self.checked_inputs(() if inputs is None else inputs)

    def __repr__(self) -> str:
        return f"<{self.kind} mechanism with {len(self.limbs)} limbs and {len(self.driven)} inputs>"

    def forward(
        self,
        inputs: Any = None,
        *,
        digits: int = 30,
        nonzero: Any = (),
        real_only: bool = False,
        tolerance: Any = None,
        **options: Any,
    ) -> Modes:
        """Every assembly mode. Takes the keywords of `algebra.solve`; without `inputs`, uses the mechanism's own.

        With more inputs than freedoms, `tolerance` says how far the surplus limbs may be from closing.
        """
        values = self.checked_inputs(inputs)
        with algebra.Solver.started(**options) as solver:
            modes = None
            if len(self.driven) <= len(self.motion.twists):
                modes = self._modes(self.limbs, values, solver, digits, nonzero, real_only)
            if modes is None or (not modes.n_complex and self.is_redundant):
                solve = functools.partial(self._modes, inputs=values, solver=solver, digits=digits, nonzero=nonzero)
                modes = redundant_modes(self, values, self.allowed_mismatch(tolerance), solve)
        return dataclasses.replace(modes, request={"inputs": values, "nonzero": nonzero, "tolerance": tolerance})

    def solve(self, **options: Any) -> Modes:
        return self.forward(**options)

    def restored(self, solutions: algebra.Solutions, stored: Mapping[str, Any]) -> Modes:
        modes = Modes.of(solutions, self, self.checked_inputs(stored["request"]["inputs"]))
        gaps = [float(entry["mismatch"]) if "mismatch" in entry else None for entry in stored["solutions"]]
        listed = tuple(dataclasses.replace(mode, mismatch=gap) for mode, gap in zip(modes, gaps))
        return dataclasses.replace(modes, listed=listed, request=stored_request(stored, "inputs", "nonzero"))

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
        return working_modes(self.limbs, target, allowed, self.size)

    def forward_many(self, inputs: Any, **options: Any) -> Bulk:
        """The real modes for each row of inputs, certified. Takes `workers`, `progress`, `timeout` and `chunk`."""
        return solve_many(self, inputs, **options)

    def track(self, inputs: Any, start: Any, **options: Any) -> Track:
        """Follow the mode nearest to `start` while the inputs move in straight lines from row to row."""
        return track(self, inputs, start, **options)

    def count_map(self, ranges: Any, samples: int = 200, inputs: Any = None, **options: Any) -> CountMap:
        """The number of real modes over two inputs, as in {0: (1, 2), 1: (1, 3)}. The others stay at `inputs`."""
        return count_map(self, ranges, samples, inputs, **options)

    def workspace(self, *positional: Any, **options: Any) -> Workspace:
        """The poses that the limits allow; see `mechanisms.Workspace`."""
        return workspace_of(self, *positional, **options)

    def equations(self, inputs: Any = None) -> list[sympy.Expr]:
        """The constraint polynomials in the coordinates that suit this mechanism. Inputs may be symbols."""
        return self.system(inputs).expressions()

    def system(self, inputs: Any = None) -> algebra.System:
        """The same as an algebra.System, which also knows the unknowns, what must not vanish, and the pose."""
        # Without the mechanism, nobody could check its bound on the count.
        return algebra.Solver(algebra.Job(0)).affine(dataclasses.replace(self.homogeneous_system(inputs), bound=None))

    def homogeneous_system(
        self, inputs: Any = None, divide: bool = True, limbs: Sequence[int] | None = None
    ) -> algebra.System:
        """The system before a chart is chosen. Unless it may `divide`, no symbol ends up in a denominator."""
        chosen = self.limbs if limbs is None else [self.limbs[number] for number in limbs]
        return self._system(chosen, self._scaled(self.checked_inputs(inputs)), divide=divide)

    def system_with(self, inputs: Sequence[sympy.Expr], joint: Freedom) -> algebra.System:
        """The system in which this passive joint is an unknown, and is shown."""
        system = self._system(self.limbs, self._scaled(inputs), joint)
        return dataclasses.replace(system, shown=(*system.shown, joint.name))

    @cached_property
    def mobility(self) -> int:
        """The true number of freedoms, without idle spins; -1 if the limbs can never be assembled.

        With random values for as many inputs as allow an assembly, it is their number plus the dimension left.
        """
        with algebra.Job(0) as job:
            values = {joint.name: _random_value(joint, job) for joint in self.driven}
            for held in range(len(values), -1, -1):
                system = self._system(self.limbs, dict(itertools.islice(values.items(), held)))
                if (left := algebra.Solver(job).dimension(system)) >= 0:
                    return held + left
        return -1

    @property
    def is_redundant(self) -> bool:
        """Whether there are more inputs than freedoms. Only a general mechanism can hide that from a count."""
        count = len(self.driven)
        return count > len(self.motion.twists) or (self.kind == "parallel" and 0 < self.mobility < count)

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
    def float_chains(self) -> list[FloatChain]:
        return [FloatChain(limb) for limb in self.limbs]

    @cached_property
    def notes(self) -> list[str]:
        ends = {"base": [limb.chain.at_base.at for limb in self.limbs]}
        ends["platform"] = [limb.chain.at_platform.at for limb in self.limbs]
        rounded = " and the ".join(name for name, joints in ends.items() if looks_rounded(joints))
        advice = "These counts are for the numbers as typed; the exact design (radius, angles) may have fewer."
        return [f"The joints of the {rounded} look like a rounded symmetric design. {advice}"] if rounded else []

    def checked_inputs(self, inputs: Any) -> tuple[sympy.Expr, ...]:
        """As exact numbers; the mechanism's own if `inputs` is None."""
        if inputs is None:
            if self.inputs is None:
                raise InputError("inputs", f"none were given; this mechanism takes {len(self.driven)}")
            return self.inputs
        entries = arguments.items(inputs, "inputs", len(self.driven), noun="values, one for each driven joint")
        return tuple((arguments.distance if j.is_leg else arguments.number)(*e) for j, e in zip(self.driven, entries))

    def allowed_mismatch(self, tolerance: Any = None, reach: float = 0.0) -> float:
        """The `tolerance`, or the mechanism's own, or what floats need at this `reach` from the origin."""
        if tolerance is not None:
            return float(arguments.distance(tolerance, "tolerance"))
        return _FLOAT_TOLERANCE * (self.size + reach) if self.tolerance is None else self.tolerance

    def _scaled(self, inputs: Sequence[sympy.Expr]) -> dict[str, Scaled]:
        return {joint.name: joint.scaled(value) for joint, value in zip(self.driven, inputs)}

    def _system(
        self,
        limbs: Sequence[PlacedLimb],
        values: Mapping[str, Scaled],
        shown: Freedom | None = None,
        divide: bool = True,
    ) -> algebra.System:
        reductions = [limb.reduce(values, [shown.name] if shown else []) for limb in limbs]
        constraints = [constraint for reduction in reductions for constraint in reduction.constraints]
        joints = [joint for reduction in reductions for joint in reduction.unknown]
        symbols = [symbol for joint in joints for symbol in joint.symbols]
        outputs = {str(symbol): symbol for symbol in symbols}
        outputs |= shown.outputs if shown else {}
        passive = Passive(symbols, [relation for joint in joints for relation in joint.relations], outputs)
        system = pose_system(constraints, self.motion, passive, divide)
        six_spheres = len(constraints) == 6 and not joints and all(isinstance(c, OnSphere) for c in constraints)
        return dataclasses.replace(system, bound=_STEWART_POSES) if six_spheres else system

    def _modes(
        self,
        limbs: Sequence[PlacedLimb],
        inputs: tuple[sympy.Expr, ...],
        solver: algebra.Solver,
        digits: int,
        nonzero: Any,
        real_only: bool = False,
    ) -> Modes:
        system = algebra.with_nonzero(self._system(limbs, self._scaled(inputs)), nonzero, solver.job)
        has_loops = any(name.startswith(("c_", "d_")) for name in system.outputs)
        try:
            solutions = solver.solve(system, digits, real_only and not has_loops)
        except algebra.InfinitelyManySolutions as infinite:
            raise explained(infinite, self, system, inputs, solver) from None
        if has_loops:
            # Several configurations of the passive joints may give one pose.
            while (merged := solutions.merged(solver.job)) is None:
                solutions = solver.solve(system, 2 * solutions.digits)
            solutions = dataclasses.replace(merged, listed=tuple(merged.real)) if real_only else merged
        return Modes.of(solutions, self, inputs)


def _reach(points: Sequence[Any]) -> float:
    return float(np.linalg.norm(np.array(points, dtype=float), axis=1).max())


def _random_value(joint: Freedom, job: algebra.Job) -> Scaled:
    t = sympy.Rational(job.random.randrange(1, 1 << 30), 1 << 29)
    if joint.kind == "P":
        return (t,)
    squared = length(joint.axis) ** 2
    return (1 - squared * t**2) / (1 + squared * t**2), 2 * t / (1 + squared * t**2)
