"""Elimination ideals, from our Gröbner bases or from sympy's."""

import functools
import itertools
from collections.abc import Sequence

import flint
import sympy

from algebra.bases.monomials import Order
from algebra.bases.table import Table
from algebra.elimination.setting import Setting
from algebra.ideals.bounds import bounded
from algebra.ideals.reduced_basis import reduced_basis
from algebra.rings.constants import rational
from algebra.rings.polynomials import Polynomial, as_expression, collected, variables_of
from algebra.rings.system import ring
from algebra.runtime.job import Job, retried


def saturated(setting: Setting, order: Sequence[int]) -> list[Polynomial]:
    """The equations in new variables: an inverse for each `nonzero` polynomial, those in `order`, and theta."""
    first = len(setting.nonzero)
    target = ring(first + len(order) + 1)
    images = [
        target.gen(first + order.index(v)) if v in order else target.constant(0)
        for v in range(setting.ring.nvars() - 1)
    ]
    images.append(target.gens()[-1])
    equations = [p.compose(*images, ctx=target) for p in (*setting.equations, *setting.relations[:-1])]
    return equations + [target.gen(k) * p.compose(*images, ctx=target) - 1 for k, p in enumerate(setting.nonzero)]


def restored(terms: dict[tuple[int, ...], list], setting: Setting, order: Sequence[int]) -> Polynomial:
    """Back in the setting's ring, from coordinates in 1, theta, ... The last variables are those in `order`."""
    places = [order.index(v) - len(order) if v in order else None for v in range(setting.ring.nvars() - 1)]
    return setting.ring.from_dict(
        {
            (*(0 if place is None else monomial[place] for place in places), power): part
            for monomial, parts in terms.items()
            for power, part in enumerate(parts)
            if part
        }
    )


def elimination_ideal(setting: Setting, kept: Sequence[int], job: Job, by_sympy: bool = False) -> list[Polynomial]:
    """A minimal Gröbner basis of it, over the field of the parameters."""
    count = len(setting.unknowns)
    removed, parameters = [v for v in range(count) if v not in kept], list(range(count, setting.ring.nvars() - 1))
    order = [*removed, *kept, *parameters]
    equations = saturated(setting, order)
    if not equations:
        return []
    gone = len(setting.nonzero) + len(removed)
    ends = [0, gone, gone + len(kept), gone + len(kept) + len(parameters)]
    if by_sympy:
        circles = set().union(*map(variables_of, setting.relations[:-1]))
        free = [ends[2] + k for k, v in enumerate(parameters) if v not in circles]
        theta = equations[0].context().gens()[-1]
        equations.append(sum(c * theta**k for k, c in enumerate(setting.field.minimal_polynomial.coeffs())))
        found = bounded(_sympy_basis, (equations, gone, free), 1, job, long=True)
        images = [
            *[setting.ring.constant(0)] * gone,
            *map(setting.ring.gen, order[len(removed) :]),
            setting.ring.gens()[-1],
        ]
        basis = [polynomial.compose(*images, ctx=setting.ring) for polynomial in found]
    else:
        table = Table(equations, ends[-1], setting.field)
        blocks = Order([range(a, b) for a, b in itertools.pairwise(ends) if a < b])
        basis = [
            restored(terms, setting, order) for terms in retried(lambda _: reduced_basis(table, blocks, job, gone))
        ]
    return _over_parameters([p for p in map(setting.reduced, basis) if p != 0], setting, kept, by_sympy)


def _over_parameters(basis: list[Polynomial], setting: Setting, kept: Sequence[int], lex: bool) -> list[Polynomial]:
    """The parameters are units, so common factors of coefficients go, and with them some whole polynomials."""
    key = sympy.lex if lex else sympy.grevlex
    minimal: dict[tuple[int, ...], Polynomial] = {}
    candidates = [(collected(polynomial, kept), polynomial) for polynomial in basis]
    for terms, polynomial in sorted(candidates, key=lambda pair: (key(max(pair[0], key=key)), len(pair[1]))):
        lead = max(terms, key=key)
        if not any(all(a <= b for a, b in zip(other, lead)) for other in minimal):
            minimal[lead] = setting.normalised(polynomial / functools.reduce(flint.fmpq_mpoly.gcd, terms.values()))
    return list(minimal.values())[::-1]


def _sympy_basis(equations: list[Polynomial], gone: int, free: list[int]) -> list[Polynomial]:
    context = equations[0].context()
    symbols = sympy.symbols(f"v:{context.nvars()}")
    domain = sympy.QQ.frac_field(*(symbols[v] for v in free)) if free else sympy.QQ
    generators = [symbol for v, symbol in enumerate(symbols) if v not in free]
    basis = sympy.groebner([as_expression(e, symbols) for e in equations], *generators, order="lex", domain=domain)
    wanted = (g.clear_denoms(convert=True)[1].as_expr() for g in basis.polys if not any(g.degree_list()[:gone]))
    return [context.from_dict({m: rational(c) for m, c in sympy.Poly(g, *symbols).terms()}) for g in wanted]
