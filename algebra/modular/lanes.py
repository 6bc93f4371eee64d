"""A numba type for WIDTH residues that move together through vector instructions.

A lane holds an integer of absolute value at most 2^22 (a balanced residue modulo a prime below 2^23)
in a float. A product is then at most 2^44, so DELAY products add up exactly in a float64 before they
must be reduced. Arrays of lanes have the shape (n, WIDTH); float32 suffices to store reduced ones.
"""

import operator
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typing.templates import ConcreteTemplate, infer_global
from numba.extending import intrinsic, lower_builtin, models, register_model

from algebra.runtime.compiling import subroutine

WIDTH = 16
PRIME_BITS = 23
DELAY = 500
ALL_LANES = (1 << WIDTH) - 1

Lanes = Any
Modulus = tuple[Lanes, Lanes]

_VECTOR = ir.VectorType(ir.DoubleType(), WIDTH)
_ROUNDER = 1.5 * 2.0**52  # adding and subtracting this rounds to the nearest integer


def empty_lanes(rows: int, dtype: Any) -> np.ndarray:
    """An array of lanes that starts on a cache line, so that no vector straddles two."""
    raw = np.empty((rows + 1) * WIDTH, dtype=dtype)
    skip = -raw.__array_interface__["data"][0] % 64 // raw.itemsize
    return raw[skip : skip + rows * WIDTH].reshape(rows, WIDTH)


class LanesType(types.Type):
    def __init__(self) -> None:
        super().__init__(name="Lanes")


_lanes = LanesType()


@register_model(LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, front_type: Any) -> None:
        super().__init__(manager, front_type, _VECTOR)


def _define_operator(function: Any, instruction: str) -> None:
    @infer_global(function)
    class Template(ConcreteTemplate):
        cases = (_lanes(_lanes, _lanes),)

    lower_builtin(function, LanesType, LanesType)(lambda _, builder, __, a: getattr(builder, instruction)(*a))


for _pair in (operator.add, "fadd"), (operator.sub, "fsub"), (operator.mul, "fmul"), (operator.truediv, "fdiv"):
    _define_operator(*_pair)


def _row_pointer(context: Any, builder: Any, array_type: Any, array: Any, row: Any) -> Any:
    data = context.make_array(array_type)(context, builder, array).data
    vector = ir.VectorType(context.get_data_type(array_type.dtype), WIDTH)
    return builder.bitcast(builder.gep(data, [builder.mul(row, row.type(WIDTH))]), vector.as_pointer())


@intrinsic
def load(_: Any, array: Any, row: Any) -> Any:
    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        value = builder.load(_row_pointer(context, builder, array, *arguments), align=4)
        return builder.fpext(value, _VECTOR) if array.dtype == types.float32 else value

    return (_lanes(array, types.intp), generate) if array.layout == "C" else None


@intrinsic
def store(_: Any, array: Any, row: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> None:
        pointer = _row_pointer(context, builder, array, *arguments[:2])
        stored = arguments[2]
        if array.dtype == types.float32:
            stored = builder.fptrunc(stored, ir.VectorType(ir.FloatType(), WIDTH))
        builder.store(stored, pointer, align=4)

    return (types.none(array, types.intp, _lanes), generate) if array.layout == "C" else None


@intrinsic
def spread(_: Any, number: Any) -> Any:
    """The same number in every lane."""

    def generate(_: Any, builder: Any, __: Any, arguments: Any) -> Any:
        first = builder.insert_element(_VECTOR(None), arguments[0], ir.IntType(32)(0))
        return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), WIDTH)(None))

    return _lanes(types.float64), generate


def _call_llvm(name: str) -> Any:
    def generate(_: Any, builder: Any, __: Any, arguments: Any) -> Any:
        signature = ir.FunctionType(_VECTOR, [_VECTOR] * len(arguments))
        function = cgutils.get_or_insert_function(builder.module, signature, f"llvm.{name}.v{WIDTH}f64")
        return builder.call(function, arguments)

    return generate


@intrinsic
def multiply_add(_: Any, a: Any, b: Any, c: Any) -> Any:
    """a * b + c, in one instruction where the processor has it."""
    return _lanes(_lanes, _lanes, _lanes), _call_llvm("fmuladd")


@intrinsic
def fused_multiply_add(_: Any, a: Any, b: Any, c: Any) -> Any:
    """a * b + c with a single rounding, on any processor."""
    return _lanes(_lanes, _lanes, _lanes), _call_llvm("fma")


@intrinsic
def square_root(_: Any, value: Any) -> Any:
    return _lanes(_lanes), _call_llvm("sqrt")


@intrinsic
def zero_lanes(_: Any, value: Any) -> Any:
    """A bit for each lane that is zero."""

    def generate(_: Any, builder: Any, __: Any, arguments: Any) -> Any:
        zeros = builder.fcmp_ordered("==", arguments[0], _VECTOR(None))
        return builder.zext(builder.bitcast(zeros, ir.IntType(WIDTH)), ir.IntType(64))

    return types.int64(_lanes), generate


@subroutine
def modulus_of(primes: Any) -> Modulus:
    """From an array of shape (1, WIDTH): minus the primes, and their reciprocals."""
    prime = load(primes, 0)
    return spread(0.0) - prime, spread(1.0) / prime


@subroutine
def common_modulus(prime: float) -> Modulus:
    """The same prime in every lane."""
    return spread(-prime), spread(1.0 / prime)


@subroutine
def nearest_integer(value: Lanes) -> Lanes:
    return (value + spread(_ROUNDER)) - spread(_ROUNDER)


@subroutine
def reduced(value: Lanes, modulus: Modulus) -> Lanes:
    return multiply_add(nearest_integer(value * modulus[1]), modulus[0], value)


@subroutine
def inverse(value: Lanes, modulus: Modulus) -> Lanes:
    """value^(p - 2), by Fermat's little theorem. Zero stays zero."""
    one = spread(1.0)
    exponent = spread(-2.0) - modulus[0]
    result = one
    for _ in range(PRIME_BITS):
        half = nearest_integer(exponent * spread(0.5) - spread(0.25))
        bit = exponent - half - half
        result = reduced(result * multiply_add(bit, value - one, one), modulus)
        value = reduced(value * value, modulus)
        exponent = half
    return result


@subroutine
def dot(a: Any, i: int, b: Any, j: int, count: int, modulus: Modulus) -> Lanes:
    """The sum of a[i + k] * b[j - k] over k < count, reduced."""
    total = spread(0.0)
    while count > 0:
        for _ in range(min(count, DELAY)):
            total = multiply_add(load(a, i), load(b, j), total)
            i += 1
            j -= 1
        total = reduced(total, modulus)
        count -= DELAY
    return total
