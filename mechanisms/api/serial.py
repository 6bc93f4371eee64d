"""A serial arm from its Denavit-Hartenberg table."""

from typing import Any

from algebra import InputError, InputTooLarge
from mechanisms.api.arm import Arm
from mechanisms.geometry import arguments
from mechanisms.geometry.pose import about
from mechanisms.geometry.vectors import ORIGIN, Transform, X, Z, scale
from mechanisms.model.chains import Chain, Freedom

_MOST_ROWS = 100
# A wrist may well turn more than once either way, but limits beyond this were meant in degrees.
_MOST_TURNS = 3


class Serial(Arm):
    """Row i is Rz(theta) Tz(d) Tx(a) Rx(alpha), or Rx(alpha) Tx(a) Rz(theta) Tz(d) if `convention` is "modified".

    `joints` has a letter R or P for each row (all R by default), whose value q<i> adds to theta or to d.
    `limits` is [min, max] for all joints, or a list of those.
    """

    kind = "serial"

    def __init__(
        self,
        a: Any,
        d: Any,
        alpha: Any,
        theta: Any = 0,
        joints: Any = None,
        convention: str = "standard",
        pose: Any = None,
        tolerance: Any = None,
        limits: Any = None,
        lock: Any = None,
        base: Any = None,
        tool: Any = None,
    ) -> None:
        if not 0 < (count := len(arguments.items(a, "a", noun="rows"))) <= _MOST_ROWS:
            raise (InputTooLarge if count else InputError)("a", f"expected 1 to {_MOST_ROWS} rows, found {count}")
        columns = {"a": a, "d": d, "alpha": alpha, "theta": theta}
        readers = arguments.number, arguments.number, arguments.angle, arguments.angle
        table = zip(*(arguments.for_each(read, columns[key], key, count) for read, key in zip(readers, columns)))
        letters = arguments.items(list(joints) if isinstance(joints, str) else joints or ["R"] * count, "joints", count)
        kinds = [arguments.choice(*letter, "rp").upper() for letter in letters]
        modified = arguments.choice(convention, "convention", ("standard", "modified")) == "modified"
        links = [Transform()]
        for length, offset, twist, turn in table:
            along_z = Transform(about(Z, turn), scale(Z, offset))
            along_x = Transform(about(X, twist), scale(X, length))
            if modified:
                links[-1] = links[-1].after(along_x)
            links.append(along_z if modified else along_z.after(along_x))
        freedoms = (
            Freedom(kind, ORIGIN, name=f"q{number}", limits=ends)
            for number, (kind, ends) in enumerate(zip(kinds, _limits(limits, kinds)), 1)
        )
        super().__init__(Chain(tuple(links), tuple(freedoms)), pose, tolerance, lock, base, tool)


def _limits(limits: Any, kinds: list[str]) -> list[tuple[float, float] | None]:
    count = len(kinds)
    if limits is None:
        return [None] * count
    if not any(arguments.is_list(entry) for entry, _ in arguments.items(limits, "limits")):
        return [arguments.interval(limits, "limits", _MOST_TURNS * ("P" not in kinds))] * count
    return [
        arguments.interval(*e, _MOST_TURNS * (kind == "R"))
        for e, kind in zip(arguments.items(limits, "limits", count), kinds)
    ]
