"""Which columns of a table are a mechanism's inputs, and whether they can be."""

import dataclasses
import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from algebra import InputError
from mechanisms.geometry import arguments
from mechanisms.tables.headings import ANGLE_UNITS, LENGTH_UNITS, Heading, series
from mechanisms.tables.layout import Batch
from mechanisms.tables.reading import Quantity, Reading, column_named, numeric_columns, possible_marks
from mechanisms.tables.sources import Table
from mechanisms.tables.strokes import check_strokes, looks_like_degrees, within_strokes

_INPUT_WORDS = re.compile(r"[lqdaθ]\b|.*(leg|len|strut|stroke|pos|angle|theta|alpha|crank|servo|input|enc|joint|slide)")
_OTHER_WORDS = re.compile(r"[ifv]\b|.*(curr|amp|volt|force|load|torque|vel|speed|rate|acc[^u]|temp|press|err|effort)")


def reading_options(options: dict[str, Any]) -> dict[str, Any]:
    """Takes the keywords of `read_inputs` out of these."""
    given = {key: options.pop(key, None) for key in ("columns", "degrees", "decimal", "check")}
    return {key: value for key, value in given.items() if value is not None}


def read_inputs(
    table: Table,
    quantities: Sequence[Quantity],
    units: str | None = None,
    *,
    columns: Any = None,
    degrees: bool | None = None,
    decimal: str | None = None,
    check: bool = True,
) -> Reading:
    """With `check`, the table is read through, and refused if it seems to mean something else than these inputs."""
    if degrees and not any(quantity.kind == "angle" for quantity in quantities):
        raise InputError("degrees", "none of this mechanism's inputs is an angle")

    def reading(table: Table, chosen: Sequence[int]) -> Reading:
        """Where 1,345 may be either kind of number, the stroke may tell."""
        marks = [decimal] if decimal else possible_marks(table, chosen)
        tried = [Reading(table, chosen, quantities, units, degrees, own, keeps_digits=True) for own in marks]
        fitting = tried if len(tried) == 1 else [one for one in tried if _fit(one)]
        return fitting[0] if len(fitting) == 1 else Reading(table, chosen, quantities, units, degrees, None, True)

    def fits(chosen: Sequence[int]) -> bool:
        try:
            return _fit(reading(table, chosen))
        except InputError:
            return False

    if columns is None:
        taken = reading(table, _chosen(table, quantities, fits))
    else:
        listed = re.split(r"\s*[,;]\s*", columns) if isinstance(columns, str) else columns
        entries = arguments.items(listed, "columns", len(quantities), noun="columns, one for each input")
        if len(set(chosen := [column_named(table, name, "columns") for name, _ in entries])) < len(chosen):
            raise InputError("columns", "a column is named twice")
        taken = reading(table, chosen)
    if table.may_count:
        taken = _below_a_count(taken, reading)
    if check and degrees is None:
        looks_like_degrees(taken)
    if check:
        check_strokes(taken)
    return taken


def _fit(reading: Reading) -> bool:
    """Whether there is a stroke, and most of the first rows lie within it."""
    rows = reading.rows(reading.table.first)
    inside = within_strokes(rows[np.isfinite(rows).all(axis=1)], reading.quantities).all(axis=1)
    return any(quantity.stroke for quantity in reading.quantities) and 2 * int(inside.sum()) > len(inside)


def _below_a_count(taken: Reading, reading: Callable[[Table, Sequence[int]], Reading]) -> Reading:
    """A first row 1, 2, 3, ... is a header if the stroke leaves no other reading."""
    table = taken.table
    if within_strokes(taken.rows(table.first)[:1], taken.quantities).all():
        cause = "this may be a header or inputs; name the columns, or write the numbers with decimals, as in 1.0"
        raise InputError(table.place(table.first.lines[0]), cause)

    def batches() -> Iterator[Batch]:
        for number, batch in enumerate(table.batches()):
            yield batch if number else Batch([c[1:] for c in batch.columns], batch.lines[1:], batch.is_cut[1:])

    headings = [Heading.of(cells[0].as_py()) for cells in table.first.columns]
    return reading(dataclasses.replace(table, headings=headings, batches=batches), taken.columns)


def _chosen(table: Table, quantities: Sequence[Quantity], fits: Callable[[Sequence[int]], bool]) -> list[int]:
    """By the inputs' own names; or a series such as L1 to L6; or all columns that can be inputs, in order."""
    headings, count = table.headings, len(quantities)
    names, wanted = [h.name for h in headings], [" ".join(q.name.lower().split()) for q in quantities]
    if all(names.count(name) == 1 for name in wanted) and len(set(wanted)) == count:
        return [*map(names.index, wanted)]
    numeric = numeric_columns(table)
    runs = {stem: run for stem, run in series(headings).items() if not set(run).isdisjoint(numeric)}
    has_strokes = all(quantity.stroke and quantity.kind != "angle" for quantity in quantities)

    def word(column: int) -> str:
        return re.sub(r"[\W_0-9]+", " ", names[column]).strip()

    tests: list[Callable[[list[int]], bool]] = [
        lambda run: not any(headings[k].has_other_unit or _OTHER_WORDS.match(word(k)) for k in run),
        lambda run: not has_strokes or len(run) < count or fits(run),
        lambda run: all(headings[k].unit in (*ANGLE_UNITS, *LENGTH_UNITS) for k in run),
        lambda run: all(_INPUT_WORDS.match(word(k)) for k in run),
    ]
    if whole := [run for run in runs.values() if len(run) == count]:
        for test in tests:
            whole = whole if len(whole) == 1 else [*filter(test, whole)] or whole
        if len(whole) == 1:
            return whole[0]
        rivals = " or ".join(f"{table.label(run[0])} to {table.label(run[-1])}" for run in whole)
        raise InputError(table.name, f"the inputs may be {rivals}; say which with `columns`")
    is_named = any(heading.text for heading in headings)
    left = [
        k
        for k, heading in enumerate(headings)
        if not is_named or not (heading.is_time or heading.is_counter or k in table.index)
        if k in numeric or (heading.text and len(headings) == count)
    ]
    for test in tests:
        left = left if len(left) <= count else _narrowed(left, count, test)
    if len(left) > count > 1 and has_strokes:
        left = _narrowed(left, count, lambda run: fits(run * count))
    _check_plain_order(table, quantities, left, [*runs.values()])
    return left


def _narrowed(columns: list[int], count: int, test: Callable[[list[int]], bool]) -> list[int]:
    passing = [k for k in columns if test([k])]
    return passing if len(passing) >= count else columns


def _check_plain_order(table: Table, quantities: Sequence[Quantity], left: list[int], runs: list[list[int]]) -> None:
    """Refuses columns whose headings speak against taking them as they stand."""
    count, remedy = len(quantities), "name them with `columns`, or head them q1, q2, ..."
    is_uniform = len({quantity.kind for quantity in quantities}) == 1
    for run in runs:
        if is_uniform and len(run) in (count - 1, count + 1) and len(run) > 2 and set(run) <= set(left):
            span = f"{table.label(run[0])} to {table.label(run[-1])}"
            raise InputError(table.name, f"{span} are {len(run)} columns, but there are {count} inputs; {remedy}")
    place = table.place(table.first.lines[0]) if len(table.first.lines) else table.name
    if len(left) != count:
        found = f"{len(left)} ({', '.join(map(table.label, left))[:200]})" if left else "none"
        raise InputError(place, f"expected {count} values, found {found}; {remedy}")
    wanted = [quantity.name.lower() for quantity in quantities]
    is_moved = any(table.headings[k].name in wanted and table.headings[k].name != own for k, own in zip(left, wanted))
    if is_moved or any(run != sorted(run) for run in runs if set(run) <= set(left)):
        raise InputError(table.name, f"the columns do not seem to be in the order of the inputs; {remedy}")
