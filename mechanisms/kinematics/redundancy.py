"""Modes of a mechanism with more inputs than freedoms, whose measured inputs never agree exactly."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
import sympy

import algebra
from mechanisms.kinematics.modes import Modes, with_mismatches
from mechanisms.kinematics.numeric import mismatches
from mechanisms.kinematics.platform_limbs import PlacedLimb
from mechanisms.kinematics.surplus import Nearness


def minimal_subsets(mechanism: Any) -> Iterator[tuple[tuple[int, ...], list[PlacedLimb]]]:
    """The numbers of some limbs with as many inputs as the mobility, and the other limbs."""
    numbers = range(len(mechanism.limbs))
    freedoms = mechanism.mobility if mechanism.is_general else len(mechanism.motion.twists)
    for chosen in (subset for count in numbers[1:] for subset in itertools.combinations(numbers, count)):
        others = [mechanism.limbs[number] for number in numbers if number not in chosen]
        minimal = len(mechanism.driven) - sum(len(limb.driven) for limb in others) == freedoms
        if minimal and all(limb.driven and not limb.symbolic.unknown for limb in others):
            yield chosen, others


def worst_mismatch(mechanism: Any, limbs: Sequence[PlacedLimb], poses: np.ndarray, inputs: np.ndarray) -> np.ndarray:
    """For a 4 x 4 pose or a stack of them. `inputs` has an entry, or a row of entries, for each driven joint."""
    values = {joint.name: value for joint, value in zip(mechanism.driven, inputs)}
    return np.max([np.abs(mismatches(limb, poses, values, mechanism.size)).max(axis=-1) for limb in limbs], axis=0)


def redundant_modes(
    mechanism: Any, inputs: Sequence[sympy.Expr], tolerance: float, solve: Callable[[Sequence[int]], Modes]
) -> Modes:
    """Solve each minimal subset of limbs, and keep the one whose modes the other limbs accept best."""
    outcomes, failure = [], None
    for chosen, others in minimal_subsets(mechanism):
        try:
            modes = solve(chosen)
        except algebra.InfinitelyManySolutions as infinite:
            failure = infinite
            continue
        gaps = [float(worst_mismatch(mechanism, others, m.matrix, np.array(inputs, dtype=float))) for m in modes.real]
        near = Nearness.of(modes, gaps, tolerance)
        names = " and ".join(str(number + 1) for number in chosen)
        note = f"Redundant: these are the real modes of limbs {names} that the others miss by at most {tolerance:.3g}."
        if gaps and not near.kept:
            note += f" The nearest misses by {min(gaps):.3g}; give a larger tolerance for measured inputs."
        outcomes.append((near.rank, modes.keeping(with_mismatches(near.kept), note)))
    if not outcomes:
        cause = "no subset of the limbs has exactly as many inputs as the mobility"
        raise failure or algebra.InputError("limbs", cause)
    return min(outcomes, key=lambda outcome: outcome[0])[1]
