"""Finds the table among rows of text: below titles and comments, under a header and perhaps a row of units."""

import collections
import itertools
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from algebra import InputError
from mechanisms.tables.cells import is_gap, is_number
from mechanisms.tables.headings import Heading, are_units

type Line = tuple[int, list[str]]
ROWS_AT_ONCE = 20_000
_SAMPLE = 200
_COMMENT = re.compile(r"(#+|%+|//)\s*")


class Batch(NamedTuple):
    """`lines` are the rows' numbers in the file. A row that `is_cut` lacks cells, so its others may be misplaced."""

    columns: list[pa.Array]
    lines: np.ndarray
    is_cut: np.ndarray


class Layout(NamedTuple):
    """`skipped` are the header's rows as they stand, which recur where logs were joined. A table without a header that
    `may_count` begins with 0, 1, 2, ... or 1, 2, 3, ..., which may be names."""

    headings: list[Heading]
    first_line: int
    least_cells: int
    skipped: list[list[str]]
    may_count: bool = False


def _is_comment(cells: list[str]) -> bool:
    """A spreadsheet's error, such as #DIV/0!, stands in a row of data."""
    return bool(_COMMENT.match(cells[0])) and not (len(cells) > 1 and cells[0] != "#" and is_gap(cells[0]))


def _is_ruler(cells: list[str]) -> bool:
    return bool(re.fullmatch(r"[-=:+_*]*(--|==|__)[-=:+_*]*|```\w*", "".join(cells))) and "-" not in cells


def _counts(cells: Sequence[str]) -> bool:
    return len(cells) > 1 and cells[0] in ("0", "1") and [*cells] == [str(int(cells[0]) + k) for k in range(len(cells))]


def _aligned(cells: list[str], width: int, is_spaced: bool) -> list[str]:
    """A header's cells without a comment's mark. Between spaces, a heading may be two words."""
    if _is_comment(cells) and not (cells[0] == "#" and len(cells) == width):
        cells = [_COMMENT.sub("", cells[0], count=1), *cells[1:]]
        cells = cells[1:] if is_spaced and not cells[0] else cells
        if len(filled := [cell for cell in cells if cell]) == 1 < width:
            cells, is_spaced = re.split(r"[\s,;]+", filled[0]), True
    if is_spaced and len(cells) > width:
        cells = re.findall(r"\S+(?: (?:[0-9]+|[A-Z])(?!\S))?(?: [(\[]\S+)?", " ".join(cells))
    return cells if not is_spaced or len(cells) == width else []


def layout_of(rows: Iterable[Line], name: str, is_spaced: bool) -> Layout:
    sample = [(line, [cell.strip() for cell in cells]) for line, cells in itertools.islice(rows, _SAMPLE)]
    sample = [(line, cells) for line, cells in sample if any(cells) and not _is_ruler(cells)]
    kinds = {line: [*map(is_number, cells)] for line, cells in sample if not _is_comment(cells)}
    if not (body := [kind for kind in kinds.values() if any(kind)]):
        raise InputError(name, "there is no row of numbers")
    # Titles and notes may hold numbers too, so the later rows say what a row is like.
    most = max(map(sum, body))
    body = [kind for kind in body if 2 * sum(kind) >= most]
    body = body[len(body) // 2 - 1 :] if len(body) > 3 else body
    tally = collections.Counter(column for kind in body for column, holds in enumerate(kind) if holds)
    numeric = sorted(column for column, count in tally.items() if 2 * count >= len(body)) or sorted(tally)
    width = max(collections.Counter(map(len, body)).most_common(1)[0][0], numeric[-1] + 1)

    def is_data(line: int, cells: list[str]) -> bool:
        own = [cells[k] for k in numeric if k < len(cells)]
        is_named = _counts(own) or (_counts(own[1:]) and not is_number(own[0]))
        is_named = is_named and any(cell and not is_number(cell) for cell in cells[: numeric[0] + 1])
        is_named = is_named or (not cells[0] and _counts(cells[1:]) and numeric[0] == 0)
        found = sum(map(is_number, own))
        is_whole = len(own) == len(numeric) or found == len(cells)
        return line in kinds and is_whole and (2 * found > len(numeric) or found == len(cells)) and not is_named

    first = next((k for k, entry in enumerate(sample) if is_data(*entry)), len(sample) - 1)
    above = [(line, _aligned(cells, width, is_spaced)) for line, cells in sample[:first]]
    named = [(line, cells) for line, cells in above if _names_columns(cells, numeric)]
    named = [entry for entry in named if entry[0] in kinds] or named
    if not named:
        for line, cells in above[-1:]:
            if line in kinds and not any(kinds[line]) and 2 < sum(len(cell.split()) == 1 for cell in cells) < width:
                raise InputError(
                    f"{name}, line {sample[first][0]}", f"there are {width} cells, but {len(cells)} headings"
                )
        # Rows with gaps may come before the first whole one.
        while first and sample[first - 1][0] in kinds and _has_gaps_only(sample[first - 1][1], width):
            first -= 1
        may_count = _counts([cell for cell in sample[first][1] if cell])
        return Layout([Heading.of("")] * width, sample[first][0], numeric[-1] + 1, [], may_count)
    if are_units(named[-1][1]):
        named = [entry for entry in above if entry[0] <= named[-1][0] and _names_columns(entry[1], numeric)]
    has_units = are_units(named[-1][1])
    texts = named[-2][1] if has_units and len(named) > 1 else [] if has_units else named[-1][1]
    units = named[-1][1] if has_units else []
    last = named[-1][0]
    for line, cells in [entry for entry in above if entry[0] > last][: not has_units]:
        last, units = (line, cells) if are_units(cells) or set(cells) - {""} == {"-"} else (last, units)
    while len(texts) > width and not texts[-1]:
        texts = texts[:-1]
    pairs = itertools.zip_longest(texts, units[: max(width, len(texts))], range(width), fillvalue="")
    skipped = [cells for line, cells in sample[:first] if line <= last and not any(map(is_number, cells))]
    return Layout([Heading.of(text, unit) for text, unit, _ in pairs], last + 1, numeric[-1] + 1, skipped)


def _has_gaps_only(cells: list[str], width: int) -> bool:
    return len(cells) == width and all(is_gap(cell) or is_number(cell) for cell in cells)


def _names_columns(cells: list[str], numeric: list[int]) -> bool:
    """An index may go without a name."""
    own = [cells[k] if k < len(cells) else "" for k in numeric]
    own = own[1:] if len(own) > 1 and not own[0] else own
    is_named = [bool(cell) and not is_number(cell) and not is_gap(cell) for cell in own]
    if are_units(cells) or 2 * sum(is_named) > len(own):
        return len(cells) > numeric[-1] and not any(map(is_number, own))
    return _counts(own) or (_counts(own[1:]) and is_named[0])


def batches_of(rows: Iterable[Line], layout: Layout, name: str) -> Iterator[Batch]:
    width, skipped = len(layout.headings), {tuple(cells) for cells in layout.skipped}
    for chunk in itertools.batched(rows, ROWS_AT_ONCE):
        lines, kept, cut = [], list[list[str]](), []
        for line, cells in chunk:
            if line < layout.first_line:
                continue
            if len(cells) != width or not cells[0][:1].isdigit():
                cells = [cell.strip() for cell in cells]
                if not any(cells) or _is_comment(cells) or _is_ruler(cells) or tuple(cells) in skipped:
                    continue
                if any(cells[width:]):
                    raise InputError(f"{name}, line {line}", f"expected {width} cells, found {len(cells)}")
                cut += [len(kept)] * (len(cells) < layout.least_cells)
                cells = [*cells, *[""] * width][:width]
            lines.append(line)
            kept.append(cells)
        if kept:
            columns = [pc.utf8_trim_whitespace(pa.array(column, pa.string())) for column in zip(*kept)]
            yield Batch(columns, np.array(lines), np.isin(np.arange(len(kept)), cut))
