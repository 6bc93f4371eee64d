"""Takes out of an elimination ideal what only the other signs of square roots put there."""

from collections.abc import Callable, Sequence

import sympy

from algebra.rings import System
from algebra.runtime.job import Job
from algebra.solving.solver import Solver

# The system with more equations and more `nonzero` expressions, and with its parameters as unknowns.
type Restricted = Callable[[Sequence[sympy.Expr], Sequence[sympy.Expr]], System]


def true_part(polynomial: sympy.Expr, restricted: Restricted, job: Job) -> sympy.Expr | None:
    """The product of the factors on which some solution lies, and on no other factor. None if that is all of them."""
    _, factors = sympy.factor_list(polynomial)
    factors = [(factor, power) for factor, power in factors if factor.free_symbols]
    kept = [
        factor**power
        for factor, power in factors
        if Solver(job).dimension(restricted([factor], [other for other, _ in factors if other != factor])) >= 0
    ]
    return None if len(kept) == len(factors) else sympy.Mul(*kept)
