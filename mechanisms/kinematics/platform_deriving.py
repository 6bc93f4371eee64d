"""The unknown that a platform's derivation keeps by default, and the system that has it."""

import dataclasses
import itertools
from collections.abc import Sequence
from typing import Any

import sympy

import algebra
from mechanisms.equations.coordinates import CORNERS
from mechanisms.equations.formulation import formulate
from mechanisms.equations.placing import Placing, is_one_to_one
from mechanisms.geometry.motions import ROTATION
from mechanisms.geometry.vectors import length, scale
from mechanisms.model.chains import Freedom

_LARGEST_FIELD = 4
_DEFAULTS = {"planar": "phi", "planar-translation": "y", "spherical": "r33"}


def platform_system(mechanism: Any, values: Sequence[sympy.Expr], unknown: str | None) -> tuple[algebra.System, str]:
    system = _in_angles(mechanism, values)
    usable = system and system.field.degree <= _LARGEST_FIELD and not any(c.is_Pow for c in system.field.replaced)
    if system and usable and unknown in (None, *system.ratios(), *system.shown):
        return system, system.shown[0]
    chains = [limb.chain.holding(mechanism.scaled(values)) for limb in mechanism.limbs]
    carrying = [
        chain
        for limb, chain in zip(mechanism.limbs, chains)
        if not limb.symbolic.is_familiar and chain.freedoms and is_one_to_one(chain)
    ]
    default = carrying[0].freedoms[0] if carrying and unknown is None else None
    if joint := mechanism.passive_joint(unknown) or default:
        return mechanism.formulation(values, joint).system, joint.name
    system = mechanism.formulation(values).system
    # With symbols, one joint's height is within reach where the platform's is not.
    heights = [str(height) for *_, height in CORNERS if system.parameters and height in system.unknowns]
    return system, _DEFAULTS.get(
        mechanism.motion.name, (*heights, "z" if "z" in system.outputs else system.shown[0])[0]
    )


def _in_angles(mechanism: Any, values: Sequence[sympy.Expr]) -> algebra.System | None:
    scaled = mechanism.scaled(values)
    names = [joint.name for joint in Placing(mechanism.linkage, scaled, ()).cheap_angles()]
    if not names:
        return None

    def with_unit_axis(joint: Freedom) -> Freedom:
        """Its symbols are then a cosine and a sine, for which a derivation can put a tangent."""
        return (
            dataclasses.replace(joint, axis=scale(joint.axis, 1 / length(joint.axis))) if joint.name in names else joint
        )

    linkage = mechanism.linkage.with_connections(c.with_freedoms(with_unit_axis) for c in mechanism.linkage.connections)
    joints = [joint for joint in linkage.freedoms if joint.name in names]
    system = formulate(linkage, scaled, joints).system
    kept = [
        *itertools.chain(*ROTATION * (mechanism.motion.name == "spherical")),
        *(x for j in joints for x in j.outputs),
    ]
    outputs = {name: system.outputs[name] for name in kept}
    return dataclasses.replace(system, outputs=outputs, shown=tuple(names)).without_unused_constants()
