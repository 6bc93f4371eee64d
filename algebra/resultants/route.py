"""The resultant routes of `solve`: solutions modulo a prime without the Gröbner route's code, then lifted."""

from collections.abc import Callable

from algebra.bases.table import Table
from algebra.errors import CheckFailed
from algebra.modular.primes import LEARNING_BITS, split_primes
from algebra.quotient.plan import Extension
from algebra.quotient.representation import Representation
from algebra.resultants.backsubstitution import BackSubstitution
from algebra.resultants.hybrid import hybrid_points
from algebra.resultants.padic_lifting import Lifting, exact_representation
from algebra.resultants.pairwise import RESULTANTS
from algebra.resultants.points import Point, Undecided
from algebra.resultants.specialising import Specialisation
from algebra.rings import System
from algebra.runtime.job import Job

type Finder = Callable[[System, Specialisation, Job], list[Point]]

_FORMS = 8


def by_resultants(method: str, system: System, modular: Specialisation, job: Job) -> list[Point]:
    job.checkpoint("resultants modulo a prime")
    polynomials, conditions = ([modular(p) for p in group] for group in (system.equations, system.nonzero))
    solver = BackSubstitution(modular.context, job, RESULTANTS[method])
    return solver.points(polynomials, conditions, range(len(system.unknowns)))


def by_hybrid(system: System, modular: Specialisation, job: Job) -> list[Point]:
    extension = Extension(True, tuple(job.random.randrange(1, 1 << 30) for _ in system.unknowns))
    points = hybrid_points(extension.apply(system), modular.prime, modular.values[-1], job)
    return [Point(p.field, dict(enumerate(p.values[v] for v in extension.unknowns(system)))) for p in points]


def represent(find: Finder, system: System, job: Job) -> Representation | int:
    """For a system over its field; -1 if it has no solution. Raises Undecided unless all are simple and isolated."""
    count, equations = len(system.unknowns), Table(system.ring, system.equations)

    def simple_points(prime: int, root: int) -> list[Point]:
        modular = Specialisation(count, prime, [root])
        try:
            points = find(system, modular, job)
        except ZeroDivisionError:
            raise CheckFailed("the prime divides a coefficient") from None
        polynomials = [modular(equation) for equation in equations.polynomials]
        if any(point.free or not point.is_simple(polynomials) for point in points):
            raise Undecided
        if not all(point.solves(polynomial) for point in points for polynomial in polynomials):
            raise CheckFailed("back-substitution gave a point that is no solution")
        return points

    minimal = equations.field.minimal_polynomial
    (prime, roots), (fresh, fresh_roots) = (next(split_primes(minimal, LEARNING_BITS, job)) for _ in range(2))
    *conjugates, check = (simple_points(*pair) for pair in (*((prime, r) for r in roots), (fresh, fresh_roots[0])))
    if len({sum(point.count for point in points) for points in (*conjugates, check)}) > 1:
        raise CheckFailed("two primes disagree on the number of solutions")
    if not check:
        return -1
    form = [0] * (count - 1) + [1]
    for attempt in range(1, _FORMS):
        liftings = [Lifting(equations, points, form, root, job) for points, root in zip(conjugates, roots)]
        if all(lifting.separates for lifting in liftings):
            return exact_representation(liftings, equations, job)
        form = [job.random.randint(-(8**attempt), 8**attempt) for _ in range(count)]
    raise CheckFailed("no linear form separates the solutions")
