"""A parallel mechanism: limbs between a base and a platform."""

import dataclasses
import functools
import itertools
import math
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import sympy

import algebra
from algebra import InputError
from mechanisms import arguments
from mechanisms.chains import Freedom, Scaled
from mechanisms.configuration import FloatChain
from mechanisms.constraints import OnSphere
from mechanisms.coordinates import MOTIONS, POSITION, Passive, pose_system
from mechanisms.inverse import WorkingMode, working_modes
from mechanisms.limbs import Limb, PlacedLimb
from mechanisms.limits import Limits
from mechanisms.modes import Modes
from mechanisms.numeric import mismatches
from mechanisms.pose import as_pose
from mechanisms.problem import Problem
from mechanisms.symmetry import looks_rounded
from mechanisms.vectors import length

if TYPE_CHECKING:
    from mechanisms.bulk.results import Bulk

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
            self.inputs = self._inputs(() if inputs is None else inputs)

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
        values = self._inputs(inputs)
        with algebra.Job(**options) as job:
            modes = None
            if len(self.driven) <= len(self.motion.twists):
                modes = self._modes(self.limbs, values, job, digits, nonzero, real_only)
            if modes is None or (not modes.n_complex and self.kind == "parallel" and 0 < self.mobility < len(values)):
                modes = self._redundant_modes(values, self._tolerance(tolerance), job, digits, nonzero)
        return dataclasses.replace(modes, request={"inputs": values, "nonzero": nonzero, "tolerance": tolerance})

    def solve(self, **options: Any) -> Modes:
        return self.forward(**options)

    def restored(self, solutions: algebra.Solutions, stored: Mapping[str, Any]) -> Modes:
        modes = Modes.of(solutions, self, self._inputs(stored["request"]["inputs"]))
        gaps = [float(entry["mismatch"]) if "mismatch" in entry else None for entry in stored["solutions"]]
        listed = tuple(dataclasses.replace(mode, mismatch=gap) for mode, gap in zip(modes, gaps))
        return dataclasses.replace(modes, listed=listed, request=stored["request"])

    def inverse(self, pose: Any, tolerance: Any = None) -> list[WorkingMode]:
        """Every working mode: the inputs that give this pose, which may also be a mode.

        A pose further than `tolerance` from what the limbs allow is an InputError. The default accepts floats.
        """
        target = as_pose(pose)
        allowed = self._tolerance(tolerance, float(np.linalg.norm(target.position)))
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

    def forward_many(self, inputs: Any, **options: Any) -> "Bulk":
        """The real modes for each row of inputs, certified. Takes `workers`, `progress`, `timeout` and `chunk`."""
        from mechanisms.bulk.solver import solve_many

        return solve_many(self, inputs, **options)

    def workspace(self, *positional: Any, **options: Any) -> Any:
        """The poses that the limits allow; see `mechanisms.Workspace`."""
        from mechanisms.workspace import workspace_of

        return workspace_of(self, *positional, **options)

    def equations(self, inputs: Any = None) -> list[sympy.Expr]:
        """The constraint polynomials in the coordinates that suit this mechanism. Inputs may be symbols."""
        return self.system(inputs).expressions()

    def system(self, inputs: Any = None) -> algebra.System:
        """The same as an algebra.System, which also knows the unknowns, what must not vanish, and the pose."""
        with algebra.Job(0) as job:
            return algebra.affine_system(self._system(self.limbs, self._scaled(self._inputs(inputs))), job)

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
                if (left := algebra.system_dimension(system, job)) >= 0:
                    return held + left
        return -1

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

    def _inputs(self, inputs: Any) -> tuple[sympy.Expr, ...]:
        if inputs is None:
            if self.inputs is None:
                raise InputError("inputs", f"none were given; this mechanism takes {len(self.driven)}")
            return self.inputs
        entries = arguments.items(inputs, "inputs", len(self.driven), noun="values, one for each driven joint")
        return tuple((arguments.distance if j.is_leg else arguments.number)(*e) for j, e in zip(self.driven, entries))

    def _tolerance(self, tolerance: Any, reach: float = 0.0) -> float:
        if tolerance is not None:
            return float(arguments.distance(tolerance, "tolerance"))
        return _FLOAT_TOLERANCE * (self.size + reach) if self.tolerance is None else self.tolerance

    def _scaled(self, inputs: Sequence[sympy.Expr]) -> dict[str, Scaled]:
        return {joint.name: joint.scaled(value) for joint, value in zip(self.driven, inputs)}

    def _system(
        self, limbs: Sequence[PlacedLimb], values: Mapping[str, Scaled], shown: Freedom | None = None
    ) -> algebra.System:
        reductions = [limb.reduce(values, [shown.name] if shown else []) for limb in limbs]
        constraints = [constraint for reduction in reductions for constraint in reduction.constraints]
        joints = [joint for reduction in reductions for joint in reduction.unknown]
        symbols = [symbol for joint in joints for symbol in joint.symbols]
        outputs = {str(symbol): symbol for symbol in symbols}
        outputs |= shown.outputs if shown else {}
        passive = Passive(symbols, [relation for joint in joints for relation in joint.relations], outputs)
        system = pose_system(constraints, self.motion, passive)
        six_spheres = len(constraints) == 6 and not joints and all(isinstance(c, OnSphere) for c in constraints)
        return dataclasses.replace(system, bound=_STEWART_POSES) if six_spheres else system

    def _modes(
        self,
        limbs: Sequence[PlacedLimb],
        inputs: tuple[sympy.Expr, ...],
        job: algebra.Job,
        digits: int,
        nonzero: Any,
        real_only: bool = False,
    ) -> Modes:
        system = algebra.with_nonzero(self._system(limbs, self._scaled(inputs)), nonzero, job)
        has_loops = any(name.startswith(("c_", "d_")) for name in system.outputs)
        try:
            solutions = algebra.solve_system(system, job, digits, real_only and not has_loops)
        except algebra.InfinitelyManySolutions as infinite:
            raise self._self_motion(infinite, system, inputs, job) from None
        if has_loops:
            # Several configurations of the passive joints may give one pose.
            while (merged := solutions.merged(job)) is None:
                solutions = algebra.solve_system(system, job, 2 * solutions.digits)
            solutions = dataclasses.replace(merged, listed=tuple(merged.real)) if real_only else merged
        return Modes.of(solutions, self, inputs)

    def _self_motion(
        self, infinite: algebra.InfinitelyManySolutions, system: algebra.System, inputs: Any, job: algebra.Job
    ) -> Exception:
        if self.kind == "parallel" and self.mobility > len(self.driven):
            cause = f"too few: the mobility is {self.mobility}, but only {len(self.driven)} joints are driven"
            return InputError("inputs", cause)
        ends = [
            np.subtract(*np.array([c.at_base.at, c.at_platform.at], dtype=float)) for c in (x.chain for x in self.limbs)
        ]
        centre = dict(zip(POSITION[: self.motion.dimensions], np.mean(ends, axis=0).tolist()))
        reach = self.size + max((float(value) for joint, value in zip(self.driven, inputs) if joint.is_leg), default=0)
        sections = algebra.random_sections(system, infinite.dimension, job, centre, reach)
        # A simple real point of a section is a smooth point of the set, so real poses surround it.
        moves = any(solution.multiplicity == 1 for section in sections for solution in section.real)
        message = (
            f"There are infinitely many poses, a set of complex dimension {infinite.dimension}: a self-motion or an "
            "architectural singularity. "
        )
        message += "The platform really moves with its inputs locked." if moves else "No real motion was found."
        regular = functools.partial(_regular_modes, infinite, self, inputs)
        return algebra.InfinitelyManySolutions(infinite.dimension, message, infinite.notes, regular)

    def _redundant_modes(
        self, inputs: tuple[sympy.Expr, ...], tolerance: float, job: algebra.Job, digits: int, nonzero: Any
    ) -> Modes:
        """Solve each minimal subset of limbs, and keep the one whose modes the other limbs accept best."""
        values = {joint.name: float(value) for joint, value in zip(self.driven, inputs)}
        outcomes, failure = [], None
        for count in range(1, len(self.limbs)):
            for chosen in itertools.combinations(range(len(self.limbs)), count):
                others = [limb for number, limb in enumerate(self.limbs) if number not in chosen]
                spare = sum(len(limb.driven) for limb in others)
                if len(self.driven) - spare != self.mobility or not all(
                    x.driven and not x.symbolic.unknown for x in others
                ):
                    continue
                try:
                    modes = self._modes([self.limbs[number] for number in chosen], inputs, job, digits, nonzero)
                except algebra.InfinitelyManySolutions as infinite:
                    failure = infinite
                    continue
                gaps = [
                    max(np.abs(mismatches(x, m.matrix, values, self.size)).max() for x in others) for m in modes.real
                ]
                kept = [dataclasses.replace(m, mismatch=float(g)) for m, g in zip(modes.real, gaps) if g <= tolerance]
                limbs = " and ".join(str(number + 1) for number in chosen)
                note = f"Redundant: these are the real modes of limbs {limbs} that the others miss by at most {tolerance:.3g}."
                if gaps and not kept:
                    note += f" The nearest misses by {min(gaps):.3g}; give a larger tolerance for measured inputs."
                outcomes.append((-len(kept), min(gaps, default=math.inf), modes.keeping(kept, note)))
        if not outcomes:
            raise failure or InputError("limbs", "no subset of the limbs has exactly as many inputs as the mobility")
        return min(outcomes, key=lambda outcome: outcome[:2])[2]


def _reach(points: Sequence[Any]) -> float:
    return float(np.linalg.norm(np.array(points, dtype=float), axis=1).max())


def _regular_modes(infinite: algebra.InfinitelyManySolutions, mechanism: Mechanism, inputs: Any) -> Modes:
    return Modes.of(infinite.regular, mechanism, inputs)


def _random_value(joint: Freedom, job: algebra.Job) -> Scaled:
    t = sympy.Rational(job.random.randrange(1, 1 << 30), 1 << 29)
    if joint.kind == "P":
        return (t,)
    squared = length(joint.axis) ** 2
    return (1 - squared * t**2) / (1 + squared * t**2), 2 * t / (1 + squared * t**2)
