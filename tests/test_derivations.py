"""Derivations with symbols, against the numeric Gröbner route and against geometry."""

import json
import runpy
import time

import numpy as np
import pytest
import sympy
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st

import algebra
import mechanisms
from mechanisms.cli import main
from mechanisms.examples_folder import examples


@pytest.fixture(scope="module")
def general_3_rpr():
    dimensions = {"base": [[0, 0], ["a", 0], ["b", "c"]], "platform": [[0, 0], ["d", 0], ["e", "f"]]}
    return mechanisms.example("3-rpr").derive("symbolic", **dimensions)


@pytest.fixture(scope="module")
def sextic():
    return mechanisms.example("3-rpr").derive(["l1", "l2", "l3"])


def test_the_general_sextic_has_1506_terms(general_3_rpr):
    assert (general_3_rpr.degree, general_3_rpr.n_terms) == (6, 1506)
    assert list(map(str, general_3_rpr.parameters)) == ["l1", "l2", "l3", *"abcdef"]


@settings(max_examples=10)
@given(st.lists(st.integers(1, 999), min_size=9, max_size=9, unique=True))
def test_the_general_sextic_with_numbers_is_the_eliminant(general_3_rpr, values):
    *legs, a, b, c, d, e, f = values
    modes = mechanisms.ThreeRPR([[0, 0], [a, 0], [b, c]], [[0, 0], [d, 0], [e, f]]).forward(legs)
    assert general_3_rpr.at(values) == modes.eliminant("tan(phi/2)")


@pytest.mark.parametrize(
    ("name", "degree"),
    [("3-rpr", 6), ("3-rps", 16), ("2-rtr-rsr", 16), ("3-prs", 16), ("delta", 2), ("five-bar", 2)]
    + [
        pytest.param(*case, marks=pytest.mark.slow) for case in [("3-rrr", 6), ("ups-2rps", 16), ("spherical-3-rrr", 8)]
    ],
)
def test_symbolic_inputs_with_numbers_give_the_eliminant(name, degree):
    mechanism = mechanisms.example(name)
    derivation, modes = mechanism.derive("symbolic"), mechanism.forward()
    assert derivation.degree == degree
    assert derivation.at(mechanism.inputs) == (modes.closure or modes).eliminant(derivation.unknown)


def test_a_serial_arm_may_have_a_symbolic_link():
    arm = mechanisms.Serial([sympy.Symbol("a"), 1], 0, 0, pose=mechanisms.Pose([1, 1], "90*deg"))
    assert arm.derive().degree == 0
    assert arm.derive(a=[1, 1]).polynomial.all_coeffs() == [1, 0]


def test_half_turns_are_not_lost():
    eye, angles = mechanisms.AgileEye(), ["30*deg", "45*deg", "60*deg"]
    derivation = eye.derive()
    assert derivation.degree == 8
    assert derivation.at(angles) == eye.forward(angles).eliminant(derivation.unknown)
    tangent = eye.derive(unknown="tan(q1_2/2)")
    assert tangent.degree == 6 and "infinite" in tangent.notes[0]


def test_shared_values_and_multiple_roots_keep_their_powers():
    mirrored = algebra.derive(["x^2 + y^2 = a", "x = 2*y^2"], "x", ["a"])
    assert [(factor.degree(), power) for factor, power in mirrored.factors] == [(2, 2)]
    assert mirrored.formulas[0].degree == 2
    assert algebra.derive(["y = x^2", "y = 0"], "x").polynomial.as_expr() == sympy.Symbol("x") ** 2
    assert algebra.derive(["x*y = a", "x*y = 1"], "x", ["a"]).degree == 0
    with pytest.raises(algebra.InfinitelyManySolutions):
        algebra.derive(["x*y = a"], "x", ["a"])


def test_each_matrix_has_the_kept_and_dropped_factors_as_its_determinant(sextic):
    assert {"extraneous" in dropped.reason for dropped in sextic.dropped} == {True, False}
    for step in sextic.steps:
        parts = [f.as_expr() for f in step.factors] + [d.factor.as_expr() ** d.power for d in step.dropped]
        assert sympy.cancel(step.matrix.det(method="berkowitz") / sympy.Mul(*parts)).is_Rational


@pytest.mark.parametrize("name", ["3-rpr", "3-rps"])
def test_back_substitution_recovers_a_mode(name):
    mechanism = mechanisms.example(name)
    derivation, mode = mechanism.derive("symbolic"), mechanism.forward().real[0]
    angles = mode.joint_values if name == "3-rps" else {"phi": float(mode["phi"])}
    truth = {f"tan({key}/2)": np.tan(value / 2) for key, value in angles.items()} | dict(zip("xy", mode.position))
    known = dict(zip(derivation.parameters, mechanism.inputs)) | {derivation.unknown: truth[str(derivation.unknown)]}
    assert len(derivation.formulas) == 2
    for formula in derivation.formulas:
        known[formula.unknown] = formula.expression.xreplace(known)
        assert float(known[formula.unknown]) == pytest.approx(truth[str(formula.unknown)], rel=1e-6)


def test_it_degenerates_where_circles_touch():
    r, d = sympy.symbols("r d")
    derivation = algebra.derive(["x^2 + y^2 = 1", "(x - d)^2 + y^2 = r^2"], "y", ["r", "d"])
    touching = d**2 * (d - r - 1) * (d - r + 1) * (d + r - 1) * (d + r + 1)
    assert sympy.cancel(derivation.discriminant().as_expr() / touching).is_Rational
    assert derivation.leading_coefficient.as_expr() == 4 * d**2
    assert "discriminant" in derivation.as_json()


def test_the_hybrid_gives_the_40_of_a_general_platform():
    platform = mechanisms.example("dietmaier")
    derivation = platform.derive(method="hybrid")
    assert derivation.steps[0].size < 40 == derivation.degree
    assert derivation.polynomial.monic() == platform.forward().eliminant("z")


def test_the_hybrid_matrix_has_the_eliminant_as_its_determinant():
    equations = ["x^2 + y*z = 2", "y^2 + x*z = 3", "z^2 + x*y + x = 5"]
    (step,) = algebra.derive(equations, "z", method="hybrid").steps
    basis = sympy.groebner(
        [sympy.sympify(e.replace("=", "-").replace("^", "**")) for e in equations], *sympy.symbols("x y z")
    )
    assert sympy.Poly(step.matrix.det()).monic() == sympy.Poly(basis[-1]).monic()


def test_the_hybrid_interpolates_symbols():
    equations, (a, b, x) = ["x + y + z = a", "x*y + y*z + z*x = b^2", "x*y*z = 1"], sympy.symbols("a b x")
    derivation = algebra.derive(equations, "x", ["a", "b"], method="hybrid")
    assert derivation.polynomial.as_expr().factor() == (x**3 - a * x**2 + b**2 * x - 1) ** 2
    with pytest.raises(algebra.LimitReached):
        algebra.derive(["a*x^2 + y = 1", "y = x"], "x", ["a"], method="hybrid")


@pytest.mark.slow
def test_one_leg_of_a_general_platform_may_be_a_symbol():
    geometry = mechanisms.example("5sps-1ccs").description()
    platform, legs = mechanisms.Stewart(geometry["base"], geometry["platform"]), [5, 4, 6, 4, 7]
    assert platform.derive([*legs, "l"], timeout=300).at(3) == platform.forward([*legs, 3]).eliminant("z")


@pytest.mark.slow
def test_a_step_with_few_terms_but_long_coefficients_obeys_the_timeout():
    start = time.monotonic()
    with pytest.raises(algebra.TimeLimitReached):
        mechanisms.example("3-rps").derive(["l", 0.41, 0.39], "z", method="sylvester", timeout=6)
    assert time.monotonic() - start < 12


def test_a_symbolic_stewart_platform_is_refused_with_advice():
    with pytest.raises(algebra.LimitReached, match="Give numbers"):
        mechanisms.example("dietmaier").derive("symbolic", timeout=30)


def test_the_numpy_function_has_the_modes_as_roots_and_takes_arrays():
    linkage = mechanisms.example("five-bar")
    coefficients = linkage.derive("symbolic").to_numpy()
    expected = sorted(mode.position[1] for mode in linkage.forward().real)
    assert sorted(np.roots(coefficients(*np.radians([120, 45])))) == pytest.approx(expected)
    assert coefficients(np.zeros((4, 1)), np.ones(5)).shape == (4, 5, 3)


def test_names_stay_text():
    names = ["a); import os #", r"$\input{x}<script>", "lambda", "float", "_np"]
    x, symbols = sympy.Symbol("x"), list(map(sympy.Symbol, names))
    derivation = algebra.derive([x**2 - sum(symbols)], x, symbols)
    assert derivation.to_numpy()(1, 2, 3, 4, 5).tolist() == [1, 0, -15]
    assert "import os" not in derivation.numpy_source()
    for text in derivation.to_latex(), derivation._repr_markdown_():
        assert r"\input" not in text and "<script" not in text


def test_the_display_is_short_and_the_export_is_complete():
    derivation = mechanisms.example("3-rps").derive("symbolic")
    assert len(derivation._repr_markdown_()) < 20_000 and "terms}" in derivation._repr_markdown_()
    latex = derivation.to_latex(standalone=True)
    assert r"\cdots" not in latex and latex.count("{") == latex.count("}") and latex.count("$") % 2 == 0
    assert str(max(map(abs, derivation.factors[-1][0].rep.LC().values()))) in latex


@pytest.mark.parametrize(
    ("request_", "place"),
    [
        ({"inputs": ["l1", "l2"]}, "inputs"),
        ({"inputs": ["x", 1, 2]}, "symbols"),
        ({"unknown": "w"}, "unknown"),
        ({"dimensions": {"base[4][1]": "a"}}, "base[4][1]"),
        ({"dimensions": {"base[0][1]": "a"}}, "base[0][1]"),
        ({"method": "newton"}, "method"),
    ],
)
def test_bad_requests_name_their_place(request_, place):
    with pytest.raises(algebra.InputError) as error:
        mechanisms.example("3-rpr").derive(**request_)
    assert error.value.place == place


def test_the_command_prints_and_exports(tmp_path):
    module, paper = tmp_path / "sextic.py", tmp_path / "sextic.tex"
    options = ["--inputs", "l,7,3", "--set", "base[2][1]=a", "--numpy", module, "--latex", paper]
    result = CliRunner().invoke(main, ["derive", str(examples()["3-rpr"]), *options])
    assert result.exit_code == 0 and "Dropped" in result.output
    expected = sorted(np.tan(float(mode["phi"]) / 2) for mode in mechanisms.example("3-rpr").forward())
    assert sorted(np.roots(runpy.run_path(module)["coefficients"](l=5, a=5))) == pytest.approx(expected)
    assert paper.read_text().startswith(r"\documentclass")


def test_the_command_takes_a_plain_system():
    result = CliRunner().invoke(main, ["derive", "-", "--parameters", "r", "--json"], "x^2 + y^2 = r^2\ny = 2*x\n")
    assert json.loads(result.output)["coefficients"] == ["5", "0", "-r^2"]
    assert CliRunner().invoke(main, ["derive", "-", "--unknown", "q"], "x = 1\n").exit_code == 2
