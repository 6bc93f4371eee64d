"""A derivation: one polynomial in one unknown, with the steps that led to it."""

import contextlib
import dataclasses
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import sympy

from algebra.derivation import numpy_code, typesetting
from algebra.derivation.preparing import Prepared, prepared, with_parameters
from algebra.elimination.chain import factored
from algebra.elimination.hybrid_step import Hybrid
from algebra.elimination.interface import system_of
from algebra.elimination.interpolation import Interpolation, can_interpolate
from algebra.elimination.projection import Projection, projected
from algebra.elimination.setting import Setting
from algebra.elimination.steps import Dropped, Formula, Named, Step
from algebra.errors import InfinitelyManySolutions, InputError
from algebra.ideals.bounds import TooLarge, bounded, checked, symbolic_job
from algebra.input.expressions import SYMBOL_KINDS, name_of
from algebra.input.systems import declared, exact, with_nonzero
from algebra.resultants.pairwise import most_terms
from algebra.resultants.points import Undecided
from algebra.rings.constants import cos, sin, text_of
from algebra.rings.polynomials import Polynomial, as_expression, coefficients, degree, variables_of
from algebra.rings.system import System
from algebra.runtime.job import Job, retried

_METHODS = ("auto", "sylvester", "dixon", "hybrid")
_QUICK_TERMS = 20
_FEW_UNKNOWNS = 4


@dataclass(frozen=True, eq=False, repr=False)
class Derivation:
    """`polynomial` has a root for each solution, for general values of the `parameters`.

    `at` and `to_numpy` take their values in that order.
    Large polynomials become sympy `Poly`s only when they are asked for.
    """

    setting: Setting
    hidden: int
    given: tuple[Named, ...]
    combinations: tuple[Named, ...]
    steps: tuple[Step, ...]
    exact_factors: tuple[tuple[Polynomial, int], ...]
    circles: Mapping[sympy.Expr, tuple[sympy.Expr, sympy.Expr]]
    notes: tuple[str, ...]
    find_formulas: Callable[[], list[Formula]] = list
    parameters: tuple[sympy.Expr, ...] = ()
    requested: dict[str, Named] = dataclasses.field(default_factory=dict)

    @property
    def unknown(self) -> sympy.Expr:
        return self.setting.unknowns[self.hidden]

    @property
    def constraints(self) -> list[sympy.Poly]:
        return [named.poly for named in self.given]

    @property
    def abbreviations(self) -> dict[sympy.Expr, sympy.Expr]:
        """The names for long coefficients that the constraints and steps use; the result does not."""
        definitions = [as_expression(definition, self.setting.symbols) for definition in self.setting.definitions]
        return dict(zip(self.setting.parameters[len(self.setting.parameters) - len(definitions) :], definitions))

    @property
    def dropped(self) -> list[Dropped]:
        return [dropped for step in self.steps for dropped in step.dropped]

    @cached_property
    def exact(self) -> Polynomial:
        powers = (factor**power for factor, power in self.exact_factors)
        return self.setting.reduced(math.prod(powers, start=self.setting.ring.constant(1)))

    @property
    def degree(self) -> int:
        return sum(degree(factor, self.hidden) * power for factor, power in self.exact_factors)

    @property
    def n_terms(self) -> int:
        return len(self.exact)

    @cached_property
    def polynomial(self) -> sympy.Poly:
        """In the unknown, with the parameters in its coefficients."""
        return self.setting.poly(self.exact, [self.hidden])

    @cached_property
    def factors(self) -> list[tuple[sympy.Poly, int]]:
        """With their powers. Surds and the cosines and sines of parameters count as symbols in factoring."""
        return [(self.setting.poly(factor, [self.hidden]), power) for factor, power in self.exact_factors]

    @cached_property
    def formulas(self) -> list[Formula]:
        """Back-substitution: each other unknown from those before it."""
        return self.find_formulas()

    @property
    def leading_coefficient(self) -> sympy.Poly:
        """Where it vanishes, a root moves to infinity."""
        return Named(self.setting, coefficients(self.exact, self.hidden)[0]).poly

    def discriminant(self, **options: Any) -> sympy.Poly:
        """Where it vanishes, two roots meet. A repeated factor counts once. Takes `timeout` and `progress`.

        Once it has been asked for, the derivation shows and exports it too.
        """
        if not self.degree:
            raise InputError("discriminant", "the polynomial has no roots")
        if not self.requested:
            with symbolic_job(options) as job:
                simple = math.prod((factor for factor, _ in self.exact_factors), start=self.setting.ring.constant(1))
                job.checkpoint("discriminant")
                terms = most_terms(simple, simple.derivative(self.hidden), self.hidden)
                found = bounded(_discriminant, (simple, self.hidden), terms, job, long=self.n_terms > _QUICK_TERMS)
            self.requested["discriminant"] = Named(self.setting, self.setting.reduced(found))
        return self.requested["discriminant"].poly

    def at(self, *values: Any, **named: Any) -> sympy.Poly:
        """The monic polynomial for these exact values of the parameters: in order, as a list or dict, or by name."""
        numbers = self._numbers(values, named)
        setting = self.setting
        own = setting.parameters[: len(setting.parameters) - len(setting.definitions)]
        images = [_value_of(parameter, numbers) for parameter in own] + [sympy.S.Zero] * len(setting.definitions)
        if any(image.has(sympy.zoo, sympy.nan) for image in images):
            raise InputError("values", "they make a denominator zero")
        special = setting.with_numbers(self.exact, [*images, setting.field.theta])
        if not special.equations:
            raise InputError("values", "the polynomial vanishes identically there; solve this case with its numbers")
        return special.poly(special.equations[0], [self.hidden]).monic()

    def _numbers(self, values: tuple[Any, ...], named: Mapping[str, Any]) -> dict[sympy.Expr, sympy.Expr]:
        only = values[0] if len(values) == 1 else None
        if isinstance(only, Mapping):
            values, named = (), {name_of(key): value for key, value in only.items()} | dict(named)
        elif isinstance(only, list | tuple | np.ndarray):
            values = tuple(only)
        names = [name_of(parameter) for parameter in self.parameters]
        given = dict(zip(names, values)) | dict(named)
        if len(values) + len(named) != len(names) or set(given) != set(names):
            raise InputError("values", f"expected one for each of: {', '.join(names) or 'no parameters'}")
        return {parameter: exact(given[name], name) for parameter, name in zip(self.parameters, names)}

    def numpy_source(self) -> str:
        """A module with the function `coefficients`, which needs NumPy alone."""
        return numpy_code.source(self.setting, self.exact, self.hidden, self.parameters)

    def to_numpy(self) -> Callable[..., np.ndarray]:
        """From the parameters (floats or arrays) to the coefficients, highest first, as `numpy.roots` takes them."""
        return numpy_code.function(self.numpy_source())

    def to_latex(self, terms: int | None = None, standalone: bool = False) -> str:
        """Every polynomial in full, or cut to so many `terms`. `standalone` adds a preamble."""
        return typesetting.latex(self, terms, standalone)

    def report(self, terms: int | None = typesetting.SHOWN_TERMS) -> str:
        """As plain text, as the command prints it."""
        return typesetting.text(self, terms)

    def as_json(self) -> dict[str, Any]:
        """Polynomials are text that `solve` reads back; `coefficients` run from the highest power down."""
        return typesetting.data(self)

    def summary(self) -> str:
        symbols = f" with {len(self.parameters)} parameters" * (len(self.parameters) > 1)
        return f"degree {self.degree} in {self.unknown}{symbols}, {self.n_terms} terms"

    def __repr__(self) -> str:
        return f"<Derivation: {self.summary()}>"

    def _repr_markdown_(self) -> str:
        return typesetting.markdown(self)

    def _repr_latex_(self) -> str:
        return typesetting.latex(self, typesetting.SHOWN_TERMS, standalone=False)


def _discriminant(polynomial: Polynomial, variable: int) -> Polynomial:
    return checked(polynomial.discriminant(variable))


def _value_of(parameter: sympy.Expr, numbers: Mapping[sympy.Expr, sympy.Expr]) -> sympy.Expr:
    """With our cosine and sine, which leave most angles as they are."""
    circular = parameter.atoms(sympy.cos, sympy.sin)
    angles = {f: (cos if isinstance(f, sympy.cos) else sin)(f.args[0].xreplace(numbers)) for f in circular}
    return parameter.xreplace({**numbers, **angles})


def derive(
    equations: Any,
    unknown: Any = None,
    parameters: Any = (),
    method: str | None = None,
    *,
    nonzero: Any = (),
    **options: Any,
) -> Derivation:
    """Remove every unknown but one, and record how. For an angle a, the unknown is tan(a/2), or cos(a) if
    a solution is a half turn.

    `method` is "sylvester", "dixon" or "hybrid". By default, Sylvester's resultants are used
    if there are parameters or few unknowns. Also takes `seed`, `timeout` (60 s by default), `progress` and `workers`.

    >>> d = derive(["x^2 + y^2 = r^2", "x*y = 1"], "x", parameters=["r"])
    >>> d.polynomial.as_expr(), d.formulas[0].expression
    (-r**2*x**2 + x**4 + 1, 1/x)
    """
    method = "auto" if method is None else method
    if method not in _METHODS:
        raise InputError("method", f"choose from {', '.join(_METHODS)}; found {method!r:.40}")
    with symbolic_job(options) as job:
        given = isinstance(equations, System)
        system = with_nonzero(equations, nonzero, job) if given else system_of(equations, parameters, nonzero, job)
        system = with_parameters(system, declared(parameters, "parameters"))
        if not system.shown:
            raise InputError("parameters", "no unknown is left")
        derivation = _derivation(system, system.shown[0] if unknown is None else name_of(unknown), method, job)
    occurring = sorted(set().union(*map(_symbols_in, system.parameters)), key=str)
    symbols = (declared(parameters, "parameters") | {name_of(symbol): symbol for symbol in occurring}).values()
    return dataclasses.replace(derivation, parameters=tuple(symbols))


def _symbols_in(parameter: sympy.Expr) -> set[sympy.Expr]:
    return {parameter} if isinstance(parameter, SYMBOL_KINDS) else set().union(*map(_symbols_in, parameter.args))


def _notes(problem: Prepared, setting: Setting) -> tuple[str, ...]:
    replaced = ", ".join(map(text_of, setting.field.replaced[:4])) + ", ..." * (len(setting.field.replaced) > 4)
    nearby = f"The polynomial is that of a nearby problem, in which exact numbers stand for {replaced}."
    roots = (
        "Both signs of each square root count, so some roots of the polynomial may not solve the equations as typed."
    )
    return problem.system.notes + (nearby,) * bool(replaced) + (roots,) * bool(problem.system.square_roots)


def _derivation(system: System, unknown: str, method: str, job: Job) -> Derivation:
    whole = prepared(system, unknown, job, half_angles=False)
    setting = Setting.of(whole.system)

    def by_resultants() -> Derivation:
        problem = prepared(system, unknown, job, half_angles=True)
        return _by_resultants(problem, "dixon" if method == "dixon" else "sylvester", job)

    def by_hybrid() -> Derivation:
        if not can_interpolate(setting):
            raise Undecided
        return retried(lambda _: _by_hybrid(whole, setting, job))

    # With symbols, a chain in many unknowns stays small only if it ends in one of them, not in a formula of several.
    many = len(system.unknowns) - len(set(system.shown) - set(system.outputs)) > _FEW_UNKNOWNS
    is_formula = len(setting.unknowns) > len(system.unknowns)
    routes = [by_resultants, by_hybrid]
    if method == "auto" and many and (is_formula or not setting.parameters):
        routes.reverse()
    for route in [by_hybrid] if method == "hybrid" else routes:
        with contextlib.suppress(Undecided):
            return route()
    raise TooLarge("this system with these symbols is past the limits of resultants and of the hybrid")


def _infinitely_many(dimension: int) -> InfinitelyManySolutions:
    message = f"There are infinitely many solutions: they form a set of complex dimension {dimension}."
    return InfinitelyManySolutions(dimension, message)


def _by_resultants(problem: Prepared, method: str, job: Job) -> Derivation:
    hidden = problem.hidden
    projection = Projection(Setting.of(problem.system), [hidden], method, job)
    setting, chain, witnesses, modular = projection.setting, projection.chain, projection.witnesses, projection.modular
    if dimension := max((len(witness.free) for witness in witnesses), default=0):
        raise _infinitely_many(dimension)
    notes = list(_notes(problem, setting))
    equations = [modular(equation) for equation in setting.equations]
    if not all(witness.is_simple(equations) for witness in witnesses):
        if not setting.parameters:
            raise Undecided
        notes.append("Some solutions are multiple for all values of the symbols. Each gives one root here.")
    try:
        factors = projection.factors()
    except Undecided:
        if not setting.parameters:
            raise
        factors = _by_a_basis(projection, hidden, job)
        notes.append("The resultants left a false factor that cannot be split off, so a Gröbner basis gave the result.")
    powers = []
    for factor in factors:
        parts = [part for part, _ in modular(factor).factor()[1]]
        power, *others = {sum(w.count for w in witnesses if w.solves(p)) // int(p.total_degree()) for p in parts}
        if others:
            raise Undecided
        powers.append((factor, power))

    def find_formulas() -> list[Formula]:
        with symbolic_job({"seed": job.seed}) as later:
            found = [formula for case in projection.cases for formula in chain.formulas(case, later)]
        return list({(formula.variable, formula.named.exact.str()): formula for formula in found}.values())

    given, combinations = tuple(chain.constraints), tuple(chain.combinations)
    steps = tuple(chain.steps)
    return Derivation(
        setting, hidden, given, combinations, steps, tuple(powers), problem.circles, tuple(notes), find_formulas
    )


def _by_a_basis(projection: Projection, hidden: int, job: Job) -> list[Polynomial]:
    setting = projection.setting
    _, polynomials = projected(setting, [hidden], "groebner", job)
    parts = [part for p in polynomials for part in projection.chain.true_factors(p, projection.witnesses)]
    factors = [factor for part in parts for factor in projection.chain.finished(part, projection.witnesses)]
    projection.chain.check(factors, projection.witnesses)
    return factors


def _by_hybrid(problem: Prepared, setting: Setting, job: Job) -> Derivation:
    if not setting.equations:
        raise _infinitely_many(len(setting.unknowns))
    hybrid = (Interpolation if setting.parameters else Hybrid)(setting, problem.hidden, job)
    if hybrid.dimension > 0:
        raise _infinitely_many(hybrid.dimension)
    given = tuple(Named(setting, equation, number) for number, equation in enumerate(setting.equations, 1))
    steps = (hybrid.step(job),) if hybrid.dimension == 0 else ()
    parts = [
        part
        for step in steps
        for part in bounded(factored, (checked, step.kept[0].exact), 1, job, long=bool(setting.parameters))[1]
    ]
    factors = tuple((setting.normalised(part), power) for part, power in parts if problem.hidden in variables_of(part))
    return Derivation(setting, problem.hidden, given, (), steps, factors, problem.circles, _notes(problem, setting))
