"""Proved enclosures of the solutions, made tighter until they settle every question about them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import flint

from algebra import limits
from algebra.certify.facts import Facts
from algebra.certify.quantities import Quantities
from algebra.errors import LimitReached
from algebra.quotient.census import UNDECIDED
from algebra.roots.disjointness import meeting_boxes
from algebra.runtime.job import Job
from algebra.runtime.precision import Ball, magnitude, precision

GUARD_BITS = 40
_GROUP = 4


@dataclass
class Enclosure:
    """`origin` is what the route knows the solution by. A `mirrored` one stands for its conjugate too.

    `values` has a ball for each of the Quantities; it is empty while nothing is proved.
    """

    origin: Any
    mirrored: bool
    accuracy: int
    multiplicity: int = 1
    values: list[Ball] = field(default_factory=list)
    rounds: int = 0

    @property
    def copies(self) -> int:
        return 1 + self.mirrored


def accuracy_for(digits: int) -> int:
    """The bits of a ball that has so many digits."""
    return math.ceil(digits * math.log2(10)) + 4


def is_accurate(value: Ball, bits: int) -> bool:
    """Both absolutely and, unless it may be zero, relatively."""
    absolutely = value.is_finite() and magnitude(value.rad()) < -bits
    return absolutely and (value.rel_accuracy_bits() > bits or value.contains(0))


def rounded_up(bits: float) -> int:
    return 64 * math.ceil(bits / 64)


def scale_of(point: Sequence[Ball]) -> int:
    """The binary exponent of its largest coordinate, or 0 if it may be the origin."""
    if all(coordinate.contains(0) for coordinate in point):
        return 0
    return int(magnitude(max(coordinate.abs_upper() for coordinate in point)))


class Encloser:
    """A route gives `all`, its `facts`, and the method `_proved`."""

    all: list[Enclosure]
    facts: Facts

    def __init__(self, quantities: Quantities, digits: int, job: Job) -> None:
        self.quantities, self._bits, self._job = quantities, accuracy_for(digits), job
        self._unknowns, self._lost_bits = quantities.unknowns, 0

    def _proved(self, enclosure: Enclosure) -> list[Ball] | None:
        """The unknowns to about the enclosure's accuracy, or None if this attempt proves nothing."""
        raise NotImplementedError

    def settle(self, wanted: Sequence[Enclosure]) -> None:
        """Afterwards they are disjoint, and each value is exactly zero or has all its digits."""
        pending = [enclosure for enclosure in wanted if not enclosure.values]
        while True:
            self._job.checkpoint(f"certifying {len(pending)} solutions")
            self._tighten_all(pending)
            pending = self._overlapping(wanted) or self._near_zero(wanted)
            if not pending:
                return

    def _tighten_all(self, enclosures: list[Enclosure]) -> None:
        """Each group starts from the cancellation that the first met, so the balls do not depend on their order."""
        first, *groups = [enclosures[k : k + _GROUP] for k in range(0, len(enclosures), _GROUP)] or [[]]
        for enclosure in first:
            self.tighten(enclosure)
        lost_bits = self._lost_bits

        def tightened(group: list[Enclosure]) -> list[Enclosure]:
            for enclosure in group:
                self.tighten(enclosure)
            self._lost_bits = lost_bits
            return group

        for group, results in zip(groups, [*self._job.map(tightened, groups)]):
            for enclosure, result in zip(group, results):
                vars(enclosure).update(vars(result))

    def tighten(self, enclosure: Enclosure) -> None:
        """Prove an enclosure; if there is one, a tighter one."""
        while True:
            if enclosure.rounds:
                enclosure.accuracy *= 2
            if limits.DECIDING_BITS < enclosure.accuracy > self.facts.deciding_bits + 4 * self._bits:
                raise LimitReached(UNDECIDED)
            enclosure.rounds += 1
            if (point := self._proved(enclosure)) and self._accepts(enclosure, point):
                return

    def _working_precision(self, enclosure: Enclosure) -> precision:
        """The spare bits pay for the Jacobian's condition, so they grow when an attempt has failed."""
        return precision(rounded_up(enclosure.accuracy + (32 if enclosure.rounds == 1 else enclosure.accuracy // 2)))

    def _accepts(self, enclosure: Enclosure, point: list[Ball]) -> bool:
        with self._working_precision(enclosure):
            values = self.quantities.at(point)
        if not values or not all(is_accurate(value, self._bits) for value in values):
            return False
        if enclosure.mirrored and all(value.imag.contains(0) for value in values[: self._unknowns]):
            return False
        enclosure.values = values
        return True

    def is_real(self, enclosure: Enclosure, quantity: int) -> bool:
        """All enclosures must have been settled."""

        def values() -> list[flint.acb]:
            own = [flint.acb(e.values[quantity]) for e in self.all]
            return own + [value.conjugate(exact=True) for value, e in zip(own, self.all) if e.mirrored]

        while not (value := enclosure.values[quantity]).imag.is_zero() and value.imag.contains(0):
            with precision(enclosure.accuracy + 64):
                answer = self.facts.is_real(quantity, value, values)
            if answer is not None:
                return answer
            self._tighten_all([e for e in self.all if e is enclosure or self.facts.compares_all])
        return value.imag.is_zero()

    def _overlapping(self, enclosures: Sequence[Enclosure]) -> list[Enclosure]:
        points = [[flint.acb(value) for value in enclosure.values[: self._unknowns]] for enclosure in enclosures]
        owners = list(range(len(points))) + [i for i, e in enumerate(enclosures) if e.mirrored]
        points += [[value.conjugate(exact=True) for value in points[i]] for i in owners[len(points) :]]
        return [enclosures[i] for i in {owners[i] for pair in meeting_boxes(points) for i in pair}]

    def _near_zero(self, wanted: Sequence[Enclosure]) -> list[Enclosure]:
        """Those with balls around zero, where more balls hold zero than solutions make those values zero."""
        zeros = [(e, [q for q, value in enumerate(e.values) if value.contains(0)]) for e in wanted]
        zeros = [(enclosure, held) for enclosure, held in zeros if held]
        doubtful = {tuple(held) for e, held in zeros if not all(e.values[q].is_zero() for q in held)}
        pending: dict[int, Enclosure] = {}
        for pattern, count in self.facts.zeros(doubtful).items():
            around = [enclosure for enclosure, held in zeros if set(pattern).issubset(held)]
            if sum(enclosure.copies for enclosure in around) > count:
                pending.update((id(enclosure), enclosure) for enclosure in around)
        return list(pending.values())
