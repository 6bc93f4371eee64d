"""Solves a system modulo a prime by resultants and back-substitution alone."""

import dataclasses
from collections.abc import Collection

import flint

from algebra.resultants.ordering import Choice, cancelled, choices
from algebra.resultants.pairwise import Resultant, by_sylvester, by_sympy
from algebra.resultants.points import Point, Undecided, field_with
from algebra.rings import coefficients, degree, variables_of
from algebra.runtime.job import Job

type Residues = flint.nmod_mpoly

# With these, a hopeless system is given up within about a second.
_STEP_TERMS = 30_000
_ALL_TERMS = 400_000
_BRANCH_TERMS = 100
_LARGEST_FIELD = 200
_QUICK_DEGREE, _QUICK_SYMPY_TERMS = 400, 300


class BackSubstitution:
    """Splits into disjoint cases: by each factor, and by whether a pivot's leading coefficient vanishes.

    Distinct irreducible polynomials have no common factor, so no resultant vanishes identically.
    """

    def __init__(self, context: flint.nmod_mpoly_ctx, job: Job, resultant: Resultant = by_sylvester) -> None:
        self._context, self._job, self._resultant = context, job, resultant
        self._spent = 0
        self._factored: dict[str, list[Residues]] = {}

    def points(self, equations: list[Residues], nonzero: list[Residues], *groups: Collection[int]) -> list[Point]:
        """Every isolated solution, and a general point of every other component. `groups` are removed in turn."""
        if any(condition == 0 for condition in nonzero):
            return []
        unknowns = [variable for group in groups for variable in group]
        conditions = [factor for condition in nonzero for factor in self._factors(condition)]
        return self._solve(cancelled(equations, unknowns), conditions, [sorted(group) for group in groups])

    def _factors(self, polynomial: Residues) -> list[Residues]:
        if (key := str(polynomial)) not in self._factored:
            long = polynomial.total_degree() > _QUICK_DEGREE
            self._factored[key] = self._job.call(_irreducible_factors, polynomial, long=long)
        return self._factored[key]

    def _solve(self, equations: list[Residues], nonzero: list[Residues], groups: list[list[int]]) -> list[Point]:
        self._spend(_BRANCH_TERMS)
        factored = [[f for f in self._factors(e) if f not in nonzero] for e in _without_common_roots(equations)]
        if not all(factored):
            return []
        irreducible: list[Residues] = []
        for factors in factored:
            irreducible += factors * (len(factors) == 1 and factors[0] not in irreducible)
        pending = [factors for factors in factored if not any(factor in irreducible for factor in factors)]
        if pending:
            first, *later = sorted(pending, key=len)
            known = irreducible + [_product(factors) for factors in later]
            return [p for k, f in enumerate(first) for p in self._solve([*known, f], nonzero + first[:k], groups)]
        groups = [group for group in groups if group]
        if not groups:
            return [Point(field_with(self._context.modulus(), 1), {})]
        zero = self._context.constant(0)
        choice, *_ = *choices(irreducible, groups[0]), Choice(groups[0][0], zero, [], irreducible, 0)
        return self._remove(choice, nonzero, groups)

    def _remove(self, choice: Choice, nonzero: list[Residues], groups: list[list[int]]) -> list[Point]:
        variable, pivot, others, rest, terms = choice
        self._spend(terms)
        lead = coefficients(pivot, variable)[0] if pivot != 0 else self._context.constant(1)
        doubtful = [factor for factor in self._factors(lead) if factor not in nonzero]
        below = [condition for condition in nonzero if degree(condition, variable) <= 0]
        here = [condition for condition in nonzero if degree(condition, variable) > 0]
        long = terms > _QUICK_SYMPY_TERMS and self._resultant is by_sympy
        resultants = [self._job.call(self._resultant, pivot, other, variable, long=long) for other in others]
        remaining = [[v for v in group if v != variable] for group in groups]
        partial = self._solve(rest + resultants, below + doubtful, remaining)
        points = [point for start in partial for point in self._extended(start, choice, here)]
        if doubtful:
            tail = pivot - lead * self._context.gen(variable) ** degree(pivot, variable)
            points += self._solve([*rest, *others, lead, tail], nonzero, groups)
        return points

    def _extended(self, start: Point, choice: Choice, nonzero: list[Residues]) -> list[Point]:
        self._job.checkpoint()
        variable = choice.variable
        if choice.pivot == 0:
            value = start.field(self._job.random.randrange(self._context.modulus()))
            points = [Point(start.field, {**start.values, variable: value}, start.free | {variable}, start.loose)]
        else:
            common = start.restricted(choice.pivot, variable)
            for other in choice.others:
                common = common.gcd(start.restricted(other, variable))
            if common.degree() * start.count > _LARGEST_FIELD or (start.free and common.degree() < 1):
                raise Undecided
            if start.free and common.degree() < degree(choice.pivot, variable):
                start = dataclasses.replace(start, loose=True)
            points = start.with_roots(variable, common)
        kept = [point for point in points if not any(map(point.solves, nonzero))]
        if start.loose and not kept:
            raise Undecided
        return kept

    def _spend(self, terms: int) -> None:
        self._spent += terms
        if terms > _STEP_TERMS or self._spent > _ALL_TERMS:
            raise Undecided


def _irreducible_factors(polynomial: Residues) -> list[Residues]:
    return sorted((factor for factor, _ in polynomial.factor()[1]), key=len)


def _product(factors: list[Residues]) -> Residues:
    return factors[0] * _product(factors[1:]) if factors[1:] else factors[0]


def _without_common_roots(equations: list[Residues]) -> list[Residues]:
    """Polynomials in one and the same variable give way to their gcd, which is far cheaper to factor."""
    univariate: dict[int, Residues] = {}
    others = []
    for equation in equations:
        if len(used := variables_of(equation)) == 1:
            variable = used.pop()
            univariate[variable] = equation.gcd(univariate.get(variable, equation))
        elif equation != 0:
            others.append(equation)
    return [*univariate.values(), *others]
