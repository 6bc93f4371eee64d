"""Expands trees into polynomials.

A denominator becomes a `nonzero` condition, a square root an extra unknown with its equation, an angle
a cosine and a sine, and an irrational constant a variable that remembers its value.
"""

import math
from collections.abc import Mapping, Sequence

import flint
import sympy

from algebra import limits
from algebra.errors import InputError, InputTooLarge
from algebra.input.arithmetic import power, product
from algebra.input.syntax import Call, Constant, Equation, Name, Power, Product, Sum, Tree, walk
from algebra.rings import Polynomial, Ratio, as_expression, constants, context_of, is_zero
from algebra.runtime.job import Job
from algebra.runtime.precision import precision

CONSTANTS = {"I": sympy.I, "pi": sympy.pi, "π": sympy.pi, "deg": sympy.pi / 180}
_CIRCULAR = ("sin", "cos", "tan", "cot")
_LARGEST_ARGUMENT = 1e5
_CHECKED_BITS = 4096
_RADICAND_BITS = 1500


def _is_special(node: Tree) -> bool:
    if isinstance(node, Name):
        return node.name in CONSTANTS
    if isinstance(node, Power):
        return not (isinstance(node.exponent, flint.fmpq) and node.exponent.denominator == 1)
    return isinstance(node, Call | Constant)


class Expander:
    """`meanings` says what each variable of `ring` stands for; the given `symbols` come first."""

    def __init__(self, symbols: Mapping[str, sympy.Expr], trees: Sequence[Tree], job: Job) -> None:
        self._job = job
        special = {node for tree in trees for node in walk(tree) if _is_special(node)}
        # Each may need a few variables of its own, such as the cosine and sine of an offset angle.
        spare = min(4 * len(special) + 2 * len(symbols), limits.CONSTANTS + 3 * len(symbols)) if special else 0
        self.ring = context_of(max(len(symbols) + spare, 1))
        self.meanings: list[sympy.Expr] = list(symbols.values())
        self._symbols = {name: self.ring.gen(index) for index, name in enumerate(symbols)}
        self._names = list(symbols)
        self._one = self.ring.constant(1)
        self._calls: dict[Tree, Ratio] = {}
        self._place = ""
        self.nonzero: list[Polynomial] = []
        self.angles: dict[int, tuple[int, int]] = {}
        self.square_roots: dict[int, Polynomial] = {}
        self.constants: list[int] = []

    def expand(self, equation: Equation) -> Ratio:
        self._place = equation.place
        return self._value(equation.tree)

    def expression(self, value: Ratio) -> sympy.Expr:
        numerator, denominator = (as_expression(part, self.meanings) for part in value)
        return numerator / denominator

    def _value(self, tree: Tree) -> Ratio:
        if isinstance(tree, flint.fmpq):
            return Ratio(self.ring.constant(tree), self._one)
        if isinstance(tree, Name) and tree.name in self._symbols:
            return Ratio(self._symbols[tree.name], self._one)
        if isinstance(tree, Name) and (tree.symbol is not None or tree.name not in CONSTANTS):
            known = f"one of the unknowns ({', '.join(self._names)})" if self._names else "a number"
            raise InputError(tree.place, f"{tree.name[:40]} is not {known}")
        if isinstance(tree, Name | Constant):
            return self._constant(CONSTANTS[tree.name])
        self._job.checkpoint()
        if isinstance(tree, Sum):
            return self._sum([self._value(term) for term in tree.terms])
        if isinstance(tree, Product):
            result = self._value(tree.factors[0])
            for factor in tree.factors[1:]:
                result = self._product(result, self._value(factor))
            return result
        if isinstance(tree, Power):
            return self._general_power(self._value(tree.base), self._value(tree.exponent), tree.place)
        if tree not in self._calls:
            self._calls[tree] = self._call(tree.function, self._value(tree.argument), tree.place)
        return self._calls[tree]

    def _sum(self, terms: list[Ratio]) -> Ratio:
        if len(terms) == 1:
            return terms[0]
        (a, b), (c, d) = self._sum(terms[: len(terms) // 2]), self._sum(terms[len(terms) // 2 :])
        if b == d:
            if len(a) + len(c) > limits.TERMS:
                raise InputTooLarge(self._place, f"expanding this gives more than {limits.TERMS} terms")
            return Ratio(a + c, b)
        common = b.gcd(d)
        numerator = product(a, d / common, self._place) + product(c, b / common, self._place)
        return Ratio(numerator, product(b, d / common, self._place))

    def _product(self, a: Ratio, b: Ratio) -> Ratio:
        return Ratio(product(a[0], b[0], self._place), product(a[1], b[1], self._place))

    def _is_number(self, value: Ratio) -> bool:
        used = {v for part in value for v, degree in enumerate(part.degrees()) if degree > 0}
        return used.issubset(self.constants)

    def _power(self, base: Ratio, exponent: int, place: str) -> Ratio:
        top, bottom = base
        if exponent < 0:
            if top.is_constant() and top:
                top, bottom = bottom / top, self._one
            elif not top or (self._is_number(Ratio(top, top)) and is_zero(as_expression(top, self.meanings))):
                raise InputError(place, "division by zero")
            else:
                monic = top / top.leading_coefficient()
                if not self._is_number(Ratio(top, top)) and monic not in self.nonzero:
                    self.nonzero.append(monic)
                top, bottom = bottom / top.leading_coefficient(), monic
        return Ratio(power(top, abs(exponent), place), power(bottom, abs(exponent), place))

    def _general_power(self, base: Ratio, exponent: Ratio, place: str) -> Ratio:
        if exponent.numerator.is_constant() and exponent.denominator.is_one():
            fraction = exponent.numerator.leading_coefficient()
        elif not self._is_number(exponent):
            raise InputError(place, "an exponent must be a number")
        elif (constant := self.expression(exponent)).is_Rational:
            fraction = constants.rational(constant)
        elif self._is_number(base):
            return self._call("exp", self._product(exponent, self._call("log", base, place)), place)
        else:
            raise InputError(place, "an unknown's exponent must be rational")
        if fraction.denominator > 1:
            base = self._root(base, int(fraction.denominator), place)
        return self._power(base, int(fraction.numerator), place)

    def _root(self, radicand: Ratio, index: int, place: str) -> Ratio:
        if index > limits.EXPONENT:
            raise InputTooLarge(place, f"the exponent's denominator exceeds the limit of {limits.EXPONENT}")
        if self._is_number(radicand):
            return self._constant(_surd(self.expression(radicand), index, place))
        if index & (index - 1):
            raise InputError(place, "of an unknown, only square roots can be taken; name the root and add its equation")
        if index > 2:
            radicand = self._root(radicand, index // 2, place)
        root = self._variable(sympy.Pow(self.expression(radicand), sympy.S.Half, evaluate=False))
        self.square_roots[root] = self.ring.gen(root) ** 2 * radicand.denominator - radicand.numerator
        return Ratio(self.ring.gen(root), self._one)

    def _call(self, function: str, argument: Ratio, place: str) -> Ratio:
        if function == "sqrt":
            return self._root(argument, 2, place)
        if function in _CIRCULAR:
            cosine, sine = self._cosine_and_sine(argument, place)
            if function in ("cos", "sin"):
                return cosine if function == "cos" else sine
            top, bottom = (sine, cosine) if function == "tan" else (cosine, sine)
            return self._product(top, self._power(bottom, -1, place))
        if not self._is_number(argument):
            raise InputError(place, f"{function} of an unknown is not algebraic")
        value = getattr(sympy, function)(_moderate(self.expression(argument), place, function == "exp"))
        if value.has(sympy.zoo, sympy.nan, sympy.oo):
            raise InputError(place, f"{function} has no finite value here")
        return self._constant(value)

    def _cosine_and_sine(self, angle: Ratio, place: str) -> tuple[Ratio, Ratio]:
        """By the addition formulas, for an integer combination of unknown angles plus a constant."""
        multiples = {}
        offset = angle.numerator
        for variable in range(len(self._names) * angle.denominator.is_one()):
            slope = offset.derivative(variable)
            if slope and slope.is_constant() and slope.leading_coefficient().denominator == 1:
                multiples[variable] = int(slope.leading_coefficient())
                offset = offset - slope * self.ring.gen(variable)
        if not self._is_number(Ratio(offset, angle.denominator)):
            cause = "an angle must be a sum of whole multiples of unknowns (in radians) and a constant"
            raise InputError(place, cause)
        constant = _moderate(self.expression(Ratio(offset, angle.denominator)), place, True)
        cosine, sine = self._constant(constants.cos(constant)), self._constant(constants.sin(constant))
        for variable, multiple in multiples.items():
            if abs(multiple) > limits.EXPONENT:
                raise InputTooLarge(place, f"the multiple of an angle exceeds the limit of {limits.EXPONENT}")
            c, s = (Ratio(part, self._one) for part in self._multiple_angle(variable, multiple))
            minus_s = Ratio(-s.numerator, self._one)
            cosine, sine = (
                self._sum([self._product(cosine, c), self._product(sine, minus_s)]),
                self._sum([self._product(sine, c), self._product(cosine, s)]),
            )
        return cosine, sine

    def _multiple_angle(self, variable: int, multiple: int) -> tuple[Polynomial, Polynomial]:
        angle = self.meanings[variable]
        self.angles[variable] = self._variable(sympy.cos(angle)), self._variable(sympy.sin(angle))
        c, s = map(self.ring.gen, self.angles[variable])
        first, second = (flint.fmpz_poly.chebyshev_t(abs(multiple)), flint.fmpz_poly.chebyshev_u(abs(multiple) - 1))
        cosine, sine = (sum(a * c**k for k, a in enumerate(p.coeffs())) for p in (first, second))
        return cosine, sine * s * int(math.copysign(1, multiple))

    def _variable(self, meaning: sympy.Expr) -> int:
        if meaning not in self.meanings:
            if len(self.meanings) == self.ring.nvars():
                raise InputTooLarge(self._place, f"there are more than {limits.CONSTANTS} irrational constants")
            self.meanings.append(meaning)
        return self.meanings.index(meaning)

    def _constant(self, value: sympy.Expr) -> Ratio:
        if value.is_Rational:
            return self._value(constants.rational(value))
        if value.is_Add:
            return self._sum([self._constant(term) for term in value.args])
        coefficient, rest = value.as_coeff_Mul()
        try:
            with precision(_CHECKED_BITS):
                finite = constants.ball(rest).is_finite()
        except NotImplementedError as unsupported:
            raise InputError(self._place, str(unsupported)) from None
        if not finite:
            raise InputError(self._place, "a constant is infinite, or too near a pole to evaluate")
        variable = self._variable(rest)
        if variable not in self.constants:
            self.constants.append(variable)
        return Ratio(self.ring.gen(variable) * constants.rational(coefficient), self._one)


def _moderate(argument: sympy.Expr, place: str, bounded: bool) -> sympy.Expr:
    if bounded and not abs(constants.approximately(argument)) < _LARGEST_ARGUMENT:
        raise InputTooLarge(place, f"the argument exceeds the limit of {_LARGEST_ARGUMENT:g}")
    return sympy.S.Zero if is_zero(argument) else argument


def _surd(radicand: sympy.Expr, index: int, place: str) -> sympy.Expr:
    if is_zero(radicand):
        return sympy.S.Zero
    if any(max(abs(n.p), n.q).bit_length() > _RADICAND_BITS for n in radicand.atoms(sympy.Rational)):
        # sympy looks for square factors, which takes seconds beyond this.
        raise InputTooLarge(place, f"a number under a root has more than {_RADICAND_BITS * 3 // 10} digits")
    if index > 2 and index % 2 and constants.is_real(radicand) and constants.approximately(radicand).real < 0:
        raise InputError(place, "an odd root of a negative number is ambiguous: move the sign outside")
    return sympy.root(radicand, index)
