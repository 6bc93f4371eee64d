import dataclasses

import flint
import mpmath
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import algebra
from algebra.certify.krawczyk import Krawczyk
from algebra.certify.residuals import Verifier
from algebra.quotient.plan import Plan
from algebra.rings.number_field import field_of
from algebra.rings.univariate import FieldPolynomial
from algebra.roots.disjointness import meeting_boxes
from algebra.roots.isolation import Roots
from algebra.runtime.precision import precision

CIRCLE = algebra.parse_system("x^2 + y^2 = 25\n3*y = 4*x")
NAN = flint.arb("nan")
t = flint.fmpz_poly([0, 1])


def enclose(system, point, radius=1e-20):
    with precision(200):
        return Krawczyk(system.ring, system.equations).enclose([flint.arb(x) for x in point], flint.arb(radius))


def test_krawczyk_proves_a_true_solution():
    x, y = enclose(CIRCLE, ["3.000000000000000000000001", 4])
    assert x.contains(3) and y.contains(4)


@pytest.mark.parametrize("point", [["3.0000000000000000001", 4], [NAN, 4], [0, 0]])
def test_krawczyk_is_not_fooled_by_a_false_point(point):
    assert enclose(CIRCLE, point) is None


@pytest.mark.parametrize("equation", ["x^2", "x^2 + 1e-60", "x^2 - 1e-60"])
def test_krawczyk_claims_no_single_real_root_where_there_is_none(equation):
    assert enclose(algebra.parse_system(equation), ["1e-30"]) is None


def test_duplicates_and_nan_balls_are_not_distinct():
    a, b = [flint.acb(1), flint.acb("2 +/- 1e-9")], [flint.acb(1), flint.acb(3)]
    assert meeting_boxes([a, b]) == []
    assert [sorted(pair) for pair in meeting_boxes([a, b, a])] == [[0, 2]]
    assert len(meeting_boxes([a, b, [flint.acb(NAN), flint.acb(NAN)]])) == 2


def test_mpmath_sees_a_perturbation_and_a_nan():
    verifier = Verifier(CIRCLE, 40)
    with mpmath.workdps(60):
        assert verifier.residual([mpmath.mpf(3), mpmath.mpf(4)]) == 0
        assert 1e-27 < verifier.residual([3 + mpmath.mpf(10) ** -25, mpmath.mpf(4)]) < 1e-24
        assert verifier.residual([mpmath.nan, mpmath.mpf(4)]) == mpmath.inf


@pytest.mark.parametrize(
    "equations", [["x^2 + y^2 = 25", "x*y = 3"], ["x^2 = y", "y^2 = 4", "x^4 = 4"], ["x^2", "y^2 = 2"]]
)
def test_a_wrong_representation_is_refused(monkeypatch, equations):
    honest = Plan.lift

    def corrupted(*arguments):
        found = honest(*arguments)
        wrong = found.numerators[0] + FieldPolynomial([t**0], found.field)
        return dataclasses.replace(found, numerators=(wrong, *found.numerators[1:]))

    monkeypatch.setattr(Plan, "lift", corrupted)
    with pytest.raises(algebra.LimitReached, match="passed its checks"):
        algebra.solve(equations)


def root_counts(polynomial):
    roots = Roots(FieldPolynomial([polynomial], field_of(())), algebra.Job(0, timeout=60)).all
    return sum(not root.mirrored for root in roots), sum(1 + root.mirrored for root in roots)


@settings(max_examples=60)
@given(st.lists(st.integers(-(10**30), 10**30), min_size=2, max_size=25).filter(lambda c: c[-1]))
def test_roots_agree_with_arb(coefficients):
    polynomial = flint.fmpz_poly(coefficients)
    polynomial //= polynomial.gcd(polynomial.derivative())
    expected = polynomial.complex_roots()
    assert root_counts(polynomial) == (sum(root.imag.is_zero() for root, _ in expected), len(expected))


@pytest.mark.parametrize(
    ("polynomial", "real"),
    [
        (t**40 - 2 * (2**128 * t - 1) ** 2, 4),  # Mignotte's
        (t**128 - 2 * (2**32 * t - 1) ** 2, 4),
        ((2**100 * (t - 3)) ** 40 - 1, 2),
        (((2**200 * (t - 3)) ** 7 - 1) * ((2**300 * (7 * t + 1)) ** 6 + 1), 1),
        (((2**500 * (t - 1)) ** 2 + 1) * (t - 1), 1),
        ((10**400 * t - 1) * (t - 10**400) * (t**2 + 1), 2),
        (flint.fmpz_poly.chebyshev_t(100), 100),
    ],
    ids=range(7),
)
def test_clusters_and_wide_ranges_are_isolated(polynomial, real):
    assert root_counts(polynomial) == (real, polynomial.degree())
