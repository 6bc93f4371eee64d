"""Computes one shard. This is all that a worker does."""

import dataclasses
import functools
import json
import threading

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from threadpoolctl import ThreadpoolController

from mechanisms.bulk.results import Bulk
from mechanisms.bulk.solver import solve_many
from mechanisms.bulk.tables import bulk_table
from mechanisms.files import from_description
from mechanisms.geometry.stacks import homogeneous
from mechanisms.truth.distances import quick_distances
from mechanisms.truth.plan import METADATA_KEY, Plan
from mechanisms.truth.poses import pose_gaps
from mechanisms.truth.sampling import draw
from mechanisms.workspace.kinematics import Kinematics

# Rounding the inputs moves a mode by 1e-16 over its distance to singularity, and by 1e-8 at the worst.
_PLANTED_WITHIN = 1e-6
# The precision of ball arithmetic is shared by a process's threads, and a Dask worker may have several.
_ONE_AT_A_TIME = threading.Lock()
_thread_pools = functools.cache(ThreadpoolController)


@functools.lru_cache(maxsize=4)
def _kinematics(description: str) -> Kinematics:
    return Kinematics(from_description(json.loads(description)))


def kinematics_of(description: dict[str, object]) -> Kinematics:
    """The same object for the same mechanism, so that a process prepares it once."""
    return _kinematics(json.dumps(description))


def _planted(modes: np.ndarray, bulk: Bulk, owners: np.ndarray, poses: np.ndarray | None, size: float) -> pa.Array:
    """For each row, the number of the mode that its inputs came from."""
    numbers = np.full(len(bulk), -1, dtype=np.int32)
    if poses is not None:
        gaps = pose_gaps(modes, poses[owners], size)
        for mode in sorted(np.flatnonzero(gaps < _PLANTED_WITHIN), key=lambda mode: -gaps[mode]):
            numbers[owners[mode]] = mode - bulk.offsets[owners[mode]]
    return pa.array(numbers, mask=numbers < 0)


def shard_table(plan: Plan, shard: int) -> pa.Table:
    kinematics, rows = kinematics_of(plan.mechanism), plan.rows(shard)
    mechanism = kinematics.mechanism
    inputs, poses = draw(kinematics, plan.sampling, plan.setup, plan.seed, rows, plan.samples)
    bulk = solve_many(mechanism, inputs, workers=1)
    modes = homogeneous(bulk.all_positions, bulk.all_rotations)
    owners = np.repeat(np.arange(len(bulk)), np.diff(bulk.offsets))
    if (distances := quick_distances(kinematics, inputs, owners, modes)) is not None:
        known = bulk.known_distances
        bulk = dataclasses.replace(bulk, known_distances=np.where(np.isnan(known), distances, known))
    allowed = mechanism.limits.allow_many(modes, inputs[owners], mechanism.size, mechanism.tolerance or 0)
    table = bulk_table(inputs, bulk).add_column(0, "sample", pa.array(np.array(rows, dtype=np.int64)))
    table = table.append_column("within_limits", pa.ListArray.from_arrays(bulk.offsets.astype(np.int32), allowed))
    table = table.append_column("planted", _planted(modes, bulk, owners, poses, mechanism.platform_size))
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
