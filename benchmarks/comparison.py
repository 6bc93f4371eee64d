"""One side-by-side measurement."""

import dataclasses
import math
import statistics
import time
from collections.abc import Callable, Sequence
from typing import NamedTuple

import click
import numpy as np
from tabulate import tabulate

import algebra
from algebra.system import Ratio
from benchmarks import msolve


class Row(NamedTuple):
    name: str
    counts: str
    ours: float
    theirs: float


def timed(solve: Callable[[], algebra.Solutions]) -> tuple[float, algebra.Solutions]:
    start = time.perf_counter()
    result = solve()
    return time.perf_counter() - start, result


def disagreement(system: algebra.System, text: str, timeout: float = 600) -> str:
    """Compares the counts and the real solutions, in the unknowns of the exported `text`. Empty if they agree."""
    theirs = msolve.answer(text, timeout)
    names = text.partition("\n")[0].split(",")[len(system.nonzero) :]
    outputs = {
        name: Ratio(x, system.ring.constant(1)) for name, x in zip(names, system.ring.gens()[: len(system.unknowns)])
    }
    try:
        ours = algebra.solve(dataclasses.replace(system, outputs=outputs, shown=tuple(outputs)), real_only=True)
    except algebra.InfinitelyManySolutions:
        return "" if theirs.dimension == 1 else "only we find infinitely many solutions"
    real, field = theirs.real, system.field
    if field.degree > 1:
        # msolve also solves the conjugate systems.
        theta = algebra.approximately(field.theta)
        real = [point for point in real if abs(point[names[-1]] - theta) < 1e-9 * abs(theta)]
    counts = ours.dimension, ours.degree * field.degree, ours.n_complex * field.degree, ours.n_real
    expected = theirs.dimension, theirs.degree, theirs.n_complex, len(real)
    if counts != expected:
        return f"dimension, degree, complex and real counts are {counts}, but msolve has {expected}"
    points = np.array([[point[name] for name in outputs] for point in real])
    for solution in ours.real:
        if not np.isclose(points, [float(solution[name]) for name in outputs], rtol=1e-7, atol=1e-7).all(axis=1).any():
            return f"msolve lacks {solution}"
    return ""


def compare(name: str, solve: Callable[[], algebra.Solutions], repeats: int = 1, timeout: float = 600) -> Row:
    """Times `solve`, then msolve on the equations that it solved. Each gets its best of `repeats`."""
    ours, result = min((timed(solve) for _ in range(repeats)), key=lambda run: run[0])
    text = algebra.export(result.system, "msolve", conjugates=True)
    theirs = min(msolve.seconds(text, timeout) for _ in range(repeats))
    if fault := disagreement(result.system, text, 2 * timeout):
        raise click.ClickException(f"{name}: {fault}")
    return Row(name, result.summary(), ours, theirs)


def mean_row(name: str, rows: Sequence[Row]) -> Row:
    ours, theirs = (statistics.geometric_mean(times) for times in zip(*((r.ours, r.theirs) for r in rows)))
    ratios = [row.theirs / row.ours for row in rows]
    return Row(name, f"{len(rows)} runs, ratios {min(ratios):.1f} to {max(ratios):.1f}", ours, theirs)


def show(rows: Sequence[Row]) -> None:
    cells = [
        [r.name, r.counts, _milliseconds(r.ours), _milliseconds(r.theirs), f"{r.theirs / r.ours:.1f}"] for r in rows
    ]
    headers = ["problem", "answer", "eliminant (ms)", "msolve (ms)", "ratio"]
    click.echo(tabulate(cells, headers, "github", disable_numparse=True, colalign=("left", "left", *["right"] * 3)))


def _milliseconds(seconds: float) -> str:
    return f"{1000 * seconds:.{max(0, -1 - math.floor(math.log10(seconds * 10)))}f}"
