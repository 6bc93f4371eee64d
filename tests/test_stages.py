import dataclasses
import json
import random

import mpmath
import numpy as np
import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st

import algebra
import mechanisms
from algebra.input.systems import build_system, declared, equations_of
from algebra.results.evidence import UNPROVED_ZEROS, Proof


def drawing(dyads, shape, seed=1):
    """A strip of triangles, or four-bars in a row with ternary rockers, and its points."""
    bodies = {"ground": ["A", "D"], "crank": ["A", "B"]}
    older, newer = "D", "B"
    for k in range(dyads):
        bodies |= {f"u{k}": [newer, f"P{k}"], f"v{k}": [older, f"P{k}"]}
        older, newer = (newer, f"P{k}") if shape == "strip" else (f"G{k}", f"Q{k}")
        if shape != "strip" and k + 1 < dyads:
            bodies["ground"].append(older)
            bodies[f"v{k}"].append(newer)
    names = dict.fromkeys(name for body in bodies.values() for name in body)
    numbers = iter(random.Random(seed).sample(range(1, 1000), 2 * len(names)))
    points = {name: [next(numbers) / 100, next(numbers) / 100] for name in names}
    return mechanisms.Linkage(bodies, {"A": {"driven": True}}, "planar", points=points), points


def staged(*stages):
    """Each stage is its unknowns, followed by its equations."""
    equations = equations_of([equation for _, *own in stages for equation in own], "equation")
    unknowns = declared([name for names, *_ in stages for name in names.split()], "unknowns", equations)
    system = build_system(equations, unknowns, algebra.Job(0), [])
    rest = iter(system.unknowns)
    return dataclasses.replace(system, stages=tuple(tuple(next(rest) for _ in own.split()) for own, *_ in stages))


def solved_both_ways(system, **options):
    found, expected = (algebra.solve(s, **options) for s in (system, dataclasses.replace(system, stages=())))
    assert (found.summary(), len(found)) == (expected.summary(), len(expected))
    with mpmath.workdps(2 * found.digits):
        for one, other in zip(found, expected):
            assert (one.is_real, one.multiplicity) == (other.is_real, other.multiplicity)
            assert one.balls.keys() == other.balls.keys()
            for name, ball in one.balls.items():
                assert ball.overlaps(other.balls[name])
                assert abs(one[name] - other[name]) <= mpmath.mpf(10) ** -found.digits * min(abs(other[name]), 1)
    return found


@settings(max_examples=12, deadline=None)
@given(st.integers(2, 3), st.sampled_from(["strip", "row"]), st.integers(0, 999), st.sampled_from(["90*deg", 0.5]))
def test_stages_agree_with_elimination(dyads, shape, seed, angle):
    result = solved_both_ways(drawing(dyads, shape, seed)[0].system([angle]))
    assert (result.n_complex, result.evidence.proof, result.complete) == (2**dyads, Proof.STAGES, "proved")


@settings(max_examples=40, deadline=None)
@given(st.lists(st.integers(-2, 2), min_size=6, max_size=6), st.booleans())
def test_small_coefficients_which_are_often_singular(c, real_only):
    first = "x", f"x^2 + ({c[0]})*x + ({c[1]})"
    second = "y z", f"y + (x + ({c[2]}))*z + ({c[3]})", f"y^2 + z^2 + ({c[4]})*x*y + ({c[5]})"
    system = staged(first, second)
    if algebra.dimension(system) <= 0:
        solved_both_ways(system, real_only=real_only)


@pytest.mark.parametrize(
    "stages",
    [
        [("x", "x^3 - 2*x - 7"), ("y", "y^2 - x - 1")],
        [("x", "(x - 3)^2*(x^2 + 1)"), ("y", "y^2 - x"), ("z", "x*z - y - 1")],
        [("x", "x^2 - sqrt(2)"), ("u v w", "u + v + w - x", "u - 2*w + x*v - 5", "u^2 + v*w - 7")],
        [("x", "x^2 - 2"), ("y", "y^2 - (x^2 - 2) - 10^(-90)")],
        [("x", "x^2 - 2"), ("y", "y - (x^2 - 2) - 10^(-90)")],
    ],
    ids=["head", "multiple head", "three unknowns", "nearly dead", "tiny value"],
)
def test_other_structures(stages):
    assert solved_both_ways(staged(*stages), digits=40).evidence.proof is Proof.STAGES


@pytest.mark.parametrize(
    ("stages", "multiplicities"),
    [
        ([("x", "x^2 - 9"), ("u v", "u^2 + v^2 - 1", "(u - x)^2 + v^2 - 4")], [2, 2]),
        ([("x", "x^2 - x"), ("u v", "u^2 + v^2 - 1", "(u - x)^2 + v^2 - 2")], [1, 1]),
        ([("x", "x^2 - 2"), ("y", "(x^2 - 2)*y^2 + y - 1")], [1, 1]),
        ([("x", "x^2 - 2"), ("y", "y - x^2 + 2")], [1, 1]),
        ([("x", "x^2 - y"), ("y", "y^2 - x - 3")], [1] * 4),
        ([("x", "x^2 - I"), ("y", "y^2 - x")], [1] * 4),
    ],
    ids=["dead point", "coincident pivots", "degree drops", "exact zero", "wrong hint", "complex constant"],
)
def test_what_balls_cannot_prove_is_left_to_elimination(stages, multiplicities):
    result = solved_both_ways(staged(*stages))
    assert result.evidence.proof is not Proof.STAGES
    assert [solution.multiplicity for solution in result] == multiplicities


def test_shown_angles():
    linkage = drawing(2, "row")[0]
    system = linkage.formulation(["90*deg"], linkage.passive_joint("G0")).system
    assert "G0" in solved_both_ways(system).unknowns


def test_zeros_among_many_solutions_are_noted():
    roots = [(f"x{k}", f"x{k}^2 - {k + 2}") for k in range(7)]
    result = algebra.solve(staged(*roots, ("y", "y - x0^2 + 2")))
    assert (result.n_real, result.remarks) == (128, (UNPROVED_ZEROS,))
    assert all(solution["y"] == 0 for solution in result)


def test_limits_hold():
    system = staged(*((f"x{k}", f"x{k}^2 + {k + 2}") for k in range(40)))
    with pytest.raises(algebra.TimeLimitReached):
        algebra.solve(system, timeout=0.01)
    with pytest.raises(algebra.LimitReached, match="more than 5000"):
        algebra.solve(system)


@pytest.mark.parametrize("shape", ["strip", "row"])
def test_the_drawing_is_among_the_modes_of_ten_dyads(shape):
    linkage, points = drawing(10, shape)
    modes = linkage.forward([0], timeout=60)
    assert (modes.n_complex, modes.complete) == (1024, "proved")
    drawn = [points[name[:-2]]["xy".index(name[-1])] for name in modes.unknowns]
    assert sum(np.allclose([float(x) for x in mode.values()], drawn) for mode in modes.real) == 1


@pytest.mark.parametrize("angle", ["90*deg", "40*deg", 0.5])
@pytest.mark.parametrize("with_eliminant", [False, True])
def test_saved_results_verify(tmp_path, angle, with_eliminant):
    linkage, path = drawing(2, "row")[0], tmp_path / "result.json"
    for result in linkage.forward([angle]), algebra.solve(linkage.system([angle]), real_only=True):
        if with_eliminant:
            assert sympy.degree(result.eliminant("P1_x")) == 4
        result.save(path)
        assert ("representation" in json.loads(path.read_text())) == (with_eliminant and angle != 0.5)
        assert mechanisms.verify(path) == []
        assert algebra.load_result(path).eliminant("P1_x") == result.eliminant("P1_x")


def test_a_missing_solution_is_found_without_a_representation(tmp_path):
    result = algebra.solve(staged(("x", "x^2 - 2"), ("y", "y^2 - x - 3")))
    dataclasses.replace(result, listed=result.listed[1:], n_complex=3, degree=3).save(tmp_path / "result.json")
    assert mechanisms.verify(tmp_path / "result.json")
