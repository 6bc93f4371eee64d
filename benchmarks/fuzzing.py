"""Feeds damaged files to the parsers. Anything but our own errors, or a slow refusal, is a fault."""

import contextlib
import functools
import re
import time
from typing import Any

import click
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import algebra
from mechanisms import files
from mechanisms.examples_folder import examples

_SYMBOLS = [*"xyI0129.e+-*/^()=,;#\n :²°_[]{}\"'", "**", "1e-", "99999", "pi", "deg", "unknowns:", "nonzero:"]
_CALLS = [f"{name}(" for name in ("sqrt", "sin", "cos", "tan", "cot", "exp", "log", "asin", "atan")]
_VALUES = ["1", "-1", "0", "2.5", "nan", "1e400", "true", '"x"', '"S"', '"sqrt(2)"', '"I"', "[]", "{}", "1979-05-27"]
_SYSTEMS = ["x,y\n0\nx^2+y^2-25,\n3*y-4*x\n", "2\n x**2 + y**2 - 2.5E+01;\n 3*y - 4*x + i;\n"]
_SLOW_SECONDS = 2


@functools.cache
def _samples() -> list[str]:
    return [*_SYSTEMS, *(path.read_text("utf-8") for path in examples().values())]


def _expressions() -> st.SearchStrategy[str]:
    leaves = st.sampled_from(["x", "y", "0", "1", "2", "-1", "0.5", "1e-300", "pi", "I", "deg", "9999", "(1/3)"])
    return st.recursive(
        leaves,
        lambda inner: (
            st.tuples(st.sampled_from(_CALLS), inner, st.just(")")).map("".join)
            | st.tuples(st.just("("), inner, st.sampled_from("+-*/^"), inner, st.just(")")).map("".join)
        ),
        max_leaves=8,
    )


@st.composite
def damaged_files(draw: st.DrawFn) -> str:
    soup = st.lists(st.sampled_from(_SYMBOLS + _CALLS), max_size=12).map("".join) | st.text(max_size=6)
    if draw(st.booleans()):
        return draw(soup | _expressions().map("x = {}".format))
    text = draw(st.sampled_from(_samples()))
    values = st.sampled_from(_VALUES) | _expressions().map('"{}"'.format)
    nested = st.recursive(values, lambda inner: st.lists(inner, max_size=6).map(lambda v: f"[{', '.join(v)}]"))
    pieces = r'(?m)^[\w-]+(?= =)|\[[^][]*\]|\{[^{}]*\}|"[^"]*"|(?<=[ \[])-?[\d.]+|true'
    start, end = draw(st.sampled_from([match.span() for match in re.finditer(pieces, text)] or [(2, 5)]))
    return text[:start] + draw(nested | soup) + text[end:]


def read(text: str) -> Any:
    return files.from_text(text, "file") if files.is_mechanism_file(text, "file") else algebra.parse_system(text)


@click.command()
@click.option("--minutes", default=10.0, show_default=True)
def fuzz(minutes: float) -> None:
    """Fuzz the readers of systems and mechanism files."""
    deadline, tried = time.monotonic() + 60 * minutes, 0

    @settings(max_examples=2000, deadline=1000 * _SLOW_SECONDS, database=None, suppress_health_check=list(HealthCheck))
    @given(damaged_files())
    def attempt(text: str) -> None:
        nonlocal tried
        tried += 1
        with contextlib.suppress(algebra.InputError):
            read(text)

    while time.monotonic() < deadline:
        attempt()
    click.echo(f"{tried} files, no fault")
