"""What the pictures show is measured from their lines and markers."""

import itertools
import tomllib

import numpy as np
import pytest
from click.testing import CliRunner
from matplotlib.image import imread

import algebra
import mechanisms
from mechanisms import plots
from mechanisms.cli import main
from mechanisms.examples_folder import examples
from mechanisms.plots.canvas import PLATFORM, Canvas, Picture

KINDS = [name for name, path in examples().items() if path.suffix == ".toml"]


def links(axes):
    lines = [line for line in axes.lines if line.get_linestyle() == "-"]
    return [np.transpose(line.get_data_3d() if axes.name == "3d" else line.get_data()) for line in lines]


@pytest.mark.parametrize("name", ["3-rpr", "3-rps"])
def test_legs_are_drawn_at_their_lengths_on_equal_axes(name):
    mechanism = mechanisms.example(name)
    (axes,) = mechanism.forward().real[0].plot().axes
    assert [np.linalg.norm(leg[-1] - leg[0]) for leg in links(axes)] == pytest.approx(
        list(map(float, mechanism.inputs))
    )
    assert {text.get_text().strip() for text in axes.texts} == {"A1", "A2", "A3", "B1", "B2", "B3"}
    if axes.name == "3d":
        scales = np.ptp([axes.get_xlim(), axes.get_ylim(), axes.get_zlim()], axis=1) / axes.get_box_aspect()
        assert scales == pytest.approx([scales[0]] * 3)
    else:
        assert axes.get_aspect() == 1


def test_the_agile_eyes_links_are_quarter_circles_that_end_on_the_platform():
    mode = mechanisms.example("agile-eye").forward().real[-1]
    arcs = links(mode.plot().axes[0])
    assert [arc[0] @ arc[-1] for arc in arcs] == pytest.approx([0] * 6, abs=1e-6)
    assert np.array([arc[-1] for arc in arcs[1::2]]) == pytest.approx(-mode.rotation.T[[1, 2, 0]], abs=1e-6)


def test_a_gallery_has_a_panel_for_each_real_mode_at_one_scale():
    figure = mechanisms.example("3-rpr").forward().plot()
    assert [axes.get_title() for axes in figure.axes] == [f"mode {k}" for k in range(6)]
    assert len({(axes.get_xlim(), axes.get_ylim()) for axes in figure.axes}) == 1


def drawn(figure):
    figure.draw_without_rendering()
    return figure.axes[0]


def has_segment(axes, start, end):
    lines = [np.transpose(line.get_data_3d() if axes.name == "3d" else line.get_data()) for line in axes.lines]
    ends = [line[[0, -1]] for line in lines if len(line) > 1]
    return any(np.allclose(pair, [start, end]) or np.allclose(pair, [end, start]) for pair in ends)


def test_a_plate_is_the_convex_hull_of_its_points():
    canvas = Canvas(Picture().add_subplot())
    canvas.body([[0, 0], [4, 4], [2, 0.5], [4, 0], [0, 4], [4, 4]], PLATFORM)
    outline = canvas.axes.patches[0].get_xy()[:-1]
    assert sorted(outline.tolist()) == [[0, 0], [0, 4], [4, 0], [4, 4]]
    assert np.linalg.norm(outline - np.roll(outline, 1, axis=0), axis=1) == pytest.approx([4] * 4)


@pytest.mark.parametrize("points", [[[1, 2, 3]], [[1, 2, 3]] * 3, [[0, 0, 0], [2, 2, 2], [1, 1, 1]], np.eye(4, 3)])
def test_a_body_may_be_a_point_a_bar_or_a_solid(points):
    canvas = Canvas(Picture().add_subplot(projection="3d"))
    canvas.body(points, PLATFORM)
    canvas.link(points, PLATFORM)
    drawn(canvas.axes.figure)


def test_a_linkage_shows_its_bars_plates_and_names():
    mode = mechanisms.example("jansen").forward().real[0]
    axes = drawn(mode.plot())
    assert sorted(np.linalg.norm(b - a) for a, b in links(axes)) == pytest.approx([15, 39.3, 39.4, 50, 61.9])
    sides = [np.linalg.norm(np.diff(plate.get_xy(), axis=0), axis=1) for plate in axes.patches[1:]]
    assert np.sort(sides) == pytest.approx(np.array([[40.1, 41.5, 55.8], [36.7, 49, 65.7]]))
    assert {text.get_text() for text in axes.texts} == {*"OABCDEFP", *"mjkcf", "bed", "ghi"}


def test_hinges_in_space_show_their_axes_as_they_have_moved():
    mode = mechanisms.example("bennett").forward().real[0]
    segments = links(drawn(mode.plot()))
    # In Bennett's loop, each hinge is at right angles to both of its links.
    for before, name, after in "DAB", "ABC", "BCD", "CDA":
        place = mode.points[name]
        ((start, end),) = (segment for segment in segments if np.allclose(segment.mean(axis=0), place))
        assert [(end - start) @ (mode.points[x] - place) for x in (before, after)] == pytest.approx([0, 0], abs=1e-9)


def test_a_slide_is_marked_where_it_is_on_its_guide():
    mode = mechanisms.example("slider-crank").forward().real[0]
    axes = drawn(mode.plot())
    (square,) = (line for line in axes.lines if line.get_marker() == "s")
    assert square.get_xydata()[0] == pytest.approx(mode.points["C"])
    (guide,) = (line for line in links(axes) if np.allclose(line[:, 1], -15))
    assert guide[0, 0] < min(0, mode.points["C"][0]) and guide[1, 0] > max(0, mode.points["C"][0])


def test_measures_are_drawn_at_their_values():
    mode = mechanisms.example("five-link-suspension").forward().real[0]
    assert has_segment(drawn(mode.plot()), mode.points["W"] - [0, 0, 40], mode.points["W"])
    bodies = {"ground": {"A": [0, 0], "D": [4, 0]}, "boom": {"A": [0, 0], "B": [3, 0]}}
    boom = mechanisms.Linkage(bodies, motion="planar", measures={"ram": {"between": ["D", "B"]}})
    mode = boom.forward([5]).real[0]
    axes = drawn(mode.plot())
    assert has_segment(axes, [4, 0], mode.points["B"]) and "ram = 5" in [text.get_text() for text in axes.texts]


def test_a_spherical_linkages_arcs_join_its_points():
    mode = mechanisms.example("spherical-four-bar").forward().real[0]
    axes = drawn(mode.plot())
    assert np.linalg.norm(np.vstack(links(axes)), axis=1) == pytest.approx(9)
    assert all(has_segment(axes, mode.points[a], mode.points[b]) for a, b in ("AB", "BC", "CD", "DA", "BP", "CP"))


@pytest.mark.parametrize("name", ["double-butterfly", "quattro", "five-link-suspension", "hexapod"])
def test_no_label_is_printed_over_another(name):
    for mode in mechanisms.example(name).forward().real[:2]:
        boxes = [text.get_window_extent() for text in drawn(mode.plot()).texts]
        assert len(boxes) > 8 and not any(a.overlaps(b) for a, b in itertools.combinations(boxes, 2))


def test_the_users_words_are_shown_as_they_are():
    # As mathtext, this would not even parse.
    word = r"$\nonsense{$"
    keys = tomllib.loads(examples()["four-bar"].read_text("utf-8"))
    bodies = keys["bodies"] | {word: {"B": [0, 0], "C": [3.5, 0], word: [2, 1]}}
    del bodies["coupler"]
    modes = mechanisms.Linkage(bodies, keys["joints"], "planar", name=word, units=word).forward([1])
    figure = modes.real[0].plot()
    axes = drawn(figure)
    assert (figure.get_suptitle(), axes.get_xlabel()) == (word, f"x ({word})")
    assert [text.get_text() for text in axes.texts].count(word) == 2
    assert drawn(modes.plot()).figure.get_suptitle() == f"{word}: 2 solutions, 2 real"


def test_roots_are_where_they_belong():
    other, real = plots.roots(algebra.solve(["x^4 = 1"])).axes[0].collections
    assert sorted(real.get_offsets().tolist()) == [[-1, 0], [1, 0]]
    assert sorted(other.get_offsets().tolist()) == [[0, -1], [0, 1]]
    assert plots.roots(algebra.solve(["(x^4 - 1)*(x - 1e9)"])).axes[0].get_xscale() == "symlog"


def test_the_coupler_curve_passes_through_the_poses():
    dyads = mechanisms.example("burmester").solve()
    for linkage in dyads.four_bars:
        curve = np.vstack(linkage.coupler_curve(100_000))
        assert max(np.nanmin(np.linalg.norm(curve - pose.position, axis=1)) for pose in linkage.poses) < 0.01
    assert len(dyads.plot().axes) == 6


def test_what_cannot_be_drawn_is_said():
    modes = mechanisms.example("3-rrr").forward()
    for call in modes[-1].plot, lambda: modes.plot_roots("w"):
        with pytest.raises(algebra.InputError):
            call()
    assert "0 real" in mechanisms.example("3-rpr").forward([0.1, 0.2, 0.3]).plot().axes[0].get_title()
    assert "no solutions" in plots.gallery(algebra.solve(["x = 1", "x = 2"])).axes[0].get_title()


@pytest.mark.parametrize(
    "name", ["five-bar", "two-link-arm", *(pytest.param(k, marks=pytest.mark.slow) for k in KINDS if k != "five-bar")]
)
def test_the_command_draws_every_example(name, tmp_path):
    result = CliRunner().invoke(main, ["solve", str(examples()[name]), "--plot", tmp_path / "modes.png"])
    assert result.exit_code == 0
    assert np.ptp(imread(tmp_path / "modes.png")[..., :3], axis=-1).max() > 0.5


def test_a_picture_with_an_unknown_ending_is_refused(tmp_path):
    result = CliRunner().invoke(main, ["solve", str(examples()["3-rrr"]), "--plot", str(tmp_path / "a.doc")])
    assert result.exit_code == 2 and "a picture's ending" in result.stderr and not any(tmp_path.iterdir())
