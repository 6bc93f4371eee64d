"""Reads rows of inputs from a CSV file."""

import itertools
import math
import os
import re
from collections.abc import Iterator, Sequence

import numpy as np

from algebra import InputError
from mechanisms.bulk.tables import cell_number, csv_rows
from mechanisms.model.chains import Freedom

_ROWS_AT_ONCE = 20_000


def _is_number(cell: str) -> bool:
    try:
        cell_number(cell, "")
    except InputError:
        return bool(re.fullmatch(r"(?i)[-+]?(nan|inf\w*)|[-+]?[0-9.,]+", cell))
    return True


def _columns(header: list[str], joints: Sequence[Freedom], width: int, place: str) -> list[int]:
    """Which cells hold the inputs: by the joints' names, by numbered names such as L1 to L6, or all in order."""
    names = [re.sub(r"\s*[(\[].*", "", cell).lower() for cell in header]
    if all(names.count(joint.name.lower()) == 1 for joint in joints):
        return [names.index(joint.name.lower()) for joint in joints]
    numbered: dict[str, dict[int, int]] = {}
    for column, name in enumerate(names):
        if match := re.fullmatch(r"(\D+?)[ _-]*([0-9]{1,3})(\D*)", name):
            numbered.setdefault(match[1], {})[int(match[2])] = column
    groups = [group for group in numbered.values() if len(group) == len(joints)]
    if len(groups) == 1:
        return [column for _, column in sorted(groups[0].items())]
    named = [column for column in range(width) if column >= len(header) or header[column] or len(header) != width]
    if len(named) != len(joints):
        cause = f"expected {len(joints)} values, found {len(named)}; if there are other columns, head the inputs"
        raise InputError(place, f"{cause} q1 to q{len(joints)}")
    return named


def read_inputs(path: str | os.PathLike[str], joints: Sequence[Freedom]) -> Iterator[np.ndarray]:
    """Arrays of rows. Lines without a number above the first row are a title or a header."""
    rows = csv_rows(path)
    header: list[str] = []
    line, cells = next(rows, (0, []))
    while cells and not (any(map(_is_number, cells)) and (len(cells) >= len(joints) or all(map(_is_number, cells)))):
        header = cells
        line, cells = next(rows, (0, []))
    if not cells:
        raise InputError(str(path), "there is no row of numbers")
    width = max(len(cells), len(header) * (len(header) >= len(joints)))
    if not header and [cell for cell in cells if cell] == list(map(str, range(len(joints)))) and len(joints) > 1:
        raise InputError(f"{path}, line {line}", "this may be a header or inputs; name the columns, or write 0.0")
    columns = _columns(header if len(header) >= len(joints) else [], joints, width, f"{path}, line {line}")
    degrees = [len(header) == width and bool(re.search(r"(?i)deg|°", header[column])) for column in columns]
    rows, marks = itertools.chain([(line, cells)], rows), set[str]()
    for batch in itertools.batched(rows, _ROWS_AT_ONCE):
        values = np.empty((len(batch), len(joints)))
        for row, (line, cells) in enumerate(batch):
            place = f"{path}, line {line}"
            if len(cells) > width or len(cells) <= max(columns):
                raise InputError(place, f"expected {width} cells, found {len(cells)}")
            for k, (column, joint) in enumerate(zip(columns, joints)):
                value = cell_number(cells[column], f"{place}, column {column + 1}")
                if joint.is_leg and value < 0:
                    raise InputError(f"{place}, column {column + 1}", f"a length cannot be negative, found {value:g}")
                marks.update(mark for mark in ".," if mark in cells[column])
                values[row, k] = math.radians(value) if degrees[k] and joint.kind == "R" else value
            if len(marks) > 1:
                raise InputError(place, "both points and commas occur in numbers; drop the thousands separators")
        yield values
