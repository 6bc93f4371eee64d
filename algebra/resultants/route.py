"""The resultant routes of `solve`: solutions modulo a prime without the Gröbner route's code, then lifted."""

import contextlib
from collections.abc import Callable

from algebra.bases.table import Table
from algebra.errors import CheckFailed, InputError
from algebra.modular.primes import LEARNING_BITS, split_primes
from algebra.quotient import planning
from algebra.quotient.plan import Extension
from algebra.quotient.representation import Representation
from algebra.resultants.backsubstitution import BackSubstitution
from algebra.resultants.hybrid import hybrid_points
from algebra.resultants.padic_lifting import Lifting, exact_representation
from algebra.resultants.pairwise import RESULTANTS
from algebra.resultants.points import Point, Undecided
from algebra.resultants.specialising import Specialisation
from algebra.runtime.job import Job

Finder = Callable[[Table, Table, Specialisation, Job], list[Point]]
_FORMS = 8


def check_method(method: object, *others: str) -> None:
    if not isinstance(method, str) or method not in (*RESULTANTS, "groebner", *others):
        raise InputError("method", f"choose from {', '.join(('groebner', *RESULTANTS, *others))}; found {method!r:.40}")


def represent(equations: Table, nonzero: Table, job: Job) -> Representation | int:
    """The representation of a finite, non-empty set of solutions; otherwise its dimension."""
    check_method(job.method)
    routes = {
        f"Solved by resultants ({job.method}) and back-substitution, without a Gröbner basis.": _by_resultants,
        "Solved by the Gröbner-Sylvester hybrid: resultants alone were too large or inconclusive.": _by_hybrid,
    }
    for remark, find in routes.items():
        with contextlib.suppress(Undecided):
            try:
                return _remarking(_lifted(find, equations, nonzero, job), remark, job)
            except ZeroDivisionError:
                raise CheckFailed("the prime divides a coefficient") from None
    remark = "Solved by the Gröbner route, so this is no independent check: resultants need simple, isolated solutions."
    return _remarking(planning.represent(equations, nonzero, job, remember=False, bound=None), remark, job)


def _remarking(found: Representation | int, remark: str, job: Job) -> Representation | int:
    job.remarks[:] = [remark]
    return found


def _by_resultants(equations: Table, nonzero: Table, modular: Specialisation, job: Job) -> list[Point]:
    job.checkpoint("resultants modulo a prime")
    polynomials, conditions = ([modular(p) for p in table.polynomials] for table in (equations, nonzero))
    solver = BackSubstitution(modular.context, job, RESULTANTS[job.method])
    return solver.points(polynomials, conditions, range(equations.variables))


def _by_hybrid(equations: Table, nonzero: Table, modular: Specialisation, job: Job) -> list[Point]:
    count = equations.variables
    extension = Extension(True, tuple(job.random.randrange(1, 1 << 30) for _ in range(count)))
    first = extension.inverses(nonzero)
    points = hybrid_points(extension.apply(equations, nonzero), modular.prime, modular.values[-1], job)
    return [Point(point.field, {v: point.values[first + v] for v in range(count)}) for point in points]


def _lifted(find: Finder, equations: Table, nonzero: Table, job: Job) -> Representation | int:
    count = equations.variables

    def simple_points(prime: int, root: int) -> list[Point]:
        modular = Specialisation(count, prime, [root])
        points = find(equations, nonzero, modular, job)
        polynomials = [modular(equation) for equation in equations.polynomials]
        if any(point.free or not point.is_simple(polynomials) for point in points):
            raise Undecided
        if not all(point.solves(polynomial) for point in points for polynomial in polynomials):
            raise CheckFailed("back-substitution gave a point that is no solution")
        return points

    (prime, roots), (fresh, fresh_roots) = (
        next(split_primes(equations.field.minimal_polynomial, LEARNING_BITS, job)) for _ in range(2)
    )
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
