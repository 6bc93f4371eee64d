"""Back-substitution: from the roots of the representation to proved enclosures of the solutions."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import flint

from algebra.bases.table import Table
from algebra.certify.krawczyk import Krawczyk
from algebra.certify.quantities import Quantities
from algebra.errors import CheckFailed, NotNearEnough
from algebra.quotient.representation import Representation
from algebra.rings import System
from algebra.roots.disjointness import meeting_boxes
from algebra.roots.estimates import MOST_BITS, SMALLEST_DEGREE, Estimates
from algebra.roots.isolation import BallPolynomial, Root, Roots
from algebra.runtime.job import Job
from algebra.runtime.precision import Ball, magnitude, precision

_GUARD_BITS = 40
_GROUP = 4
_NEARBY_DOUBLINGS = 3
_LONG_SUBSTITUTION_BITS = 20_000_000


@dataclass
class Enclosure:
    """`values` has a ball for each of the Quantities; it is empty while nothing is proved."""

    root: Root
    accuracy: int
    multiplicity: int = 1
    values: list[Ball] = field(default_factory=list)
    rounds: int = 0

    @property
    def copies(self) -> int:
        return 1 + self.root.mirrored


def accuracy_for(digits: int) -> int:
    """The bits of a ball that has so many digits."""
    return math.ceil(digits * math.log2(10)) + 4


def is_accurate(value: Ball, bits: int) -> bool:
    """Both absolutely and, unless it may be zero, relatively."""
    absolutely = value.is_finite() and magnitude(value.rad()) < -bits
    return absolutely and (value.rel_accuracy_bits() > bits or value.contains(0))


def _rounded_up(bits: float) -> int:
    return 64 * math.ceil(bits / 64)


def _scale(point: Sequence[Ball]) -> int:
    size = magnitude(max(coordinate.abs_upper() for coordinate in point))
    return int(size) if size > -math.inf else 0


class Encloser:
    """Raises each solution's precision until its balls settle every question about it."""

    def __init__(self, system: System, representation: Representation, digits: int, job: Job) -> None:
        equations = system.square or system.equations
        self._unknowns, self._representation, self._job = len(system.unknowns), representation, job
        self._bits = accuracy_for(digits)
        self._nearby = bool(representation.field.replaced)
        self._krawczyk = Krawczyk(system.ring, equations) if len(equations) == self._unknowns else None
        if self._krawczyk is None or representation.weights is not None:
            job.checkpoint("substituting the representation")
            table = Table.of(system.ring, system.equations, representation.field)
            growth = (max(table.degrees) * table.field.degree) ** 2
            size = representation.polynomial.bits * representation.degree * growth
            long = size * sum(map(len, table.supports)) > 50 * _LONG_SUBSTITUTION_BITS
            if not job.call(representation.satisfies, table, long=long):
                raise CheckFailed("the representation does not solve the equations")
        self._roots = Roots(representation.polynomial, job)
        self._numerators = [BallPolynomial(numerator) for numerator in representation.numerators]
        self._weights = representation.weights and BallPolynomial(representation.weights)
        self._lost_bits = 0
        self._may_estimate = self._krawczyk is not None and self._weights is None
        self._estimates = None
        worth_lanes = representation.degree >= SMALLEST_DEGREE and self._bits < MOST_BITS
        if self._may_estimate and representation.field.is_real and worth_lanes:
            self._estimates = Estimates(representation, self._roots.bits + self._bits, job)
        self.quantities = Quantities(system, representation, job)
        self.all = [Enclosure(root, self._bits + _GUARD_BITS) for root in self._roots.all]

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
            enclosure.rounds += 1
            if self._nearby and enclosure.rounds > _NEARBY_DOUBLINGS + 3 and self._is_certifiable(enclosure):
                raise NotNearEnough
            point = self._point(enclosure)
            # The spare bits pay for the Jacobian's condition, so they grow when an attempt has failed.
            spare = 32 if enclosure.rounds == 1 else enclosure.accuracy // 2
            with precision(_rounded_up(enclosure.accuracy + spare)):
                proved = self._certify(point, enclosure) if self._is_certifiable(enclosure) else point
                values = proved and self.quantities.at(proved)
                if values and all(map(self._is_accurate, values)) and self._shows_its_kind(enclosure, values):
                    enclosure.values = values
                    return

    def _is_certifiable(self, enclosure: Enclosure) -> bool:
        return self._krawczyk is not None and enclosure.multiplicity == 1

    def _point(self, enclosure: Enclosure) -> list[Ball]:
        """The representation at the root. Cancellation costs about as many bits as it did at the last root.

        Krawczyk's test needs no enclosure to start from, so its first attempt gets a mere estimate.
        """
        rough = enclosure.rounds == 1 and self._may_estimate
        if rough and self._estimates and (estimate := self._estimates.point(enclosure.root, enclosure.accuracy)):
            self._job.checkpoint()
            enclosure.accuracy += max(_scale(estimate), 0)
            return estimate
        while True:
            self._job.checkpoint()
            bits = max(self._roots.bits, _rounded_up(enclosure.accuracy + self._lost_bits))
            with precision(bits):
                roots, wanted = self._roots, enclosure.accuracy + 16
                root = roots.estimate(enclosure.root, wanted) if rough else roots.refine(enclosure.root)
                slope = self._roots.derivative(root)
                point = [numerator(root) / slope for numerator in self._numerators]
                multiplicity = (self._weights(root) / slope).unique_fmpz() if self._weights else 1
                missing = float(bits)
                if multiplicity is not None and all(coordinate.is_finite() for coordinate in point):
                    scale = _scale(point)
                    error = magnitude(max(coordinate.rad() for coordinate in point))
                    missing = error - min(scale, 0) + enclosure.accuracy
                    if missing <= 0:
                        enclosure.multiplicity = int(multiplicity)
                        enclosure.accuracy += max(scale, 0) * (enclosure.rounds == 1)
                        return point
            rough &= missing < bits
            self._lost_bits = bits - enclosure.accuracy + int(min(missing, bits)) + 16

    def _certify(self, point: list[Ball], enclosure: Enclosure) -> list[Ball] | None:
        assert self._krawczyk is not None
        radius = flint.arb((1, _scale(point) - enclosure.accuracy + 2))
        if self._nearby:
            return self._krawczyk.enclose(self._follow_to_true_constants(point, radius), radius)
        proved = self._krawczyk.enclose(point, radius)
        overlaps = type(point[0]).overlaps
        agrees = map(overlaps, point, proved) if proved else (0 in value for value in self._krawczyk.values(point))
        if enclosure.rounds > 1 and not all(agrees):
            raise CheckFailed("a root of the eliminant gives no solution")
        return proved

    def _follow_to_true_constants(self, point: list[Ball], radius: flint.arb) -> list[Ball]:
        assert self._krawczyk is not None
        for _ in self._job.each(range(flint.ctx.prec.bit_length() + 4)):
            point = [coordinate.mid() for coordinate in point]
            step = self._krawczyk.newton_step(point)
            if not all(change.is_finite() for change in step):
                break
            point = [coordinate - change for coordinate, change in zip(point, step)]
            if all(change.contains(0) or abs(change) < radius for change in step):
                return point
        raise NotNearEnough

    def _is_accurate(self, value: Ball) -> bool:
        return is_accurate(value, self._bits)

    def _shows_its_kind(self, enclosure: Enclosure, values: list[Ball]) -> bool:
        return not enclosure.root.mirrored or not all(v.imag.contains(0) for v in values[: self._unknowns])

    def _overlapping(self, enclosures: Sequence[Enclosure]) -> list[Enclosure]:
        points = [[flint.acb(value) for value in enclosure.values[: self._unknowns]] for enclosure in enclosures]
        owners = list(range(len(points))) + [i for i, e in enumerate(enclosures) if e.root.mirrored]
        points += [[value.conjugate(exact=True) for value in points[i]] for i in owners[len(points) :]]
        return [enclosures[i] for i in {owners[i] for pair in meeting_boxes(points) for i in pair}]

    def _near_zero(self, wanted: Sequence[Enclosure]) -> list[Enclosure]:
        """Those with a ball around zero, where more balls hold zero than solutions make that value zero."""
        quantities = range(len(self.quantities.ratios))
        doubtful = [q for q in quantities if any(e.values[q].contains(0) and not e.values[q].is_zero() for e in wanted)]
        if self._nearby:
            # The nearby problem cannot tell which true values are zero, so more digits must do.
            unsettled = (e for e in wanted if any(e.values[q].contains(0) for q in doubtful))
            return [e for e in unsettled if e.rounds < _NEARBY_DOUBLINGS]
        pending: dict[int, Enclosure] = {}
        for quantity, zeros in zip(doubtful, self.quantities.zeros(doubtful)):
            around = [e for e in wanted if e.values[quantity].contains(0)]
            if sum(enclosure.copies for enclosure in around) > zeros:
                pending.update((id(enclosure), enclosure) for enclosure in around)
        return list(pending.values())
