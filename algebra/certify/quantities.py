"""The rational functions that a solution reports."""

from algebra.certify.evaluation import Evaluator
from algebra.rings import Ratio, System
from algebra.runtime.precision import Ball


class Quantities:
    """The unknowns, then the other outputs, then the squares of the unknowns that are square roots."""

    def __init__(self, system: System) -> None:
        self.unknowns = len(system.unknowns)
        count, one = len(system.unknowns), system.ring.constant(1)
        self.ratios = list(system.unknowns_as_outputs().values())
        self.outputs = {name: _place(ratio, self.ratios) for name, ratio in system.outputs.items()}
        roots = ((system.ring.position[root], system.ring[root]) for root in system.square_roots)
        self.squares = {place: _place(Ratio(root**2, one), self.ratios) for place, root in roots}
        polynomials = [one]
        self._fractions = [[_place(part, polynomials) for part in ratio] for ratio in self.ratios[count:]]
        self._nonzero = [_place(polynomial, polynomials) for polynomial in system.nonzero]
        self._evaluate = Evaluator(system.ring, polynomials) if len(polynomials) > 1 else None

    def at(self, point: list[Ball]) -> list[Ball] | None:
        """None unless the balls show that no `nonzero` polynomial vanishes."""
        if self._evaluate is None:
            return point + [type(point[0])(1)] * len(self._fractions)
        values = self._evaluate(point)
        if any(values[place].contains(0) for place in self._nonzero):
            return None
        return point + [values[top] / values[bottom] if bottom else values[top] for top, bottom in self._fractions]


def _place(item: object, items: list) -> int:
    if item not in items:
        items.append(item)
    return items.index(item)
