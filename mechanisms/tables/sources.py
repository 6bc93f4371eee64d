"""One way to open a table: text, a workbook, NumPy's or Parquet's file, an array, a mapping or a DataFrame."""

import csv
import functools
import itertools
import os
import re
import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
lazy import pyarrow.parquet as pq
lazy import python_calamine

import algebra
from algebra import InputError
from mechanisms.tables.cells import is_number
from mechanisms.tables.headings import Heading
from mechanisms.tables.layout import ROWS_AT_ONCE, Batch, Line, batches_of, layout_of

_SEPARATORS = "\t;|,"
_SAMPLE_LINES = 200
_WORKBOOKS = ".xlsx", ".xlsm", ".xls", ".xlsb", ".ods"


@dataclass(frozen=True, eq=False)
class Table:
    """`batches` reads it from the top, as often as it is called. `index` has the columns that pandas kept as one.

    A table that `may_count` has no header, but begins with 0, 1, 2, ... or 1, 2, 3, ...
    """

    name: str
    headings: list[Heading]
    batches: Callable[[], Iterator[Batch]]
    noun: str = "row"
    separator: str = ""
    index: tuple[int, ...] = ()
    may_count: bool = False

    @cached_property
    def first(self) -> Batch:
        none = Batch([pa.array([], pa.float64())] * len(self.headings), np.zeros(0, int), np.zeros(0, bool))
        return next(self.batches(), none)

    def label(self, column: int) -> str:
        return self.headings[column].text[:60] or f"column {column + 1}"

    def place(self, line: int, column: int | None = None) -> str:
        return f"{self.name}, {self.noun} {line}" + ("" if column is None else f", column {column + 1}")


def is_file(source: Any) -> bool:
    return isinstance(source, str | os.PathLike)


def is_table(source: Any) -> bool:
    """Whether it is a file, or has named columns."""
    is_structured = isinstance(source, np.ndarray) and bool(source.dtype.names)
    return is_file(source) or is_structured or isinstance(source, Mapping | Table) or hasattr(source, "columns")


def open_table(source: Any, name: str = "table") -> Table:
    """`name` is for one that is no file."""
    if not is_file(source):
        return source if isinstance(source, Table) else _in_memory(source, name)
    path, name = Path(source), str(source)
    try:
        if path.is_dir() or path.suffix.lower() in (".parquet", ".pq"):
            return _from_parquet(path)
        if path.suffix.lower() in _WORKBOOKS:
            return _from_workbook(path)
        if path.suffix.lower() == ".npy":
            return _from_array(_loaded(path), name)
        return _from_text(path)
    except OSError as error:
        raise InputError(name, os.strerror(error.errno) if error.errno else str(error).splitlines()[0]) from None


def _loaded(path: Path) -> np.ndarray:
    try:
        return np.lib.format.open_memmap(path, mode="r")
    except ValueError as error:
        raise InputError(str(path), f"no NumPy array of numbers: {error}") from None


def _from_text(path: Path) -> Table:
    name, copy = str(path), None
    if path.exists() and not path.is_file():
        # A pipe can be read only once. The copy lasts as long as the table does.
        copy = tempfile.NamedTemporaryFile()  # noqa: SIM115
        with path.open("rb") as pipe:
            shutil.copyfileobj(pipe, copy)
        copy.flush()
    with open(copy.name if copy else path, "rb") as stream:
        encoding = algebra.encoding_of(stream, name)

    def lines() -> Iterator[str]:
        try:
            with open(copy.name if copy else path, encoding=encoding, newline="") as file:
                yield from file
        except UnicodeDecodeError:
            raise InputError(name, f"the file begins as {encoding} text, but does not go on so") from None

    sample = list(itertools.islice(lines(), _SAMPLE_LINES))
    separator = _separator(sample)

    def rows() -> Iterator[Line]:
        if separator == " ":
            yield from (
                (line, re.findall(r'"[^"]*"|\S+', x) if '"' in x else x.split()) for line, x in enumerate(lines(), 1)
            )
            return
        reader = csv.reader(lines(), delimiter=separator, skipinitialspace=True, strict=True)
        try:
            for cells in reader:
                yield reader.line_num, cells
        except csv.Error as error:
            raise InputError(f"{name}, line {reader.line_num}", str(error)) from None

    return _from_rows(rows, name, "line", separator)


def _separator(sample: list[str]) -> str:
    """The first that most lines of numbers have. csv.Sniffer takes titles and decimal commas for evidence."""
    bare = (re.sub('"[^"]*"', "0", line).strip(" \r\n") for line in sample)
    lines = [line for line in bare if re.match(r"[^#]*[0-9]", line)]
    # Under a lone heading, 0,5 is one number.
    if re.fullmatch(r"[^\W\d]\w*( ?[(\[].*[)\]])?\s+(-?[0-9]+(,[0-9]+)?\s+)+", "".join(sample) + "\n"):
        return ";"
    lines = lines[len(lines) // 2 - 1 :] if len(lines) > 3 else lines[-2:]
    return next((mark for mark in _SEPARATORS if 0 < len(lines) <= 2 * sum(mark in line for line in lines)), " ")


def _from_rows(rows: Callable[[], Iterable[Line]], name: str, noun: str, separator: str = "") -> Table:
    layout = layout_of(rows(), name, separator == " ")
    return Table(name, layout.headings, lambda: batches_of(rows(), layout, name), noun, separator, (), layout.may_count)


def _from_workbook(path: Path) -> Table:
    """Its first sheet with numbers."""

    def text(cell: Any) -> str:
        return repr(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)

    def has_numbers(rows: list[list[Any]]) -> bool:
        return any(is_number(text(cell)) for row in rows[:_SAMPLE_LINES] for cell in row)

    try:
        book = python_calamine.CalamineWorkbook.from_path(path)
        opened = (book.get_sheet_by_name(title, load_merged_cells=False) for title in book.sheet_names)
        sheets = ((sheet.name, sheet.to_python(skip_empty_area=False)) for sheet in opened)
        title, cells = next((sheet for sheet in sheets if has_numbers(sheet[1])), ("", []))
    except python_calamine.CalamineError as error:
        raise InputError(str(path), f"no workbook: {error}") from None
    margin = min((next((k for k, cell in enumerate(row) if cell != ""), len(row)) for row in cells), default=0)
    name = f"{path}, sheet {title}" if len(book.sheet_names) > 1 and title else str(path)
    return _from_rows(lambda: enumerate(([*map(text, row[margin:])] for row in cells), 1), name, "row")


def _from_parquet(path: Path) -> Table:
    files = sorted(p for p in path.rglob("*") if p.suffix.lower() in (".parquet", ".pq")) if path.is_dir() else [path]
    try:
        schema = pq.read_schema(next(iter(files), path))
    except pa.ArrowInvalid as error:
        raise InputError(str(path), f"no Parquet table: {str(error).splitlines()[0]}") from None

    def parts() -> Iterator[pa.RecordBatch]:
        try:
            for file in files:
                yield from pq.ParquetFile(file, pre_buffer=False).iter_batches(ROWS_AT_ONCE, columns=schema.names)
        except (pa.ArrowException, OSError) as error:
            raise InputError(str(file), f"the table is damaged: {str(error).splitlines()[0]}") from None

    return _from_arrow(schema, parts, str(path))


def _from_arrow(schema: pa.Schema, parts: Callable[[], Iterable[pa.RecordBatch]], name: str) -> Table:
    """pandas stores an index that is a range as a note, and not as a column."""
    indices = (schema.pandas_metadata or {}).get("index_columns", [])
    ranges = [x for x in indices if isinstance(x, dict) and (x["name"] or (x["start"], x["step"]) != (0, 1))]
    texts = [*schema.names, *(str(x["name"] or "index") for x in ranges)]
    index = (*(texts.index(x) for x in indices if isinstance(x, str) and x in texts), *range(len(schema), len(texts)))

    def batches() -> Iterator[Batch]:
        done = 0
        for part in parts():
            rows, done = np.arange(done, done + len(part)), done + len(part)
            columns = [*map(_plain, part.columns), *(pa.array(x["start"] + x["step"] * rows) for x in ranges)]
            yield Batch(columns, rows + 1, np.zeros(len(rows), dtype=bool))

    return Table(name, [*map(Heading.of, texts)], batches, index=index)


def _plain(column: pa.Array) -> pa.Array:
    column = column.dictionary_decode() if pa.types.is_dictionary(column.type) else column
    return column.cast(pa.string()) if pa.types.is_string_view(column.type) else column


def _from_array(array: np.ndarray, name: str) -> Table:
    array = array[:, None] if array.ndim == 1 and not array.dtype.names else array
    if array.ndim != 2 - bool(array.dtype.names) or array.dtype.kind not in "fiuV":
        raise InputError(name, f"expected rows of real numbers, found the shape {array.shape} of {array.dtype}")
    texts = array.dtype.names or [""] * array.shape[1]

    def batches() -> Iterator[Batch]:
        for start in range(0, len(array), ROWS_AT_ONCE):
            part = array[start : start + ROWS_AT_ONCE].astype(array.dtype.newbyteorder("="))
            columns = [part[text] for text in array.dtype.names] if array.dtype.names else part.T
            yield Batch([*map(pa.array, columns)], start + 1 + np.arange(len(part)), np.zeros(len(part), dtype=bool))

    return Table(name, [*map(Heading.of, texts)], batches)


def _in_memory(source: Any, name: str) -> Table:
    if not is_table(source) or isinstance(source, np.ndarray):
        return _from_array(np.asanyarray(source), name)
    try:
        table = pa.table(
            {str(key): column for key, column in source.items()} if isinstance(source, Mapping) else source
        )
    except (pa.ArrowException, TypeError, ValueError, OverflowError) as error:
        raise InputError(name, f"expected columns of numbers, of one length: {str(error)[:200]}") from None
    return _from_arrow(table.schema, functools.partial(table.to_batches, ROWS_AT_ONCE), name)
