import math
import pickle
from concurrent.futures import ThreadPoolExecutor

import mpmath
import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st
from support import counts, data

import algebra
import mechanisms
from algebra.bases import table
from benchmarks import problems

x, y = sympy.symbols("x y")


@pytest.mark.parametrize(("name", "case"), data("systems").items())
def test_systems_that_break_other_solvers(name, case):
    if case["counts"][0] > 0:
        with pytest.raises(algebra.InfinitelyManySolutions) as raised:
            algebra.solve(case["equations"], case["unknowns"])
        assert raised.value.dimension == case["counts"][0]
        return
    result = algebra.solve(case["equations"], case["unknowns"])
    assert counts(result) == case["counts"]
    assert all(solution.radius < 1e-30 and solution.residual < 1e-29 for solution in result)
    unknown = case["unknowns"][0]
    with mpmath.workdps(40):
        expected = [1]
        for value in (s[unknown] for s in result for _ in range(s.multiplicity)):
            expected = [a - value * b for a, b in zip([*expected, 0], [0, *expected])]
        found = [complex(c) for c in result.eliminant(unknown).all_coeffs()]
    assert found == pytest.approx([complex(c) for c in expected], rel=1e-12, abs=1e-18)


@settings(max_examples=25)
@given(
    st.dictionaries(st.integers(-4, 4), st.integers(1, 3), min_size=1, max_size=3),
    st.dictionaries(st.integers(-4, 4), st.integers(1, 2), min_size=1, max_size=3),
    st.integers(0, 2),
)
def test_a_planted_grid_comes_back_with_its_multiplicities(columns, rows, shear):
    equations = [
        math.prod((x - shear * y - a) ** power for a, power in columns.items()),
        math.prod((y - b) ** power for b, power in rows.items()),
    ]
    planted = {(a + shear * b, b): m * n for a, m in columns.items() for b, n in rows.items()}
    result = algebra.solve(equations, [x, y], seed=0)
    assert [((round(s[x]), round(s[y])), s.multiplicity) for s in result] == sorted(planted.items())
    assert result.eliminant(y).as_expr() == sympy.expand(math.prod((y - b) ** m for (_, b), m in planted.items()))


@pytest.mark.parametrize(
    ("equations", "n_complex", "n_real"),
    # Faugère's and Björck and Fröberg's counts; the real ones are msolve's.
    [(problems.katsura(5), 32, 16), (problems.cyclic(5), 70, 10), (problems.eco(8), 64, 8)],
)
def test_standard_systems(equations, n_complex, n_real):
    whole, real = algebra.solve(equations), algebra.solve(equations, real_only=True)
    assert counts(whole) == counts(real) == [0, n_complex, n_complex, n_real]
    assert [s.cells() for s in real] == [s.cells() for s in whole.real]


def test_completeness_is_proved_only_at_a_bound():
    assert algebra.solve(["x^2 + y^2 = 4", "x*y = 1"]).complete == "proved"
    assert algebra.solve(["x*y = 1", "x*y + x = 3"]).complete == "probable"


def test_digits_are_right_whatever_mpmath_is_set_to():
    solution = algebra.solve("x^2 = 2", digits=1000)[1]
    with mpmath.workdps(1100):
        assert abs(solution["x"] - mpmath.sqrt(2)) <= solution.radius < mpmath.mpf(10) ** -1000


def test_zero_is_exact_and_a_tiny_value_keeps_its_digits():
    (solution,) = algebra.solve(["x + y = 1", "y = 1", "z - y = 1e-200 - 1"])
    assert solution["x"] == 0
    assert solution.text("z") == ("1.0e-200", "0")


def test_conjugates_of_a_surd_never_appear():
    (solution,) = algebra.solve(["x = sqrt(3)", "y = x*sqrt(2) + 2^(1/3)"])
    assert float(solution["y"]) == pytest.approx(6**0.5 + 2 ** (1 / 3))


def test_an_exact_identity_between_cosines_holds():
    assert counts(algebra.solve(["8*x^3 - 6*x - 1", "x = cos(20*deg)"])) == [0, 1, 1, 1]


def test_transcendental_constants_give_true_digits_and_a_note():
    result = algebra.solve(["x^2 = pi*cos(1)"], digits=50)
    with mpmath.workdps(60):
        assert abs(result[1]["x"] - mpmath.sqrt(mpmath.pi * mpmath.cos(1))) < mpmath.mpf(10) ** -50
    assert "eliminant is approximate" in result.notes[0]


@pytest.mark.parametrize("real_only", [False, True])
@pytest.mark.parametrize("sign", [1, -1])
def test_reality_is_that_of_the_true_constants(real_only, sign):
    assert algebra.solve(f"x^2 = {sign}*(pi - 3.14159265358979323847)", real_only=real_only).n_real == 1 - sign
    assert algebra.solve(f"x^2 = {sign}*(pi - 3.14159265358979323846)", real_only=real_only).n_real == 1 + sign
    assert algebra.solve("(z - pi)*(z - I)").n_real == 1


@pytest.mark.parametrize(("nonzero", "expected"), [([], None), (["x"], [(1, 2)]), (["x", "y - 2"], [])])
def test_nonzero_removes_curves_and_points(nonzero, expected):
    equations = ["x*(x - 1)", "x*(y - 2)"]
    if expected is None:
        assert algebra.dimension(equations) == 1
    else:
        assert [(s["x"], s["y"]) for s in algebra.solve(equations, nonzero=nonzero)] == expected


def test_regular_solutions_beside_a_curve():
    with pytest.raises(algebra.InfinitelyManySolutions) as raised:
        algebra.solve(["(x^2 + y^2 - 1)*(x - 3)*(x - 5)^2", "(x^2 + y^2 - 1)*(y - 4)"])
    assert [(s["x"], s["y"]) for s in pickle.loads(pickle.dumps(raised.value)).regular] == [(3, 4)]


@pytest.mark.parametrize(
    ("equations", "expected"),
    [
        (["x + y", "x + (1 + {p})*y - 1"], [0, 1, 1, 1]),  # empty modulo p
        (["x + y", "x + (1 + {p})*y"], [0, 1, 1, 1]),  # a line modulo p
        (["x^2 - 2*x + 1 - {p}", "y - x"], [0, 2, 2, 2]),  # a double root modulo p
        (["x^2 - 1", "y - x", "x*y - 1 - {p}"], [-1, 0, 0, 0]),  # solvable modulo p
    ],
)
def test_an_unlucky_prime_is_found_out(monkeypatch, equations, expected):
    unlucky, honest = [2**31 - 1], table.learning_prime
    monkeypatch.setattr(table, "learning_prime", lambda *a: (unlucky.pop(), 0) if unlucky else honest(*a))
    assert counts(algebra.solve([e.format(p=unlucky[0]) for e in equations], memory=algebra.Memory())) == expected
    assert not unlucky


def test_unlucky_lanes_are_dropped(monkeypatch):
    from algebra.modular import images
    from algebra.modular.primes import SplitPrime

    unlucky, honest = 8388593, images.split_primes

    def primes(*arguments):
        yield SplitPrime(unlucky, (0,))
        yield from (p for p in honest(*arguments) if p.prime != unlucky)

    monkeypatch.setattr(images, "split_primes", primes)
    assert algebra.solve(["x + y", f"x + {1 + unlucky}*y - 1"]).eliminant("y").as_expr() == y - sympy.Rational(
        1, unlucky
    )


def test_a_remembered_trace_is_not_trusted():
    shape = ["x^2 + {}*y - 1", "x*y + {}*x - 2", "x^2 + {}*y + {}"]
    assert algebra.solve([shape[0].format(2), shape[1].format(3), "2*x^2 + 4*y - 2 + x*y + 3*x - 2"]).n_complex == 3
    assert algebra.solve([shape[0].format(2), shape[1].format(3), "2*x^2 + 4*y - 2 + x*y + 3*x - 5"]).n_complex == 0
    assert algebra.solve([shape[0].format(2), shape[1].format(3), "2*x^2 + 4*y - 2 + x*y + 3*x - 2"]).n_complex == 3


def test_the_order_does_not_depend_on_the_seed():
    tables = {str([s.cells() for s in algebra.solve(problems.cyclic(5), seed=seed)]) for seed in range(3)}
    assert len(tables) == 1


def test_results_pickle_and_display():
    first = algebra.solve(["x^2 = sqrt(2)", "x*y = 1"])
    first.eliminant("x")  # sympy's field, which this makes, cannot be pickled
    result = pickle.loads(pickle.dumps(first))
    assert repr(result).startswith("2 solutions, 2 real")
    assert "<table>" in result._repr_html_()
    assert result.eliminant("x").as_expr() == x**2 - sympy.sqrt(2)


def test_names_stay_text_in_html():
    assert "<img" not in algebra.solve([sympy.Symbol("<img src=a>") - 1])._repr_html_()


def test_a_users_own_symbols_come_back():
    t, q = sympy.Symbol("t", real=True), sympy.Function("q")(sympy.Symbol("s"))
    result = algebra.solve([sympy.Eq(t**2, 0.1), sympy.Poly(q - t, q)], [t, q])
    assert result.eliminant("t") == sympy.Poly(t**2 - sympy.Rational(1, 10), t)
    assert result[0][q] == result[0][t]


def test_threads_with_different_precisions_do_not_disturb_each_other():
    def root(digits):
        return algebra.solve([f"x^5 = {digits}", "y^2 = x"], digits=digits).real[0]

    wanted = [5, 400, 20, 300] * 3
    with ThreadPoolExecutor(4) as pool:
        solutions = list(pool.map(root, wanted))
    with mpmath.workdps(450):
        for digits, solution in zip(wanted, solutions):
            assert abs(solution["x"] - mpmath.root(digits, 5)) < mpmath.mpf(10) ** -digits


@pytest.mark.parametrize(
    ("equations", "expected"),
    # Large enough for several Krylov sequences: separated by an unknown, by a linear form, and with double roots.
    [
        (problems.katsura(7), [0, 128, 128, 44]),
        (problems.cyclic(6), [0, 156, 156, 24]),
        ([f"x{k}^2 - {k + 1}" for k in range(7)], [0, 128, 128, 128]),
        ([f"x{k}^2 - {k}*x{k}" for k in range(7)], [0, 128, 64, 64]),
    ],
)
def test_larger_systems(equations, expected):
    assert counts(algebra.solve(equations, real_only=True)) == expected


@pytest.mark.parametrize(
    ("equations", "expected"),
    # msolve 0.10.1 finds fewer distinct and fewer real solutions. These counts are Singular's.
    [
        (["x*y + 8*x*z^2 + 3*z", "7*x^4 - 3*x + 7*y", "3*x^2*y*z - 7*x*z"], [0, 16, 14, 4]),
        (["-6*x*y^2 + 7*y^3", "6*x^3 - 4*x^2 - 2*x*y"], [0, 9, 3, 3]),
        (["-8*x^2 - 9*x*y^3 + 2*x", "-5*x*y - 5*y^4 - 4*y^3"], [0, 8, 6, 4]),
        (["-7*x^2*y + 8*x*y - y^3 - 3*y^2", "-x^3 - 3*x^2 - 7*x*y^2 + 8*x*y"], [0, 9, 6, 4]),
    ],
)
def test_systems_on_which_msolve_loses_solutions(equations, expected):
    assert counts(algebra.solve(equations)) == expected


@pytest.mark.parametrize("degree", [80, 300])
def test_a_large_root_of_a_high_degree_passes_its_check(degree):
    result = algebra.solve(f"x^{degree} = 1.9*x^{degree - 1} + 1")
    assert counts(result) == [0, degree, degree, 2]  # by Descartes' rule, one of each sign
    assert float(result.real[1]["x"]) == pytest.approx(1.9, abs=1e-15)


def test_wilkinsons_polynomial_of_degree_200():
    result = algebra.solve("*".join(f"(x - {k})" for k in range(1, 201)))
    assert [round(float(solution["x"]), 12) for solution in result] == list(range(1, 201))


def test_the_claim_says_just_what_is_proved():
    assert "That none is missing is proved" in repr(algebra.solve(["x^2 + y^2 = 5", "x*y = 2"]))
    platform = mechanisms.example("five-five").forward()
    assert platform.complete == "proved" and "none is missing" not in repr(platform)
    assert "no isolated one is missing is proved; that there is no other rests on random primes" in repr(platform)


def test_traces_stay_in_the_memory_that_was_given(monkeypatch):
    runs, honest = [], table.F4
    monkeypatch.setattr(table, "F4", lambda *given: runs.append(given) or honest(*given))
    memory = algebra.Memory()
    for constant, its_memory, learnt in (2, memory, 1), (3, memory, 0), (3, algebra.Memory(), 1):
        runs.clear()
        algebra.solve(["x^2 + 2*y^2 = 7", f"x*y + y^2 + y = {constant}"], memory=its_memory)
        assert bool(runs) == learnt
