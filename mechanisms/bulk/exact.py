"""Rows by the exact route, which settles whatever floating point cannot."""

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np

import algebra
from mechanisms.bulk.preparation import recorded
from mechanisms.bulk.results import ROUTES, STATUSES, Bulk
from mechanisms.kinematics.machine import Machine
from mechanisms.kinematics.modes import singularity_distances

_DIGITS = 20
_MANY_ROWS = 48


def is_valid(mechanism: Machine, rows: np.ndarray) -> np.ndarray:
    legs = [joint.is_leg for joint in mechanism.driven]
    return (np.abs(rows) < 1e100).all(axis=1) & (rows[:, legs] >= 0).all(axis=1)


def exact_rows(mechanism: Machine, rows: np.ndarray, job: algebra.Job) -> list[Bulk]:
    work = algebra.Work.TASKS if is_valid(mechanism, rows).sum() >= _MANY_ROWS else algebra.Work.PYTHON
    return list(job.map(functools.partial(_exact_row, mechanism, job.deadline), rows, work))


def _exact_row(mechanism: Machine, deadline: algebra.Deadline, inputs: np.ndarray) -> Bulk:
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
    mechanism: Machine, inputs: np.ndarray, status: str, n_complex: int = -1, modes: Sequence[Any] = ()
) -> Bulk:
    size, names = mechanism.motion.dimensions, recorded(mechanism)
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
        singularity_distances(modes),
        np.reshape([[_output(mode, name) for name in names] for mode in modes], (len(modes), len(names))),
    )


def _output(mode: Any, name: str) -> float:
    """Special inputs may change the unknowns, but not the points and the poses."""
    return float(mode.balls[name].real) if name in mode.balls else np.nan
