"""The rate at which datasets are made, beside that of `forward_many`, and what a worker needs."""

import resource
import tempfile
import time
from pathlib import Path

import click
from tabulate import tabulate

import mechanisms
from mechanisms.truth.datasets import numbers_in

_LARGE = 10**8


@click.command()
@click.option("--samples", default=100_000, show_default=True)
@click.option("--example", default="hexapod", show_default=True, help="An example with a stroke.")
@click.option("--sampling", default="inputs", show_default=True)
@click.option("--compared", default=10_000, show_default=True, help="Of the same rows, how many forward_many gets.")
def datasets(samples: int, example: str, sampling: str, compared: int) -> None:
    """One worker makes a dataset in this process, so the peak memory is a worker's."""
    mechanism = mechanisms.example(example)
    with tempfile.TemporaryDirectory() as scratch:
        # Loads the kernels and prepares the mechanism for both routes.
        warm = mechanisms.make_dataset(mechanism, 16, 1, Path(scratch, "warm"), sampling=sampling, workers=1)
        mechanism.forward_many([row.inputs for row in warm], workers=1)

        start = time.perf_counter()
        dataset = mechanisms.make_dataset(mechanism, samples, 0, Path(scratch, "timed"), sampling=sampling, workers=1)
        rate = samples / (time.perf_counter() - start)
        megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        stored = sum(path.stat().st_size for path in dataset.path.iterdir()) / samples
        inputs = numbers_in(dataset.table(["inputs"])["inputs"]).reshape(samples, -1)[:compared]

    start = time.perf_counter()
    mechanism.forward_many(inputs, workers=1)
    bulk_rate = len(inputs) / (time.perf_counter() - start)
    rows = [
        ("dataset, samples a second", f"{rate:.0f}"),
        ("forward_many, rows a second", f"{bulk_rate:.0f}"),
        ("ratio", f"{rate / bulk_rate:.0%}"),
        ("peak memory of the worker, MB", f"{megabytes:.0f}"),
        ("bytes a sample", f"{stored:.0f}"),
        ("100 million samples, core hours", f"{_LARGE / rate / 3600:.0f}"),
        ("100 million samples, GB", f"{_LARGE * stored / 1e9:.0f}"),
    ]
    click.echo(tabulate(rows, [f"{example}, {samples} samples of {sampling}", ""], tablefmt="github"))
