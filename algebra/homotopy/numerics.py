"""A square family in floating point: its program, its scales, and proofs about single solutions."""

from collections.abc import Sequence
from typing import NamedTuple

import flint
import numpy as np

from algebra.homotopy.arithmetic import Array
from algebra.homotopy.discs import Discs, enclose
from algebra.homotopy.parameters import Parameters, parameters_of
from algebra.homotopy.program import compile_program
from algebra.rings import System

_ROUNDING = 2.0**-50


class Readings(NamedTuple):
    """For each point: its discs, whether they hold a true solution, whether that fails a surplus equation for
    certain, and the real parts of its outputs."""

    discs: Discs
    proved: np.ndarray
    excluded: np.ndarray
    outputs: np.ndarray
    radii: np.ndarray


class Numerics:
    """`sizes` are typical absolute values of the unknowns, and `typical` those of the columns."""

    def __init__(self, system: System, circular: Array, sizes: Array, typical: Array, surplus: Sequence = ()) -> None:
        self.circular = circular
        self.scales = _power_of_two(sizes)
        self.column_scales = np.where(circular, 1, _power_of_two(np.abs(typical)))
        scales = [*self.scales, *np.repeat(self.column_scales, 1 + circular)]
        extras = [*system.nonzero, *surplus, *(part for ratio in system.outputs.values() for part in ratio)]
        distinct = [polynomial for k, polynomial in enumerate(extras) if extras.index(polynomial) == k]
        places = np.array([distinct.index(polynomial) for polynomial in extras])
        self._nonzero, self._surplus, ratios = np.split(places, np.cumsum([len(system.nonzero), len(surplus)]))
        self.tops, self.bottoms = ratios.reshape(-1, 2).T.copy()
        self.program = compile_program(system, [flint.fmpq(*scale.as_integer_ratio()) for scale in scales], distinct)

    def parameters(self, rows: np.ndarray, kind: tuple[int, ...]) -> Parameters:
        return parameters_of(rows, self.circular, self.column_scales, kind)

    def read(self, points: np.ndarray, parameters: Parameters, wanted: np.ndarray) -> Readings:
        """Outputs are computed for the `wanted` points only, which must be real."""
        discs = enclose(self.program, points, parameters.values, parameters.radii)
        with np.errstate(all="ignore"):
            not_zero = np.abs(discs.extras) * (1 - _ROUNDING) > discs.extra_radii
            nonzero, surplus = not_zero[:, self._nonzero], not_zero[:, self._surplus]
        outputs = self.outputs(discs.extras[wanted].real, discs.extra_radii[wanted])
        return Readings(discs, discs.proved & nonzero.all(axis=1), surplus.any(axis=1), *outputs)

    @np.errstate(all="ignore")
    def outputs(self, extras: np.ndarray, radii: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """With their radii, from rows of the program's real extras and of theirs."""
        errors = radii + _ROUNDING * np.abs(extras)
        outputs = extras[:, self.tops] / extras[:, self.bottoms]
        room = np.maximum(np.abs(extras) - errors, 0)[:, self.bottoms]
        return outputs, (errors[:, self.tops] + np.abs(outputs) * errors[:, self.bottoms]) / room * (1 + 2.0**-30)


def _power_of_two(sizes: np.ndarray) -> np.ndarray:
    return np.exp2(np.round(np.log2(np.where(sizes > 0, sizes, 1))))
