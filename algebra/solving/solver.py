"""Solves a System: the steps in order, and what happens when a check fails."""

import contextlib
import dataclasses
import functools
import math
from collections.abc import Iterator, Mapping
from typing import Any

from algebra import limits
from algebra.bases.table import Table, over_field
from algebra.certify.enclosure import Encloser
from algebra.errors import InfinitelyManySolutions, InputError, InputTooLarge, LimitReached, NotNearEnough
from algebra.ideals.regular import regular_part
from algebra.quotient import planning
from algebra.results.reading import Reader, Reading
from algebra.results.solutions import Solutions
from algebra.rings.charts import chart, chart_weights, generic_weights, missed_by
from algebra.rings.constants import text_of
from algebra.rings.number_field import NEARBY_BITS, NumberField, field_of
from algebra.rings.polynomials import Polynomial
from algebra.rings.system import System
from algebra.runtime.job import Job, retried, whole_number
lazy from algebra.resultants.route import represent

_SECTIONS = 8
_NEAREST_BITS = 2000


def _over(system: System, field: NumberField) -> tuple[System, Table, Table]:
    """The system without the equations that are zero or repeat another, and its tables."""
    if system.parameters:
        raise InputError("parameters", f"{', '.join(map(str, system.parameters))} need values")
    count = len(system.unknowns)
    kept, images = [], []
    alike: dict[Any, list[Polynomial]] = {}
    for equation, image in zip(system.equations, over_field(system.equations, count, field)):
        if image:
            monic = image / image.leading_coefficient()
            others = alike.setdefault((len(monic), monic.monomial(0), monic.coefficient(len(monic) - 1)), [])
            if monic not in others:
                others.append(monic)
                kept.append(equation)
                images.append(monic)
    nonzero = Table(over_field(system.nonzero, count, field), count, field)
    return dataclasses.replace(system, equations=tuple(kept)), Table(images, count, field), nonzero


def affine_system(system: System, job: Job) -> System:
    """For a projective system, a chart that misses no solution; if there are infinitely many, no component."""
    if not system.projective:
        return system
    for weights in chart_weights(len(system.projective), job):
        missed = 0 if system.parameters else system_dimension(missed_by(system, weights), job)
        if missed < 0 or system.parameters:
            return chart(system, weights)
        if missed > 0 or system_dimension(chart(system, weights), job) > 0:
            return chart(system, generic_weights(len(system.projective), job))
    raise LimitReached("every chart that was tried misses a solution")


def system_dimension(system: System, job: Job) -> int:
    if system.projective:
        system = chart(system, generic_weights(len(system.projective), job))
    _, equations, nonzero = _over(system, system.field)
    return retried(lambda remember: planning.dimension(equations, nonzero, job, remember))


def solve_system(system: System, job: Job, digits: int = 30, real_only: bool = False) -> Solutions:
    """As `solve`, inside a Job that the caller keeps."""
    digits = whole_number("digits", digits, 1)
    if digits > limits.OUTPUT_DIGITS:
        raise InputTooLarge("digits", f"the limit is {limits.OUTPUT_DIGITS}")
    system = affine_system(system, job)
    bits = NEARBY_BITS
    while True:
        try:
            field = field_of(system.constants, bits)
            return retried(functools.partial(_attempt, system, field, job, digits, real_only))
        except NotNearEnough:
            if bits > max(_NEAREST_BITS, _bits_for(digits)):
                raise LimitReached(
                    "the constants need a field too large to be exact, and no nearby problem has the same "
                    "solutions: the problem is singular, or depends on an identity between its constants"
                ) from None
            bits = max(4 * bits, _bits_for(digits))


def _bits_for(digits: int) -> int:
    return math.ceil(digits * math.log2(10)) + 32


def _attempt(given: System, field: NumberField, job: Job, digits: int, real_only: bool, remember: bool) -> Solutions:
    system, equations, nonzero = _over(given, field)
    square = len(system.equations) == len(system.unknowns)
    bezout = math.prod(equations.degrees)
    bound = min(bezout, system.bound or bezout) if square else None
    if job.method == "groebner":
        found = planning.represent(equations, nonzero, job, remember, bound)
    else:
        found = represent(equations, nonzero, job)
    certified = (square or bool(system.square)) and not isinstance(found, int) and found.weights is None
    notes = (*system.notes, *job.remarks, *_nearby_notes(field, certified))
    if isinstance(found, int):
        if found > 0:
            if system.square_roots and not any(random_sections(system, found, job)):
                raise LimitReached(
                    "with both signs of the square roots there are infinitely many solutions, but none was found "
                    "on the principal branches; name the roots as unknowns to see them all"
                )
            message = f"There are infinitely many solutions: they form a set of complex dimension {found}."
            regular = functools.partial(_regular_solutions, system, digits, job.seed, job.timeout)
            raise InfinitelyManySolutions(found, message, notes, regular)
        reading, representation, proved = Reading([], 0, 0), None, False
    else:
        if field.replaced and not certified and field.nearby_bits < _bits_for(digits):
            raise NotNearEnough  # nothing will refine these solutions, so the nearby problem must have the digits
        representation = found
        encloser = Encloser(system, equations, representation, digits, job)
        reading = Reader(given, encloser, digits, job).read(real_only, representation.degree)
        proved = certified and representation.degree == bound and len(reading.solutions) == reading.n_complex
    complete = "proved" if proved else "probable"
    return Solutions(tuple(reading.solutions), *reading[1:], complete, job.seed, digits, notes, system, representation)


def random_sections(
    system: System, dimension: int, job: Job, centre: Mapping[str, float] | None = None, size: float = 1.0
) -> Iterator[Solutions]:
    """The solutions on a few random real subspaces that cut a set of this dimension to points.

    The subspaces pass within about `size` of `centre`, and every second one involves only the
    outputs that it names. The other outputs count as of size 1.
    """
    centre = centre or {}
    for attempt in range(_SECTIONS):
        cuts = []
        for _ in range(dimension):
            names = centre if centre and attempt % 2 == 0 else system.outputs
            weights = {name: job.random.uniform(-1, 1) / (size if name in centre else 1) for name in names}
            offset = sum(weights[name] * value for name, value in centre.items())
            offset += job.random.uniform(-1, 1) * 2.0 ** (attempt - 4)
            scale = 1000 / max(map(abs, weights.values()))
            top, bottom = system.combination({name: round(weight * scale) for name, weight in weights.items()})
            cuts.append(1009 * top - round(1009 * offset * scale) * bottom)
        with contextlib.suppress(InfinitelyManySolutions):
            yield solve_system(system.with_equations(*cuts), job, digits=15)


def _nearby_notes(field: NumberField, certified: bool) -> list[str]:
    if not field.replaced:
        return []
    names = [text_of(constant) for constant in field.replaced]
    listed = ", ".join(names[:4]) + (f" and {len(names) - 4} more" if len(names) > 4 else "")
    effect = (
        "The solutions are certified for the true values; the eliminant is the nearby problem's."
        if certified
        else "This answer is a claim about that nearby problem."
    )
    return [f"Replaced by nearby exact numbers, to {int(field.nearby_bits * math.log10(2))} digits: {listed}. {effect}"]


def _regular_solutions(system: System, digits: int, seed: int, timeout: float | None) -> Solutions:
    with Job(seed, timeout) as job:
        return solve_system(regular_part(system, job), job, digits)
