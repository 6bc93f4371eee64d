"""Inverse kinematics of a serial chain from its Denavit-Hartenberg table."""

import dataclasses
from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np

import algebra
from algebra import InputError
from mechanisms.equations.reduction import close_loop
from mechanisms.geometry import arguments
from mechanisms.geometry.motions import MOTIONS
from mechanisms.geometry.pose import Pose, about, as_pose
from mechanisms.geometry.vectors import ORIGIN, Transform, X, Z, scale
from mechanisms.kinematics.float_chain import FloatChain
from mechanisms.kinematics.inverse import joint_system
from mechanisms.kinematics.platform_limbs import PlacedLimb
from mechanisms.kinematics.problem import Answer, Problem, fields_of, stored_request
from mechanisms.model.chains import Chain, Freedom
lazy from mechanisms.plots.pictures import Sheet, arm_sheet

_SPATIAL_FREEDOMS = 6
_FLOAT_TOLERANCE = 1e-9


class Serial(Problem):
    """Row i is Rz(theta) Tz(d) Tx(a) Rx(alpha), or Rx(alpha) Tx(a) Rz(theta) Tz(d) if `convention` is "modified".

    `joints` has a letter R or P for each row (all R by default), whose value q<i> adds to theta or to d.
    """

    kind = "serial"

    def __init__(
        self,
        a: Any,
        d: Any,
        alpha: Any,
        theta: Any = 0,
        joints: Any = None,
        convention: str = "standard",
        pose: Any = None,
        tolerance: Any = None,
    ) -> None:
        count = len(arguments.items(a, "a", *range(1, _SPATIAL_FREEDOMS + 1), noun="rows"))
        columns = {"a": a, "d": d, "alpha": alpha, "theta": theta}
        table = zip(*(arguments.for_each(arguments.number, column, key, count) for key, column in columns.items()))
        letters = arguments.items(list(joints) if isinstance(joints, str) else joints or ["R"] * count, "joints", count)
        kinds = [arguments.choice(*letter, "rp").upper() for letter in letters]
        modified = arguments.choice(convention, "convention", ("standard", "modified")) == "modified"
        links = [Transform()]
        for length, offset, twist, turn in table:
            along_z, along_x = (
                Transform(about(Z, turn), scale(Z, offset)),
                Transform(about(X, twist), scale(X, length)),
            )
            if modified:
                links[-1] = links[-1].after(along_x)
            links.append(along_z if modified else along_z.after(along_x))
        self.chain = Chain(tuple(links), tuple(Freedom(kind, ORIGIN, name=f"q{k}") for k, kind in enumerate(kinds, 1)))
        self.pose = None if pose is None else as_pose(pose)
        self.tolerance = tolerance

    @cached_property
    def size(self) -> float:
        return float(sum(np.linalg.norm(np.array(link.translation, dtype=float)) for link in self.chain.links)) or 1.0

    @cached_property
    def float_chain(self) -> FloatChain:
        return FloatChain(PlacedLimb(self.chain, tuple(range(len(self.chain.freedoms))), MOTIONS["spatial"]))

    def forward(self, values: Any) -> Pose:
        """The pose at these joint values, in floating point. Takes a real solution of `inverse` too."""
        return as_pose(self._matrix(values))

    def _matrix(self, values: Any) -> np.ndarray:
        names = [joint.name for joint in self.chain.freedoms]
        if isinstance(values, algebra.Solution):
            numbers = [complex(values[name]).real for name in names]
        else:
            numbers = [float(arguments.number(*entry)) for entry in arguments.items(values, "values", len(names))]
        return self.float_chain.forward(dict(zip(names, numbers)))[0]

    def system(self, pose: Any = None) -> algebra.System:
        """The closure equations, with the chain cut in the middle."""
        return self._system(self._target(pose), algebra.Job(0), exact=True)

    def _system(self, pose: Pose, job: algebra.Job, exact: bool) -> algebra.System:
        joints = self.chain.freedoms
        closure = close_loop(self.chain, [joint.name for joint in joints])
        square = closure.square if exact and len(joints) == _SPATIAL_FREEDOMS else ()
        return joint_system(closure.constraints, joints, pose, job, exact, named=True, square=square)

    def _target(self, pose: Any) -> Pose:
        if pose is None and self.pose is None:
            raise InputError("pose", "none was given")
        return as_pose(self.pose if pose is None else pose)

    def inverse(
        self,
        pose: Any = None,
        tolerance: Any = None,
        *,
        digits: int = 30,
        real_only: bool = False,
        **options: Any,
    ) -> Answer:
        """Every set of joint values q1, q2, ... that reaches the pose. Takes the keywords of `algebra.solve`.

        A chain with fewer than six joints misses a typed pose, so its real solutions within `tolerance` are given.
        """
        target = self._target(pose)
        nonzero = options.pop("nonzero", ())
        with algebra.Solver.started(**options) as solver:
            short = len(self.chain.freedoms) < _SPATIAL_FREEDOMS
            system = algebra.with_nonzero(self._system(target, solver.job, exact=not short), nonzero, solver.job)
            if target.adjustment > _FLOAT_TOLERANCE:
                note = f"The rotation was moved by {target.adjustment:.1g} to the nearest exact one."
                system = dataclasses.replace(system, notes=(note,))
            solutions = solver.solve(system, digits, real_only)
        if short:
            solutions = self._within(solutions, target, self.tolerance if tolerance is None else tolerance)
        request = {"pose": target, "tolerance": tolerance, "nonzero": nonzero}
        return Answer(**fields_of(solutions), mechanism=self, request=request)

    solve = inverse  # type: ignore[assignment]

    def solve_again(self, saved: Answer, **options: Any) -> Answer:
        """The seed chose the combinations of a short chain's surplus equations, so it is part of the question."""
        short = len(self.chain.freedoms) < _SPATIAL_FREEDOMS
        return super().solve_again(saved, **options | {"seed": saved.seed} if short else options)

    def _within(self, solutions: algebra.Solutions, target: Pose, tolerance: Any) -> algebra.Solutions:
        allowed = (
            _FLOAT_TOLERANCE * self.size if tolerance is None else float(arguments.distance(tolerance, "tolerance"))
        )
        misses = [self.forward(solution).distance_to(target, self.size) for solution in solutions.real]
        kept = [solution for solution, miss in zip(solutions.real, misses) if miss <= allowed]
        if not kept:
            miss = f": it misses by about {min(misses):.3g}, and the tolerance is {allowed:.3g}" if misses else ""
            raise InputError("pose", f"a chain of {len(self.chain.freedoms)} joints cannot take this pose{miss}")
        return solutions.keeping(kept, f"These are the real solutions within {allowed:.3g} of the pose.")

    def panels(self, result: Answer) -> Sheet:
        return arm_sheet(self, result.real)

    def restored(self, solutions: algebra.Solutions, stored: Mapping[str, Any]) -> Answer:
        return Answer(**fields_of(solutions), mechanism=self, request=stored_request(stored, "pose", "nonzero"))
