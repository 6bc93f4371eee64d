"""The results of many rows as Arrow tables."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import pyarrow as pa

from mechanisms.bulk.results import Bulk
from mechanisms.equations.formulation import point_names
from mechanisms.geometry.motions import POSITION, ROTATION
from mechanisms.tables.writing import beside


def _fixed(values: np.ndarray) -> pa.Array:
    """Every axis but the first becomes a list."""
    array = pa.array(values.ravel(), pa.float64())
    for axis in reversed(range(1, values.ndim)):
        count = math.prod(values.shape[:axis])
        array = pa.ListArray.from_arrays(np.arange(count + 1, dtype=np.int32) * values.shape[axis], array)
    return array


def bulk_table(inputs: np.ndarray, bulk: Bulk) -> pa.Table:
    poses = {"positions": bulk.all_positions, "rotations": bulk.all_rotations}
    return rows_table(inputs, bulk, poses, {f"point {name}": places for name, places in bulk.all_points.items()})


def rows_table(inputs: np.ndarray, bulk: Any, first: Mapping[str, Any], last: Mapping[str, Any] = {}) -> pa.Table:
    """One row for each row of inputs, with a list entry for each real mode."""
    per_mode = {**first, "radii": bulk.all_radii, "singularity_distances": bulk.all_singularity_distances, **last}
    offsets = bulk.offsets.astype(np.int32)
    return pa.table(
        {
            "inputs": _fixed(np.asarray(inputs, dtype=float)),
            "n_complex": pa.array(bulk.n_complex, pa.int32()),
            "n_real": pa.array(bulk.n_real, pa.int32()),
            "status": pa.array(bulk.status.tolist(), pa.string()),
            **{name: pa.ListArray.from_arrays(offsets, _fixed(values)) for name, values in per_mode.items()},
        }
    )


def mode_table(bulk: Bulk, first_row: int, others: pa.Table) -> pa.Table:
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
    results = pa.table(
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
    return beside(others.take(rows), results, ours_first=True) if others.num_columns else results
