"""Chooses the next variable to remove, and the polynomial that removes it from the others."""

import itertools
import math
from collections.abc import Collection, Iterable, Sequence
from typing import Any, NamedTuple

from algebra.resultants.pairwise import most_terms
from algebra.resultants.points import Point
from algebra.rings import coefficients, degree, variables_of
from algebra.runtime.job import Job

_REHEARSED_ORDERS = 8
_REHEARSED_TERMS = 10_000


class Choice(NamedTuple):
    """`others` hold the variable as `pivot` does, and `rest` do not. `terms` bounds all the resultants together."""

    variable: int
    pivot: Any
    others: list[Any]
    rest: list[Any]
    terms: int


def choices(polynomials: Sequence[Any], variables: Iterable[int]) -> list[Choice]:
    """One for each variable that occurs, the most promising first.

    The pivot has the least degree, since the false solutions that a linear pivot brings split off as factors.
    """
    found = []
    for variable in variables:
        holding = [p for p in polynomials if degree(p, variable) > 0]
        if holding:
            pivot, *others = sorted(holding, key=lambda p: (degree(p, variable), len(variables_of(p)), len(p)))
            rest = [p for p in polynomials if degree(p, variable) <= 0]
            found.append(Choice(variable, pivot, others, rest, sum(most_terms(pivot, g, variable) for g in others)))
    return sorted(found, key=lambda choice: choice.terms)


def rehearsed(polynomials: Sequence[Any], removed: Sequence[int], witnesses: Sequence[Point], job: Job) -> list[int]:
    """The order of removal that keeps the resultants smallest with numbers for the parameters; [] if none is small.

    Of the orders that remove the same variables, only the cheapest goes on.
    """

    def true_part(polynomial: Any) -> Any:
        job.checkpoint()
        if len(variables_of(polynomial)) < 2:
            return polynomial
        factors = [factor for factor, _ in polynomial.factor()[1]]
        true = (f for f in factors if len(factors) == 1 or any(witness.solves(f) for witness in witnesses))
        return math.prod(true, start=polynomial**0)

    states: list[tuple[int, list[int], list[Any]]] = [(0, [], list(polynomials))]
    finished = []
    while states:
        best: dict[frozenset[int], tuple[int, list[int], list[Any]]] = {}
        for cost, order, current in sorted(states, key=lambda state: state[0])[:_REHEARSED_ORDERS]:
            options = choices(current, removed)
            finished += [(cost, order)] * (not options and any(p != 0 for p in current))
            for variable, pivot, others, rest, terms in options:
                if terms <= _REHEARSED_TERMS:
                    resultants = [pivot.resultant(other, variable) for other in others]
                    # A symbolic resultant is the longer, the more coefficients are multiplied in each of its terms.
                    total = cost + sum(len(r) * int(r.total_degree()) ** 2 for r in resultants)
                    if (key := frozenset((*order, variable))) not in best or total < best[key][0]:
                        best[key] = total, [*order, variable], rest + [true_part(r) for r in resultants if r != 0]
        states = list(best.values())
    return min(finished, default=(0, []))[1]


def cancelled(polynomials: Sequence[Any], unknowns: Collection[int]) -> list[Any]:
    """The same solutions, after subtracting equations from one another wherever that lowers degrees.

    Two spheres become a sphere and a plane.
    """

    def weight(polynomial: Any) -> int:
        degrees = polynomial.degrees()
        return sum(max(degrees[v], 0) for v in unknowns)

    current = list(polynomials)
    for i, j in 2 * list(itertools.permutations(range(len(current)), 2)):
        for variable in unknowns:
            f, g = current[i], current[j]
            if 2 <= degree(f, variable) == degree(g, variable):
                lead = coefficients(f, variable)[0]
                if lead.is_constant() and weight(h := g - f * (coefficients(g, variable)[0] / lead)) < weight(g):
                    current[j] = h
    return [polynomial for polynomial in current if polynomial != 0]
