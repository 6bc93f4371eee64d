"""By how much a solve overruns its timeout, wherever in the work that falls."""

import contextlib
import random
from collections.abc import Callable
from functools import partial

import click
from tabulate import tabulate

import algebra
from benchmarks import problems
from benchmarks.comparison import timed
from mechanisms.examples_folder import examples

_SYSTEMS = "katsura-9", "katsura-10", "cyclic-7", "eco-11", "quadrics-8", "degree-2000", "degree-5000"


def _finishes(solve: Callable[..., algebra.Solutions], timeout: float) -> bool:
    with contextlib.suppress(algebra.TimeLimitReached):
        solve(timeout=timeout, memory=algebra.Memory())
        return True
    return False


@click.command()
@click.argument("names", nargs=-1)
@click.option("--longest", default=16.0, show_default=True, help="Timeouts grow from 10 ms to this, by half each time.")
@click.pass_obj
def timeouts(generator: random.Random, names: list[str], longest: float) -> None:
    """The worst overrun on the standard systems, on dense polynomials and on the examples, with all cores."""
    table = []
    for name in names or [*_SYSTEMS, *(name for name, path in examples().items() if path.suffix == ".toml")]:
        solve, overruns, timeout = problems.solver_of(name, generator), [0.0], 0.01

        while timeout <= longest:
            seconds, finished = timed(partial(_finishes, solve, timeout))
            overruns.append(seconds - timeout)
            timeout = longest + 1 if finished else 1.5 * timeout
        table.append([name, len(overruns) - 1, max(overruns)])
    click.echo(tabulate(table, ["problem", "timeouts tried", "worst overrun (s)"], "github", floatfmt=".2f"))
