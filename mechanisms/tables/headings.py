"""What a column's heading says: a name, a unit, and perhaps a place in a series such as L1 to L6."""

import math
import re
from collections.abc import Sequence
from typing import NamedTuple

_DEGREE = math.pi / 180
ANGLE_UNITS = {"rad": 1.0, "mrad": 1e-3, "deg": _DEGREE, "turns": math.tau}
LENGTH_UNITS = {"m": 1.0, "cm": 1e-2, "mm": 1e-3, "µm": 1e-6, "in": 0.0254, "ft": 0.3048}
_SPELLINGS = {
    "deg": "degs?|degrees?|grad|[°º]",
    "rad": "rads?|radians?",
    "mrad": "mrad",
    "turns": "turns?|revs?",
    "m": "m|met(?:er|re)s?",
    "cm": "cm",
    "mm": "mm|millimet(?:er|re)s?",
    "µm": "[uµμ]m",
    "in": "in|inch|inches",
    "ft": "ft|feet",
}
_ANY_UNIT = "|".join(_SPELLINGS.values())
_OTHER_UNITS = re.compile(r"m?s|sec\w*|min|h|[mk]?[avnw]|n ?m|hz|%|°[cf]|counts?|ticks?|steps?|rpm|bar|\S+/s\S*|-|1")
_TIME = re.compile(
    r"t|(.*[\W_])?(time\w*|date\w*|stamp|clock|elapsed|zeit|temps|tiempo|secs?|seconds|ms|millis)([\W_].*)?"
)
_COUNTER = re.compile(
    r"|#|[ikn]|unnamed: ?0(\.\d)?|__index_level_\d__|level_0"
    r"|(sample|row|case|frame|step|line|seq|tick|cycle)?s?[\W_]*(id|idx|index|no|nr|num|number|#)?\.?"
)


class Heading(NamedTuple):
    """`name` is in lower case, and has no unit."""

    text: str
    name: str
    unit: str

    @classmethod
    def of(cls, text: str, below: str = "") -> Heading:
        """A row of units may stand `below` the headings."""
        name = " ".join(text.lower().split())
        match = re.fullmatch(r"(.*?)[ _]*[(\[]([^(\[]*[^(\[0-9][^(\[]*)[)\]]", name)
        match = match or re.fullmatch(rf"(.+?)(?:(?: in |[ _]*[ _/,][ ]*)({_ANY_UNIT}|m?s)|[ _]*([°º]))", name)
        name, unit = (match[1], match[match.lastindex or 2]) if match else (name, "")
        if not unit and re.search(r"(?<![a-z])deg(ree)?s?(?![a-z])", re.sub("([a-z])(Deg)", r"\1_\2", text).lower()):
            unit = "deg"
        return cls(text, name, unit_named(unit or below))

    @property
    def is_time(self) -> bool:
        return bool(_TIME.fullmatch(self.name)) or self.unit in ("s", "ms", "sec")

    @property
    def is_counter(self) -> bool:
        """Whether it reads as the number of a row or a sample."""
        return bool(_COUNTER.fullmatch(self.name)) and self.name != "s"

    @property
    def has_other_unit(self) -> bool:
        """One that is known, and is neither a length's nor an angle's."""
        return self.unit not in ("-", "1") and bool(_OTHER_UNITS.fullmatch(self.unit))


def unit_named(text: str) -> str:
    """Its usual spelling, if it is known."""
    text = text.strip("()[] ").lower().removeprefix("in ")
    return next((unit for unit, spellings in _SPELLINGS.items() if re.fullmatch(spellings, text)), text)


def are_units(cells: Sequence[str]) -> bool:
    units = [unit_named(cell) for cell in cells if cell]
    known = [unit in _SPELLINGS for unit in units]
    return any(known) and 2 * sum(k or bool(_OTHER_UNITS.fullmatch(u)) for k, u in zip(known, units)) > len(units)


def series(headings: Sequence[Heading]) -> dict[str, list[int]]:
    """The columns whose names differ only in a number, or in a letter from A on, in that order."""
    found: dict[str, list[tuple[int, int]]] = {}
    for column, heading in enumerate(headings):
        if match := re.fullmatch(r"(.*?)[ _.#(\[-]*([0-9]{1,3})[)\]]?(\D*)", heading.name):
            found.setdefault(f"{match[1]}1{match[3]}", []).append((int(match[2]), column))
        elif match := re.fullmatch(r"(.*[ _-]|leg|arm|strut|)([a-l])((?:[ _-].*)?)", heading.name):
            found.setdefault(f"{match[1]}a{match[3]}", []).append((ord(match[2]) - ord("a"), column))
    return {
        stem: [column for _, column in sorted(members)]
        for stem, members in found.items()
        if len(numbers := {number for number, _ in members}) == len(members) > 1
        if "1" in stem or max(numbers) < len(numbers)
    }
