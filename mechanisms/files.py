"""Mechanism files, stored results and the installed examples."""

import dataclasses
import decimal
import math
import os
import re
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import algebra
from algebra import InputError
from mechanisms.api.linkage import Linkage
from mechanisms.api.mechanism import Mechanism
from mechanisms.api.serial import Serial
from mechanisms.catalogue.planar import FiveBar, RedundantThreeRR, ThreeRPR, ThreeRRR
from mechanisms.catalogue.platforms import FiveSPSOneCCS, SixPSS, SixRSS, Stewart
from mechanisms.catalogue.spherical import AgileEye, SphericalThreeRRR
from mechanisms.catalogue.tripods import Delta, ThreeRPS, TwoRTRAndRSR, UPSTwoRPS
from mechanisms.examples_folder import examples
from mechanisms.geometry import arguments
from mechanisms.kinematics.modes import Modes
from mechanisms.kinematics.problem import Answer, Problem
from mechanisms.synthesis.dyads import Burmester, SSDyad
from mechanisms.synthesis.paths import FourBarPath
lazy from mechanisms.robots.loading import load_robot
lazy from mechanisms.robots.robot import Robot, RobotArm

_CLASSES: tuple[type[Problem], ...] = (
    *(Mechanism, Linkage, Stewart, SixPSS, SixRSS, FiveSPSOneCCS, ThreeRPS, UPSTwoRPS, TwoRTRAndRSR, Delta),
    *(SphericalThreeRRR, AgileEye, ThreeRPR, ThreeRRR, FiveBar, RedundantThreeRR, Burmester, SSDyad, Serial),
    FourBarPath,
)
KINDS = {kind.kind: kind for kind in _CLASSES}
_FILE_CHARACTERS = 200_000
_ROUNDING = 1e-14


def load(path: str | os.PathLike[str], **keys: Any) -> Any:
    """The mechanism that a TOML, URDF or MJCF file describes. The `keys` add to the file's, or replace them.

    A robot takes `tip`, `driven`, `lock`, `loops`, `inputs` and `tolerance`, and an arm also `base` and `tool`.
    """
    return from_text(algebra.read_text(path), str(path), Path(path), keys)


def _is_robot_file(text: str, name: str) -> bool:
    return name.lower().endswith((".urdf", ".xml", ".mjcf", ".xacro")) or text.lstrip().startswith("<")


def is_mechanism_file(text: str, name: str) -> bool:
    has_kind = re.search(r"""(?im)^[ \t]*["']?kind["']?[ \t]*[=:][ \t]*["'“]""", text)
    return name.lower().endswith(".toml") or bool(has_kind) or _is_robot_file(text, name)


def from_text(text: str, name: str, path: Path | None = None, keys: Mapping[str, Any] = {}) -> Any:
    """Files that this one needs are looked for beside its `path`."""
    if _is_robot_file(text, name):
        return load_robot(text, name, path, keys)
    if len(text) > _FILE_CHARACTERS:
        raise algebra.InputTooLarge(name, f"a mechanism file has at most {_FILE_CHARACTERS} characters")
    try:
        table = tomllib.loads(text.replace("\N{NO-BREAK SPACE}", " "), parse_float=decimal.Decimal)
    except RecursionError:
        raise algebra.InputTooLarge(name, "the brackets nest too deep") from None
    except (ValueError, ArithmeticError) as error:
        hint = 'text and expressions need straight quotes, as in "sqrt(3)/2", and decimals a digit on each side'
        detail = f"{error}; {hint}" if "Invalid value" in str(error) or "Unclosed array" in str(error) else error
        cause = detail if isinstance(error, tomllib.TOMLDecodeError) else "a number has too many digits; quote it"
        raise InputError(name, f"not valid TOML: {cause}") from None
    try:
        return from_description({key: value for key, value in table.items() if key.lower() not in keys} | dict(keys))
    except InputError as error:
        raise type(error)(f"{name}: {error.place}", error.cause) from None


def from_description(table: Mapping[str, Any]) -> Any:
    """The mechanism with these keys, `kind` among them."""
    kinds = [key for key in table if key.lower() == "kind"]
    if len(kinds) != 1:
        raise InputError("kind", f"this key is needed once, at the top; choose from {', '.join(KINDS)}")
    kind = table[kinds[0]]
    maker = (
        Robot if kind == "robot" else RobotArm if kind == "robot-arm" else KINDS[arguments.choice(kind, "kind", KINDS)]
    )
    return arguments.build(maker, {key: value for key, value in table.items() if key not in kinds}, "")


def load_result(path: str | os.PathLike[str]) -> Any:
    """What `result.save(path)` or `--out` wrote, for a mechanism or for a plain system."""
    with algebra.stored_file(path) as stored:
        return _restored(stored)


def _restored(stored: Mapping[str, Any]) -> Any:
    solutions = algebra.from_stored(stored)
    with arguments.as_stored():
        return from_description(stored["mechanism"]).restored(solutions, stored) if "mechanism" in stored else solutions


def verify(path: str | os.PathLike[str], **options: Any) -> list[str]:
    """Solve a stored result's problem afresh. Returns what is wrong with the file: nothing, if it holds."""
    options["timeout"] = algebra.Deadline.of(options.get("timeout"))
    with algebra.stored_file(path) as stored:
        saved = _restored(stored)
        faults = algebra.inconsistencies(stored, saved.as_stored())
    closure = getattr(saved, "closure", None)
    digits = max(algebra.auditing_digits(result) for result in (saved, closure) if result is not None)
    try:
        if isinstance(saved, Answer):
            fresh = saved.mechanism.solve_again(saved, digits=digits, **options)
        else:
            fresh = algebra.solve(dataclasses.replace(saved.system, bound=None), digits=digits, **options)
    except algebra.InfinitelyManySolutions:
        return [*faults, "the problem has infinitely many solutions"]
    with algebra.Solver.started(**options) as solver:
        faults += (saved.mechanism.faults if isinstance(saved, Answer) else algebra.discrepancies)(
            saved, fresh, solver.job
        )
        if closure is not None:
            faults += [f"closure: {fault}" for fault in algebra.discrepancies(closure, fresh.closure, solver.job)]
    return faults + (_mismatch_faults(saved, fresh) if isinstance(saved, Modes) else [])


def _mismatch_faults(saved: Modes, fresh: Modes) -> list[str]:
    noise = _ROUNDING * saved.mechanism.size
    return [
        f"the mismatch of solution {index} is {mode.mismatch}, but solving again gives {other.mismatch}"
        for index, (mode, other) in enumerate(zip(saved, fresh))
        if mode.mismatch != other.mismatch
        and (None in (mode.mismatch, other.mismatch) or not math.isclose(mode.mismatch, other.mismatch, abs_tol=noise))
    ]


def example(name: str) -> Any:
    """The mechanism in one of the installed example files."""
    files = {stem: path for stem, path in examples().items() if path.suffix != ".txt"}
    return load(files[arguments.choice(Path(name).stem, "example", files)])
