"""What the leading monomials of a Gröbner basis say about the solutions."""

from collections.abc import Sequence
from functools import cache

from algebra import limits
from algebra.errors import TooManySolutions
from algebra.rings import Monomial, shifted
from algebra.runtime.job import Job


def dimension_of(leads: Sequence[Monomial], variables: int, job: Job) -> int:
    """The size of the largest set of variables that contains no leading monomial; -1 for no solution."""

    @cache
    def fewest_to_cover(supports: frozenset[frozenset[int]]) -> int:
        if not supports:
            return 0
        job.checkpoint()
        remaining = (frozenset(s for s in supports if variable not in s) for variable in min(supports, key=len))
        return 1 + min(map(fewest_to_cover, remaining))

    supports = frozenset(frozenset(v for v, exponent in enumerate(lead) if exponent) for lead in leads)
    return -1 if frozenset() in supports else variables - fewest_to_cover(supports)


def standard_monomials(leads: Sequence[Monomial], variables: int, limit: int = limits.SOLUTIONS) -> list[Monomial]:
    """The monomials that no lead divides, by degree: a basis of the quotient ring."""
    blocked = set(leads)
    found = [(0,) * variables]
    standard = set(found)
    for monomial in found:
        last = max((v for v, exponent in enumerate(monomial) if exponent), default=0)
        for variable in range(last, variables):
            multiple = shifted(monomial, variable)
            divisors = (shifted(multiple, v, -1) for v, exponent in enumerate(multiple) if exponent)
            if multiple not in blocked and all(divisor in standard for divisor in divisors):
                found.append(multiple)
                standard.add(multiple)
        if len(found) > limit:
            raise TooManySolutions(f"there are more than {limit} solutions, counted with multiplicity")
    return found
