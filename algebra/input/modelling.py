"""Builds a System from arithmetic in a sympy polynomial ring, which is far quicker than `expand`."""

import functools
import operator
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import sympy
from sympy.polys.rings import PolyRing

from algebra import limits
from algebra.errors import InputTooLarge
from algebra.rings import Polynomial, Ratio, Ring, Role, System, context_of


class Model(NamedTuple):
    """Ring elements. An output is a numerator and a denominator. The rest is as in a System."""

    equations: Sequence[Any]
    outputs: Mapping[str, tuple[Any, Any]]
    shown: Sequence[str]
    nonzero: Sequence[Any] = ()
    projective: Sequence[sympy.Expr] = ()
    square: Sequence[Any] = ()


class _RingTooSmall(Exception):
    pass


@functools.cache
def _sympy_ring(generators: int) -> PolyRing:
    return PolyRing(f"v:{generators}", sympy.QQ)


class Scope:
    """Calling it turns a sympy expression into a ring element; a rational stays a plain number.

    Whatever is neither rational nor an unknown gets a generator of its own.
    """

    def __init__(self, unknowns: Sequence[sympy.Expr], spare: int) -> None:
        self.ring = _sympy_ring(len(unknowns) + spare)
        self.meanings = list(unknowns)
        self._known = dict(zip(unknowns, self.ring.gens))

    def __call__(self, expression: Any) -> Any:
        if isinstance(expression, int):
            return expression
        if expression.is_Rational:
            return sympy.QQ(expression.p, expression.q)
        if expression not in self._known:
            self._known[expression] = self._element(expression)
        return self._known[expression]

    def _element(self, expression: sympy.Expr) -> Any:
        if expression.is_Add or expression.is_Mul:
            return functools.reduce(operator.add if expression.is_Add else operator.mul, map(self, expression.args))
        if expression.is_Pow and expression.exp.is_Integer and expression.exp > 0:
            return self(expression.base) ** int(expression.exp)
        if len(self.meanings) == self.ring.ngens:
            raise _RingTooSmall
        self.meanings.append(expression)
        return self.ring.gens[len(self.meanings) - 1]


def model(unknowns: Sequence[sympy.Expr], build: Callable[[Scope], Model]) -> System:
    """Symbols that are not among the `unknowns` become the system's parameters."""
    for spare in 0, 2, 8, 32, 96, limits.CONSTANTS:
        try:
            scope = Scope(unknowns, spare)
            built = build(scope)
            break
        except _RingTooSmall:
            continue
    else:
        raise InputTooLarge("constants", f"there are more than {limits.CONSTANTS} irrational constants")
    others = scope.meanings[len(unknowns) :]
    ring = Ring(
        {unknown: Role.PROJECTIVE if unknown in built.projective else Role.UNKNOWN for unknown in unknowns}
        | dict.fromkeys(sorted((m for m in others if m.free_symbols), key=str), Role.PARAMETER)
        | {meaning: Role.CONSTANT for meaning in others if not meaning.free_symbols}
    )
    source, take = context_of(scope.ring.ngens), ring.taking(scope.meanings)

    def converted(element: Any) -> Polynomial:
        polynomial = source.from_dict(scope.ring(element))
        return take(polynomial) if spare else polynomial

    return System(
        ring,
        equations=tuple(equation for equation in map(converted, built.equations) if equation),
        outputs={name: Ratio(*map(converted, ratio)) for name, ratio in built.outputs.items()},
        shown=tuple(built.shown),
        nonzero=tuple(map(converted, built.nonzero)),
        square=tuple(map(converted, built.square)),
    ).without_unused_constants()
