"""Datasets and grades of linkages, against closed forms and drawings."""

import json
import math
import shutil

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest
from click.testing import CliRunner

import mechanisms
from algebra import InputError
from mechanisms import from_description, make_dataset, open_dataset, score
from mechanisms.cli import main

DRIVEN = {"driven": True}
# The drawing is an assembly with every joint at 0. The end body is in the first loop, so modes share its pose.
WATT = {
    "kind": "linkage",
    "motion": "planar",
    "inputs": [0],
    "points": {"A": [0, 0], "B": [0.3, 1], "C": [4, 3], "D": [5, 0], "E": [2, 4], "F": [7, 2], "G": [6, 7]},
    "bodies": {"ground": [*"AD"], "z": [*"AB"], "y": [*"BCE"], "x": [*"CDF"], "w": [*"EG"], "v": [*"FG"]},
    "joints": {"A": DRIVEN},
    "end": "y",
}
FIVE_BAR = {
    "kind": "linkage",
    "motion": "planar",
    "bodies": {"ground": {"A": [0, 0], "E": [2, 0]}},
    "bars": {"z": ["A", "B", 1], "y": ["B", "C", 3], "x": ["D", "C", 3.5], "w": ["E", "D", 1.5]},
    "joints": {"E": DRIVEN, "A": DRIVEN},
}


def four_bar(**joints):
    return mechanisms.example("four-bar").changed(joints={"A": DRIVEN} | joints)


def closed_form(inputs):
    """The example four-bar, by the cosine rule."""
    b = np.exp(1j * inputs[0])
    span = 4 - b
    angle = math.acos((3.5**2 + abs(span) ** 2 - 3**2) / (7 * abs(span)))
    turns = [span / abs(span) * np.exp(1j * sign * angle) for sign in (1, -1)]
    places = [{"B": b, "C": b + 3.5 * turn, "P": b + (2 + 1j) * turn} for turn in turns]
    return [{name: [z.real, z.imag] for name, z in mode.items()} for mode in places]


def only(names, modes):
    return [{name: mode[name] for name in names} for mode in modes]


def spatial(bodies, joints):
    points = {"A": [0, 0, 0], "B": [1, 0.2, 0.3], "C": [3, 3, 1], "D": [4, 0.5, -1], "E": [2, 2, 4], "F": [0, 3, 2]}
    points["G"] = [1, 2.5, 3]
    description = {"points": points, "bodies": {name: [*own] for name, own in bodies.items()}, "joints": joints}
    return from_description({"kind": "linkage", "inputs": [0], **description})


def hinge(*axis, kind="R", **keys):
    return {"type": kind, "axis": axis, **keys}


@pytest.fixture(scope="module")
def crank(tmp_path_factory):
    return make_dataset(four_bar(), 20, 1, tmp_path_factory.mktemp("crank"), workers=1)


@pytest.fixture(scope="module")
def watt(tmp_path_factory):
    return make_dataset(from_description(WATT), 6, 1, tmp_path_factory.mktemp("watt"), stroke=[0, 0.1], workers=1)


def test_rows_agree_with_the_cosine_rule(crank):
    rows = list(open_dataset(crank.path))
    assert np.ptp([row.inputs for row in rows]) > 5
    for row in rows:
        assert (row.n_real, row.planted, row.within_limits.all()) == (2, None, True)
        for name in "BCP":
            expected = sorted(mode[name] for mode in closed_form(row.inputs))
            assert np.allclose(sorted(row.points[name].tolist()), expected, atol=1e-12)


@pytest.mark.parametrize(
    ("answer", "recall", "spurious", "ambiguous"),
    [
        (lambda modes: modes, 1, 0, 0),
        (lambda modes: only("P", modes), 1, 0, 0),
        (lambda modes: {"P": [mode["P"] for mode in modes]}, 1, 0, 0),
        (lambda modes: modes[0] | {"A": [0, 0]}, 0.5, 0, 0),
        (lambda modes: [modes[0], *only("C", modes[:1])], 0.5, 0, 0),
        (lambda modes: only("B", modes), 0, 0, 1),
        (lambda modes: modes[0] | {"P": modes[1]["P"]}, 0, 1, 0),
        (lambda modes: {"P": np.add(modes[0]["P"], [3e-4, 0])}, 0.5, 0, 0),
        (lambda modes: {"P": np.add(modes[0]["P"], [5e-4, 0])}, 0, 1, 0),
        (lambda modes: None, 0, None, None),
    ],
)
def test_answers_are_graded_by_their_points(crank, answer, recall, spurious, ambiguous):
    grade = score(lambda inputs: answer(closed_form(inputs)), crank)
    assert (grade.mode_recall, grade.spurious_share, grade.ambiguous_share) == (recall, spurious, ambiguous)
    assert grade.failure_share == 0
    assert ("ambiguous_share" in repr(grade)) == bool(ambiguous)


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        ({"P": [1, math.nan]}, "not finite"),
        ({"Q": [1, 2]}, "no point 'Q'"),
        ({"A": [0, 0]}, "no point that moves"),
        ({"P": [1, 2, 3]}, "2 coordinates"),
        ({"P": [1j, 2]}, "not real"),
        (np.eye(4), "a mapping"),
    ],
)
def test_a_malformed_answer_is_a_failure(crank, answer, cause):
    grade = score(lambda _: answer, crank, samples=2)
    assert grade.failure_share == 1 and cause in grade.first_failure


def test_modes_that_share_the_end_pose(watt):
    row = next(iter(watt))
    assert row.n_real == 4 and len(np.unique(row.poses.round(9), axis=0)) == 2
    forward = watt.mechanism.forward
    assert score(forward, watt, samples=2).mode_recall == score(watt.path, watt).mode_recall == 1
    for names, recall in ("BCE", 0), ("G", 1):
        grade = score(lambda x, names=names: only(names, [m.points for m in forward(x).real]), watt, samples=2)
        assert (grade.mode_recall, grade.ambiguous_share, grade.spurious_share) == (recall, 1 - recall, 0)


def test_modes_that_share_all_points(tmp_path):
    """A slot through its own pivot can face either way."""
    bodies = {"ground": {"A": [0, 0], "D": [3, 0]}, "crank": {"A": [0, 0], "B": [1, 0]}}
    bodies |= {"slot": {"D": [0, 0], "S": [0, 0]}, "block": {"S": [0, 0], "B": [0, 0]}}
    linkage = mechanisms.Linkage(bodies, {"A": DRIVEN, "S": hinge(1, 0, kind="P")}, "planar")
    dataset = make_dataset(linkage, 2, 1, tmp_path, workers=1)
    assert score(linkage.forward, dataset).mode_recall == 1
    assert score(lambda x: [mode.points for mode in linkage.forward(x).real], dataset).ambiguous_share == 1


def test_newton_stays_with_the_drawing(tmp_path, watt):
    drawn = make_dataset(watt.mechanism, 1, 0, tmp_path, stroke=[0, 0], workers=1)
    found = score(lambda _: WATT["points"], drawn, tolerance=1e-12).modes["found"]
    assert found.sum() == 1 and (score("newton", drawn).modes["found"] == found).all()
    grade = score("newton", watt)
    assert (grade.mode_recall, grade.spurious_share) == (0.25, 0) and grade.position_error["max"] < 1e-8
    with pytest.raises(InputError, match="baseline for a linkage or an arm is newton"):
        score("genetic", watt)


def test_files_of_predictions(crank, tmp_path):
    lines = [(row.sample, *mode["P"]) for row in crank for mode in closed_form(row.inputs)]
    frame = pd.DataFrame(lines, columns=["sample", "P_x", "P_y"])
    frame.loc[0, "P_x"] = math.nan
    frame.to_csv(tmp_path / "p.csv", index=False)
    frame.to_parquet(tmp_path / "p.parquet")
    for name in "p.csv", "p.parquet":
        grade = score(tmp_path / name, crank)
        assert (grade.mode_recall, grade.failure_share) == (0.95, 0.05)
    pq.write_table(crank.table(["point C"]), tmp_path / "lists.parquet")
    assert score(tmp_path / "lists.parquet", crank).mode_recall == 1
    for heading, cause in ("sample,P_x,z", "p_y is missing"), ("sample,x,y", "points B, C, P"):
        (tmp_path / "bad.csv").write_text(f"{heading}\n0,1,2\n")
        with pytest.raises(InputError, match=cause):
            score(tmp_path / "bad.csv", crank)


def test_the_limits_of_a_rocker(tmp_path):
    linkage = four_bar(A=DRIVEN | {"limits": [0.5, 3]}, D={"limits": [1.9, 3]})
    rows = list(make_dataset(linkage, 30, 1, tmp_path, workers=1))
    for row in rows:
        angles = np.arctan2(row.points["C"][:, 1], row.points["C"][:, 0] - 4)
        assert 0.5 <= row.inputs[0] <= 3 and (row.within_limits == ((angles >= 1.9) & (angles <= 3))).all()
    assert 0 < sum(row.within_limits.sum() for row in rows) < 30


LOOP = {"ground": "AD", "crank": "AB", "link": "BC", "rocker": "CD"}
CRANK, SOME = hinge(0, 0, 1, driven=True), [-0.4, 0.3]


@pytest.mark.parametrize(
    "joints",
    [
        {"C": hinge(0, 1, 1, kind="U", second_axis=[1, 1, -1], limits=[SOME, [-3, 3]]), "D": hinge(1, 0, 2)},
        {"C": hinge(0, 1, 1, kind="U", second_axis=[1, 1, -1], limits=[[-3, 3], SOME]), "D": hinge(1, 0, 2)},
        {"D": hinge(1, 0, 2, kind="P", limits=SOME)},
        {"B": hinge(1, 2, 2, kind="C"), "C": hinge(0, 1, 1, kind="C")}
        | {"D": hinge(1, 0, 2, kind="C", limits=[[-2, 2], [-3, 3]])},
        {"D": hinge(1, 0, 2), "G": hinge(2, -1, 2, kind="P", limits=[-1, 1])},
    ],
    ids=["U first", "U second", "P", "C", "beside an idle spin"],
)
def test_spatial_limits_agree_with_single_modes(tmp_path, joints):
    strut = {"ground": "ADF", "rocker": "CDE", "tube": "FG", "rod": "GE"} if "G" in joints else {}
    linkage = spatial(LOOP | strut, {"A": CRANK} | joints)
    dataset = make_dataset(linkage, 6, 1, tmp_path, stroke=[-0.7, 0.7], workers=1)
    allowed = np.concatenate([row.within_limits for row in dataset])
    modes = [linkage.forward(row.inputs) for row in dataset]
    expected = [any(mode is other for other in own.within_limits()) for own in modes for mode in own.real]
    assert allowed.tolist() == expected and 0 < allowed.sum() < len(allowed)
    if strut:  # its tube can face either way, and no stored point or body shows which
        return
    assert score(linkage.forward, dataset, samples=2).mode_recall == score(dataset.path, dataset).mode_recall == 1
    newton = score("newton", dataset)
    assert newton.mode_recall > 0 and newton.spurious_share == newton.failure_share == 0


def test_order_survives_workers_and_resuming(tmp_path):
    def made(folder, description=FIVE_BAR, workers=1):
        return make_dataset(from_description(description), 12, 1, tmp_path / folder, shard_rows=4, workers=workers)

    whole = made("whole", workers=2).table()
    for name in "_dataset.json", "shard-000001.parquet":
        (tmp_path / "whole" / name).unlink()
    reopened = open_dataset(tmp_path / "whole")
    assert [joint.name for joint in reopened.mechanism.driven] == ["E", "A"] and reopened.mechanism.end == "w"
    resumed = made("whole", dict(reversed(FIVE_BAR.items())))
    assert resumed.table().equals(whole) and whole["n_real"].to_numpy().any()
    for row in resumed:
        e, a = row.inputs
        assert np.allclose(row.points["B"], [math.cos(a), math.sin(a)])
        assert np.allclose(row.points["D"], [2 + 1.5 * math.cos(e), 1.5 * math.sin(e)])
    for key in "joints", "bars":
        swapped = FIVE_BAR | {key: dict(reversed(FIVE_BAR[key].items()))}
        with pytest.raises(InputError, match="differs in mechanism"):
            made("whole", swapped)
    made("other", swapped)
    shutil.copy(tmp_path / "other" / "shard-000001.parquet", tmp_path / "whole")
    with pytest.raises(InputError, match="belongs to another dataset"):
        open_dataset(tmp_path / "whole")


def test_another_stroke_is_another_dataset(watt):
    with pytest.raises(InputError, match="differs in request"):
        make_dataset(watt.mechanism, 6, 1, watt.path, stroke=[0, 0.2])


@pytest.mark.parametrize(
    ("linkage", "options", "cause"),
    [
        (four_bar(), {"sampling": "poses"}, "sampled by its 'inputs'"),
        (four_bar(), {"region": {"x": 1}}, "region: this is for a platform"),
        (four_bar(), {"path": [[0, 0, 0]]}, "path: this is for a platform"),
        (four_bar(), {"cone": 1}, "cone: this is for a platform"),
        (four_bar(A=hinge(1, 0, kind="P", driven=True)), {}, "A has no limits"),
        (from_description(FIVE_BAR | {"joints": {"A": DRIVEN}}), {}, "too few"),
        (four_bar().changed(joints={"A": DRIVEN, "D": DRIVEN}, inputs=None), {}, "mobility is 1"),
    ],
)
def test_refusals_write_nothing(tmp_path, linkage, options, cause):
    with pytest.raises(InputError, match=cause):
        make_dataset(linkage, 4, 0, tmp_path / "out", workers=1, **options)
    assert not (tmp_path / "out").exists()


def test_commands(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(line):
        return CliRunner().invoke(main, line.split())

    (tmp_path / "f.toml").write_text(run("examples four-bar").stdout)
    assert "8 samples of a linkage" in run("dataset f.toml --samples 8 --stroke 0,90*deg --out d --workers 1").stdout
    assert all(0 <= row.inputs[0] <= math.pi / 2 for row in open_dataset("d"))
    assert json.loads(run("score d --solver newton --json").stdout)["mode_recall"] == 0.5
    (tmp_path / "p.csv").write_text("sample,P_x,P_y\n0,1,2\n")
    assert run("score d --solver p.csv --plot p.png").exit_code == 0
    refused = run("workspace f.toml")
    assert refused.exit_code == 2 and "a linkage has no workspace" in refused.stderr


def test_the_limits_of_a_coupled_joint(tmp_path):
    bodies = {"ground": {"A": [0, 0]}, "upper": {"A": [0, 0], "B": [1, 0]}, "lower": {"B": [0, 0], "P": [1, 0]}}
    arm = mechanisms.Linkage(bodies, {"A": DRIVEN, "B": {"opposes": "A", "limits": [0, 2]}}, "planar")
    for row in make_dataset(arm, 12, 1, tmp_path, workers=1):
        assert row.within_limits.tolist() == [0 <= -row.inputs[0] <= 2]
