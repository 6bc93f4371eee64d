"""Inverse kinematics of a serial chain from its Denavit-Hartenberg table."""

import dataclasses
import functools
from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np

import algebra
from algebra import InputError
from mechanisms.equations.formulation import Formulation, formulate
from mechanisms.geometry import arguments
from mechanisms.geometry.motions import MOTIONS
from mechanisms.geometry.pose import Pose, about, as_pose
from mechanisms.geometry.vectors import ORIGIN, Transform, X, Z, scale
from mechanisms.kinematics.float_chain import FloatChain
from mechanisms.kinematics.platform_limbs import PlacedLimb
from mechanisms.kinematics.problem import Answer, Problem, fields_of, stored_request
from mechanisms.kinematics.surplus import Nearness, nearly_closing
from mechanisms.model.chains import Chain, Freedom
from mechanisms.model.linkage import GROUND, Body, Connection, Linkage, weld
lazy from mechanisms.plots.pictures import Sheet, arm_sheet

_SPATIAL_FREEDOMS = 6
_TOOL = "tool"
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
        arm, space = Connection("arm", GROUND, _TOOL, self.chain, is_limb=True), MOTIONS["spatial"]
        self.linkage = Linkage(space, frozendict.fromkeys((GROUND, _TOOL), Body(space)), (arm,), _TOOL)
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
        return self._formulation(self._target(pose)).system

    def _formulation(self, pose: Pose) -> Formulation:
        held = self.linkage.with_connections([weld(GROUND, _TOOL, pose.exact), *self.linkage.connections])
        return formulate(held, {}, self.chain.freedoms)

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
        formulation = self._formulation(target)
        with algebra.Solver.started(**options) as solver:

            def solve(system: algebra.System) -> algebra.Solutions:
                if target.adjustment > _FLOAT_TOLERANCE:
                    note = f"The rotation was moved by {target.adjustment:.1g} to the nearest exact one."
                    system = dataclasses.replace(system, notes=(note,))
                return solver.solve(algebra.with_nonzero(system, nonzero, solver.job), digits, real_only)

            if self._is_short:
                allowed, miss = self._allowed(tolerance), functools.partial(self._miss, target)
                solutions = self._within(nearly_closing(formulation, self.size, allowed, solve, miss), allowed)
            else:
                solutions = solve(formulation.system)
        request = {"pose": target, "tolerance": tolerance, "nonzero": nonzero}
        return Answer(**fields_of(solutions), mechanism=self, request=request)

    solve = inverse  # type: ignore[assignment]

    def solve_again(self, saved: Answer, **options: Any) -> Answer:
        """A short chain's solutions depend, within the tolerance, on how its surplus equations were combined.

        So the stored combinations count, if they find as many solutions as fresh ones.
        """
        fresh = super().solve_again(saved, **options)
        if not self._is_short:
            return fresh
        target, allowed = fresh.request["pose"], self._allowed(fresh.request["tolerance"])
        solutions = algebra.solve(dataclasses.replace(saved.system, bound=None, notes=fresh.system.notes), **options)
        near = Nearness.of(solutions, [self._miss(target, solution) for solution in solutions.real], allowed)
        same = len(near.kept) == fresh.n_real
        return dataclasses.replace(fresh, **fields_of(self._within(near, allowed))) if same else fresh

    @property
    def _is_short(self) -> bool:
        return len(self.chain.freedoms) < _SPATIAL_FREEDOMS

    def _allowed(self, tolerance: Any) -> float:
        given = self.tolerance if tolerance is None else tolerance
        return _FLOAT_TOLERANCE * self.size if given is None else float(arguments.distance(given, "tolerance"))

    def _miss(self, target: Pose, solution: algebra.Solution, *_: Any) -> float:
        return self.forward(solution).distance_to(target, self.size)

    def _within(self, near: Nearness, allowed: float) -> algebra.Solutions:
        solutions, kept = near.solutions, [solution for solution, _ in near.kept]
        if not kept:
            miss = f": it misses by about {near.least:.3g}, and the tolerance is {allowed:.3g}" * bool(solutions.real)
            raise InputError("pose", f"a chain of {len(self.chain.freedoms)} joints cannot take this pose{miss}")
        return solutions.keeping(kept, f"These are the real solutions within {allowed:.3g} of the pose.")

    def panels(self, result: Answer) -> Sheet:
        return arm_sheet(self, result.real)

    def restored(self, solutions: algebra.Solutions, stored: Mapping[str, Any]) -> Answer:
        return Answer(**fields_of(solutions), mechanism=self, request=stored_request(stored, "pose", "nonzero"))
