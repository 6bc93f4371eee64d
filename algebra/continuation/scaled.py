"""A square system in floating point, scaled so that its coefficients are of order 1, and homotopies that end in it.

A program's coefficients are real. So the imaginary unit is a parameter, the first, which never changes.
"""

import itertools
import math
from collections import ChainMap
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import flint
import numpy as np

from algebra.certify.evaluation import Evaluator
from algebra.certify.krawczyk import Krawczyk
from algebra.homotopy.arithmetic import DOUBLE, DOUBLE_DOUBLE
from algebra.homotopy.discs import Discs, enclose
from algebra.homotopy.program import BITS, Program, Terms, tabulated
from algebra.homotopy.tracker import follow
from algebra.rings import Coefficients, Monomial, Polynomial, System, height_bits
from algebra.runtime.job import Job, Work
from algebra.runtime.precision import Ball, magnitude, precision

type ComplexTerms = Mapping[Monomial, Any]

_WORK_IN_A_CHUNK = 2_000_000
# Doubles cannot hold the squares of values whose terms differ more in size.
_WIDEST_SPAN_BITS = 300


class Care(NamedTuple):
    """How a path is followed; see `follow`."""

    kind: tuple[int, ...]
    caution: float
    patience: int
    reach: float


QUICK, CAREFUL = Care(DOUBLE, 0.3, 250, 1e7), Care(DOUBLE, 0.04, 1000, 1e10)
PRECISE = Care(DOUBLE_DOUBLE, 0.1, 1000, 1e20)


class OutOfRange(Exception):
    """The coefficients do not fit doubles."""


def as_kind(values: np.ndarray, kind: tuple[int, ...]) -> np.ndarray:
    """Complex doubles in the layout of the tracker."""
    array = np.zeros((*values.shape, len(kind), 2))
    array[..., 0, 0], array[..., 0, 1] = values.real, values.imag
    return array.reshape(*values.shape, *kind)


def leading(points: np.ndarray) -> np.ndarray:
    """Points of either kind as complex doubles."""
    pairs = points.reshape(*points.shape[:2], -1) if points.size else np.zeros((*points.shape[:2], 2))
    return pairs[..., 0] + 1j * pairs[..., 1]


def values(equations: Sequence[ComplexTerms], points: np.ndarray) -> np.ndarray:
    """At complex points with no coordinate zero, roughly."""
    logarithms = np.log(points)
    return np.column_stack([np.exp(logarithms @ np.transpose([*f])) @ [*map(complex, f.values())] for f in equations])


def with_real_coefficients(terms: ComplexTerms, unknowns: int) -> dict[Monomial, flint.arb]:
    """With the imaginary unit as the variable after the unknowns."""
    parts = ((m, k, part) for m, value in terms.items() for k, part in enumerate((value.real, value.imag)))
    return {(*m[:unknowns], power, *m[unknowns:]): part for m, power, part in parts if not part.is_zero()}


class Homotopy(NamedTuple):
    program: Program
    unit: Sequence[complex]

    def follow(self, points: np.ndarray, starts: Any, targets: Any, care: Care, job: Job) -> np.ndarray:
        """Complex points, between rows of parameters that broadcast. The ends are laid out as the care's kind."""
        count, size = points.shape
        fixed = np.broadcast_to(np.array(self.unit, dtype=complex), (count, len(self.unit)))
        lines = [np.hstack([fixed, np.broadcast_to(x, (count, np.shape(x)[-1]))]) for x in (targets, starts)]
        at_once = max(_WORK_IN_A_CHUNK // (size**3 + len(self.program.monomials)) // len(care.kind) ** 3, 64)
        circular = np.zeros(lines[0].shape[1], dtype=np.bool_)

        def chunk(rows: np.ndarray) -> np.ndarray:
            job.checkpoint()
            begun, to, since = (as_kind(array[rows], care.kind) for array in (points, *lines))
            return follow(self.program, circular, begun, to, since, *care[1:])

        if count <= 64:
            return chunk(np.arange(count)) if count else as_kind(points, care.kind)
        chunks = np.array_split(np.arange(count), max(-(-count // at_once), min(job.workers, count // 64)))
        return np.concatenate([*job.map(chunk, chunks, Work.KERNELS)])


class Scaled:
    """The unknowns of `terms` are the system's over `scales`, which are powers of two; `sizes` has them as doubles.

    The `extras` are polynomials whose values the proofs bound.
    """

    def __init__(self, system: System, extras: Sequence[Polynomial]) -> None:
        ring, self._system, self._extras = system.ring, system, extras
        self.size, self.is_real = len(system.unknowns), ring.is_real
        self._unit = [] if self.is_real else [1j]
        self._bits = BITS + 2 * height_bits(ring.constants)
        with precision(self._bits):
            given = Coefficients(ring, [*system.equations, *extras]).balls(self.is_real)
            exponents = _equilibrating(given[: self.size], self.size)
            if max(map(abs, exponents)) > _WIDEST_SPAN_BITS:
                raise OutOfRange
            self.sizes = np.exp2(exponents)
            self.scales = [flint.fmpq(2) ** exponent for exponent in exponents]
            sizes = [_sizes(terms, exponents) for terms in given]
            if not all(sizes[: self.size]) or any(
                max(s, default=0) - min(s, default=0) > _WIDEST_SPAN_BITS for s in sizes
            ):
                raise OutOfRange
            self.factors = [flint.fmpq(2) ** -max(s, default=0) for s in sizes]
            polynomials = [
                {m: value * (factor * flint.fmpq(2) ** _dot(m, exponents)) for m, value in terms.items()}
                for terms, factor in zip(given, self.factors)
            ]
            self.terms: Sequence[ComplexTerms] = polynomials[: self.size]
            real = [self._times(terms, ()) for terms in polynomials]
            self._prover = tabulated(real[: self.size], real[self.size :], self.size + len(self._unit))
        self.degrees = [max(sum(m) for m, value in terms.items() if not value.contains(0)) for terms in self.terms]

    def _times(self, terms: ComplexTerms, parameters: Monomial) -> dict[Monomial, flint.arb]:
        """With real coefficients, times a monomial in the parameters."""
        if self.is_real:
            return {(*monomial, *parameters): value for monomial, value in terms.items()}
        return with_real_coefficients({(*m, *parameters): value for m, value in terms.items()}, self.size)

    def _homotopy(self, equations: Sequence[Terms], parameters: int) -> Homotopy:
        with precision(BITS):
            return Homotopy(tabulated(equations, (), self.size + len(self._unit) + parameters), self._unit)

    def from_system(self, start: Sequence[ComplexTerms]) -> Homotopy:
        """a F + b G, with the parameters a and b."""
        return self._homotopy([self._times(f, (1, 0)) | self._times(g, (0, 1)) for f, g in zip(self.terms, start)], 2)

    def with_levels(self, other: Sequence[ComplexTerms]) -> Homotopy:
        """F + b G - c, with the parameter b and then one for each entry of c."""
        minus_one, (by_b, *by_c) = (
            {(0,) * self.size: flint.arb(-1)},
            map(tuple, np.eye(self.size + 1, dtype=int).tolist()),
        )
        parts = (((f, (0,) * (self.size + 1)), (g, by_b), (minus_one, c)) for f, g, c in zip(self.terms, other, by_c))
        return self._homotopy([dict(ChainMap(*itertools.starmap(self._times, own))) for own in parts], self.size + 1)

    @cached_property
    def krawczyk(self) -> Krawczyk:
        """In balls, and in the system's own unknowns. The equations are scaled."""
        return Krawczyk(self._system.ring, [f * factor for f, factor in zip(self._system.equations, self.factors)])

    @cached_property
    def extras(self) -> Callable[[Sequence[Ball]], list[Ball]]:
        return Evaluator(self._system.ring, self._extras) if self._extras else lambda _: []

    def balls(self, point: list[list[list[float]]], real: bool) -> list[Ball]:
        """The system's own unknowns, from scaled double-doubles."""
        pairs = zip(point, self.scales)
        if real:
            return [(flint.arb(high[0]) + low[0]) * scale for (high, low), scale in pairs]
        return [(flint.acb(*high) + flint.acb(*low)) * scale for (high, low), scale in pairs]

    def _units(self, count: int) -> np.ndarray:
        return as_kind(np.tile(np.array(self._unit, dtype=complex), (count, 1)), DOUBLE_DOUBLE)

    def polished(self, points: np.ndarray) -> np.ndarray:
        """Newton's method in double-doubles."""
        return follow(self._prover, np.zeros(len(self._unit), dtype=np.bool_), points, self._units(len(points)), None)

    def discs(self, points: np.ndarray, with_inverses: bool = False) -> Discs:
        radii = np.zeros((len(points), len(self._unit)))
        return enclose(self._prover, points, self._units(len(points)), radii, with_inverses)


def _dot(monomial: Monomial, exponents: Sequence[int]) -> int:
    return math.sumprod(monomial, exponents)  # type: ignore[return-value]


def _sizes(terms: ComplexTerms, exponents: Sequence[int]) -> list[int]:
    """The binary exponents of the scaled terms that are not zero."""
    return [int(magnitude(x.abs_upper())) + _dot(m, exponents) for m, x in terms.items() if not x.contains(0)]


def _equilibrating(equations: Sequence[ComplexTerms], size: int) -> list[int]:
    """The unknowns' binary exponents that bring each equation's terms nearest to one size, by least squares."""
    rows = [np.eye(size, size + 1) * 0.1]
    for terms in equations:
        monomials = [monomial for monomial, value in terms.items() if not value.contains(0)]
        if monomials:
            block = np.column_stack([monomials, _sizes(terms, [0] * size)])
            rows.append(block - block.mean(axis=0))
    stacked = np.vstack(rows)
    return np.rint(np.linalg.lstsq(stacked[:, :-1], -stacked[:, -1])[0]).astype(int).tolist()
