"""Builds a System from equations as people give them."""

import dataclasses
import functools
import math
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

import flint
import sympy

from algebra import limits
from algebra.errors import InputError, InputTooLarge
from algebra.input.expansion import CONSTANTS, Expander
from algebra.input.expressions import SYMBOL_KINDS, equation_of, name_of
from algebra.input.syntax import NAME, Equation, Name, walk
from algebra.rings import Ratio, Ring, Role, System, sympy_rational
from algebra.runtime.job import Job

type Equations = Sequence[Equation]
type Symbols = Mapping[str, sympy.Expr]

_SHORT_TEXT = 200


def as_list(items: Any, place: str) -> list[Any]:
    """One item stands for a list of one."""
    collections = sympy.MatrixBase | sympy.Tuple | sympy.GroebnerBasis
    if isinstance(items, str | sympy.Basic) and not isinstance(items, collections):
        return [items]
    if not isinstance(items, Iterable) or isinstance(items, Mapping | bytes):
        raise InputError(place, f"expected a list, found {type(items).__name__}")
    if hasattr(items, "columns"):  # iterating a DataFrame would give its labels
        raise InputError(place, f"expected a list, found {type(items).__name__}; pass one of its columns")
    return sorted(items, key=str) if isinstance(items, set | frozenset) else list(items)


def equations_of(items: Any, noun: str) -> list[Equation]:
    return [equation_of(item, f"{noun} {k}") for k, item in enumerate(as_list(items, noun), 1)]


def declared(names: Any, place: str, equations: Sequence[Equation] = ()) -> dict[str, sympy.Expr]:
    """Names with their sympy symbols: the user's own, where they gave any."""
    items = re.split(r"[,\s]+", names.strip(", \t\n")) if isinstance(names, str) else as_list(names, place)
    used = occurring(equations) if any(isinstance(item, str) for item in items) else {}
    symbols: dict[str, sympy.Expr] = {}
    for item in items:
        name = name_of(item)
        if not (isinstance(item, SYMBOL_KINDS) or name in used or (isinstance(item, str) and re.fullmatch(NAME, item))):
            raise InputError(place, f"{name[:40]!r} is not a name")
        if name in symbols:
            raise InputError(place, f"{name} is listed twice")
        symbols[name] = used.get(name, sympy.Symbol(name)) if isinstance(item, str) else item
    return symbols


def occurring(equations: Sequence[Equation], constants: Collection[str] = tuple(CONSTANTS)) -> dict[str, sympy.Expr]:
    """The names that are not constants, in natural order: x2 before x10."""
    nodes = (node for equation in equations for node in walk(equation.tree) if isinstance(node, Name))
    found: dict[str, Any] = {}
    for node in nodes:
        if (node.symbol is not None or node.name not in constants) and found.get(node.name) is None:
            found[node.name] = node.symbol
            if len(found) > 4 * limits.UNKNOWNS:
                raise InputTooLarge(node.place, f"there are more than {limits.UNKNOWNS} unknowns")
    names = sorted(found, key=lambda name: re.sub(r"[0-9]+", lambda digits: digits[0].zfill(20), name))
    return {name: sympy.Symbol(name) if found[name] is None else found[name] for name in names}


def exact(value: Any, place: str = "value", symbols: bool = False) -> sympy.Expr:
    """A number as typed: 0.1 is 1/10, and text may hold an expression such as "2*cos(20*deg)".

    With `symbols`, sympy symbols may occur in it.

    >>> exact(0.1), exact("sqrt(12)/2")
    (1/10, sqrt(3))
    """
    if isinstance(value, sympy.Expr) and _is_plain_surd(value):
        return value
    if symbols and isinstance(value, sympy.Expr) and value.free_symbols:
        return value.xreplace({number: exact(number, place) for number in value.atoms(sympy.Float)})
    if isinstance(value, str) and "=" in value:
        raise InputError(place, f"expected a number, found an equation: {value[:40]!r}")
    return (_remembered_constant if isinstance(value, str) and len(value) < _SHORT_TEXT else _constant)(value, place)


def _constant(value: Any, place: str) -> sympy.Expr:
    equation = equation_of(value, place)
    if isinstance(equation.tree, flint.fmpq):
        return sympy_rational(equation.tree)
    expander = Expander({}, [equation.tree], Job(0))
    return expander.expression(expander.expand(equation))


# A geometry is read again whenever one of its dimensions or inputs changes.
_remembered_constant = functools.lru_cache(maxsize=256)(_constant)


def _is_plain_surd(value: sympy.Expr) -> bool:
    """Sums and products of rationals and their square roots, which need no expanding and no checks."""
    if value.is_Add or value.is_Mul:
        return all(map(_is_plain_surd, value.args))
    return bool(value.is_Rational or (value.is_Pow and value.base.is_Integer and value.exp is sympy.S.Half))


def build_system(
    equations: Equations,
    unknowns: Symbols | None,
    job: Job,
    nonzero: Equations = (),
    parameters: Symbols = frozendict(),
) -> System:
    """Without `unknowns`, they are the names that occur and are not parameters."""
    given = [*equations, *nonzero]
    if unknowns is None:
        unknowns = {name: symbol for name, symbol in occurring(given).items() if name not in parameters}
    if not unknowns:
        raise InputError(given[0].place if given else "equations", "there is no unknown to solve for")
    if len(unknowns) + len(parameters) > limits.UNKNOWNS:
        raise InputTooLarge("unknowns", f"there are more than {limits.UNKNOWNS} unknowns")
    if shared := unknowns.keys() & parameters.keys():
        raise InputError("parameters", f"{min(shared)} is also an unknown")
    expander = Expander({**unknowns, **parameters}, [equation.tree for equation in given], job)
    numerators = [expander.expand(equation).numerator for equation in given]
    generator, one = expander.ring.gen, expander.ring.constant(1)
    conditions = [*numerators[len(equations) :], *expander.nonzero]
    polynomials = [*numerators[: len(equations)], *expander.square_roots.values()]
    outputs: dict[str, Ratio] = {}
    roles = dict.fromkeys(expander.square_roots, Role.SQUARE_ROOT)
    for variable, name in enumerate([*unknowns, *parameters]):
        is_unknown = name in unknowns
        parts = {name: variable}
        if variable in expander.angles:
            if any(polynomial.degrees()[variable] > 0 for polynomial in (*polynomials, *conditions)):
                place = next((e.place for e, p in zip(given, numerators) if p.degrees()[variable] > 0), "equations")
                raise InputError(place, f"{name} occurs both inside and outside sin or cos, which is not algebraic")
            cosine, sine = expander.angles[variable]
            parts = {f"cos({name})": cosine, f"sin({name})": sine}
            polynomials += [generator(cosine) ** 2 + generator(sine) ** 2 - 1] * is_unknown
        roles |= dict.fromkeys(parts.values(), Role.UNKNOWN if is_unknown else Role.PARAMETER)
        outputs |= {key: Ratio(generator(part), one) for key, part in parts.items() if is_unknown}
    roles |= dict.fromkeys(expander.constants, Role.CONSTANT)
    ring = Ring({expander.meanings[variable]: role for variable, role in roles.items()})
    system = System(ring, tuple(polynomials), outputs, tuple(unknowns), tuple(conditions))
    return system.transformed(ring.taking(expander.meanings), ring).without_unused_constants()


def with_nonzero(system: System, nonzero: Any, job: Job) -> System:
    """Add expressions, written in the names that the system shows, that must not vanish."""
    conditions = equations_of(nonzero, "nonzero")
    if not conditions:
        return system
    names = [name for name in system.shown if name in system.outputs]
    angles = [name for name in system.shown if name not in system.outputs]
    added = build_system([], {name: sympy.Symbol(name) for name in (*names, *angles)}, job, conditions)
    if added.square_roots:
        raise InputError("nonzero", "square roots of unknowns are not allowed here")
    system = system.with_role(added.ring.constants, Role.CONSTANT)
    target, one = system.ring, system.ring.constant(1)
    ratios = [*map(system.outputs.get, added.outputs), *(Ratio(target[c], one) for c in added.ring.constants)]
    polynomials = []
    for condition in added.nonzero:
        degrees = [max(int(degree), 0) for degree in condition.degrees()]
        if any(degree and ratio is None for degree, ratio in zip(degrees, ratios)):
            raise InputError("nonzero", f"expected a polynomial in {', '.join(system.outputs)}")
        cleared = target.constant(0)
        for monomial, coefficient in condition.terms():
            powers = [r[0] ** e * r[1] ** (d - e) for r, e, d in zip(ratios, monomial, degrees) if r and d]
            cleared += math.prod(powers, start=coefficient * one)
        polynomials.append(cleared)
    return dataclasses.replace(system, nonzero=(*system.nonzero, *polynomials))
