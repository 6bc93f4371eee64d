"""The distinct simple solutions that Krawczyk's test has proved so far."""

from collections.abc import Callable, Iterable, Sequence

import flint
import numpy as np

from algebra.certify.enclosure import scale_of
from algebra.continuation.scaled import Scaled, as_kind, leading
from algebra.homotopy.arithmetic import DOUBLE_DOUBLE
from algebra.homotopy.program import split
from algebra.runtime.job import Job, Work
from algebra.runtime.precision import precision

type Orbit = Callable[[np.ndarray], np.ndarray]

_AT_ONCE = 512
_ROUNDING = 2.0**-44
_WIDEST_DISC, _LARGEST_DOUBT = 1e-13, 1e-4
_MOST_IN_BALLS, _BALL_BITS, _DISC_BITS = 60, 448, 96
# Only a guess at which discs to centre on the real axis; the test then proves it or fails.
_NEARLY_REAL = 1e-20


def _weights(size: int) -> np.ndarray:
    return np.random.default_rng(size).uniform(0.5, 1.5, (2, size)) * np.resize([1, -1, 1], size)


class Fibre:
    """Complex points, of which those that agree to so many `digits` count as one. Nothing here is trusted.

    So do those of one `orbit`, which gives a stack of the points' images under some symmetries.
    """

    def __init__(self, size: int, digits: int, orbit: Orbit | None = None) -> None:
        self._orbit = orbit
        self.points, self._numbers, self._digits = np.empty((0, size), dtype=complex), dict[complex, int](), digits

    def __len__(self) -> int:
        return len(self.points)

    def _keys(self, points: np.ndarray) -> list[complex]:
        with np.errstate(all="ignore"):
            images = self._orbit(points) if self._orbit else points[None]
            norms = 1 + np.abs(images).sum(axis=2)
            keys = (images @ ([1, 1j] @ _weights(points.shape[1])) / norms + np.log(norms)).mean(axis=0)
            return np.round(keys, self._digits).tolist()

    def find(self, points: np.ndarray) -> np.ndarray:
        """Their numbers, or -1."""
        return np.array([self._numbers.get(key, -1) for key in self._keys(points)], dtype=int)

    def add(self, points: np.ndarray) -> list[int]:
        """Returns the rows that were new."""
        new = []
        for row, key in enumerate(self._keys(points)):
            if key == key and key not in self._numbers:  # a lost path's NaN is not
                self._numbers[key] = len(self._numbers)
                new.append(row)
        self.points = np.vstack([self.points, points[new]])
        return new


class Proved:
    """`points` are double-doubles. No other solution lies within the `radii` of one.

    Of a real system's conjugate pair, only one is kept, and `copies` is 2. `is_nonzero` has a column for each of the
    extras, which is true where it is proved not to vanish.
    """

    def __init__(self, scaled: Scaled, job: Job) -> None:
        self.scaled, self._job, self._tried = scaled, job, Fibre(scaled.size, 10)
        self.points, self.radii = np.empty((0, scaled.size, *DOUBLE_DOUBLE)), np.empty((0, scaled.size))
        self.copies, self._doubtful = np.empty(0, dtype=int), list[tuple[float, np.ndarray]]()
        self.is_nonzero = np.empty((0, len(scaled.factors) - scaled.size), dtype=np.bool_)

    def __len__(self) -> int:
        return int(self.copies.sum())

    def every_point(self) -> np.ndarray:
        points = leading(self.points)
        return np.vstack([points, points[self.copies > 1].conj()])

    def add(self, ends: np.ndarray) -> None:
        """Whatever can be proved near these ends of paths, which are of either kind."""
        points = leading(ends)
        if self.scaled.is_real:
            points = np.where((points.imag @ _weights(points.shape[1])[1] < 0)[:, None], points.conj(), points)
        if ends.shape[2:] == DOUBLE_DOUBLE:
            ends = ends[np.isfinite(points).all(axis=1)]
        else:
            ends = as_kind(points[self._tried.add(points)], DOUBLE_DOUBLE)
        if not len(ends):
            return
        chunks = np.array_split(ends, -(-len(ends) // _AT_ONCE))
        parts = self._job.map(self._tested, chunks, Work.KERNELS) if len(chunks) > 1 else [self._tested(ends)]
        self._keep(parts)

    def _keep(self, parts: Iterable[Sequence[np.ndarray]]) -> None:
        old = self.points, self.radii, self.copies, self.is_nonzero
        arrays = [np.concatenate(column) for column in zip(old, *parts)]
        kept = self._apart(*arrays[:2])
        self.points, self.radii, self.copies, self.is_nonzero = (array[kept] for array in arrays)

    def insist(self) -> None:
        """Tries balls on the likeliest of the points that double-doubles could not prove."""
        doubtful, self._doubtful = sorted(self._doubtful, key=lambda entry: entry[0])[:_MOST_IN_BALLS], []
        with precision(_BALL_BITS):
            self._keep([*filter(None, (self._tested_in_balls(point) for _, point in self._job.each(doubtful)))])

    def _tested_in_balls(self, point: np.ndarray) -> list[np.ndarray] | None:
        scaled, start = self.scaled, self.scaled.balls(point.tolist(), real=False)
        radius = flint.arb((1, scale_of(start) - _DISC_BITS))
        found = scaled.krawczyk.enclose_near(start, radius * 2.0**-100)
        if found is None:
            return None
        real = scaled.is_real and all(x.imag.contains(0) for x in found)
        parts = [[split(part.mid() / scale)[:2] for part in (x.real, x.imag)] for x, scale in zip(found, scaled.scales)]
        point = np.transpose(parts, (0, 2, 1)) * [1, not real]
        centre = scaled.balls(point.tolist(), real)
        proved = scaled.krawczyk.enclose(centre, radius)
        if not proved or not all(abs(x - middle) < radius / 2 for x, middle in zip(proved, centre)):
            return None
        if scaled.is_real and not real and not any(abs(x.imag) > radius for x in centre):
            return None
        is_nonzero = np.array([not value.contains(0) for value in scaled.extras(proved)], dtype=np.bool_)
        return [
            np.array([x]) for x in (point, float(radius) / scaled.sizes, 1 + (scaled.is_real and not real), is_nonzero)
        ]

    @np.errstate(all="ignore")
    def _tested(self, ends: np.ndarray) -> list[np.ndarray]:
        self._job.checkpoint()
        points = self.scaled.polished(ends)
        sizes, heights = np.abs(leading(points)).max(axis=1, initial=1), np.abs(points[:, :, 0, 1])
        real = self.scaled.is_real & (heights.max(axis=1) < _NEARLY_REAL * sizes)
        points[real, ..., 1] = 0
        discs, mirrored = self.scaled.discs(points), self.scaled.is_real & ~real
        proved = discs.proved & (discs.outer.max(axis=1) < _WIDEST_DISC * sizes)
        proved &= ~mirrored | (heights > discs.outer * (1 + _ROUNDING)).any(axis=1)
        doubts = discs.outer.max(axis=1) / sizes
        self._doubtful += [(doubts[k], points[k]) for k in np.flatnonzero(~proved & (doubts < _LARGEST_DOUBT))]
        is_nonzero = np.abs(discs.extras) * (1 - _ROUNDING) > discs.extra_radii
        return [array[proved] for array in (points, discs.outer, 1 + mirrored, is_nonzero)]

    def _apart(self, points: np.ndarray, radii: np.ndarray) -> np.ndarray:
        """Rows whose discs have disjoint shadows on a line. Over the reals, conjugates have the same shadow."""
        values, (across, upwards) = leading(points), _weights(self.scaled.size)
        heights = values.imag @ upwards
        shadows = values.real @ across + (np.abs(heights) if self.scaled.is_real else heights)
        widths = (radii * (1 + _ROUNDING) + _ROUNDING * np.abs(values)) @ (np.abs(across) + np.abs(upwards))
        order = np.argsort(shadows - widths, kind="stable")
        reached = np.maximum.accumulate((shadows + widths)[order])
        return order[(shadows - widths)[order] > np.concatenate([[-np.inf], reached[:-1]])]
