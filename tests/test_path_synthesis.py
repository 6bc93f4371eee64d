"""Four-bars through points."""

import json

import numpy as np
import pytest
from support import EXAMPLES, run

import algebra
import mechanisms
from mechanisms import FourBarPath
from mechanisms.synthesis import cognates

FIXED = np.array([[0, 0], [4, 0]])
# Wampler, Morgan and Sommese (1992), problem 3.
OVAL = [[0.25, 0], [0.52, 0.1], [0.8, 0.7], [1.2, 1], [1.4, 1.3], [1.1, 1.48], [0.7, 1.4], [0.2, 1], [0.02, 0.4]]


def coupler_points(angles, elbows):
    """Of a crank-rocker with the sides 1, 3.5 and 3; and its moving pivots at the first angle."""
    crank = np.exp(1j * np.array(angles))
    gap = np.abs(4 - crank)
    along = (3.5**2 - 9 + gap**2) / (2 * gap)
    span = (along + 1j * np.array(elbows) * np.sqrt(3.5**2 - along**2)) * (4 - crank) / gap
    points, moving = crank + span * (2 + 1j) / 3.5, np.array([crank[0], crank[0] + span[0]])
    return (np.column_stack([z.real, z.imag]) for z in (points, moving))


def the_planted(result, moving):
    sides = [[0, 1], [1, 0]]
    pivots = np.vstack([FIXED, moving])
    (found,) = (
        b for b in result.real if any(np.allclose([*b.fixed[s], *b.moving[s]], pivots, atol=1e-6) for s in sides)
    )
    return found


@pytest.mark.parametrize(
    ("angles", "elbows", "defect"),
    [([0, 1, 2, 3, 5], 1, "none"), ([0, 2, 1, 5, 3], 1, "order"), ([0, 1, 2, 3, 5], [1, 1, -1, 1, 1], "branch")],
)
def test_five_points_give_back_the_planted_four_bar_with_its_defect(angles, elbows, defect):
    points, moving = coupler_points(angles, elbows)
    result = FourBarPath(points, FIXED).solve()
    found = the_planted(result, moving)
    assert result.n_complex == 36  # Morgan and Wampler (1990)
    assert found.cells()["defect"] == defect and found.linkage.grashof_type == "crank-rocker"


def test_the_command_solves_draws_and_verifies(tmp_path):
    targets = "--out", tmp_path / "r.json", "--plot", tmp_path / "r.png"
    printed = json.loads(run("solve", EXAMPLES / "five-points.toml", "--json", *targets).stdout)
    assert np.shape(printed["solutions"][0]["moving"]) == (2, 2) and (tmp_path / "r.png").stat().st_size
    assert mechanisms.load_result(tmp_path / "r.json").as_json() == printed
    assert run("verify", tmp_path / "r.json").exit_code == 0


def test_cognates_pass_through_the_same_points():
    row, shifts = cognates.planted(np.random.default_rng(1), 8)
    for (image,) in cognates.orbit(shifts, row[None]):
        fixed, moving, turns = np.split(image.reshape(-1, 2), [2, 4])
        for shift, (c, s) in zip(shifts.reshape(-1, 2), turns):
            moved = shift + moving @ [[c, s], [-s, c]]
            assert np.allclose(np.square(moved - fixed).sum(axis=1), np.square(moving - fixed).sum(axis=1))
            assert np.isclose(c * c + s * s, 1)


@pytest.mark.parametrize(
    ("points", "pivots", "message"),
    [
        (OVAL[:5], None, "expected 9 points, or 5 with pivots; found 5"),
        (OVAL, FIXED, "found 9 with pivots"),
        ([*OVAL[:8], OVAL[2]], None, r"points\[9\]: it is the same point as points\[3\]"),
        (OVAL[:5], [[1, 1], [1, 1]], r"pivots\[2\]"),
    ],
)
def test_bad_points_are_named(points, pivots, message):
    with pytest.raises(algebra.InputError, match=message):
        FourBarPath(points, pivots)


@pytest.mark.slow
def test_nine_points_have_the_published_counts(tmp_path):
    result = FourBarPath(OVAL).solve()
    assert (result.n_complex, len(result), result.n_real, len(result.cognates)) == (4326, 4326, 192, 64)
    assert sorted(sum(result.cognates, ())) == list(range(192)) and "monodromy" in repr(result)
    result.save(tmp_path / "result.json")
    assert mechanisms.verify(tmp_path / "result.json") == []


@pytest.mark.slow
def test_nine_points_give_back_the_planted_four_bar():
    points, moving = coupler_points(np.linspace(0.2, 5.9, 9), 1)
    result = FourBarPath(points).solve(real_only=True)
    assert result.n_complex == 4326 and the_planted(result, moving).in_order
