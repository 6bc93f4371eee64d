"""Seeded random mechanisms, and the standard polynomial systems."""

import itertools
import math
import random
from collections.abc import Callable
from decimal import Decimal
from functools import partial
from typing import Any

import algebra
import mechanisms
from mechanisms.examples_folder import examples


def random_stewart(generator: random.Random, decimals: int) -> dict[str, Any]:
    """A general platform, with the legs of a random pose rounded to the same decimals."""

    def rounded(value: float) -> Decimal:
        return Decimal(f"{value:.{decimals}f}")

    def point(size: float) -> list[Decimal]:
        return [rounded(generator.uniform(-size, size)) for _ in range(3)]

    base, platform = [point(1) for _ in range(6)], [point(0.6) for _ in range(6)]
    shift = [generator.uniform(-0.3, 0.3), generator.uniform(-0.3, 0.3), generator.uniform(0.8, 1.5)]
    moved = [[float(x) + t for x, t in zip(joint, shift)] for joint in platform]
    inputs = [rounded(math.dist(map(float, a), b)) for a, b in zip(base, moved)]
    return {"kind": "stewart", "base": base, "platform": platform, "inputs": inputs}


def katsura(n: int) -> list[str]:
    """In n + 1 unknowns, with 2^n solutions."""
    span = range(-n, n + 1)
    products = [" + ".join(f"u{abs(i)}*u{abs(m - i)}" for i in span if abs(m - i) <= n) for m in range(n)]
    return [" + ".join(f"u{abs(i)}" for i in span) + " - 1", *(f"{p} - u{m}" for m, p in enumerate(products))]


def cyclic(n: int) -> list[str]:
    sums = [" + ".join("*".join(f"x{(i + j) % n}" for j in range(k)) for i in range(n)) for k in range(1, n)]
    return [*sums, "*".join(f"x{i}" for i in range(n)) + " - 1"]


def eco(n: int) -> list[str]:
    sums = ["".join(f" + x{i}*x{i + k}" for i in range(1, n - k)) for k in range(1, n)]
    return [
        *(f"(x{k}{s})*x{n} - {k}" for k, s in enumerate(sums, 1)),
        " + ".join(f"x{i}" for i in range(1, n)) + " + 1",
    ]


def dense_quadrics(generator: random.Random, n: int) -> list[str]:
    monomials = list(itertools.combinations_with_replacement(["1", *(f"x{i}" for i in range(n))], 2))
    return [" + ".join(f"{generator.randint(-99, 99)}*{a}*{b}" for a, b in monomials) for _ in range(n)]


def dense_polynomial(generator: random.Random, degree: int) -> list[str]:
    return [" + ".join(f"{generator.choice((-1, 1)) * generator.randint(1, 99)}*x^{k}" for k in range(degree + 1))]


def _complex_decimal(generator: random.Random) -> str:
    return f"({generator.uniform(-1, 1):.15f} + {generator.uniform(-1, 1):.15f}*I)"


def random_cyclic(generator: random.Random, n: int) -> list[str]:
    """Cyclic n's supports, with complex coefficients."""
    supports = (equation.replace(" - ", " + ").split(" + ") for equation in cyclic(n))
    return [" + ".join(f"{_complex_decimal(generator)}*{monomial}" for monomial in support) for support in supports]


def game(generator: random.Random, players: int) -> list[str]:
    """The totally mixed equilibria of a game with two strategies for each player, with complex payoffs."""
    others = ([("1", f"x{j}") for j in range(players) if j != i] for i in range(players))
    supports = (map("*".join, itertools.product(*factors)) for factors in others)
    return [" + ".join(f"{_complex_decimal(generator)}*{monomial}" for monomial in support) for support in supports]


def standard_system(name: str, generator: random.Random) -> list[str]:
    """From a name such as katsura-8."""
    family, _, size = name.partition("-")
    makers: dict[str, Any] = {"katsura": katsura, "cyclic": cyclic, "eco": eco}
    makers |= {"quadrics": partial(dense_quadrics, generator), "degree": partial(dense_polynomial, generator)}
    makers |= {"sparse": partial(random_cyclic, generator), "game": partial(game, generator)}
    return makers[family](int(size))


def solver_of(name: str, generator: random.Random) -> Callable[..., algebra.Solutions]:
    """For an example or a standard system; it takes the keywords of `solve`."""
    if name in examples():
        return mechanisms.example(name).solve
    return partial(algebra.solve, standard_system(name, generator))


def random_hexapod(generator: random.Random, decimals: int | None) -> dict[str, Any]:
    """Semi-symmetric hexagons, with their coordinates rounded or, without `decimals`, exact through sqrt(3)."""

    def hexagon(size: float, first_sixth: int) -> list[list[Any]]:
        x, y = (Decimal(f"{size * generator.uniform(*span):.3f}") for span in ((0.9, 1.1), (0.1, 0.4)))
        turns = [(first_sixth + 2 * k, side * y) for k in range(3) for side in (-1, 1)]
        texts = [
            [f"{x}*cos({k}*pi/3) - ({side})*sin({k}*pi/3)", f"{x}*sin({k}*pi/3) + ({side})*cos({k}*pi/3)"]
            for k, side in turns[-first_sixth:] + turns[:-first_sixth]
        ]
        return texts if decimals is None else [[round(float(algebra.exact(t)), decimals) for t in p] for p in texts]

    inputs = [round(generator.uniform(2, 2.2), 4) for _ in range(6)]
    return {"kind": "stewart", "base": hexagon(2, 0), "platform": hexagon(1, 1), "inputs": inputs}


def _triangle(generator: random.Random, radius: float, size: int) -> list[list[float]]:
    corners = [(radius * math.cos(k * math.tau / 3), radius * math.sin(k * math.tau / 3), 0) for k in range(3)]
    return [[round(x + radius * generator.uniform(-0.2, 0.2), 4) for x in corner[:size]] for corner in corners]


def random_rps(generator: random.Random) -> dict[str, Any]:
    axes = [[-y, x, z] for x, y, z in _triangle(generator, 1, 3)]
    base, platform = _triangle(generator, 2, 3), _triangle(generator, 1, 3)
    return {"kind": "3-rps", "base": base, "axes": axes, "platform": platform, "inputs": [2.5] * 3}


def random_rpr(generator: random.Random) -> dict[str, Any]:
    return {
        "kind": "3-rpr",
        "base": _triangle(generator, 2, 2),
        "platform": _triangle(generator, 1, 2),
        "inputs": [2] * 3,
    }


DOUBLE_BUTTERFLY, NINE_LINK_TRUSS, SEVEN_R = (
    "ABC ADE DF BG EH CI FGJ HIJ",
    "CFH HIL DEK AEJ AFG BGI BD CJ KL",
    "AG AB BC CD DE EF FG",
)
# Directions of whole length, so that a turn about them needs no square root.
_WHOLE_AXES = (1, 2, 2), (2, 3, 6), (1, 4, 8), (4, 4, 7), (2, 6, 9), (6, 6, 7), (3, 4, 12)


def dyad_strip(dyads: int) -> str:
    """A crank, and then points that each hang on the two before them."""
    names = "CB" + "DEFGHIJKLMNOPQRSTUVWXYZ"[:dyads]
    return " ".join(["AC", "AB", *(names[k + side] + names[k + 2] for k in range(dyads) for side in (0, 1))])


def random_linkage(generator: random.Random, layout: str, driven: bool = True, spatial: bool = False) -> dict[str, Any]:
    """A drawing with two decimals. `layout` has each body's points, the ground first; A is driven."""
    names = sorted(set(layout) - {" "})
    joints: dict[str, Any] = {"A": {}}
    if spatial:
        axes = [[x * generator.choice((-1, 1)) for x in generator.sample(axis, 3)] for axis in _WHOLE_AXES]
        joints = {name: {"type": "R", "axis": axis} for name, axis in zip(names, generator.sample(axes, len(names)))}
    joints["A"]["driven"] = driven
    return {
        "kind": "linkage",
        "motion": "spatial" if spatial else "planar",
        "inputs": [f"2*atan(1/{generator.randrange(40, 90)})"] * driven,
        "points": {name: [round(generator.uniform(-5, 5), 2) for _ in range(2 + spatial)] for name in names},
        "bodies": {f"link{k}" if k else "ground": list(points) for k, points in enumerate(layout.split())},
        "joints": joints,
    }
