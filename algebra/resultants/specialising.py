"""Gives parameters random values modulo a random prime."""

import functools
import math
from collections.abc import Mapping, Sequence

import flint
import sympy

from algebra.errors import InputError
from algebra.input.expressions import SYMBOL_KINDS
from algebra.modular.primes import learning_prime
from algebra.rings.constants import plain
from algebra.rings.number_field import NumberField
from algebra.rings.polynomials import Polynomial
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


def spelled_out(parameter: sympy.Expr) -> sympy.Expr:
    """With the addition formulas applied, so that only single angles remain."""
    return sympy.expand_trig(plain(parameter))


def constants_in(expression: sympy.Expr) -> set[sympy.Expr]:
    """The irrational numbers that `specialise` must be told about."""
    if expression.is_Rational or isinstance(expression, (*SYMBOL_KINDS, sympy.cos, sympy.sin)):
        return set() if expression.free_symbols or expression.is_Rational else {expression}
    return set().union(*map(constants_in, expression.args)) if expression.free_symbols else {expression}


def specialise(
    unknowns: int, parameters: Sequence[sympy.Expr], constants: Sequence[sympy.Expr], field: NumberField, job: Job
) -> Specialisation:
    """A parameter may be a formula, such as cos(a) or 1/sqrt(a^2 + b^2); the values then agree with one another."""
    formulas = [spelled_out(parameter) for parameter in parameters]
    for _ in range(_DRAWS):
        prime, root = learning_prime(field.minimal_polynomial, job)
        known = {
            constant: sum(
                (c * flint.nmod(root, prime) ** k for k, c in enumerate(element.coeffs())), flint.nmod(0, prime)
            )
            for constant, element in zip(map(plain, constants), field.elements)
        }
        try:
            return Specialisation(unknowns, prime, [*(int(v) for v in _values(formulas, known, prime, job)), root])
        except ZeroDivisionError, flint.utils.flint_exceptions.DomainError:
            job.checkpoint()  # a square root is missing modulo this prime
    raise InputError("parameters", "they hold too many square roots of symbols; give those roots names of their own")


def _values(
    formulas: Sequence[sympy.Expr], known: Mapping[sympy.Expr, flint.nmod], prime: int, job: Job
) -> list[flint.nmod]:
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
