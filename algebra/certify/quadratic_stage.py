"""Solves, in balls, equations that are linear in their own unknowns except for one quadric: a line meets a quadric."""

from collections.abc import Sequence

import flint

from algebra.certify.evaluation import Evaluator
from algebra.rings import Polynomial, Ring, collected
from algebra.runtime.precision import Ball


class Unproved(Exception):
    """The balls leave a question open, for want of precision or because the problem is singular."""


class Restriction:
    """The `ring` of only those unknowns that some polynomials use, so that the others cost nothing."""

    def __init__(self, ring: Ring, polynomials: Sequence[Polynomial]) -> None:
        used = ring.occurring(polynomials) | {ring.unknowns[0]}  # a point's first ball tells whether it is real
        self.ring = ring.without(set(ring.unknowns) - used)
        self.polynomials = tuple(map(self.ring.taking(ring.names), polynomials))
        self._places = [ring.position[unknown] for unknown in self.ring.unknowns]

    def of[T](self, point: Sequence[T]) -> list[T]:
        return [point[place] for place in self._places]


def _degree_in(polynomial: Polynomial, places: range) -> int:
    return int(max((sum(monomial[places.start : places.stop]) for monomial in polynomial.monoms()), default=0))


def lines_and_quadric(equations: Sequence[Polynomial], places: range) -> list[Polynomial] | None:
    """Equivalent equations, one for each unknown at `places`, of degree 1 in those; the last may have degree 2."""
    if len(equations) != len(places):
        return None
    *lines, quadric = sorted(equations, key=lambda equation: (_degree_in(equation, places), -len(equation)))
    # Circles and spheres have the same quadratic part, so a difference of two is linear.
    for monomial, coefficient in quadric.terms():
        if sum(monomial[places.start : places.stop]) == 2:
            lines = [line - quadric * (line[monomial] / coefficient) for line in lines]
            break
    fits = all(_degree_in(line, places) == 1 for line in lines) and _degree_in(quadric, places) in (1, 2)
    return [*lines, quadric] if fits else None


class QuadraticStage:
    """The `equations` are those of `lines_and_quadric`, for the unknowns at these `places`."""

    def __init__(self, ring: Ring, equations: Sequence[Polynomial], places: range) -> None:
        self.places, self._is_linear = places, _degree_in(equations[-1], places) == 1
        # With z = (unknowns, 1), a linear equation is a row times z, and the last one is z^T M z for a triangular M.
        size, zero = len(places), ring.constant(0)
        columns = range(size + 1)
        *lines, quadric = (collected(equation, places) for equation in equations)

        def monomial(*factors: int) -> tuple[int, ...]:
            return tuple(map(factors.count, range(size)))

        entries = [line.get(monomial(j), zero) for line in lines for j in columns]
        entries += [quadric.get(monomial(i, j), zero) if i <= j else zero for i in columns for j in columns]
        self._restriction = Restriction(ring, entries)
        self._coefficients = Evaluator(self._restriction.ring, self._restriction.polynomials)

    def solutions(self, point: Sequence[Ball]) -> list[list[Ball]]:
        """All values of the stage's unknowns, given the earlier ones in `point`; they are proved simple and distinct.

        Over a point of arbs, real values are arbs, and a conjugate pair is given by one list of acbs.
        """
        size, matrix = len(self.places), flint.arb_mat if isinstance(point[0], flint.arb) else flint.acb_mat
        entries, width = self._coefficients(self._restriction.of(point)), len(self.places) + 1
        direction, origin = _line([entries[k * width : (k + 1) * width] for k in range(size - 1)], matrix)
        line = matrix([[*direction, 0], [*origin, 1]])
        a, b, rest_of_b, c = (line * matrix(width, width, entries[-width * width :]) * line.transpose()).entries()
        b += rest_of_b
        steps = [-c / _nonzero(b)] if self._is_linear else _roots(a, b, c)
        return [[x + step * slope for x, slope in zip(origin, direction)] for step in steps]


def _nonzero(value: Ball) -> Ball:
    if value.contains(0):  # as a NaN does
        raise Unproved
    return value


def _line(rows: list[list[Ball]], matrix: type[flint.arb_mat | flint.acb_mat]) -> tuple[list[Ball], list[Ball]]:
    """The direction and a point of the line on which row . (x, 1) = 0, whose parameter is one of the unknowns."""
    if not rows:
        return [1], [0]
    minors = [matrix([row[:free] + row[free + 1 : -1] for row in rows]) for free in range(len(rows) + 1)]
    determinants = [minor.det() for minor in minors]
    free = max(range(len(minors)), key=lambda k: determinants[k].abs_lower())
    _nonzero(determinants[free])
    solved = minors[free].solve(matrix([[-row[free], -row[-1]] for row in rows]), nonstop=True)
    direction, origin = solved.transpose().tolist()
    return [*direction[:free], 1, *direction[free:]], [*origin[:free], 0, *origin[free:]]


def _roots(a: Ball, b: Ball, c: Ball) -> list[Ball]:
    """Of a t^2 + b t + c, in disjoint balls. Of the conjugate roots of a real polynomial, only one."""
    discriminant, divisor = _nonzero(b * b - 4 * a * c), 2 * _nonzero(a)
    # Either square root will do, so the one is taken that keeps away from the branch cut.
    root = discriminant.sqrt() if discriminant.real.mid() > 0 else flint.acb(0, 1) * (-discriminant).sqrt()
    first, second = (root - b) / divisor, (-root - b) / divisor
    if first.overlaps(second):
        raise Unproved
    return [first, second] if isinstance(root, type(discriminant)) else [first]
