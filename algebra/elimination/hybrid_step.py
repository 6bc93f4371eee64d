"""The Gröbner-Sylvester hybrid with exact coefficients, as one step of a derivation."""

import dataclasses
import itertools

import flint
import numpy as np
import sympy

from algebra.bases.staircase import dimension_of
from algebra.bases.table import Table
from algebra.elimination.steps import Named, Step
from algebra.errors import CheckFailed
from algebra.ideals.projections import ending_in
from algebra.ideals.reduced_basis import Terms, confirmed_run, exact_rules
from algebra.modular.lanes import WIDTH
from algebra.modular.lifting import lift
from algebra.modular.primes import Block
from algebra.resultants.hybrid import hybrid_leads, hybrid_rows
from algebra.resultants.matrices import Rows
from algebra.rings import Name, System, normalised
from algebra.runtime.job import Job

_QUICK_SIZE = 400


def _characteristic(matrix: np.ndarray, prime: int) -> list[int]:
    return [int(c) for c in flint.nmod_mat(matrix.tolist(), prime).charpoly().coeffs()]


def _dimension(system: System, job: Job) -> int:
    table = Table(system.ring, system.equations)
    return dimension_of(confirmed_run(table, job).leading_monomials, table.variables, job)


class Hybrid:
    """For a system over its field, without parameters. Only `dimension` is known unless it is 0."""

    def __init__(self, system: System, unknown: Name, job: Job) -> None:
        # An inverse enlarges the matrix, so it is added only for a condition that excludes some solution.
        self._needed = [_dimension(system.with_equations(p), job) >= 0 for p in system.nonzero]
        self._system, self._unknown, self._seed = system, unknown, job.seed
        self._table = table = self._table_of(system)
        count = table.variables
        self._run = confirmed_run(table, job)
        self.dimension = dimension_of(self._run.leading_monomials, count, job)
        if self.dimension == 0:
            self._leads = hybrid_leads(self._run.leading_monomials, count)
            self._rules = self._run.rewriting_rules(self._leads)
            self._columns = [lead[:-1] for lead in self._leads]
            self._supports = [self._run.support(rule) for rule in self._rules]
            self._trace = self._run.trace(self._rules)
            self.degree = sum(lead[-1] for lead in self._leads)

    def _table_of(self, system: System) -> Table:
        lean = dataclasses.replace(system, nonzero=tuple(itertools.compress(system.nonzero, self._needed)))
        whole = ending_in(lean, [self._unknown])
        return Table(whole.ring, whole.equations)

    def determinant_for(self, other: System, job: Job) -> flint.fmpq_mpoly:
        """Of a system that differs from this one in its numbers only."""
        table = self._table_of(other)
        if table.supports != self._table.supports:
            raise CheckFailed("a coefficient vanishes at these values")
        return self._determinant(table, job)

    def step(self, job: Job) -> Step:
        system, ring = self._system, self._system.ring
        entries = hybrid_rows([dict.fromkeys(support) for support in self._supports], self._columns)
        pattern = [[max(entry, default=-1) for entry in row] for row in entries]
        polynomial = normalised(ring, self._determinant(self._table, job))
        removed = tuple(unknown for unknown in system.unknowns if unknown != self._unknown)
        degrees = {self._unknown: self.degree}
        sources = tuple(range(1, len(system.equations) + 1))
        kept = (Named(ring, polynomial, len(sources) + 1),)
        bases = [*(1 / ring.expression(p) for p in itertools.compress(system.nonzero, self._needed)), *removed]
        columns = [sympy.Mul(*(base**power for base, power in zip(bases, column))) for column in self._columns]
        kind, size = "Gröbner-Sylvester", len(pattern)
        return Step(ring, kind, removed, sources, size, self._rows, degrees, kept, (), pattern, columns)

    def _determinant(self, table: Table, job: Job) -> flint.fmpq_mpoly:
        """Modulo each prime, as the characteristic polynomial of the matrix's block companion."""
        standard = [(*lead[:-1], k) for lead in self._leads for k in range(lead[-1])]
        number, size = {monomial: index for index, monomial in enumerate(standard)}, len(standard)
        last_rows = [end - 1 for end in itertools.accumulate(lead[-1] for lead in self._leads)]
        # Each row's leading term goes to a spare last place.
        rows = zip(last_rows, self._supports)
        places = [row * size + number[m] if m in number else -1 for row, support in rows for m in support]
        shift = np.eye(size, k=1, dtype=np.int64)
        shift[last_rows] = 0
        trace, field = self._trace, table.field

        def image(block: Block) -> np.ndarray:
            values = trace.replay(table.coefficients.in_lanes(block), block, job).astype(np.int64)
            result = np.zeros((size + 1, WIDTH))
            for lane in np.flatnonzero(block.alive):
                companion = np.append(shift, 0)
                companion[places] = -values[:, lane]
                matrix, prime = companion[:-1].reshape(size, size), int(block.primes[0, lane])
                result[:, lane] = job.call(_characteristic, matrix, prime, long=size > _QUICK_SIZE)
            return block.balanced(result)

        ((numerators, _),) = lift(image, [size + 1], field.minimal_polynomial, trace.work + 20 * size**3, job)
        terms: Terms = {(k,): numerators[k * field.degree : (k + 1) * field.degree] for k in range(size + 1)}
        return self._system.ring.from_coordinates(terms, [self._unknown])

    def _rows(self) -> Rows:
        """The entries are far longer than the determinant's coefficients, so they are lifted on request only."""
        with Job(self._seed) as job:
            polynomials = exact_rules(self._table, self._run, self._rules, job)
        entries = hybrid_rows(polynomials, self._columns)
        restored = self._system.ring.from_coordinates
        return [[restored({(k,): c for k, c in e.items()}, [self._unknown]) for e in row] for row in entries]
