"""Determinants of matrices of polynomials."""

from collections.abc import Sequence

from algebra.system import Polynomial


def determinant(matrix: Sequence[Sequence[Polynomial]]) -> Polynomial:
    """Bareiss's fraction-free elimination, with the shortest pivot at each step."""
    rows = [list(row) for row in matrix]
    sign, previous = 1, rows[0][0] ** 0
    while len(rows) > 1:
        candidates = [i for i, row in enumerate(rows) if row[0] != 0]
        if not candidates:
            return rows[0][0]
        index = min(candidates, key=lambda i: len(rows[i][0]))
        pivot, *rest = rows.pop(index)
        rows = [[(pivot * entry - row[0] * above) / previous for entry, above in zip(row[1:], rest)] for row in rows]
        sign, previous = sign * (-1) ** index, pivot
    return sign * rows[0][0]
