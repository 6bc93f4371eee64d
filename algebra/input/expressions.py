"""Python and sympy objects become the same trees as text does."""

import decimal
import math
from numbers import Rational, Real
from typing import Any

import flint
import mpmath
import numpy as np
import sympy
from sympy.core.function import AppliedUndef

from algebra import limits
from algebra.errors import InputError, InputTooLarge
from algebra.input import syntax
from algebra.input.syntax import MINUS_ONE, Call, Constant, Equation, Name, Power, Product, Sum, Tree

SYMBOL_KINDS = (sympy.Symbol, sympy.Indexed, AppliedUndef)
_DOUBLE_BITS = 53


def name_of(unknown: Any) -> str:
    if isinstance(unknown, sympy.Dummy):
        return f"{unknown.name}_{unknown.dummy_index}"
    return unknown.name if isinstance(unknown, sympy.Symbol) else str(unknown)


def equation_of(value: Any, place: str) -> Equation:
    if isinstance(value, str):
        return syntax.parse(value, place)
    if isinstance(value, sympy.Poly):
        if value.domain.is_FiniteField:
            raise InputError(place, f"the coefficients are in {value.domain}, not in the complex numbers")
        value = value.as_expr()
    if value is sympy.true or value is sympy.false:
        # sympy has already decided an Eq.
        return Equation(flint.fmpq(value is sympy.false), place)
    if isinstance(value, sympy.Eq):
        return Equation(Sum((_tree(value.lhs, place), Product((MINUS_ONE, _tree(value.rhs, place))))), place)
    return Equation(_tree(value, place), place)


def _number(value: Any, place: str) -> flint.fmpq:
    """A float means its shortest syntax.decimal."""
    if isinstance(value, Rational | flint.fmpz | flint.fmpq):
        return flint.fmpq(int(value.numerator), int(value.denominator))
    if isinstance(value, sympy.Float) and value._prec == _DOUBLE_BITS and 1e-300 < abs(value) < 1e300:
        value = float(value)
    text = str(value)
    if isinstance(value, mpmath.mpf) and mpmath.isfinite(value):
        bits = value.bc
        text = repr(float(value)) if value == float(value) else mpmath.nstr(value, math.ceil(bits * math.log10(2)))
    if not text.lstrip("-")[:1].isdigit():
        raise InputError(place, f"expected a finite number, found {text}")
    return syntax.decimal(text, place)


def _tree(value: Any, place: str, depth: int = 0) -> Tree:
    if depth > 3 * limits.NESTING:
        raise InputTooLarge(place, f"the expression nests more than {limits.NESTING} deep")
    if isinstance(value, bool | np.bool_):
        raise InputError(place, f"found {value}; for an equation, == compares at once, so use sympy.Eq or a string")
    if isinstance(value, Real | sympy.Number | decimal.Decimal | flint.fmpz | flint.fmpq):
        return _number(value, place)
    if isinstance(value, complex | np.complexfloating | mpmath.mpc):
        return Sum((_number(value.real, place), Product((_number(value.imag, place), Constant("I")))))
    if not isinstance(value, sympy.Expr):
        raise InputError(place, f"expected text, a number or a sympy expression, found {type(value).__name__}")
    if isinstance(value, SYMBOL_KINDS):
        return Name(name_of(value), place, value)
    if value is sympy.I or value is sympy.pi:
        return Constant(str(value))
    if value is sympy.E:
        return Call("exp", flint.fmpq(1), place)
    if isinstance(value, sympy.AlgebraicNumber | sympy.UnevaluatedExpr):
        return _tree(value.as_expr() if value.is_AlgebraicNumber else value.args[0], place, depth + 1)
    function = type(value).__name__
    if not (value.is_Add or value.is_Mul or value.is_Pow or function in syntax.FUNCTIONS) or value.is_Matrix:
        raise InputError(place, f"{function} is not allowed in an equation")
    parts = tuple(_tree(argument, place, depth + 1) for argument in value.args)
    if value.is_Pow:
        return Power(parts[0], parts[1], place)
    return Sum(parts) if value.is_Add else Product(parts) if value.is_Mul else Call(function, parts[0], place)
