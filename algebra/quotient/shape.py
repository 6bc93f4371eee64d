"""The lex basis of a system in shape position, read off its representation."""

import numpy as np

from algebra.bases.f4 import F4
from algebra.bases.staircase import dimension_of
from algebra.bases.table import Table
from algebra.errors import TooManySolutions
from algebra.modular.lanes import ALL_LANES, WIDTH
from algebra.modular.primes import Block, random_block
from algebra.quotient.plan import Extension, Plan
from algebra.rings import Monomial, shifted
from algebra.runtime.job import Job


class ShapeBasis:
    """x_i - h_i(t) for each unknown but the last, t, and then f(t). F4 takes far longer to reach it."""

    def __init__(self, plan: Plan, table: Table, job: Job) -> None:
        self._plan, self._table, self._job = plan, table, job
        self.work = plan.work
        one, last = (0,) * table.variables, table.variables - 1
        powers = [shifted(one, last, k) for k in reversed(range(plan.distinct))]
        leads = [*(shifted(one, v) for v in range(last)), shifted(one, last, plan.distinct)]
        self.supports: list[list[Monomial]] = [[lead, *powers] for lead in leads]

    @classmethod
    def of(cls, table: Table, run: F4, job: Job) -> ShapeBasis | None:
        """From a grevlex `run`. None unless the solutions are finite, simple, and told apart by the last unknown."""
        if dimension_of(run.leading_monomials, table.variables, job) != 0:
            return None
        try:
            plan = Plan.for_simple_solutions(Extension(), run, range(table.variables), table.variables, job)
        except TooManySolutions:
            return None
        basis, block = cls(plan, table, job), random_block(table.field.minimal_polynomial, job)
        basis.image(block)
        return None if block.all_dropped else basis

    def image(self, block: Block) -> np.ndarray:
        """The coefficients of the supports' terms."""
        lanes = self._plan.image(self._table, block, self._job)
        if lanes.ring.degree != self._plan.distinct:
            block.dropped = ALL_LANES
            return np.zeros((sum(map(len, self.supports)), WIDTH))
        tails = [part for value in lanes.point[:-1] for part in (np.ones((1, WIDTH)), -value)]
        return np.vstack([*tails, lanes.ring.monic])
