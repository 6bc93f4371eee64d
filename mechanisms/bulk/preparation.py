"""A mechanism as a family of systems, prepared once in each process."""

import functools
import json
import threading
from collections.abc import Sequence
from typing import Any

import numpy as np
import sympy

import algebra
from algebra import InputError
from mechanisms.coordinates import POSITION, ROTATION
lazy from mechanisms.mechanism import Mechanism

_LOCK = threading.Lock()


def symbolic(mechanism: Mechanism, limbs: Sequence[int] | None = None) -> tuple[algebra.System, list[sympy.Symbol]]:
    """The system with the inputs as parameters, in coordinates that never divide by them."""
    columns = [sympy.Dummy(joint.name) for joint in mechanism.driven]
    return mechanism.homogeneous_system(columns, divide=False, limbs=limbs), columns


@functools.lru_cache(maxsize=64)
def _slot(description: str) -> list[algebra.Family]:
    return []


def family_of(mechanism: Mechanism, limbs: Sequence[int], job: algebra.Job) -> algebra.Family:
    """For the limbs with these numbers. It depends on the description alone."""
    slot = _slot(json.dumps([mechanism.kind, mechanism.description(), list(limbs)], sort_keys=True))
    with _LOCK:
        if not slot:
            with algebra.Job(0, job.remaining, workers=1) as seeded:
                slot.append(algebra.Family(*symbolic(mechanism, limbs), _typical_inputs(mechanism), seeded))
    return slot[0]


def _typical_inputs(mechanism: Mechanism) -> list[float]:
    if mechanism.inputs is not None and not any(value.free_symbols for value in mechanism.inputs):
        return [float(value) for value in mechanism.inputs]
    return [
        sum(stroke) / 2 if stroke else 0.5 if joint.kind == "R" else mechanism.size * (1.3 if joint.is_leg else 0.3)
        for joint, stroke in zip(mechanism.driven, mechanism.limits.strokes)
    ]


def as_rows(mechanism: Mechanism, inputs: Any) -> np.ndarray:
    """Doubles, a column for each input. A shorter float keeps its shortest decimal."""
    count = len(mechanism.driven)
    try:
        rows = np.asarray(inputs)
        if rows.dtype.kind not in "fiuO":
            raise TypeError
        rows = (rows.astype(str) if rows.dtype in (np.float16, np.float32) else rows).astype(float, copy=False)
    except TypeError, ValueError:
        raise InputError("inputs", f"expected an array of real numbers with {count} in each row") from None
    if rows.shape == (0,):
        return rows.reshape(0, count)
    if rows.ndim != 2 or rows.shape[1] != count:
        raise InputError("inputs", f"expected the shape (rows, {count}), found {rows.shape}")
    return rows


def pose_arrays(outputs: tuple[str, ...], values: np.ndarray, dimensions: int) -> tuple[np.ndarray, np.ndarray]:
    """Positions and rotations, from an array with a column for each output."""
    rotation = [[outputs.index(name) for name in row[:dimensions]] for row in ROTATION[:dimensions]]
    return values[:, [outputs.index(name) for name in POSITION[:dimensions]]], values[:, rotation]
