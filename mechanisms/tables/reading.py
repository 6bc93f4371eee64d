"""Some columns of a table as numbers in the mechanism's units, with the other columns beside them."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from algebra import InputError
from mechanisms.geometry import arguments
from mechanisms.tables.cells import cell_number, is_number, is_text, lossless_type, numbers, shown_marks, with_points
from mechanisms.tables.headings import ANGLE_UNITS, LENGTH_UNITS, unit_named
from mechanisms.tables.layout import Batch
from mechanisms.tables.sources import Table

_SAMPLE = 50
_MARKS = {"point": ".", "comma": ",", ".": ".", ",": ","}


class Quantity(NamedTuple):
    """What a column is to hold. Its `kind` is "angle", "length", "leg" (which is never negative) or "number"."""

    name: str
    kind: str
    stroke: tuple[float, float] | None = None


class Part(NamedTuple):
    """`rows` are NaN where a cell is missing."""

    rows: np.ndarray
    others: pa.Table


def numeric_columns(table: Table) -> list[int]:
    """Those in which the first rows have some number."""

    def holds_numbers(column: pa.Array) -> bool:
        if is_text(column):
            return any(is_number(cell) for cell in pc.unique(column.drop_null())[:_SAMPLE].to_pylist())
        return any(test(column.type) for test in (pa.types.is_floating, pa.types.is_integer, pa.types.is_decimal))

    return [k for k, column in enumerate(table.first.columns) if holds_numbers(column)]


def possible_marks(table: Table, columns: Sequence[int]) -> str:
    """The decimal marks with which these columns can be read. Both, if 1,345 may be either kind of number."""
    own = [table.first.columns[k] for k in columns]
    if len(shown := shown_marks(own)) > 1:
        raise InputError(table.name, "some numbers have a decimal point and some a comma; write them all one way")
    has_comma = any(pc.any(pc.match_substring(column, ",")).as_py() for column in filter(is_text, own))
    has_point = any(pc.any(pc.match_substring(column, ".")).as_py() for column in filter(is_text, own))
    if shown or not (has_comma or table.separator == ";"):
        return "".join(shown) or "."
    beside = shown_marks(table.first.columns)
    if len(beside) == 1 and not (has_point and beside == {","}):
        return "".join(beside)
    return ".," if has_comma or beside == {","} else "." if has_point else ","


class Reading:
    """`units` is the mechanism's unit of length, if it names one. `degrees` says what bare angles are in.

    With `keeps_digits`, a cell with more digits than a double holds is an error.
    """

    # How many rows there are, once they have been counted.
    count: int | None = None

    def __init__(
        self,
        table: Table,
        columns: Sequence[int],
        quantities: Sequence[Quantity],
        units: str | None = None,
        degrees: bool | None = None,
        decimal: str | None = None,
        keeps_digits: bool = False,
    ) -> None:
        self.table, self.columns, self.quantities, self._keeps_digits = table, columns, quantities, keeps_digits
        given = None if decimal is None else _MARKS[arguments.choice(decimal, "decimal", _MARKS)]
        self.mark, self._length_unit = given or self._settled_mark(), unit_named(units or "")
        self.others = [k for k in range(len(table.headings)) if k not in columns and self._has_content(k)]
        self.units = [self._unit(k, quantity, degrees) for k, quantity in zip(columns, quantities)]
        lengths = {unit for unit in self.units if unit in LENGTH_UNITS}
        if len(lengths) > 1 and self._length_unit not in LENGTH_UNITS:
            cause = f"its lengths are in {' and '.join(sorted(lengths))}; say in the mechanism's `units` which it has"
            raise InputError(table.name, cause)
        self._factors = np.array([*map(self._factor, self.units)])

    def _settled_mark(self) -> str:
        marks = possible_marks(self.table, self.columns)
        if len(marks) > 1 and self.table.separator != ";":
            cause = (
                "in a number such as 1,345 the comma may mark decimals or thousands; set `decimal` to point or comma"
            )
            raise InputError(self.table.name, cause)
        return marks[-1]

    def _has_content(self, column: int) -> bool:
        cells = self.table.first.columns[column]
        return bool(self.table.headings[column].text) or not is_text(cells) or pc.any(pc.not_equal(cells, "")).as_py()

    def _unit(self, column: int, quantity: Quantity, degrees: bool | None) -> str:
        heading, is_angle = self.table.headings[column], quantity.kind == "angle"
        own, foreign = (ANGLE_UNITS, LENGTH_UNITS) if is_angle else (LENGTH_UNITS, ANGLE_UNITS)
        place = f"{self.table.name}, {self.table.label(column)}"
        if quantity.kind == "number":
            return ""
        if heading.unit in foreign or heading.has_other_unit:
            raise InputError(
                place, f"it is in {heading.unit}, but {quantity.name} is {'an angle' if is_angle else 'a length'}"
            )
        stated = heading.unit if heading.unit in own else ""
        wanted = "" if degrees is None or not is_angle else "deg" if degrees else "rad"
        if stated and wanted and stated != wanted:
            raise InputError(place, f"it is in {stated}, and not in {wanted} as was asked for")
        return stated or wanted

    def _factor(self, unit: str) -> float:
        if unit in LENGTH_UNITS and self._length_unit in LENGTH_UNITS:
            return LENGTH_UNITS[unit] / LENGTH_UNITS[self._length_unit]
        return ANGLE_UNITS.get(unit, 1.0)

    def _column(self, batch: Batch, number: int) -> np.ndarray:
        column, factor, is_angle = self.columns[number], self._factors[number], self.quantities[number].kind == "angle"

        def read(text: str, row: int) -> float:
            """A cell's own unit takes the place of its column's."""
            place, (bare, unit) = self.table.place(batch.lines[row], column), _with_unit(text)
            if unit in (ANGLE_UNITS if is_angle else LENGTH_UNITS):
                return cell_number(bare, place, self._keeps_digits) * self._factor(unit) / factor
            return cell_number(text, place, self._keeps_digits)

        cells = batch.columns[column]
        if batch.is_cut.any():
            cells = pc.if_else(pa.array(batch.is_cut), None, cells)
        try:
            return numbers(cells, self.mark, read) * factor
        except pa.ArrowException:
            raise InputError(
                f"{self.table.name}, {self.table.label(column)}", f"expected numbers, found {cells.type}"
            ) from None

    def rows(self, batch: Batch) -> np.ndarray:
        return np.column_stack([self._column(batch, number) for number in range(len(self.columns))])

    def _carried(self, batch: Batch, column: int) -> pa.Array:
        """Numbers with decimal commas get points, as the results have."""
        cells = batch.columns[column]
        return with_points(cells, ",") if self.mark == "," and is_text(cells) and column in self._with_commas else cells

    @cached_property
    def _number_types(self) -> dict[int, pa.DataType]:
        """For the other columns whose text is numbers throughout."""
        types = {k: pa.int64() for k in self.others if is_text(self.table.first.columns[k])}
        for batch in self.table.batches() if types else ():
            types = {k: own for k, kind in types.items() if (own := lossless_type(self._carried(batch, k), kind))}
        return types

    @cached_property
    def _with_commas(self) -> set[int]:
        return {k for k in self.others if "." not in shown_marks([self.table.first.columns[k]])}

    def parts(self, typed: bool = False) -> Iterator[Part]:
        """If `typed`, other columns of numbers become numbers. If not, they keep their text."""
        texts = (self.table.headings[k].text or f"column{k + 1}" for k in self.others)
        names = [re.sub(r"__index_level_\d+__", "index", text) for text in texts]
        for batch in self.table.batches():
            columns = {k: self._carried(batch, k) for k in self.others}
            for k, kind in self._number_types.items() if typed else ():
                columns[k] = pc.if_else(pc.equal(columns[k], ""), None, columns[k]).cast(kind)
            yield Part(self.rows(batch), pa.table([*columns.values()], names=names))

    def whole(self) -> tuple[np.ndarray, np.ndarray]:
        """All rows, and their lines."""
        rows, lines = zip(
            *([(self.rows(b), b.lines) for b in self.table.batches()] or [(self.rows(e := self.table.first), e.lines)])
        )
        return np.concatenate(rows), np.concatenate(lines)

    def __str__(self) -> str:
        """Which columns and units it took."""
        groups: list[tuple[str, list[str]]] = []
        for column, quantity, unit, factor in zip(self.columns, self.quantities, self.units, self._factors):
            words = {"deg": "degrees", "rad": "radians", "": "radians"}.get(unit, unit)
            if quantity.kind != "angle":
                words = f"{unit}, turned into {self._length_unit}" if factor != 1 else unit or self._length_unit
                words = "" if quantity.kind == "number" else words or "the mechanism's unit of length"
            groups += [(words, [])] * (not groups or groups[-1][0] != words)
            groups[-1][1].append(self.table.label(column))
        taken = "; ".join(", ".join(labels) + f" in {words}" * bool(words) for words, labels in groups)
        return f"{self.table.name}: took {taken}" + ", with decimal commas" * (self.mark == ",") + "."


def _with_unit(text: str) -> tuple[str, str]:
    match = re.fullmatch(r"(.*[0-9.)])[\s*]*([^\W\d]+|°)", text)
    return (match[1], unit_named(match[2])) if match else (text, "")


def column_named(table: Table, name: str | int, place: str) -> int:
    """By its heading, with or without the unit, or by its number from 1."""
    text = str(name).strip()
    for spelt in (
        [h.text for h in table.headings],
        [h.text.lower() for h in table.headings],
        [h.name for h in table.headings],
    ):
        if (
            isinstance(name, str)
            and text
            and (found := [k for k, own in enumerate(spelt) if own in (text, text.lower())])
        ):
            if len(found) > 1:
                raise InputError(place, f"two columns of {table.name} are named {text}; give their numbers")
            return found[0]
    if text.isdecimal() and 1 <= int(text) <= len(table.headings):
        return int(text) - 1
    listed = ", ".join(map(table.label, range(len(table.headings))))[:400]
    raise InputError(place, f"{table.name} has no column {text[:60]!r}; it has {listed}, numbered from 1")
