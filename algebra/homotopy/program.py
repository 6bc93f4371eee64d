"""A square system, its derivatives and its outputs, as tables that kernels evaluate in lanes."""

import itertools
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import flint
import numpy as np

from algebra.homotopy import arithmetic
from algebra.homotopy.arithmetic import get, negative, product_add, put, real_like, scale_add, zeros
from algebra.modular.lanes import WIDTH, spread
from algebra.rings import Coefficients, Monomial, MonomialValues, Polynomial, System, shifted
from algebra.runtime.compiling import kernel
from algebra.runtime.precision import precision

type Terms = Mapping[Monomial, flint.arb]

BITS = 256


class Program(NamedTuple):
    """Monomial 0 is 1; the unknowns and the parameters follow, and then one for each pair of `products`.

    Polynomial k has the terms starts[k] to starts[k + 1]. A row of `coefficients` is a double-double and a
    bound on its error. With n unknowns and m parameters the polynomials are: n equations, their n * n
    derivatives by rows, their n * m derivatives by the parameters, and then the extras.
    """

    products: np.ndarray
    starts: np.ndarray
    monomials: np.ndarray
    coefficients: np.ndarray


def split(value: flint.arb) -> tuple[float, float, float]:
    high = float(value)
    low = float(value - high)
    return high, low, 2 * float((value - high - low).abs_upper())


def compile_program(system: System, scales: Sequence[flint.fmpq], extras: Sequence[Polynomial]) -> Program:
    """The program's variables are the unknowns and parameters over their `scales`."""
    unknowns, variables = len(system.unknowns), len(scales)
    images = [x * scale for x, scale in zip(system.ring.context.gens(), [*scales, *[1] * len(system.ring.constants)])]
    equations = [equation.compose(*images) for equation in system.equations]
    equations = [equation / max(map(abs, equation.coeffs())) for equation in equations]
    with precision(BITS):
        polynomials = Coefficients(system.ring, [*equations, *(p.compose(*images) for p in extras)]).balls(real=True)
        return tabulated(polynomials[:unknowns], polynomials[unknowns:], variables)


def tabulated(equations: Sequence[Terms], extras: Sequence[Terms], variables: int) -> Program:
    """The first variables are the unknowns, one for each equation. It needs the precision BITS."""

    def derivative(terms: Terms, v: int) -> Terms:
        return {shifted(monomial, v, -1): value * monomial[v] for monomial, value in terms.items() if monomial[v]}

    groups = range(len(equations)), range(len(equations), variables)
    polynomials = [
        *equations,
        *(derivative(terms, v) for group in groups for terms in equations for v in group),
        *extras,
    ]
    values = MonomialValues.of(itertools.chain(*polynomials), variables)
    return Program(
        np.array(values.products, dtype=np.int64).reshape(-1, 2),
        np.cumsum([0, *map(len, polynomials)]),
        np.array([values.index[monomial] for terms in polynomials for monomial in terms]),
        np.array([split(value) for terms in polynomials for value in terms.values()]),
    )


def monomial_array(program: Program, variables: int, kind: tuple[int, ...]) -> np.ndarray:
    monomials = zeros(1 + variables + len(program.products), kind)
    monomials.reshape(-1, monomials.shape[-1])[0] = 1
    return monomials


@kernel
def evaluate(program: Program, monomials: Any, values: Any, count: int) -> None:
    """The first `count` polynomials, at the point that stands at the head of `monomials`."""
    products, starts, places, coefficients = program
    zero = real_like(values, spread(0.0))
    first = len(monomials) - len(products)
    for k in range(len(products)):
        put(monomials, first + k, product_add(get(monomials, products[k, 0]), get(monomials, products[k, 1]), zero))
    for k in range(count):
        total = zero
        for term in range(np.uint64(starts[k]), np.uint64(starts[k + 1])):
            high, low = spread(coefficients[term, 0]), spread(coefficients[term, 1])
            total = scale_add(get(monomials, places[term]), high, low, total)
        put(values, k, total)


@kernel
def solve_linear(values: Any, n: int, sides: int, columns: Any, triangle: Any) -> None:
    """Solves J x = b for the Jacobian in `values` and the `sides` vectors that follow J's room in `columns`.

    The solutions replace those vectors. Gram-Schmidt needs no pivoting, so all lanes take one path.
    """
    zero = real_like(values, spread(0.0))
    for i in range(n):
        for j in range(n):
            put(columns, j * n + i, get(values, n + i * n + j))
    for j in range(n):
        scale = zero
        for k in range(j, n + sides):
            overlap = zero
            for i in range(n):
                overlap = product_add(arithmetic.conjugate(get(columns, j * n + i)), get(columns, k * n + i), overlap)
            if k == j:
                scale = negative(arithmetic.reciprocal(overlap))
                continue
            factor = product_add(overlap, scale, zero)
            put(triangle, k * n + j, factor)
            for i in range(n):
                put(columns, k * n + i, product_add(get(columns, j * n + i), factor, get(columns, k * n + i)))
    for k in range(n, n + sides):
        for j in range(n - 1, -1, -1):
            total = negative(get(triangle, k * n + j))
            for i in range(j + 1, n):
                total = product_add(get(triangle, i * n + j), get(columns, k * n + i), total)
            put(columns, k * n + j, total)


def values_at(program: Program, points: np.ndarray) -> np.ndarray:
    """All the polynomials, for each row of complex values of the variables."""
    monomials = monomial_array(program, points.shape[1], arithmetic.DOUBLE)
    values, parts = zeros(len(program.starts) - 1, arithmetic.DOUBLE), []
    for start in range(0, len(points), WIDTH):
        chosen = points[start : start + WIDTH].T
        monomials[1 : 1 + len(chosen), :, : chosen.shape[1]] = np.stack([chosen.real, chosen.imag], axis=1)
        evaluate(program, monomials, values, len(values))
        parts.append((values[:, 0] + 1j * values[:, 1]).T[: chosen.shape[1]])
    return np.vstack(parts)
