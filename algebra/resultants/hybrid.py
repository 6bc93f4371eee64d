"""The Gröbner-Sylvester hybrid: a square matrix in the last variable, from a part of a graded Gröbner basis.

The standard monomials are m t^k, with m free of t. For each such m, one polynomial of the ideal rewrites the
first m t^k that is not standard. Read as linear equations in the m, these form a square matrix, and its
determinant has one root for each solution.
"""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import flint

from algebra.bases.f4 import F4
from algebra.bases.monomials import Order
from algebra.bases.staircase import dimension_of, standard_monomials
from algebra.bases.table import Table
from algebra.resultants.points import Point, Undecided, echelon, field_with
from algebra.rings import Monomial, determinant, shifted
from algebra.runtime.job import Job

_MOST_SOLUTIONS = 400
_QUICK_SIZE = 30


def hybrid_leads(leads: Sequence[Monomial], variables: int) -> list[Monomial]:
    """The leading monomials of the matrix's rows. Without their last exponents they are its columns; 1 is last."""
    heights = Counter(monomial[:-1] for monomial in standard_monomials(leads, variables))
    return [(*column, height) for column, height in reversed(heights.items())]


def hybrid_rows(polynomials: Sequence[dict[Monomial, Any]], columns: Sequence[Monomial]) -> list[list[dict[int, Any]]]:
    """Each entry maps powers of the last variable to coefficients."""
    rows = []
    for terms in polynomials:
        row: dict[Monomial, dict[int, Any]] = {column: {} for column in columns}
        for monomial, coefficient in terms.items():
            row[monomial[:-1]][monomial[-1]] = coefficient
        rows.append(list(row.values()))
    return rows


def hybrid_points(table: Table, prime: int, root: int, job: Job) -> list[Point]:
    """The solutions modulo the prime: roots of the determinant, and null vectors. The last variable separates them."""
    count = table.variables
    residues = table.coefficients.modulo(prime, root)
    if not residues.all():
        raise ZeroDivisionError
    run = F4(table.supports, residues, prime, Order.grevlex(count), job)
    dimension = dimension_of(run.leading_monomials, count, job)
    if dimension < 0:
        return []
    if dimension > 0 or len(standard := standard_monomials(run.leading_monomials, count)) > _MOST_SOLUTIONS:
        raise Undecided
    leads = hybrid_leads(run.leading_monomials, count)
    columns = [lead[:-1] for lead in leads]
    units = [shifted((0,) * count, v) for v in range(count - 1)]
    rewritten = [unit for unit in units if unit not in standard]
    rules = [dict(zip(run.support(g), run.coefficients(g).tolist())) for g in run.rewriting_rules(leads + rewritten)]
    context = flint.nmod_mpoly_ctx.get(("v", count), prime, "degrevlex")
    rows, last = hybrid_rows(rules[: len(leads)], columns), context.gen(count - 1)
    matrix = [[sum((c * last**k for k, c in entry.items()), 0 * last) for entry in row] for row in rows]
    # What is not a column is a linear combination of the columns.
    others = zip(rewritten, rules[len(leads) :])
    tails = {unit.index(1): context.from_dict({unit: 1}) - context.from_dict(rule) for unit, rule in others}
    start = Point(field_with(prime, 1), {})
    points = []
    eliminant = job.call(determinant, matrix, long=len(matrix) > _QUICK_SIZE)
    for point in job.each(start.with_roots(count - 1, start.restricted(eliminant, count - 1))):
        reduced = echelon(job.each([point.value(entry) for entry in row] for row in matrix))
        if sorted(reduced) != list(range(len(columns) - 1)):
            raise Undecided
        null = {columns[column]: -row[-1] for column, row in reduced.items()}
        point = point.with_values({unit.index(1): null[unit[:-1]] for unit in units if unit in standard})
        points.append(point.with_values({variable: point.value(tail) for variable, tail in tails.items()}))
    return points
