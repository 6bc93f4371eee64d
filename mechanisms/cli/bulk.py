"""The work of `eliminant solve --inputs`."""

import collections
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click
import pyarrow as pa

import algebra
from mechanisms.bulk.preparation import input_table
from mechanisms.bulk.solver import stream
from mechanisms.bulk.tables import bulk_table, mode_table
from mechanisms.kinematics.machine import Machine
from mechanisms.tables.sources import open_table
from mechanisms.tables.writing import beside, format_of, write_out


def solve_table(
    mechanism: Any, inputs: Path, out: Path | None, as_json: bool, table: dict[str, Any], **options: Any
) -> None:
    if not isinstance(mechanism, Machine):
        raise algebra.InputError("--inputs", "only a linkage or a parallel mechanism takes rows of inputs")
    is_parquet = format_of(out, "--out") == "parquet"
    reading = input_table(mechanism, open_table(inputs), **table)
    click.echo(reading, err=True)
    statuses: collections.Counter[str] = collections.Counter()
    routes: collections.Counter[str] = collections.Counter()
    waiting: list[pa.Table] = []

    def rows() -> Iterator[Any]:
        for part in reading.parts(typed=is_parquet):
            waiting[:] = [part.others]
            yield part.rows

    def results() -> Iterator[pa.Table]:
        for bulk in stream(mechanism, rows(), reading.count, **options):
            others, waiting[0] = waiting[0][: len(bulk)], waiting[0][len(bulk) :]
            own = beside(others, bulk_table(bulk.inputs, bulk), ours_first=True) if is_parquet else None
            yield mode_table(bulk, statuses.total(), others) if own is None else own
            statuses.update(bulk.status.tolist())
            routes.update(bulk.routes)

    write_out(results(), out)
    listed = (", ".join(f"{count} {name}" for name, count in tally.items() if count) for tally in (statuses, routes))
    summary = json.dumps({"format": 1, "rows": statuses.total(), "status": statuses, "routes": routes})
    click.echo(summary if as_json else "{} rows: {}. Routes: {}.".format(statuses.total(), *listed), err=not out)
