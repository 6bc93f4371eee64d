"""Named columns of numbers from a CSV file."""

import math
import os
import re
from array import array
from collections.abc import Callable, Collection

import numpy as np

from algebra import InputError
from mechanisms.bulk.tables import cell_number, csv_rows

_NO_NUMBER = re.compile(r"[-+]?(nan|inf|infinity)|n/?a|#n/a|null|none|", re.IGNORECASE)
_DEGREES = re.compile(r"[\s_]*[(\[]?\s*(deg|degrees|°)\s*[)\]]?$")
_OTHER_UNIT = re.compile(r"\s*[(\[].*[)\]]$")


def column_name(heading: str) -> tuple[str, float]:
    """A heading without its letter case and unit, and the factor that turns degrees into radians."""
    name, in_degrees = _DEGREES.subn("", " ".join(heading.lower().split()))
    return _OTHER_UNIT.sub("", name), math.pi / 180 if in_degrees else 1.0


def csv_columns(
    path: str | os.PathLike[str], known: Collection[str], choose: Callable[[list[str]], list[str]]
) -> tuple[dict[str, np.ndarray], np.ndarray]:
    """The columns that `choose` picks from the header, and the line numbers. An empty cell is NaN.

    The header is the first row that has `known` names; titles may stand above it.
    """
    rows = csv_rows(path)
    headers = ([column_name(cell) for cell in cells] for _, cells in rows)
    header = next((h for h in headers if sum(name in known for name, _ in h) >= min(2, len(known))), [])
    names = [name for name, _ in header]
    chosen = {name: names.index(name) for name in choose(names)}
    if repeated := [name for name in chosen if names.count(name) > 1]:
        raise InputError(str(path), f"two columns are named {repeated[0]}")
    columns, lines = {name: array("d") for name in chosen}, array("q")
    for line, cells in rows:
        if len(cells) > len(names):
            raise InputError(f"{path}, line {line}", f"there are {len(cells)} cells, but {len(names)} headings")
        if [column_name(cell) for cell in cells[:1]] == header[:1] and list(map(column_name, cells)) == header:
            continue
        lines.append(line)
        for name, index in chosen.items():
            text = cells[index] if index < len(cells) else ""
            columns[name].append(
                math.nan if _NO_NUMBER.fullmatch(text) else _number(text, f"{path}, line {line}, {name}")
            )
    return {name: np.array(columns[name]) * header[index][1] for name, index in chosen.items()}, np.array(lines)


def _number(text: str, place: str) -> float:
    """Digits beyond a double's do no harm in a prediction."""
    try:
        return float(text.replace("_", " "))
    except ValueError:
        return cell_number(text, place)
