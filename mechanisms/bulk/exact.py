"""Rows by the exact route, which settles whatever floating point cannot."""

import dataclasses
import functools
from collections.abc import Sequence
from typing import Any

import numpy as np

import algebra
from mechanisms.bulk.results import ROUTES, STATUSES, Bulk
lazy from mechanisms.mechanism import Mechanism

_DIGITS = 20
_MANY_ROWS = 48


def is_valid(mechanism: Mechanism, rows: np.ndarray) -> np.ndarray:
    legs = [joint.is_leg for joint in mechanism.driven]
    return (np.abs(rows) < 1e100).all(axis=1) & (rows[:, legs] >= 0).all(axis=1)


def exact_rows(mechanism: Mechanism, rows: np.ndarray, job: algebra.Job) -> list[Bulk]:
    """A repeated row is solved once."""
    distinct, places = np.unique(rows, axis=0, return_inverse=True)
    work = algebra.Work.TASKS if is_valid(mechanism, distinct).sum() >= _MANY_ROWS else algebra.Work.PYTHON
    solved = list(job.map(functools.partial(_exact_row, mechanism, job.deadline), distinct, work))
    return [dataclasses.replace(solved[place], mechanism=mechanism) for place in places.ravel()]


def _exact_row(mechanism: Mechanism, deadline: algebra.Deadline, inputs: np.ndarray) -> Bulk:
    if not is_valid(mechanism, inputs[None]).all():
        return _single_row(mechanism, inputs, "invalid")
    try:
        modes = mechanism.forward(inputs, digits=_DIGITS, real_only=True, seed=0, workers=1, timeout=deadline)
    except algebra.InfinitelyManySolutions:
        return _single_row(mechanism, inputs, "self-motion")
    except algebra.TimeLimitReached:
        raise
    except algebra.LimitReached:
        return _single_row(mechanism, inputs, "limit")
    status = "empty" if not modes.n_complex else "singular" if modes.degree > modes.n_complex else "regular"
    return _single_row(mechanism, inputs, status, modes.n_complex, modes.real)


def _single_row(
    mechanism: Mechanism, inputs: np.ndarray, status: str, n_complex: int = -1, modes: Sequence[Any] = ()
) -> Bulk:
    size = mechanism.motion.dimensions
    positions = np.array([mode.position for mode in modes]).reshape(-1, size)
    return Bulk(
        None,  # the caller knows it, and a user's class may not survive pickling
        inputs[None],
        np.array([n_complex]),
        np.array([len(modes) if n_complex >= 0 else -1]),
        np.array([STATUSES.index(status)], dtype=np.int8),
        np.array([ROUTES.index("exact")], dtype=np.int8),
        positions,
        np.array([mode.rotation for mode in modes]).reshape(-1, size, size),
        np.spacing(np.abs(positions).max(axis=1, initial=1)) + 10.0**-_DIGITS,
        np.array([mode.singularity_distance for mode in modes], dtype=float),
    )
