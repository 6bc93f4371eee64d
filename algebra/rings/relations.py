"""Integer relations among numbers, by lattice reduction."""

import math
from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import NamedTuple

import flint

from algebra.runtime.precision import precision

_BITS_FOR_A_NUMBER = 48
_LARGEST_COEFFICIENT = 1 << 28
# Angles that differ by whole degrees count as closely related.
_DEGREES = 360


def likely_relations(values: Callable[[], Sequence[flint.acb]], count: int, spare_bits: int) -> list[list[int]]:
    """A basis of the short rows of integers whose products with the values seem to be zero. Nothing is proved."""
    bits = _BITS_FOR_A_NUMBER * count + spare_bits + 64
    with precision(3 * bits):
        balls = values()
        if not all(value.is_finite() for value in balls):
            return []
        scaled = [[(part.mid() * 2**bits).floor().mid().unique_fmpz() for part in (z.real, z.imag)] for z in balls]
        lattice = flint.fmpz_mat([[*(int(i == j) for j in range(count)), *parts] for i, parts in enumerate(scaled)])
        rows = ([*map(int, row[:count])] for row in lattice.lll().tolist())
        short = (row for row in rows if max(map(abs, row)) < _LARGEST_COEFFICIENT)
        return [row for row in short if sum(map(flint.acb.__mul__, balls, row), flint.acb()).contains(0)]


def by_last_term(relations: Sequence[Sequence[int]]) -> dict[int, list[int]]:
    """The same lattice, with one row that ends at each place where any does. Its last entry is the least positive."""
    reduced = flint.fmpz_mat([row[::-1] for row in relations]).hnf().tolist() if relations else []
    rows = ([*map(int, row[::-1])] for row in reduced if any(row))
    return {max(k for k, entry in enumerate(row) if entry): row for row in rows}


class SplitTurn(NamedTuple):
    """A fraction of a full turn, as one of small order plus whole multiples of some angles that count as free."""

    torsion: Fraction
    multiples: Sequence[int]


def split_turns(turns: Sequence[Fraction], largest_order: int) -> list[SplitTurn]:
    """Every relation among the turns survives if their common order is small enough. Otherwise the shortest do."""
    order, count = math.lcm(*(turn.denominator for turn in turns)), len(turns)
    if order <= largest_order:
        return [SplitTurn(turn, ()) for turn in turns]
    weight = order << count
    rows = [
        [*(int(i == j) for j in range(count)), int(turn * _DEGREES * order) * weight] for i, turn in enumerate(turns)
    ]
    reduced = flint.fmpz_mat([*rows, [*[0] * count, order * weight]]).lll().tolist()
    kept: list[list[int]] = []
    best = [SplitTurn(Fraction(), [int(i == j) for j in range(count)]) for i in range(count)]
    for relation in sorted(([*map(int, row[:-1])] for row in reduced if not row[-1]), key=lambda row: math.hypot(*row)):
        split = _obeying([*kept, relation], turns)
        if math.lcm(*(turn.torsion.denominator for turn in split)) <= largest_order:
            kept, best = [*kept, relation], split
    return best


def _obeying(relations: list[list[int]], turns: Sequence[Fraction]) -> list[SplitTurn]:
    """The general turns for which the relations have the same values as for these."""
    rank, places = len(relations), range(len(turns))
    _, basis = flint.fmpz_mat(relations).transpose().hnf(transform=True)
    # The rows of `basis` after the first `rank` span what the relations send to zero.
    rows, inverse = [[*map(int, row)] for row in basis.tolist()], basis.inv()
    shares = [sum(turns[j] * int(inverse[j, k]) for j in places) for k in range(rank)]
    return [
        SplitTurn(Fraction(sum(share * row[j] for share, row in zip(shares, rows))), [row[j] for row in rows[rank:]])
        for j in places
    ]
