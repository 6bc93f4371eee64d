"""The Gröbner-Sylvester hybrid with exact coefficients, as one step of a derivation."""

import dataclasses
import itertools
from collections.abc import Sequence

import flint
import numpy as np
import sympy

from algebra.bases.staircase import dimension_of
from algebra.bases.table import Table
from algebra.elimination.setting import Setting
from algebra.elimination.steps import Named, Step
from algebra.errors import CheckFailed
from algebra.ideals.projections import restored, saturated
from algebra.ideals.reduced_basis import Terms, confirmed_run, exact_rules
from algebra.modular.lanes import WIDTH
from algebra.modular.lifting import lift
from algebra.modular.primes import Block
from algebra.resultants.hybrid import hybrid_leads, hybrid_rows
from algebra.resultants.matrices import Rows
from algebra.rings.polynomials import as_expression
from algebra.runtime.job import Job


def _dimension(equations: Sequence[flint.fmpq_mpoly], setting: Setting, job: Job) -> int:
    count = len(setting.unknowns)
    return dimension_of(confirmed_run(Table(equations, count, setting.field), job).leading_monomials, count, job)


class Hybrid:
    """For a setting without parameters. Only `dimension` is known unless it is 0."""

    def __init__(self, setting: Setting, hidden: int, job: Job) -> None:
        # An inverse enlarges the matrix, so it is added only for a condition that excludes some solution.
        self._needed = [_dimension([*setting.equations, p], setting, job) >= 0 for p in setting.nonzero]
        setting = self._lean(setting)
        self._setting, self._hidden, self._seed = setting, hidden, job.seed
        self._order = [*(v for v in range(len(setting.unknowns)) if v != hidden), hidden]
        self._table = table = self._table_of(setting)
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

    def _lean(self, setting: Setting) -> Setting:
        return dataclasses.replace(setting, nonzero=tuple(itertools.compress(setting.nonzero, self._needed)))

    def _table_of(self, setting: Setting) -> Table:
        return Table(saturated(setting, self._order), len(setting.nonzero) + len(self._order), setting.field)

    def determinant_for(self, other: Setting, job: Job) -> flint.fmpq_mpoly:
        """Of a system that differs from this one in its numbers only."""
        table = self._table_of(self._lean(other))
        if table.supports != self._table.supports:
            raise CheckFailed("a coefficient vanishes at these values")
        return self._determinant(table, job)

    def step(self, job: Job) -> Step:
        setting = self._setting
        entries = hybrid_rows([dict.fromkeys(support) for support in self._supports], self._columns)
        pattern = [[max(entry, default=-1) for entry in row] for row in entries]
        polynomial = setting.normalised(self._determinant(self._table, job))
        removed = tuple(setting.unknowns[v] for v in self._order[:-1])
        degrees = {setting.unknowns[self._hidden]: self.degree}
        sources = tuple(range(1, len(setting.equations) + 1))
        kept = (Named(setting, polynomial, len(sources) + 1),)
        bases = [*(1 / as_expression(condition, setting.symbols) for condition in setting.nonzero), *removed]
        columns = [sympy.Mul(*(base**power for base, power in zip(bases, column))) for column in self._columns]
        kind, size = "Gröbner-Sylvester", len(pattern)
        return Step(setting, kind, removed, sources, size, self._rows, degrees, kept, (), pattern, columns)

    def _determinant(self, table: Table, job: Job) -> flint.fmpq_mpoly:
        """Modulo each prime, as the characteristic polynomial of the matrix's block companion."""
        standard = [(*lead[:-1], k) for lead in self._leads for k in range(lead[-1])]
        number, size = {monomial: index for index, monomial in enumerate(standard)}, len(standard)
        last_rows = [end - 1 for end in itertools.accumulate(lead[-1] for lead in self._leads)]
        # Each row's leading term goes to a spare last place.
        places = [
            row * size + number[m] if m in number else -1
            for row, support in zip(last_rows, self._supports)
            for m in support
        ]
        shift = np.eye(size, k=1, dtype=np.int64)
        shift[last_rows] = 0
        trace, field = self._trace, self._setting.field

        def image(block: Block) -> np.ndarray:
            values = trace.replay(table.coefficients.in_lanes(block), block, job).astype(np.int64)
            result = np.zeros((size + 1, WIDTH))
            for lane in np.flatnonzero(block.alive):
                job.checkpoint()
                companion = np.append(shift, 0)
                companion[places] = -values[:, lane]
                matrix = flint.nmod_mat(size, size, companion[:-1].tolist(), int(block.primes[0, lane]))
                result[:, lane] = [int(c) for c in matrix.charpoly().coeffs()]
            return block.balanced(result)

        ((numerators, _),) = lift(image, [size + 1], field.minimal_polynomial, trace.work + 20 * size**3, job)
        terms: Terms = {(k,): numerators[k * field.degree : (k + 1) * field.degree] for k in range(size + 1)}
        return restored(terms, self._setting, [self._hidden])

    def _rows(self) -> Rows:
        """The entries are far longer than the determinant's coefficients, so they are lifted on request only."""
        with Job(self._seed) as job:
            polynomials = exact_rules(self._table, self._run, self._rules, job)
        entries = hybrid_rows(polynomials, self._columns)
        return [
            [restored({(k,): c for k, c in e.items()}, self._setting, [self._hidden]) for e in row] for row in entries
        ]
