import flint
import mpmath
import pytest
from hypothesis import given
from hypothesis import strategies as st

import algebra
from algebra.roots.estimates import Estimates, Remainders
from algebra.runtime.precision import precision
from benchmarks.problems import cyclic, katsura

dyadic = st.builds(lambda top, shift: flint.arb((top, shift)), st.integers(-(2**30), 2**30), st.integers(-36, -24))


@given(st.integers(1, 20), st.integers(2, 30), dyadic.filter(lambda x: x != 0), st.none() | dyadic, st.randoms())
def test_values_survive_heavy_cancellation(count, degree, real, imaginary, random):
    with precision(8000):
        x = real if imaginary is None else flint.acb(real, imaginary)
        vanishing = flint.arb_poly([x.real**2 + x.imag**2, -2 * x.real, 1])
        planted = [random.randint(1, 10**6) for _ in range(count)]
        polynomials = [
            vanishing * flint.arb_poly([random.randint(-(2**400), 2**400) for _ in range(degree)]) + value
            for value in planted
        ]
        values = Remainders(polynomials, 1200, algebra.Job()).at(x, 130, -100, count)
        assert all(abs(v / values[0] - flint.arb(p) / planted[0]) < 2.0**-70 for v, p in zip(values, planted))


@pytest.mark.parametrize("digits", [5, 30, 150])
@pytest.mark.parametrize("equations", [katsura(5), cyclic(5), ["x^9 = sqrt(2)*y - 1000", "y^3 + x*y = 1/1000"]])
def test_estimates_are_as_good_as_they_claim(monkeypatch, equations, digits):
    estimates, point = [], Estimates.point
    monkeypatch.setattr("algebra.certify.back_substitution.SMALLEST_DEGREE", 1)
    monkeypatch.setattr(Estimates, "point", lambda *given: estimates.append(point(*given)) or estimates[-1])
    result = algebra.solve(equations, digits=digits, workers=1, method="groebner")
    assert sum(map(bool, estimates)) > 0.9 * len(estimates) > 0
    with mpmath.workdps(digits + 20):
        for estimate in filter(None, estimates):
            numbers = [mpmath.mpc(x.real, x.imag) for x in estimate]
            distances = [max(abs(a - b) for a, b in zip(numbers, solution.values())) for solution in result]
            assert min(distances) < mpmath.mpf(10) ** -digits


def test_wrong_estimates_cost_time_only(monkeypatch):
    monkeypatch.setattr("algebra.certify.back_substitution.SMALLEST_DEGREE", 1)
    monkeypatch.setattr(Estimates, "point", lambda _, root, __: [type(root.ball)(2), type(root.ball)(1)])
    result = algebra.solve(["x^2 + y^2 = 5", "x*y = 2"], timeout=60)
    assert [(s["x"], s["y"]) for s in result] == [(-2, -1), (-1, -2), (1, 2), (2, 1)]
