"""Reduced Gröbner bases with exact coefficients."""

import flint
import numpy as np

from algebra.bases.f4 import Monomial
from algebra.bases.monomials import Order
from algebra.bases.table import Table
from algebra.errors import CheckFailed
from algebra.modular.lifting import lift
from algebra.modular.primes import Block
from algebra.runtime.job import Job

Terms = dict[Monomial, list[flint.fmpq]]


def reduced_basis(table: Table, order: Order, job: Job, eliminated: int = 0) -> list[Terms]:
    """Monic, largest leading monomial first; a coefficient is its coordinates in 1, theta, ...

    Only the polynomials free of the first `eliminated` variables are lifted.
    """
    run = table.full_run(job, order)
    leads = run.leading_monomials
    if table.full_run(job, order).leading_monomials != leads:
        raise CheckFailed("two primes disagree on the Gröbner basis")
    rules = run.rewriting_rules([lead for lead in leads if not any(lead[:eliminated])])
    supports = [run.support(rule) for rule in rules]
    trace = run.trace(rules)

    def image(block: Block) -> np.ndarray:
        return trace.replay(table.coefficients.in_lanes(block), block, job)

    degree = table.field.degree
    lifted = lift(image, [len(support) for support in supports], table.field.minimal_polynomial, trace.work, job)
    basis = []
    for support, (numerators, denominator) in zip(supports, lifted):
        terms = {}
        for k, monomial in enumerate(support):
            job.checkpoint()
            terms[monomial] = [flint.fmpq(part, denominator) for part in numerators[k * degree : (k + 1) * degree]]
        basis.append(terms)
    return basis
