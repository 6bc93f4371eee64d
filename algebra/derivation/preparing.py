"""Prepares a system for a derivation: a chart, tangents of half angles, and the wanted quantity as an unknown."""

import dataclasses
import itertools
from collections.abc import Collection
from typing import NamedTuple

import sympy

from algebra.elimination.setting import Setting
from algebra.errors import InputError, LimitReached
from algebra.resultants.points import Undecided
from algebra.rings.charts import chart, chart_weights, missed_by
from algebra.rings.polynomials import Polynomial, collected, variables_of
from algebra.rings.system import Ratio, System, ring
from algebra.runtime.job import Job
from algebra.solving.solver import affine_system, system_dimension


class Prepared(NamedTuple):
    """`hidden` numbers the unknown that stays. `circles` maps each new tangent to the cosine and sine it replaced."""

    system: System
    hidden: int
    circles: dict[sympy.Expr, tuple[sympy.Expr, sympy.Expr]]


def has_solutions(system: System, job: Job) -> bool | None:
    """For general parameters. None if resultants cannot tell."""
    if not system.parameters:
        return system_dimension(system, job) >= 0
    setting = Setting.of(system)
    try:
        return bool(setting.witnesses(setting.specialised(job), job))
    except Undecided:
        return None


def with_parameters(system: System, names: Collection[str]) -> System:
    """The named unknowns, if there are any, become parameters."""
    forms = {form.format(name) for name in names for form in ("{}", "cos({})", "sin({})")}
    moved = [v for v, unknown in enumerate(system.unknowns) if str(unknown) in forms]
    if not moved:
        return system
    count = len(system.unknowns)
    kept = [v for v in range(count) if v not in moved]
    order = [*kept, *moved, *range(count, system.ring.nvars())]
    return system.mapped(
        [system.ring.gen(order.index(v)) for v in range(len(order))],
        unknowns=tuple(system.unknowns[v] for v in kept),
        parameters=(*(system.unknowns[v] for v in moved), *system.parameters),
        shown=tuple(name for name in system.shown if name not in names),
    )


def prepared(system: System, unknown: str, job: Job, half_angles: bool) -> Prepared:
    """Tangents of `half_angles` halve the number of resultants, but raise the degrees, which hurts a Gröbner basis."""
    system = _in_a_chart(system, job)
    one = system.ring.constant(1)
    own = {str(symbol): Ratio(generator, one) for symbol, generator in zip(system.unknowns, system.ring.gens())}
    ratios, name = own | system.ratios(), unknown.replace(" ", "")
    if (tangent := f"tan({name}/2)") in ratios:
        # A half turn would be no root in the tangent, and the degree would fall short of the count.
        turns_half = has_solutions(system.with_equations(ratios[tangent].denominator), job)
        name = f"cos({name})" if turns_half else tangent
    if name not in ratios:
        raise InputError("unknown", f"{name[:40]} is not known; choose from {', '.join(system.ratios())}")
    tangents = {system.outputs[f"cos({a})"][0].str(): f"tan({a}/2)" for a in system.shown if a not in system.outputs}
    system = dataclasses.replace(system, outputs={name: ratios[name]})
    circles = {}
    while half_angles and (pair := _replaceable_circle(system, name, job)):
        cosine, sine = (system.unknowns[v] for v in pair)
        symbol = sympy.Symbol(tangents.get(own[str(cosine)][0].str(), f"t_{cosine}".replace("_c_", "_")))
        circles[symbol] = cosine, sine
        system = _with_tangent(system, *pair, symbol)
    system, hidden = _with_unknown(system, name, job)
    return Prepared(system, hidden, circles)


def _in_a_chart(system: System, job: Job) -> System:
    if not (system.projective and system.parameters):
        return affine_system(system, job)
    for weights in chart_weights(len(system.projective), job):
        if not has_solutions(missed_by(system, weights), job):
            return chart(system, weights)
    raise LimitReached("every chart that was tried misses a solution")


def _replaceable_circle(system: System, name: str, job: Job) -> tuple[int, int] | None:
    """A cosine and a sine whose angle is never a half turn, where the tangent would be infinite."""
    generators = system.ring.gens()
    for c, s in itertools.combinations(range(len(system.unknowns)), 2):
        is_circle = generators[c] ** 2 + generators[s] ** 2 - 1 in system.equations
        is_wanted = system.outputs[name] in ((generators[c], 1), (generators[s], 1))
        if (
            is_circle
            and not is_wanted
            and has_solutions(system.with_equations(generators[c] + 1, generators[s]), job) is False
        ):
            return c, s
    return None


def _with_tangent(system: System, c: int, s: int, tangent: sympy.Symbol) -> System:
    cosine, t = system.ring.gen(c), system.ring.gen(s)
    circle = cosine**2 + t**2 - 1

    def substituted(*polynomials: Polynomial) -> list[Polynomial]:
        """All times one power of 1 + t^2."""
        parts = [collected(polynomial % circle, [c, s]) for polynomial in polynomials]
        degree = max((sum(monomial) for terms in parts for monomial in terms), default=0)
        return [
            sum(
                (a * (1 - t**2) ** i * (2 * t) ** j * (1 + t**2) ** (degree - i - j) for (i, j), a in terms.items()),
                0 * t,
            )
            for terms in parts
        ]

    system = dataclasses.replace(
        system,
        equations=tuple(substituted(equation)[0] for equation in system.equations if equation != circle),
        nonzero=(*(substituted(condition)[0] for condition in system.nonzero), 1 + t**2),
        outputs={name: Ratio(*substituted(*ratio)) for name, ratio in system.outputs.items()},
    )
    images = list(ring(system.ring.nvars() - 1).gens())
    images.insert(c, images[0] * 0)
    unknowns = tuple(tangent if v == s else unknown for v, unknown in enumerate(system.unknowns) if v != c)
    return system.mapped(images, unknowns=unknowns)


def _with_unknown(system: System, name: str, job: Job) -> tuple[System, int]:
    top, bottom = system.outputs[name]
    count, common = len(system.unknowns), top.gcd(bottom)
    top, bottom = top / common, bottom / common
    symbol = next(
        (unknown for unknown in system.unknowns if isinstance(unknown, sympy.Symbol) and unknown.name == name),
        sympy.Symbol(name),
    )
    for v in range(count):
        if top == bottom * system.ring.gen(v):
            return dataclasses.replace(system, unknowns=(*system.unknowns[:v], symbol, *system.unknowns[v + 1 :])), v
    if min(variables_of(bottom), default=count) < count and bottom not in system.nonzero:
        note = f"Solutions at which {name} is infinite, if there are any, are not roots of this polynomial."
        doubtful = has_solutions(system.with_equations(bottom), job) is not False
        system = dataclasses.replace(system, nonzero=(*system.nonzero, bottom), notes=system.notes + (note,) * doubtful)
    images = list(ring(system.ring.nvars() + 1).gens())
    added = images.pop(count)
    system = dataclasses.replace(system, outputs={name: Ratio(top, bottom)})
    system = system.mapped(images, unknowns=(*system.unknowns, symbol))
    top, bottom = system.outputs[name]
    return system.with_equations(added * bottom - top), count
