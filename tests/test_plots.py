"""What the pictures show is measured from their lines and markers."""

import numpy as np
import pytest
from click.testing import CliRunner
from matplotlib.image import imread

import algebra
import mechanisms
from mechanisms import plots
from mechanisms.cli import main
from mechanisms.examples_folder import examples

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


def test_what_cannot_be_drawn_is_said(tmp_path):
    modes = mechanisms.example("3-rrr").forward()
    for call in modes[-1].plot, lambda: modes.plot_roots("w"), lambda: plots.save_picture(modes, tmp_path / "a.doc"):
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
