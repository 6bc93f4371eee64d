"""Systems with thousands of solutions, all of them listed: beside PHCpack, or too large for any peer."""

import random
import resource
import shutil
import subprocess
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import click
from tabulate import tabulate

import algebra
import mechanisms
from benchmarks import problems
from benchmarks.comparison import timed

_SYSTEMS = "katsura-8", "katsura-9", "cyclic-7", "eco-10", "eco-11", "quadrics-8", "sparse-7", "game-7", "katsura-13"


def _phcpack(system: algebra.System, limit: float) -> tuple[float, str]:
    """The time of its black box, and its own count of regular solutions."""
    with tempfile.TemporaryDirectory() as folder:
        given, answer = Path(folder, "in"), Path(folder, "out")
        given.write_text(algebra.export(system, "phcpack"))
        try:
            seconds, _ = timed(
                partial(subprocess.run, ["phc", "-b", given, answer], capture_output=True, timeout=limit)
            )
        except subprocess.TimeoutExpired:
            return limit, "stopped"
        return seconds, answer.read_text().rpartition("Number of regular solutions")[2].split()[1].rstrip(".")


@click.command()
@click.argument("names", nargs=-1)
@click.option("--limit", default=30.0, show_default=True, help="PHCpack is stopped after so many seconds.")
@click.pass_obj
def large(generator: random.Random, names: list[str], limit: float) -> None:
    """All complex solutions beside `phc -b`. The name nine-points is for random four-bar paths."""
    table = []
    for name in names or [*_SYSTEMS, "nine-points", "nine-points"]:
        solve: Callable[..., algebra.Solutions]
        if name == "nine-points":
            solve = mechanisms.FourBarPath([[round(generator.gauss(), 4) for _ in "xy"] for _ in range(9)]).solve
        else:
            solve = problems.solver_of(name, generator)
        seconds, result = timed(partial(solve, workers=1, memory=algebra.Memory()))
        table.append([name, result.summary(), seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024])
        if shutil.which("phc") and name != "nine-points":
            theirs, count = _phcpack(result.system, limit)
            table[-1] += [theirs, count, theirs / seconds]
    headers = ["problem", "answer", "eliminant (s)", "peak so far (MB)", "PHCpack (s)", "its count", "ratio"]
    click.echo(tabulate(table, headers, "github", floatfmt=".2f"))
