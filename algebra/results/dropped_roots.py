"""The part of an eliminant that is left when some roots are no solutions, as on a square root's other branch."""

import math
from collections.abc import Sequence

import flint

from algebra.errors import InputError
from algebra.rings import FieldPolynomial, field_of
from algebra.roots.isolation import Roots
from algebra.runtime.job import Job
from algebra.runtime.precision import precision

_LONG_FACTORING_DEGREE = 60


def true_factor(eliminant: FieldPolynomial, values: Sequence[tuple[flint.acb, int]], job: Job) -> FieldPolynomial:
    """The rational polynomial whose roots are the `values`, with their multiplicities, if there is one."""
    long = eliminant.degree * eliminant.field.degree > _LONG_FACTORING_DEGREE
    rationals = field_of(())
    powers, matches = [], [0] * len(values)
    for factor in job.call(_irreducible_factors, eliminant, long=long):
        roots = Roots(FieldPolynomial([factor], rationals), job)
        counts = set()
        with precision(roots.bits + max(abs(value.bits()) for value, _ in values)):
            balls = [flint.acb(roots.refine(root)) for root in roots.all]
            for ball in balls + [ball.conjugate() for ball, root in zip(balls, roots.all) if root.mirrored]:
                inside = [i for i, (value, _) in enumerate(values) if value.overlaps(ball)]
                counts.add(sum(values[i][1] for i in inside))
                for i in inside:
                    matches[i] += 1
        powers.append((factor, counts))
    if any(count > 1 for count in matches):
        raise InputError("eliminant", "the solutions are too close together to sort them; ask for more digits")
    if not all(matches) or any(len(counts) > 1 for _, counts in powers):
        cause = "only some roots of an irreducible polynomial are solutions, so no exact one fits"
        raise InputError("eliminant", cause)
    return FieldPolynomial([math.prod(factor ** counts.pop() for factor, counts in powers)], rationals)


def _irreducible_factors(polynomial: FieldPolynomial) -> list[flint.fmpz_poly]:
    return [factor for factor, _ in polynomial.norm_and_cofactor()[0].factor()[1]]
