"""The number of real modes over two inputs."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from algebra import InputError, InputTooLarge
from mechanisms.bulk.solver import stream
from mechanisms.geometry import arguments
from mechanisms.kinematics.machine import Machine
lazy from mechanisms.plots.counts import count_figure

_MOST_SAMPLES = 3000


@dataclass(frozen=True, repr=False)
class CountMap:
    """n_real[j, i] belongs to x[i] and y[j], and is -1 where there is no finite count."""

    labels: tuple[str, ...]
    x: np.ndarray
    y: np.ndarray
    n_real: np.ndarray

    def plot(self, axes: Any = None) -> Any:
        """A matplotlib figure."""
        return count_figure(self, axes)

    def __repr__(self) -> str:
        return f"Real modes over {' and '.join(self.labels)}: {', '.join(map(str, np.unique(self.n_real)))}"


def count_map(mechanism: Machine, ranges: Any, samples: int, inputs: Any, **options: Any) -> CountMap:
    count = len(mechanism.driven)
    if not isinstance(ranges, dict) or len(ranges) != 2 or not set(ranges) <= set(range(count)):
        raise InputError("ranges", f"expected two of the inputs 0 to {count - 1}, as in {{0: (1, 2), 1: (1, 3)}}")
    if not isinstance(samples, int) or samples < 2:
        raise InputError("samples", "expected a whole number of at least 2")
    if samples > _MOST_SAMPLES:
        raise InputTooLarge("samples", f"the limit is {_MOST_SAMPLES} along each axis")
    x, y = (np.linspace(*arguments.interval(limits, f"ranges[{k}]"), samples) for k, limits in ranges.items())
    others = np.zeros(2) if count == 2 else np.array(mechanism.checked_inputs(inputs), dtype=float)
    rows = np.tile(others, (samples * samples, 1))
    rows[:, list(ranges)] = np.column_stack([grid.ravel() for grid in np.meshgrid(x, y)])
    n_real = np.concatenate([bulk.n_real for bulk in stream(mechanism, [rows], len(rows), **options)])
    labels = tuple(f"input {k}" + " (rad)" * (mechanism.driven[k].kind == "R") for k in ranges)
    return CountMap(labels, x, y, n_real.reshape(samples, samples))
