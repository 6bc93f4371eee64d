"""What is left of a system once unknowns are removed: the choice of method, and the check of the outcome."""

import contextlib
import dataclasses
import math
from collections.abc import Sequence

from algebra.elimination.abbreviations import abbreviated
from algebra.elimination.chain import Case, Chain
from algebra.elimination.hybrid_step import Hybrid
from algebra.errors import retried
from algebra.ideals.projections import elimination_ideal
from algebra.resultants.backsubstitution import BackSubstitution
from algebra.resultants.points import Point, Undecided, count_values
from algebra.resultants.specialising import specialised, witnesses
from algebra.rings import Name, Polynomial, Ring, System, degree
from algebra.runtime.job import Job


class Projection:
    """By resultants. Raises Undecided where they cannot describe what is left."""

    def __init__(self, system: System, kept: Sequence[Name], method: str, job: Job) -> None:
        self.system, self._job = abbreviated(system), job
        self._kept = [system.ring.position[name] for name in kept]
        self.modular = specialised(self.system, job)
        self.witnesses = witnesses(self.system, self.modular, job, self._kept)
        self.chain = Chain(self.system, self.modular, method, job)
        self.cases: list[Case] = []
        self.dimension = max(map(self._dimension_of, self.witnesses), default=-1)

    def _dimension_of(self, witness: Point) -> int:
        return len(witness.free.intersection(self._kept))

    def _run(self) -> None:
        largest = [witness for witness in self.witnesses if self._dimension_of(witness) == self.dimension]
        self.cases = self.chain.run(largest, [v for v in range(len(self.system.unknowns)) if v not in self._kept])

    def factors(self) -> list[Polynomial]:
        """Those of the one equation that is left, each once."""
        self._run()
        factors: list[Polynomial] = []
        for case in self.cases:
            if not case.left:
                raise Undecided
            factors += [f for f in self.chain.finished(min(case.left, key=len), case.witnesses) if f not in factors]
        self.chain.check(factors, self.witnesses)
        return sorted(factors, key=lambda factor: (degree(factor, self._kept[0]), len(factor)))

    def polynomials(self) -> list[Polynomial]:
        one = self.system.ring.constant(1)
        if self.dimension in (-1, len(self._kept)):
            return [one] * (self.dimension < 0)
        if self.dimension == len(self._kept) - 1:
            return [self.system.ring.reduced(math.prod(self.factors(), start=one))]
        if self.dimension > 0:
            raise Undecided
        self._run()
        if len(self.cases) > 1:
            raise Undecided
        left = [math.prod(self.chain.finished(p, self.witnesses), start=one) for p in self.cases[0].left]
        points = BackSubstitution(self.modular.context, self._job).points(list(map(self.modular, left)), [], self._kept)
        if any(point.free for point in points) or sum(point.count for point in points) != self._distinct_images():
            raise Undecided
        return [self.system.ring.reduced(polynomial) for polynomial in left]

    def _distinct_images(self) -> int:
        form = {v: self._job.random.randrange(self.modular.prime) for v in self._kept}
        values = [{0: sum(weight * point.values[v] for v, weight in form.items())} for point in self.witnesses]
        return count_values([dataclasses.replace(p, values=v) for p, v in zip(self.witnesses, values)], 0)


def projected(system: System, kept: Sequence[Name], method: str, job: Job) -> tuple[Ring, list[Polynomial]]:
    """For a system over its field: the polynomials in the `kept` unknowns, with the ring that they belong to."""
    if method == "auto":
        method = "sylvester" if system.parameters else "groebner"
    if method in ("sylvester", "dixon"):
        with contextlib.suppress(Undecided):
            projection = Projection(system, kept, method, job)
            return projection.system.ring, projection.polynomials()
    if method != "sympy" and len(kept) == 1 and system.equations and not system.parameters:
        hybrid = retried(lambda: Hybrid(system, kept[0], job))
        if hybrid.dimension == 0:
            polynomial = hybrid.step(job).kept[0].exact
            residues = specialised(system, job)(polynomial)
            if residues.gcd(residues.derivative(system.ring.position[kept[0]])).is_constant():
                return system.ring, [polynomial]
    return system.ring, elimination_ideal(system, kept, job, by_sympy=method == "sympy")
