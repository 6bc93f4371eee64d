"""One solve on two cores, beside the same on one."""

import random
from functools import partial
from typing import Any

import click
from tabulate import tabulate

import algebra
import mechanisms
from benchmarks import problems
from benchmarks.comparison import timed
from mechanisms.examples_folder import examples

_PROBLEMS = "katsura-9", "katsura-10", "cyclic-7", "eco-11", "quadrics-8", "6-rss", "ss-dyad"


@click.command()
@click.argument("names", nargs=-1)
@click.option("--repeats", default=2, show_default=True, help="The best run counts.")
@click.pass_obj
def cores(generator: random.Random, names: list[str], repeats: int) -> None:
    """Two cores beside one, for all complex solutions of standard systems or examples, with no trace known."""
    table = []
    for name in names or _PROBLEMS:
        solve: Any = (
            mechanisms.example(name).solve
            if name in examples()
            else partial(algebra.solve, problems.standard_system(name, generator))
        )
        times: dict[int, list[float]] = {1: [], 2: []}
        answers = set()
        seed = generator.randrange(1 << 20)
        for workers in [1, 2] * repeats:
            seconds, result = timed(partial(solve, workers=workers, seed=seed, memory=algebra.Memory()))
            times[workers].append(seconds)
            answers.add(repr([*result]))
        if len(answers) > 1:
            raise click.ClickException(f"{name}: the answers differ")
        one, two = map(min, times.values())
        table.append([name, one, two, one / two])
    click.echo(tabulate(table, ["problem", "one core (s)", "two cores (s)", "ratio"], "github", floatfmt=".2f"))
