"""The numbers in a table's cells."""

import math
import re
from collections.abc import Callable, Iterable
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

import algebra
from algebra import InputError

_DOUBLE_DIGITS = 20
_PLAIN = r"[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]{1,3})?"
_GAP = re.compile(r"[-+]?(nan|inf|infinity)|#?n/?a|<na>|null|none|nil|nat|[-–—?.]*|#[#A-Z/0]+[!?]?", re.IGNORECASE)
_NUMBER_LIKE = re.compile(r"[-+−(]?[.,]?[0-9][0-9.,'’\s]*([eEdD][-+−]?[0-9]+)?\)?\s*(\*?\s*deg|°|rad|[mcµ]?m)?")
_SPACERS = "'’ \N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}\N{THIN SPACE}"
_OTHER_MARK = {".": ",", ",": "."}


def is_gap(text: str) -> bool:
    """Empty, or what programs and spreadsheets write for a missing value."""
    return bool(_GAP.fullmatch(text))


def is_number(text: str) -> bool:
    """In any convention, or as a formula such as pi/2."""
    if _NUMBER_LIKE.fullmatch(text):
        return True
    if len(text) > 100 or not re.search(r"pi|π|[*/(]", text):
        return False
    try:
        return not algebra.exact(text).free_symbols
    except InputError, algebra.LimitReached:
        return False


def is_text(column: pa.Array) -> bool:
    return pa.types.is_string(column.type) or pa.types.is_large_string(column.type)


def _grouped(separators: str, mark: str) -> str:
    return rf"[-+−]?[1-9][0-9]{{0,2}}(?:[{separators}][0-9]{{3}})+(?:[{mark}][0-9]*)?"


def _matching(column: pa.Array, pattern: str) -> pa.Array:
    return pc.match_substring_regex(column, f"^(?:{pattern})$").fill_null(False)


def shown_marks(columns: Iterable[pa.Array]) -> set[str]:
    """The decimal marks that some cell cannot be read without."""
    marks = set()
    for column in filter(is_text, columns):
        for mark, other in _OTHER_MARK.items():
            if pc.any(pc.match_substring(column, mark)).as_py():
                fraction = _matching(column, rf"[-+−]?[0-9{other}{_SPACERS}]*[{mark}][0-9]+(?:[eE][-+]?[0-9]+)?")
                is_plain = pc.and_not(fraction, _matching(column, _grouped(mark, other)))
                marks |= {mark} if pc.any(is_plain).as_py() else set()
    return marks


def with_points(column: pa.Array, mark: str) -> pa.Array:
    """Its numbers with decimal points, and without separators of thousands. Other text stays as it is."""
    separators = _OTHER_MARK[mark] + _SPACERS
    if pc.any(pc.match_substring_regex(column, f"[{separators}]")).as_py():
        ungrouped = pc.replace_substring_regex(column, f"[{separators}]", "")
        column = pc.if_else(_matching(column, _grouped(separators, mark)), ungrouped, column)
    if mark == ".":
        return column
    is_fraction = _matching(column, r"[-+−]?[0-9]*,[0-9]+(?:[eE][-+−]?[0-9]+)?\s*(?:\*?deg|°|rad|[mcµ]?m)?")
    return pc.if_else(is_fraction, pc.replace_substring(column, ",", "."), column)


def numbers(column: pa.Array, mark: str, read: Callable[[str, int], float]) -> np.ndarray:
    """NaN for a gap. `read` gets each cell that is more than a plain decimal, with its row."""
    if pa.types.is_float32(column.type) or pa.types.is_float16(column.type) or pa.types.is_decimal(column.type):
        column = column.cast(pa.string())  # a shorter float means its own shortest decimal
    if not is_text(column):
        return column.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)
    is_plain = _matching(column, _PLAIN) if mark == "." else pa.repeat(False, len(column))
    if not pc.all(is_plain).as_py():
        is_plain = _matching(column := with_points(column, mark), _PLAIN)
    if (pc.max(pc.binary_length(column)).as_py() or 0) > _DOUBLE_DIGITS:
        is_long = pc.match_substring_regex(column, rf"[1-9](?:\.?[0-9]){{{_DOUBLE_DIGITS - 1},}}[1-9]")
        is_plain = pc.and_not(is_plain, is_long.fill_null(False))
    values = pc.if_else(is_plain, column, None).cast(pa.float64()).to_numpy(zero_copy_only=False, writable=True)
    rows, known = np.flatnonzero(np.isnan(values)), {None: math.nan}
    for row, text in zip(rows.tolist(), column.take(rows).to_pylist()):
        values[row] = known[text] if text in known else known.setdefault(text, read(text, row))
    return values


def lossless_type(column: pa.Array, least: pa.DataType) -> pa.DataType | None:
    """Integers, if the `least` type is that, or else doubles; None for text such as 007 or a long serial number."""
    if least == pa.int64() and pc.all(_matching(column, r"|0|-?[1-9][0-9]{0,17}")).as_py():
        return least
    decimal = r"|-?(?:0|[1-9][0-9]{0,14})(?:\.[0-9]+)?(?:[eE][-+]?[0-9]{1,2})?"
    return pa.float64() if pc.all(_matching(column, decimal)).as_py() else None


def cell_number(text: str, place: str, keeps_digits: bool) -> float:
    """A decimal, a gap, or an expression such as 30*deg."""
    plain = text.replace("−", "-")
    if is_gap(text):
        return math.nan
    if plain[:1] + plain[-1:] == "()" and re.fullmatch(_PLAIN, plain[1:-1].replace(",", ".")):
        raise InputError(place, f"{text[:40]} may be a spreadsheet's negative number; write it without brackets")
    if re.fullmatch(r"[-+]?[0-9.,]*,[0-9.,]*", plain):
        raise InputError(place, f"{text[:40]} does not have the decimal mark of the other cells; see `decimal`")
    if re.fullmatch(_PLAIN, fortran := re.sub("[dD]", "e", plain)):
        if keeps_digits and plain == fortran and len(plain) > _DOUBLE_DIGITS and _loses_digits(Decimal(plain)):
            raise InputError(place, "a table holds doubles, so these digits would be lost; solve this row on its own")
        return float(fortran)
    try:
        estimate = algebra.approximately(algebra.exact(plain, place))
    except InputError:
        estimate = complex(math.nan)
    if estimate.imag or not math.isfinite(estimate.real):
        raise InputError(place, f"expected a number, found {text[:40]!r}")
    return estimate.real


def _loses_digits(typed: Decimal) -> bool:
    digits = "".join(map(str, typed.as_tuple().digits)).rstrip("0")
    return len(digits) > _DOUBLE_DIGITS and typed != Decimal(float(typed))
