"""Why a result can be believed: what bounds its count, and what proves each solution."""

import enum
import math
from dataclasses import dataclass

from algebra.rings import NumberField, text_of

ABOUT_NEARBY = "This answer is a claim about that nearby problem."
UNPROVED_ZEROS = "A value given as 0 is only known to lie within its solution's radius of zero."


class Bound(enum.Enum):
    """A limit that the number of proved solutions reaches."""

    BEZOUT = "the product of the degrees, of all equations or stage by stage, which leaves room for nothing else"
    THEORY = "the system's own bound, which covers isolated solutions only"


class Proof(enum.Enum):
    KRAWCZYK = "Krawczyk's test on the true coefficients"
    SUBSTITUTION = "exact substitution of the representation"
    NEARBY = "the same, but for a problem whose constants were replaced"
    STAGES = "closed forms in balls with the true coefficients, over proved solutions of the earlier stages"
    STORED = "any of those for the true problem, before the result was saved"


@dataclass(frozen=True)
class Evidence:
    """Whatever no `bound` shows rests on the random primes that were drawn from `seed`."""

    seed: int
    proof: Proof
    bound: Bound | None = None

    def claims(self, digits: int, any_listed: bool) -> str:
        problem = " for the nearby problem" * (self.proof is Proof.NEARBY)
        counts = {
            Bound.BEZOUT: "That none is missing is proved",
            Bound.THEORY: "That no isolated one is missing is proved; that there is no other rests on random primes",
            None: "That none is missing rests on random primes",
        }
        enclosures = f"Enclosures to {digits} digits are proved{problem}. " if any_listed else ""
        return f"{enclosures}{counts[self.bound]} (seed {self.seed})."


def nearby_notes(field: NumberField, proof: Proof) -> list[str]:
    if not field.replaced:
        return []
    names = [text_of(constant) for constant in field.replaced]
    listed = ", ".join(names[:4]) + (f" and {len(names) - 4} more" if len(names) > 4 else "")
    certified = "The solutions are certified for the true values; the eliminant is the nearby problem's."
    effect = ABOUT_NEARBY if proof is Proof.NEARBY else certified
    return [f"Replaced by nearby exact numbers, to {int(field.nearby_bits * math.log10(2))} digits: {listed}. {effect}"]
