"""Four-bars whose coupler curve passes through given points: nine, or five with given fixed pivots."""

import dataclasses
import functools
import itertools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

import numpy as np
import sympy

import algebra
from algebra import InputError
from mechanisms.geometry import arguments
from mechanisms.geometry.pose import Pose
from mechanisms.geometry.vectors import Vector, is_null, subtract
from mechanisms.kinematics.problem import Answer, Problem, fields_of
from mechanisms.synthesis import cognates
from mechanisms.synthesis.four_bar import FourBar
lazy from mechanisms.plots.pictures import Sheet, path_sheet

_FREE_POINTS, _PIVOTED_POINTS = 9, 5
_PIVOTS = [f"{end}{side}_{axis}" for end in ("fixed", "moving") for side in (1, 2) for axis in "xy"]
# Of a four-bar's two labellings, the one counts whose pivots have the greater weighted sum.
_WEIGHTS = np.array([1, 0.37, -1, -0.37, 0.61, 0.23, -0.61, -0.23])
_TIE = 1e-9


class _Side(NamedTuple):
    """`moving` is in the coupler's frame, whose origin is the point that draws the curve."""

    fixed: np.ndarray
    moving: np.ndarray
    length: float


@dataclass(frozen=True, eq=False, repr=False)
class PathFourBar(algebra.Solution):
    """`fixed` and `moving` have a row for each side, with the moving pivots as they stand at the first point."""

    points: np.ndarray

    def _pairs(self, names: Sequence[str]) -> np.ndarray:
        pairs = np.reshape([complex(self.balls[name]) for name in names], (-1, 2))
        return pairs.real.copy() if self.is_real else pairs

    @property
    def fixed(self) -> np.ndarray:
        return self._pairs(_PIVOTS[:4])

    @property
    def moving(self) -> np.ndarray:
        return self._pairs(_PIVOTS[4:])

    @cached_property
    def linkage(self) -> FourBar:
        """With its type, its poses at the points, and what driving each side achieves."""
        if not self.is_real:
            raise InputError("four-bar", "this one is not real")
        turns = [(1, 0), *self._pairs(_turn_names(len(self.points)))]
        poses = [
            Pose.of_floats(np.array([[c, -s, 0, x], [s, c, 0, y], [0, 0, 1, 0], [0, 0, 0, 1]]), 2)
            for (c, s), (x, y) in zip(turns, self.points)
        ]
        sides = (_Side(a, x - self.points[0], math.dist(a, x)) for a, x in zip(self.fixed, self.moving))
        return FourBar((), poses, *sides)

    @property
    def on_one_branch(self) -> bool:
        return self.linkage.on_one_branch

    @property
    def in_order(self) -> bool:
        return self.linkage.in_order

    def plot(self, ax: Any = None) -> Any:
        """A matplotlib figure of the four-bar at each point, with its coupler curve."""
        return self.linkage.plot(ax)

    def cells(self) -> dict[str, str]:
        if not self.is_real:
            return super().cells()
        defect = "none" if self.in_order else "order" if self.on_one_branch else "branch"
        return super().cells() | {"type": self.linkage.grashof_type, "defect": defect}

    def as_json(self) -> dict[str, Any]:
        if not self.is_real:
            return super().as_json()
        pivots = np.reshape([self.text(name)[0] for name in _PIVOTS], (2, 2, 2)).tolist()
        return super().as_json() | dict(zip(("fixed", "moving"), pivots)) | self.linkage.as_json()


@dataclass(frozen=True, eq=False, repr=False)
class PathFourBars(Answer):
    noun: ClassVar[str] = "four-bar"

    @cached_property
    def cognates(self) -> list[tuple[int, ...]]:
        """For each real coupler curve, the numbers in `real` of the four-bars that draw it."""
        if self.mechanism.pivots or not self.real:
            return [(number,) for number in range(self.n_real)]
        rows = np.array([[*(bar.fixed - bar.points[0]).flat, *(bar.moving - bar.points[0]).flat] for bar in self.real])
        images = cognates.orbit(np.empty(0), rows.astype(complex)).real
        gaps = np.abs(images[:, :, None] - rows).sum(axis=3)
        nearest = np.minimum(gaps[:3], gaps[3:]).argmin(axis=2)
        return sorted({tuple(sorted(group)) for group in nearest.T.tolist()})

    def eliminant(self, unknown: Any, **options: Any) -> sympy.Poly:
        if not self.mechanism.pivots:
            raise InputError("eliminant", "that of nine points is far too large to compute")
        return super().eliminant(unknown, **options)

    def _tabulated(self) -> list[PathFourBar]:
        return self.real

    def _observations(self) -> list[str]:
        free = [str(number) for number, bar in enumerate(self.real) if bar.in_order]
        notes = [f"On one branch and in order: {', '.join(free) or 'none'}."] if self.real else []
        if self.real and not self.mechanism.pivots:
            groups = "; ".join(", ".join(map(str, group)) for group in self.cognates)
            notes.append(f"The real ones draw {len(self.cognates)} coupler curves. The cognates are {groups}.")
        return notes

    def as_json(self) -> dict[str, Any]:
        return super().as_json() | {"cognates": [*map(list, self.cognates)]}


class FourBarPath(Problem):
    """Nine `points` determine the four-bars, and so do five with the two fixed `pivots`."""

    kind = "four-bar-path"

    def __init__(self, points: Any, pivots: Any = None) -> None:
        self.pivots = [] if pivots is None else _distinct_points(pivots, "pivots", 2)
        given = arguments.items(points, "points", noun="points")
        if len(given) != (_PIVOTED_POINTS if self.pivots else _FREE_POINTS):
            cause = f"expected {_FREE_POINTS} points, or {_PIVOTED_POINTS} with pivots; found {len(given)}"
            raise InputError("points", cause + " with pivots" * bool(self.pivots))
        self.points = _distinct_points(points, "points", len(given))

    @cached_property
    def _unit(self) -> sympy.Expr:
        """A power of two near the points' extent."""
        if any(x.free_symbols for point in self.points for x in point):
            return sympy.S.One
        reach = max(abs(algebra.approximately(x)) for point in self.points for x in subtract(point, self.points[0]))
        return sympy.Integer(2) ** round(math.log2(reach))

    def _from_first(self, points: Sequence[Vector]) -> list[sympy.Expr]:
        return [x / self._unit for point in points for x in subtract(point, self.points[0])[:2]]

    def system(self) -> algebra.System:
        return _system(self._from_first(self.points[1:]), self._from_first(self.pivots), self.points[0], self._unit)

    def solve(self, *, digits: int = 30, nonzero: Any = (), real_only: bool = False, **options: Any) -> PathFourBars:
        """Every four-bar. Takes the keywords of `algebra.solve`, but nine points take no `nonzero`."""
        with algebra.Solver.started(**options) as solver:
            system = algebra.with_nonzero(self.system(), nonzero, solver.job)
            if self.pivots:
                solutions = solver.solve(system, digits, real_only)
            elif system.nonzero or solver.method not in ("auto", "continuation"):
                raise InputError(
                    "nonzero" if system.nonzero else "method", "nine points are solved by paths, as they are"
                )
            else:
                solutions = self._through_nine(system, digits, real_only, solver.job)
        return self.restored(solutions, {"request": {"nonzero": nonzero}})

    def _through_nine(
        self, system: algebra.System, digits: int, real_only: bool, job: algebra.Job
    ) -> algebra.Solutions:
        """Where conjugation swaps the sides, the weighted sum is imaginary, and a conjugate pair is one four-bar."""
        twins = 0

        def wanted(rows: np.ndarray) -> np.ndarray:
            nonlocal twins
            ties = _are_tied(rows[:, : len(_WEIGHTS)])
            twins = int(ties.sum())
            return ties | (rows[:, : len(_WEIGHTS)].real @ _WEIGHTS > 0)

        found = _nine_points().solve(system, self._from_first(self.points[1:]), wanted, digits, real_only, job)
        origin, unit = np.tile(np.array(self.points[0][:2], dtype=float), 4), float(self._unit)
        rows = np.reshape([[complex(s.balls[name]) for name in _PIVOTS] for s in found], (-1, len(_PIVOTS))) - origin
        is_twin = _are_tied(rows / unit) & (rows.imag @ _WEIGHTS < 0)
        kept, count = tuple(itertools.compress(found, ~is_twin)), found.n_complex - twins
        return dataclasses.replace(found, listed=kept, n_complex=count, degree=count)

    def derive(self, *positional: Any, **options: Any) -> algebra.Derivation:
        if not self.pivots:
            raise InputError("points", "the polynomial of nine points is far too large to derive")
        return super().derive(*positional, **options)

    def panels(self, result: PathFourBars) -> Sheet:
        return path_sheet(result)

    def restored(self, solutions: algebra.Solutions, stored: Mapping[str, Any]) -> PathFourBars:
        points = np.array(self.points, dtype=float)[:, :2]
        listed = tuple(PathFourBar(**fields_of(solution), points=points) for solution in solutions)
        fields = fields_of(dataclasses.replace(solutions, listed=listed))
        return PathFourBars(**fields, mechanism=self, request={"nonzero": stored["request"]["nonzero"]})


def _are_tied(pivots: np.ndarray) -> np.ndarray:
    """Whether conjugation only relabels the sides."""
    gaps = np.abs(cognates.relabelled(pivots).conj() - pivots).sum(axis=1)
    return gaps < _TIE * np.abs(pivots).sum(axis=1)


def _distinct_points(value: Any, place: str, count: int) -> list[Vector]:
    entries = arguments.items(value, place, count, noun="points")
    points = [arguments.point(*entry, planar=True) for entry in entries]
    for first, second in itertools.combinations(range(count), 2):
        if is_null(subtract(points[first], points[second])):
            raise InputError(entries[second][1], f"it is the same point as {entries[first][1]}")
    return points


def _turn_names(points: int) -> list[str]:
    return [f"{function}(turn{number})" for number in range(2, points + 1) for function in ("cos", "sin")]


def _system(shifts: Sequence[Any], pivots: Sequence[Any], origin: Vector, unit: sympy.Expr) -> algebra.System:
    """Each link keeps its length while the coupler moves by a shift and a turn. All is from `origin`, in `unit`s."""
    names = _turn_names(len(shifts) // 2 + 1)
    places, turns = [*pivots, *map(sympy.Symbol, _PIVOTS[len(pivots) :])], sympy.symbols(f"c2:{len(names) // 2 + 2}")
    turns = [x for cosine in turns for x in (cosine, sympy.Symbol(f"s{cosine.name[1:]}"))]

    def build(scope: algebra.Scope) -> algebra.Model:
        values, equations = [scope.ring(scope(x)) for x in places], []
        first, second, *moving = itertools.batched(values, 2)
        for (dx, dy), (c, s) in zip(itertools.batched(map(scope, shifts), 2), itertools.batched(map(scope, turns), 2)):
            for (a, b), (x, y) in zip((first, second), moving):
                moved = (dx + c * x - s * y - a) ** 2 + (dy + s * x + c * y - b) ** 2
                equations.append(moved - (x - a) ** 2 - (y - b) ** 2 - (x * x + y * y) * (c * c + s * s - 1))
            equations.append(c * c + s * s - 1)
        outputs = [value * scope(unit) + scope(origin[k % 2]) for k, value in enumerate(values)] + [*map(scope, turns)]
        return algebra.Model(equations, {name: (value, 1) for name, value in zip([*_PIVOTS, *names], outputs)}, _PIVOTS)

    return algebra.model([*places[len(pivots) :], *turns], build)


@functools.cache
def _nine_points() -> algebra.SymmetricFamily:
    shifts = [sympy.Symbol(f"shift{number}_{axis}") for number in range(2, _FREE_POINTS + 1) for axis in "xy"]
    system = _system(shifts, (), (sympy.S.Zero,) * 3, sympy.S.One)
    return algebra.SymmetricFamily(system, functools.partial(cognates.planted, points=_FREE_POINTS - 1), cognates.orbit)
