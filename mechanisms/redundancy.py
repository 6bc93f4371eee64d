"""Modes of a mechanism with more inputs than freedoms, whose measured inputs never agree exactly."""

import dataclasses
import itertools
import math
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

import numpy as np
import sympy

import algebra
from mechanisms.limbs import PlacedLimb
from mechanisms.modes import Mode, Modes
from mechanisms.numeric import mismatches

if TYPE_CHECKING:
    from mechanisms.mechanism import Mechanism


def redundant_modes(
    mechanism: "Mechanism", inputs: Sequence[sympy.Expr], tolerance: float, solve: Callable[[list[PlacedLimb]], Modes]
) -> Modes:
    """Solve each minimal subset of limbs, and keep the one whose modes the other limbs accept best."""
    values = {joint.name: float(value) for joint, value in zip(mechanism.driven, inputs)}
    numbers = range(len(mechanism.limbs))

    def mismatch(mode: Mode, limbs: list[PlacedLimb]) -> float:
        return max(float(np.abs(mismatches(limb, mode.matrix, values, mechanism.size)).max()) for limb in limbs)

    outcomes, failure = [], None
    for chosen in (subset for count in numbers[1:] for subset in itertools.combinations(numbers, count)):
        others = [mechanism.limbs[number] for number in numbers if number not in chosen]
        minimal = len(values) - sum(len(limb.driven) for limb in others) == mechanism.mobility
        if not minimal or not all(limb.driven and not limb.symbolic.unknown for limb in others):
            continue
        try:
            modes = solve([mechanism.limbs[number] for number in chosen])
        except algebra.InfinitelyManySolutions as infinite:
            failure = infinite
            continue
        measured = [dataclasses.replace(mode, mismatch=mismatch(mode, others)) for mode in modes.real]
        kept = [mode for mode in measured if mode.mismatch <= tolerance]
        least = min((mode.mismatch for mode in measured), default=math.inf)
        names = " and ".join(str(number + 1) for number in chosen)
        note = f"Redundant: these are the real modes of limbs {names} that the others miss by at most {tolerance:.3g}."
        if measured and not kept:
            note += f" The nearest misses by {least:.3g}; give a larger tolerance for measured inputs."
        outcomes.append((-len(kept), least, modes.keeping(kept, note)))
    if not outcomes:
        raise failure or algebra.InputError(
            "limbs", "no subset of the limbs has exactly as many inputs as the mobility"
        )
    return min(outcomes, key=lambda outcome: outcome[:2])[2]
