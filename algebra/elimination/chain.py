"""A chain of resultants with symbolic coefficients. Witnesses, which are solutions at random values, guide it.

A factor on which no witness lies is false, and is dropped at once, before it can swell the next step.
"""

import functools
import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from algebra.elimination.abbreviations import written_out
from algebra.elimination.steps import Dropped, Formula, Named, Step
from algebra.ideals.bounds import bounded, checked
from algebra.resultants.matrices import Rows, dixon_rows, first_subresultant, largest_regular_part, sylvester_rows
from algebra.resultants.ordering import Choice, cancelled, choices, rehearsed
from algebra.resultants.pairwise import RESULTANTS, dense_terms, most_terms
from algebra.resultants.points import Point, Undecided
from algebra.resultants.specialising import Specialisation
from algebra.rings import Polynomial, System, coefficients, collected, degree, determinant, normalised, primitive
from algebra.runtime.job import Job

type Factors = list[tuple[Polynomial, int]]
type Factored = tuple[list[int], Factors]

_DIXON_VARIABLES = 4
_DIXON_SIZE = 12


class Case(NamedTuple):
    """The witnesses that took one path: the choices on it, and the polynomials left at its end."""

    witnesses: list[Point]
    path: list[Choice]
    left: list[Polynomial]


def factored(function: Callable[..., Polynomial], *arguments: Any) -> Factored:
    """The degrees and the irreducible factors of the function's value; no degrees for zero."""
    polynomial = checked(function(*arguments))
    if polynomial == 0:
        return [], []
    return [int(d) for d in polynomial.degrees()], [(primitive(f), int(k)) for f, k in polynomial.factor()[1]]


def determinant_terms(rows: Rows) -> int:
    """A bound on the number of terms of the determinant."""
    by_variable = zip(*(zip(*(entry.degrees() for entry in row)) for row in rows))
    degrees = [sum(int(max(0, *in_row)) for in_row in by_row) for by_row in by_variable]
    dense = dense_terms(degrees, sum(max(int(entry.total_degree()) for entry in row) for row in rows))
    return min(dense, functools.reduce(lambda total, row: total * sum(map(len, row)), rows, 1))


class Chain:
    def __init__(self, system: System, modular: Specialisation, method: str, job: Job) -> None:
        self._system, self._ring = system, system.ring
        self._modular, self._method, self._job = modular, method, job
        self.steps: list[Step] = []
        self._order: list[int] = []
        self.named: list[Named] = []
        self.constraints = [self._name(equation) for equation in system.equations]
        shorter = cancelled(system.equations, range(len(system.unknowns)))
        self._start = [self._name(p if p in system.equations else primitive(p)).exact for p in shorter]
        self.combinations = self.named[len(self.constraints) :]

    def run(self, witnesses: list[Point], removed: Sequence[int]) -> list[Case]:
        start = [self.true_factors(equation, witnesses) for equation in self._start]
        if self._method == "dixon" and (factors := self._all_at_once(witnesses, removed)):
            start = [factors]
        elif len(removed) > 1:
            self._order = rehearsed(list(map(self._modular, self._start)), removed, witnesses, self._job)
        return self._split(start, witnesses, [], removed)

    def true_factors(self, polynomial: Polynomial, witnesses: list[Point]) -> list[Polynomial]:
        _, factors = bounded(factored, (checked, polynomial), 20 * len(polynomial), self._job)
        return self._sorted_out(factors, witnesses)[0]

    def formulas(self, case: Case, job: Job) -> list[Formula]:
        """In the order in which they are to be used. They are found on request, and so in a `job` of their own."""
        self._job = job
        formulas = []
        for variable, pivot, others, _, _ in reversed(case.path):
            best = pivot
            for other in others if degree(pivot, variable) > 1 else ():
                pair = pivot, other, variable
                linear = bounded(first_subresultant, pair, most_terms(*pair), self._job)
                factors = self.true_factors(linear, case.witnesses) if degree(linear, variable) == 1 else []
                usable = [f for f in factors if degree(f, variable) == 1]
                if usable and not self._lying_on(coefficients(linear, variable)[0], case.witnesses):
                    best = usable[0]
                    break
            formulas.append(Formula(variable, Named(self._ring, best)))
        return formulas

    def _name(self, polynomial: Polynomial) -> Named:
        known = next((named for named in self.named if named.exact == polynomial), None)
        if known is None:
            self.named.append(known := Named(self._ring, polynomial, len(self.named) + 1))
        return known

    def _lying_on(self, polynomial: Polynomial, witnesses: list[Point]) -> list[Point]:
        residues = self._modular(polynomial)
        return [witness for witness in witnesses if witness.solves(residues)]

    def _sorted_out(self, factors: Factors, witnesses: list[Point]) -> tuple[list[Polynomial], list[Dropped]]:
        """No true factor at all means that the polynomial is zero, if only by the parameters' relations."""
        true, dropped = [], []
        for factor, power in self._job.each(sorted(factors, key=lambda pair: len(pair[0]))):
            residues = self._modular(factor)
            if residues == 0:
                return [], []
            if any(witness.solves(residues) for witness in witnesses):
                true.append(factor)
                power, reason = power - 1, "it repeats a factor that is kept"
            elif self._ring.occurring([factor]).isdisjoint(self._ring.unknowns):
                reason = "it holds no unknown, and is not zero in general"
            elif factor in self._system.nonzero:
                reason = "it is known not to vanish"
            else:
                reason = "it is extraneous: at random values, none of its zeros extends to a solution"
            dropped += [Dropped(Named(self._ring, factor), power, reason)] * (power > 0)
        return true, dropped

    def _split(
        self, lists: list[list[Polynomial]], witnesses: list[Point], path: list[Choice], removed: Sequence[int]
    ) -> list[Case]:
        """Follow each factor with the witnesses on it. Distinct irreducibles have a resultant that is not zero."""
        lists = [factors for factors in lists if factors]
        for index, factors in enumerate(lists):
            if len(factors) > 1:
                cases = []
                for factor in factors:
                    if on_it := self._lying_on(factor, witnesses):
                        cases += self._split([*lists[:index], [factor], *lists[index + 1 :]], on_it, path, removed)
                        witnesses = [witness for witness in witnesses if witness not in on_it]
                return cases
        polynomials = [f for k, (f,) in enumerate(lists) if [f] not in lists[:k]]
        places = {variable: place for place, variable in enumerate(self._order)}
        options = sorted(choices(polynomials, removed), key=lambda choice: places.get(choice.variable, len(places)))
        return self._remove(options[0], witnesses, path, removed) if options else [Case(witnesses, path, polynomials)]

    def _remove(self, choice: Choice, witnesses: list[Point], path: list[Choice], removed: Sequence[int]) -> list[Case]:
        variable, pivot, others, rest, _ = choice
        lead, cases = coefficients(pivot, variable)[0], []
        if special := self._lying_on(lead, witnesses):
            # There the pivot has a lower degree, and its resultants would say too little.
            tail = pivot - lead * pivot.context().gen(variable) ** degree(pivot, variable)
            parts = [self.true_factors(part, special) for part in (lead, tail)]
            cases = self._split([*([p] for p in (*rest, *others)), *parts], special, path, removed)
            witnesses = [witness for witness in witnesses if witness not in special]
        if witnesses:
            resultants = [self._resultant(pivot, other, variable, witnesses) for other in others]
            cases += self._split([*([p] for p in rest), *resultants], witnesses, [*path, choice], removed)
        return cases

    def _resultant(self, f: Polynomial, g: Polynomial, variable: int, witnesses: list[Point]) -> list[Polynomial]:
        self._job.checkpoint(f"resultant {len(self.steps) + 1}: removing {self._system.unknowns[variable]}")
        found = bounded(factored, (RESULTANTS[self._method], f, g, variable), most_terms(f, g, variable), self._job)
        if self._method == "dixon":
            return self._record("Dixon", [variable], [f, g], dixon_rows([f, g], [variable])[0], found, witnesses)
        return self._record("Sylvester", [variable], [f, g], sylvester_rows(f, g, variable), found, witnesses)

    def _all_at_once(self, witnesses: list[Point], removed: Sequence[int]) -> list[Polynomial]:
        """Dixon's resultant, if it applies, is small, and vanishes on every witness."""
        if len(self._start) != len(removed) + 1 or not 1 < len(removed) <= _DIXON_VARIABLES:
            return []
        whole, _ = bounded(dixon_rows, (self._start, removed), determinant_terms([[p] for p in self._start]), self._job)
        rows = largest_regular_part(whole, self._job.random)
        if not 0 < len(rows) <= _DIXON_SIZE:
            return []
        found = bounded(factored, (determinant, rows), determinant_terms(rows), self._job)
        factors, _ = self._sorted_out(found[1], witnesses)
        if not all(any(self._lying_on(factor, [witness]) for factor in factors) for witness in witnesses):
            return []
        return self._record("Dixon", removed, self._start, rows, found, witnesses)

    def _record(
        self,
        kind: str,
        variables: Sequence[int],
        sources: Sequence,
        rows: Rows,
        found: Factored,
        witnesses: list[Point],
    ) -> list[Polynomial]:
        unknowns = self._system.unknowns
        numbers = tuple(self._name(source).number for source in sources)
        true, dropped = self._sorted_out(found[1], witnesses)
        degrees = {unknown: power for unknown, power in zip(unknowns, found[0]) if power > 0}
        removed, kept = tuple(unknowns[v] for v in variables), tuple(map(self._name, true))
        self.steps.append(Step(self._ring, kind, removed, numbers, len(rows), rows.copy, degrees, kept, tuple(dropped)))
        return true

    def finished(self, polynomial: Polynomial, witnesses: list[Point]) -> list[Polynomial]:
        """The true factors, once the abbreviations are written out and the parameters' relations are used."""
        ring = self._ring
        definitions = [(ring.position[name], definition) for name, definition in self._system.definitions.items()]
        powers = [(max(degree(polynomial, v), 0), definition) for v, definition in definitions]
        written = range(len(ring.unknowns) + len(self._system.parameters))
        degrees = [degree(polynomial, v) + sum(k * degree(d, v) for k, d in powers) for v in written]
        terms = dense_terms(degrees, sum(degrees)) if powers else len(polynomial)
        self._job.checkpoint("writing out the result")
        if not powers and ring.reduced(polynomial) == polynomial:
            return [self._tidied(polynomial)]
        relations = [*ring.circles, ring.minimal_polynomial]
        _, factors = bounded(factored, (written_out, polynomial, definitions, relations), terms, self._job)
        return [self._tidied(factor) for factor in self._sorted_out(factors, witnesses)[0]]

    def _tidied(self, polynomial: Polynomial) -> Polynomial:
        """Parameters such as a and 1/a are related, so a coefficient can be zero in disguise and falsify the degree."""
        generators = polynomial.context().gens()
        if not all(parameter.is_Symbol for parameter in self._system.parameters):
            for monomial, coefficient in collected(polynomial, range(len(self._system.unknowns))).items():
                if self._modular(coefficient) == 0:
                    polynomial = polynomial - math.prod((x**k for x, k in zip(generators, monomial)), start=coefficient)
        return normalised(self._ring, polynomial)

    def check(self, factors: Sequence[Polynomial], witnesses: list[Point]) -> None:
        """Over a number field or a circle, a false or a repeated factor can hide in one that looks irreducible."""
        product = math.prod(map(self._modular, factors), start=self._modular.context.constant(1))
        if not all(witness.solves(product) for witness in witnesses):
            raise Undecided
        if any(power > 1 or not any(w.solves(part) for w in witnesses) for part, power in product.factor()[1]):
            raise Undecided
