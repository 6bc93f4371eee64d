"""A family's System, and its members for given values."""

import dataclasses
from collections.abc import Sequence
from typing import Any

import flint
import numpy as np
import sympy

from algebra.errors import InputError
from algebra.homotopy.program import split
from algebra.input.modelling import Model, Scope, model
from algebra.results.solution import Solution
from algebra.results.solutions import Solutions
from algebra.rings.constants import cos, sin
from algebra.rings.polynomials import Polynomial, as_expression
from algebra.rings.system import Ratio, System, ring
from algebra.runtime.precision import precision


def in_columns(system: System, columns: Sequence[sympy.Symbol]) -> tuple[System, np.ndarray]:
    """The system with its parameters in the order of the `columns`, and which of those are angles."""
    given = [parameter.replace(cos, sympy.cos).replace(sin, sympy.sin) for parameter in system.parameters]
    circular = np.array(
        [sympy.cos(column) in given or sympy.sin(column) in given for column in columns], dtype=np.bool_
    )
    wanted = [p for c, is_angle in zip(columns, circular) for p in ((sympy.cos(c), sympy.sin(c)) if is_angle else (c,))]
    if strays := [parameter for parameter in given if parameter not in wanted]:
        raise InputError("parameters", f"{strays[0]} is neither a column nor the cosine or sine of one")
    first = len(system.unknowns)
    target = ring(first + len(wanted) + len(system.constants)).gens()
    images = [*target[:first], *(target[first + wanted.index(p)] for p in given), *target[first + len(wanted) :]]
    return system.mapped(images, parameters=tuple(wanted)), circular


def parameter_values(row: Sequence[sympy.Expr], circular: np.ndarray) -> list[sympy.Expr]:
    return [p for value, is_angle in zip(row, circular) for p in ((cos(value), sin(value)) if is_angle else (value,))]


def member(system: System, parameters: Sequence[sympy.Expr]) -> System:
    """The system with exact values for its parameters."""

    def build(scope: Scope) -> Model:
        meanings = *system.unknowns, *parameters, *system.constants

        def image(polynomial: Polynomial) -> Any:
            return scope(as_expression(polynomial, meanings))

        outputs = {name: (image(top), image(bottom)) for name, (top, bottom) in system.outputs.items()}
        return Model(
            [*map(image, system.equations)], outputs, system.shown, [*map(image, system.nonzero)], system.projective
        )

    if all(parameter.is_Rational for parameter in parameters):
        first, count = len(system.unknowns), len(parameters)
        target = ring(system.ring.nvars() - count)
        numbers = [target.constant(flint.fmpq(parameter.p, parameter.q)) for parameter in parameters]
        return system.mapped([*target.gens()[:first], *numbers, *target.gens()[first:]], parameters=())
    return dataclasses.replace(model(system.unknowns, build), bound=system.bound, square_roots=system.square_roots)


def showing_unknowns(system: System) -> System:
    """Solutions of this system also hold each unknown, under its number."""
    one = system.ring.constant(1)
    unknowns = {str(v): Ratio(system.ring.gen(v), one) for v in range(len(system.unknowns))}
    return dataclasses.replace(system, outputs={**system.outputs, **unknowns})


def unknown_sizes(solutions: Solutions) -> np.ndarray:
    """The absolute values of such solutions' unknowns."""
    return np.abs([[complex(s.balls[str(v)]) for v in range(len(solutions.system.unknowns))] for s in solutions])


def long_point(solution: Solution, scales: np.ndarray) -> np.ndarray:
    """Such a solution's unknowns over their scales, as double-doubles."""
    with precision(192):
        balls = [solution.balls[str(v)] / scale for v, scale in enumerate(scales)]
        return np.array([np.transpose([split(z.real.mid())[:2], split(z.imag.mid())[:2]]) for z in balls])
