"""Limbs that no familiar constraint describes: passive loops, idle spins and surplus constraints."""

import math

import numpy as np
import pytest
import sympy

import mechanisms
from mechanisms import FiveBar, Joint, Limb, Mechanism, ThreeRPS

X, Y, Z = np.eye(3, dtype=int)


def tripteron():
    def limb(k):
        axis = np.roll(X, k)
        hinges = [Joint("R", np.roll(at, k), axis) for at in ([0, -2, 0], [0, -1, 1], [0, 0, 0])]
        return Limb([Joint("P", np.roll([0, -2, 0], k), axis, driven=True), *hinges])

    return Mechanism([limb(k) for k in range(3)], "translation")


def test_an_elbow_that_spins_is_no_self_motion():
    modes = tripteron().forward([0, -2, 0])
    assert modes.n_complex == modes.n_real == 1 and np.allclose(modes[0].position, [0, -2, 0])
    assert "elbow can spin" in modes.notes[0]


def test_a_sarrus_linkage_has_one_freedom():
    first = [Joint("R", X, Y, driven=True), Joint("R", [2, 0, 1], Y), Joint("R", [1, 0, 2], Y)]
    sarrus = Mechanism([Limb(first), Limb([Joint("R", at, X) for at in ([0, 1, 0], [0, 2, 1], [0, 1, 2])])])
    heights = [mode.position[2] + 2 for mode in sarrus.forward(["30*deg"]).real]
    assert sarrus.mobility == 1 and heights == pytest.approx([0, 2 * math.sqrt(2) * math.sin(math.radians(15))])


def test_a_platform_between_two_balls_spins_idly():
    crank = Limb([Joint("R", 0 * X, Z, driven=True), Joint("S", X)], platform=0 * X)
    rssr = Mechanism([crank, Limb([Joint("R", [2, 0, 1], X), Joint("S", [2, 2, 1])], platform=3 * X)])
    modes = rssr.forward([0.5])
    assert modes.n_real == 2 and rssr.mobility == 1 and not modes.notes[1:]
    for mode in modes.real:
        assert np.allclose(mode.position, [math.cos(0.5), math.sin(0.5), 0])
        assert np.linalg.norm(mode.position + mode.rotation @ (3 * X) - [2, 0, 1]) == pytest.approx(2)


def test_a_limb_that_constrains_nothing_changes_nothing():
    ends = zip([[0, 0], [4, 0], [1, 3], [5, 5]], [[0, 0], [1, 0], [0, 1], [1, 1]], [True] * 3 + [False])
    limbs = [Limb([Joint("R", base), Joint("P", driven=driven), Joint("R")], end) for base, end, driven in ends]
    with_it, without = (Mechanism(some, "planar").forward([2, 2.5, 2]) for some in (limbs, limbs[:3]))
    assert with_it.report().splitlines()[:5] == without.report().splitlines()[:5]


def test_joint_values_do_not_depend_on_where_the_machine_stands():
    def angles(offset):
        base = np.array([[10, 0, 0], [-5, 8, 0], [-5, -8, 0]])
        tripod = ThreeRPS(base + offset * Z, [[0, 1, 0], [-8, -5, 0], [8, -5, 0]], base / 2)
        modes = tripod.forward([10, 11, 12]).real
        return np.array([[(m.joint_positions[0][-1] - offset * Z), m.position - offset * Z] for m in modes])

    near, far = angles(0), angles(10**7)
    assert np.abs(near[:, None] - far).max(axis=(2, 3)).min(axis=1).max() < 1e-7


def test_rows_have_the_order_of_single_solves_where_a_coordinate_almost_ties():
    five_bar, inputs = FiveBar([[999, 1000], [999, 1001]], 1, 2), [math.pi / 2, 0]
    assert np.allclose(
        five_bar.forward_many([inputs]).positions(0), [m.position for m in five_bar.forward(inputs).real]
    )


def hooke(at, **keys):
    return Joint("U", at=at, axis=X, second_axis=Y, **keys)


def test_a_passive_limb_is_certified_in_floating_point():
    legs = [
        Limb([hooke([x, y, 0]), Joint("P", driven=True), Joint("S")], [x / 5, y / 5, 0])
        for x, y in ((5, 0), (-3, 4), (-3, -4))
    ]
    tricept = Mechanism([*legs, Limb([hooke(0 * X), Joint("P", axis=Z)], platform=0 * X)])
    bulk, modes = tricept.forward_many([[6, 6.2, 6.4]]), tricept.forward([6, 6.2, 6.4])
    assert (bulk.routes["exact"], bulk.n_complex[0], modes.n_complex) == (0, 24, 24)
    assert np.allclose(bulk.positions(0), [mode.position for mode in modes.real])
    assert np.allclose(bulk.singularity_distances(0), [mode.singularity_distance for mode in modes.real])


def test_an_ankle_is_derived_in_its_own_angles():
    rods = [
        Limb([Joint("R", [0, y, h], Y, driven=True), Joint("S", [-5, y, h]), Joint("S", length=h)], [-5, y, 0])
        for y, h in ((4, 20), (-4, 13))
    ]
    ankle = Mechanism([*rods, Limb([hooke(0 * X, name=["roll", "pitch"])], platform=0 * X)])
    polynomial = ankle.derive("symbolic").polynomial
    at_rest = polynomial.as_expr().subs({sympy.Symbol("alpha1"): 0, sympy.Symbol("alpha2"): 0})
    assert str(polynomial.gen) == "tan(roll/2)" and at_rest != 0 and at_rest.subs(polynomial.gen, 0) == 0


def test_a_bennett_loop_with_odd_twists_closes():
    def hinge(x, twist, driven=False):
        return Joint("R", [x, 0, 0], [0, f"-sin({twist}*deg)", f"cos({twist}*deg)"], driven=driven)

    a, b = "sin(23*deg)", "sin(41*deg)"
    loop = Mechanism([Limb([hinge(0, 0, True), hinge(a, 23)]), Limb([hinge(b, 41), hinge(f"{a}+{b}", 64)])])
    (mode,) = loop.forward([0.5]).real
    # Opposite joints of a Bennett loop turn equally far.
    values = {name: abs(value) for name, value in mode.joint_values.items()}
    assert values["q2_2"] == pytest.approx(0.5) and values["q2_1"] == pytest.approx(values["q1_2"])


def test_equations_take_names_for_inputs():
    equations = mechanisms.example("3-rpr").equations([5, "r2", "r3"])
    assert {"r2", "r3"} <= {str(symbol) for equation in equations for symbol in equation.free_symbols}
