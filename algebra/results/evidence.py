"""Why a result can be believed: what bounds its count, and what proves each solution."""

import enum
from dataclasses import dataclass

# How a stored result says that it is about a problem whose constants were replaced.
ABOUT_NEARBY = "This answer is a claim about that nearby problem."
UNPROVED_ZEROS = "A value given as 0 is only known to lie within its solution's radius of zero."
ROUNDED_ELIMINANTS = "No small number field holds the constants, so an eliminant is approximate."
METHODS = "groebner", "continuation", "sylvester", "dixon", "sympy", "hybrid"


class Bound(enum.Enum):
    """A limit that the number of proved solutions reaches."""

    BEZOUT = "the product of the degrees, of all equations or stage by stage, which leaves room for nothing else"
    MULTIHOMOGENEOUS = "Bézout's number for groups of the unknowns, which covers isolated solutions only"
    THEORY = "the system's own bound, which covers isolated solutions only"


class Proof(enum.Enum):
    KRAWCZYK = "Krawczyk's test on the true coefficients"
    SUBSTITUTION = "exact substitution of the representation"
    BALLS = "elimination in balls, with the true coefficients"
    STAGES = "closed forms in balls with the true coefficients, over proved solutions of the earlier stages"
    STORED = "any of those, before the result was saved"
    NEARBY = "a stored result's substitution, for a problem whose constants were replaced"


class Count(enum.Enum):
    """What speaks for the count where no bound does."""

    PRIMES = "random primes"
    BOUND = "nothing but the bound"
    MONODROMY = "random loops of monodromy, which found no more"
    SEARCH = "a numeric search"


@dataclass(frozen=True)
class Evidence:
    """Whatever no `bound` shows rests on the `count`, whose random choices were drawn from `seed`.

    `method` is the route that ran. It is None for a stored result that does not say.
    """

    seed: int
    proof: Proof
    bound: Bound | None = None
    method: str | None = "groebner"
    count: Count = Count.PRIMES

    def claims(self, digits: int, any_listed: bool) -> str:
        problem = " for the nearby problem" * (self.proof is Proof.NEARBY)
        enclosures = f"Enclosures to {digits} digits are proved{problem}. " if any_listed else ""
        if self.bound is Bound.BEZOUT:
            count = "That none is missing is proved"
        elif self.count is Count.BOUND:
            count = "That no isolated one is missing is proved; curves of solutions were not looked for"
        elif self.bound:
            count = f"That no isolated one is missing is proved; that there is no other rests on {self.count.value}"
        else:
            count = f"That none is missing rests on {self.count.value}"
        return f"{enclosures}{count} (seed {self.seed})."
