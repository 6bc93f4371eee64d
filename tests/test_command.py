import json
import os
import signal
import subprocess
import sys
import time

import flint
import pytest
from support import DATA, EXAMPLES, counts, run

import algebra
import mechanisms
from benchmarks.problems import katsura

COMMAND = [sys.executable, "-c", "from mechanisms.cli import run; run()"]
STEWART = (EXAMPLES / "five-five.toml").read_text("utf-8")


@pytest.fixture
def file(tmp_path):
    def write(text, name="input.toml"):
        (tmp_path / name).write_bytes(text.encode())
        return tmp_path / name

    return write


def test_the_main_job():
    lines = run("solve", EXAMPLES / "dietmaier.toml").stdout.splitlines()
    assert lines[0] == "40 solutions, 40 real"
    assert lines[42].split()[0] == "39"


def test_json_for_a_mechanism():
    answer = json.loads(run("solve", EXAMPLES / "3-rpr.toml", "--json", "--digits", 50).stdout)
    assert [answer[key] for key in ("format", "dimension", "degree", "n_complex", "n_real")] == [1, 0, 6, 6, 6]
    first = answer["solutions"][0]
    assert first["position"][0].startswith("-4.94902461681") and len(first["position"][0]) >= 50
    assert first["values"]["x"] == [first["position"][0], "0"]
    assert len(first["rotation"]) == len(first["rotation"][0]) == 2


@pytest.mark.parametrize(("text", "dimension"), [("x = 1\nx = 2", -1), ("x^2 = -1", 0), ("x = y", 1)])
def test_every_determined_answer_has_status_0(text, dimension):
    result = run("solve", "-", "--json", input=text)
    assert (result.exit_code, json.loads(result.stdout)["dimension"]) == (0, dimension)


def test_a_file_as_windows_saves_it(file):
    text = "\ufeff" + STEWART.replace("kind", "Kind").replace('"stewart"', '"Stewart"').replace("\n", "\r\n")
    assert run("solve", file(text, "hexapod.txt")).stdout.startswith("40 solutions, 24 real")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("platform =", "platfrom =", "platfrom: unknown key; did you mean platform?"),
        ('"stewart"', '"stuart"', "kind: 'stuart' is not known; did you mean stewart?"),
        ("    [1, 0, 0],\n", "", "base: expected 6 points, one for each leg, found 5"),
        ("1.092", "-1.092", "inputs[1]: a length cannot be negative"),
        ("1.845", "nan", "inputs[2]: expected a finite number"),
        ("1.799", '"2*I"', "base[4][2]: expected a real number"),
        ("1.799", '"open(1)"', "base[4][2], column 1: open is not one of the functions"),
        ("1.799", "1e999999999", "base[4][2]: a number has more than"),
        ("1.799", "sqrt(3)", "line 9"),
        ("1.799", "[" * 5000, "nest too deep"),
        ("inputs =", "# inputs =", "inputs: none were given"),
    ],
    ids=range(11),
)
def test_bad_mechanism_files(file, old, new, message):
    result = run("solve", file(STEWART.replace(old, new)))
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr.splitlines()[-1]


def test_a_missing_file():
    result = run("solve", "no-such-file")
    assert result.exit_code == 2 and "no-such-file" in result.stderr


def test_a_timeout_has_status_3(file):
    result = run("solve", file("\n".join(katsura(11)), "hard.txt"), "--timeout", 0.5)
    assert result.exit_code == 3 and "time limit" in result.stderr


def test_a_timeout_stops_a_long_flint_call_and_the_next_call_works():
    with pytest.raises(algebra.TimeLimitReached):
        algebra.Job(timeout=0.3).call(flint.fmpz.factor, flint.fmpz(2) ** 1277 - 1, long=True)
    assert algebra.Job().call(flint.fmpz.factor, flint.fmpz(6), long=True) == [(2, 1), (3, 1)]


@pytest.mark.slow
@pytest.mark.skipif(os.name != "posix", reason="sends SIGINT")
def test_ctrl_c_stops_the_command(file):
    arguments = [*COMMAND, "solve", file("\n".join(katsura(12)), "hard.txt"), "--progress"]
    with subprocess.Popen(arguments, stderr=subprocess.PIPE) as process:
        shown = b""
        while b"degree" not in shown:
            shown += process.stderr.read1()
        time.sleep(0.2)
        process.send_signal(signal.SIGINT)
        assert process.wait(timeout=60) == 130


def test_help_imports_nothing_slow():
    code = "import sys; from mechanisms.cli import main; main(['--help'], standalone_mode=False); print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert "solve" in modules and not {"sympy", "numba", "numpy"} & set(modules)


@pytest.mark.slow
def test_only_the_first_run_compiles(tmp_path):
    def notice():
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
        arguments = [*COMMAND, "solve", EXAMPLES / "3-rpr.toml"]
        return subprocess.run(arguments, capture_output=True, text=True, check=True, env=environment).stderr

    assert "compiling" in notice()
    assert notice() == ""


def test_examples_are_listed_and_printed():
    assert "dietmaier" in run("examples").stdout
    assert run("solve", "-", input=run("examples", "delta").stdout).stdout.startswith("2 solutions")


def test_inverse():
    result = run("inverse", EXAMPLES / "3-rpr.toml", "--position", "3,4", "--rotation", "90*deg", "--json")
    (mode,) = json.loads(result.stdout)["working_modes"]
    assert list(map(float, mode["inputs"])) == pytest.approx([5, 53**0.5, 1])
    assert run("inverse", EXAMPLES / "serial-6r.toml").stdout.startswith("16 solutions, 16 real")
    assert run("inverse", EXAMPLES / "3-rps.toml", "--position", "0.1,0,0.3").exit_code == 2


@pytest.mark.parametrize(
    "name", ["3-rps.toml", "3-rr.toml", "2-rtr-rsr.toml", "burmester.toml", "serial-6r.toml", "two-link-arm.txt"]
)
def test_results_are_saved_loaded_and_verified(tmp_path, name):
    printed = run("solve", EXAMPLES / name, "--json", "--out", tmp_path / "result.json").stdout
    assert mechanisms.load_result(tmp_path / "result.json").as_json() == json.loads(printed)
    assert run("verify", tmp_path / "result.json").exit_code == 0
    assert os.listdir(tmp_path) == ["result.json"]


def test_coefficients_of_any_size_are_saved(tmp_path):
    result = algebra.solve(["x^2 = 7^20000 + sqrt(2)", "x*y = 1"], digits=5000)
    result.save(tmp_path / "result.json")
    loaded = algebra.load_result(tmp_path / "result.json")
    assert loaded.eliminant("y").rep == result.eliminant("y").rep
    assert loaded[0]["x"] == result[0]["x"]


def test_a_result_of_format_1_still_opens():
    assert counts(mechanisms.load_result(DATA / "result-format-1.json")) == [0, 6, 6, 6]
    assert mechanisms.verify(DATA / "result-format-1.json") == []


def _last_digit(text):
    return text[:-1] + str((int(text[-1]) + 5) % 10)


ALTERATIONS = {
    "count": lambda d: d.update(n_real=4),
    "claim": lambda d: d.update(complete="proved"),
    "digit": lambda d: d["solutions"][1]["position"].__setitem__(0, _last_digit(d["solutions"][1]["position"][0])),
    "multiplicity": lambda d: d["solutions"][0].update(multiplicity=2),
    "dropped": lambda d: (d["solutions"].pop(), d["enclosures"].pop()),
    "duplicate": lambda d: [d[key].__setitem__(0, d[key][1]) for key in ("solutions", "enclosures")],
    "eliminant": lambda d: d["representation"]["eliminant"][0][0].__setitem__(0, "1"),
    "equation": lambda d: d["problem"]["equations"].__setitem__(0, "v2^2 + v3^2 - 2"),
    "inputs": lambda d: d["request"]["inputs"].__setitem__(0, "5.0000001"),
    "geometry": lambda d: d["mechanism"]["base"][1].__setitem__(0, "5.001"),
}


@pytest.mark.parametrize("alteration", ALTERATIONS)
def test_verify_fails_on_an_altered_result(file, alteration):
    stored = json.loads((DATA / "result-format-1.json").read_text())
    ALTERATIONS[alteration](stored)
    assert run("verify", file(json.dumps(stored), "altered.json")).exit_code == 1


@pytest.mark.parametrize("text", ["", "[]", '{"format": 2}', '{"format": 1}'])
def test_verify_refuses_what_is_no_result(file, text):
    assert run("verify", file(text, "other.json")).exit_code == 2


def test_the_input_is_never_overwritten(file):
    path = file(STEWART)
    assert run("solve", path, "--out", path).exit_code == 2
    assert path.read_text("utf-8") == STEWART
