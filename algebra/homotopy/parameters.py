"""Rows of floats, each meaning its shortest decimal, as a family's parameters.

A column is one parameter or, if it is `circular`, an angle that gives a cosine and a sine.
"""

from typing import Any, NamedTuple

import flint
import numpy as np
import pyarrow as pa
import sympy

from algebra.homotopy.arithmetic import DOUBLE
from algebra.homotopy.program import split
from algebra.runtime.compiling import kernel
from algebra.runtime.precision import precision

_LEAST_EXPONENT = 400
LEAST_ANGLE = sympy.Rational(1, 10**_LEAST_EXPONENT)
_ZERO, _POINT, _MINUS, _E = (ord(character) for character in "0.-e")
# Far more than the error of any library's cosine and sine, which is about one unit in the last place.
TRIGONOMETRIC_ERROR = 2.0**-49


class Parameters(NamedTuple):
    """`values` and `radii` are discs about the scaled parameters; `coordinates` are for the homotopy."""

    values: np.ndarray
    radii: np.ndarray
    coordinates: np.ndarray

    def take(self, rows: np.ndarray) -> Parameters:
        return Parameters(*(array[rows] for array in self))


def parameters_of(rows: np.ndarray, circular: np.ndarray, scales: np.ndarray, kind: tuple[int, ...]) -> Parameters:
    """`scales` are powers of two, one for each column."""
    columns = np.repeat(np.arange(len(circular)), 1 + circular)
    is_sine = np.concatenate([[False], np.diff(columns) == 0])
    parts = np.zeros((len(rows), len(columns), 3))
    if kind == DOUBLE:
        given, angular = rows[:, columns], circular[columns]
        parts[..., 0] = given / scales[columns]
        parts[:, angular & ~is_sine, 0], parts[:, is_sine, 0] = np.cos(rows[:, circular]), np.sin(rows[:, circular])
        parts[..., 2] = np.spacing(np.abs(given)) / scales[columns] + angular * TRIGONOMETRIC_ERROR
    else:
        with precision(192):
            for row, k in np.ndindex(parts.shape[:2]):
                column = columns[k]
                value = flint.arb(repr(float(rows[row, column])))
                parameter = value.sin() if is_sine[k] else value.cos() if circular[column] else value / scales[column]
                parts[row, k] = split(parameter)
    values = np.zeros((*parts.shape[:2], len(kind), 2))
    values[..., 0] = parts[..., : len(kind)]
    coordinates = values[:, ~is_sine]
    coordinates[:, circular, :, 1] = values[:, is_sine, :, 0]
    return Parameters(values.reshape(*parts.shape[:2], *kind), parts[..., 2], coordinates.reshape(*rows.shape, *kind))


@kernel
def _read_decimals(text: Any, offsets: Any, mantissas: Any, exponents: Any) -> None:
    for k in range(len(mantissas)):
        mantissa, exponent, power, sign, power_sign = 0, 0, 0, 1, 1
        in_fraction = in_power = False
        for position in range(offsets[k], offsets[k + 1]):
            digit = text[position] - _ZERO
            if 0 <= digit <= 9 and in_power:
                power = 10 * power + digit
            elif 0 <= digit <= 9:
                mantissa, exponent = 10 * mantissa + digit, exponent - in_fraction
            elif text[position] == _MINUS:
                sign, power_sign = (sign, -1) if in_power else (-1, 1)
            in_fraction |= text[position] == _POINT
            in_power |= text[position] == _E
        mantissas[k], exponents[k] = sign * mantissa, exponent + power_sign * power


def decimals_of(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """m and e with value = m * 10^e. Arrow prints the shortest decimal as repr does, but ten times faster."""
    _, offsets, text = pa.array(rows.ravel()).cast(pa.large_string()).buffers()
    mantissas, exponents = np.empty((2, rows.size), dtype=np.int64)
    _read_decimals(np.frombuffer(text, np.uint8), np.frombuffer(offsets, np.int64), mantissas, exponents)
    return mantissas.reshape(rows.shape), exponents.reshape(rows.shape)


class Reduction:
    """Maps parameters to a prime field so that every identity between them survives.

    Every angle is a whole multiple of LEAST_ANGLE. If there are any, `base` is the residue of exp(i LEAST_ANGLE).
    """

    def __init__(self, prime: int, base: int = 1, i: int = 1) -> None:
        self._prime = prime
        exponents = range(-_LEAST_EXPONENT, _LEAST_EXPONENT)
        self._tens = np.array([pow(10, exponent, prime) for exponent in exponents])
        self._turns = np.array([pow(10, exponent + _LEAST_EXPONENT, prime - 1) for exponent in exponents])
        self._squares = [pow(base, 1 << bit, prime) for bit in range(prime.bit_length())]
        self._half_over_i = pow(2 * i, -1, prime)

    def __call__(self, mantissas: np.ndarray, exponents: np.ndarray, circular: np.ndarray) -> list[np.ndarray]:
        prime, residues = self._prime, []
        for mantissa, exponent, is_angle in zip(mantissas.T, exponents.T + _LEAST_EXPONENT, circular):
            if is_angle:
                power = mantissa % (prime - 1) * self._turns[exponent] % (prime - 1)
                z, inverse = self._power(power), self._power(prime - 1 - power)
                residues += [(z + inverse) * ((prime + 1) // 2) % prime, (z - inverse) * self._half_over_i % prime]
            else:
                residues.append(mantissa % prime * self._tens[exponent] % prime)
        return residues

    def _power(self, exponents: np.ndarray) -> np.ndarray:
        result = np.ones_like(exponents)
        for bit, square in enumerate(self._squares):
            result = np.where(exponents >> bit & 1, result * square % self._prime, result)
        return result
