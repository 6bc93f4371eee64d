"""The example linkages, against published counts, closed formulas and their own files' dimensions."""

import functools
import itertools
import math
import re
import tomllib

import numpy as np
import pytest
import sympy
from support import EXAMPLES, assert_same_points

import mechanisms

# Dyads give powers of 2. The others are the classical counts: 6 for a triad, 16 for the 7R loop, 18 for the
# double butterfly, 24 for the Tricept, and 40 for five rods and a plane, as for six rods.
LINKAGES = {
    "slider-crank": 2,
    "watt": 4,
    "stephenson": 6,
    "double-butterfly": 18,
    "jansen": 8,
    "rssr": 2,
    "bennett": 1,
    "sarrus": 4,
    "7r": 16,
    "ankle": 8,
    "five-link-suspension": 40,
    "quattro": 8,
    "linear-delta": 2,
    "spherical-four-bar": 2,
}
PLATFORMS = {"tricept": 24, "3-upu": 2}


def text_of(name):
    return (EXAMPLES / f"{name}.toml").read_text("utf-8")


@functools.cache
def solved(name, *inputs):
    return mechanisms.example(name).forward(list(inputs) or None, timeout=120)


def places(name, point):
    return np.array([mode.points[point] for mode in solved(name).real])


def floats(point):
    return np.array([float(sympy.sympify(x)) for x in point])


def lengths_in(keys):
    """Each two points of one body, with their distance. A slide's point is in two places, and is left out."""
    slides = {name for name, joint in keys.get("joints", {}).items() if joint.get("type") == "P"}
    for body in keys["bodies"].values():
        own = {name: floats(keys["points"][name] if isinstance(body, list) else body[name]) for name in body}
        for a, b in itertools.combinations(own.keys() - slides, 2):
            yield a, b, math.dist(own[a], own[b])
    yield from keys.get("bars", {}).values()
    for a, b, c, *sides in keys.get("triangles", {}).values():
        yield from zip((a, b, c), (b, c, a), sides)


def meeting(a, first, b, second):
    """Of two circles in the complex plane: the point to the left of the way from a to b."""
    apart = abs(b - a)
    along = (apart**2 + first**2 - second**2) / (2 * apart)
    return a + (b - a) / apart * complex(along, math.sqrt(first**2 - along**2))


def trilaterated(centres, radii):
    a, b, c = centres = np.array(centres, dtype=float)
    powers = (centres**2).sum(axis=1) - np.square(radii)
    normal = np.cross(b - a, c - a)
    foot = np.linalg.solve([2 * (b - a), 2 * (c - a), normal], [*(powers[1:] - powers[0]), normal @ a])
    height = math.sqrt(radii[0] ** 2 - math.dist(foot, a) ** 2) * normal / np.linalg.norm(normal)
    return np.array([foot + height, foot - height])


@pytest.mark.parametrize(("name", "count"), (LINKAGES | PLATFORMS).items())
def test_the_count_is_the_known_one_and_the_first_line_says_it(name, count):
    assert len(solved(name)) == count and solved(name).n_real > 0
    assert re.search(rf": {count} (mode|solution)", text_of(name).partition("\n")[0])


@pytest.mark.parametrize("name", LINKAGES)
def test_every_body_keeps_its_lengths(name):
    for a, b, length in lengths_in(tomllib.loads(text_of(name))):
        assert np.linalg.norm(places(name, a) - places(name, b), axis=1) == pytest.approx(length)


@pytest.mark.parametrize("name", [name for name in LINKAGES if "[points]" in text_of(name)])
def test_the_drawing_is_a_mode_at_zero(name):
    keys = tomllib.loads(text_of(name))
    modes = solved(name, *[0] * len(keys["inputs"])).real
    assert sum(all(np.allclose(mode.points[p], at) for p, at in keys["points"].items()) for mode in modes) == 1


@pytest.mark.parametrize("name", ["bennett", "sarrus"])
def test_the_over_constrained_loops_move(name):
    assert mechanisms.example(name).mobility == 1


def test_the_sliders_travel():
    reach = math.sqrt(120**2 - (40 * math.sin(math.pi / 3) + 15) ** 2)
    travels = sorted(mode.joint_values["S"] for mode in solved("slider-crank").real)
    assert travels == pytest.approx([20 - reach, 20 + reach])


def test_the_double_butterfly_has_its_six_published_modes():
    # The count is published. The places come from loop equations that were written out separately.
    expected = [
        [-10.81285, -2.02048],
        [-0.15398, 10.99892],
        [-10.79336, -2.12213],
        [-10.99999, 0.01225],
        [6.7439, 8.69021],
        [-10.2014, 4.11479],
    ]
    assert_same_points(places("double-butterfly", "E"), np.array(expected), 1e-4)


def test_jansens_foot_is_where_compasses_put_it():
    a, b, feet = -38 - 7.8j, 15j, []
    for sides in itertools.product([1, -1], repeat=3):
        c, d = (
            meeting(*itertools.chain(*[(a, near), (b, far)][::side]))
            for near, far, side in zip((41.5, 39.3), (50, 61.9), sides)
        )
        e = meeting(a, 40.1, c, 55.8)
        f = meeting(*itertools.chain(*[(d, 36.7), (e, 39.4)][:: sides[2]]))
        feet.append(meeting(d, 49, f, 65.7))
    assert_same_points(places("jansen", "P"), np.column_stack([np.real(feet), np.imag(feet)]), 1e-9)


def test_the_rssr_obeys_its_input_output_equation():
    # With C = D + 60 (0, -sin t, cos t), the rod's length gives p cos t + q sin t = r.
    apart = np.array([90, 20, 30]) - 30 * np.array([math.cos(math.radians(50)), math.sin(math.radians(50)), 0])
    p, q, r = 120 * apart[2], -120 * apart[1], 110**2 - 60**2 - apart @ apart
    expected = math.atan2(q, p) + np.array([-1, 1]) * math.acos(r / math.hypot(p, q))
    assert sorted(mode.joint_values["D"] for mode in solved("rssr").real) == pytest.approx(expected)


def test_bennetts_half_angle_formula():
    (mode,), alpha, beta = solved("bennett").real, math.asin(3 / 5), math.asin(12 / 13)
    a, b, c = (mode.joint_values[name] for name in "ABC")
    ratio = math.sin((beta + alpha) / 2) / math.sin((beta - alpha) / 2)
    assert (math.tan(a / 2) * math.tan(b / 2), c) == pytest.approx((ratio, -a))


def test_sarruss_table_only_rises():
    elbow = (30 + 30j) * np.exp(1j * math.radians(10))
    heights = elbow.imag + np.array([-1, -1, 1, 1]) * math.sqrt(30**2 + 60**2 - elbow.real**2)
    assert np.sort(places("sarrus", "P"), axis=0) == pytest.approx(np.outer(heights, [0, 0, 1]))
    assert all(np.allclose(mode.bodies["table"].rotation, np.eye(3)) for mode in solved("sarrus").real)


def test_the_ankle_pitches_and_rolls_but_does_not_yaw():
    for mode in solved("ankle").real:
        pitch, roll = mode.joint_values["U"]
        assert mode.rotation[:, 0] == pytest.approx([math.cos(pitch), 0, -math.sin(pitch)])
        assert mode.rotation[1] == pytest.approx([0, math.cos(roll), -math.sin(roll)])


def test_the_wheel_is_at_the_height_of_its_travel():
    assert places("five-link-suspension", "W")[:, 2] == pytest.approx(40)


def test_the_quattros_real_modes_are_those_that_a_scan_of_heights_finds():
    """At a given height, each half of the platform is where two circles meet. The link must then fit between them."""
    heights = np.linspace(-1200, 1200, 240_001)
    angles = np.radians([20, 25, 30, 15])
    centres = (275 + 375 * np.cos(angles)) * [1, 1j, -1, -1j] - [80 - 40j, -40 + 80j, -80 + 40j, 40 - 80j]
    with np.errstate(invalid="ignore"):
        squares = 825**2 - (heights + 375 * np.sin(angles)[:, None]) ** 2
        halves = []
        for (a, b), (first, second) in zip(centres.reshape(2, 2), squares.reshape(2, 2, -1)):
            along = (abs(b - a) ** 2 + first - second) / (2 * abs(b - a))
            halves.append([a + np.sign(b - a) * (along + side * np.sqrt(first - along**2)) for side in (1j, -1j)])
    gaps = [abs(front - back) - 120 for front, back in itertools.product(*halves)]
    found = np.concatenate([heights[1:][gap[:-1] * gap[1:] < 0] for gap in gaps])
    assert np.sort(places("quattro", "H1")[:, 2]) == pytest.approx(np.sort(found), abs=0.02)


def test_the_translating_platforms_are_where_three_spheres_meet():
    turns = np.radians([0, 120, 240])
    centres = np.column_stack([100 * np.cos(turns), 100 * np.sin(turns), [300, 330, 280]])
    assert_same_points(places("linear-delta", "nozzle"), trilaterated(centres, [215] * 3) - [0, 0, 30], 1e-9)
    expected = trilaterated([[350, 0, 0], [-210, 280, 0], [-210, -280, 0]], [600, 650, 700])
    assert_same_points(np.array([mode.position for mode in solved("3-upu").real]), expected, 1e-9)


def test_the_tricepts_legs_fit_and_its_column_passes_through_the_origin():
    base = np.array([[500, 0, 0], [-300, 400, 0], [-300, -400, 0]])
    for mode in solved("tricept").real:
        legs = mode.position + 0.3 * base @ mode.rotation.T - base
        assert np.linalg.norm(legs, axis=1) == pytest.approx([900, 950, 1000])
        assert [*np.cross(mode.position, mode.rotation[:, 2]), mode.rotation[0, 1]] == pytest.approx([0] * 4, abs=1e-9)
