"""Random systems answered twice: by both routes, and with true constants beside a solve in long decimals."""

import collections
import random
import re
from collections.abc import Sequence
from typing import Any

import click
import mpmath

import algebra
from benchmarks.differential import KINDS

_DECIMALS = 120


def outcome(equations: Sequence[str], names: Sequence[str], **options: Any) -> algebra.Solutions | int:
    try:
        return algebra.solve(equations, names, workers=1, **options)
    except algebra.InfinitelyManySolutions as infinite:
        return infinite.dimension


def are_same(first: algebra.Solutions | int, second: algebra.Solutions | int, digits: int = 25) -> bool:
    """The dimension, the counts, and each solution in its place."""
    if isinstance(first, int) or isinstance(second, int):
        return first == second
    kinds = [[(s.is_real, s.multiplicity) for s in result] for result in (first, second)]
    pairs = (pair for a, b in zip(first, second) for pair in zip(a.values(), b.values()))
    with mpmath.workdps(digits + 10):
        return kinds[0] == kinds[1] and all(mpmath.almosteq(a, b, 10.0**-digits, 10.0**-digits) for a, b in pairs)


def random_system(generator: random.Random, most: int = 4) -> tuple[list[str], list[str]]:
    names = ["x", "y", "z", "w"][: generator.randint(2, most)]
    return generator.choice([*KINDS.values()])(generator, names), names


def hidden_zero(generator: random.Random, miss: str = "0") -> str:
    """A constant that an identity makes zero, unless it is spoilt by a `miss`."""
    unit = generator.choice(["", "*deg"])
    a, b = (f"{generator.uniform(0.1, 80):.{generator.choice([1, 2, 5, 14])}f}{unit}" for _ in range(2))
    m, n, sides = generator.randint(2, 30), generator.randint(2, 30), generator.randint(3, 9)
    identities = [
        f"cos({a})*cos({b}) - sin({a})*sin({b}) - cos({a} + {b} + {miss})",
        f"3*sin({a}) - 4*sin({a})^3 - sin(3*{a} + {miss})",
        " + ".join(f"sin({a} + {k}*2*pi/{sides} + {miss if k == 1 else 0})" for k in range(sides)),
        f"sqrt(3)*cos({a}) - sin({a}) - 2*cos({a} + 30*deg + {miss})",
        f"log({m}) + log({n}) - log({m * n} + {miss})",
        f"exp({m}/7)*exp({n}/11) - exp({m}/7 + {n}/11 + {miss})",
        f"atan(1/{m}) + atan({m - 1}/{m + 1} + {miss}) - pi/4",
        f"sqrt(2 + 2*cos({m}/10)) - 2*cos({m}/20 + {miss})",
        f"sqrt(pi + {m})*sqrt(pi + {n}) - sqrt(pi^2 + {m + n}*pi + {m * n} + {miss})",
    ]
    return f"({generator.choice(identities)})"


def planted(generator: random.Random, is_miss: bool) -> tuple[list[str], list[str], list[str]]:
    """Equations with a hidden zero or a near miss added to some coefficients; the same in decimals; the unknowns."""
    equations, names = random_system(generator, 3)
    constant = hidden_zero(generator, f"1e-{generator.randint(6, 30)}" if is_miss else "0")
    decimal = f"({algebra.plain(algebra.exact(constant)).evalf(_DECIMALS, maxn=1000)})" if is_miss else "0"
    marked = [
        re.sub(r"-?\d+(?=\*1\b)", lambda c: f"({c[0]}{' + @' * (generator.random() < 0.2)})", f) for f in equations
    ]
    marked[0] += "" if any("@" in equation for equation in marked) else " + @"
    return [f.replace("@", constant) for f in marked], [f.replace("@", decimal) for f in marked], names


def _report(tally: collections.Counter[str]) -> None:
    click.echo("; ".join(f"{name}: {total}" for name, total in tally.items()))
    if tally["differ"]:
        raise SystemExit(1)


@click.command()
@click.option("--count", default=10_000, show_default=True)
@click.pass_obj
def routes(generator: random.Random, count: int) -> None:
    """Elimination beside continuation, on random small systems of the kinds that break solvers."""
    tally: collections.Counter[str] = collections.Counter()
    for _ in range(count):
        equations, names = random_system(generator)
        exact, followed = (outcome(equations, names, method=method) for method in ("groebner", "continuation"))
        if not are_same(exact, followed):
            tally["differ"] += 1
            click.echo(f"{equations} in {names}")
        elif isinstance(exact, int) or not 0 < exact.n_complex == exact.degree:
            tally["agree on none, infinitely many or multiple solutions"] += 1
        else:
            tally[f"agree on simple solutions, by {getattr(followed, 'method', '')}"] += 1
    _report(tally)


@click.command()
@click.option("--count", default=1000, show_default=True)
@click.pass_obj
def constants(generator: random.Random, count: int) -> None:
    """Planted identities beside the rational system that they hide, and near misses beside 120 decimals."""
    tally: collections.Counter[str] = collections.Counter()
    for number in range(count):
        typed, decimal, names = planted(generator, is_miss=bool(number % 2))
        try:
            verdict = "agree" if are_same(outcome(typed, names, timeout=60), outcome(decimal, names)) else "differ"
        except algebra.LimitReached as limit:
            verdict = f"refused ({str(limit)[:40]})"
        tally[verdict] += 1
        if verdict != "agree":
            click.echo(f"{verdict}: {typed} in {names}")
    _report(tally)
