"""One row by the exact route, which settles whatever the faster ones cannot."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

import algebra
from mechanisms.bulk.results import ROUTES, STATUSES, Bulk

if TYPE_CHECKING:
    from mechanisms.mechanism import Mechanism

_DIGITS = 18


def single_row(dimensions: int, status: str, n_complex: int = -1, modes: Sequence[Any] = ()) -> Bulk:
    positions = np.array([mode.position for mode in modes]).reshape(-1, dimensions)
    rounding = np.spacing(np.abs(positions).max(axis=1, initial=1))
    return Bulk(
        np.array([n_complex]),
        np.array([len(modes) if n_complex >= 0 else -1]),
        np.array([STATUSES.index(status)], dtype=np.int8),
        np.array([ROUTES.index("exact")], dtype=np.int8),
        positions,
        np.array([mode.rotation for mode in modes]).reshape(-1, dimensions, dimensions),
        np.array([float(mode.radius) for mode in modes]) + rounding,
        np.array([mode.singularity_distance for mode in modes]),
    )


def exact_row(mechanism: "Mechanism", inputs: np.ndarray, timeout: float | None = None) -> Bulk:
    dimensions = mechanism.motion.dimensions
    if not np.isfinite(inputs).all() or any(j.is_leg and value < 0 for j, value in zip(mechanism.driven, inputs)):
        return single_row(dimensions, "invalid")
    try:
        modes = mechanism.forward(inputs, digits=_DIGITS, real_only=True, seed=0, workers=1, timeout=timeout)
    except algebra.InfinitelyManySolutions:
        return single_row(dimensions, "self-motion")
    except algebra.TimeLimitReached:
        raise
    except algebra.LimitReached:
        return single_row(dimensions, "limit")
    status = "empty" if not modes.n_complex else "singular" if modes.degree > modes.n_complex else "regular"
    return single_row(dimensions, status, modes.n_complex, modes.real)
