import pickle

import flint
import numpy as np
import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation
from support import assert_same_points, counts, data, flat_pose

import algebra
import mechanisms

CASES = data("mechanisms")


def case(name):
    return mechanisms.from_description(CASES[name]["mechanism"])


@pytest.mark.parametrize("name", [name for name in CASES if CASES[name]["counts"][0] <= 0])
def test_counts_and_poses_agree_with_msolve(name):
    modes = case(name).forward()
    assert counts(modes) == CASES[name]["counts"]
    assert_same_points([flat_pose(mode) for mode in modes.real], CASES[name]["poses"], 1e-9)


def test_a_self_motion_is_reported_and_found_real():
    with pytest.raises(algebra.InfinitelyManySolutions, match=r"self-motion.*really moves") as raised:
        case("stewart-self-motion").forward(seed=0)
    assert raised.value.dimension == 2


def test_a_real_motion_is_claimed_only_if_found():
    hexagon = {"radius": 1, "half_angle": "15*deg"}
    with pytest.raises(algebra.InfinitelyManySolutions, match="No real motion"):
        mechanisms.Stewart(hexagon | {"radius": 5}, hexagon).forward([1] * 6)


@settings(max_examples=12)
@given(st.integers(0, 10**6), st.sampled_from([1e-3, 1, 1e4]), st.sampled_from(["6-6", "planar", "6-3", "3-3"]))
def test_a_planted_pose_comes_back(seed, scale, shape):
    random = np.random.default_rng(seed)
    base, platform = random.uniform(-1, 1, (2, 6, 3)).round(3) * (1, 1, shape == "6-6")
    platform = platform[[0, 1, 1, 2, 2, 0]] if shape.endswith("3") else platform
    base = base[[0, 0, 1, 1, 2, 2]] if shape == "3-3" else base
    base, platform = ((points * scale).round(9) for points in (base, platform))
    position, rotation = random.uniform(-1, 1, 3) * scale, Rotation.random(rng=random)
    lengths = np.linalg.norm(rotation.apply(platform) + position - base, axis=1)
    stewart = mechanisms.Stewart(base, platform)
    modes = stewart.forward(lengths, seed=seed)
    assert modes.n_complex == (16 if shape.endswith("3") else 40)
    mode = modes.nearest(mechanisms.Pose(position, rotation))
    assert mode.position == pytest.approx(position, abs=1e-8 * scale)
    assert mode.rotation == pytest.approx(rotation.as_matrix(), abs=1e-8)
    assert stewart.inverse(mode)[0] == pytest.approx(lengths)


@pytest.mark.parametrize("half_angles", [("20*deg", "20*deg"), ("7.3*deg", "7.3*deg"), ("20*deg", "7.3*deg")])
def test_hexagons_stay_symmetric_for_any_angle(half_angles):
    base = {"radius": 2, "half_angle": half_angles[0]}
    platform = {"radius": 1, "half_angle": half_angles[1], "turn": "60*deg"}
    assert mechanisms.Stewart(base, platform).forward([2.1, 2.3, 2.2, 2.05, 2.25, 2.15]).n_complex == 28


@pytest.mark.parametrize("name", ["stewart-home", "stewart-flat", "stewart-6-3"])
def test_the_eliminant_is_in_the_users_frame(name):
    eliminant = case(name).forward().eliminant("z")
    assert eliminant.degree() == CASES[name]["counts"][1]
    roots = [complex(root) for root, _ in flint.fmpq_poly(eliminant.rep.to_list()[::-1]).complex_roots()]
    assert all(min(abs(root - pose[2]) for root in roots) < 1e-9 for pose in CASES[name]["poses"])


def test_the_equations_are_seven_quadrics_with_the_same_solutions():
    equations = case("stewart-half-turn").equations()
    assert [sympy.Poly(equation).total_degree() for equation in equations] == [2] * 7
    assert counts(algebra.solve(equations)) == [0, 40, 40, 4]


def test_nonzero_speaks_of_the_pose():
    assert case("stewart-half-turn").forward(nonzero=["z - 1"]).n_real == 3


@pytest.mark.parametrize(
    ("name", "note"),
    [("stewart-nasa", "rounded symmetric"), ("3-rpr-fold-below", "nearly singular"), ("stewart-flat", "is singular")],
)
def test_notes(name, note):
    assert note in " ".join(case(name).forward().notes)


@pytest.mark.parametrize("name", ["stewart-28", "stewart-28-rational", "stewart-5-5", "3-rps-16-real"])
def test_no_note_without_cause(name):
    assert case(name).forward().notes == ()


def test_modes_pickle_and_display():
    modes = pickle.loads(pickle.dumps(case("stewart-5-5").forward()))
    assert repr(modes).startswith("40 solutions, 24 real")
    assert modes.complete == "proved"
    assert modes._repr_html_().count("<tr>") == 25
    assert modes[-1].position.dtype == complex


def test_the_jacobian_gives_the_legs_rates():
    stewart = case("stewart-5-5")
    mode = stewart.forward().real[3]
    twist = np.array([1, -2, 3, 2, 1, -1]) * 1e-7
    moved = mechanisms.Pose(mode.position + twist[:3], Rotation.from_rotvec(twist[3:]) * mode.scipy_rotation)
    rates = np.subtract(stewart.inverse(moved)[0], stewart.inverse(mode)[0])
    assert mode.jacobian @ twist == pytest.approx(rates, abs=1e-12)
    assert mode.input_jacobian @ twist == pytest.approx(rates, abs=1e-12)


def test_the_two_modes_of_a_fold_have_opposite_signs():
    above = case("3-rpr-fold").forward([5.000001, 13, 2]).real
    assert sorted(mode.sign for mode in above) == [-1, 1]
    assert all(0 < mode.singularity_distance < 1e-2 for mode in above)
    assert case("3-rpr-fold").forward().real[0].sign == 0


def test_rotations_in_every_form():
    mode = case("stewart-half-turn").forward().nearest(mechanisms.Pose([0.1, 0.2, 1], quaternion=[0, 3, 4, 0]))
    assert np.abs(mode.quaternion) == pytest.approx([0, 0.6, 0.8, 0])
    assert Rotation.from_euler("xyz", mode.euler()).as_matrix() == pytest.approx(mode.rotation)
    pose = mechanisms.Pose(euler=[0.1, 0.2, 0.3], axes="ZXZ")
    assert pose.rotation == pytest.approx(Rotation.from_euler("ZXZ", [0.1, 0.2, 0.3]).as_matrix())


def test_cones_and_strokes_filter_modes():
    modes = case("stewart-28").forward()
    (upright,) = modes.within_limits(cone="55*deg")
    assert upright.position[2] == max(mode.position[2] for mode in modes.real)
    assert modes.within_limits(stroke=[2, 2.2]) == []
    assert modes.within_limits(stroke=[2, 2.4]) == modes.real


def test_a_leg_of_length_zero_is_the_limit_of_short_ones():
    rpr, lengths = case("3-rpr-6-real"), sympy.symbols("L1:4")
    general = [equation.subs(zip(lengths, (0, 2, 3))) for equation in rpr.equations(lengths)]
    assert counts(rpr.forward([0, 2, 3])) == counts(algebra.solve(general))
