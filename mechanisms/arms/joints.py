"""An arm's joints as the user sees them: by name, in the file's units, some of them locked."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import sympy

import algebra
from algebra import InputError
from mechanisms.geometry import arguments
from mechanisms.model.bodies import known
from mechanisms.model.chains import Chain

# A file's way of saying that a hinge has no limits.
_MOST_TURNS = 10
_SLACK = 1e-12


def read_lock(chain: Chain, lock: Any) -> frozendict[str, sympy.Expr]:
    if not isinstance(lock, Mapping | None):
        raise InputError("lock", "expected a table of joints' names and values")
    names = dict.fromkeys(joint.name for joint in chain.freedoms)
    values = {
        known(name, "lock", names, "joint"): arguments.number(x, f"lock.{name}") for name, x in (lock or {}).items()
    }
    return frozendict({name: values[name] for name in names if name in values})


class Joints:
    """A row of *free* values leaves out the locked joints, and has slides in units of `size`."""

    def __init__(self, chain: Chain, lock: Mapping[str, sympy.Expr], size: float) -> None:
        joints = {joint.name: joint for joint in reversed(chain.freedoms)}
        self.names, self.lock = list(dict.fromkeys(joint.name for joint in chain.freedoms)), lock
        self.turns = np.array([joints[name].kind == "R" for name in self.names])
        self.units, self._is_free = np.where(self.turns, 1.0, size), np.array([n not in lock for n in self.names])
        self.limits = np.array([joints[name].limits or (-math.inf, math.inf) for name in self.names])
        self.limits[self.turns & (np.ptp(self.limits, axis=1) > _MOST_TURNS * math.tau)] = -math.inf, math.inf

    def read(self, values: Any) -> np.ndarray:
        """From a list, a table by name, or a real solution. Locked joints may be left out."""
        if isinstance(values, algebra.Solution):
            return np.array([complex(values[name]).real for name in self.names])
        free = [name for name in self.names if name not in self.lock]
        if isinstance(values, Mapping):
            if not set(free) <= set(values) <= set(self.names):
                raise InputError("values", f"expected a value for each of {', '.join(free)}, and no other")
            entries = {name: (value, f"values.{name}") for name, value in values.items()}
        else:
            listed = arguments.items(values, "values", *sorted({len(free), len(self.names)}))
            entries = dict(zip(free if len(listed) == len(free) else self.names, listed))
        return np.array([float(arguments.number(*entries[n]) if n in entries else self.lock[n]) for n in self.names])

    def free_part(self, values: np.ndarray) -> np.ndarray:
        return (values / self.units)[..., self._is_free]

    def whole(self, free: np.ndarray) -> np.ndarray:
        values = np.empty((*free.shape[:-1], len(self.names)))
        values[..., self._is_free] = free * self.units[self._is_free]
        values[..., ~self._is_free] = [*map(float, self.lock.values())]
        return values

    def turn_ranges(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The least and the most whole turns that bring each value within its limits. The first is the greater if
        none does."""
        low, high = (self.limits + _SLACK * np.outer(self.units, (-1, 1))).T
        may_turn, is_within = self.turns & self._is_free, (low <= values) & (values <= high)
        least, most = np.ceil((low - values) / math.tau), np.floor((high - values) / math.tau)
        return np.where(may_turn, least, 0), np.where(may_turn, most, is_within - 1.0)

    def are_within_limits(self, values: np.ndarray) -> np.ndarray:
        return np.less_equal(*self.turn_ranges(values)).all(axis=-1)
