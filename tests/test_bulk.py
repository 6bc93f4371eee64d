import csv
import dataclasses
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow.parquet
import pytest
import sympy
from hypothesis import given
from hypothesis import strategies as st
from support import EXAMPLES, assert_same_points, data, run

import algebra
import mechanisms
from algebra.homotopy.arithmetic import DOUBLE, DOUBLE_DOUBLE
from algebra.homotopy.numerics import Numerics
from algebra.homotopy.parameters import decimals_of

CASES = data("mechanisms")
RPR = mechanisms.example("3-rpr")
FOLD = mechanisms.from_description(CASES["3-rpr-fold"]["mechanism"])


def near(mechanism, count, decimals=3):
    inputs = np.array(mechanism.inputs, dtype=float)
    return (inputs * np.random.default_rng(0).uniform(0.9, 1.1, (count, len(inputs)))).round(decimals)


@pytest.mark.parametrize(
    "name", [n for n in CASES if "sqrt" not in str(CASES[n]["mechanism"]["inputs"]) and "fold-" not in n]
)
def test_rows_agree_with_msolve(name):
    mechanism, (dimension, degree, n_complex, n_real) = (
        mechanisms.from_description(CASES[name]["mechanism"]),
        CASES[name]["counts"],
    )
    bulk = mechanism.forward_many([np.array(mechanism.inputs, dtype=float)], workers=1)
    status = (
        "self-motion" if dimension > 0 else "empty" if dimension else "regular" if degree == n_complex else "singular"
    )
    assert bulk.status.tolist() == [status]
    if dimension <= 0:
        assert (bulk.n_complex[0], bulk.n_real[0]) == (n_complex, n_real)
        poses = [[*position, *rotation.ravel()] for position, rotation in zip(bulk.positions(0), bulk.rotations(0))]
        assert_same_points(poses, CASES[name]["poses"], 1e-9)


FLOATING = [
    "five-five",
    "roof-support",
    "3-rps",
    "3-prs",
    "ups-2rps",
    "delta",
    "agile-eye",
    "3-rrr",
    "five-bar",
    "2-rtr-rsr",
]


@pytest.mark.parametrize("name", [*FLOATING, "rru"])
def test_rows_agree_with_the_exact_route(name):
    mechanism = mechanisms.example(name)
    rows = near(mechanism, 20 if name in FLOATING else 2, 4)
    bulk, modes = mechanism.forward_many(rows, workers=1), mechanism.forward(rows[-1], real_only=True)
    assert bulk.routes["exact"] == (0 if name in FLOATING else 2)
    assert (bulk.n_complex[-1], bulk.n_real[-1]) == (modes.n_complex, modes.n_real)
    for k, mode in enumerate(modes.real):
        error = max(
            np.abs(bulk.positions(-1)[k] - mode.position).max(), np.abs(bulk.rotations(-1)[k] - mode.rotation).max()
        )
        assert error <= bulk.radii(-1)[k] < 1e-7
        assert bulk.singularity_distances(-1)[k] == pytest.approx(mode.singularity_distance)


def test_redundant_rows_are_judged_as_single_ones_are():
    robot = mechanisms.example("3-rr")
    rows = (np.array(robot.inputs, dtype=float) + np.random.default_rng(0).normal(0, 0.005, (8, 3))).round(4)
    bulk, singles = robot.forward_many(rows), [robot.forward(row) for row in rows]
    assert bulk.routes["exact"] == 0 and set(bulk.n_real) == {0, 1}
    assert bulk.n_real.tolist() == [modes.n_real for modes in singles]
    assert bulk.all_positions == pytest.approx(np.array([mode.position for modes in singles for mode in modes]))


def test_a_built_machine_needs_no_exact_solve():
    nasa = mechanisms.from_description(CASES["stewart-nasa"]["mechanism"])
    bulk = nasa.forward_many(near(nasa, 30))
    assert bulk.routes["exact"] == 0 and (bulk.n_complex == 36).all()


def test_no_tolerance_decides_a_count_near_a_fold():
    offsets = [sign * 10.0**-power for power in range(3, 16) for sign in (1, -1)]
    bulk = FOLD.forward_many([[5 + offset, 13, 2] for offset in [*offsets, 0]])
    assert bulk.n_real.tolist() == [2, 0] * 13 + [1]
    assert bulk.status.tolist() == ["regular"] * 26 + ["singular"]


def test_special_rows_never_stop_the_batch():
    congruent = mechanisms.ThreeRPR([[0, 0], [3, 0], [1, 2]], [[0, 0], [3, 0], [1, 2]])
    bulk = congruent.forward_many([[1, 1, 1], [np.nan, 1, 1], [-1, 1, 1], [1, 1.5, 1.2]])
    assert bulk.status.tolist() == ["self-motion", "invalid", "invalid", "regular"]
    assert bulk.n_real[:3].tolist() == [-1] * 3 and bulk.positions(0).shape == (0, 2)
    assert len(congruent.forward_many(np.empty((0, 3)))) == 0


@pytest.mark.slow
def test_a_curve_beside_a_general_count_of_zero_is_noticed():
    platform = mechanisms.from_description(CASES["stewart-griffis-duffy"]["mechanism"])
    # The first row is the pose in which both frames coincide; this design moves wherever it assembles.
    bulk = platform.forward_many([[0, 1, 1, 0, 1, 1], [0, 1, 1, 0, 1, 1.001]])
    assert bulk.status.tolist() == ["self-motion", "empty"]


def test_the_answer_does_not_depend_on_chunks_or_workers():
    rows = near(RPR, 300, 1)
    whole = RPR.forward_many(rows, workers=1)
    for other in RPR.forward_many(rows, workers=2, chunk=7), RPR.forward_many(rows[::-1]).take(np.arange(300)[::-1]):
        for field in dataclasses.fields(whole)[1:]:
            np.testing.assert_array_equal(getattr(other, field.name), getattr(whole, field.name))


@pytest.mark.parametrize("inputs", [[1, 2, 3], [[1, 2]], [["a", 1, 2]], [[1j, 1, 1]]])
def test_bad_arrays(inputs):
    with pytest.raises(algebra.InputError, match="inputs"):
        RPR.forward_many(inputs)


@given(st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=1, max_size=5))
def test_a_float_means_its_shortest_decimal(values):
    mantissas, exponents = decimals_of(np.array([values]))
    assert [Decimal(int(m)).scaleb(int(e)) for m, e in zip(mantissas[0], exponents[0])] == [
        Decimal(repr(v)) for v in values
    ]


def square_root_family():
    x, a = sympy.symbols("x a")
    return algebra.model([x], lambda scope: algebra.Model([scope(x**2 - a)], {"x": (scope(x), 1)}, ["x"])), a


def test_a_family_needs_no_mechanism():
    system, a = square_root_family()
    settled = algebra.Family(system, [a], [1], algebra.Job(0)).settle(np.array([[4.0], [-1], [0]]), algebra.Job())
    assert (settled.routes.tolist(), settled.n_real.tolist()) == ([0, 0, 2], [2, 0, 0])
    assert settled.values.ravel() == pytest.approx([-2, 2])


@pytest.mark.parametrize("kind", [DOUBLE, DOUBLE_DOUBLE])
def test_the_floating_point_certificate_is_not_fooled(kind):
    numerics = Numerics(square_root_family()[0], np.array([False]), np.ones(1), np.ones(1))
    candidates, rows = [2, 2.0001, np.nan, 1e-9, 0, 0.1], np.array([[4.0], [4], [4], [-1e-18], [0], [4]])
    points = np.zeros((6, 1, *kind))
    points.reshape(6, -1)[:, 0] = candidates
    readings = numerics.read(points, numerics.parameters(rows, kind), np.ones(6, dtype=bool))
    assert readings.proved.tolist() == [True, True, False, False, False, False]
    assert readings.discs.inner[0, 0] < 1e-13 and readings.discs.inner[1, 0] >= 0.0001


def test_a_count_map():
    counts = RPR.count_map({0: (3, 7), 1: (5, 9)}, samples=5)
    assert (counts.x[2], counts.y[2], counts.n_real[2, 2]) == (5, 7, 6)
    assert counts.n_real[0, 4] == RPR.forward([7, 5, 3]).n_real
    assert counts.plot().axes[0].get_xlabel() == "input 0"


@pytest.mark.parametrize(
    "text",
    [
        "5,7,3\n5.5,7,20\n",
        "\ufeffLeg lengths, run 3\r\n\r\nL1;L2;L3\r\n5;7;3\r\n;;\r\n5,5;7;20\r\n",
        "time\tleg 3\tleg 1\tleg 2\n0\t3\t5\t7\n1\t20\t5.5\t7\n",
        ",a,b,c\n0,5,7,3\n1,5.5,7,20",
        "# comment\n  5.0   7.0   3.0\n  5.5   7.0  20.0\n",
    ],
)
def test_rows_from_a_csv_file(tmp_path, text):
    (tmp_path / "legs.csv").write_bytes(text.encode())
    for out in tmp_path / "modes.parquet", tmp_path / "modes.csv":
        result = run("solve", EXAMPLES / "3-rpr.toml", "--inputs", tmp_path / "legs.csv", "--out", out)
        assert result.stdout.startswith("2 rows: 2 regular")
    table = pyarrow.parquet.read_table(tmp_path / "modes.parquet").to_pydict()
    assert (table["inputs"], table["n_real"]) == ([[5, 7, 3], [5.5, 7, 20]], [6, 0])
    lines = list(csv.DictReader((tmp_path / "modes.csv").read_text().splitlines()))
    assert [line["mode"] for line in lines] == [*"012345", ""]
    assert [float(line["x"]) for line in lines[:6]] == [position[0] for position in table["positions"][0]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a,b,c\n5,7,3\n\n5,x,3\n", "line 4, column 2: expected a number"),
        ("5,x,3\n5,7,3\n", "line 1, column 2"),
        ("5,7,3\n5,7,3,1\n5,7,3\n", "line 2: expected 3 cells"),
        ("5,7,3\n5,-7,3\n", "line 2, column 2: a length cannot be negative"),
        ("5,7,3,1\n", "line 1: expected 3 values"),
        ("0,1,2\n5,7,3\n", "may be a header"),
        ("5.0000000000000000000000001,7,3\n", "digits would be lost"),
    ],
)
def test_a_bad_row_is_reported_by_its_line(tmp_path, text, message):
    (tmp_path / "legs.csv").write_text(text)
    result = run("solve", EXAMPLES / "3-rpr.toml", "--inputs", tmp_path / "legs.csv", "--out", tmp_path / "modes.csv")
    assert result.exit_code == 2 and message in result.stderr
    assert not (tmp_path / "modes.csv").exists()


class _Narrow(mechanisms.ThreeRPR):
    def __init__(self):
        super().__init__([[0, 0], [4, 0], [1, 3]], [[0, 0], [1, 0], [0, 1]], stroke=[2, 4])


class _Wide(mechanisms.ThreeRPR):
    def __init__(self):
        super().__init__([[0, 0], [5, 0], [1, 3]], [[0, 0], [2, 0], [0, 1]], stroke=[2, 4])


class _Doubled(mechanisms.ThreeRPR):
    """It takes the keys of its base class, and means something else by them."""

    def __init__(self, base=((0, 0), (2, 0), (1, 2)), platform=((0, 0), (1, 0), (0, 1))):
        super().__init__(2 * np.array(base), platform, stroke=[2, 4])


def test_subclasses_get_their_own_poses_everywhere(tmp_path):
    for robot in _Narrow(), _Wide(), _Doubled(), _Doubled([[0, 0], [2.5, 0], [1, 1.5]], [[0, 0], [1, 0], [0, 1]]):
        legs = robot.inverse(mechanisms.Pose([2, 1], 0.3))[0]
        assert np.abs(robot.forward_many([legs]).positions(0) - [2, 1]).max(axis=1).min() < 1e-9
        assert robot.changed(tolerance=0.1).inverse(mechanisms.Pose([2, 1], 0.3))[0] == legs
        robot.forward(legs).save(tmp_path / "saved.json")
        assert mechanisms.verify(tmp_path / "saved.json") == []
        for row in mechanisms.make_dataset(robot, 2, 0, tmp_path / str(legs), sampling="poses", workers=1):
            assert np.allclose(robot.inverse(robot.forward(row.inputs).real[row.planted])[0], row.inputs)
            assert np.allclose(robot.forward(row.inputs).real[row.planted].matrix, row.poses[row.planted])


GOOD = [5, 7, 3]


@pytest.mark.parametrize(
    "rows",
    [
        [GOOD, [10**400, 7, 3]],
        [GOOD, [5, -(10**400), 3]],
        [GOOD, [None, 7, 3]],
        [GOOD, [pd.NA, 7, 3]],
        pd.DataFrame([GOOD, [pd.NA, 7, 3]], dtype="Int64"),
        pd.DataFrame([GOOD, [pd.NA, 7, 3]], dtype="Float32"),
        np.ma.array([GOOD, GOOD], mask=[[0, 0, 0], [0, 1, 0]]),
        [np.ma.array(GOOD), np.ma.array(GOOD, mask=[1, 0, 0])],
    ],
    ids=range(8),
)
def test_a_row_with_a_gap_is_invalid_and_the_rest_goes_on(rows):
    bulk = mechanisms.example("3-rpr").forward_many(rows)
    assert (bulk.status.tolist(), bulk.n_real.tolist()) == (["regular", "invalid"], [6, -1])


@pytest.mark.parametrize(
    "inputs", [pd.DataFrame([GOOD] * 3), set(GOOD), bytes(GOOD), np.ma.array(GOOD, mask=[0, 1, 0])], ids=range(4)
)
def test_what_is_no_row_of_numbers_is_not_solved_for(inputs):
    with pytest.raises(algebra.InputError, match="inputs"):
        mechanisms.example("3-rpr").forward(inputs)


def test_a_dataframe_counts_by_its_values():
    base, platform = [[0, 0], [4, 0], [1, 3]], [[0, 0], [1, 0], [0, 1]]
    robot = mechanisms.ThreeRPR(pd.DataFrame(base, columns=["x", "y"]), pd.DataFrame(platform))
    legs = pd.Series([5**0.5, 2**0.5, 2**0.5], index=[7, 8, 9])
    assert np.allclose(robot.forward(legs).nearest(mechanisms.Pose([2, 1])).position, [2, 1])
    with pytest.raises(algebra.InputError, match="columns"):
        algebra.solve(pd.DataFrame({"x": ["x^2 = 2"]}))
