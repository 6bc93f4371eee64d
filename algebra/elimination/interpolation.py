"""The hybrid with a few symbols: its determinant at many exact values, and Newton's interpolation between them.

This finds the eliminant if its leading coefficient is free of the symbols, as is usual for leg lengths.
"""

import dataclasses
import functools
import math
from collections.abc import Callable, Sequence

import sympy

from algebra.elimination.hybrid_step import Hybrid
from algebra.elimination.steps import Named, Step
from algebra.errors import CheckFailed
from algebra.ideals.bounds import TooLarge
from algebra.resultants.matrices import Rows
from algebra.resultants.points import Undecided
from algebra.rings import Name, Polynomial, System, coefficients, normalised
from algebra.runtime.job import Job

type Values = Callable[[Sequence[int]], Polynomial]

# The number of nodes times the cube of the degree.
_MOST_WORK = 2_000_000
_NODES = range(2, 1 << 9)
_CHECKING_NODES = range(1 << 20, 1 << 30)


def can_interpolate(system: System, solutions: int = 0) -> bool:
    count = len(system.parameters)
    plain = all(parameter.is_Symbol for parameter in system.parameters)
    return plain and math.comb(solutions // 2 + count, count) * solutions**3 <= _MOST_WORK


def _no_matrix() -> Rows:
    raise TooLarge("the hybrid's matrix is known for numbers only; its entries in symbols are too large")


class Interpolation:
    def __init__(self, system: System, unknown: Name, job: Job) -> None:
        self._system, self._ring, self._hidden, self._job = system, system.ring, system.ring.position[unknown], job
        self._variables = [system.ring.position[parameter] for parameter in system.parameters]
        self._far = [job.random.choice(_CHECKING_NODES) for _ in self._variables]
        numeric = self._at(self._far)
        self._hybrid, self._restored = Hybrid(numeric, unknown, job), system.ring.taking(numeric.ring.names)
        self.dimension = self._hybrid.dimension
        # A length that enters squared needs half the nodes.
        polynomials = (*system.equations, *system.nonzero)
        self._strides = {v: math.gcd(*(int(m[v]) for p in polynomials for m in p.monoms())) for v in self._variables}

    def step(self, job: Job) -> Step:
        if not can_interpolate(self._system, self._hybrid.degree):
            raise Undecided
        polynomial = self._interpolated(self._value, self._variables)
        far = self._hybrid.step(job)
        if polynomial.subs(dict(zip(self._variables, self._far))) != self._monic(far.kept[0].exact):
            raise CheckFailed("the interpolated polynomial is wrong at fresh values")
        kept = Named(self._ring, normalised(self._ring, polynomial), far.kept[0].number)
        return dataclasses.replace(far, ring=self._ring, rows=_no_matrix, kept=(kept,))

    def _monic(self, polynomial: Polynomial) -> Polynomial:
        return self._restored(polynomial / coefficients(polynomial, self._hidden)[0])

    def _at(self, values: Sequence[int]) -> System:
        return self._system.at(dict(zip(self._system.parameters, map(sympy.Integer, values))))

    def _value(self, values: Sequence[int]) -> Polynomial:
        return self._monic(self._hybrid.determinant_for(self._at(values), self._job))

    def _interpolated(self, function: Values, variables: Sequence[int]) -> Polynomial:
        """Stops at the first node that the polynomial so far predicts. Later differences need fewer inner nodes."""
        if not variables:
            return function(())
        variable, stride = variables[0], self._strides[variables[0]]
        total, basis = self._ring.constant(0), self._ring.constant(1)
        for node in self._job.random.sample(_NODES, min(2 * self._hybrid.degree + 2, len(_NODES))):
            difference = functools.partial(_difference, function, node, total.subs({variable: node}), variables[1:])
            correction = self._interpolated(difference, variables[1:])
            if correction == 0:
                return total
            total += correction * basis / basis.subs({variable: node})
            basis *= self._ring.context.gen(variable) ** stride - node**stride
        raise Undecided


def _difference(function: Values, node: int, known: Polynomial, variables: Sequence, values: Sequence) -> Polynomial:
    return function((node, *values)) - known.subs(dict(zip(variables, values)))
