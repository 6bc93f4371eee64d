"""A family whose solutions differ in size by many orders, so that each is followed and proved in units of its own."""

from collections.abc import Sequence
from typing import NamedTuple

import flint
import numpy as np

from algebra.continuation.scaled import Care, ComplexTerms, Homotopy, as_kind, leading, with_real_coefficients
from algebra.homotopy.arithmetic import DOUBLE, DOUBLE_DOUBLE
from algebra.homotopy.discs import enclose
from algebra.homotopy.program import BITS, tabulated
from algebra.runtime.job import Job
from algebra.runtime.precision import precision

_CARES = Care(DOUBLE, 0.3, 120, np.inf), Care(DOUBLE, 0.03, 400, np.inf), Care(DOUBLE_DOUBLE, 0.02, 1500, np.inf)
# Units are powers of 2^6, so that solutions of about one size share a program.
_UNIT_BITS = 6
_ROUNDING = 2.0**-51


class Discs(NamedTuple):
    """For each row, solution and unknown. A disc holds a simple solution unless its radius is infinite."""

    points: np.ndarray
    radii: np.ndarray


class GradedFamily:
    """The `equations` are terms in the unknowns and then the parameters, with complex balls for coefficients.

    The `points` solve them at the `parameters`. They are first moved to `start`, which must be a general member.
    """

    attempts = len(_CARES)

    def __init__(
        self, equations: Sequence[ComplexTerms], points: np.ndarray, parameters: np.ndarray, start: np.ndarray, job: Job
    ) -> None:
        self._equations, self._homotopies = equations, dict[tuple[int, ...], Homotopy]()
        self._points, self._start = points, parameters
        moved = self.unknown(1)
        self.enclose(start[None], moved, np.isinf(moved.radii[..., 0]), -1, job)
        self._points, self._start = moved.points[0], start

    def unknown(self, rows: int) -> Discs:
        shape = rows, *self._points.shape
        return Discs(np.full(shape, np.nan, dtype=complex), np.full(shape, np.inf))

    def _homotopy(self, exponents: tuple[int, ...]) -> Homotopy:
        """With the unknowns in units of 2 to these powers, and each equation in units of its largest term."""
        if exponents not in self._homotopies:
            size, scaled = len(exponents), []
            with precision(BITS):
                for terms in self._equations:
                    moved = {m: c * flint.fmpq(2) ** int(np.dot(m[:size], exponents)) for m, c in terms.items()}
                    largest = max(c.abs_upper() for c in moved.values())
                    scaled.append(with_real_coefficients({m: c / largest for m, c in moved.items()}, size))
                self._homotopies[exponents] = Homotopy(tabulated(scaled, (), size + 1 + len(self._start)), [1j])
        return self._homotopies[exponents]

    def enclose(self, parameters: np.ndarray, discs: Discs, wanted: np.ndarray, attempt: int, job: Job) -> None:
        """Fills in the `wanted` discs for these rows of exact parameters. A later `attempt` takes more care.

        Paths may jump, so the caller must check that a row's discs are disjoint.
        """
        care, sizes = _CARES[attempt], np.log2(np.nan_to_num(np.abs(self._points), nan=1).clip(1e-300))
        exponents = _UNIT_BITS * np.trunc(sizes / _UNIT_BITS).astype(int)
        for own in np.unique(exponents, axis=0):
            rows, paths = np.nonzero(wanted & (exponents == own).all(axis=1))
            if len(rows):
                homotopy, units = self._homotopy(tuple(own.tolist())), np.exp2(own)
                ends = homotopy.follow(self._points[paths] / units, self._start, parameters[rows], care, job)
                given = as_kind(np.insert(parameters[rows], 0, 1j, axis=1), care.kind)
                found, points = enclose(homotopy.program, ends, given, np.zeros(given.shape[:2])), leading(ends)
                radii = np.where(found.proved[:, None], found.inner + _ROUNDING * np.abs(points), np.inf)
                discs.points[rows, paths], discs.radii[rows, paths] = points * units, radii * units
