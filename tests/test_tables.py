"""Tables as people keep them, and the files that we write."""

import io
import json
import math
import os

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import EXAMPLES, run

import algebra
import mechanisms
from mechanisms.bulk.preparation import as_rows

SIMULATOR, SERVOS = mechanisms.example("simulator"), mechanisms.example("6-rss")
LEGS = np.array(
    [[1210.5, 1190.25, 1105.125, 1245.0, 1224.75, 1318.5], [1211.5, 1191.25, 1106.125, 1246.0, 1225.75, 1319.5]]
)
FRAME = pd.DataFrame(LEGS, columns=[f"L{k}" for k in range(1, 7)])
TIMED = FRAME.assign(time=[0.0, 0.001])
DEGREES = np.array([[10.0, 15, -5, 20, 0, 30], [11, 15, -5, 20, 0, 30]])


def lines(rows, separator=",", before="", form="{}"):
    return "".join(before + separator.join(map(form.format, row)) + "\n" for row in np.asarray(rows).tolist())


def read(tmp_path, content, mechanism=SIMULATOR, **options):
    (tmp_path / "log.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
    return as_rows(mechanism, tmp_path / "log.csv", **options)


TEXTS = {
    "commented and reversed": "# L6,L5,L4,L3,L2,L1\n" + lines(LEGS[:, ::-1]),
    "savetxt": "# L6 L5 L4 L3 L2 L1\n" + lines(LEGS[:, ::-1], " ", form="{:.18e}"),
    "reversed above units": "L6,L5,L4,L3,L2,L1\n" + "mm," * 5 + "mm\n" + lines(LEGS[:, ::-1]),
    "in metres": "".join(f"leg_{k} [m]," for k in range(6)) + "\n" + lines(LEGS / 1000),
    "beside currents": "t,I1,I2,I3,I4,I5,I6,L1,L2,L3,L4,L5,L6\n" + lines(LEGS, before="0.1," + "2.5," * 6),
    "beside nameless others": "a1,a2,a3,a4,a5,a6,b1,b2,b3,b4,b5,b6\n" + lines(LEGS, before="2.5," * 6),
    "channels": "ch16,ch15,ch14,ch13,ch12,ch11\n" + lines(LEGS[:, ::-1]),
    "lettered": "time,Leg B,Leg A,Leg C,Leg D,Leg E,Leg F\n" + lines(LEGS[:, [1, 0, 2, 3, 4, 5]], before="0,"),
    "named freely": "Zeit;vorne links;vorne rechts;hinten;mitte;oben;unten\n" + lines(LEGS, ";", "0;"),
    "pandas": pd.DataFrame(LEGS).to_csv(),
    "numbers as header": "1,2,3,4,5,6\n" + lines(LEGS),
    "time without header": lines(LEGS, before="0.5,"),
    "thousands": lines(LEGS, form='"{:,}"'),
    "thousands points": "t;L1;L2;L3;L4;L5;L6\n" + lines(LEGS, ";", "0.5;", "{:,}").translate(str.maketrans(".,", ",.")),
    "preamble": "Rig 2, run 7\nRate,1000\nDate,2026-03-01\n\n" + TIMED.to_csv(index=False),
    "aligned words": "  Leg 6  Leg 5  Leg 4  Leg 3  Leg 2  Leg 1\n" + lines(LEGS[:, ::-1], "  ", " "),
    "joined logs": FRAME[:1].to_csv(index=False) + FRAME[1:].to_csv(index=False),
    "utf-16": TIMED.to_csv(sep="\t", index=False).encode("utf-16"),
    "windows": TIMED.assign(note="Größe 5 µm").to_csv(sep=";", decimal=",", index=False).encode("cp1252"),
}


@pytest.mark.parametrize("name", TEXTS)
def test_the_right_legs_are_read(tmp_path, name):
    assert read(tmp_path, TEXTS[name]) == pytest.approx(LEGS, rel=1e-15)


def test_a_lone_column_with_decimal_commas(tmp_path):
    assert read(tmp_path, "Winkel (rad)\n0\n0,5\n1,25", mechanisms.example("four-bar")).tolist() == [[0], [0.5], [1.25]]


def test_an_open_quote_does_not_swallow_rows(tmp_path):
    with pytest.raises(algebra.InputError, match="end of data"):
        read(tmp_path, "note,L1,L2,L3,L4,L5,L6\n" + lines(LEGS, before="a,") + lines(LEGS[:1], before='"b,'))


def test_other_formats(tmp_path):
    backwards = TIMED.iloc[:, ::-1]
    backwards.to_excel(tmp_path / "a.xlsx", startrow=2, startcol=1)
    backwards.astype("float32").set_index("time").to_parquet(tmp_path / "a.parquet")
    np.save(tmp_path / "a.npy", LEGS)
    for source in *tmp_path.iterdir(), backwards, backwards.to_records(), backwards.to_dict("list"), pd.DataFrame(LEGS):
        assert np.array_equal(as_rows(SIMULATOR, source), LEGS)


@pytest.mark.parametrize(
    "header", ["a1,a2,a3,a4,a5,a6\n" + "deg," * 6, "# " + "".join(f"a{k} (°)," for k in range(6)), "u_deg," * 6]
)
def test_degrees_are_seen(tmp_path, header):
    assert read(tmp_path, header[:-1] + "\n" + lines(DEGREES), SERVOS) == pytest.approx(np.radians(DEGREES))


@pytest.mark.parametrize(
    ("mechanism", "text", "message", "remedy"),
    [
        (SERVOS, lines(DEGREES), "in degrees", {"degrees": True}),
        (SIMULATOR, lines(LEGS / 1000), "m for mm", {"check": False}),
        (SIMULATOR, lines(LEGS - 1000), "lower end", {"check": False}),
        (SIMULATOR, "time,L1,L2,L3,L4,L5\n" + lines(LEGS[:, :5], before="0,"), "5 columns", None),
        (SIMULATOR, lines(LEGS[:, :5], before="0.1,"), "Only column 1", None),
        (
            SIMULATOR,
            pd.concat([FRAME.add_prefix(p) for p in "ab"], axis=1).to_csv(),
            "aL1 to aL6 or",
            {"columns": [*range(2, 8)]},
        ),
        (mechanisms.example("dietmaier"), lines(LEGS.round(), form='"{:,.0f}"'), "thousands", {"decimal": "point"}),
        (mechanisms.example("four-bar"), "angle\n0\n10\n20\n30\n", "looks like degrees", {"degrees": False}),
        (mechanisms.example("four-bar"), "angle (counts)\n0\n10\n", "in counts", None),
    ],
    ids=range(9),
)
def test_a_doubt_is_named_and_can_be_settled(tmp_path, mechanism, text, message, remedy):
    with pytest.raises(algebra.InputError, match=message):
        read(tmp_path, text, mechanism)
    assert remedy is None or np.isfinite(read(tmp_path, text, mechanism, **remedy)).all()


@pytest.mark.parametrize("row", ["1200,,1200,1200,1200,1200", "1200,13", "#DIV/0!,1,1,1,1,1", "NaN," * 6])
@pytest.mark.parametrize("place", [0, 2])
def test_a_row_with_a_gap_is_invalid(tmp_path, row, place):
    body = lines(LEGS).splitlines()
    rows = read(tmp_path, "\n".join([",".join(FRAME), *body[:place], row, *body[place:]]))
    assert np.isnan(rows[place]).any() and np.array_equal(np.delete(rows, place, axis=0), LEGS)


@settings(max_examples=30)
@given(
    st.permutations(range(6)),
    st.sampled_from(",;\t|"),
    st.sampled_from(["utf-8-sig", "utf-16", "cp1252"]),
    st.booleans(),
)
def test_any_order_separator_and_encoding(tmp_path_factory, order, separator, encoding, has_commas):
    text = (
        TIMED.assign(note="é")
        .iloc[:, [6, *order]]
        .to_csv(sep=separator, decimal=".,"[has_commas], lineterminator="\r\n")
    )
    assert np.array_equal(read(tmp_path_factory.mktemp("table"), text.encode(encoding)), LEGS)


def test_an_accent_late_in_a_log_keeps_its_encoding(tmp_path):
    for encoding in "utf-8", "cp1252":
        text = "note,L1,L2,L3,L4,L5,L6\n" + lines(LEGS, before="ok,") * 3000 + lines(LEGS, before="Größe,")
        (tmp_path / "log.csv").write_bytes(text.encode(encoding))
        assert SIMULATOR.track(tmp_path / "log.csv").table()["note"][-1].as_py() == "Größe"
    (tmp_path / "a.toml").write_bytes('name = "Größe 3°"\nkind = "agile-eye"'.encode("cp1252"))
    assert mechanisms.load(tmp_path / "a.toml").name == "Größe 3°"


def test_solve_keeps_the_other_columns_and_reads_a_pipe():
    reading, writing = os.pipe()
    os.write(writing, b"time,L1,L2,L3\n0.10,5,7,3\n0.20,5,,3\n")
    os.close(writing)
    result = run("solve", EXAMPLES / "3-rpr.toml", "--inputs", f"/dev/fd/{reading}")
    os.close(reading)
    modes = pd.read_csv(io.StringIO(result.stdout), dtype=str)
    assert [*modes.time] == ["0.10"] * 6 + ["0.20"] and [*modes.status][-2:] == ["regular", "invalid"]


@pytest.mark.parametrize("ending", ["csv", "parquet", "json"])
def test_out_has_the_format_of_its_ending_and_spares_other_files(tmp_path, ending):
    out, command = tmp_path / f"modes.{ending}", ("solve", EXAMPLES / "3-rpr.toml", "--out")
    getattr(FRAME, f"to_{ending}")(out)
    theirs = out.read_bytes()
    refused = run(*command, out)
    assert refused.exit_code == 2 and "--force" in refused.stderr and out.read_bytes() == theirs
    assert run(*command, out, "--force").exit_code == run(*command, out).exit_code == 0
    expected = [mode.position[0] for mode in mechanisms.example("3-rpr").forward().real]
    if ending == "json":
        assert json.loads(out.read_text())["n_real"] == 6
    else:
        assert [*getattr(pd, f"read_{ending}")(out).x] == pytest.approx(expected)


@pytest.mark.parametrize(
    "make",
    [
        lambda: SERVOS.changed(stroke=[-60, 60]),
        lambda: SIMULATOR.changed(base={"radius": 2, "half_angle": 7}),
        lambda: SIMULATOR.changed(base={"radius": 2, "half_angle": 0.1, "turn": 60}),
        lambda: mechanisms.example("spherical-3-rrr").changed(distal_angles=90),
        lambda: mechanisms.Joint("R", limits=[0, 180]),
        lambda: mechanisms.Serial([1, 1], 0, [90, 0]),
        lambda: mechanisms.Serial([1, 1], 0, 0, limits=[-170, 170]),
        lambda: mechanisms.Burmester([{"position": [k, 0], "rotation": 10 * k} for k in range(5)]),
    ],
)
def test_a_bare_angle_of_more_than_a_turn_is_refused(make):
    with pytest.raises(algebra.InputError, match=r"\*deg"):
        make()


def test_a_stored_result_with_such_an_angle_still_opens(tmp_path):
    mechanisms.example("five-bar").changed(stroke=[-math.tau, math.tau]).forward().save(tmp_path / "a.json")
    stored = json.loads((tmp_path / "a.json").read_text())
    stored["mechanism"]["stroke"] = ["-60", "60"]
    (tmp_path / "a.json").write_text(json.dumps(stored, indent=1))
    assert mechanisms.verify(tmp_path / "a.json") == []
