"""The route by paths, and the bounds that prove a count."""

import itertools
import math
import random
import time

import mpmath
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import counts

import algebra
import mechanisms
from algebra.continuation import proved, scaled
from benchmarks import problems
from benchmarks.routes import are_same, outcome, random_system


def followed(equations, **options):
    result = algebra.solve(equations, method="continuation", **{"memory": algebra.Memory(), **options})
    assert result.method == "continuation"
    return result


@settings(max_examples=40)
@given(st.randoms(use_true_random=True))
def test_both_routes_agree(generator):
    equations, names = random_system(generator, 3)
    assert are_same(*(outcome(equations, names, method=method) for method in ("groebner", "continuation")))


@pytest.mark.parametrize(
    ("name", "expected"),
    [("katsura-8", (256, 84)), ("cyclic-6", (156, 24)), ("eco-9", (128, 16)), ("cyclic-5", (70, 10))],
)
def test_standard_systems_have_msolves_counts(name, expected):
    result = followed(problems.standard_system(name, None), real_only=True)
    assert (result.n_complex, result.n_real) == expected and len(result) == result.n_real


def test_auto_eliminates_what_is_quick_and_follows_paths_for_the_rest():
    assert {mechanisms.example(name).solve().method for name in ("dietmaier", "3-rps", "3-rrr")} == {"groebner"}
    assert algebra.solve(problems.katsura(8), real_only=True).method == "continuation"
    assert mechanisms.example("6-rss").solve().method == "continuation"


def test_order_digits_zeros_and_eliminants_do_not_depend_on_the_route():
    exact, paths = algebra.solve(problems.katsura(4), method="groebner"), followed(problems.katsura(4))
    assert [s.as_json()["values"] for s in paths] == [s.as_json()["values"] for s in exact]
    assert paths.representation is None and paths.eliminant("u1") == exact.eliminant("u1")


@pytest.mark.parametrize("digits", [5, 30, 38, 200])
def test_the_radius_holds_the_true_solution(digits):
    result = followed(["x^3 = 2*y", "y^2 = 3e10"], digits=digits)
    with mpmath.workdps(digits + 60):
        for solution in result:
            y = mpmath.sqrt(3 * 10**10) * mpmath.sign(solution["y"].real)
            assert min(abs(solution["x"] - mpmath.root(2 * y, 3, k)) for k in range(3)) <= solution.radius * math.sqrt(
                2
            )
            assert solution.radius < mpmath.mpf(10) ** -digits


def test_a_tiny_value_is_not_taken_for_zero():
    values = {s["y"] for s in followed(["x^2 = 1", "y = (x - 1)*1e-60"])}
    assert sorted(map(float, values)) == [-2e-60, 0]


@pytest.mark.parametrize(
    ("equations", "nonzero", "expected"),
    [
        (["x^2 + I*y = 1 + 2*I", "x*y = 2"], [], [0, 3, 3, 1]),
        (["x^2 + y^2 = 5", "x*y = 2", "(x - 1)*(y - 1)"], [], [0, 2, 2, 2]),
        (["x^2 + y^2 = 5", "x*y = 2"], ["x - 1"], [0, 3, 3, 3]),
        (["x*(y - 1)", "x*(x^2 + y - 5)"], ["x"], [0, 2, 2, 2]),
        (["sqrt(x + y) = x - 2", "y = 0"], [], [0, 1, 1, 1]),
        (["x^2 + 1e-20", "y = x + 1"], [], [0, 2, 2, 0]),
    ],
)
def test_complex_coefficients_surplus_equations_and_conditions(equations, nonzero, expected):
    assert counts(followed(equations, nonzero=nonzero)) == expected


@pytest.mark.parametrize(
    ("equations", "expected"),
    [
        (["x^2*(x - 1)", "y = x"], [0, 3, 2, 2]),
        (["x*y = 1", "x*y = 2"], [-1, 0, 0, 0]),
        (["(x - 1)*(x - 1 - 1e-40)", "y = x"], [0, 2, 2, 2]),
        (["1e400*x^2 + x = 1e-400", "y^2 + y = 1e200*x"], [0, 4, 4, 4]),
    ],
)
def test_what_paths_cannot_settle_is_eliminated(equations, expected):
    assert counts(algebra.solve(equations, method="continuation")) == expected


def test_a_curve_beside_isolated_solutions_is_not_overlooked():
    with pytest.raises(algebra.InfinitelyManySolutions):
        algebra.solve(["x*(x - 1)", "x*(y - 2)"], method="continuation")


def test_a_part_is_never_listed_as_the_whole(monkeypatch):
    honest = scaled.Homotopy.follow

    def losing(*given):
        ends = honest(*given)
        ends[np.abs(scaled.leading(ends)[:, 0] - 1) < 0.6] = np.nan
        return ends

    monkeypatch.setattr(scaled.Homotopy, "follow", losing)
    result = algebra.solve(["x^4 = 1", "y^2 = x + 2"], method="continuation", memory=algebra.Memory())
    assert result.method == "groebner" and result.n_complex == 8


def test_a_point_counts_once_however_often_it_is_found_and_a_wrong_one_never():
    system = algebra.parse_system("x^2 + 1\ny^3 - y")
    found = proved.Proved(scaled.Scaled(system, ()), algebra.Job(0))
    points = [[1j, 1], [1j + 1e-9, 1], [-1j, 1 + 1e-7], [0, 1], [np.nan, 0], [1j, 3**-0.5]]
    found.add(scaled.as_kind(np.array(points), scaled.DOUBLE))
    found.insist()
    assert len(found) == 2


def test_a_remembered_member_needs_one_path_for_each_solution(monkeypatch):
    memory, paths, honest = algebra.Memory(), [], scaled.Homotopy.follow
    first = followed(problems.random_cyclic(random.Random(1), 5), memory=memory)
    monkeypatch.setattr(scaled.Homotopy, "follow", lambda *given: paths.append(len(given[1])) or honest(*given))
    second = followed(problems.random_cyclic(random.Random(2), 5), memory=memory, seed=1)
    assert first.n_complex == second.n_complex == 70 and 70 in paths and sum(paths) < 120


def test_the_answer_depends_on_neither_workers_nor_memory():
    memory = algebra.Memory()
    results = [followed(problems.eco(7), seed=4, workers=workers, memory=memory).as_json() for workers in (1, 2, 1)]
    assert results[0] == results[1] == results[2]


def test_a_timeout_stops_the_paths_and_progress_counts_them():
    stages, start = [], (followed(problems.katsura(3)), time.monotonic())[1]
    with pytest.raises(algebra.TimeLimitReached):
        algebra.solve(problems.katsura(16), method="continuation", timeout=1, progress=stages.append)
    assert time.monotonic() - start < 5 and any("of 65536 solutions" in stage for stage in stages)


def test_a_game_reaches_the_number_of_derangements():
    result = algebra.solve(problems.game(random.Random(0), 5))
    deranged = sum(all(k != x for k, x in enumerate(order)) for order in itertools.permutations(range(5)))
    assert result.n_complex == deranged and result.complete == "proved" and "isolated" in repr(result)


@pytest.mark.parametrize(
    "name",
    ["3-rpr", "3-rrr", "3-rps", "3-prs", "ups-2rps", "roof-support", "delta", "five-bar", "ss-dyad", "stephenson"],
)
def test_the_counts_of_these_mechanisms_follow_from_their_degrees(name):
    assert mechanisms.example(name).solve().complete == "proved"


@settings(max_examples=60)
@given(st.randoms(use_true_random=True))
def test_no_bound_is_below_the_count(generator):
    def term():
        return "*".join([str(generator.randint(-2, 2)), *generator.choices("1abcd", k=2)])

    shapes = ["a^2 + b^2", "c^2 + d^2", "a*c + b*d", "a*d - b*c", "a^2 + b^2 + c^2 + d^2", "a*b", "0"]
    equations = [f"{generator.choice(shapes)} + {term()} + {generator.randint(1, 9)}*{x} - 1" for x in "abcd"]
    result = outcome(equations, "abcd".replace("", " ").split())
    if not isinstance(result, int):
        assert result.degree <= (algebra.results.bounds.Bounds(result.system).least or math.inf)


@pytest.mark.parametrize(
    ("name", "low", "high"), [("hexapod", 2.1, 2.4), ("6-rss", 0.1, 0.3), ("roof-support", 1.5, 1.9)]
)
def test_rows_with_equal_inputs_are_settled_in_floating_point(name, low, high):
    machine = mechanisms.example(name)
    rows = np.linspace(low, high, 4)[:, None].repeat(6, axis=1)
    bulk, modes = machine.forward_many(rows), machine.forward(rows[1])
    assert not bulk.routes["exact"] and bulk.n_complex[1] == modes.n_complex
    assert np.allclose(bulk.positions(1), [mode.position for mode in modes.real])


@pytest.mark.slow
def test_more_solutions_than_elimination_allows():
    result = algebra.solve(problems.katsura(13), real_only=True)
    assert result.n_complex == 2**13 and result.complete == "proved"
