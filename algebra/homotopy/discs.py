"""Krawczyk's test in floating-point lanes, with every rounding error bounded.

Numbers are discs: a computed centre and a radius. Radii are sums and products of non-negative doubles;
the factor ROUND_UP covers their own rounding, and _TINY covers underflow.
"""

from typing import Any, NamedTuple

import numpy as np

from algebra.homotopy.arithmetic import UNIT, get, negative, product_add, put, real_like, squared_size, zeros
from algebra.homotopy.program import Program, evaluate, monomial_array, solve_linear
from algebra.modular.lanes import WIDTH, Lanes, empty_lanes, load, multiply_add, spread, square_root, store
from algebra.runtime.compiling import kernel, subroutine

ROUND_UP = 1 + 2.0**-30
# Far above where doubles underflow, so that no product of a few is one of the slow subnormal numbers.
_TINY = 1e-75
_INFLATION = 3.0
# A coordinate that is exactly zero has no error of its own, but needs room for the others'.
_SHARED_ROOM = 1e-4


class Scratch(NamedTuple):
    """Room for one test in each lane. `sizes` and `radii` belong to the `monomials`, and `errors` to the `values`."""

    monomials: np.ndarray
    sizes: np.ndarray
    radii: np.ndarray
    values: np.ndarray
    errors: np.ndarray
    columns: np.ndarray
    triangle: np.ndarray
    matrices: np.ndarray
    steps: np.ndarray
    slack: np.ndarray


def scratch_for(program: Program, n: int, m: int, kind: tuple[int, ...]) -> Scratch:
    """For n unknowns and m parameters."""
    monomials, values = monomial_array(program, n + m, kind), zeros(len(program.starts) - 1, kind)
    rows = len(monomials), len(monomials), len(values), 2 * n * n, n, n
    sizes, radii, errors, *bounds = (empty_lanes(length, np.float64) for length in rows)
    radii[:] = 0
    return Scratch(monomials, sizes, radii, values, errors, zeros(2 * n * n, kind), zeros(2 * n * n, kind), *bounds)


@subroutine
def size_of(a: Any) -> Lanes:
    return multiply_add(square_root(squared_size(a)), spread(ROUND_UP), spread(_TINY))


@kernel
def _bound_errors(program: Program, sizes: Any, radii: Any, errors: Any, count: int, unit: float) -> None:
    """How far the first `count` computed values can be from the true ones, anywhere in the variables' discs.

    For a product, r(ab) <= |a| r(b) + |b| r(a) + r(a) r(b) + 2 unit |a| |b|. A sum of k terms loses at most
    (k + 1) unit times the sum of their absolute values.
    """
    products, starts, places, coefficients = program
    first = len(sizes) - len(products)
    for k in range(len(products)):
        a, b = products[k, 0], products[k, 1]
        spread_a = multiply_add(load(sizes, a), spread(2 * unit), load(radii, a))
        radius = multiply_add(load(sizes, a) + load(radii, a), load(radii, b), spread_a * load(sizes, b))
        store(radii, first + k, multiply_add(radius, spread(ROUND_UP), spread(_TINY)))
    for k in range(count):
        rounding = (starts[k + 1] - starts[k] + 1) * unit
        error = spread(_TINY)
        for term in range(np.uint64(starts[k]), np.uint64(starts[k + 1])):
            size, uncertainty = abs(coefficients[term, 0]), coefficients[term, 2]
            error = multiply_add(load(radii, places[term]), spread(size + uncertainty), error)
            error = multiply_add(load(sizes, places[term]), spread(size * rounding + uncertainty), error)
        store(errors, k, error * spread(ROUND_UP))


@kernel
def linearise(program: Program, n: int, unit: float, scratch: Scratch) -> None:
    """Evaluates at the point x, and finds Y near the inverse of J. Then `steps` bounds |Y F(x)| for all parameters
    within their `radii`, and `matrices` has bounds on |Y| and on |I - Y J(x)|."""
    monomials, sizes, radii, values, errors, columns, triangle, matrices, steps, _ = scratch
    zero, nothing = real_like(values, spread(0.0)), spread(0.0)
    evaluate(program, monomials, values, len(values))
    for k in range(len(monomials)):
        store(sizes, k, size_of(get(monomials, k)))
    for i in range(n):
        store(radii, 1 + i, nothing)
        for j in range(n):
            put(columns, (n + j) * n + i, real_like(values, spread(1.0 * (i == j))))
    _bound_errors(program, sizes, radii, errors, n, unit)
    solve_linear(values, n, n, columns, triangle)
    rounding = spread(2 * (n + 1) * unit)
    for k in range(n):
        store(errors, k, multiply_add(size_of(get(values, k)), rounding, load(errors, k)))
    for i in range(n):
        step, bound = zero, nothing
        for k in range(n):
            inverse = get(columns, (n + k) * n + i)
            store(matrices, i * n + k, size_of(inverse))
            step = product_add(inverse, get(values, k), step)
            bound = multiply_add(load(matrices, i * n + k), load(errors, k), bound)
        store(steps, i, bound + size_of(step))
        for j in range(n):
            entry = negative(real_like(values, spread(1.0 * (i == j))))
            for k in range(n):
                entry = product_add(get(columns, (n + k) * n + i), get(values, n + k * n + j), entry)
            store(matrices, (n + i) * n + j, multiply_add(rounding, spread(1.0 * (i == j)), size_of(entry)))


@kernel
def bound_contraction(program: Program, n: int, unit: float, scratch: Scratch) -> None:
    """After `linearise`, and with radii r for the unknowns: `slack` bounds M r, where M bounds |I - Y J| over the
    discs. With b for the steps, |K - x| <= b + M r; if that is below r, the discs hold exactly one solution."""
    _, sizes, radii, values, errors, _, _, matrices, _, slack = scratch
    _bound_errors(program, sizes, radii, errors, len(values), unit)
    rounding = spread(2 * (n + 1) * unit)
    for k in range(n):
        change = spread(0.0)
        for j in range(n):
            error = multiply_add(size_of(get(values, n + k * n + j)), rounding, load(errors, n + k * n + j))
            change = multiply_add(error, load(radii, 1 + j), change)
        store(errors, k, change)
    for i in range(n):
        bound = spread(0.0)
        for k in range(n):
            bound = multiply_add(load(matrices, i * n + k), load(errors, k), bound)
            bound = multiply_add(load(matrices, (n + i) * n + k), load(radii, 1 + k), bound)
        store(slack, i, bound * spread(ROUND_UP))


@kernel
def _enclose_all(program: Program, unit: float, given: tuple, results: tuple, flat: tuple, scratch: Scratch) -> None:
    (variables, parameter_radii), (flat_monomials, flat_values, flat_columns) = given, flat
    inner, outer, extras, extra_radii, slack, inverses = results
    radii, errors, steps = scratch.radii, scratch.errors, scratch.steps
    n, parts = inner.shape[1], len(flat_values) // len(errors)
    first_extra = len(errors) - extras.shape[1]
    for start in range(0, len(variables), WIDTH):
        lanes = min(WIDTH, len(variables) - start)
        for lane in range(lanes):
            for row in range(variables.shape[1]):
                flat_monomials[parts + row, lane] = variables[start + lane, row]
            for k in range(parameter_radii.shape[1]):
                radii[1 + n + k, lane] = parameter_radii[start + lane, k]
        linearise(program, n, unit, scratch)
        total = spread(0.0)
        for i in range(n):
            total = total + load(steps, i)
        for i in range(n):
            store(radii, 1 + i, multiply_add(load(steps, i), spread(_INFLATION), total * spread(_SHARED_ROOM)))
        bound_contraction(program, n, unit, scratch)
        for lane in range(lanes):
            for i in range(n):
                inner[start + lane, i] = (steps[i, lane] + scratch.slack[i, lane]) * ROUND_UP
                outer[start + lane, i] = radii[1 + i, lane]
            for i in range(inverses.shape[1]):
                slack[start + lane, i] = scratch.slack[i, lane]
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
    scratch = scratch_for(program, n, m, kind)
    variables = np.concatenate([points, parameters], axis=1).reshape(count, -1)
    flat = tuple(array.reshape(-1, WIDTH) for array in (scratch.monomials, scratch.values, scratch.columns))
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
                    reach = (radii[row, a, i] + radii[row, b, i]) * ROUND_UP
                    for part in range(2):
                        gap = points[row, a, i, part] - points[row, b, i, part]
                        low = points[row, a, i, 2 + part] - points[row, b, i, 2 + part]
                        apart |= abs(gap + low) > reach + 2.0**-50 * abs(low)
                    if apart:
                        break
                if not apart and radii[row, a, 0] < np.inf and radii[row, b, 0] < np.inf:
                    collides[row, a] = collides[row, b] = True
