"""One solve on two cores, beside the same on one; and what each way of using them gains."""

import contextlib
import random
import tempfile
from collections.abc import Callable
from functools import partial
from typing import Any
from unittest import mock

import click
import numpy as np
from tabulate import tabulate

import algebra
import mechanisms
from algebra.runtime import forks, pools
from benchmarks import problems
from benchmarks.comparison import timed

_PROBLEMS = "katsura-9", "katsura-10", "cyclic-7", "eco-11", "quadrics-8", "6-rss", "ss-dyad"
_SETTINGS: dict[str, tuple[int, Callable[[], Any]]] = {
    "one core (s)": (1, contextlib.nullcontext),
    "two cores": (2, contextlib.nullcontext),
    "without threads": (2, lambda: mock.patch.object(pools, "in_threads", lambda f, items, _: (f(x) for x in items))),
    "without forks": (2, lambda: mock.patch.object(forks, "AVAILABLE", False)),
}


def _exact_rows(workers: int, **_: Any) -> Any:
    """A limb that may close in several ways leaves its rows to the exact route."""
    mechanism = mechanisms.example("rru")
    return mechanism.forward_many(
        np.array(mechanism.inputs, dtype=float) + np.linspace(0, 0.1, 200)[:, None], workers=workers
    ).n_real


def _dataset(workers: int, **_: Any) -> Any:
    with tempfile.TemporaryDirectory() as folder:
        made = mechanisms.make_dataset(mechanisms.example("hexapod"), 20_000, 0, folder, workers=workers)
        return made.table()["n_real"].to_pylist()


@click.command()
@click.argument("names", nargs=-1)
@click.option("--repeats", default=2, show_default=True, help="The best run counts.")
@click.pass_obj
def cores(generator: random.Random, names: list[str], repeats: int) -> None:
    """Two cores beside one, for all complex solutions of standard systems or examples, with no trace known.

    Without forks, as on macOS and Windows, fresh processes take the long tasks.
    """
    table, tasks = [], {"exact-rows": _exact_rows, "dataset": _dataset}
    for name in names or [*_PROBLEMS, *tasks]:
        solve = tasks.get(name) or problems.solver_of(name, generator)
        times, answers, seed = dict.fromkeys(_SETTINGS, float("inf")), set(), generator.randrange(1 << 20)
        for setting, (workers, restricted) in [*_SETTINGS.items()] * repeats:
            with restricted():
                seconds, result = timed(partial(solve, workers=workers, seed=seed, memory=algebra.Memory()))
            times[setting] = min(times[setting], seconds)
            answers.add(repr([*result]))
        if len(answers) > 1:
            raise click.ClickException(f"{name}: the answers differ")
        one, *others = times.values()
        table.append([name, one, *(one / seconds for seconds in others)])
    click.echo(tabulate(table, ["problem", *_SETTINGS], "github", floatfmt=".2f"))
