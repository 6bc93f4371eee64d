"""A mechanism's polynomial with symbols for its dimensions or inputs: the formulation that suits a derivation."""

import dataclasses
import itertools
import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import sympy

import algebra
from algebra import InputError
from mechanisms import arguments
from mechanisms.chains import Chain, Freedom
from mechanisms.coordinates import ROTATION
from mechanisms.frames import Frame
from mechanisms.mechanism import Mechanism
from mechanisms.problem import Described
from mechanisms.vectors import cross, dot, each, is_null, length, subtract

_WORDS = ("kind", "type", "name", "motion", "convention", "driven")
_LARGEST_FIELD = 4


def derive(
    problem: Any,
    inputs: Any = None,
    unknown: Any = None,
    *,
    dimensions: Mapping[str, Any] | None = None,
    method: str | None = None,
    nonzero: Any = (),
    **keywords: Any,
) -> algebra.Derivation:
    """`inputs` and `dimensions` may hold names, as text or as sympy symbols; `inputs="symbolic"` names them all.

    `dimensions` replaces parts of the description: whole keys, or entries such as "base[2][1]", counted from 1.
    A whole key may also be a keyword. The other keywords are those of `algebra.derive`.
    """
    options = {key: keywords.pop(key) for key in ("seed", "timeout", "progress", "workers") if key in keywords}
    changes = {**(dimensions or {}), **keywords}
    notes = []
    if problem.kind == "2-rtr-rsr" and "hooke" not in changes and len(_given(problem).get("hooke", ())):
        changes["hooke"] = []
        notes.append("This is the closure of the three circles. The assembly modes also meet the Hooke conditions.")
    description = _changed(_given(problem), changes)
    problem = arguments.build(problem.maker(), description, "") if changes else problem
    if inputs is not None and not isinstance(problem, Mechanism):
        raise InputError("inputs", f"a problem of kind {problem.kind} has none")
    values = _inputs(problem, inputs) if isinstance(problem, Mechanism) else []
    description.pop("inputs", None)
    symbols = list(
        dict.fromkeys(s for leaf in _leaves([values, description]) for s in sorted(leaf.free_symbols, key=str))
    )
    wanted = None if unknown is None else str(unknown).replace(" ", "")
    system, default = _formulation(problem, values, wanted)
    if clashes := [symbol for symbol in symbols if str(symbol) in (*system.outputs, *system.shown)]:
        raise InputError("symbols", f"{clashes[0]} is the name of an unknown; choose another")
    if hidden := {symbol: sympy.Dummy() for symbol in symbols if str(symbol) in map(str, system.unknowns)}:
        # The user's c or s is not the formulation's, so it wears a mask while the system is built.
        values, description = _mapped(
            [values, description], lambda x, _: x.xreplace(hidden) if isinstance(x, sympy.Expr) else x
        )
        system, default = _formulation(arguments.build(problem.maker(), description, ""), values, wanted)
        names = {p: p.xreplace({mask: symbol for symbol, mask in hidden.items()}) for p in system.parameters}
        names |= {x: sympy.Symbol(f"{x}_pose") for x in system.unknowns if str(x) in map(str, hidden)}
        system = dataclasses.replace(system, ring=system.ring.renamed(names))
    if any(name.startswith(("c_", "d_")) for name in system.outputs):
        notes.append("Each configuration of the passive joints gives a root, so one pose may give several equal roots.")
    system = dataclasses.replace(system, notes=(*system.notes, *notes))
    return algebra.derive(system, wanted or default, symbols, method, nonzero=nonzero, **options)


def _given(value: Any) -> Any:
    """The description as nested lists and tables, with the user's own symbols."""
    if isinstance(value, Described):
        return _given(value.given())
    if isinstance(value, Mapping):
        return {key: _given(entry) for key, entry in value.items() if entry is not None}
    return [_given(entry) for entry, _ in arguments.items(value, "")] if arguments.is_list(value) else value


def _leaves(value: Any) -> list[sympy.Expr]:
    if isinstance(value, dict | list):
        return [leaf for entry in (value.values() if isinstance(value, dict) else value) for leaf in _leaves(entry)]
    return [value] if isinstance(value, sympy.Expr) else []


def _is_numeric(key: Any, value: Any) -> bool:
    return key not in _WORDS and not (key in ("axes", "joints") and isinstance(value, str))


def _mapped(value: Any, function: Callable[[Any, str], Any], place: str = "") -> Any:
    """With `function` applied wherever a number may stand."""
    if isinstance(value, dict):
        return {k: _mapped(x, function, f"{place}.{k}") if _is_numeric(k, x) else x for k, x in value.items()}
    if isinstance(value, list):
        return [_mapped(entry, function, inner) for entry, inner in arguments.items(value, place)]
    return function(value, place)


def _with_symbols(value: Any, place: str) -> Any:
    return _mapped(_given(value), lambda x, inner: algebra.symbolic(x, inner) if isinstance(x, str) else x, place)


def _changed(description: dict[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    for path, value in changes.items():
        if not re.fullmatch(r"\w+(\.\w+|\[[0-9]{1,3}\])*", str(path)):
            raise InputError(
                "dimensions", f"expected a key such as base, base[2][1] or base.radius, found {path!r:.40}"
            )
        *keys, last = [int(part) - 1 if part.isdigit() else part for part in re.findall(r"\w+", path)]
        table: Any = description
        try:
            for key in keys:
                table = table[key]
            if -1 in (*keys, last):
                raise IndexError
            table[last] = _with_symbols(value, path) if _is_numeric(last, value) else value
        except KeyError, IndexError, TypeError:
            raise InputError(path, "the description has no such entry; entries count from 1") from None
    return description


def _inputs(mechanism: Mechanism, inputs: Any) -> list[sympy.Expr]:
    if inputs is None and mechanism.inputs is not None:
        return list(mechanism.inputs)
    if inputs is None or (isinstance(inputs, str) and inputs == "symbolic"):
        letters = ["alpha" if joint.kind == "R" else "l" if joint.is_leg else "d" for joint in mechanism.driven]
        return [sympy.Symbol(f"{letter}{number}") for number, letter in enumerate(letters, 1)]
    listed = inputs.split("," if "," in inputs else None) if isinstance(inputs, str) else inputs
    return list(mechanism.checked_inputs(_with_symbols(listed, "inputs")))


def _formulation(mechanism: Any, values: Sequence[sympy.Expr], unknown: str | None) -> tuple[algebra.System, str]:
    """The system, and the unknown that is kept by default. Joint angles are far cheaper than pose coordinates."""
    if not isinstance(mechanism, Mechanism):
        own = mechanism.system()
        return own, own.shown[0]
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
    for joint in (joint for chain in chains for joint in chain.freedoms if joint.kind != "S"):
        if unknown in (joint.name, f"cos({joint.name})", f"sin({joint.name})", f"tan({joint.name}/2)"):
            return mechanism.system_with(values, joint), joint.name
    defaults = {"planar": "phi", "planar-translation": "y", "spherical": "r33"}
    system = mechanism.homogeneous_system(values)
    # With symbols, one joint's height is within reach where the platform's is not.
    heights = [str(x) for x in system.unknowns if system.parameters and re.fullmatch("z[123]", str(x))]
    return system, defaults.get(mechanism.motion.name, (*heights, "z")[0])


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


def _carried_by_one_limb(mechanism: Mechanism, chain: Chain, scaled: Mapping[str, Any]) -> algebra.System | None:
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
