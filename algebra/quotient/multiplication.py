"""Multiplication in the quotient ring of a finite system, in lanes.

Everything acts on functionals, which are rows of values on the standard monomials.
"""

from collections.abc import Sequence

import flint
import numpy as np

from algebra.bases.f4 import F4
from algebra.bases.staircase import standard_monomials
from algebra.modular.lanes import WIDTH
from algebra.modular.primes import Block
from algebra.quotient.krylov import KrylovMatrix, Panels
from algebra.rings import shifted
from algebra.runtime.job import Job

_MIXTURES = 6
_LONG_RANK = 600

Selection = tuple[tuple[int, ...], tuple[int, ...]]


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
        rules = self.rules = run.rewriting_rules(list(number)[size:])
        self.rows = len(rules)
        self.trace = run.trace(rules)
        self.mixtures = range(size + self.rows, size + self.rows + _MIXTURES * (self.rows >= 4 * _MIXTURES))
        self.mixture_entries = np.random.default_rng(size).integers(1 << 21, size=len(self.mixtures) * size)
        # The coefficients are listed as: zero, the rules with their leading terms, the mixtures.
        self._sources = np.zeros((self.rows + len(self.mixtures), size), dtype=np.int32)
        listed = 1
        for row, tail in zip(self._sources, run.tail_positions(rules, self.standard)):
            row[tail] = np.arange(listed + 1, listed + 1 + len(tail))
            listed += 1 + len(tail)
        self._sources[self.rows :] = listed + np.arange(len(self.mixture_entries)).reshape(-1, size)
        self._panels: dict[Selection, Panels] = {}

    @property
    def entries(self) -> int:
        return len(self.trace.outputs) + len(self.mixture_entries)

    def tree(self) -> list[tuple[int, int, int]]:
        """(monomial, divisor, variable) for each standard monomial but 1, divisors first."""
        products = self.products.items()
        edges = {int(child): (b, v) for v, row in products for b, child in enumerate(row) if child < self.size}
        return [(child, *edges[child]) for child in sorted(edges)]

    def normal_forms(self, coefficients: np.ndarray) -> np.ndarray:
        """A row for each numbered monomial, from the rules' coefficients in any arithmetic."""
        listed = np.concatenate([[0], -coefficients])
        return np.vstack([np.eye(self.size, dtype=int), listed[self._sources[: self.rows]]])

    def panels(self, selection: Selection) -> Panels:
        """For multiplying by some variables, and watching some monomials."""
        if selection not in self._panels:
            variables, watched = selection
            self._panels[selection] = Panels(self._sources, np.array([self.products[v] for v in variables]), watched)
        return self._panels[selection]


class Multiplication:
    """A MultiplicationTrace, replayed modulo one block of primes."""

    def __init__(self, recipe: MultiplicationTrace, coefficients: np.ndarray, block: Block, job: Job) -> None:
        self._recipe, self._block, self._job = recipe, block, job
        rules = recipe.trace.replay(coefficients, block, job)
        self._coefficients = np.zeros((WIDTH, 1 + recipe.entries), dtype=np.float32)
        self._coefficients[:, 1 : 1 + len(rules)] = -rules.T
        self._coefficients[:, 1 + len(rules) :] = recipe.mixture_entries
        self._matrices: dict[Selection, KrylovMatrix] = {}

    def _matrix(self, selection: Selection) -> KrylovMatrix:
        if selection not in self._matrices:
            panels = self._recipe.panels(selection)
            self._matrices[selection] = KrylovMatrix(panels, self._coefficients, self._block, self._job)
        return self._matrices[selection]

    def krylov(self, functional: np.ndarray, form: dict[int, int], watched: Sequence[int], steps: int) -> np.ndarray:
        """The values on w, w t, w t^2, ... for each watched monomial w, where t is the linear `form`."""
        return self._matrix((tuple(form), tuple(watched))).run(functional, [*form.values()], steps, self._job)[0]

    def _composed(self, functional: np.ndarray, variable: int) -> np.ndarray:
        return self._matrix(((variable,), ())).run(functional, [1], 1, self._job)[1]

    def trace_functional(self) -> np.ndarray:
        """a -> the trace of multiplication by a: the sum over b of b's coefficient in a b, by Horner's rule."""
        partial: dict[int, np.ndarray] = {}

        def completed(monomial: int) -> np.ndarray:
            functional = partial.pop(monomial, np.zeros((self._recipe.size, WIDTH)))
            functional[monomial] += 1
            return self._block.balanced(functional)

        for child, parent, variable in reversed(self._recipe.tree()):
            partial[parent] = partial.get(parent, 0) + self._composed(completed(child), variable)
        return completed(0)

    def hermite_rank(self) -> int:
        """The rank of the trace form (a, b) -> trace(a b), which is the number of distinct solutions."""
        lane = int(self._block.alive.argmax())
        tree = self._recipe.tree()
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
        return self._job.call(_rank, np.array(rows), int(self._block.primes[0, lane]), long=len(rows) > _LONG_RANK)


def _rank(matrix: np.ndarray, prime: int) -> int:
    return flint.nmod_mat(matrix.tolist(), prime).rank()
