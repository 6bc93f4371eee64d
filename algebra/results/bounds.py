"""Limits on the number of isolated solutions of a square system, which its degrees prove."""

import functools
import itertools
import math
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np

from algebra.results.evidence import Bound
from algebra.rings import Polynomial, Role, System, is_zero, variables_of

type Groups = list[list[int]]
type Degrees = tuple[tuple[int, ...], ...]

_MOST_STATES = 1 << 11
_LARGEST_CURVE = 3
_MOST_TERMS_TO_REWRITE = 2000


class Bounds:
    """Of a system with its constants or, so that more terms cancel, over its exact field."""

    def __init__(self, system: System) -> None:
        self._ring, self._count, self._theory = system.ring, len(system.unknowns), system.bound
        self._equations = [equation for equation in system.equations if equation]
        self._is_square = len(self._equations) == self._count
        self.bezout = self._product(self._equations) if self._is_square else None

    def reached_by(self, count: int) -> Bound | None:
        return next((kind for kind, limit in self._limits() if limit == count), None)

    @property
    def least(self) -> int | None:
        return min((limit for _, limit in self._limits()), default=None)

    def _limits(self) -> Iterator[tuple[Bound, int]]:
        """The cheapest to find come first."""
        if self.bezout is not None:
            yield Bound.BEZOUT, self.bezout
            yield from [(Bound.THEORY, self._theory)] if self._theory else []
            yield Bound.BEZOUT, math.prod(int(e.sum(axis=1).max(initial=0)) for e in self._lowered_exponents)
            yield from ((Bound.MULTIHOMOGENEOUS, _bezout_number(*degrees)) for degrees in self._multidegrees())

    def _exponents(self, equation: Polynomial) -> np.ndarray:
        return np.array([[*map(int, monomial[: self._count])] for monomial in equation.monoms()]).reshape(
            -1, self._count
        )

    @cached_property
    def _lowered_exponents(self) -> list[np.ndarray]:
        return [*map(self._exponents, self._lowered)]

    def _product(self, equations: Sequence[Polynomial]) -> int:
        return math.prod(int(max((sum(m[: self._count]) for m in f.monoms()), default=0)) for f in equations)

    def _unknowns_of(self, equation: Polynomial) -> set[int]:
        return {v for v in variables_of(equation) if v < self._count}

    @cached_property
    def _lowered(self) -> list[Polynomial]:
        """The same ideal. Two spheres give a plane, and a point's own circle takes its squares out of the others."""
        equations = sorted(self._equations, key=lambda equation: len(self._unknowns_of(equation)))
        if sum(map(len, equations)) > _MOST_TERMS_TO_REWRITE:
            return equations
        tops = [self._top(equation) for equation in equations]
        for pivot, other in itertools.combinations(range(len(equations)), 2):
            square = next((pair for pair in tops[pivot] if pair[0] == pair[1]), None)
            if square in tops[other] and tops[pivot].keys() <= tops[other].keys():
                lead = tops[pivot][square]
                if lead.is_constant() or not is_zero(self._ring.expression(lead)):
                    lowered = self._reduced(equations[other] * lead - equations[pivot] * tops[other][square])
                    if not (top := self._top(lowered)).keys() & tops[pivot].keys():
                        equations[other], tops[other] = lowered, top
        return equations

    def _top(self, equation: Polynomial) -> dict[tuple[int, int], Polynomial]:
        """Its second derivatives by pairs of unknowns, if its degree is 2."""
        slopes = [equation.derivative(v) for v in range(self._count)]
        pairs = itertools.combinations_with_replacement(range(self._count), 2)
        terms = {pair: part for pair in pairs if (part := slopes[pair[0]].derivative(pair[1]))}
        return {} if any(map(self._unknowns_of, terms.values())) else terms

    def _reduced(self, polynomial: Polynomial) -> Polynomial:
        return polynomial % self._ring.minimal_polynomial if self._ring.having(Role.GENERATOR) else polynomial

    def _multidegrees(self) -> Iterator[tuple[tuple[int, ...], Degrees]]:
        """For a few ways of grouping the unknowns: the groups' sizes, and each equation's degree in each."""
        exponents = self._lowered_exponents
        if not all(map(len, exponents)):
            return
        for groups in self._groupings(np.vstack(exponents)):
            if len(groups) > 1 and math.prod(len(group) + 1 for group in groups) <= _MOST_STATES:
                member = np.array([[v in group for group in groups] for v in range(self._count)])
                yield tuple(map(len, groups)), tuple(tuple((e @ member).max(axis=0).tolist()) for e in exponents)
        if degrees := self._isotropic_degrees():
            yield (self._count // 2,) * 2, degrees

    def _groupings(self, exponents: np.ndarray) -> Iterator[Groups]:
        curves: Groups = []
        for unknowns in map(self._unknowns_of, self._lowered):
            if 1 < len(unknowns) <= _LARGEST_CURVE and unknowns.isdisjoint(itertools.chain(*curves)):
                curves.append(sorted(unknowns))
        rest = sorted(set(range(self._count)).difference(*curves))
        yield [*curves, *([v] for v in rest)]
        yield [*curves, *[rest] * bool(rest)]
        yield [[v] for v in range(self._count)]
        # Unknowns that never multiply one another cost no more together than one of them does.
        meet, colours = (exponents > 0).T @ (exponents > 0), list[list[int]]()
        for v in range(self._count):
            if not (fitting := [colour for colour in colours if not meet[v, colour].any()]):
                colours.append([])
            (fitting or colours[-1:])[0].append(v)
        yield colours

    def _isotropic_degrees(self) -> Degrees | None:
        """In x + iy and x - iy for each pair of unknowns (x, y), where squared distances in the plane are bilinear."""
        if self._count % 2 or any(exponents.sum(axis=1).max() > 2 for exponents in self._lowered_exponents):
            return None

        def is_bilinear(top: dict[tuple[int, int], Polynomial]) -> bool:
            """Whether the quadratic part stays the same when all pairs turn by a quarter."""
            return top == {tuple(sorted((u ^ 1, v ^ 1))): part * (-1) ** (u + v) for (u, v), part in top.items()}

        return tuple((1, 1) if is_bilinear(top) else (2, 2) for top in map(self._top, self._lowered))


@functools.lru_cache(maxsize=256)
def _bezout_number(sizes: tuple[int, ...], degrees: Degrees) -> int:
    """The sum, over the ways of giving each group as many equations as it has unknowns, of their degrees' product."""
    ways = Counter({sizes: 1})
    for row in sorted(degrees, key=lambda row: -row.count(0)):
        ways, before = Counter(), ways
        for left, count in before.items():
            for group, degree in enumerate(row):
                if degree and left[group]:
                    ways[(*left[:group], left[group] - 1, *left[group + 1 :])] += count * degree
    return sum(ways.values())
