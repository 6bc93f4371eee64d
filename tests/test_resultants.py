"""Resultants and elimination, against sympy, hand calculation and the Gröbner route."""

import sys
import time

import pytest
import sympy
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from sympy.abc import a, b, c, t, x, y, z

import algebra
import mechanisms
from algebra.ideals import bounds
from algebra.ideals.bounds import TooLarge
from algebra.resultants import route

METHODS = ["groebner", "sylvester", "dixon", "sympy", None]


def polynomials(symbols, degree):
    monomials = sorted(sympy.itermonomials(symbols, degree), key=str)
    weights = st.lists(st.integers(-3, 3), min_size=len(monomials), max_size=len(monomials))
    return weights.map(lambda chosen: sum(w * m for w, m in zip(chosen, monomials)))


def proportional(found, expected, *unknowns):
    ratio = sympy.cancel(found.as_expr() / expected, extension=True)
    return ratio != 0 and not ratio.has(*unknowns)


@settings(max_examples=8)
@given(polynomials([x, y], 3), polynomials([x, y], 2))
def test_the_resultant_is_the_determinant_of_sylvesters_matrix(f, g):
    assume(sympy.degree(f, x) >= sympy.degree(g, x) > 0)
    found = algebra.resultant(f, g, x)
    assert sympy.expand(found - sympy.resultant(f, g, x)) == 0
    assert sympy.expand(found - algebra.sylvester_matrix(f, g, x).det(method="berkowitz")) == 0


def test_a_resultant_keeps_scale_sign_surds_and_denominators():
    assert algebra.resultant(x - a, x**3 - b, x) == a**3 - b
    assert algebra.resultant(x**3 - b, x - a, x) == b - a**3
    assert sympy.cancel(algebra.resultant("x/a - 1", "x^2 - 0.5", "x") - (1 - 1 / (2 * a**2))) == 0
    assert algebra.resultant("(sqrt(2)*sqrt(3) - sqrt(6))*x^2 + x - sqrt(2)", "3*x^2 - y", "x") == 6 - y
    assert algebra.resultant(3, x**2 + y, x) == 9
    assert algebra.resultant((x - y) * (x + 1), (x - y) * x, x) == 0
    assert algebra.resultant(sympy.Poly(x - y), sympy.Poly(x**2 - 2), x) == sympy.Poly(y**2 - 2)


def test_dixons_resultant_of_three_lines_is_their_determinant():
    lines = [a * x + y + 1, x + b * y + 2, 3 * x + y + c]
    expected = sympy.Matrix([[a, 1, 1], [1, b, 2], [3, 1, c]]).det()
    assert sympy.expand(algebra.dixon_resultant(lines, [x, y]) ** 2 - expected**2) == 0
    assert algebra.dixon_matrix([x**2 - a, x**2 - b * x], [x]).shape == (2, 2)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(
    ("equations", "remove", "parameters", "expected"),
    [
        ([x - t**2, y - t**3], [t], [], x**3 - y**2),
        ([x + y + z - a, x * y + y * z + z * x - b, x * y * z - c], [y, z], [a, b, c], x**3 - a * x**2 + b * x - c),
        ([(x - y) * (x + 1), (x - y) * (x + 2 * y), x**2 + y**2 - 1], [x], [], 2 * y**2 - 1),
        ([x * y - 1, x * y**2 + x - a], [y], [a], x**2 - a * x + 1),
        ([x * y**2 + y - 1, x * y**2 + 2 * y - 3], [y], [], 4 * x + 1),
        (["x^2 + y^2 = 1", "y = sqrt(3)*x + a"], "y", "a", 4 * x**2 + 2 * sympy.sqrt(3) * a * x + a**2 - 1),
        (["x = a*cos(t)", "y = b*sin(t)"], "t", "a b", b**2 * x**2 + a**2 * y**2 - a**2 * b**2),
        (["y = 1/(x - a)", "x*y = a*y + x^2"], "y", "a", x**2 - 1),
    ],
)
def test_eliminate_gives_the_true_factors_only(equations, remove, parameters, expected, method):
    (found,) = algebra.eliminate(equations, remove, parameters, method)
    assert proportional(found, expected, x, y)


@pytest.mark.parametrize("method", METHODS)
def test_no_condition_no_solution_and_a_space_curve(method):
    assert algebra.eliminate([(x - y) * (x + 1), (x - y) * x], [x], method=method) == []
    assert algebra.eliminate([x * y - 1, x * y - a], [x], [a], method) == [sympy.Poly(1, y, domain="QQ")]
    curve = algebra.eliminate([x - t, y - t**2, z - t**3], [t], method=method)
    assert sympy.groebner([p.as_expr() for p in curve], x, y, z) == sympy.groebner([y - x**2, z - x**3], x, y, z)


@settings(max_examples=25)
@given(polynomials([x, y, z], 2), polynomials([x, y, z], 2), polynomials([x, y, z], 1), st.sampled_from(METHODS[1:3]))
def test_resultants_and_bases_leave_the_same_roots(f, g, h, method):
    equations = [f * (x - 1), g, h * (y + z)]
    assume(all(sympy.sympify(e).has(z) for e in equations))
    found, expected = (algebra.eliminate(equations, [x, y], method=m, seed=1) for m in (method, "groebner"))
    assert [p.sqf_part().monic() for p in found] == [p.sqf_part().monic() for p in expected]


@settings(max_examples=30)
@given(polynomials([x, y], 2), polynomials([x, y], 3), polynomials([x, y], 1), st.sampled_from(METHODS[1:4]))
def test_every_method_of_solve_gives_the_same_solutions(f, g, line, method):
    equations = [f * line, g]
    assume(algebra.dimension(equations, [x, y]) <= 0)
    found, expected = (algebra.solve(equations, [x, y], method=m, seed=2) for m in (method, "groebner"))
    assert found.summary() == expected.summary()
    assert [s.cells() for s in found] == [s.cells() for s in expected]


def test_resultants_solve_without_a_groebner_basis(monkeypatch):
    monkeypatch.setattr("algebra.bases.f4.F4.__init__", None)
    found = algebra.solve(["x^2 + y^2 + z^2 = 4", "x*y = z", "y = sqrt(2)*x^2 - 1"], method="sylvester")
    assert (found.n_complex, found.n_real) == (6, 2)
    assert "without a Gröbner basis" in found.notes[0]
    (left,) = algebra.eliminate([x * y - 1, x * y**2 + x - a], [y], [a], "sylvester")
    assert left.degree() == 2


def test_what_resultants_cannot_count_is_handed_over_and_said():
    double = algebra.solve(["y = x^2", "y = 0"], method="sylvester")
    assert (double.n_complex, double.degree) == (1, 2)
    assert "no independent check" in double.notes[0]
    with pytest.raises(algebra.InfinitelyManySolutions):
        algebra.solve(["x*(x - y)", "y*(x - y)"], method="dixon")
    assert algebra.solve(["x*(y - 1)", "x*(x - 2)"], nonzero=["x"], method="sylvester").n_complex == 1


def test_a_lost_solution_is_noticed(monkeypatch):
    finder, calls = route.by_resultants, iter(range(100))
    monkeypatch.setattr(route, "by_resultants", lambda *given: finder(*given)[next(calls) % 2 :])
    with pytest.raises(algebra.LimitReached, match="disagree"):
        algebra.solve(["x^2 = 1", "y = x"], method="sylvester")


QUICK = ["3-rpr", "3-rrr", "five-bar", "delta", "agile-eye", "spherical-3-rrr", "3-rps", "3-prs", "burmester"]
SLOW = ["ups-2rps", "2-rtr-rsr", "roof-support", "rru", "serial-6r", "hexapod", "dietmaier", "five-five"]


@pytest.mark.parametrize("name", QUICK + [pytest.param(name, marks=pytest.mark.slow) for name in SLOW])
def test_both_routes_give_one_polynomial_on_the_catalogue(name):
    found, expected = (mechanisms.example(name).solve(method=method, seed=3) for method in ("sylvester", "groebner"))
    unknown = next(iter(found.system.outputs))
    assert found.summary() == expected.summary()
    assert found.eliminant(unknown) == expected.eliminant(unknown)
    assert not any("no independent check" in note for note in found.notes)


def test_both_routes_agree_on_a_redundant_mechanism():
    found, expected = (mechanisms.example("3-rr").forward(method=method) for method in ("sylvester", "groebner"))
    assert [mode.cells() for mode in found] == [mode.cells() for mode in expected] != []


def test_the_order_of_elimination_makes_the_3_rps_feasible():
    tripod, legs = mechanisms.example("3-rps"), sympy.symbols("l1:4")
    (found,) = algebra.eliminate(tripod.equations(legs), "x1 x2 x3 z2 z3", legs, timeout=20)
    special = found.as_expr().subs(dict(zip(legs, tripod.inputs)))
    assert sympy.Poly(special).monic() == algebra.solve(tripod.equations()).eliminant("z1")


def test_a_huge_job_is_refused_at_once_with_advice():
    f, g = (sum(sympy.Symbol(f"{letter}{k}") * x**k for k in range(15)) for letter in "ab")
    start = time.monotonic()
    with pytest.raises(algebra.LimitReached, match=r"limit.*Give numbers"):
        algebra.resultant(f, g, x)
    assert time.monotonic() - start < 5


def test_a_long_resultant_obeys_the_timeout():
    f, g = (sum(sympy.Symbol(f"{letter}{k}") * x**k for k in range(10)) for letter in "ab")
    with pytest.raises(algebra.TimeLimitReached, match="Give numbers"):
        algebra.resultant(f, g, x, timeout=0.5)


@pytest.mark.skipif(sys.platform != "linux", reason="memory is capped on Linux only")
def test_memory_is_capped():
    with pytest.raises(TooLarge, match="2 GB"):
        bounds.bounded(bytes, (3 << 30,), 1, algebra.Job(), long=True)


@pytest.mark.parametrize(
    ("call", "place"),
    [
        (lambda: algebra.solve(["x"], method="newton"), "method"),
        (lambda: algebra.eliminate(["x - y"], ["x"], method="newton"), "method"),
        (lambda: algebra.eliminate(["x - y"], ["x"], parameters=["x"]), "parameters"),
        (lambda: algebra.resultant("cos(x)", "x", "x"), "polynomial 1"),
        (lambda: algebra.resultant("x", "1/x + 1", "x"), "polynomial 2"),
        (lambda: algebra.resultant("x", "y", "x y"), "variable"),
        (lambda: algebra.dixon_resultant(["x", "y"], "x y"), "polynomials"),
    ],
)
def test_bad_input_names_its_place(call, place):
    with pytest.raises(algebra.InputError) as error:
        call()
    assert error.value.place == place
