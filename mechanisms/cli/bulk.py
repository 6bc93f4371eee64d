"""The work of `eliminant solve --inputs`."""

import collections
import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

import algebra
from mechanisms.bulk.input_files import read_inputs
from mechanisms.bulk.output_files import write_results
from mechanisms.bulk.results import Bulk
from mechanisms.bulk.solver import stream
from mechanisms.kinematics.machine import Machine


def solve_table(mechanism: Any, inputs: Path, out: Path | None, as_json: bool, **options: Any) -> None:
    if not isinstance(mechanism, Machine):
        raise algebra.InputError("--inputs", "only a linkage or a parallel mechanism takes rows of inputs")
    if out and out.suffix.lower() not in (".parquet", ".csv"):
        raise algebra.InputError("--out", "with --inputs, the name must end in .parquet or .csv")
    # A first pass finds any bad row before the long work begins. A pipe can be read only once.
    tables = None if inputs.is_file() else list(read_inputs(inputs, mechanism.driven))
    total = sum(map(len, tables or read_inputs(inputs, mechanism.driven)))
    statuses: collections.Counter[str] = collections.Counter()
    routes: collections.Counter[str] = collections.Counter()

    def parts() -> Iterator[Bulk]:
        for bulk in stream(mechanism, tables or read_inputs(inputs, mechanism.driven), total, **options):
            statuses.update(bulk.status.tolist())
            routes.update(bulk.routes)
            yield bulk

    if out:
        with algebra.atomically(out) as temporary, temporary.open("wb") as sink:
            write_results(parts(), sink, out.suffix.lower() == ".parquet")
    else:
        write_results(parts(), sys.stdout.buffer, as_parquet=False)
        sys.stdout.flush()
    listed = (", ".join(f"{count} {name}" for name, count in tally.items() if count) for tally in (statuses, routes))
    summary = json.dumps({"format": 1, "rows": total, "status": statuses, "routes": routes})
    click.echo(summary if as_json else "{} rows: {}. Routes: {}.".format(total, *listed), err=not out)
