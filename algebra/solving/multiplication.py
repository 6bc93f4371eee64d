"""Multiplication in the quotient ring of a finite system, in lanes.

Everything acts on functionals, which are rows of values on the standard monomials.
"""

from collections.abc import Sequence
from typing import Any

import flint
import numpy as np

from algebra.bases.f4 import F4
from algebra.bases.staircase import shifted, standard_monomials
from algebra.modular.lanes import (
    WIDTH,
    Lanes,
    Modulus,
    dot,
    empty_lanes,
    load,
    modulus_of,
    multiply_add,
    reduced,
    spread,
    store,
)
from algebra.modular.primes import Block
from algebra.runtime.compiling import kernel, subroutine
from algebra.runtime.job import Job
from algebra.runtime.worker import interruptibly

_WORK_BETWEEN_CHECKPOINTS = 100_000_000
_MIXTURES = 6
_LONG_RANK = 600


@subroutine
def _value(normal_forms: Any, functional: Any, monomial: int, modulus: Modulus) -> Lanes:
    """Standard monomials are numbered first, then those that have a row in `normal_forms`."""
    size = len(functional)
    if monomial < size:
        return load(functional, monomial)
    return dot(normal_forms, (monomial - size) * size, functional, 0, 1, size, modulus)


@kernel
def _krylov(
    normal_forms: Any,
    products: Any,
    weights: Any,
    watched: Any,
    functional: Any,
    scratch: Any,
    steps: int,
    values: Any,
    primes: Any,
) -> None:
    """`steps` times: note the functional's values on `watched`, then compose it with multiplication by t.

    t is the sum of weights[v] * x_v, and products[v] numbers x_v times each standard monomial.
    """
    modulus = modulus_of(primes)
    for step in range(steps):
        for k in range(len(watched)):
            store(values, step * len(watched) + k, _value(normal_forms, functional, watched[k], modulus))
        for j in range(len(functional)):
            if len(weights) == 1 and weights[0] == 1:
                store(scratch, j, _value(normal_forms, functional, products[0, j], modulus))
                continue
            total = spread(0.0)
            for v in range(len(weights)):
                term = _value(normal_forms, functional, products[v, j], modulus)
                total = multiply_add(spread(weights[v]), term, total)
            store(scratch, j, reduced(total, modulus))
        for j in range(len(functional)):
            store(functional, j, load(scratch, j))


class MultiplicationTrace:
    """The trace that yields the normal forms for multiplying by the chosen variables.

    `mixtures` number some random elements of a large ring, as if they were monomials.
    """

    def __init__(self, run: F4, variables: int, multipliers: Sequence[int]) -> None:
        self.leads = run.leading_monomials
        self.standard = standard_monomials(self.leads, variables)
        size = self.size = len(self.standard)
        number = {monomial: index for index, monomial in enumerate(self.standard)}

        def numbered(monomials: list) -> np.ndarray:
            return np.array([number.setdefault(monomial, len(number)) for monomial in monomials])

        self.products = {v: numbered([shifted(b, v) for b in self.standard]) for v in multipliers}
        self.variables = numbered([shifted(self.standard[0], v) for v in range(variables)])
        rules = run.rewriting_rules(list(number)[size:])
        self.rows = len(rules)
        self.trace = run.trace(rules)
        # Each rule's leading term goes to a spare last place.
        places = run.tail_positions(rules, self.standard)
        self.mixtures = range(size + self.rows, size + self.rows + _MIXTURES * (self.rows >= 4 * _MIXTURES))
        self.mixture_rows = np.random.default_rng(size).integers(1 << 21, size=(len(self.mixtures) * size, 1))
        spare = [(self.rows + len(self.mixtures)) * size]
        self.places = np.concatenate([part for k, tail in enumerate(places) for part in (spare, tail + k * size)])


class Multiplication:
    """A MultiplicationTrace, replayed modulo one block of primes."""

    def __init__(self, recipe: MultiplicationTrace, coefficients: np.ndarray, block: Block, job: Job) -> None:
        self._recipe, self._block, self._job = recipe, block, job
        self._normal_forms = empty_lanes(recipe.rows * recipe.size + len(recipe.mixture_rows) + 1, np.float32)
        self._normal_forms[:] = 0
        self._normal_forms[recipe.rows * recipe.size : -1] = recipe.mixture_rows
        self._normal_forms[recipe.places] = -recipe.trace.replay(coefficients, block, job)
        self._scratch = empty_lanes(recipe.size, np.float64)

    def krylov(self, functional: np.ndarray, form: dict[int, int], watched: Sequence[int], steps: int) -> np.ndarray:
        """The values on w, w t, w t^2, ... for each watched monomial w. Advances `functional` in place."""
        products = np.array([self._recipe.products[v] for v in form])
        weights, monomials = (
            np.array(list(form.values()), dtype=np.float64),
            np.array(watched, dtype=np.int64),
        )
        values = np.empty((steps, len(watched), WIDTH))
        at_once = _WORK_BETWEEN_CHECKPOINTS // len(self._normal_forms) + 1
        for start in range(0, steps, at_once):
            self._job.checkpoint()
            chunk = values[start : start + at_once]
            arguments = products, weights, monomials, functional, self._scratch, len(chunk)
            _krylov(self._normal_forms, *arguments, chunk.reshape(-1, WIDTH), self._block.primes)
        return np.ascontiguousarray(values.transpose(1, 0, 2))

    def _composed(self, functional: np.ndarray, variable: int) -> np.ndarray:
        functional = functional.copy()
        self.krylov(functional, {variable: 1}, [], 1)
        return functional

    def _tree(self) -> list[tuple[int, int, int]]:
        """(monomial, divisor, variable) for each standard monomial but 1, divisors first."""
        edges = {
            int(child): (parent, variable)
            for variable, products in self._recipe.products.items()
            for parent, child in enumerate(products)
            if child < self._recipe.size
        }
        return [(child, *edges[child]) for child in sorted(edges)]

    def trace_functional(self) -> np.ndarray:
        """a -> the trace of multiplication by a: the sum over b of b's coefficient in a b, by Horner's rule."""
        partial: dict[int, np.ndarray] = {}

        def completed(monomial: int) -> np.ndarray:
            functional = partial.pop(monomial, np.zeros((self._recipe.size, WIDTH)))
            functional[monomial] += 1
            return self._block.balanced(functional)

        for child, parent, variable in reversed(self._tree()):
            partial[parent] = partial.get(parent, 0) + self._composed(completed(child), variable)
        return completed(0)

    def hermite_rank(self) -> int:
        """The rank of the trace form (a, b) -> trace(a b), which is the number of distinct solutions."""
        lane = int(self._block.alive.argmax())
        tree = self._tree()
        last_use = {parent: child for child, parent, _ in tree}
        functionals = {0: self.trace_functional()}
        rows = [functionals[0][:, lane].astype(np.int32)]
        for child, parent, variable in tree:
            functional = self._composed(functionals[parent], variable)
            rows.append(functional[:, lane].astype(np.int32))
            if child in last_use:
                functionals[child] = functional
            if last_use[parent] == child:
                del functionals[parent]
        arguments = np.array(rows), int(self._block.primes[0, lane])
        return interruptibly(_rank, arguments, self._job, len(rows) > _LONG_RANK)


def _rank(matrix: np.ndarray, prime: int) -> int:
    return flint.nmod_mat(matrix.tolist(), prime).rank()
