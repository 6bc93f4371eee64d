"""Shows, for each row, that it has no more solutions than the family's general member.

A trace is learnt for random parameters. Where it replays, the row's ideal has all the same leading
monomials, so no curve and no extra solution has appeared.
"""

import itertools
from collections.abc import Sequence

import numpy as np

from algebra.bases.f4 import F4
from algebra.bases.monomials import Order
from algebra.bases.staircase import dimension_of, standard_monomials
from algebra.errors import CheckFailed
from algebra.homotopy.parameters import Reduction
from algebra.modular.lanes import PRIME_BITS, WIDTH
from algebra.modular.primes import Block, learning_prime, split_primes
from algebra.quotient.plan import Extension
from algebra.rings import Monomial, MonomialValues, System
from algebra.runtime.job import Job

_PRIMES = 2


class GenericTrace:
    """`degree` counts the general member's solutions with multiplicity; it is None if there are infinitely many."""

    def __init__(self, system: System, circular: np.ndarray, saturated: bool, job: Job) -> None:
        self._circular, field, count = circular, system.field, len(system.parameters)
        table = self._table = Extension(saturated).apply(system.over(field))
        unknowns = table.variables - count
        terms = [(k, monomial) for k, support in enumerate(table.supports) for monomial in support]
        self._powers = MonomialValues((monomial[unknowns:] for _, monomial in terms), count)
        slots: dict[tuple[int, Monomial], int] = {}
        rows = [slots.setdefault((k, monomial[:unknowns]), len(slots)) for k, monomial in terms]
        self._places = rows, [self._powers.index[monomial[unknowns:]] for _, monomial in terms]
        self._shape = len(slots), len(self._powers.index)
        runs = [self._learn(list(slots), unknowns, job) for _ in range(2)]
        (run, self._occupied), leads = runs[0], runs[0][0].leading_monomials
        if leads != runs[1][0].leading_monomials:
            raise CheckFailed("two primes disagree on the general member")
        dimension = dimension_of(leads, unknowns, job)
        self.degree = None if dimension > 0 else 0 if dimension < 0 else len(standard_monomials(leads, unknowns))
        self._trace = run.trace(run.basis)
        primes = (p for p in split_primes(field.minimal_polynomial, PRIME_BITS, job) if p.prime % 4 == 1)
        self._checks = [
            (prime, Reduction(prime, job.random.randrange(2, prime)), self._matrix(prime, roots[0])[self._occupied])
            for _, (prime, roots) in zip(range(_PRIMES), primes)
        ]

    def _matrix(self, prime: int, root: int) -> np.ndarray:
        """The coefficient of each term in the unknowns (a row) and monomial in the parameters (a column)."""
        matrix = np.zeros(self._shape, dtype=np.int64)
        matrix[self._places] = self._table.coefficients.modulo(prime, root)
        return matrix

    def _learn(self, slots: Sequence[tuple[int, Monomial]], unknowns: int, job: Job) -> tuple[F4, np.ndarray]:
        prime, root = learning_prime(self._table.field.minimal_polynomial, job)
        point = []
        for is_angle in self._circular:
            t = job.random.randrange(prime)
            scale = pow(1 + t * t, prime - 2, prime)
            point += [(1 - t * t) * scale % prime, 2 * t * scale % prime] if is_angle else [t]
        powers = np.array(self._powers.at(point, 1, lambda a, b: a * b % prime))
        residues = (self._matrix(prime, root) * powers % prime).sum(axis=1) % prime
        kept = list(itertools.compress(slots, residues))
        supports = [tuple(m for owner, m in kept if owner == k) for k in range(len(self._table.supports))]
        return F4(supports, residues[residues != 0], prime, Order.grevlex(unknowns), job), residues != 0

    def fits(self, mantissas: np.ndarray, exponents: np.ndarray, job: Job) -> np.ndarray:
        """Which rows follow the trace. A pivot can vanish by chance, so a row that fails gets a second prime."""
        fitting = np.zeros(len(mantissas), dtype=np.bool_)
        for prime, reduction, matrix in self._checks:
            rows = np.flatnonzero(~fitting)
            if len(rows):
                padded = np.resize(rows, -(-len(rows) // WIDTH) * WIDTH)
                point = reduction(mantissas[padded], exponents[padded], self._circular)
                powers = np.array(self._powers.at(point, np.ones_like(padded), lambda a, b, p=prime: a * b % p))  # type: ignore[misc]
                residues = (matrix @ powers + prime // 2) % prime - prime // 2
                blocks = residues.reshape(len(matrix), -1, WIDTH).transpose(1, 0, 2)
                dropped = self._trace.dropped_lanes(blocks, Block([(prime, 0)]), job)
                fitting[rows] = ((dropped[:, None] >> np.arange(WIDTH)) & 1 == 0).ravel()[: len(rows)]
        return fitting
