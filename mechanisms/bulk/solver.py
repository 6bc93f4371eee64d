"""Solves rows of inputs in chunks: floating point with proofs first, the exact route for the rest."""

import dataclasses
import functools
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np
lazy from tqdm import tqdm

import algebra
from mechanisms.bulk.exact import exact_rows
from mechanisms.bulk.floating import floating_route
from mechanisms.bulk.preparation import as_rows
from mechanisms.bulk.results import Bulk
from mechanisms.kinematics.machine import Machine
from mechanisms.tables.inputs import reading_options

_SOLUTIONS_IN_A_CHUNK = 12_000
_CHUNKS_IN_A_ROUND = 8
_EXACT_CHUNK = 16


def solve_many(mechanism: Machine, inputs: Any, **options: Any) -> Bulk:
    rows = as_rows(mechanism, inputs, **reading_options(options))
    return Bulk.joined(list(stream(mechanism, [rows], len(rows), **options)))


def stream(
    mechanism: Machine,
    tables: Iterable[np.ndarray],
    total: int | None,
    *,
    chunk: int | None = None,
    workers: int | None = None,
    timeout: float | None = None,
    progress: bool = False,
) -> Iterator[Bulk]:
    """The results for the rows of all tables, in order and a few chunks at a time."""
    chunk = None if chunk is None else algebra.whole_number("chunk", chunk, 1)
    bar = tqdm(total=total, unit="row", delay=1, leave=False, disable=not progress)
    with algebra.Job(0, timeout, workers=workers) as job, bar:
        degree, solve = floating_route(mechanism, job)
        size = chunk or (_SOLUTIONS_IN_A_CHUNK // degree + 1 if degree else _EXACT_CHUNK)
        at_once = size * _CHUNKS_IN_A_ROUND * job.workers
        for rows in tables:
            for start in range(0, max(len(rows), 1), at_once):
                window = rows[start : start + at_once]
                count = max(-(-len(window) // size), min(job.workers, len(window) // _EXACT_CHUNK), 1)
                parts = job.map(
                    functools.partial(_once_each, solve), np.array_split(window, count), algebra.Work.KERNELS
                )
                yield Bulk.joined([*parts]).completed(functools.partial(exact_rows, mechanism, job=job))
                bar.update(len(window))


def _once_each(solve: Callable[[np.ndarray], Bulk], rows: np.ndarray) -> Bulk:
    """A log repeats the row at which the machine rests, which is often a special one."""
    if not rows.size or len(np.unique(rows.sum(axis=1))) > 0.9 * len(rows):
        return solve(rows)
    distinct, places = np.unique(rows, axis=0, return_inverse=True)
    return dataclasses.replace(solve(distinct).take(places.ravel()), inputs=rows)
