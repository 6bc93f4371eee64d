"""Compares a stored result with a fresh solution of its problem."""

from collections.abc import Mapping
from typing import Any

import flint

from algebra.certify.quantities import table_of
from algebra.errors import CheckFailed, InputError
from algebra.quotient.representation import Representation
from algebra.results.solution import Solution
from algebra.results.solutions import Solutions
from algebra.runtime.job import Job
from algebra.runtime.precision import precision

# The notes are wording, and the last two are rounded when printed.
_UNCHECKED = ("notes", "closure", "radius", "residual")


def discrepancies(stored: Mapping[str, Any], saved: Solutions, fresh: Solutions) -> list[str]:
    """`saved` was loaded from `stored`; `fresh` solves the same problem to more digits."""
    faults = [
        f"{name} is {stored[name]}, but solving again gives {getattr(fresh, name)}"
        for name in ("dimension", "degree", "n_complex", "n_real")
        if stored[name] != getattr(fresh, name)
    ]
    if saved.complete == "proved" and fresh.complete != "proved":
        faults.append("completeness is said to be proved, but is not")
    if len(saved) not in (len(fresh), fresh.n_real):
        faults.append(f"{len(saved)} solutions are listed, but there are {len(fresh)}")
    printed = saved.as_json()
    faults += [f"{key} does not follow from the enclosures" for key in _differences(stored, printed, "")]
    unmatched = list(fresh)
    for index, solution in enumerate(saved):
        match = next((other for other in unmatched if _encloses(solution, other)), None)
        if match is None:
            faults.append(f"solution {index} is no solution to {saved.digits} digits, or is listed twice")
        else:
            unmatched = [other for other in unmatched if other is not match]
    if not faults and saved.n_complex and not _same_representation(saved, fresh):
        faults.append("the exact eliminant does not belong to this problem")
    return faults


def _differences(stored: Any, printed: Any, place: str) -> list[str]:
    if isinstance(printed, dict) and isinstance(stored, dict):
        keys = [key for key in printed if key not in _UNCHECKED]
        return [
            found for key in keys for found in _differences(stored.get(key), printed[key], f"{place}.{key}".lstrip("."))
        ]
    if isinstance(printed, list) and isinstance(stored, list) and len(stored) == len(printed):
        return [found for k, pair in enumerate(zip(stored, printed)) for found in _differences(*pair, f"{place}[{k}]")]
    return [] if stored == printed else [place]


def _encloses(saved: Solution, fresh: Solution) -> bool:
    if (saved.is_real, saved.multiplicity) != (fresh.is_real, fresh.multiplicity):
        return False
    with precision(64):
        allowed = flint.arb(10) ** -saved.digits
        return all(
            name in saved.balls and saved.balls[name].overlaps(fresh.balls[name]) and saved.balls[name].rad() < allowed
            for name in fresh.names
        )


def _same_representation(saved: Solutions, fresh: Solutions) -> bool:
    """It solves the stored equations exactly, and gives the same eliminant as the fresh one."""
    representation: Representation | None = saved.representation
    if representation is None or not representation.satisfies(
        table_of(saved.system.equations, saved.system, representation)
    ):
        return False
    try:
        representation.count_zeros(table_of(saved.system.nonzero, saved.system, representation), Job())
        if representation.field.replaced or saved.degree != representation.degree:
            return True
        name = next(iter(fresh.system.outputs))
        return saved.eliminant(name).rep == fresh.eliminant(name).rep
    except CheckFailed, InputError:
        return False
