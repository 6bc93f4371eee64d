"""Maps constants to prime fields so that the identities between them survive.

No identity is ever made up, so the problem as typed is a special case of the one that a prime field sees. If the map
`is_faithful`, it is known to be no more special than that. Otherwise balls must confirm that what the map takes for
nonzero is so.
"""

import functools
import itertools
import math
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from random import Random
from typing import NamedTuple

import flint
import sympy

from algebra.errors import LimitReached
from algebra.rings.constants import ball, cos, height_bits, sin
from algebra.rings.exponents import CIRCULAR, HALF_TURN, Exponent, Parts, bare_terms, exponent_of, known_exponential
from algebra.rings.number_field import exact_field
from algebra.rings.relations import by_last_term, likely_relations, split_turns
from algebra.runtime.precision import precision

# Each root exists modulo one prime in so many as its index. Roots beyond this product count as free.
_MOST_TRIALS = 1 << 12
_PATIENCE = 100
# A number that was a square modulo so many primes, and never anything else, is a square.
_PASSES_OF_A_POWER = 24
_SPARE_PRIME_BITS = 9
_MOST_CANDIDATES = 40


class Embedding(NamedTuple):
    prime: int
    residues: list[int]


class _Atom(NamedTuple):
    """The exponent `term` / `divisor`, where the term is a logarithm."""

    term: sympy.Expr
    divisor: int


class _NoRoot(Exception):
    """Modulo this prime."""


class _FalseRelation(Exception):
    """Two logarithms were very nearly related."""


def _prime(bits: int, order: int, random: Random) -> int:
    """One that has the roots of unity of this order."""
    for _ in range(_PATIENCE * _PATIENCE):
        prime = order * random.randrange((1 << bits - 1) // order + 1, (1 << bits) // order) + 1
        if flint.fmpz(prime).is_prime():
            return prime
    raise LimitReached("no prime suits the angles among the constants")


@functools.cache
def _prime_factors(number: int) -> list[int]:
    return [int(factor) for factor, _ in flint.fmpz(number).factor()]


class Embeddings:
    def __init__(self, constants: tuple[sympy.Expr, ...], bits: int) -> None:
        self._bits, self._field = bits, exact_field(constants)
        self._plan = None if self._field else _planned(constants, bits)
        self.is_faithful = self._plan is None or self._plan.is_faithful

    def draw(self, random: Random) -> Embedding:
        if self._plan:
            return self._plan.draw(random)
        assert self._field
        while True:
            prime = _prime(self._bits, 2, random)
            roots = flint.nmod_poly(self._field.minimal_polynomial, prime).roots()
            if roots and all(element.denom() % prime for element in self._field.elements):
                images = (flint.nmod_poly(e.numer(), prime)(roots[0][0]) / e.denom() for e in self._field.elements)
                return Embedding(prime, [*map(int, images)])


@functools.lru_cache(maxsize=256)
def embeddings_of(constants: tuple[sympy.Expr, ...], bits: int = 31) -> Embeddings:
    """Into the fields of primes with so many bits."""
    return Embeddings(constants, bits)


def _planned(constants: tuple[sympy.Expr, ...], bits: int) -> _Plan:
    """A root of a perfect power has a sign that no prime tells. It is written without the root, or else is free."""
    free: set[_Atom] = set()
    seeks_relations = True
    while True:
        plan = _Plan(constants, bits, free, seeks_relations)
        try:
            atom = plan.root_of_a_power()
        except _FalseRelation:
            seeks_relations = False
            continue
        if atom is None:
            return plan
        is_square_root = atom.divisor == 2 and isinstance(atom.term, sympy.log)
        rewritten = _without_root(constants, atom.term.args[0], bits) if is_square_root else constants
        free |= {atom} if rewritten == constants else set()
        constants = rewritten


def _without_root(constants: tuple[sympy.Expr, ...], square: sympy.Expr, bits: int) -> tuple[sympy.Expr, ...]:
    """With its square root as a rational combination of other constants, or of half angles' cosines and sines."""

    def is_root(part: sympy.Expr) -> bool:
        return part.is_Pow and part.base == square and part.exp.is_Rational and part.exp.q == 2

    halves = [f(part.args[0] / 2) for part in square.atoms(*CIRCULAR) for f in (cos, sin)]
    parts = (part for constant in (square, *constants) for part in sympy.preorder_traversal(constant))
    simple = (part for part in parts if not (part.is_Rational or part.is_Add or part.find(is_root)))
    others = [sympy.S.One, *dict.fromkeys([*halves, *(part.as_coeff_Mul()[1] for part in simple)])][:_MOST_CANDIDATES]
    numbers = [*others, sympy.sqrt(square)]
    relations = likely_relations(lambda: [*map(ball, numbers)], len(numbers), 2 * height_bits([square]))
    for *weights, divisor in (row for row in relations if row[-1]):
        root = sympy.Add(*(sympy.Rational(-weight, divisor) * other for weight, other in zip(weights, others)))
        with precision(4096):
            has_its_sign = not ball(root + numbers[-1]).contains(0)
        check = embeddings_of((root**2 - square,), bits)
        if has_its_sign and not any(check.draw(Random(seed)).residues[0] for seed in range(3)):
            return tuple(c.replace(is_root, lambda part: root**part.exp.p) for c in constants)  # noqa: B023
    return constants


class _Plan:
    """Angles that are fractions of a turn go to roots of unity, and any other term of an exponent to a random unit.

    The `atoms` are the logarithms, and the fractions of them that roots need, each after all that it depends on.
    `relations` give some of them from the earlier ones and from the root of unity, which stands first in a row.
    """

    def __init__(self, constants: tuple[sympy.Expr, ...], bits: int, free: set[_Atom], seeks_relations: bool) -> None:
        self.constants, self.bits, self.parts, self.free = constants, bits, Parts(constants), set(free)
        logarithms = sorted(self.parts.logarithms.items(), key=lambda entry: not _is_prime_logarithm(entry[0]))
        trials, self.order = 1, 24
        for term, index in logarithms:
            if trials * index > _MOST_TRIALS:
                self.free.add(_Atom(term, index))
            else:
                trials, self.order = trials * index, math.lcm(self.order, index)
        turns = list(self.parts.turns)
        largest = max((1 << bits - _SPARE_PRIME_BITS) // min(trials, 1 << _SPARE_PRIME_BITS), 360)
        self.turns = dict(zip(turns, split_turns(turns, largest)))
        self.order = math.lcm(self.order, *(turn.torsion.denominator for turn in self.turns.values()))
        # The square root of a prime that divides the order is a sum of roots of unity.
        primes = [term for term, index in logarithms if _is_prime_logarithm(term) and index % 2 == 0]
        self.gauss_sums = {_Atom(term, 2) for term in primes if self.order % term.args[0].p == 0}
        indices = {term: sorted({1, 1 + (_Atom(term, 2) in self.gauss_sums), index}) for term, index in logarithms}
        self.atoms = _in_order(indices)
        self.relations = self._relations(seeks_relations)
        self.passes, self.failures = Counter[tuple[_Atom, int]](), set[tuple[_Atom, int]]()
        is_whole = seeks_relations and not self.free and not any(turn.multiples for turn in self.turns.values())
        units, bare = self.parts.units.keys(), self.parts.bare
        self.is_faithful = is_whole and units <= {1, sympy.I} and len(bare) <= (not units)

    def _relations(self, seeks: bool) -> dict[_Atom, list[int]]:
        count, rows = len(self.atoms) + 1, []
        for place, atom in enumerate(self.atoms, 1):
            # A root is one of the same logarithm's last atom.
            for earlier, before in [(k, a) for k, a in enumerate(self.atoms[: place - 1], 1) if a.term == atom.term][
                -1:
            ]:
                rows.append([0] * count)
                rows[-1][earlier], rows[-1][place] = -1, atom.divisor // before.divisor
        if seeks and not all(_is_prime_logarithm(atom.term) for atom in self.atoms):

            def exponents() -> list[flint.acb]:
                return [2 * ball(HALF_TURN) / self.order, *(ball(term) / index for term, index in self.atoms)]

            rows += likely_relations(exponents, count, 2 * height_bits(self.parts.logarithms))
        ending = by_last_term(rows)
        if 0 in ending:
            raise LimitReached("the constants' logarithms cannot be told apart")
        return {self.atoms[place - 1]: row[: place + 1] for place, row in ending.items()}

    def draw(self, random: Random) -> Embedding:
        for _ in range(_PATIENCE * _MOST_TRIALS):
            try:
                image = _Image(self, random)
                return Embedding(image.prime, [int(image.value(constant)) for constant in self.constants])
            except _NoRoot:
                continue
            except ZeroDivisionError:
                if random.randrange(_PATIENCE) == 0:
                    break
        raise LimitReached("no prime was found that suits the constants; one of them may divide by zero")

    def root_of_a_power(self) -> _Atom | None:
        """The first root whose radicand seems to be a power modulo every prime."""
        random = Random(0)
        while True:
            self.draw(random)
            doubtful = {key: count for key, count in self.passes.items() if key not in self.failures}
            if not doubtful:
                return None
            if powers := [atom for (atom, _), count in doubtful.items() if count >= _PASSES_OF_A_POWER]:
                return min(powers, key=self.atoms.index)


def _in_order(indices: Mapping[sympy.Expr, Sequence[int]]) -> list[_Atom]:
    """A root waits until a logarithm needs it, since a later one may turn out to be that root."""
    atoms, waiting = list[_Atom](), list[_Atom]()
    for term, (_, *roots) in indices.items():
        needed = Parts([known_exponential(term)]).logarithms
        atoms += [*(root for root in waiting if root.term in needed), _Atom(term, 1)]
        waiting = [root for root in waiting if root.term not in needed] + [_Atom(term, index) for index in roots]
    return [*atoms, *waiting]


def _is_prime_logarithm(term: sympy.Expr) -> bool:
    number = term.args[0]
    return isinstance(term, sympy.log) and number.is_Integer and bool(flint.fmpz(number.p).is_probable_prime())


class _Image:
    """One random embedding. Making it raises _NoRoot if the prime is of no use."""

    def __init__(self, plan: _Plan, random: Random) -> None:
        self._plan, self._random = plan, random
        self.prime = _prime(plan.bits, plan.order, random)
        self._drawn: Callable[[object], flint.nmod] = functools.cache(lambda _: self._unit())
        self.value: Callable[[sympy.Expr], flint.nmod] = functools.cache(self._value)
        candidates = (self._unit() ** ((self.prime - 1) // plan.order) for _ in itertools.count())
        self._zeta = next(z for z in candidates if all(z ** (plan.order // q) != 1 for q in _prime_factors(plan.order)))
        self._i = self._zeta ** (plan.order // 4)
        self._exponentials: dict[_Atom, flint.nmod] = {}
        for atom in plan.atoms:
            self._exponentials[atom] = self._exponential(atom)

    def _unit(self) -> flint.nmod:
        return flint.nmod(self._random.randrange(2, self.prime), self.prime)

    def _power(self, base: flint.nmod, exponent: int | Fraction) -> flint.nmod:
        if base == 0:
            raise ZeroDivisionError
        return base ** (int(exponent) % (self.prime - 1))

    def _product(self, row: Sequence[int]) -> flint.nmod:
        """Of the root of unity and the atoms' exponentials so far, to these powers."""
        return math.prod(map(self._power, [self._zeta, *self._exponentials.values()], row))

    def _exponential(self, atom: _Atom) -> flint.nmod:
        plan, relation = self._plan, self._plan.relations.get(atom)
        if atom in plan.gauss_sums:
            return self._gauss_sum(atom.term.args[0].p)
        if atom in plan.free:
            return self._unit()
        if atom.divisor == 1:
            value = self.value(known_exponential(atom.term))
            holds = relation is None or self._product(relation[:-1]) * self._power(value, relation[-1]) == 1
        else:
            assert relation
            value = self._root(1 / self._product(relation[:-1]), relation[-1], atom)
            holds = value**atom.divisor == self._exponentials[_Atom(atom.term, 1)]
        if not holds:
            raise _FalseRelation
        return value

    def _root(self, radicand: flint.nmod, index: int, atom: _Atom) -> flint.nmod:
        for q in _prime_factors(index):
            if radicand ** ((self.prime - 1) // q) != 1:
                self._plan.failures.add((atom, q))
                raise _NoRoot
            self._plan.passes[atom, q] += 1
        for q, power in flint.fmpz(index).factor():
            for _ in range(power):
                if not (roots := flint.nmod_poly([-radicand, *[0] * (int(q) - 1), 1], self.prime).roots()):
                    raise _NoRoot
                radicand = self._random.choice(sorted((root for root, _ in roots), key=int))
        return radicand

    def _gauss_sum(self, q: int) -> flint.nmod:
        """The positive square root of a prime."""
        zeta = self._zeta ** (self._plan.order // (8 if q == 2 else q))
        if q == 2:
            return zeta + 1 / zeta
        total = sum(zeta ** (k * k % q) for k in range(q))
        return total if q % 4 == 1 else total / self._i

    def _exp(self, exponent: Exponent) -> flint.nmod:
        plan, result = self._plan, flint.nmod(1, self.prime)
        for term, coefficient in exponent.items():
            if term == HALF_TURN:
                torsion, multiples = plan.turns[coefficient / 2]
                result *= self._power(self._zeta, torsion * plan.order)
                result *= math.prod(self._power(self._drawn(("turn", k)), m) for k, m in enumerate(multiples))
            elif index := plan.parts.logarithms.get(term):
                # A whole power needs no root, and so stays exact where the root is free.
                index = index if coefficient.denominator > 1 else 1
                result *= self._power(self._exponentials[_Atom(term, index)], coefficient * index)
            else:
                result *= self._power(self._drawn(("exp", term)), coefficient / plan.parts.units[term])
        return result

    def _bare(self, term: sympy.Expr) -> flint.nmod:
        """The value of a logarithm itself."""
        relation = self._plan.relations.get(_Atom(term, 1))
        if relation is None:
            return self._drawn(term)
        earlier = (m * self._bare(atom.term) / atom.divisor for m, atom in zip(relation[1:-1], self._plan.atoms) if m)
        return -(2 * relation[0] * self._drawn(HALF_TURN) / self._plan.order + sum(earlier)) / relation[-1]

    def _value(self, constant: sympy.Expr) -> flint.nmod:
        if constant.is_Rational:
            return flint.nmod(constant.p, self.prime) / constant.q
        if constant is sympy.I:
            return self._i
        if constant.is_Add or constant.is_Mul:
            return (sum if constant.is_Add else math.prod)(map(self.value, constant.args))
        if (exponent := exponent_of(constant)) is None:
            if constant.is_Pow:
                base = self.value(constant.base)
                return (base if constant.exp > 0 else 1 / base) ** abs(constant.exp.p)
            total = sum(int(share) * self._bare(term) for term, share in bare_terms(constant).items())
            return total if isinstance(constant, sympy.log) else total / self._i
        z = self._exp(exponent)
        if not isinstance(constant, CIRCULAR):
            return z
        cosine, sine = (z + 1 / z) / 2, (z - 1 / z) / (2 * self._i)
        if isinstance(constant, sympy.cos | sympy.sin):
            return cosine if isinstance(constant, sympy.cos) else sine
        return sine / cosine if isinstance(constant, sympy.tan) else cosine / sine
