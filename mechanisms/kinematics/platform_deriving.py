"""A platform's system for a derivation: in three joints' angles, where those are cheaper than pose coordinates."""

import itertools
import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import sympy

import algebra
from mechanisms.equations.placing import is_one_to_one
from mechanisms.geometry.frames import Frame
from mechanisms.geometry.motions import ROTATION
from mechanisms.geometry.vectors import cross, dot, each, is_null, length, subtract
from mechanisms.model.chains import Chain, Freedom

_LARGEST_FIELD = 4


def platform_system(mechanism: Any, values: Sequence[sympy.Expr], unknown: str | None) -> tuple[algebra.System, str]:
    """The system, and the unknown that is kept by default. Joint angles are far cheaper than pose coordinates."""
    scaled = {joint.name: joint.scaled(value) for joint, value in zip(mechanism.driven, values)}
    motions = {joint.name: joint.motion(scaled[joint.name]) for joint in mechanism.driven}
    chains = [limb.chain.fixing(motions) for limb in mechanism.limbs]
    only_chains = all(len(limb.reduce(scaled).constraints) == 2 for limb in mechanism.limbs if len(chains) == 3)
    system = None
    if mechanism.motion.name == "spatial" and only_chains and len(chains) == 3:
        system = _three_circles(chains)
    elif mechanism.motion.name == "spherical" and chains[0].kinds == "RR":
        system = _carried_by_one_limb(mechanism, chains[0], scaled)
    usable = system and system.field.degree <= _LARGEST_FIELD and not any(c.is_Pow for c in system.field.replaced)
    if system and usable and unknown in (None, *system.ratios(), *system.shown):
        return system, system.shown[0]
    carrying = [
        c
        for limb, c in zip(mechanism.limbs, chains)
        if not limb.symbolic.is_familiar and c.freedoms and is_one_to_one(c)
    ]
    default = carrying[0].freedoms[0] if carrying and unknown is None else None
    if joint := mechanism.passive_joint(unknown) or default:
        return mechanism.formulation(values, joint).system, joint.name
    defaults = {"planar": "phi", "planar-translation": "y", "spherical": "r33"}
    system = mechanism.formulation(values).system
    # With symbols, one joint's height is within reach where the platform's is not.
    heights = [str(x) for x in system.unknowns if system.parameters and re.fullmatch("z[123]", str(x))]
    return system, defaults.get(mechanism.motion.name, (*heights, "z" if "z" in system.outputs else system.shown[0])[0])


def _in_angles(joints: Sequence[Freedom], build: Callable[..., tuple[list[Any], dict[str, Any]]]) -> algebra.System:
    """`build` takes a scope and the joints' motions, and gives equations and outputs."""
    pairs = [joint.symbols for joint in joints]
    motions = {joint.name: joint.motion((c, s / length(joint.axis))) for joint, (c, s) in zip(joints, pairs)}

    def model(scope: algebra.Scope) -> algebra.Model:
        equations, outputs = build(scope, motions)
        equations += [scope(c**2 + s**2 - 1) for c, s in pairs]
        for joint, (c, s) in zip(joints, pairs):
            outputs |= {f"cos({joint.name})": scope(c), f"sin({joint.name})": scope(s)}
        return algebra.Model(equations, {name: (value, 1) for name, value in outputs.items()}, [j.name for j in joints])

    return algebra.model([symbol for pair in pairs for symbol in pair], model)


def _three_circles(chains: Sequence[Chain]) -> algebra.System | None:
    """Three points, each on a circle, keep their distances: the points are the platform's, or else the base's."""
    if all(chain.kinds == "SR" for chain in chains):
        chains = [chain.reversed() for chain in chains]
    if any(chain.kinds != "RS" for chain in chains):
        return None
    ends = [chain.at_platform.at for chain in chains]
    if is_null(cross(subtract(ends[1], ends[0]), subtract(ends[2], ends[0]))):
        return None

    def build(scope: algebra.Scope, motions: Mapping[str, Any]) -> tuple[list[Any], dict[str, Any]]:
        points = [chain.fixing(motions).seen_from(-1, 0).at for chain in chains]
        equations = []
        for i, j in itertools.combinations(range(3), 2):
            moving, rigid = each(scope, subtract(points[i], points[j])), each(scope, subtract(ends[i], ends[j]))
            equations.append(dot(moving, moving) - dot(rigid, rigid))
        return equations, {}

    return _in_angles([chain.freedoms[0] for chain in chains], build)


def _carried_by_one_limb(mechanism: Any, chain: Chain, scaled: Mapping[str, Any]) -> algebra.System | None:
    """The first limb's two passive angles give the rotation, and the other limbs constrain them."""
    reductions = [limb.reduce(scaled) for limb in mechanism.limbs]
    if any(reduction.unknown for reduction in reductions):
        return None

    def build(scope: algebra.Scope, motions: Mapping[str, Any]) -> tuple[list[Any], dict[str, Any]]:
        rotation = tuple(each(scope, row) for row in chain.fixing(motions).links[0].rotation)
        frame = Frame(rotation, (0, 0, 0))
        equations = [c.polynomial(frame, scope) for reduction in reductions[1:] for c in reduction.constraints]
        return equations, dict(zip(itertools.chain(*ROTATION), itertools.chain(*rotation)))

    return _in_angles(chain.freedoms, build)
