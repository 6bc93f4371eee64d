"""Counts a system's solutions modulo primes, with the true constants and without lifting anything."""

import dataclasses
import functools
import itertools
import math
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import flint
import numpy as np

from algebra import limits
from algebra.bases.ball_replay import replay_in_balls
from algebra.bases.f4 import F4
from algebra.bases.monomials import Order
from algebra.bases.staircase import dimension_of, standard_monomials
from algebra.bases.table import is_large
from algebra.bases.trace import Trace
from algebra.errors import CheckFailed, LimitReached, NeedsPrecision
from algebra.quotient.multiplication import MultiplicationTrace
from algebra.rings import (
    Coefficients,
    Embedding,
    MonomialValues,
    Ratio,
    System,
    conjugate,
    embeddings_of,
    height_bits,
)
from algebra.runtime.job import Job, Work
from algebra.runtime.precision import precision

_LONG_MATRIX = 400
UNDECIDED = (
    "the answer depends on whether some numbers made of the constants are zero, and that could not be decided: "
    "they are too small for balls, and no known identity makes them vanish"
)


def deciding_bits(system: System) -> int:
    """The precision at which a ball that still holds zero ends the work."""
    if embeddings_of(system.ring.constants).is_faithful:
        return limits.PRECISION_BITS
    numbers = (number.height_bits() for equation in system.equations for number in equation.coeffs())
    return limits.DECIDING_BITS + 8 * (height_bits(system.ring.constants) + max(numbers, default=0))


class ModularQuotient:
    """The system's quotient ring in one prime field. `is_kept` marks the terms that do not vanish there."""

    def __init__(
        self, system: System, terms: Coefficients, embedding: Embedding, job: Job, most_entries: float
    ) -> None:
        self._system, self._job, self.prime = system, job, embedding.prime
        self._constants = [flint.nmod(residue, self.prime) for residue in embedding.residues]
        polynomials = self._reduced(terms)
        residues = np.array([int(c) for polynomial in polynomials for c in polynomial.values()], dtype=np.int64)
        supports = [tuple(monomial for monomial, c in polynomial.items() if c != 0) for polynomial in polynomials]
        self.is_kept, order = residues != 0, Order.grevlex(terms.variables)
        self.run = F4(supports, residues[self.is_kept], self.prime, order, job, most_entries)

    def _reduced(self, terms: Coefficients) -> list[dict[Any, flint.nmod]]:
        try:
            return terms.at(self._constants, flint.nmod(1, self.prime))
        except ZeroDivisionError:
            raise CheckFailed("the prime divides a denominator") from None

    @cached_property
    def multiplication(self) -> MultiplicationTrace:
        count = len(self._system.unknowns)
        return MultiplicationTrace(self.run, count, range(count))

    @cached_property
    def _matrices(self) -> list[np.ndarray]:
        recipe = self.multiplication
        forms = recipe.normal_forms(np.concatenate([*map(self.run.coefficients, recipe.rules)]))
        return [forms[rows] for rows in recipe.products.values()]

    def values(self, ratio: Ratio) -> flint.nmod_poly:
        """The squarefree polynomial whose roots are the values of the ratio at the solutions."""
        terms = [{m: int(c) for m, c in part.items()} for part in self._reduced(Coefficients(self._system.ring, ratio))]
        long = self.multiplication.size > _LONG_MATRIX
        return flint.nmod_poly(self._job.call(_values, terms, self._matrices, self.prime, long=long), self.prime)


def _values(ratio: list[dict[Any, int]], entries: list[np.ndarray], prime: int) -> list[int]:
    matrices = [flint.nmod_mat(matrix.tolist(), prime) for matrix in entries]
    monomials = MonomialValues(itertools.chain(*ratio), len(matrices))
    powers = dict(zip(monomials.index, monomials.at(matrices, matrices[0] ** 0)))
    top, bottom = (sum((powers[m] * c for m, c in terms.items()), matrices[0] * 0) for terms in ratio)
    try:
        polynomial = (top if bottom == powers[(0,) * len(matrices)] else bottom.solve(top)).charpoly()
    except ZeroDivisionError:
        raise CheckFailed("a denominator vanishes modulo the prime") from None
    return [*map(int, (polynomial // polynomial.gcd(polynomial.derivative())).coeffs())]


class Census:
    """Of all solutions of the equations: `nonzero` counts only if the system was saturated. Two primes agree on it.

    A matrix with more than `most_entries` raises OverBudget.
    """

    def __init__(self, system: System, job: Job, most_entries: float = math.inf) -> None:
        self.system, self._job = dataclasses.replace(system, outputs={}, square=(), nonzero=()), job
        self._terms, self._embeddings = (
            Coefficients(system.ring, system.equations),
            embeddings_of(system.ring.constants),
        )
        embeddings = [self._embeddings.draw(job.random) for _ in range(2)]
        quotient = functools.partial(ModularQuotient, system, self._terms, job=job, most_entries=most_entries)
        in_threads = is_large(self._terms.supports, self._terms.variables)
        self._quotients = [*(job.map(quotient, embeddings, Work.KERNELS) if in_threads else map(quotient, embeddings))]
        self.quotient = self._quotients[0]
        self._leads = self._agreed([quotient.run.leading_monomials for quotient in self._quotients])
        self.dimension = dimension_of(self._leads, self._terms.variables, job)

    @staticmethod
    def _agreed[T](answers: Sequence[T]) -> T:
        if answers[0] != answers[1]:
            raise CheckFailed("two primes disagree on the count")
        return answers[0]

    @cached_property
    def degree(self) -> int:
        """The number of solutions with multiplicity, of which there must be finitely many."""
        return (
            0 if self.dimension else len(standard_monomials(self._leads, self._terms.variables, limits.PATH_SOLUTIONS))
        )

    @cached_property
    def distinct(self) -> int:
        if self.degree < 2:
            return self.degree
        ring = self.system.ring
        form = sum(self._job.random.getrandbits(60) * ring[unknown] for unknown in ring.unknowns)
        return self.count_values(Ratio(form, ring.constant(1)))

    def count_values(self, ratio: Ratio) -> int:
        return self._agreed([quotient.values(ratio).degree() for quotient in self._job.each(self._quotients)])

    def count_conjugate_values(self, ratio: Ratio) -> int:
        """How many of the ratio's distinct values are the conjugate of one of them."""
        constants = self.system.ring.constants
        embeddings, counts = embeddings_of((*constants, *map(conjugate, constants))), []
        for _ in range(2):
            prime, residues = embeddings.draw(self._job.random)
            halves = (Embedding(prime, half) for half in (residues[: len(constants)], residues[len(constants) :]))
            own, mirrored = (ModularQuotient(self.system, self._terms, h, self._job, math.inf) for h in halves)
            self._agreed([own.run.leading_monomials, self._leads])
            self._agreed([mirrored.run.leading_monomials, self._leads])
            counts.append(own.values(ratio).gcd(mirrored.values(ratio)).degree())
        return self._agreed(counts)

    def in_balls[T](self, trace: Trace, finish: Callable[[np.ndarray], T], bits: int) -> tuple[T, int]:
        """What `finish` makes of the trace's outputs for the true constants, and the precision that this took."""
        most = max(deciding_bits(self.system), bits)
        while bits <= most:
            try:
                with precision(bits):
                    balls = (c for terms in self._terms.balls(self.system.ring.is_real) for c in terms.values())
                    kept = [*itertools.compress(balls, self.quotient.is_kept)]
                    return finish(replay_in_balls(trace, kept, self._job)), bits
            except NeedsPrecision:
                bits *= 2
        raise LimitReached(UNDECIDED)

    def confirmed_dimension(self) -> int:
        """Also where the constants might obey an identity that the prime fields do not."""
        if not self._embeddings.is_faithful and self._leads:
            self.in_balls(self.quotient.run.trace(self.quotient.run.basis), len, 256)
        return self.dimension
