"""Approximate roots of a polynomial with ball coefficients. Nothing here is trusted: see isolation.py.

Only the polynomial's values need high precision. They define a secular equation with the same roots,
which Aberth's iteration solves in doubles, and which is better conditioned after each round (Bini and
Robol, 2014). A cluster that doubles cannot resolve becomes the origin, where they can.
"""

import itertools
import math
from typing import Any

import flint
import numpy as np

from algebra.errors import NeedsPrecision
from algebra.roots.newton import converged
from algebra.runtime.compiling import kernel
from algebra.runtime.job import Job
from algebra.runtime.precision import magnitude, precision

_GAP_BITS = 24
_SPAN_BITS = 800
_SETTLED = 2.0**-40
_CLUSTER = 2.0**-28
_WORK_IN_A_ROUND = 200_000_000
_WORK_BETWEEN_CHECKPOINTS = 10_000_000
_LONG_SHIFT_BITS = 1_000_000


@kernel
def _node_products(nodes: Any, mantissas: Any, exponents: Any, nearest: Any) -> None:
    """For each node, the product of its differences to the others, and the least squared distance."""
    for i in range(len(nodes)):
        product, exponent, least = 1.0 + 0.0j, 0, np.inf
        for j in range(len(nodes)):
            if j != i:
                difference = nodes[i] - nodes[j]
                least = min(least, difference.real**2 + difference.imag**2)
                product *= difference
                size = abs(product.real) + abs(product.imag)
                if not 1e-100 < size < 1e100:
                    shift = math.frexp(size)[1]
                    product *= math.ldexp(1.0, -shift)
                    exponent += shift
        mantissas[i], exponents[i], nearest[i] = product, exponent, least


@kernel
def _aberth(nodes: Any, weights: Any, constant: float, roots: Any, moving: Any, sweeps: int) -> None:
    """Moves `roots` towards those of constant + the sum of weights[j] / (x - nodes[j])."""
    for _ in range(sweeps):
        for i in range(len(nodes)):
            if not moving[i]:
                continue
            x = roots[i]
            others, slope, repulsion, noise = constant + 0.0j, 0.0j, 0.0j, constant
            for j in range(len(nodes)):
                if j != i:
                    to_node, to_root = x - nodes[j], x - roots[j]
                    pole = to_node.conjugate() * (1.0 / (to_node.real**2 + to_node.imag**2))
                    term = weights[j] * pole
                    others += term
                    slope -= term * pole
                    noise += abs(term.real) + abs(term.imag)
                    repulsion += pole - to_root.conjugate() * (1.0 / (to_root.real**2 + to_root.imag**2))
            # The equation times (x - nodes[i]), which removes the pole at which x starts.
            offset = x - nodes[i]
            value = weights[i] + offset * others
            divisor = others + offset * slope + value * repulsion
            if abs(value) <= 2.0**-48 * noise * abs(offset) or not abs(divisor) > 0:
                moving[i] = False
            else:
                step = value / divisor
                roots[i] = x - step
                moving[i] = abs(step) > 2.0**-46 * abs(x)


def approximate_roots(polynomial: flint.acb_poly, count: int, job: Job) -> list[flint.acb]:
    """The `count` roots nearest to 0, which must be simple."""
    coefficients = polynomial.coeffs()
    sizes = _root_sizes(coefficients)
    roots: list[flint.acb] = []
    for low, high in itertools.pairwise(_annuli(sizes)):
        if low >= count:
            break
        if coefficients[high].rel_accuracy_bits() < 2 * _GAP_BITS:
            raise NeedsPrecision
        if high - low == 1:
            roots.append((-coefficients[low] / coefficients[high]).mid())
            continue
        shift = round((sizes[low] + sizes[high - 1]) / 2)
        nodes, crowded = _secular_rounds(polynomial, low, high, sizes[low:high] - shift, shift, job)
        wanted = np.argsort(np.abs(nodes))[: count - low]
        unit = flint.arb((1, shift))
        roots += [flint.acb(node) * unit for node in nodes[wanted[~crowded[wanted]]].tolist()]
        for cluster in _clusters(nodes[wanted[crowded[wanted]]].tolist()):
            centre = _centre(polynomial, flint.acb(sum(cluster) / len(cluster)) * unit, len(cluster), job)
            long = len(polynomial) * flint.ctx.prec > _LONG_SHIFT_BITS
            recentred = flint.acb_poly(job.call(_shifted, coefficients, centre, flint.ctx.prec, long=long))
            roots += [(centre + root).mid() for root in approximate_roots(recentred, len(cluster), job)]
    return roots


def _root_sizes(coefficients: list[flint.acb]) -> np.ndarray:
    """log2 of the roots' absolute values, roughly and ascending, from the Newton polygon."""
    hull: list[tuple[int, float]] = []
    for k, coefficient in enumerate(coefficients):
        if coefficient.is_zero():
            continue
        mantissa, exponent = coefficient.abs_upper().man_exp()
        height = math.log2(int(mantissa)) + int(exponent)
        while len(hull) > 1 and (
            (hull[-1][1] - hull[-2][1]) * (k - hull[-1][0]) <= (height - hull[-1][1]) * (hull[-1][0] - hull[-2][0])
        ):
            hull.pop()
        hull.append((k, height))
    sizes = [(y0 - y1) / (k1 - k0) for (k0, y0), (k1, y1) in itertools.pairwise(hull) for _ in range(k0, k1)]
    return np.array([-np.inf] * hull[0][0] + sizes)


def _annuli(sizes: np.ndarray) -> list[int]:
    """Where to cut the list of roots, so that each part stands apart and fits the range of doubles."""
    gaps = np.diff(sizes)
    if len(sizes) == 1 or (gaps.max() < _GAP_BITS and sizes[-1] - sizes[0] < _SPAN_BITS):
        return [0, len(sizes)]
    cut = int(gaps.argmax()) + 1
    return _annuli(sizes[:cut]) + [cut + end for end in _annuli(sizes[cut:])[1:]]


def _secular_rounds(polynomial: Any, low: int, high: int, sizes: Any, shift: int, job: Job) -> tuple[np.ndarray, ...]:
    """Roots number low to high, over 2^shift, and which of them have a neighbour too near to tell apart."""
    count = high - low
    angles = 2 * np.pi * (np.arange(count) * (math.sqrt(5) - 1) / 2 + job.random.random())
    nodes = np.exp2(sizes) * np.exp(1j * angles)
    unit = flint.arb((1, shift))
    # Smaller roots act like a factor x^low, and larger ones like a constant.
    normaliser = 1 / (polynomial[high] * flint.arb((1, shift * count)))

    def scaled_value(node: complex) -> tuple[complex, float, float]:
        job.checkpoint()
        x = flint.acb(node) * unit
        value = polynomial(x) * normaliser
        if low:
            value /= x**low
        if not value.is_finite():
            raise NeedsPrecision
        exponent = max(magnitude(value.abs_upper()), -(2**40))
        value *= flint.arb((1, -int(exponent)))
        return complex(value), float(value.rad()), exponent

    values, errors, value_exponents = np.zeros(count, dtype=complex), np.zeros(count), np.zeros(count)
    products, exponents, nearest = np.empty(count, dtype=complex), np.empty(count), np.empty(count)
    moved = np.ones(count, dtype=np.bool_)
    for _ in range(100 + 2 * count):
        for i, scaled in zip(np.flatnonzero(moved), [*job.map(scaled_value, nodes[moved].tolist())]):
            values[i], errors[i], value_exponents[i] = scaled
        _node_products(nodes, products, exponents, nearest)
        with np.errstate(all="ignore"):
            logarithms = value_exponents - exponents - np.log2(np.abs(products))
            relative = np.exp2(logarithms - np.log2(np.abs(nodes)))
            if np.isnan(relative).any() or ((errors > 2.0**-24) & (errors * relative > _SETTLED / 256)).any():
                raise NeedsPrecision
            if (relative < _SETTLED).all():
                return nodes, np.sqrt(nearest) < _CLUSTER * np.abs(nodes)
            scale = max(0.0, (logarithms - np.log2(np.abs(nodes))).max() - 300)
            weights = values * np.abs(products) / products * np.exp2(logarithms - scale)
        roots = nodes.copy()
        sweeps = min(max(_WORK_IN_A_ROUND // count**2, 4), 200)
        moving, at_once = relative >= _SETTLED / 16, _WORK_BETWEEN_CHECKPOINTS // count**2 + 1
        for done in job.each(range(0, sweeps, at_once)):
            _aberth(nodes, weights, 2.0**-scale, roots, moving, min(at_once, sweeps - done))
        moved = (roots != nodes) & np.isfinite(roots)
        nodes = np.where(moved, roots, nodes)
    raise NeedsPrecision


def _clusters(nodes: list[complex]) -> list[list[complex]]:
    clusters = []
    while nodes:
        cluster = [nodes.pop()]
        for member in cluster:
            near = [node for node in nodes if abs(node - member) < 2 * _CLUSTER * abs(member)]
            nodes = [node for node in nodes if node not in near]
            cluster += near
        clusters.append(cluster)
    return clusters


def _centre(polynomial: flint.acb_poly, guess: flint.acb, size: int, job: Job) -> flint.acb:
    """A cluster of m roots surrounds a simple root of the (m - 1)th derivative."""
    for _ in job.each(range(size - 1)):
        polynomial = polynomial.derivative()
    return converged(guess, polynomial, polynomial.derivative(), flint.ctx.prec.bit_length() + 1, job)[0]


def _shifted(coefficients: list[flint.acb], centre: flint.acb, bits: int) -> list[flint.acb]:
    with precision(bits):
        return flint.acb_poly(coefficients)(flint.acb_poly([centre, 1])).coeffs()
