"""Our restricted parser: text becomes a tree, and nothing in it is ever executed."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import flint

from algebra import limits
from algebra.errors import InputError, InputTooLarge
from algebra.runtime.job import Job

FUNCTIONS = ("sqrt", "sin", "cos", "tan", "cot", "exp", "log", "asin", "acos", "atan")
_ALIASES = {"ln": "log", "arcsin": "asin", "arccos": "acos", "arctan": "atan"}


@dataclass(frozen=True)
class Name:
    """`symbol` is set if the name came from sympy, and then it is never read as a constant."""

    name: str
    place: str = field(compare=False)
    symbol: Any = field(default=None, compare=False)


@dataclass(frozen=True)
class Sum:
    terms: tuple[Tree, ...]


@dataclass(frozen=True)
class Product:
    factors: tuple[Tree, ...]


@dataclass(frozen=True)
class Power:
    base: Tree
    exponent: Tree
    place: str = field(compare=False)


@dataclass(frozen=True)
class Call:
    function: str
    argument: Tree
    place: str = field(compare=False)


@dataclass(frozen=True)
class Constant:
    """`I`, `pi` or `deg` where no unknown can hide it."""

    name: str


type Tree = flint.fmpq | Name | Constant | Sum | Product | Power | Call
MINUS_ONE = flint.fmpq(-1)


class Equation(NamedTuple):
    """`tree` is the left side minus the right."""

    tree: Tree
    place: str


def walk(tree: Tree) -> Iterator[Tree]:
    """Every node, in reading order."""
    stack = [tree]
    while stack:
        node = stack.pop()
        yield node
        if isinstance(node, Sum | Product):
            stack += reversed(node.terms if isinstance(node, Sum) else node.factors)
        elif isinstance(node, Power):
            stack += node.exponent, node.base
        elif isinstance(node, Call):
            stack.append(node.argument)


_SUPERSCRIPTS = "⁰¹²³⁴⁵⁶⁷⁸⁹"
_FROM_SUPERSCRIPT = str.maketrans(_SUPERSCRIPTS + "⁻", "0123456789-")
_SYMBOLS = {"**": "^", "==": "=", "−": "-", "–": "-", "×": "*", "·": "*", "⋅": "*", "∗": "*", "÷": "/"}
NAME = rf"(?![\d{_SUPERSCRIPTS}¼-¾⅐-⅞])[^\W{_SUPERSCRIPTS}]+(?:\[[0-9]+\])?"
_TOKEN = re.compile(
    rf"""(?P<space>(?:\s|\#[^\n]*)+)
    | (?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+−]?[0-9]+)?)
    | (?P<name>{NAME})
    | (?P<superscript>⁻?[{_SUPERSCRIPTS}]+)
    | (?P<symbol>\*\*|==|.)""",
    re.VERBOSE,
)
_HINTS = {
    ",": "write decimals with a point, and one equation to a line",
    "<": "only equations are allowed, not inequalities",
    ">": "only equations are allowed, not inequalities",
    "!": "only equations are allowed; pass what must not vanish as nonzero",
    "[": "group with round brackets",
    "{": "group with round brackets",
    "√": "write sqrt(...)",
}


def decimal(text: str, place: str) -> flint.fmpq:
    """The exact value of a decimal such as 1.5e-3."""
    mantissa, _, exponent = text.lower().replace("−", "-").partition("e")
    whole, _, fraction = mantissa.partition(".")
    if len(exponent) > 12 or len(mantissa) + abs(int(exponent or 0)) > limits.NUMBER_DIGITS:
        raise InputTooLarge(place, f"a number has more than {limits.NUMBER_DIGITS} digits")
    return flint.fmpz(whole + fraction) * flint.fmpq(10) ** (int(exponent or 0) - len(fraction))


def parse(text: str, place: str, job: Job | None = None, line: int | None = None, column: int = 0) -> Equation:
    """`place` names the text in errors. With `line` it is part of a file, and starts at that line and column."""
    return _Parser(text, place, job, line, column).equation()


class _Parser:
    def __init__(self, text: str, place: str, job: Job | None, line: int | None, column: int) -> None:
        self._text, self._source, self._job, self._line = text, place, job, line
        self._line_start = -column
        self._names: set[str] | None = None
        self._tokens = _TOKEN.finditer(text)
        self._depth = 0
        self._kind = self._value = ""
        self._column = 0
        self._advance()

    @property
    def _place(self) -> str:
        return f"{self._line_place}, column {self._column + 1}"

    @property
    def _line_place(self) -> str:
        return self._source if self._line is None else f"{self._source}, line {self._line}"

    def _advance(self) -> str:
        """Move to the next token, and return the one passed."""
        passed = self._value
        self._column += len(passed)
        for match in self._tokens:
            if match.lastgroup != "space":
                self._kind, self._value = match.lastgroup or "", match.group()
                self._column = match.start() - self._line_start
                if self._kind == "symbol":
                    self._kind = _SYMBOLS.get(self._value, self._value)
                return passed
            if self._line is not None and "\n" in match.group() and match.end() < len(self._text):
                self._line += match.group().count("\n")
                self._line_start = match.start() + match.group().rindex("\n") + 1
        self._kind, self._value = "end", ""
        return passed

    def _unexpected(self, expected: str) -> InputError:
        found = "the end" if self._kind == "end" else repr(self._value[:30])
        hint = f"; {_HINTS[self._kind]}" if self._kind in _HINTS else ""
        return InputError(self._place, f"expected {expected}, found {found}{hint}")

    def equation(self) -> Equation:
        place = self._line_place
        tree = self._sum()
        if self._kind == "=":
            self._advance()
            tree = Sum((tree, Product((MINUS_ONE, self._sum()))))
        if self._kind != "end":
            raise self._unexpected("an operator" if self._kind not in ("=", ")") else "the end of the equation")
        return Equation(tree, place)

    def _sum(self) -> Tree:
        terms = [self._product()]
        while self._kind in ("+", "-"):
            if self._job:
                self._job.checkpoint()
            terms.append(self._product())
        return terms[0] if len(terms) == 1 else Sum(tuple(terms))

    def _product(self) -> Tree:
        factors, after_division = [], False
        while True:
            place = self._place if after_division else ""
            factor, last = self._signed()
            factors.append(Power(factor, MINUS_ONE, place) if after_division else factor)
            if self._kind in ("*", "/"):
                after_division = self._kind == "/"
                self._advance()
            elif self._kind in ("name", "(") and last in ("number", ")") and not after_division:
                continue
            elif self._kind in ("name", "(", "number"):
                cause = "the product is ambiguous" if after_division or last == "exponent" else "an operator is missing"
                raise InputError(self._place, f"{cause} before {self._value[:30]!r}: write * and brackets")
            else:
                return factors[0] if len(factors) == 1 else Product(tuple(factors))

    def _signed(self) -> tuple[Tree, str]:
        """A power with any signs before it, and the kind of its last token."""
        self._depth += 1
        if self._depth > limits.NESTING:
            raise InputTooLarge(self._place, f"brackets and powers nest more than {limits.NESTING} deep")
        negative = False
        while self._kind in ("+", "-"):
            negative ^= self._kind == "-"
            self._advance()
        tree, last = self._atom()
        if self._kind == "superscript":
            place = self._place
            digits = self._advance().translate(_FROM_SUPERSCRIPT)
            tree, last = Power(tree, decimal(digits, place), place), ")"
        elif self._kind == "^":
            place = self._place
            self._advance()
            tree, last = Power(tree, self._signed()[0], place), "exponent"
        if self._kind == "°":
            self._advance()
            tree, last = Product((tree, Constant("deg"))), "°"
        self._depth -= 1
        return Product((MINUS_ONE, tree)) if negative else tree, last

    def _atom(self) -> tuple[Tree, str]:
        place = self._place
        if self._kind == "number":
            text = self._advance()
            suffix = re.fullmatch(r"[0-9.]+([eE][0-9]+)", text)
            if suffix and self._names is None:
                self._names = set(re.findall(r"(?<![\w.])[eE][0-9]+\b", self._text))
            if suffix and suffix[1] in (self._names or ()):
                raise InputError(place, f"{text} is ambiguous, as {suffix[1]} is also a name: write * or e+")
            return decimal(text, place), "number"
        if self._kind == "(":
            return self._bracketed(), ")"
        if self._kind != "name":
            raise self._unexpected("a number, a name or '('")
        name = self._advance()
        function = _ALIASES.get(name.lower(), name.lower())
        if self._kind == "(" and function in FUNCTIONS:
            return Call(function, self._bracketed(), place), ")"
        if self._kind == "(":
            cause = f"{name[:30]} is not one of the functions {', '.join(FUNCTIONS)}; for a product, write *"
            raise InputError(place, cause)
        if name in FUNCTIONS:
            raise InputError(place, f"{name} needs its argument in brackets, as in {name}(x)^2")
        return Name(name, place), "name"

    def _bracketed(self) -> Tree:
        opened = self._place
        self._advance()
        tree = self._sum()
        if self._kind == "end":
            raise InputError(opened, "this bracket is never closed")
        if self._kind != ")":
            raise self._unexpected("an operator or ')'")
        self._advance()
        return tree
