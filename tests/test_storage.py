import copy
import dataclasses
import json
import os
import re
import sys

import flint
import numpy as np
import pytest
import sympy  # noqa: F401
from support import DATA, EXAMPLES, counts, in_a_new_process, run

import algebra
import mechanisms

FORMAT_1 = DATA / "format-1"


@pytest.fixture
def faults(tmp_path):
    def verify(stored):
        (tmp_path / "altered.json").write_text(json.dumps(stored))
        return mechanisms.verify(tmp_path / "altered.json", workers=1)

    return verify


def stored(name):
    return json.loads((FORMAT_1 / f"{name}.json").read_text())


@pytest.mark.parametrize(
    "name", ["3-rps.toml", "3-rr.toml", "2-rtr-rsr.toml", "burmester.toml", "serial-6r.toml", "two-link-arm.txt"]
)
def test_results_are_saved_loaded_and_verified(tmp_path, name):
    printed = run("solve", EXAMPLES / name, "--json", "--out", tmp_path / "result.json").stdout
    assert mechanisms.load_result(tmp_path / "result.json").as_json() == json.loads(printed)
    assert run("verify", tmp_path / "result.json").exit_code == 0
    assert os.listdir(tmp_path) == ["result.json"]


@pytest.mark.slow
def test_coefficients_of_any_size_are_saved(tmp_path):
    result = algebra.solve(["x^2 = 7^20000 + sqrt(2)", "x*y = 1"], digits=5000)
    result.save(tmp_path / "result.json")
    loaded = algebra.load_result(tmp_path / "result.json")
    assert loaded.eliminant("y").rep == result.eliminant("y").rep
    assert loaded[0]["x"] == result[0]["x"]


@pytest.mark.parametrize(
    ("equations", "options"),
    [
        (["sqrt(x) = x - 2"], {}),
        (["sin(2*a) = sin(a)"], {}),
        (["(x - pi)^2"], {}),
        (["x = 1", "x = 2"], {}),
        (["x^5 - 3*x + 1"], {"real_only": True, "digits": 5}),
        (["x^2 + y^2 = 5", "x*y = 2"], {"method": "sylvester"}),
        (["x^2 + y^2 = 5", "x*y = 1 + x"], {"method": "continuation"}),
        (["x^2 + y^2 = 5", "x*y = 7"], {"method": "continuation", "real_only": True}),
        (["sqrt(x) = x - pi"], {}),
        (["x^2 = I", "y^3 = cos(20*deg)*x"], {}),
        (["x*(x - 1)*(x - sqrt(2))"], {"nonzero": ["x - sqrt(2)"]}),
        (["(x - 1 - 1e-70*y)^1", "y^2 = 1"], {}),
    ],
)
def test_true_results_of_every_kind_verify(faults, equations, options):
    assert faults(algebra.solve(equations, **options).as_stored()) == []


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("3-rpr", [0, 6, 6, 6]),
        ("3-rr", [0, 1, 1, 1]),
        ("multiple", [0, 8, 6, 2]),
        ("nearby", [0, 2, 2, 2]),
        ("short-arm", [0, 1, 1, 1]),
    ],
)
def test_results_of_format_1_open_and_verify(name, expected):
    assert counts(mechanisms.load_result(FORMAT_1 / f"{name}.json")) == expected
    assert mechanisms.verify(FORMAT_1 / f"{name}.json") == []


def test_a_dataset_of_format_1_opens_and_holds_the_truth():
    dataset = mechanisms.open_dataset(FORMAT_1 / "dataset")
    assert len(dataset) == 6 and dataset.is_complete
    for row in dataset:
        assert np.allclose(row.poses, [mode.matrix for mode in dataset.mechanism.forward(row.inputs).real], atol=1e-9)
    assert mechanisms.score(dataset.mechanism.forward, dataset).mode_recall == 1


def test_a_result_without_a_representation_computes_one_when_asked(faults):
    result = algebra.solve(["x^2 + y^2 = 5", "x*y = 2"])
    assert str(dataclasses.replace(result, representation=None).eliminant("x").as_expr()) == "x**4 - 5*x**2 + 4"
    assert faults(dataclasses.replace(result, representation=None).as_stored()) == []


def fields(value, path=()):
    """Every field, but of a list only the last entry's."""
    yield path, value
    entries = (
        value.items() if isinstance(value, dict) else list(enumerate(value))[-1:] if isinstance(value, list) else ()
    )
    for key, entry in entries:
        yield from fields(entry, (*path, key))


def altered(original, path, change):
    holder = changed = copy.deepcopy(original)
    for key in path[:-1]:
        holder = holder[key]
    change(holder, path[-1])
    return changed


def another(value):
    if isinstance(value, str):
        return (
            re.sub(r"\d(?=\D*$)", lambda digit: str((int(digit[0]) + 5) % 10), value)
            if re.search(r"\d", value)
            else value + "x"
        )
    return not value if isinstance(value, bool) else 6 if value is None else value + 3


# What a file may say differently and still be true, and the record of how it was made.
NO_CLAIM = re.compile(
    r"seed|solutions \d residual|mechanism inputs \d|representation nearby_bits|enclosures .* [02]"
    r"|enclosures .* [01] [13]|problem outputs r(12|21) 1"
)


@pytest.mark.parametrize("name", ["3-rpr", "3-rr", "multiple", "nearby"])
def test_a_change_to_any_field_is_found(faults, name):
    original, tried = stored(name), 0
    for path, value in fields(original):
        place = " ".join(map(str, path))
        is_label = "mechanism" not in original and place.startswith("problem unknowns")
        if isinstance(value, dict | list) or NO_CLAIM.fullmatch(place) or is_label:
            continue
        tried += 1
        try:
            assert faults(altered(original, path, lambda holder, key: holder.__setitem__(key, another(holder[key])))), (
                place
            )
        except algebra.InputError as error:
            assert "altered.json" in str(error)
    assert tried > 20


@pytest.mark.parametrize("name", ["3-rr", "multiple"])
def test_a_key_that_is_missing_added_or_of_another_shape_is_an_error_or_a_fault(faults, name):
    original = stored(name)
    changes = {
        "missing": dict.pop,
        "added": lambda holder, key: holder.update(extra=holder[key]),
        "shape": lambda holder, key: holder.update({key: [] if isinstance(holder[key], dict) else {"a": 1}}),
    }
    for path, _ in fields(original):
        if path and isinstance(path[-1], str) and path != ("mechanism", "inputs"):
            for kind, change in changes.items():
                try:
                    assert faults(altered(original, path, change)), (kind, path)
                except algebra.InputError as error:
                    assert "altered.json" in str(error)


def _forged_bound(file):
    file["complete"], file["problem"]["bound"] = "proved", file["degree"]


def _dropped_root(file):
    """x^2 = 1 is said to have the double root 1."""
    double = algebra.solve("(x - 1)^2").as_stored()
    file.update(double, problem=file["problem"])


def _doubled_in_a_wider_ball(file):
    wrong = algebra.solve("3*x = 2e-40").as_stored()
    file["solutions"] = wrong["solutions"]
    file["enclosures"][0]["x"][0] = [*wrong["enclosures"][0]["x"][0][:2], "1", "-120"]
    file["solutions"][0]["radius"] = algebra.from_stored(file).as_json()["solutions"][0]["radius"]


def _without_radius(file):
    for solution, balls in zip(file["solutions"], file["enclosures"]):
        solution["radius"] = "0.0"
        for part in (part for ball in balls.values() for part in ball):
            part[2:] = "0", "0"


def _moved_ball(file):
    """Beyond the printed digits, but outside the radius."""
    middle = file["enclosures"][0]["x"][0]
    middle[0] = str(int(middle[0]) + (int(middle[0]) >> 115))


def _swapped(file):
    for key in "solutions", "enclosures":
        file[key].reverse()


def _another_representation(equations):
    return lambda file: file.update(representation=algebra.solve(equations).as_stored()["representation"])


FORGERIES = {
    "bound": (["x*y = 1", "x*y + x = 3"], _forged_bound, "does not follow from the problem"),
    "representation": (["x^2 = 2"], _another_representation(["x^2 = 3"]), "representation"),
    "nearby representation": (
        "nearby",
        lambda file: file["representation"]["eliminant"][0][0].__setitem__(0, "1"),
        "representation",
    ),
    "nearby caveat": ("nearby", lambda file: file.update(notes=[], remarks=[]), "note is missing"),
    "weaker claim": (
        ["x^2 = 2"],
        lambda file: [file.update(complete="probable"), file["evidence"].update(bound="none")],
        "other evidence",
    ),
    "lost path": (
        ["x^2 = pi", "y^2 = x"],
        lambda file: [file[key].pop() for key in ("solutions", "enclosures")],
        "listed",
    ),
    "weights": (["(x - 1)^2*(x - 2)"], _another_representation(["(x - 1)*(x - 2)^2"]), "representation"),
    "root": (["x^2 = 1"], _dropped_root, "n_complex"),
    "part": (
        ["x^2 = 1"],
        lambda file: file["representation"].update(algebra.solve("x = 1").as_stored()["representation"], degree=2),
        "representation",
    ),
    "tiny value": (["3*x = 1e-40"], _doubled_in_a_wider_ball, "too wide"),
    "radius": (["x^2 = 2"], _without_radius, "is no solution"),
    "ball": (["x^2 = 2"], _moved_ball, "is no solution"),
    "order": (["x^2 = 2"], _swapped, "out of order"),
    "residual": (["x^2 = 2"], lambda file: file["solutions"][0].update(residual="0.001"), "residual"),
    "caveat": (["x^2 = pi"], lambda file: file.update(notes=[], remarks=[]), "note is missing"),
    "mechanism's bound": ("3-rpr", _forged_bound, "other evidence"),
    "mismatch": ("3-rr", lambda file: file["solutions"][0].update(mismatch="0.0"), "mismatch"),
    "equations": (
        "3-rpr",
        lambda file: file["problem"].update(equations=["0", *file["problem"]["equations"][1:]]),
        "stored equations",
    ),
    "dropped": (
        "3-rpr",
        lambda file: (file["solutions"].pop(), file["enclosures"].pop(), file.update(n_real=5)),
        "n_real",
    ),
    "duplicate": (
        "3-rpr",
        lambda file: [file[key].__setitem__(0, file[key][1]) for key in ("solutions", "enclosures")],
        "twice",
    ),
}


@pytest.mark.parametrize("forgery", FORGERIES)
def test_a_consistent_forgery_has_status_1(tmp_path, forgery):
    problem, forge, fault = FORGERIES[forgery]
    file = stored(problem) if isinstance(problem, str) else algebra.solve(problem).as_stored()
    forge(file)
    (tmp_path / "forged.json").write_text(json.dumps(file))
    result = run("verify", tmp_path / "forged.json")
    assert result.exit_code == 1 and fault in result.stdout


@pytest.mark.parametrize("text", ["", "[]", '{"format": 2}', '{"format": 1}'])
def test_verify_refuses_what_is_no_result(tmp_path, text):
    (tmp_path / "other.json").write_text(text)
    assert run("verify", tmp_path / "other.json").exit_code == 2


@pytest.mark.parametrize(
    "printed",
    [
        'algebra.solve("7^6000*x^2 = 3").eliminant("x")',
        'sympy.latex(algebra.solve("7^6000*x = sqrt(2)").eliminant("x").as_expr())',
        'algebra.groebner(["7^6000*x = 3"])',
        'algebra.resultant("x - 7^3000", "x^2 - y", "x")',
        'algebra.eliminate(["x - 7^3000*a", "x^2 - y"], ["x"], ["a"])',
        'algebra.derive(["x = 7^3000*y", "y^2 = a"], "x", ["a"]).report(None)',
        'algebra.derive(["x = 7^3000*y", "y^2 = a"], "x", ["a"]).to_latex()',
    ],
    ids=range(7),
)
def test_numbers_of_thousands_of_digits_print(printed):
    before = sys.get_int_max_str_digits()
    sys.set_int_max_str_digits(4300)
    try:
        assert str(flint.fmpz(7) ** 6000) in str(eval(printed))
    finally:
        sys.set_int_max_str_digits(before)


def test_a_short_report_rounds_a_long_number():
    code = "import algebra; print(algebra.derive(['x = 7^3000*y', 'y^2 = a'], 'x', ['a']).report())"
    assert "3.8747...e5070" in in_a_new_process(code)  # 6000 log10(7) = 5070.58824
