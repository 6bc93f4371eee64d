"""Gives parameters random values modulo a random prime, and finds the solutions there."""

import functools
import math
from collections.abc import Collection, Mapping, Sequence

import flint
import sympy

from algebra.errors import InputError
from algebra.input.expressions import SYMBOL_KINDS
from algebra.modular.primes import learning_prime
from algebra.resultants.backsubstitution import BackSubstitution
from algebra.resultants.points import Point
from algebra.rings import Polynomial, Role, System, field_of, plain, primitive
from algebra.runtime.job import Job

_DRAWS = 2000


class Specialisation:
    """Maps polynomials in (unknowns, parameters, theta) to polynomials modulo `prime` in the unknowns alone."""

    def __init__(self, unknowns: int, prime: int, values: Sequence[int]) -> None:
        self.prime = prime
        self.context = flint.nmod_mpoly_ctx.get(("v", unknowns), prime, "degrevlex")
        self._whole = flint.nmod_mpoly_ctx.get(("v", unknowns + len(values)), prime, "degrevlex")
        self._images = [*self.context.gens(), *map(self.context.constant, values)]
        self.values = list(values)

    def __call__(self, polynomial: Polynomial) -> flint.nmod_mpoly:
        terms = {monomial: int(flint.nmod(c, self.prime)) for monomial, c in polynomial.terms()}
        return self._whole.from_dict(terms).compose(*self._images, ctx=self.context)


def _spelled_out(parameter: sympy.Expr) -> sympy.Expr:
    """With the addition formulas applied, so that only single angles remain."""
    return sympy.expand_trig(plain(parameter))


def _constants_in(expression: sympy.Expr) -> set[sympy.Expr]:
    if expression.is_Rational or isinstance(expression, (*SYMBOL_KINDS, sympy.cos, sympy.sin)):
        return set() if expression.free_symbols or expression.is_Rational else {expression}
    return set().union(*map(_constants_in, expression.args)) if expression.free_symbols else {expression}


def over_its_field(system: System) -> System:
    """The system as symbolic elimination takes it: primitive polynomials over a field that also holds the numbers
    inside the parameters' formulas. What only the outputs need is left out."""
    needed = {*system.unknowns, *system.ring.occurring([*system.equations, *system.nonzero])}
    ring = system.ring.without(set(system.ring.names) - needed)
    inner = {c for parameter in ring.having(Role.PARAMETER) for c in _constants_in(_spelled_out(parameter))}
    ring = ring.over(field_of((*ring.constants, *sorted(inner - set(map(plain, ring.constants)), key=str))))
    take = ring.taking(system.ring.names)
    equations, nonzero = ([primitive(ring.reduced(take(p))) for p in ps] for ps in (system.equations, system.nonzero))
    return System(ring, tuple(filter(None, equations)), nonzero=tuple(nonzero))


def witnesses(system: System, modular: Specialisation, job: Job, kept: Collection[int] = ()) -> list[Point]:
    """The solutions at those random values. The `kept` unknowns are solved for first."""
    job.checkpoint("back-substitution at random values")
    equations, nonzero = ([modular(p) for p in group] for group in (system.equations, system.nonzero))
    removed = [v for v in range(len(system.unknowns)) if v not in kept]
    return BackSubstitution(modular.context, job).points(equations, nonzero, removed, kept)


def specialised(system: System, job: Job) -> Specialisation:
    """A parameter may be a formula, such as cos(a) or 1/sqrt(a^2 + b^2); the values then agree with one another."""
    formulas, field, count = list(map(_spelled_out, system.parameters)), system.field, len(system.unknowns)
    for _ in range(_DRAWS):
        prime, root = learning_prime(field.minimal_polynomial, job)
        images = (flint.nmod_poly(e.numer(), prime)(root) / e.denom() for e in field.elements)
        known = dict(zip(map(plain, field.constants), images))
        try:
            values = [int(value) for value in _values(formulas, known, prime, job)]
        except ZeroDivisionError, flint.utils.flint_exceptions.DomainError:
            job.checkpoint()  # a square root is missing modulo this prime
            continue
        blank = Specialisation(count, prime, [*values, *[0] * len(system.definitions), root])
        values += [int(blank(definition)(*[0] * count)) for definition in system.definitions.values()]
        return Specialisation(count, prime, [*values, root])
    raise InputError("parameters", "they hold too many square roots of symbols; give those roots names of their own")


def _values(formulas: list[sympy.Expr], known: Mapping, prime: int, job: Job) -> list[flint.nmod]:
    @functools.cache
    def drawn(_: object) -> flint.nmod:
        return flint.nmod(job.random.randrange(1, prime), prime)

    @functools.cache
    def value(formula: sympy.Expr) -> flint.nmod:
        if formula.is_Rational:
            return flint.nmod(formula.p, prime) / formula.q
        if formula in known:
            return known[formula]
        if formula.is_Add or formula.is_Mul:
            return (sum if formula.is_Add else math.prod)(map(value, formula.args))
        if formula.is_Pow and formula.exp.is_Rational and formula.exp.q <= 2:
            return (value(formula.base).sqrt() if formula.exp.q == 2 else value(formula.base)) ** formula.exp.p
        if isinstance(formula, sympy.cos | sympy.sin):
            t = drawn(("half angle", formula.args[0]))
            return (1 - t * t if isinstance(formula, sympy.cos) else 2 * t) / (1 + t * t)
        if isinstance(formula, sympy.Abs):
            return value(formula.args[0] ** 2).sqrt()
        return drawn(formula)

    return [value(formula) for formula in formulas]
