"""`forward_many`: its rate beside msolve's, and its agreement with the exact route."""

import math
import random
import statistics
import time
from functools import partial
from typing import Any

import click
import numpy as np
from tabulate import tabulate

import algebra
import mechanisms
from benchmarks import problems
from benchmarks.comparison import compare, timed
from mechanisms.examples_folder import examples

_EXACT_ROWS = 3


def _rows_near(mechanism: Any, count: int, generator: random.Random, decimals: int = 4) -> np.ndarray:
    inputs = np.array(mechanism.inputs, dtype=float)
    spread = np.where([joint.kind == "R" for joint in mechanism.driven], 0.3, 0.15 * np.abs(inputs))
    noise = np.random.default_rng(generator.getrandbits(32)).uniform(-1, 1, (count, len(inputs)))
    return (inputs + spread * noise).round(decimals)


@click.command()
@click.option("--rows", default=4000, show_default=True, help="Ten times as many with fewer than six inputs.")
@click.pass_obj
def bulk(generator: random.Random, rows: int) -> None:
    """Rows per second on random geometries, fallbacks included, after preparation."""
    geometries = {
        "general Stewart": problems.random_stewart(generator, 4),
        "hexagons, 4 decimals": problems.random_hexapod(generator, 4),
        "hexagons, 3 decimals": problems.random_hexapod(generator, 3),
        "exact hexagons": problems.random_hexapod(generator, None),
        "3-RPS": problems.random_rps(generator),
        "3-RPR": problems.random_rpr(generator),
        "double butterfly": problems.random_linkage(generator, problems.DOUBLE_BUTTERFLY),
    }
    warm = mechanisms.from_description(problems.random_hexapod(generator, 4))
    warm.forward_many(_rows_near(warm, 16, generator))
    table = []
    for name, description in geometries.items():
        mechanism = mechanisms.from_description(description)
        inputs = _rows_near(mechanism, rows * (1 if len(mechanism.driven) == 6 else 10), generator)
        preparation, _ = timed(partial(mechanism.forward_many, inputs[:0]))
        one, result = timed(partial(mechanism.forward_many, inputs, workers=1))
        distances, _ = timed(partial(getattr, result, "all_singularity_distances"))
        two, _ = timed(partial(mechanism.forward_many, inputs, workers=2))
        singles = [compare(name, partial(mechanism.forward, row, workers=1)) for row in inputs[:_EXACT_ROWS]]
        for single, n_complex, n_real in zip(singles, result.n_complex, result.n_real):
            if single.counts != f"{n_complex} solutions, {n_real} real":
                raise click.ClickException(f"{name}: {single.counts}, but in bulk {n_complex} and {n_real}")
        exact, theirs = (statistics.mean(times) for times in zip(*((row.ours, row.theirs) for row in singles)))
        ratios = (theirs * len(inputs) / seconds for seconds in (one, one + distances))
        routes = "/".join(map(str, result.routes.values()))
        table.append([name, 1e6 * one / len(inputs), 1e3 * theirs, *ratios, one / two, preparation / exact, routes])
    headers = ["geometry", "us a row", "msolve (ms)", "ratio", "with distances", "two cores", "preparation", "routes"]
    click.echo(tabulate(table, headers, "github", floatfmt=["", ".1f", ".1f", ".0f", ".0f", ".2f", ".1f"]))


def _near_singular(mechanism: Any, count: int, generator: random.Random) -> np.ndarray:
    """Bisect between rows with different counts, then step back by 1e-6 to 1e-15."""
    # Wider and wider, since some mechanisms have no singularity near their example's inputs.
    rows = _rows_near(mechanism, 20 * count, generator)
    rows += (rows - np.array(mechanism.inputs, dtype=float)) * np.linspace(0, 40, len(rows))[:, None]
    rows = np.where([joint.is_leg for joint in mechanism.driven], np.abs(rows), rows)
    counts = mechanism.forward_many(rows).n_real
    pairs = np.flatnonzero(np.diff(counts))[:count]
    low, high, inside = rows[pairs], rows[pairs + 1], counts[pairs]
    direction = (high - low) / np.linalg.norm(high - low, axis=1, keepdims=True)
    for _ in range(50):
        middle = (low + high) / 2
        same = (mechanism.forward_many(middle).n_real == inside)[:, None]
        low, high = np.where(same, middle, low), np.where(same, high, middle)
    steps = [generator.choice((-1, 1)) * 10 ** generator.uniform(-15, -6) for _ in pairs]
    return low + direction * np.array(steps)[:, None] * np.abs(low).max(axis=1, keepdims=True)


def _disagrees(mechanism: Any, row: np.ndarray, n_complex: int, positions: np.ndarray, radii: np.ndarray) -> bool:
    try:
        modes = mechanism.forward(row, digits=20, real_only=True, workers=1)
    except algebra.InfinitelyManySolutions:
        return n_complex != -1
    errors = [np.abs(positions - mode.position).max(axis=1) <= radii for mode in modes.real]
    return (modes.n_complex, modes.n_real) != (n_complex, len(radii)) or not all(map(np.any, errors))


def _check(case: tuple[Any, ...]) -> bool:
    return _disagrees(*case)


@click.command()
@click.option("--rows", default=10_000, show_default=True)
@click.pass_obj
def agreement(generator: random.Random, rows: int) -> None:
    """Bulk rows against the exact route, across the examples; a tenth of the rows lie near a singularity."""
    total = singular = faults = 0
    candidates = [(name, mechanisms.load(path)) for name, path in examples().items() if path.suffix == ".toml"]
    chosen = []
    for name, mechanism in candidates:
        if isinstance(mechanism, mechanisms.Mechanism | mechanisms.Linkage):
            row = _rows_near(mechanism, 1, generator)
            if not mechanism.forward_many(row).routes["exact"]:
                chosen.append((name, mechanism, 1 / timed(partial(mechanism.forward, row[0], workers=1))[0]))
    for name, mechanism, speed in chosen:
        # Each example gets about the same time.
        share, start = max(10, math.ceil(rows * speed / sum(entry[2] for entry in chosen))), time.perf_counter()
        near = _near_singular(mechanism, -(-share // 6), generator)
        inputs = np.vstack([near, _rows_near(mechanism, share - len(near), generator)])
        result = mechanism.forward_many(inputs)
        cases = [
            (mechanism, row, result.n_complex[k], result.positions(k), result.radii(k)) for k, row in enumerate(inputs)
        ]
        wrong = np.array([*algebra.Job().map(_check, cases, algebra.Work.TASKS)])
        total, singular, faults = total + len(inputs), singular + len(near), faults + wrong.sum()
        click.echo(
            f"{name}: {result.routes}, {len(near)} near, {time.perf_counter() - start:.0f} s {inputs[wrong].tolist()}"
        )
    click.echo(f"{total} rows, {singular} near a singularity: {faults} disagree")
    if faults:
        raise SystemExit(1)
