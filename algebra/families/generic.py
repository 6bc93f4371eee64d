"""Shows, for each row, how many solutions it has at most.

A trace is learnt for random parameters. Where it replays, the row's ideal has all the same leading monomials, so no
curve and no extra solution has appeared. A special row, such as one with equal legs, gets a trace of its own, which
then serves the rows that are special in the same way.
"""

import collections
import itertools
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import flint
import numpy as np
import sympy

from algebra.bases.f4 import F4
from algebra.bases.monomials import Order
from algebra.bases.staircase import dimension_of, standard_monomials
from algebra.bases.trace import Trace
from algebra.errors import CheckFailed
from algebra.homotopy.parameters import LEAST_ANGLE, Reduction
from algebra.modular.lanes import PRIME_BITS, WIDTH
from algebra.modular.primes import LEARNING_BITS, Block
from algebra.rings import Coefficients, Monomial, MonomialValues, System, embeddings_of, primitive
from algebra.runtime.job import Job

UNKNOWN = -1
_PRIMES = 2
_SPECIAL_TRACES = 16


class _Field(NamedTuple):
    """`matrix` has the coefficient of each term in the unknowns (a row) and monomial in the parameters (a column)."""

    prime: int
    reduction: Reduction
    matrix: np.ndarray


class _Lesson(NamedTuple):
    """`degree` is UNKNOWN for infinitely many solutions. The terms that are not `occupied` were zero."""

    degree: int
    leads: list[Monomial]
    trace: Trace
    occupied: np.ndarray


class GenericTrace:
    """`degree` counts the general member's solutions with multiplicity; it is None if there are infinitely many."""

    def __init__(self, system: System, circular: np.ndarray, saturated: bool, job: Job) -> None:
        system, self._circular = system.saturated() if saturated else system, circular
        self._unknowns, self._equations = len(system.unknowns), len(system.equations)
        self._terms = Coefficients(system.ring, map(primitive, system.equations))
        # The rows' angles are multiples of one, which the constants' angles may be related to.
        self._constants = *system.ring.constants, *[sympy.exp(sympy.I * LEAST_ANGLE), sympy.I] * bool(circular.any())
        self._own_constants = len(system.ring.constants)
        terms = [(k, monomial) for k, support in enumerate(self._terms.supports) for monomial in support]
        self._powers = MonomialValues((monomial[self._unknowns :] for _, monomial in terms), len(system.parameters))
        self._slots: dict[tuple[int, Monomial], int] = {}
        rows = [self._slots.setdefault((k, monomial[: self._unknowns]), len(self._slots)) for k, monomial in terms]
        self._places = rows, [self._powers.index[monomial[self._unknowns :]] for _, monomial in terms]
        self._learning = [self._field(LEARNING_BITS, job) for _ in range(2)]
        self._checking = [self._field(PRIME_BITS, job) for _ in range(_PRIMES)]
        self._general, again = (self._learn(field, self._random_point(field, job), job) for field in self._learning)
        if self._general.leads != again.leads:
            raise CheckFailed("two primes disagree on the general member")
        self.degree = None if self._general.degree == UNKNOWN else self._general.degree
        self._special = collections.deque[_Lesson](maxlen=_SPECIAL_TRACES)

    @cached_property
    def is_faithful(self) -> bool:
        return embeddings_of(self._constants[: self._own_constants], PRIME_BITS).is_faithful

    def _field(self, bits: int, job: Job) -> _Field:
        prime, residues = embeddings_of(self._constants, bits).draw(job.random)
        constants = [flint.nmod(residue, prime) for residue in residues[: self._own_constants]]
        matrix = np.zeros((len(self._slots), len(self._powers.index)), dtype=np.int64)
        matrix[self._places] = [
            int(c) for terms in self._terms.at(constants, flint.nmod(1, prime)) for c in terms.values()
        ]
        return _Field(prime, Reduction(prime, *residues[self._own_constants :]), matrix)

    def _random_point(self, field: _Field, job: Job) -> list[int]:
        point, prime = [], field.prime
        for is_angle in self._circular:
            t = job.random.randrange(prime)
            scale = pow(1 + t * t, prime - 2, prime)
            point += [(1 - t * t) * scale % prime, 2 * t * scale % prime] if is_angle else [t]
        return point

    def _learn(self, field: _Field, point: Sequence[int], job: Job) -> _Lesson:
        prime, count = field.prime, self._unknowns
        powers = np.array(self._powers.at(point, 1, lambda a, b: a * b % prime))
        residues = (field.matrix * powers % prime).sum(axis=1) % prime
        kept = list(itertools.compress(self._slots, residues))
        supports = [tuple(m for owner, m in kept if owner == k) for k in range(self._equations)]
        run = F4(supports, residues[residues != 0], prime, Order.grevlex(count), job)
        dimension = dimension_of(leads := run.leading_monomials, count, job)
        degree = UNKNOWN if dimension > 0 else 0 if dimension < 0 else len(standard_monomials(leads, count))
        return _Lesson(degree, leads, run.trace(run.basis), residues != 0)

    def fits(self, mantissas: np.ndarray, exponents: np.ndarray, job: Job) -> np.ndarray:
        """Which rows follow the general member's trace."""
        return self._fits(self._general, mantissas, exponents, job)

    def special_degrees(self, mantissas: np.ndarray, exponents: np.ndarray, job: Job) -> np.ndarray:
        """For each row, a limit on its solutions with multiplicity, or UNKNOWN."""
        degrees, pending = np.full(len(mantissas), UNKNOWN), np.arange(len(mantissas))
        known = [self._general, *self._special.copy()]
        while len(pending):
            if is_new := not known:
                field, first = self._learning[0], pending[:1]
                point = [int(x[0]) for x in field.reduction(mantissas[first], exponents[first], self._circular)]
                known.append(self._learn(field, point, job))
                self._special.append(known[0])
            lesson = known.pop()
            fitting = self._fits(lesson, mantissas[pending], exponents[pending], job)
            degrees[pending[fitting]] = lesson.degree
            fitting[0] |= is_new
            pending = pending[~fitting]
        return degrees

    def _fits(self, lesson: _Lesson, mantissas: np.ndarray, exponents: np.ndarray, job: Job) -> np.ndarray:
        """A pivot can vanish by chance, so a row that fails gets a second prime."""
        fitting = np.zeros(len(mantissas), dtype=np.bool_)
        for prime, reduction, matrix in self._checking:
            rows = np.flatnonzero(~fitting)
            if len(rows):
                padded = np.resize(rows, -(-len(rows) // WIDTH) * WIDTH)
                point = reduction(mantissas[padded], exponents[padded], self._circular)
                powers = np.array(self._powers.at(point, np.ones_like(padded), lambda a, b, p=prime: a * b % p))  # type: ignore[misc]
                residues = (matrix @ powers + prime // 2) % prime - prime // 2
                blocks = residues[lesson.occupied].reshape(-1, len(padded) // WIDTH, WIDTH).transpose(1, 0, 2)
                dropped = lesson.trace.dropped_lanes(blocks, Block([(prime, 0)]), job)
                follows = ((dropped[:, None] >> np.arange(WIDTH)) & 1 == 0).ravel()
                fitting[rows] = (follows & ~residues[~lesson.occupied].any(axis=0))[: len(rows)]
        return fitting
