"""Krawczyk's test in floating-point lanes, with every rounding error bounded.

Numbers are discs: a computed centre and a radius. Radii are sums and products of non-negative doubles;
the factor _ROUND_UP covers their own rounding, and _TINY covers underflow.
"""

from typing import Any, NamedTuple

import numpy as np

from algebra.homotopy.arithmetic import UNIT, get, negative, product_add, put, real_like, squared_size, zeros
from algebra.homotopy.program import Program, evaluate, monomial_array, solve_linear
from algebra.modular.lanes import WIDTH, Lanes, empty_lanes, load, multiply_add, spread, square_root, store
from algebra.runtime.compiling import kernel, subroutine

_ROUND_UP = 1 + 2.0**-30
_TINY = 1e-150
_INFLATION = 3.0
# A coordinate that is exactly zero has no error of its own, but needs room for the others'.
_SHARED_ROOM = 1e-4


@subroutine
def _size(a: Any) -> Lanes:
    return multiply_add(square_root(squared_size(a)), spread(_ROUND_UP), spread(_TINY))


@kernel
def _bound_errors(
    program: Program, monomials: Any, sizes: Any, radii: Any, errors: Any, count: int, unit: float
) -> None:
    """How far the first `count` computed values can be from the true ones, anywhere in the variables' discs.

    For a product, r(ab) <= |a| r(b) + |b| r(a) + r(a) r(b) + 2 unit |a| |b|. A sum of k terms loses at most
    (k + 1) unit times the sum of their absolute values.
    """
    products, starts, places, coefficients = program
    first = len(monomials) - len(products)
    for k in range(len(monomials)):
        store(sizes, k, _size(get(monomials, k)))
    for k in range(len(products)):
        a, b = products[k, 0], products[k, 1]
        spread_a = multiply_add(load(sizes, a), spread(2 * unit), load(radii, a))
        radius = multiply_add(load(sizes, a) + load(radii, a), load(radii, b), spread_a * load(sizes, b))
        store(radii, first + k, multiply_add(radius, spread(_ROUND_UP), spread(_TINY)))
    for k in range(count):
        rounding = (starts[k + 1] - starts[k] + 1) * unit
        error = spread(_TINY)
        for term in range(starts[k], starts[k + 1]):
            size, uncertainty = abs(coefficients[term, 0]), coefficients[term, 2]
            error = multiply_add(load(radii, places[term]), spread(size + uncertainty), error)
            error = multiply_add(load(sizes, places[term]), spread(size * rounding + uncertainty), error)
        store(errors, k, error * spread(_ROUND_UP))


@kernel
def _krawczyk(program: Program, n: int, unit: float, scratch: tuple) -> None:
    """With Y near the inverse of J, and discs of radii r about x, |K - x| <= b + M r, where b bounds
    |Y F(x)| and M bounds |I - Y J| over the discs. If b + M r < r, the discs hold exactly one solution.

    `radii` comes in with those of the parameters and gets r; `bounds` gets b + M r, and at its end M r.
    """
    monomials, sizes, radii, values, errors, columns, triangle, bounds = scratch
    zero, nothing = real_like(values, spread(0.0)), spread(0.0)
    evaluate(program, monomials, values, len(values))
    for i in range(n):
        store(radii, 1 + i, nothing)
        for j in range(n):
            put(columns, (n + j) * n + i, real_like(values, spread(1.0 * (i == j))))
    _bound_errors(program, monomials, sizes, radii, errors, n, unit)
    solve_linear(values, n, n, columns, triangle)
    rounding, total = spread(2 * (n + 1) * unit), nothing
    for i in range(n):
        step, bound = zero, nothing
        for k in range(n):
            inverse = get(columns, (n + k) * n + i)
            store(bounds, n + i * n + k, _size(inverse))
            step = product_add(inverse, get(values, k), step)
            error = multiply_add(_size(get(values, k)), rounding, load(errors, k))
            bound = multiply_add(load(bounds, n + i * n + k), error, bound)
        store(bounds, i, bound + _size(step))
        total = total + load(bounds, i)
    for i in range(n):
        store(radii, 1 + i, multiply_add(load(bounds, i), spread(_INFLATION), total * spread(_SHARED_ROOM)))
    _bound_errors(program, monomials, sizes, radii, errors, len(values), unit)
    for k in range(n, n + n * n):
        store(errors, k, multiply_add(_size(get(values, k)), rounding, load(errors, k)))
    for i in range(n):
        bound = nothing
        for j in range(n):
            entry, error = negative(real_like(values, spread(1.0 * (i == j)))), rounding * spread(1.0 * (i == j))
            for k in range(n):
                entry = product_add(get(columns, (n + k) * n + i), get(values, n + k * n + j), entry)
                error = multiply_add(load(bounds, n + i * n + k), load(errors, n + k * n + j), error)
            bound = multiply_add(_size(entry) + error, load(radii, 1 + j), bound)
        store(bounds, n + n * n + i, bound * spread(_ROUND_UP))
        store(bounds, i, (load(bounds, i) + bound) * spread(_ROUND_UP))


@kernel
def _enclose_all(program: Program, unit: float, given: tuple, results: tuple, flat: tuple, scratch: tuple) -> None:
    (variables, parameter_radii), (flat_monomials, flat_values, flat_columns) = given, flat
    inner, outer, extras, extra_radii, slack, inverses = results
    _, _, radii, values, errors, _, _, bounds = scratch
    n, parts = inner.shape[1], len(flat_values) // len(values)
    first_extra = len(values) - extras.shape[1]
    for start in range(0, len(variables), WIDTH):
        lanes = min(WIDTH, len(variables) - start)
        for lane in range(lanes):
            for row in range(variables.shape[1]):
                flat_monomials[parts + row, lane] = variables[start + lane, row]
            for k in range(parameter_radii.shape[1]):
                radii[1 + n + k, lane] = parameter_radii[start + lane, k]
        _krawczyk(program, n, unit, scratch)
        for lane in range(lanes):
            for i in range(n):
                inner[start + lane, i], outer[start + lane, i] = bounds[i, lane], radii[1 + i, lane]
            for i in range(inverses.shape[1]):
                slack[start + lane, i] = bounds[n + n * n + i, lane]
                for k in range(n):
                    row = ((n + k) * n + i) * parts
                    inverses[start + lane, i, k] = complex(flat_columns[row, lane], flat_columns[row + 1, lane])
            for k in range(extras.shape[1]):
                row = (first_extra + k) * parts
                extras[start + lane, k] = complex(flat_values[row, lane], flat_values[row + 1, lane])
                extra_radii[start + lane, k] = errors[first_extra + k, lane]


class Discs(NamedTuple):
    """Where `proved`, a solution lies within `inner` of the point, and no other within `outer`.

    The extras' values there lie within `extra_radii` of `extras`, once those are allowed their own rounding.
    If they were asked for, `inverses` has the leading doubles of Y, and the solution lies within `slack` of x - Y F(x).
    """

    proved: np.ndarray
    inner: np.ndarray
    outer: np.ndarray
    extras: np.ndarray
    extra_radii: np.ndarray
    slack: np.ndarray
    inverses: np.ndarray


def enclose(
    program: Program,
    points: np.ndarray,
    parameters: np.ndarray,
    parameter_radii: np.ndarray,
    with_inverses: bool = False,
) -> Discs:
    """The test at each point, for all parameters within their radii. Arrays are laid out as for `follow`."""
    kind, (count, n), m = points.shape[2:], points.shape[:2], parameters.shape[1]
    polynomials = len(program.starts) - 1
    extras = polynomials - n * (1 + n + m)
    results = (
        *np.empty((2, count, n)),
        np.empty((count, extras), complex),
        np.empty((count, extras)),
        np.empty((count, n * with_inverses)),
        np.empty((count, n * with_inverses, n), complex),
    )
    monomials, values = monomial_array(program, n + m, kind), zeros(polynomials, kind)
    rows = len(monomials), len(monomials), polynomials, n * (n + 2)
    sizes, radii, errors, bounds = (empty_lanes(length, np.float64) for length in rows)
    radii[:] = 0
    scratch = monomials, sizes, radii, values, errors, zeros(2 * n * n, kind), zeros(2 * n * n, kind), bounds
    variables = np.concatenate([points, parameters], axis=1).reshape(count, -1)
    flat = monomials.reshape(-1, WIDTH), values.reshape(-1, WIDTH), scratch[5].reshape(-1, WIDTH)
    _enclose_all(program, UNIT[kind], (variables, np.ascontiguousarray(parameter_radii)), results, flat, scratch)
    # Every comparison with NaN is False, so a NaN proves nothing.
    proved: Any = ((results[0] < results[1]) & (results[1] < np.inf)).all(axis=1)
    return Discs(proved, *results)


def collisions(points: np.ndarray, radii: np.ndarray) -> np.ndarray:
    """For each row of double-double solutions, those whose finite discs are not shown to miss all the others'."""
    collides = np.zeros(points.shape[:2], dtype=np.bool_)
    _mark_collisions(points.reshape(*points.shape[:3], 4), radii, collides)
    return collides


@kernel
def _mark_collisions(points: Any, radii: Any, collides: Any) -> None:
    for row in range(len(points)):
        for a in range(points.shape[1]):
            for b in range(a):
                apart = False
                for i in range(points.shape[2]):
                    reach = (radii[row, a, i] + radii[row, b, i]) * _ROUND_UP
                    for part in range(2):
                        gap = points[row, a, i, part] - points[row, b, i, part]
                        low = points[row, a, i, 2 + part] - points[row, b, i, 2 + part]
                        apart |= abs(gap + low) > reach + 2.0**-50 * abs(low)
                    if apart:
                        break
                if not apart and radii[row, a, 0] < np.inf and radii[row, b, 0] < np.inf:
                    collides[row, a] = collides[row, b] = True
