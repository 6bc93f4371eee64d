"""From discs in double-doubles to balls with all the digits."""

from collections.abc import Sequence

import flint
import numpy as np

from algebra.certify.enclosure import GUARD_BITS, Encloser, Enclosure, scale_of
from algebra.certify.facts import CountedFacts, NoFacts
from algebra.certify.quantities import Quantities
from algebra.continuation.proved import Proved
from algebra.continuation.scaled import as_kind, leading
from algebra.homotopy.arithmetic import DOUBLE_DOUBLE
from algebra.rings import System
from algebra.runtime.job import Job
from algebra.runtime.precision import Ball, precision

_AT_ONCE = 256
# One correction in doubles of a double-double gives about 150 bits.
_MOST_QUICK_BITS, _QUICK_PRECISION = 135, 256
_NOISE = 1e-24
_ROUND_UP = 1 + 2.0**-30


class PathEncloser(Encloser):
    """For the `rows` of the proved solutions of a square part. `counted` has just these solutions;
    without it, a value whose ball holds zero is left at that."""

    def __init__(
        self,
        system: System,
        proved: Proved,
        rows: Sequence[int],
        counted: System | None,
        digits: int,
        job: Job,
    ) -> None:
        super().__init__(Quantities(system), digits, job)
        self._proved_discs, self._scaled = proved, proved.scaled
        self.all = [Enclosure(row, bool(proved.copies[row] > 1), self._bits + GUARD_BITS) for row in rows]
        self.facts = CountedFacts(system.ring, self.quantities.ratios, counted, True, job) if counted else NoFacts()

    def _is_on_the_axis(self, enclosure: Enclosure) -> bool:
        return self._scaled.is_real and not enclosure.mirrored

    def _tighten_all(self, enclosures: list[Enclosure]) -> None:
        fresh = [enclosure for enclosure in enclosures if not enclosure.rounds and self._bits < _MOST_QUICK_BITS]
        for start in range(0, len(fresh), _AT_ONCE):
            self._job.checkpoint(f"refining solutions: {start} of {len(fresh)}")
            self._correct(fresh[start : start + _AT_ONCE])
        corrected = {id(enclosure) for enclosure in fresh if enclosure.values}
        super()._tighten_all([enclosure for enclosure in enclosures if id(enclosure) not in corrected])

    @np.errstate(all="ignore")
    def _correct(self, enclosures: list[Enclosure]) -> None:
        """Krawczyk's operator x - Y F(x) + slack, in which only F needs balls."""
        rows, real = [e.origin for e in enclosures], [*map(self._is_on_the_axis, enclosures)]
        found = self._proved_discs.points[rows]
        # Newton's method starts again from the nearest doubles, so the last bits do not depend on the path.
        points = as_kind(leading(found), DOUBLE_DOUBLE)
        points[np.abs(points) < _NOISE * np.abs(points).max(axis=(1, 2, 3), keepdims=True)] = 0
        points = self._scaled.polished(points)
        discs = self._scaled.discs(points, with_inverses=True)
        moved = np.abs((points - found).sum(axis=2)).sum(axis=2) + 2.0**-50 * np.abs(points - found).sum(axis=(2, 3))
        is_same = discs.proved & ((moved + discs.inner) * _ROUND_UP < self._proved_discs.radii[rows]).all(axis=1)
        with precision(_QUICK_PRECISION):
            centres = [
                self._scaled.balls(point, on_axis) for point, on_axis in zip(np.nan_to_num(points).tolist(), real)
            ]
            balls = [*map(self._scaled.krawczyk.values, centres)]
            values = np.array([[*map(complex, row)] for row in balls])
            errors = np.array([[float(ball.rad()) for ball in row] for row in balls])
            errors += (self._unknowns + 4) * 2.0**-50 * np.abs(values) + 1e-150
            scales = self._scaled.sizes
            steps = -(discs.inverses @ values[..., None])[..., 0] * scales
            radii = (discs.slack + (np.abs(discs.inverses) @ errors[..., None])[..., 0]) * _ROUND_UP * scales
            is_same &= np.isfinite(steps).all(axis=1) & (radii > 1e-300).all(axis=1) & (radii < np.inf).all(axis=1)
            for k in np.flatnonzero(is_same).tolist():
                pairs = [*zip(steps[k].tolist(), radii[k].tolist())]
                shifts = [flint.arb(step.real, radius) for step, radius in pairs]
                if not real[k]:
                    shifts = [flint.acb(x, flint.arb(step.imag, radius)) for x, (step, radius) in zip(shifts, pairs)]
                enclosures[k].rounds = 1
                self._accepts(enclosures[k], [x + shift for x, shift in zip(centres[k], shifts)])

    def _proved(self, enclosure: Enclosure) -> list[Ball] | None:
        """Newton's method and Krawczyk's test in balls. It is the same solution if it lies in the proved discs."""
        with self._working_precision(enclosure):
            centre = self._scaled.balls(
                self._proved_discs.points[enclosure.origin].tolist(), self._is_on_the_axis(enclosure)
            )
            point = enclosure.values[: self._unknowns] or centre
            radius = flint.arb((1, min(scale_of(point), 0) - enclosure.accuracy + 2))
            self._job.checkpoint()
            proved = self._scaled.krawczyk.enclose_near(point, radius)
            limits = zip(self._proved_discs.radii[enclosure.origin].tolist(), self._scaled.scales)
            is_same = proved and all(abs(x - c) / scale < r for x, c, (r, scale) in zip(proved, centre, limits))
        return proved if is_same else None
