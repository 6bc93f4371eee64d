"""A polynomial system, with its coefficient field, its parameters and what is to be reported."""

import dataclasses
import functools
import operator
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import flint
import sympy

from algebra.rings.constants import plain, rational
from algebra.rings.number_field import NumberField, field_of
from algebra.rings.polynomials import Polynomial, as_expression


def ring(variables: int) -> flint.fmpq_mpoly_ctx:
    return flint.fmpq_mpoly_ctx.get(("v", variables), "degrevlex")


class Ratio(NamedTuple):
    numerator: Polynomial
    denominator: Polynomial


@dataclass(frozen=True, eq=False)
class System:
    """The variables of every polynomial are the unknowns, then the parameters, then the constants.

    `outputs` are the rational functions that a solution reports, by name. An angle `a` among the
    `shown` names is not one of them: it is recovered from the outputs `cos(a)` and `sin(a)`.
    The unknowns numbered in `square_roots` must lie on the principal branch. If `projective` numbers some
    unknowns, the equations are homogeneous and `nonzero[0]` is a form in those unknowns.
    `bound` is a limit on the number of isolated solutions that is known from theory. Theory may also
    supply a `square` system that has the same solutions near each of an overdetermined one's.
    """

    unknowns: tuple[sympy.Expr, ...]
    equations: tuple[Polynomial, ...]
    outputs: Mapping[str, Ratio]
    shown: tuple[str, ...]
    nonzero: tuple[Polynomial, ...] = ()
    parameters: tuple[sympy.Symbol, ...] = ()
    constants: tuple[sympy.Expr, ...] = ()
    square_roots: tuple[int, ...] = ()
    projective: tuple[int, ...] = ()
    bound: int | None = None
    square: tuple[Polynomial, ...] = ()
    notes: tuple[str, ...] = ()

    @property
    def field(self) -> NumberField:
        return field_of(self.constants)

    @property
    def ring(self) -> flint.fmpq_mpoly_ctx:
        return ring(len(self.unknowns) + len(self.parameters) + len(self.constants))

    def expression(self, polynomial: Polynomial) -> sympy.Expr:
        return plain(as_expression(polynomial, (*self.unknowns, *self.parameters, *self.constants)))

    def expressions(self) -> list[sympy.Expr]:
        return [self.expression(equation) for equation in self.equations]

    def polynomials(self) -> Iterable[Polynomial]:
        yield from self.equations
        yield from self.square
        yield from self.nonzero
        for ratio in self.outputs.values():
            yield from ratio

    def transformed(self, function: Callable[[Polynomial], Polynomial], **changes: Any) -> System:
        """The system with `function` applied to each of its polynomials."""
        return dataclasses.replace(
            self,
            equations=tuple(map(function, self.equations)),
            square=tuple(map(function, self.square)),
            nonzero=tuple(map(function, self.nonzero)),
            outputs={name: Ratio(*map(function, ratio)) for name, ratio in self.outputs.items()},
            **changes,
        )

    def mapped(self, images: Sequence[Polynomial], **changes: Any) -> System:
        """The system with each variable replaced by its image."""
        return self.transformed(lambda p: p.compose(*images, ctx=images[0].context()), **changes)

    def with_equations(self, *equations: Polynomial) -> System:
        return dataclasses.replace(self, equations=(*self.equations, *equations), square=())

    def ratios(self) -> dict[str, Ratio]:
        """Whatever has an eliminant, by its name without spaces: the outputs, and tan(a/2) for each angle."""
        ratios = {name.replace(" ", ""): ratio for name, ratio in self.outputs.items()}
        for name in self.shown:
            if name not in self.outputs:
                (c, c_scale), (s, s_scale) = self.outputs[f"cos({name})"], self.outputs[f"sin({name})"]
                ratios[f"tan({name}/2)"] = Ratio(s * c_scale, (c + c_scale) * s_scale)
        return ratios

    def combination(self, weights: Mapping[str, Any]) -> Ratio:
        """A weighted sum of outputs."""
        top, bottom = self.ring.constant(0), self.ring.constant(1)
        for name, weight in weights.items():
            numerator, denominator = self.outputs[name]
            common = bottom.gcd(denominator)
            top = top * (denominator / common) + weight * numerator * (bottom / common)
            bottom *= denominator / common
        return Ratio(top, bottom)

    def without_unused_constants(self) -> System:
        """Constants that cancel or enter squared do not extend the field."""
        if not self.constants:
            return self
        first = len(self.unknowns) + len(self.parameters)
        relations = [
            generator**2 - rational(constant**2)
            for generator, constant in zip(self.ring.gens()[first:], self.constants)
            if (constant is sympy.I or constant.is_Pow) and (constant**2).is_Rational
        ]
        system = self.transformed(lambda polynomial: functools.reduce(operator.mod, relations, polynomial))
        degrees = [polynomial.degrees() for polynomial in system.polynomials()]
        variables = range(self.ring.nvars())
        used = [v for v in variables if v < first or any(row[v] > 0 for row in degrees)]
        target = ring(len(used))
        images = [target.gen(used.index(v)) if v in used else target.constant(0) for v in variables]
        return system.mapped(images, constants=tuple(self.constants[v - first] for v in used[first:]))
