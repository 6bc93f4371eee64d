"""Names for long coefficients, which keep resultants small until the very end."""

import functools
import itertools
import math
import operator
from collections.abc import Sequence

import sympy

from algebra.rings import Polynomial, Role, System, coefficients, collected, primitive

_SHORTEST_ABBREVIATED = 3


def abbreviated(system: System) -> System:
    """With names w1, w2, ... for long coefficients, if that leaves fewer parameters to compute with."""
    ring = system.ring
    parts = [collected(equation, range(len(system.unknowns))) for equation in system.equations]

    def varying(coefficient: Polynomial) -> Polynomial:
        return coefficient - coefficient.subs({ring.position[parameter]: 0 for parameter in system.parameters})

    found = [varying(coefficient) for terms in parts for coefficient in terms.values()]
    long = [primitive(part) for part in found if len(part) >= _SHORTEST_ABBREVIATED]
    definitions = [part for k, part in enumerate(long) if part not in long[:k]]
    left = ring.occurring(part for part in found if len(part) < _SHORTEST_ABBREVIATED) & set(system.parameters)
    if not definitions or len(definitions) + len(left) >= len(system.parameters):
        return system
    taken = set().union(*(name.free_symbols for name in ring.names))
    names = list(itertools.islice(sympy.numbered_symbols("w", start=1, exclude=taken), len(definitions)))
    target = ring.with_role(names, Role.ABBREVIATION)
    moved = target.taking(ring.names)

    def shortened(coefficient: Polynomial) -> Polynomial:
        if len(part := varying(coefficient)) < _SHORTEST_ABBREVIATED:
            return moved(coefficient)
        name = target[names[definitions.index(primitive(part))]]
        return name * (part / primitive(part)).leading_coefficient() + moved(coefficient - part)

    def term(exponents: Sequence[int], coefficient: Polynomial) -> Polynomial:
        return math.prod((target[x] ** e for x, e in zip(system.unknowns, exponents)), start=shortened(coefficient))

    equations = tuple(sum(itertools.starmap(term, terms.items())) for terms in parts)
    meanings = dict(zip(names, map(moved, definitions)))
    return System(target, equations, nonzero=tuple(map(moved, system.nonzero)), definitions=meanings)


def written_out(polynomial: Polynomial, definitions: list[tuple[int, Polynomial]], relations: Sequence) -> Polynomial:
    """By Horner's rule in each abbreviation, reducing at every step."""
    if not definitions or polynomial == 0:
        return functools.reduce(operator.mod, relations, polynomial)
    (variable, definition), *others = definitions
    total = polynomial * 0
    for coefficient in coefficients(polynomial, variable):
        total = written_out(total * definition, [], relations) + written_out(coefficient, others, relations)
    return total
