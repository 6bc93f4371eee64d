"""The matrices of Sylvester and Dixon, over any of FLINT's multivariate polynomial rings."""

import random
from collections.abc import Sequence
from typing import Any

import flint

from algebra.rings import Monomial, coefficients, collected, determinant

Rows = list[list[Any]]

_RANK_PRIME = (1 << 61) - 1


def sylvester_rows(f: Any, g: Any, variable: int, fewer: int = 0) -> Rows:
    """Shifts of f, then of g, highest power first. With `fewer` shifts of each, a subresultant's matrix."""
    a, b, zero = coefficients(f, variable), coefficients(g, variable), f * 0
    shifts = (a, len(b) - 1 - fewer), (b, len(a) - 1 - fewer)
    return [[zero] * k + row + [zero] * (count - 1 - k) for row, count in shifts for k in range(count)]


def first_subresultant(f: Any, g: Any, variable: int) -> Any:
    """The combination of f and g, both of degree 2 or more, that is linear in the variable."""
    generator = f.context().gen(variable)
    return determinant([[*row[:-2], row[-2] * generator + row[-1]] for row in sylvester_rows(f, g, variable, 1)])


def dixon_rows(polynomials: Sequence[Any], variables: Sequence[int]) -> tuple[Rows, list[Monomial]]:
    """Dixon's matrix of n + 1 polynomials in n variables, and its columns' monomials. For n = 1 it is Bézout's."""
    source = polynomials[0].context()
    size, count = source.nvars(), len(variables)
    doubled = source.append_gens(*(f"copy{k}" for k in range(count)))
    images = list(doubled.gens()[:size])
    stages = [[p.compose(*images, ctx=doubled) for p in polynomials]]
    cancellation = [stages[0]]
    for k, variable in enumerate(variables):
        images[variable] = doubled.gen(size + k)
        stages.append([p.compose(*images, ctx=doubled) for p in polynomials])
        step = doubled.gen(variable) - images[variable]
        cancellation.append([(before - after) / step for before, after in zip(*stages[-2:])])
    terms = collected(determinant(cancellation), [*variables, *range(size, size + count)])
    columns, rows = (sorted({m[part] for m in terms}, reverse=True) for part in (slice(count), slice(count, None)))
    back, zero = [*source.gens(), *[source.constant(0)] * count], doubled.constant(0)
    return [[terms.get(column + row, zero).compose(*back, ctx=source) for column in columns] for row in rows], columns


def largest_regular_part(rows: Rows, generator: random.Random) -> Rows:
    """A square submatrix of the largest size whose determinant is not zero (Kapur, Saxena and Yang)."""
    if not rows:
        return []
    point = [generator.randrange(1, 1 << 30) for _ in range(rows[0][0].context().nvars())]
    prime = rows[0][0].context().modulus() if isinstance(rows[0][0], flint.nmod_mpoly) else _RANK_PRIME
    values = flint.nmod_mat([[flint.nmod(entry(*point), prime) for entry in row] for row in rows], prime)

    def pivots(matrix: flint.nmod_mat) -> list[int]:
        echelon, rank = matrix.rref()
        return [next(j for j, entry in enumerate(row) if entry != 0) for row in echelon.tolist()[:rank]]

    columns = pivots(values)
    return [[rows[i][j] for j in columns] for i in pivots(values.transpose())]
