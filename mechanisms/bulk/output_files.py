"""Streams results to Parquet or CSV."""

from collections.abc import Iterable
from typing import BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet

from mechanisms.bulk.results import Bulk
from mechanisms.bulk.tables import bulk_table
from mechanisms.equations.formulation import point_names
from mechanisms.geometry.motions import POSITION, ROTATION

_FORMAT = {"eliminant.format": "1"}


def _mode_table(bulk: Bulk, first_row: int) -> pa.Table:
    """A line for each real mode. A row without one gets a line whose mode cells are empty."""
    counts = np.maximum(bulk.n_real, 1)
    rows = np.repeat(np.arange(len(bulk)), counts)
    number = np.arange(len(rows)) - (np.cumsum(counts) - counts)[rows]
    missing = bulk.n_real[rows] < 1
    modes = pa.array(bulk.offsets[rows] + number, mask=missing)
    size = bulk.all_positions.shape[1]
    per_mode = dict(zip(POSITION, bulk.all_positions.T))
    per_mode |= {ROTATION[i][j]: bulk.all_rotations[:, i, j] for i in range(size) for j in range(size)}
    for name, places in bulk.all_points.items():
        per_mode |= dict(zip(point_names(f"point {name}", size), places.T))
    per_mode |= {"radius": bulk.all_radii, "singularity_distance": bulk.all_singularity_distances}
    return pa.table(
        {
            "row": rows + first_row,
            **{f"input{k}": column[rows] for k, column in enumerate(bulk.inputs.T, 1)},
            "status": bulk.status[rows].tolist(),
            "n_complex": bulk.n_complex[rows],
            "n_real": bulk.n_real[rows],
            "mode": pa.array(number, mask=missing),
            **{name: pa.array(values).take(modes) for name, values in per_mode.items()},
        }
    )


def write_results(parts: Iterable[Bulk], sink: BinaryIO, as_parquet: bool) -> None:
    writer, done = None, 0
    for bulk in parts:
        table = (
            bulk_table(bulk.inputs, bulk).replace_schema_metadata(_FORMAT) if as_parquet else _mode_table(bulk, done)
        )
        writer = writer or (pa.parquet.ParquetWriter if as_parquet else pa.csv.CSVWriter)(sink, table.schema)
        writer.write_table(table)
        done += len(bulk)
    if writer:
        writer.close()
