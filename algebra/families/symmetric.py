"""A family too large to count modulo a prime, whose general member is solved once, by monodromy, and kept on disk.

Its solutions come in orbits of a group, so one path serves a whole orbit. The count is that of the solutions that were
proved for a random member, when further random loops brought no more. Any other member is solved if just as many are
proved for it, and is refused otherwise.
"""

import dataclasses
import functools
import hashlib
import io
from collections.abc import Callable, Sequence
from typing import NamedTuple

import flint
import numpy as np
import sympy

from algebra.continuation.monodromy import Graph
from algebra.continuation.proved import Proved
from algebra.continuation.refinement import PathEncloser
from algebra.continuation.scaled import Care, Homotopy, OutOfRange, Scaled, as_kind, leading
from algebra.errors import LimitReached, retried
from algebra.families.members import member
from algebra.homotopy.arithmetic import DOUBLE, DOUBLE_DOUBLE
from algebra.homotopy.program import compile_program
from algebra.results.evidence import UNPROVED_ZEROS, Count, Evidence, Proof
from algebra.results.reading import Reader
from algebra.results.solutions import Solutions
from algebra.rings import System, approximately
from algebra.runtime import disk_cache
from algebra.runtime.job import Job
from algebra.solving.solver import checked_digits

_BRISK, _PRECISE = Care(DOUBLE, 0.3, 500, 1e9), Care(DOUBLE_DOUBLE, 0.3, 2000, 1e20)
_FIRST_MEMBERS, _MOST_MEMBERS = 3, 4
# So many members in a row, each with a loop through every earlier one, must bring nothing new.
_QUIET_MEMBERS = 2
_SPECIAL = (
    "only {found} of a general member's {count} solutions could be proved, so none is listed. The input is special, or "
    "nearly so, as symmetric ones are; a small change may help"
)


class _Start(NamedTuple):
    """A point of each orbit at these parameters, and the number of all solutions there."""

    parameters: np.ndarray
    points: np.ndarray
    total: int


@dataclasses.dataclass(frozen=True, eq=False)
class SymmetricFamily:
    """`system` is square and real, and its unknowns and parameters are of order 1.

    `plant` gives a random complex solution and its parameters. `orbit` takes a row of parameters and complex points,
    and gives a stack of all their images.
    """

    system: System
    plant: Callable[[np.random.Generator], tuple[np.ndarray, np.ndarray]]
    orbit: Callable[[np.ndarray, np.ndarray], np.ndarray]

    def solve(
        self,
        system: System,
        parameters: Sequence[sympy.Expr],
        wanted: Callable[[np.ndarray], np.ndarray],
        digits: int,
        real_only: bool,
        job: Job,
    ) -> Solutions:
        """`system` is the member with these real `parameters`. Of its solutions, only those count that `wanted`
        marks, which must treat conjugates alike."""
        digits, start = checked_digits(digits), self._start(job)
        values = np.array([*map(approximately, parameters)])
        search = _Search(self, system, values, job)
        search.reach(start)
        proved = search.proved
        if len(proved) != start.total:
            raise LimitReached(_SPECIAL.format(found=len(proved), count=start.total))
        rows = np.flatnonzero(wanted(leading(proved.points) * proved.scaled.sizes)).tolist()
        encloser = PathEncloser(system, proved, rows, None, digits, job)
        reading = retried(lambda: Reader(system, encloser, digits, job).read(real_only, int(proved.copies[rows].sum())))
        has_zeros = any(value.contains(0) for enclosure in encloser.all for value in enclosure.values)
        evidence = Evidence(job.seed, Proof.KRAWCZYK, None, "continuation", Count.MONODROMY)
        counts = reading.n_complex, reading.degree
        return Solutions(
            tuple(reading.solutions), *counts, evidence, digits, (UNPROVED_ZEROS,) * has_zeros, system, None
        )

    @functools.cached_property
    def homotopy(self) -> Homotopy:
        return Homotopy(compile_program(self.system, [flint.fmpq(1)] * len(self.system.ring.names), ()), ())

    def _start(self, job: Job) -> _Start:
        sources = repr(self.system.equations).encode()
        name = hashlib.sha256(sources).hexdigest()[:32] + ".npz"
        if (content := disk_cache.load(name, sources)) is None:
            start, stream = self._general_member(job), io.BytesIO()
            np.savez(stream, *start)
            disk_cache.save(name, sources, content := stream.getvalue())
        parameters, points, total = np.load(io.BytesIO(content)).values()
        return _Start(parameters, points, int(total))

    def _general_member(self, job: Job) -> _Start:
        random = np.random.default_rng(0)
        point, planted = self.plant(random)
        parameters = np.round(self.plant(random)[1] * 1024) / 1024
        exact = [sympy.Rational(z.real) + sympy.I * sympy.Rational(z.imag) for z in parameters]
        search = _Search(self, member(self.system, exact), parameters, job)
        search.graph.fibres[search.add_member(planted)].add(point[None])
        counts: list[int] = []
        while len(counts) <= _QUIET_MEMBERS or counts[-1] != counts[-1 - _QUIET_MEMBERS]:
            while len(search.graph.members) < _FIRST_MEMBERS + len(counts):
                search.add_member(self.plant(random)[1])
            search.wander(None)
            counts.append(len(search.proved))
        return _Start(parameters, search.graph.fibres[0].points, counts[-1])


class _Search:
    """The graph's first member is the one that is to be solved."""

    def __init__(self, family: SymmetricFamily, system: System, parameters: np.ndarray, job: Job) -> None:
        self._family, self._job = family, job
        try:
            self.proved = Proved(Scaled(system, ()), job)
        except OutOfRange:
            raise LimitReached("the numbers differ too much in size for floating point") from None
        self.graph = Graph(family.homotopy, len(system.unknowns), self._arrive, job)
        self.add_member(parameters)

    def add_member(self, parameters: np.ndarray) -> int:
        return self.graph.add_member(parameters, functools.partial(self._family.orbit, parameters))

    @np.errstate(all="ignore")
    def _arrive(self, member: int, ends: np.ndarray) -> np.ndarray:
        points = leading(ends)
        if not member:
            images = np.vstack([*self._family.orbit(self.graph.members[0], points)])
            self.proved.add(as_kind(images / self.proved.scaled.sizes, DOUBLE))
            return self.proved.every_point() * self.proved.scaled.sizes
        return points

    def wander(self, total: int | None) -> None:
        """Until so many solutions are proved, or every solution has travelled every line."""
        while total is None or len(self.proved) < total:
            orbits = max(map(len, self.graph.fibres))
            self._job.checkpoint(f"monodromy: {len(self.proved)} solutions so far")
            if not self.graph.step(orbits * (1 if total else 2), _BRISK, wanted=0):
                return

    def reach(self, start: _Start) -> None:
        """Straight from the start, then with more care for the lost paths, and then by way of other members."""
        graph, lost = self.graph, start.points
        graph.fibres[self.add_member(start.parameters)].add(start.points)
        for care in _BRISK, _PRECISE, _PRECISE._replace(caution=0.02, patience=6000):
            if len(self.proved) < start.total and len(lost) <= len(start.points) // (1 if care is _BRISK else 4):
                self._job.checkpoint(f"following {len(lost)} paths")
                numbers = graph.send(lost, start.parameters, 0, care)
                _, kinds, counts = np.unique(numbers, return_inverse=True, return_counts=True)
                lost = lost[(numbers < 0) | (counts[kinds] > 1)]
            if care is not _BRISK and len(self.proved) < start.total:
                self.proved.insist()
        random = np.random.default_rng(self._job.seed)
        while len(self.proved) < start.total and len(graph.members) < _MOST_MEMBERS:
            self.add_member(self._family.plant(random)[1])
            self.wander(start.total)
            self.proved.insist()
