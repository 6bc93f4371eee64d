"""Every claim is about the constants as typed."""

import math

import mpmath
import numpy as np
import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st
from support import counts

import algebra
import mechanisms
from benchmarks.routes import are_same, hidden_zero, outcome, planted

PI_70 = "3.1415926535897932384626433832795028841971693993751058209749445923078164"


@pytest.mark.parametrize(
    "constant",
    [
        "cos(7.3*deg) + cos(127.3*deg) + cos(247.3*deg)",
        "cos(7.31234567*deg)*sqrt(3)/2 - sin(7.31234567*deg)/2 - cos(37.31234567*deg)",
        "4*atan(1/5) - atan(1/239) - pi/4",
        "sqrt(2 + 2*cos(7)) + 2*cos(7/2)",
        "sqrt(4*cos(1)^2 + 4*sin(1)^2) - 2",
        "((sqrt(5) + 1)/4 - cos(36*deg))*cos(1)",
        "(2*sin(2*pi/7) + 2*sin(4*pi/7) - 2*sin(6*pi/7) - sqrt(7))*cos(1)",
        "(sqrt(3 + 2*sqrt(2)) - 1 - sqrt(2))*pi",
        "cos(acos(0.3) + 1) - 0.3*cos(1) + sqrt(0.91)*sin(1)",
        "cos(atan(3/4)/2 + 1) - cos(atan(1/3) + 1)",
        "asin(0.3) + acos(0.3) - pi/2",
        "2^pi*3^pi - 6^pi",
        "log(sqrt(2) + 1) + log(sqrt(2) - 1)",
        "exp(I) + exp(-I) - 2*cos(1)",
    ],
)
def test_identities_hold_and_near_misses_do_not(constant):
    assert algebra.is_zero(algebra.exact(constant))
    assert counts(algebra.solve(f"({constant})*x^2 + x - 2")) == [0, 1, 1, 1]
    assert algebra.dimension([f"({constant})*x"]) == 1
    assert algebra.solve(f"({constant} + 1e-60)*x^2 + x - 2").n_real == 2


@settings(max_examples=25)
@given(st.randoms(use_true_random=True), st.sampled_from(["0", "1e-9", "1e-400"]))
def test_a_constant_is_zero_just_if_an_identity_says_so(random, miss):
    assert algebra.is_zero(algebra.exact(hidden_zero(random, miss))) == (miss == "0")


@settings(max_examples=20)
@given(st.randoms(use_true_random=True), st.booleans())
def test_planted_constants_agree_with_a_solve_in_long_decimals(random, is_miss):
    typed, decimal, names = planted(random, is_miss)
    assert are_same(outcome(typed, names), outcome(decimal, names))


def test_an_identity_that_is_not_known_is_refused_and_not_guessed():
    with pytest.raises(algebra.LimitReached, match="decided"):
        algebra.is_zero(algebra.exact("exp(cos(1)^2 + sin(1)^2) - exp(1)"))
    for ask in algebra.solve, algebra.dimension:
        with pytest.raises(algebra.LimitReached, match="decided"):
            ask(["x = exp(cos(1)^2 + sin(1)^2)", "x = exp(1)"])


def test_more_surds_than_a_prime_can_hold():
    primes = list(sympy.primerange(80))
    (solution,) = algebra.solve("x = " + " + ".join(f"sqrt({p})" for p in primes))
    assert float(solution["x"]) == pytest.approx(sum(map(math.sqrt, primes)))


@pytest.mark.parametrize(
    ("equations", "expected"),
    [
        (["1e8*(exp(1e-8) - 1)*x^2 + x - 2"], [0, 2, 2, 2]),
        (["(x - 1)*(x - 2)/(x - exp(1e-8))"], [0, 2, 2, 2]),
        (["(x - 1)*(x - 2)/(x - cos(1)^2 - sin(1)^2)"], [0, 1, 1, 1]),
        (["x*exp(0.3*I) + y*exp(1.2*I) = 1 + I", "x*exp(-0.3*I) + y*exp(-1.2*I) = 1 - I"], [0, 1, 1, 1]),
        (["x = exp(I) + exp(-I)"], [0, 1, 1, 1]),
        (["x = 1 + I*(exp(1e-200) - 1)"], [0, 1, 1, 0]),
        (["(x - pi*I)*(x + pi*I)*(x - exp(I))*(x - pi)"], [0, 4, 4, 1]),
        (["x = log(6)", "x = log(2) + log(3)"], [0, 1, 1, 1]),
        (["x = cos(14.6*deg)", "y = cos(7.3*deg)", "x = 2*y^2 - 1"], [0, 1, 1, 1]),
        (["x = pi", f"x = {PI_70}"], [-1, 0, 0, 0]),
        (["x^2 - 2*cos(1)*x + 1 - sin(1)^2", "y^2 = pi*(x - cos(1))"], [0, 4, 1, 1]),
        (["sqrt(x) = pi*I", "y = x"], [0, 1, 1, 1]),
        (["sqrt(x) = -pi*I"], [-1, 0, 0, 0]),
        (["pi*x", "cos(1)*y^2 = x"], [0, 2, 1, 1]),
    ],
)
@pytest.mark.parametrize("method", ["auto", "continuation", "sylvester"])
def test_counts_are_those_of_the_problem_as_typed(equations, expected, method):
    assert counts(algebra.solve(equations, method=method)) == expected
    assert algebra.dimension(equations) == expected[0]


@pytest.mark.parametrize(
    ("equation", "value"),
    [
        ("(x - pi)^2", lambda: +mpmath.pi),
        (f"(x - 1e70*(pi - {PI_70}))^2", lambda: mpmath.mpf(10) ** 70 * (mpmath.pi - mpmath.mpf(PI_70))),
        ("x = 1e3000*sin(exp(1e-3000) - 1)", lambda: mpmath.sin(mpmath.expm1(mpmath.mpf("1e-3000"))) * 10**3000),
        ("(x - exp(1e-90) + 1)^3", lambda: mpmath.expm1(mpmath.mpf("1e-90"))),
    ],
)
def test_the_radius_bounds_the_distance_to_the_true_solution(equation, value):
    (solution,) = algebra.solve(equation)
    with mpmath.workdps(30_000):
        assert abs(solution["x"] - value()) <= solution.radius < abs(value()) * mpmath.mpf(10) ** -30


@pytest.mark.parametrize("t", np.linspace(2.05, 2.95, 7))
def test_a_symmetric_3_rrr_at_float_angles_has_six_solutions(t):
    robot = mechanisms.ThreeRRR({"radius": 5}, {"radius": 1}, 3, 3)
    angles = [t, t + 2 * math.pi / 3, t + 4 * math.pi / 3]
    assert robot.forward(angles).n_complex == 6
    assert robot.forward_many([angles]).n_complex[0] == 6


def test_rows_keep_distinct_angles_apart():
    corners = [(0, 0), (4, 0), (1, 3)]
    bulk = mechanisms.ThreeRRR(corners, corners, 2, 3).forward_many([[0.3, 0.3, 0.1 + 0.2], [0.3] * 3])
    assert bulk.status.tolist() == ["regular", "self-motion"] and bulk.n_real[0] == 6


def test_rows_share_identities_with_the_constants():
    x, y, a = sympy.symbols("x y a")
    system = algebra.model(
        [x, y],
        lambda scope: algebra.Model(
            [scope((sympy.cos(a) - sympy.cos(sympy.Rational(3, 10))) * x**2 + x - 2), scope(y - x)],
            {"x": (scope(x), 1)},
            ["x"],
        ),
    )
    rows = np.array([[0.3], [-0.3], [0.2]])
    assert algebra.Family(system, [a], [0.1], algebra.Job(0)).settle(rows, algebra.Job()).n_complex.tolist() == [
        1,
        1,
        2,
    ]


def test_a_bennett_linkage_moves_at_any_twists():
    def bennett(miss):
        lengths = ["sin(23*deg)", f"sin(41*deg) + {miss}"] * 2
        return mechanisms.Serial(lengths, 0, ["23*deg", "41*deg"] * 2).system(mechanisms.Pose([0, 0, 0]))

    assert algebra.dimension(bennett(0)) == 1 and algebra.dimension(bennett(1e-20)) < 1


def test_an_eliminant_over_a_huge_field_has_floats_and_the_true_degree():
    for real_only in False, True:
        result = algebra.solve(["(x^2 + pi)*(x - exp(1))^2", "y = 2*x"], real_only=real_only)
        polynomial, e = result.eliminant("y"), 2 * math.e
        assert polynomial.domain.is_RealField and "approximate" in result.notes[0]
        assert [*map(float, polynomial.all_coeffs())] == pytest.approx(
            np.polymul([1, 0, 4 * math.pi], [1, -2 * e, e * e])
        )


def test_a_derivation_has_the_true_degree_or_is_refused():
    assert algebra.derive(["x^2 = pi*a", "y = x"], "y", ["a"]).degree == 2
    with pytest.raises(algebra.LimitReached, match="nearby ones change"):
        algebra.derive(["(log(6) - log(2) - log(3))*x^3 + x^2 = a", "y = x"], "y", ["a"])


@pytest.mark.parametrize(
    ("equations", "expected"),
    [
        (["sqrt(x) = -1", "y = x"], "[1]"),
        (["sqrt(x) = x - 2", "y = x"], "[y - 4]"),
        (["sqrt(x) = x - 2", "y = x", "z = x^2"], "[y - 4, z - 16]"),
        (["sqrt(x^2) = y", "z = x"], "[y**2 - z**2]"),
    ],
)
def test_only_principal_square_roots_count(equations, expected):
    assert str([polynomial.as_expr() for polynomial in algebra.eliminate(equations, ["x"])]) == expected
    assert (algebra.dimension(equations) < 0) == (expected == "[1]")
