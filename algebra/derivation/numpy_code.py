"""Writes a polynomial's coefficients as a NumPy function. Of the user's text, only plain identifiers enter the code."""

import keyword
import re
import textwrap
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import flint
import numpy as np
import sympy

from algebra.derivation.record import Record
from algebra.errors import InputError
from algebra.input.expressions import name_of
from algebra.rings import approximately, coefficients, variables_of

_FLOAT_BITS = 400
_TEMPLATE = '''"""The coefficients of a polynomial of degree {degree}, written by eliminant."""

import numpy as _np

# For each coefficient, a row for each term: its factor, then the exponents of the generators.
_TERMS = [
{tables}]
_TERMS = [_np.array(_text.split(), dtype=float).reshape(-1, {width}) for _text in _TERMS]


def coefficients({arguments}):
    """Highest power first, along the last axis. The arguments may be arrays."""
{conversions}    _generators = [{generators}]
    _shape = _np.broadcast_shapes({shapes})
    _columns = []
    for _table in _TERMS:
        _total = _np.zeros(_shape)
        _rows = max(1, 1_000_000 // max(1, _total.size))
        for _start in range(0, len(_table), _rows):
            _terms, *_exponents = _table[_start : _start + _rows].T
            for _generator, _powers in zip(_generators, _exponents):
                _terms = _terms * _np.asarray(_generator)[..., None] ** _powers
            _total = _total + _terms.sum(axis=-1)
        _columns.append(_total)
    return _np.stack(_columns, axis=-1)
'''


def _identifiers(parameters: Sequence[sympy.Expr]) -> dict[sympy.Expr, str]:
    names = [name_of(parameter) for parameter in parameters]
    return {
        parameter: name
        if re.fullmatch(r"[A-Za-z][A-Za-z0-9_]*", name)
        and not keyword.iskeyword(name)
        and name not in ("max", "len", "range", "zip")
        and names.count(name) == 1
        else f"_p{number}"
        for number, (parameter, name) in enumerate(zip(parameters, names))
    }


def _code(formula: sympy.Expr, names: Mapping[sympy.Expr, str]) -> str:
    if formula in names:
        return names[formula]
    if not formula.free_symbols:
        value = approximately(formula)
        return f"({value if value.imag else value.real!r})"
    parts = [_code(argument, names) for argument in formula.args]
    operators = {sympy.Add: " + ", sympy.Mul: " * ", sympy.Pow: " ** "}
    functions = {sympy.cos: "cos", sympy.sin: "sin", sympy.tan: "tan", sympy.Abs: "abs", sympy.sign: "sign"}
    if formula.func in operators:
        return f"({operators[formula.func].join(parts)})"
    if formula.func in functions:
        return f"_np.{functions[formula.func]}({parts[0]})"
    raise InputError("parameters", f"{formula.func.__name__} cannot be written for NumPy")


def source(derivation: Record) -> str:
    polynomial, hidden, names = derivation.exact, derivation.hidden, _identifiers(derivation.parameters)
    used = sorted(variables_of(polynomial) - {hidden})
    excess = max(c.height_bits() for c in polynomial.coeffs()) - _FLOAT_BITS
    tables = []
    # Integers beyond the range of floats are scaled down together, which moves no root.
    for coefficient in coefficients(polynomial / flint.fmpz(2) ** max(excess, 0), hidden):
        rows = (" ".join([repr(int(c.p) / int(c.q)), *(str(m[v]) for v in used)]) for m, c in coefficient.terms())
        tables.append(textwrap.indent("\n".join(['"""', *rows, '""",\n']), "    "))
    return _TEMPLATE.format(
        degree=len(tables) - 1,
        tables="".join(tables),
        width=len(used) + 1,
        arguments=", ".join(names.values()),
        conversions="".join(f"    {name} = _np.asarray({name}) * 1.0\n" for name in names.values()),
        generators=", ".join(_code(derivation.ring.symbols[v], names) for v in used),
        shapes=", ".join(f"{name}.shape" for name in names.values()),
    )


def function(code: str) -> Callable[..., np.ndarray]:
    """The function in what `source` wrote."""
    namespace: dict[str, Any] = {}
    exec(compile(code, "<derivation>", "exec"), namespace)
    return namespace["coefficients"]
