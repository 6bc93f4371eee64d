"""A system with parameters, in the ring where elimination works: unknowns, then parameters, then theta."""

import dataclasses
import functools
import math
import operator
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property

import flint
import sympy

from algebra.bases.table import over_field
from algebra.resultants.backsubstitution import BackSubstitution
from algebra.resultants.points import Point
from algebra.resultants.specialising import Specialisation, constants_in, specialise, spelled_out
from algebra.rings.constants import plain, rational
from algebra.rings.number_field import NumberField, field_of
from algebra.rings.polynomials import Polynomial, coefficients, collected, primitive, variables_of
from algebra.rings.system import System, ring
from algebra.runtime.job import Job

_SHORTEST_ABBREVIATED = 3


@dataclass(frozen=True, eq=False)
class Setting:
    """The last parameters are abbreviations: each stands for one of the `definitions`."""

    unknowns: tuple[sympy.Expr, ...]
    parameters: tuple[sympy.Expr, ...]
    constants: tuple[sympy.Expr, ...]
    equations: tuple[Polynomial, ...]
    nonzero: tuple[Polynomial, ...]
    definitions: tuple[Polynomial, ...] = ()

    @classmethod
    def of(cls, system: System) -> Setting:
        """Without the parameters that only the outputs need."""
        count, size = len(system.unknowns), len(system.unknowns) + len(system.parameters)
        occurring = set().union(*map(variables_of, (*system.equations, *system.nonzero)))
        used = [v for v in range(system.ring.nvars()) if v < count or v in occurring]
        parameters = tuple(system.parameters[v - count] for v in used if count <= v < size)
        constants = tuple(system.constants[v - size] for v in used if v >= size)
        inner = set().union(*(constants_in(spelled_out(parameter)) for parameter in parameters))
        constants += tuple(sorted(inner - set(map(plain, constants)), key=str))
        target = ring(count + len(parameters) + len(constants))
        images = [target.gen(used.index(v)) if v in used else target.constant(0) for v in range(system.ring.nvars())]
        empty = cls(system.unknowns, parameters, constants, (), ())

        def converted(polynomials: Sequence[Polynomial]) -> tuple[Polynomial, ...]:
            mapped = [polynomial.compose(*images, ctx=target) for polynomial in polynomials]
            return tuple(primitive(empty.reduced(p)) for p in over_field(mapped, count + len(parameters), empty.field))

        equations = tuple(equation for equation in converted(system.equations) if equation != 0)
        return dataclasses.replace(empty, equations=equations, nonzero=converted(system.nonzero))

    @property
    def field(self) -> NumberField:
        return field_of(self.constants)

    @property
    def ring(self) -> flint.fmpq_mpoly_ctx:
        return ring(len(self.unknowns) + len(self.parameters) + 1)

    @property
    def symbols(self) -> tuple[sympy.Expr, ...]:
        return *self.unknowns, *self.parameters, plain(self.field.theta)

    @cached_property
    def relations(self) -> list[Polynomial]:
        """Those between an angle's cosine and sine, then theta's."""
        generators = dict(zip(self.symbols, self.ring.gens()))
        angles = [p.args[0] for p in self.parameters if isinstance(p, sympy.cos) and sympy.sin(p.args[0]) in generators]
        theta, minimal = self.ring.gens()[-1], self.field.minimal_polynomial.coeffs()
        circles = [generators[sympy.cos(a)] ** 2 + generators[sympy.sin(a)] ** 2 - 1 for a in angles]
        return [*circles, sum(c * theta**k for k, c in enumerate(minimal))]

    def reduced(self, polynomial: Polynomial) -> Polynomial:
        return functools.reduce(operator.mod, self.relations, polynomial)

    def is_constant(self, polynomial: Polynomial) -> bool:
        """Whether no unknown occurs."""
        return min(variables_of(polynomial), default=len(self.unknowns)) >= len(self.unknowns)

    def normalised(self, polynomial: Polynomial) -> Polynomial:
        """The multiple with coprime integer coefficients whose leading one, in the order of `poly`, is positive."""
        lead = polynomial
        for variable in range(self.ring.nvars() - 1):
            lead = coefficients(lead, variable)[0]
        theta = self.ring.gens()[-1]
        element = flint.fmpq_poly(
            [c.leading_coefficient() if c else 0 for c in coefficients(lead, len(lead.degrees()) - 1)][::-1]
        )
        _, inverse, _ = element.xgcd(flint.fmpq_poly(self.field.minimal_polynomial))
        monic = self.reduced(polynomial * sum(c * theta**k for k, c in enumerate(inverse.coeffs())))
        return monic * math.lcm(*{int(c.denominator) for c in monic.coeffs()})

    def specialised(self, job: Job) -> Specialisation:
        own = self.parameters[: len(self.parameters) - len(self.definitions)]
        modular = specialise(len(self.unknowns), own, self.constants, self.field, job)
        *values, theta = modular.values
        blank = Specialisation(len(self.unknowns), modular.prime, [*values, *[0] * len(self.definitions), theta])
        values += [int(blank(definition)(*[0] * len(self.unknowns))) for definition in self.definitions]
        return Specialisation(len(self.unknowns), modular.prime, [*values, theta])

    def witnesses(self, modular: Specialisation, job: Job, kept: Collection[int] = ()) -> list[Point]:
        """The solutions at those random values. The `kept` unknowns are solved for first."""
        job.checkpoint("back-substitution at random values")
        equations, nonzero = ([modular(p) for p in group] for group in (self.equations, self.nonzero))
        removed = [v for v in range(len(self.unknowns)) if v not in kept]
        return BackSubstitution(modular.context, job).points(equations, nonzero, removed, kept)

    def abbreviated(self) -> Setting:
        """With names w1, w2, ... for long coefficients, if that leaves fewer parameters to compute with."""
        count, theta = len(self.unknowns), self.ring.nvars() - 1
        parts = [collected(equation, range(count)) for equation in self.equations]

        def split(coefficient: Polynomial) -> tuple[Polynomial, Polynomial]:
            constant = coefficient.subs(dict.fromkeys(range(count, theta), 0))
            return coefficient - constant, constant

        varying = [split(coefficient)[0] for terms in parts for coefficient in terms.values()]
        definitions: list[Polynomial] = []
        for part in varying:
            definitions += [primitive(part)] * (
                len(part) >= _SHORTEST_ABBREVIATED and primitive(part) not in definitions
            )
        left = set().union(*(variables_of(part) for part in varying if len(part) < _SHORTEST_ABBREVIATED)) - {theta}
        if not definitions or len(definitions) + len(left) >= len(self.parameters):
            return self
        target = ring(theta + len(definitions) + 1)
        images = [*target.gens()[:theta], target.gens()[-1]]

        def moved(polynomial: Polynomial) -> Polynomial:
            return polynomial.compose(*images, ctx=target)

        def shortened(coefficient: Polynomial) -> Polynomial:
            part, constant = split(coefficient)
            if len(part) < _SHORTEST_ABBREVIATED:
                return moved(coefficient)
            name = target.gen(theta + definitions.index(primitive(part)))
            return name * (part / primitive(part)).leading_coefficient() + moved(constant)

        equations = tuple(
            sum(math.prod((x**e for x, e in zip(images, m)), start=shortened(c)) for m, c in terms.items())
            for terms in parts
        )
        names = sympy.numbered_symbols("w", start=1, exclude=set().union(*(s.free_symbols for s in self.symbols)))
        parameters = (*self.parameters, *(next(names) for _ in definitions))
        nonzero = tuple(map(moved, self.nonzero))
        return Setting(self.unknowns, parameters, self.constants, equations, nonzero, tuple(map(moved, definitions)))

    def at(self, values: Sequence[int]) -> Setting:
        """With these integers for the parameters."""
        target = ring(len(self.unknowns) + 1)
        images = *target.gens()[:-1], *map(target.constant, values), target.gens()[-1]
        equations, nonzero = (
            tuple(p.compose(*images, ctx=target) for p in ps) for ps in (self.equations, self.nonzero)
        )
        return Setting(self.unknowns, (), self.constants, equations, nonzero)

    def with_numbers(self, polynomial: Polynomial, values: Sequence[sympy.Expr]) -> Setting:
        """The setting of this one equation, with values for the parameters and for theta."""
        constants = tuple(dict.fromkeys(value for value in values if not value.is_Rational))
        count, target = len(self.unknowns), ring(len(self.unknowns) + len(constants))
        images = [
            target.constant(rational(x)) if x.is_Rational else target.gen(count + constants.index(x)) for x in values
        ]
        equation = polynomial.compose(*target.gens()[:count], *images, ctx=target)
        return Setting.of(System(self.unknowns, (equation,), {}, (), constants=constants))

    def poly(self, polynomial: Polynomial, variables: Sequence[int]) -> sympy.Poly:
        """In these variables, with the parameters that are not among them in the coefficients."""
        polynomial = polynomial % self.relations[-1]
        theta, used = self.ring.nvars() - 1, variables_of(polynomial)
        others = sorted(used - {*variables, theta})
        ground = self.field.domain if theta in used else sympy.QQ
        domain = ground.poly_ring(*(self.symbols[v] for v in others)) if others else ground
        terms = {}
        for monomial, coefficient in collected(polynomial, variables).items():
            inner: dict[tuple[int, ...], object] = {}
            for power, part in collected(coefficient, [theta]).items():
                unit = ground([1, *[0] * power[0]]) if theta in used else None
                for exponents, c in zip(part.monoms(), part.coeffs()):
                    key, number = tuple(int(exponents[v]) for v in others), sympy.QQ(c.numerator, c.denominator)
                    inner[key] = number if unit is None else unit * ground([number]) + inner.get(key, ground.zero)
            terms[monomial] = domain.ring.dtype(inner) if others else inner[()]
        return sympy.Poly.from_dict(terms, *(self.symbols[v] for v in variables), domain=domain)


def written_out(
    polynomial: Polynomial, definitions: Sequence[Polynomial], relations: Sequence[Polynomial]
) -> Polynomial:
    """By Horner's rule in each abbreviation, reducing at every step."""
    if not definitions or polynomial == 0:
        return functools.reduce(operator.mod, relations, polynomial)
    total = polynomial * 0
    for coefficient in coefficients(polynomial, polynomial.context().nvars() - 1 - len(definitions)):
        total = written_out(total * definitions[0], (), relations) + written_out(
            coefficient, definitions[1:], relations
        )
    return total
