"""Computes one shard. This is all that a worker does."""

import functools
import json
import threading
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from threadpoolctl import ThreadpoolController

from mechanisms.api.arm import Arm
from mechanisms.bulk.results import Bulk, Rows
from mechanisms.bulk.solver import solve_many
from mechanisms.bulk.tables import bulk_table, rows_table
from mechanisms.files import from_description
from mechanisms.geometry import arguments
from mechanisms.geometry.stacks import homogeneous
from mechanisms.kinematics.machine import Machine
from mechanisms.kinematics.platform import Platform
from mechanisms.truth.arms import arm_rows
from mechanisms.truth.linkages import hidden_rotations, within_limits
from mechanisms.truth.plan import METADATA_KEY, Plan
from mechanisms.truth.poses import pose_gaps
from mechanisms.truth.sampling import draw, uniform_inputs
from mechanisms.workspace.kinematics import Kinematics

# Rounding the inputs moves a mode by 1e-16 over its distance to singularity, and by 1e-8 at the worst.
_PLANTED_WITHIN = 1e-6
# The precision of ball arithmetic is shared by a process's threads, and a Dask worker may have several.
_ONE_AT_A_TIME = threading.Lock()
POINT_COLUMN, ROTATION_COLUMN = "point ", "rotation "
_thread_pools = functools.cache(ThreadpoolController)


@functools.lru_cache(maxsize=4)
def _mechanism(description: str) -> Machine | Arm:
    with arguments.as_stored():
        return from_description(json.loads(description))


def mechanism_of(description: dict[str, object]) -> Machine | Arm:
    """The same object for the same mechanism, so that a process prepares it once."""
    return _mechanism(json.dumps(description))


kinematics_of = functools.lru_cache(maxsize=4)(Kinematics)


def _planted(bulk: Rows, gaps: np.ndarray | None) -> pa.Array:
    """For each row, the number of the mode that its inputs came from, given each mode's distance to that."""
    numbers, owners = np.full(len(bulk), -1, dtype=np.int32), np.repeat(np.arange(len(bulk)), np.diff(bulk.offsets))
    if gaps is not None:
        for mode in sorted(np.flatnonzero(gaps < _PLANTED_WITHIN), key=gaps.__getitem__, reverse=True):
            numbers[owners[mode]] = mode - bulk.offsets[owners[mode]]
    return pa.array(numbers, mask=numbers < 0)


def _platform_rows(mechanism: Platform, plan: Plan, rows: range) -> tuple[Bulk, np.ndarray, np.ndarray | None]:
    """The modes, which of them are within the limits, and their distances to the planted poses."""
    kinematics = kinematics_of(mechanism, "hubs" not in plan.setup)
    inputs, poses = draw(kinematics, plan.sampling, plan.setup, plan.seed, rows, plan.samples)
    bulk = solve_many(mechanism, inputs, workers=1)
    modes = homogeneous(bulk.all_positions, bulk.all_rotations)
    owners = np.repeat(np.arange(len(bulk)), np.diff(bulk.offsets))
    allowed = mechanism.limits.allow_many(modes, inputs[owners], mechanism.size, mechanism.tolerance or 0)
    return bulk, allowed, None if poses is None else pose_gaps(modes, poses[owners], mechanism.platform_size)


def shard_table(plan: Plan, shard: int) -> pa.Table:
    mechanism, rows = mechanism_of(plan.mechanism), plan.rows(shard)
    bulk: Any
    gaps, hidden = None, {}
    if isinstance(mechanism, Arm):
        bulk, gaps = arm_rows(mechanism, plan.setup, plan.seed, rows)
        table, allowed = (
            rows_table(bulk.inputs.reshape(len(rows), -1), bulk, {"joints": bulk.all_joints}),
            bulk.all_within_limits,
        )
    else:
        if isinstance(mechanism, Platform):
            bulk, allowed, gaps = _platform_rows(mechanism, plan, rows)
        else:
            bulk = solve_many(mechanism, uniform_inputs(plan.setup, plan.seed, rows), workers=1)
            allowed, hidden = within_limits(bulk), hidden_rotations(bulk)
        table = bulk_table(bulk.inputs, bulk)
    table = table.add_column(0, "sample", pa.array(np.array(rows, dtype=np.int64)))
    table = table.append_column("within_limits", pa.ListArray.from_arrays(bulk.offsets.astype(np.int32), allowed))
    table = table.append_column("planted", _planted(bulk, gaps))
    for body, rotations in hidden.items():
        entries = pa.array(rotations.ravel())
        for _ in range(2):
            entries = pa.ListArray.from_arrays(range(0, len(entries) + 1, rotations.shape[1]), entries)
        table = table.append_column(
            ROTATION_COLUMN + body, pa.ListArray.from_arrays(bulk.offsets.astype(np.int32), entries)
        )
    return table.replace_schema_metadata({METADATA_KEY: plan.text()})


def shard_bytes(plan: Plan, shard: int) -> bytes:
    """The Parquet file. It goes back to the caller, so workers need no access to the folder."""
    with _ONE_AT_A_TIME, _thread_pools().limit(limits=1):
        table = shard_table(plan, shard)
    buffer = pa.BufferOutputStream()
    pq.write_table(
        table, buffer, use_dictionary=["status"], write_statistics=["sample", "n_real"], write_page_checksum=True
    )
    return buffer.getvalue().to_pybytes()
