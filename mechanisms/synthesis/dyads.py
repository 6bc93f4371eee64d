"""Dyads: a point of the moving body that keeps its distance from a fixed point in every pose."""

import dataclasses
import itertools
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
import sympy

import algebra
from algebra import InputError
from mechanisms.geometry import arguments
from mechanisms.geometry.frames import Frame
from mechanisms.geometry.pose import as_pose
from mechanisms.geometry.vectors import add, dot, each
from mechanisms.kinematics.problem import Answer, Problem, fields_of
from mechanisms.synthesis.four_bar import FourBar
lazy from mechanisms.plots.pictures import Sheet, dyad_sheet

_MOST_POSES = 100


@dataclass(frozen=True, eq=False, repr=False)
class Dyad(algebra.Solution):
    """`fixed` is in the base's frame and `moving` in the body's; both are float arrays."""

    def _point(self, name: str) -> np.ndarray:
        point = np.array([complex(self.balls[key]) for axis in "xyz" if (key := f"{name}_{axis}") in self.balls])
        return point.real.copy() if self.is_real else point

    @property
    def fixed(self) -> np.ndarray:
        return self._point("fixed")

    @property
    def moving(self) -> np.ndarray:
        return self._point("moving")

    @property
    def length(self) -> float:
        """The root mean square over the poses."""
        return abs(complex(self.balls["length_squared"])) ** 0.5

    @property
    def error(self) -> float:
        """The sum of the squared deviations of the squared length; 0 unless there are surplus poses."""
        return abs(complex(self.balls["error"])) if "error" in self.balls else 0.0

    def cells(self) -> dict[str, str]:
        return super().cells() | ({"length": f"{self.length:.8g}"} if self.is_real else {})


@dataclass(frozen=True, eq=False, repr=False)
class Dyads(Answer):
    noun: ClassVar[str] = "dyad"

    @cached_property
    def four_bars(self) -> list[FourBar]:
        """One for each pair of real dyads."""
        if self.mechanism.dimensions != 2:
            raise InputError("four_bars", "only planar dyads pair into four-bars")
        return [
            FourBar(pair, self.mechanism.poses, *(self.real[k] for k in pair))
            for pair in itertools.combinations(range(self.n_real), 2)
        ]

    def _tabulated(self) -> list[Dyad]:
        return self.real

    def _observations(self) -> list[str]:
        four_bars = self.four_bars if self.mechanism.dimensions == 2 and self.n_real <= 4 else []
        return [*super()._observations(), *map(repr, four_bars)]

    def as_json(self) -> dict[str, Any]:
        planar = self.mechanism.dimensions == 2
        return super().as_json() | ({"four_bars": [linkage.as_json() for linkage in self.four_bars]} if planar else {})


class _DyadSynthesis(Problem):
    dimensions: ClassVar[int]

    def __init__(self, poses: Any, fixed: Any = None) -> None:
        entries = arguments.items(poses, "poses", noun="poses")
        if not 2 <= len(entries) <= _MOST_POSES:
            raise InputError("poses", f"expected 2 to {_MOST_POSES} poses, found {len(entries)}")
        self.poses = [as_pose(*entry) for entry in entries]
        for pose, (_, place) in zip(self.poses, entries):
            if len(pose.position) > self.dimensions:
                raise InputError(place, "expected a planar pose: two coordinates and an angle")
        self._names = [f"{point}_{axis}" for point in ("fixed", "moving") for axis in "xyz"[: self.dimensions]]
        if not isinstance(fixed, Mapping | None):
            raise InputError("fixed", f"expected a table with some of {', '.join(self._names)}")
        self._fixed = {}
        for key, value in (fixed or {}).items():
            if key.lower() not in self._names:
                raise InputError(f"fixed.{key}", f"unknown key; {arguments.suggestion(key, self._names)}")
            self._fixed[key.lower()] = arguments.number(value, f"fixed.{key}")
        self._surplus = len(self.poses) - 1 + len(self._fixed) - len(self._names)
        if self._surplus < 0 or len(self._fixed) == len(self._names):
            needed = max(len(self._names) + 1 - len(self.poses), 0)
            raise InputError(
                "fixed",
                f"{len(self.poses)} poses leave {needed} free choices; fix that many of {', '.join(self._names)}",
            )

    def system(self) -> algebra.System:
        """Equal lengths in all poses or, with surplus poses, a stationary squared error."""
        free = [sympy.Symbol(name) for name in self._names if name not in self._fixed]

        def build(scope: algebra.Scope) -> algebra.Model:
            values = [scope.ring(scope(self._fixed.get(name, sympy.Symbol(name)))) for name in self._names]
            fixed, moving = ((*half, 0)[:3] for half in (values[: self.dimensions], values[self.dimensions :]))
            # |R p + d - B|^2 without |p|^2 + |B|^2, which all poses share.
            parts = []
            for rotation, translation in (pose.exact for pose in self.poses):
                frame = Frame(tuple(each(scope, row) for row in rotation), each(scope, translation))
                parts.append(
                    dot(add(frame.point(moving), frame.direction(moving)), frame.anchor)
                    - dot(frame.point(moving), fixed) * 2
                )
            mean = sum(parts) / len(parts)
            outputs = dict(zip(self._names, values)) | {
                "length_squared": mean + dot(fixed, fixed) + dot(moving, moving)
            }
            equations = [part - parts[0] for part in parts[1:]]
            if self._surplus:
                outputs["error"] = sum((part - mean) ** 2 for part in parts)
                equations = [outputs["error"].diff(scope(unknown)) for unknown in free]
            shown = [name for name in outputs if name != "length_squared"]
            return algebra.Model(equations, {name: (value, 1) for name, value in outputs.items()}, shown)

        return algebra.model(free, build)

    def solve(self, *, digits: int = 30, nonzero: Any = (), real_only: bool = False, **options: Any) -> Dyads:
        """Every dyad; with surplus poses, the best first. Takes the keywords of `algebra.solve`."""
        with algebra.Solver.started(**options) as solver:
            solutions = solver.solve(algebra.with_nonzero(self.system(), nonzero, solver.job), digits, real_only)
        return self.restored(solutions, {"request": {"nonzero": nonzero}})

    def panels(self, result: Dyads) -> Sheet:
        return dyad_sheet(self, result)

    def restored(self, solutions: algebra.Solutions, stored: Mapping[str, Any]) -> Dyads:
        dyads = [Dyad(**fields_of(solution)) for solution in solutions]
        dyads.sort(key=lambda dyad: (not dyad.is_real, dyad.is_real * dyad.error))
        listed = dataclasses.replace(solutions, listed=tuple(dyads))
        return Dyads(**fields_of(listed), mechanism=self, request={"nonzero": stored["request"]["nonzero"]})


class Burmester(_DyadSynthesis):
    """Planar RR dyads. Five poses determine them; with fewer, `fixed` holds the free choices."""

    kind = "four-bar"
    dimensions = 2


class SSDyad(_DyadSynthesis):
    """Spatial SS dyads. Seven poses determine them; with fewer, `fixed` holds the free choices."""

    kind = "ss-dyad"
    dimensions = 3
