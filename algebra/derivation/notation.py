"""Polynomials as plain text and as LaTeX, cut short where they are long. Names stay text in both."""

import itertools
import re
from collections.abc import Sequence
from decimal import Decimal

import flint
import sympy
from sympy.printing.latex import LatexPrinter

from algebra.input.expressions import name_of
from algebra.resultants.matrices import Rows
from algebra.rings import Polynomial, Ring, collected, text_of
from algebra.runtime.precision import precision

_SHOWN_DIGITS = 12


def short_name(name: str) -> str:
    """tan(a/2) is written t_a."""
    return re.sub(r"^tan\((\w+)/2\)$", r"t_\1", name)


def escaped(text: str) -> str:
    """For LaTeX's text mode."""
    safe = re.sub(r"[^A-Za-z0-9 .,:;()/+=*'ö-]", lambda m: rf"\{m[0]}" if m[0] in "_%&#" else "?", text)
    return safe.replace("ö", r"\"o")


def _latex_name(name: str) -> str:
    if half := re.fullmatch(r"tan\((\w+)/2\)", name):
        return f"t_{{{_latex_name(half[1])}}}"
    if circular := re.fullmatch(r"(cos|sin)\((\w+)\)", name):
        return rf"\{circular[1]}({_latex_name(circular[2])})"
    if re.fullmatch(r"[A-Za-zα-ωΑ-Ω]+[0-9]*(_[A-Za-z0-9]+)*", name):
        return sympy.latex(sympy.Symbol(name))
    return rf"\mathtt{{{re.sub(r'[^A-Za-z0-9.,()]', '?', name)}}}"


class _Latex(LatexPrinter):
    def _print_Symbol(self, symbol: sympy.Expr, *_: object, **__: object) -> str:
        return _latex_name(name_of(symbol))

    _print_Dummy = _print_Indexed = _print_AppliedUndef = _print_Symbol


class Notation:
    """`terms` is how many terms of a polynomial are shown; None shows all, and all digits."""

    def __init__(self, ring: Ring, latex: bool, terms: int | None) -> None:
        self._ring, self.latex, self.terms = ring, latex, terms
        self._symbols = [self._factor(symbol) for symbol in ring.symbols]
        self._times, self._dots = (" ", r"\cdots") if latex else ("*", "...")

    def expression(self, expression: sympy.Expr) -> str:
        if self.latex:
            return _Latex().doprint(expression)
        return short_name(expression.name) if isinstance(expression, sympy.Symbol) else text_of(expression)

    def _factor(self, expression: sympy.Expr) -> str:
        compound = expression.is_Add or expression.is_Mul or (expression.is_Pow and expression.exp != sympy.S.Half)
        if self.latex and isinstance(expression, sympy.cos | sympy.sin):
            return rf"\{type(expression).__name__}({self.expression(expression.args[0])})"
        return f"({self.expression(expression)})" if compound else self.expression(expression)

    def label(self, letter: str, number: int) -> str:
        return f"{letter}_{{{number}}}" if self.latex else f"{letter}{number}"

    def power(self, base: str, exponent: int) -> str:
        return base if exponent == 1 else f"{{{base}}}^{{{exponent}}}" if self.latex else f"{base}^{exponent}"

    def product(self, factors: Sequence[str]) -> str:
        return self._times.join(factors)

    def _number(self, number: flint.fmpq) -> str:
        digits = str(number)
        if self.terms is None or len(digits) <= _SHOWN_DIGITS:
            return rf"\tfrac{{{number.numerator}}}{{{number.denominator}}}" if self.latex and "/" in digits else digits
        with precision(64):
            rounded = Decimal(flint.arb(number).str(20, radius=False))
        mantissa, _, exponent = f"{rounded:.4e}".partition("e")
        return rf"{mantissa}{{\ldots}} \cdot 10^{{{int(exponent)}}}" if self.latex else f"{mantissa}...e{int(exponent)}"

    def _monomial(self, exponents: Sequence[int]) -> list[str]:
        return [self.power(symbol, int(e)) for symbol, e in zip(self._symbols, exponents) if e]

    def _sum(self, terms: Sequence[str], total: int) -> str:
        joined = " + ".join(terms).replace(" + -", " - ") or "0"
        if len(terms) == total:
            return joined
        return f"{joined} + {self._dots}" + (rf"\ [{total}\text{{ terms}}]" if self.latex else f" [{total} terms]")

    def flat(self, polynomial: Polynomial, terms: int | None = None) -> str:
        polynomial = polynomial % self._ring.minimal_polynomial
        shown = []
        for index in range(min(len(polynomial), terms or self.terms or len(polynomial))):
            c, monomial = polynomial.coefficient(index), self._monomial(polynomial.monomial(index))
            number = [self._number(abs(c))] if abs(c) != 1 or not monomial else []
            shown.append("-" * (c < 0) + self.product(number + monomial))
        return self._sum(shown, len(polynomial))

    def polynomial(self, polynomial: Polynomial) -> str:
        """Collected in the unknowns."""
        parts = collected(polynomial % self._ring.minimal_polynomial, range(len(self._ring.unknowns)))
        if len(parts) < 2 or (self.terms and len(polynomial) > 2 * self.terms and len(parts) < len(polynomial)):
            return self.flat(polynomial)
        shown = []
        for exponents in itertools.islice(sorted(parts, key=lambda m: (sum(m), m), reverse=True), self.terms):
            coefficient, monomial = self.flat(parts[exponents]), self._monomial(exponents)
            if monomial and coefficient in ("1", "-1"):
                shown.append(coefficient[:-1] + self.product(monomial))
            else:
                needs_brackets = len(parts[exponents]) > 1 and monomial
                shown.append(self.product([f"({coefficient})" if needs_brackets else coefficient, *monomial]))
        return self._sum(shown, len(parts))

    def matrix(self, cells: Sequence[Sequence[str]]) -> str:
        if self.latex:
            body = r" \\ ".join(" & ".join(row) for row in cells)
            return rf"\left[\begin{{array}}{{{'c' * len(cells[0])}}} {body} \end{{array}}\right]"
        widths = [max(map(len, column)) for column in zip(*cells)]
        return "\n".join(f"[ {'  '.join(map(str.rjust, row, widths))} ]" for row in cells)

    def named_entries(self, rows: Rows) -> tuple[list[list[str]], dict[str, str]]:
        """The cells of a matrix, and what the names m1, m2, ... of its long entries stand for."""
        long: list[Polynomial] = []
        for entry in itertools.chain(*rows):
            long += [entry] * (entry not in long and (len(entry) > 1 or len(self.flat(entry)) > 24))
        cells = [[self.label("m", long.index(e) + 1) if e in long else self.flat(e) for e in row] for row in rows]
        return cells, {self.label("m", number): self.polynomial(entry) for number, entry in enumerate(long, 1)}
