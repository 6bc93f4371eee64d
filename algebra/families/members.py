"""A family's System, and its members for given values."""

import dataclasses
from collections.abc import Sequence

import numpy as np
import sympy

from algebra.errors import InputError
from algebra.homotopy.program import split
from algebra.results.solution import Solution
from algebra.results.solutions import Solutions
from algebra.rings import Role, System, cos, sin
from algebra.runtime.precision import precision


def in_columns(system: System, columns: Sequence[sympy.Symbol]) -> tuple[System, np.ndarray]:
    """The system with its parameters in the order of the `columns`, and which of those are angles."""
    given = [parameter.replace(cos, sympy.cos).replace(sin, sympy.sin) for parameter in system.parameters]
    circular = np.array([sympy.cos(c) in given or sympy.sin(c) in given for c in columns], dtype=np.bool_)
    wanted = [p for c, is_angle in zip(columns, circular) for p in ((sympy.cos(c), sympy.sin(c)) if is_angle else (c,))]
    if strays := [parameter for parameter in given if parameter not in wanted]:
        raise InputError("parameters", f"{strays[0]} is neither a column nor the cosine or sine of one")
    ring = system.ring.without(system.parameters).with_role(wanted, Role.PARAMETER)
    return system.moved_to(ring, {old: ring[new] for old, new in zip(system.parameters, given)}), circular


def parameter_values(row: Sequence[sympy.Expr], circular: np.ndarray) -> list[sympy.Expr]:
    return [p for value, is_angle in zip(row, circular) for p in ((cos(value), sin(value)) if is_angle else (value,))]


def member(system: System, parameters: Sequence[sympy.Expr]) -> System:
    """The member with these exact values. Its solutions also hold each unknown, under its number."""
    system = system.at(dict(zip(system.parameters, parameters)))
    unknowns = {str(number): ratio for number, ratio in enumerate(system.unknowns_as_outputs().values())}
    return dataclasses.replace(system, outputs={**system.outputs, **unknowns})


def unknown_sizes(solutions: Solutions) -> np.ndarray:
    """The absolute values of such solutions' unknowns."""
    return np.abs([[complex(s.balls[str(v)]) for v in range(len(solutions.system.unknowns))] for s in solutions])


def long_point(solution: Solution, scales: np.ndarray) -> np.ndarray:
    """Such a solution's unknowns over their scales, as double-doubles."""
    with precision(192):
        balls = [solution.balls[str(v)] / scale for v, scale in enumerate(scales)]
        return np.array([np.transpose([split(z.real.mid())[:2], split(z.imag.mid())[:2]]) for z in balls])
