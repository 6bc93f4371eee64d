"""Questions about the solutions' values that no ball can answer: which are exactly zero, and which exactly real."""

import functools
from collections.abc import Callable, Collection, Sequence
from functools import cached_property
from typing import Protocol

import flint

from algebra import limits
from algebra.bases.table import Table
from algebra.errors import CheckFailed
from algebra.quotient.census import Census, deciding_bits
from algebra.quotient.representation import Representation
from algebra.rings import FieldPolynomial, Ratio, Ring, System, field_of
from algebra.roots.disjointness import meeting_boxes
from algebra.roots.isolation import Roots
from algebra.runtime.job import Job

# The numbers of some quantities.
type Pattern = tuple[int, ...]

_LONG_GCD_BITS = 20_000_000
_MOST_PATTERNS = 32


class Facts(Protocol):
    # Whether the reality of one value depends on the balls of all.
    compares_all: bool

    @property
    def deciding_bits(self) -> int:
        """The precision beyond which more is of no use."""

    def zeros(self, patterns: Collection[Pattern]) -> dict[Pattern, int]:
        """For these patterns or for their single quantities: at how many solutions all of a pattern is zero."""

    def is_real(self, quantity: int, value: flint.acb, values: Callable[[], list[flint.acb]]) -> bool | None:
        """Of one of the quantity's `values` at all solutions. None if the balls are too wide."""


def _singles(patterns: Collection[Pattern]) -> list[Pattern]:
    return [(quantity,) for quantity in sorted(set().union(*patterns))]


class RepresentedFacts:
    """Read off an exact representation."""

    compares_all, deciding_bits = False, limits.PRECISION_BITS

    def __init__(self, ring: Ring, ratios: Sequence[Ratio], representation: Representation, job: Job) -> None:
        self._ring, self._ratios, self._representation, self._job = ring, ratios, representation, job
        self._zeros: dict[Pattern, int] = {}
        self._roots: dict[int, Roots] = {}

    def zeros(self, patterns: Collection[Pattern]) -> dict[Pattern, int]:
        if new := [single for single in _singles(patterns) if single not in self._zeros]:
            table = Table.of(self._ring, [self._ratios[q].numerator for (q,) in new], self._representation.field)
            self._zeros.update(zip(new, self._representation.count_zeros(table, self._job)))
        return self._zeros

    def is_real(self, quantity: int, value: flint.acb, values: Callable[[], list[flint.acb]]) -> bool | None:
        """Finds the value among the roots of its integer polynomial."""
        if quantity not in self._roots:
            table = Table.of(self._ring, self._ratios[quantity], self._representation.field)
            eliminant = self._representation.eliminant(table, self._job)
            long = eliminant.bits * eliminant.degree * eliminant.field.degree**2 > _LONG_GCD_BITS
            squarefree = self._job.call(_squarefree_norm, eliminant, long=long)
            self._roots[quantity] = Roots(FieldPolynomial([squarefree], field_of(())), self._job)
        images = value, value.conjugate()
        kinds = {not root.mirrored for root in self._roots[quantity].all if any(map(root.region.overlaps, images))}
        return kinds.pop() if len(kinds) == 1 else None


def _squarefree_norm(polynomial: FieldPolynomial) -> flint.fmpz_poly:
    norm, _ = polynomial.norm_and_cofactor()
    return norm // norm.gcd(norm.derivative())


class CountedFacts:
    """Counted modulo primes, for a system that has just the solutions in question, and may have more unknowns."""

    compares_all = True

    def __init__(self, ring: Ring, ratios: Sequence[Ratio], system: System, are_simple: bool, job: Job) -> None:
        self._take, self._ratios = system.ring.taking(ring.names), ratios
        self._system, self._are_simple, self._job = system, are_simple, job
        self._zeros, self._values = functools.cache(self._count_zeros), functools.cache(self._count_values)

    @cached_property
    def deciding_bits(self) -> int:
        return deciding_bits(self._system)

    def zeros(self, patterns: Collection[Pattern]) -> dict[Pattern, int]:
        """The more quantities are zero together, the quicker they are counted."""
        asked = sorted(patterns) if len(patterns) <= _MOST_PATTERNS else _singles(patterns)
        return {pattern: self._zeros(pattern) for pattern in asked}

    def _count_zeros(self, pattern: Pattern) -> int:
        numerators = (self._take(self._ratios[quantity].numerator) for quantity in pattern)
        census = Census(self._system.with_equations(*numerators), self._job)
        if census.dimension > 0:
            raise CheckFailed("there are infinitely many solutions beside the isolated ones")
        return census.degree if self._are_simple else census.distinct

    @cached_property
    def _census(self) -> Census:
        return Census(self._system, self._job)

    def _count_values(self, quantity: int) -> tuple[int, int]:
        ratio = Ratio(*map(self._take, self._ratios[quantity]))
        return self._census.count_values(ratio), self._census.count_conjugate_values(ratio)

    def is_real(self, quantity: int, value: flint.acb, values: Callable[[], list[flint.acb]]) -> bool | None:
        """Once the balls show each distinct value apart, and just those that have a conjugate among them, a value
        that meets no other's mirror image is its own."""
        distinct, paired = self._values(quantity)
        balls = values()
        labels = [*range(len(balls))]
        meeting = sorted(map(sorted, meeting_boxes([[ball] for ball in balls])))
        for first, second in meeting:
            labels[second] = labels[first]
        if len(set(labels)) != distinct or any(labels[first] != labels[second] for first, second in meeting):
            return None
        mirrored = meeting_boxes([[ball] for ball in (*balls, *(ball.conjugate(exact=True) for ball in balls))])
        across = (pair for pair in map(sorted, mirrored) if pair[0] < len(balls) <= pair[1])
        return len({(labels[first], labels[second - len(balls)]) for first, second in across}) == paired or None


class NoFacts:
    """For a real system that is too large to count modulo a prime."""

    compares_all, deciding_bits = False, limits.DECIDING_BITS

    def zeros(self, patterns: Collection[Pattern]) -> dict[Pattern, int]:
        return {}

    def is_real(self, quantity: int, value: flint.acb, values: Callable[[], list[flint.acb]]) -> bool | None:
        return None
