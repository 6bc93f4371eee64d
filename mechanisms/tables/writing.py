"""Writes tables in the format that a file's ending names, and recognises the files that we wrote."""

import csv
import io
import re
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import BinaryIO

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
lazy import pyarrow.parquet as pq

import algebra
from algebra import InputError
from mechanisms.tables.cells import is_text

FORMATS = {".csv": "csv", ".tsv": "tsv", ".parquet": "parquet", ".pq": "parquet"}
_STAMP = {b"eliminant.format": b"1"}
# A spreadsheet would run a cell that begins so, unless it is a number.
_FORMULA, _NUMBER = r"^[=+\-@\t\r]", r"^[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?$|^-+$"
_OUR_HEADER = re.compile(
    r"(row,.*,status,n_complex,n_real,mode,.*,radius,singularity_distance.*|.*,singularity_distance,status"
    r"|(.*,)?solution,is_real,multiplicity,radius)"
)


def format_of(path: Path | None, place: str) -> str:
    """Standard output, a pipe or a device gets CSV."""
    if path is None:
        return "csv"
    if path.suffix.lower() not in FORMATS and (path.is_file() or not path.exists()):
        raise InputError(place, "the name of a table must end in .csv, .tsv or .parquet")
    return FORMATS.get(path.suffix.lower(), "csv")


def beside(others: pa.Table, results: pa.Table, prefix: str = "log_", ours_first: bool = False) -> pa.Table:
    """A user's columns and ours. One of theirs whose name is taken gets the `prefix`."""
    taken = set(results.column_names)
    names = []
    for name in others.column_names:
        while name in taken:
            name = prefix + name
        taken.add(name)
        names.append(name)
    first, last = (others.rename_columns(names), results)[:: -1 if ours_first else 1]
    return pa.table([*first.columns, *last.columns], names=[*first.column_names, *last.column_names])


def _as_text(column: pa.ChunkedArray | pa.Array) -> pa.ChunkedArray | pa.Array:
    if pa.types.is_nested(column.type) or pa.types.is_binary(column.type):
        column = pa.array([None if cell is None else str(cell) for cell in column.to_pylist()], pa.string())
    if not is_text(column):
        return column
    column = column.cast(pa.string())
    runs = pc.and_not(pc.match_substring_regex(column, _FORMULA), pc.match_substring_regex(column, _NUMBER))
    return pc.if_else(runs, pc.binary_join_element_wise("'", column, ""), column) if pc.any(runs).as_py() else column


def write_out(tables: Iterable[pa.Table], path: Path | None) -> None:
    """To a file, which appears whole or not at all; or to standard output."""
    if path is None:
        _write_tables(tables, sys.stdout.buffer, "csv")
        sys.stdout.flush()
        return
    style = format_of(path, str(path))
    with algebra.atomically(path) as temporary, temporary.open("wb") as sink:
        _write_tables(tables, sink, style)


def _write_tables(tables: Iterable[pa.Table], sink: BinaryIO, style: str) -> None:
    """They have the same columns, and are written as they come."""
    writer, separator = None, "\t" if style == "tsv" else ","
    for number, table in enumerate(tables):
        if style == "parquet":
            table = table.replace_schema_metadata(_STAMP)
            writer = writer or pq.ParquetWriter(sink, table.schema)
            writer.write_table(table)
            continue
        if not number:
            header, names = io.StringIO(), _as_text(pa.array(table.column_names)).to_pylist()
            csv.writer(header, delimiter=separator, lineterminator="\n").writerow(names)
            sink.write(header.getvalue().encode())
        table = pa.table([*map(_as_text, table.columns)], names=table.column_names)
        texts = filter(is_text, table.columns)
        needs_quotes = any(pc.any(pc.match_substring_regex(text, f'["\r\n{separator}]')).as_py() for text in texts)
        style_of_quotes = "needed" if needs_quotes else "none"
        pa.csv.write_csv(
            table, sink, pa.csv.WriteOptions(include_header=False, delimiter=separator, quoting_style=style_of_quotes)
        )
    if writer:
        writer.close()


def is_ours(path: Path) -> bool:
    """Whether this is a table, a result or a page as we write them, which running again may replace."""
    with path.open("rb") as file:
        head = file.read(100_000)
    if head.startswith(b"PAR1"):
        try:
            return _STAMP.items() <= (pq.read_schema(path).metadata or {}).items()
        except pa.ArrowException:
            return False
    if re.match(rb'\s*\{\s*"format": [0-9]+,\s*"dimension"', head):
        return True
    if re.match(rb'<!DOCTYPE html>\n<html lang="en"><head><meta name="generator" content="eliminant">', head):
        return True
    header = head.partition(b"\n")[0].decode(errors="replace").replace('"', "").replace("\t", ",")
    return bool(_OUR_HEADER.fullmatch(header))
