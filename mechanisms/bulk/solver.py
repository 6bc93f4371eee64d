"""Solves rows of inputs in chunks: floating point with proofs first, the exact route for the rest."""

import functools
from collections.abc import Iterable, Iterator
from numbers import Integral
from typing import TYPE_CHECKING, Any

import numpy as np

import algebra
from mechanisms.bulk.exact import exact_rows, is_valid
from mechanisms.bulk.preparation import as_rows, family_of, pose_arrays
from mechanisms.bulk.results import ROUTES, STATUSES, Bulk

if TYPE_CHECKING:
    from mechanisms.mechanism import Mechanism

_SOLUTIONS_IN_A_CHUNK = 12_000
_CHUNKS_IN_A_ROUND = 8
_EXACT_CHUNK = 16


def solve_many(mechanism: "Mechanism", inputs: Any, **options: Any) -> Bulk:
    rows = as_rows(mechanism, inputs)
    return Bulk.joined(list(stream(mechanism, [rows], len(rows), **options)))


def stream(
    mechanism: "Mechanism",
    tables: Iterable[np.ndarray],
    total: int,
    *,
    chunk: int | None = None,
    workers: int | None = None,
    timeout: float | None = None,
    progress: bool = False,
) -> Iterator[Bulk]:
    """The results for the rows of all tables, in order and a few chunks at a time."""
    from tqdm import tqdm

    if chunk is not None and not (isinstance(chunk, Integral) and chunk > 0):
        raise algebra.InputError("chunk", f"expected a positive number of rows, found {chunk!r}")
    bar = tqdm(total=total, unit="row", delay=1, leave=False, disable=not progress)
    with algebra.Job(0, timeout, workers=workers) as job, bar:
        family = family_of(mechanism, job)
        degree = family and family.degree
        size = chunk or (_SOLUTIONS_IN_A_CHUNK // degree + 1 if degree else _EXACT_CHUNK)
        at_once = size * _CHUNKS_IN_A_ROUND * job.workers
        for rows in tables:
            for start in range(0, max(len(rows), 1), at_once):
                window = rows[start : start + at_once]
                count = job.workers * -(-len(window) // (size * job.workers))
                chunks = np.array_split(
                    window, max(min(count, len(window) // _EXACT_CHUNK), -(-len(window) // size), 1)
                )
                bulk = Bulk.joined(job.map(functools.partial(_in_floating_point, mechanism, family, job), chunks))
                yield _completed(bulk, job)
                bar.update(len(window))


def _in_floating_point(
    mechanism: "Mechanism", family: algebra.Family | None, job: algebra.Job, rows: np.ndarray
) -> Bulk:
    """Rows that it cannot settle come back with the exact route's code, and without modes."""
    size, count = mechanism.motion.dimensions, len(rows)
    routes, n_real = np.full(count, ROUTES.index("exact"), dtype=np.int8), np.zeros(count, dtype=np.int64)
    positions, rotations, radii, degree = np.empty((0, size)), np.empty((0, size, size)), np.empty(0), 0
    if family is not None:
        routes, n_real, values, errors = family.settle(np.where(is_valid(mechanism, rows)[:, None], rows, np.nan), job)
        positions, rotations = pose_arrays(family.outputs, values, size)
        radii, degree = errors.max(axis=1), family.degree or 0
    status = np.full(count, STATUSES.index("regular" if degree else "empty"), dtype=np.int8)
    unknown = np.full(len(radii), np.nan)
    return Bulk(mechanism, rows, np.full(count, degree), n_real, status, routes, positions, rotations, radii, unknown)


def _completed(bulk: Bulk, job: algebra.Job) -> Bulk:
    pending = np.flatnonzero(bulk.route_codes == ROUTES.index("exact"))
    if not len(pending):
        return bulk
    order = np.arange(len(bulk))
    order[pending] = len(bulk) + np.arange(len(pending))
    return Bulk.joined([bulk, *exact_rows(bulk.mechanism, bulk.inputs[pending], job)]).take(order)
