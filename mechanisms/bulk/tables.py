"""Tables in and out: CSV as people save it, and results as Arrow tables."""

import csv
import itertools
import math
import os
import re
from collections.abc import Iterator, Mapping
from decimal import Decimal
from typing import Any

import numpy as np
import pyarrow as pa

import algebra
from algebra import InputError
from mechanisms.bulk.results import Bulk

_SEPARATORS = "\t;|,"
_SAMPLE_LINES = 50
_DOUBLE_DIGITS = 20
_PLAIN = re.compile(r"[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]{1,3})?")


def csv_rows(path: str | os.PathLike[str]) -> Iterator[tuple[int, list[str]]]:
    """Line numbers and stripped cells, without empty rows, comments and trailing empty cells."""
    try:
        with open(path, encoding="utf-8-sig", newline="") as file:
            sample = list(itertools.islice(file, _SAMPLE_LINES))
            # A title may hold any punctuation, so the last line of numbers decides.
            last = next((line for line in reversed(sample) if re.match(r"[^#]*[0-9]", line)), "")
            separator = next((mark for mark in _SEPARATORS if mark in re.sub('"[^"]*"', "", last)), " ")
            reader = csv.reader(itertools.chain(sample, file), delimiter=separator, skipinitialspace=True, strict=True)
            for row in reader:
                cells = [cell.strip() for cell in row]
                while cells and not cells[-1]:
                    cells.pop()
                if cells and not _is_comment(cells):
                    yield reader.line_num, cells
    except UnicodeDecodeError:
        raise InputError(str(path), "the file is not UTF-8 text; save it as CSV UTF-8") from None
    except csv.Error as error:
        raise InputError(f"{path}, line {reader.line_num}", str(error)) from None
    except OSError as error:
        raise InputError(str(path), error.strerror or str(error)) from None


def _is_comment(cells: list[str]) -> bool:
    """A spreadsheet's error, such as #DIV/0!, stands in a row of data."""
    return cells[0].startswith(("#", "sep=")) and not (len(cells) > 1 and re.fullmatch(r"#+[A-Z/0]*[!?]?", cells[0]))


def cell_number(text: str, place: str) -> float:
    """A decimal with a point or a comma, or an expression such as 30*deg."""
    plain = text.replace(",", ".").replace("−", "-")
    if plain[:1] + plain[-1:] == "()" and _PLAIN.fullmatch(plain[1:-1]):
        raise InputError(place, f"{text[:40]} may be a spreadsheet's negative number; write it without brackets")
    if not _PLAIN.fullmatch(plain):
        try:
            estimate = algebra.approximately(algebra.exact(text, place))
        except InputError:
            estimate = complex(math.nan)
        if estimate.imag or not math.isfinite(estimate.real):
            raise InputError(place, f"expected a number, found {text[:40]!r}" if text else "the cell is empty")
        return estimate.real
    value = float(plain)
    if not math.isfinite(value):
        raise InputError(place, f"{text[:40]} is too large")
    if len(plain) > _DOUBLE_DIGITS:
        typed = Decimal(plain)
        if len("".join(map(str, typed.as_tuple().digits)).rstrip("0")) > _DOUBLE_DIGITS and typed != Decimal(value):
            raise InputError(place, "a table holds doubles, so these digits would be lost; solve this row on its own")
    return value


def _fixed(values: np.ndarray) -> pa.Array:
    """Every axis but the first becomes a list."""
    array = pa.array(values.ravel(), pa.float64())
    for axis in reversed(range(1, values.ndim)):
        count = math.prod(values.shape[:axis])
        array = pa.ListArray.from_arrays(np.arange(count + 1, dtype=np.int32) * values.shape[axis], array)
    return array


def bulk_table(inputs: np.ndarray, bulk: Bulk) -> pa.Table:
    poses = {"positions": bulk.all_positions, "rotations": bulk.all_rotations}
    return rows_table(inputs, bulk, poses, {f"point {name}": places for name, places in bulk.all_points.items()})


def rows_table(inputs: np.ndarray, bulk: Any, first: Mapping[str, Any], last: Mapping[str, Any] = {}) -> pa.Table:
    """One row for each row of inputs, with a list entry for each real mode."""
    per_mode = {**first, "radii": bulk.all_radii, "singularity_distances": bulk.all_singularity_distances, **last}
    offsets = bulk.offsets.astype(np.int32)
    return pa.table(
        {
            "inputs": _fixed(np.asarray(inputs, dtype=float)),
            "n_complex": pa.array(bulk.n_complex, pa.int32()),
            "n_real": pa.array(bulk.n_real, pa.int32()),
            "status": pa.array(bulk.status.tolist(), pa.string()),
            **{name: pa.ListArray.from_arrays(offsets, _fixed(values)) for name, values in per_mode.items()},
        }
    )
