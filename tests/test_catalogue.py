import numpy as np
import pytest
import sympy
from scipy.spatial.transform import Rotation
from support import EXAMPLES, assert_same_points, counts, data, flat_pose

import algebra
import mechanisms
from mechanisms import Joint, Limb, Mechanism, Pose

PUBLISHED = data("published")


def test_every_kind_has_an_example():
    assert {mechanisms.load(path).kind for path in EXAMPLES.glob("*.toml")} == set(mechanisms.KINDS)


@pytest.mark.parametrize("name", ["agile-eye", "spherical-3-rrr"])
def test_spherical_mechanisms_agree_with_msolve(name):
    modes = mechanisms.example(name).forward()
    assert modes.n_complex == 8
    assert_same_points([mode.rotation for mode in modes.real], PUBLISHED[name], 1e-8)


def test_delta_agrees_with_msolve():
    assert_same_points([mode.position for mode in mechanisms.example("delta").forward()], PUBLISHED["delta"], 1e-8)


@pytest.mark.parametrize("row", PUBLISHED["3-rps"][:3])
def test_the_leg_angles_of_the_3_rps_table(row):
    modes = mechanisms.example("3-rps").forward(row["legs"])
    angles = [np.degrees([mode.joint_values[f"beta{k}"] for k in (1, 2, 3)]) for mode in modes.real]
    assert_same_points(angles, row["angles"], 1e-6)
    roots = modes.eliminant("cos(beta1)").sqf_part().nroots(n=20, maxsteps=500)
    assert all(min(abs(root - np.cos(np.radians(a[0]))) for root in roots) < 1e-7 for a in row["angles"])


def test_the_3_rps_is_as_small_as_three_angles_make_it():
    assert len(mechanisms.example("3-rps").system().unknowns) == 6


def test_the_closure_of_2_rtr_rsr_has_degree_16():
    modes = mechanisms.TwoRTRAndRSR(
        base=[[2, 0], [-2, 0], [0, 3]],
        axes=[[0, -1, 0], [0, 1, 0], [1, 0, 0]],
        cranks=[[2, 0], [-2, 0], [0, 2]],
        platform=[[1, 0], [-1, 0], [0, 2]],
        platform_axes=[[0, 1], [0, 1], [1, 0]],
        links=3,
    ).forward(["acos(3/5)", "acos(5/13)", "acos(8/17)"])
    assert modes.eliminant("z").degree() == modes.n_complex == 16
    assert_same_points([flat_pose(mode) for mode in modes.real], PUBLISHED["2-rtr-rsr"], 1e-8)


def test_the_hooke_conditions_keep_the_spherical_half_of_the_closure():
    modes = mechanisms.example("2-rtr-rsr").forward()
    assert (modes.closure.n_complex, modes.n_complex) == (16, 8)
    assert all(not mode.position.any() for mode in modes)
    assert modes.mechanism.mobility == 3


def jittered(value, random):
    """Other dimensions for a kind: every number that is not 0 moves a little."""
    if isinstance(value, dict):
        return {
            key: entry if key in ("kind", "stroke", "cone") else jittered(entry, random) for key, entry in value.items()
        }
    if isinstance(value, list):
        return [jittered(entry, random) for entry in value]
    number = float(algebra.exact(value))
    return float(f"{number * random.uniform(0.96, 1.04):.3g}")


# The counts for general dimensions, from the literature.
GENERAL = {
    "5sps-1ccs": 80,
    "6-pss": 40,
    "6-rss": 40,
    "3-rps": 16,
    "ups-2rps": 16,
    "spherical-3-rrr": 8,
    "agile-eye": 8,
    "delta": 2,
    "3-rpr": 6,
    "3-rrr": 6,
    "five-bar": 2,
}


@pytest.mark.parametrize("name", [pytest.param(n, marks=[pytest.mark.slow] * (n == "6-rss")) for n in GENERAL])
def test_forward_of_inverse_contains_the_pose(name):
    random = np.random.default_rng(len(name))
    example = mechanisms.example(name)
    mechanism = mechanisms.from_description({"kind": example.kind, **jittered(example.description(), random)})
    pose = mechanism.forward_many([np.array(mechanism.inputs, dtype=float)], workers=1)
    pose = Pose(pose.positions(0)[0], pose.rotations(0)[0])
    working_modes = mechanism.inverse(pose)
    modes = mechanism.forward(working_modes[-1], real_only=True)
    assert modes.n_complex == GENERAL[name]
    mode = modes.nearest(pose)
    assert flat_pose(mode) == pytest.approx(flat_pose(pose), abs=1e-7 * mechanism.size)
    for limb, joints in zip(mechanism.limbs, mode.joint_positions):
        anchor = np.array(limb.chain.at_platform.at, dtype=float)[: len(mode.position)]
        assert joints[-1] == pytest.approx(mode.rotation @ anchor + mode.position, abs=1e-7 * mechanism.size)


@pytest.mark.parametrize(("name", "count"), [("3-rrr", 8), ("6-rss", 64), ("delta", 8), ("five-bar", 4), ("3-rpr", 1)])
def test_inverse_gives_every_working_mode(name, count):
    mechanism = mechanisms.example(name)
    bulk = mechanism.forward_many([np.array(mechanism.inputs, dtype=float)], workers=1)
    working_modes = mechanism.inverse(Pose(bulk.positions(0)[-1], bulk.rotations(0)[-1]))
    assert len(set(working_modes)) == count


def test_equilateral_triangles_leave_four_solutions():
    assert mechanisms.ThreeRPR({"radius": 3}, {"radius": 1}).forward([2.5, 2.2, 2.7]).n_complex == 4


def test_a_pose_that_a_lower_mobility_mechanism_cannot_take():
    rps = mechanisms.example("3-rps")
    with pytest.raises(algebra.InputError, match=r"limb \d: .*breaks its constraints: it misses by 0.001"):
        rps.inverse(Pose([0, 0.002, 0.3]))
    (working_mode,) = rps.inverse(Pose([0, 0.002, 0.3]), tolerance=0.01)
    assert working_mode.mismatch == pytest.approx(0.002)
    with pytest.raises(algebra.InputError, match="motion is translation"):
        mechanisms.example("delta").inverse(Pose([0, 0, -1], euler=[0, 0, 0.1]))


def test_redundant_inputs_are_judged_by_a_tolerance():
    robot = mechanisms.example("3-rr")
    (mode,) = robot.forward()
    assert mode.position == pytest.approx([3, 2], abs=0.01)
    assert 0 < mode.mismatch < 0.01
    strict = robot.forward(tolerance=1e-9)
    assert strict.n_real == 0
    assert "larger tolerance" in " ".join(strict.notes)
    assert robot.forward(robot.inverse(Pose([3, 2]))[0], tolerance=1e-9).n_real == 1


def test_a_3_prs_from_its_joints():
    prs = mechanisms.example("3-prs")
    assert prs.mobility == 3
    level = prs.forward([0.2, 0.2, 0.2])
    assert level.nearest(Pose([0, 0, 1.3])).position == pytest.approx([0, 0, 0.2 + (1.2**2 - 0.5**2) ** 0.5])
    assert prs.forward().n_complex == 16


def test_a_limb_without_an_s_joint_closes_its_loop():
    mechanism = mechanisms.example("rru")
    modes = mechanism.forward()
    assert mechanism.mobility == 2
    assert modes.n_real > 0
    for mode in modes.real:
        assert mode.rotation[0, 1] == pytest.approx(0)  # the U joint keeps the platform's y at right angles to x
        elbow, wrist = mode.joint_positions[2][1:]
        assert np.linalg.norm(elbow - (-2, -3, 0)) == pytest.approx(5**0.5)
        assert wrist == pytest.approx(mode.rotation @ (-1, -1, 0) + mode.position)
    # Elbow up and elbow down give the same pose, which counts once.
    assert len({tuple(np.round(flat_pose(mode), 9)) for mode in modes}) == modes.n_complex
    assert mechanism.inverse(modes.real[0])[0] == pytest.approx(np.array(mechanism.inputs, dtype=float))


def test_an_over_constrained_tripteron_only_translates():
    def limb(axis, second, third):
        hinges = [Joint("R", place, axis) for place in (2 * second, 2 * second + 2 * third, 2 * third)]
        return Limb([Joint("P", 2 * second, axis, driven=True), *hinges])

    axes = np.eye(3)
    tripteron = Mechanism([limb(*np.roll(axes, -k, axis=0)) for k in range(3)])
    mode = tripteron.forward([0.1, 0.2, 0.3]).nearest(Pose())
    assert flat_pose(mode) == pytest.approx(flat_pose(Pose([0.1, 0.2, 0.3])))
    assert tripteron.mobility == 3


@pytest.mark.parametrize("middle", ["U-P-U", "U-P-S", "S-P-U", "S-P-R", "R-R-S", "P-P-S"])
def test_familiar_limbs_take_the_poses_of_their_own_chains(middle):
    joints = {
        "U-P-U": [
            Joint("U", [1, 2, 0], [1, 0, 0], [0, 1, 0]),
            Joint("P", driven=True),
            Joint("U", axis=[0, 1, 0], second_axis=[3, 0, 4]),
        ],
        "U-P-S": [Joint("U", [1, 2, 0], [1, 0, 0], [0, 1, 0]), Joint("P", driven=True), Joint("S")],
        "S-P-U": [Joint("S", [1, 2, 0]), Joint("P", driven=True), Joint("U", axis=[0, 1, 0], second_axis=[1, 0, 0])],
        "S-P-R": [Joint("S", [1, 2, 0]), Joint("P", driven=True), Joint("R", axis=[3, 4, 0])],
        "R-R-S": [
            Joint("R", [1, 2, 0], [0, 0, 1], driven=True),
            Joint("R", [2, 2, 1], [1, 1, 0]),
            Joint("S", [3, 1, 2]),
        ],
        "P-P-S": [Joint("P", [1, 2, 0], [1, 0, 0], driven=True), Joint("P", axis=[0, 1, 1]), Joint("S")],
    }[middle]
    mechanism = Mechanism([Limb(joints, platform=[0.5, 0.2, 0.1])])
    (limb,) = mechanism.limbs
    random = np.random.default_rng(0)
    values = {j.name: random.uniform(0.3, 1, 3 if j.kind == "S" else None) for j in limb.chain.freedoms}
    pose = mechanism.float_chains[0].forward(values)[0]
    assert not limb.symbolic.unknown
    assert min(abs(inputs[0] - values[mechanism.driven[0].name]) for inputs in mechanism.inverse(pose)) < 1e-9


def test_too_few_inputs_are_an_error():
    limbs = mechanisms.example("3-prs").description()["limbs"]
    del limbs[2]["joints"][0]["driven"]
    with pytest.raises(algebra.InputError, match="mobility is 3, but only 2"):
        Mechanism(limbs).forward([0.2, 0.3])


def test_symbolic_inputs_give_symbolic_equations():
    lengths = sympy.symbols("L1:4")
    equations = mechanisms.example("3-rpr").equations(lengths)
    assert counts(algebra.solve([equation.subs(zip(lengths, (5, 7, 3))) for equation in equations])) == [0, 6, 6, 6]


def test_the_6r_arm_agrees_with_msolve():
    arm = mechanisms.example("serial-6r")
    solutions = arm.inverse()
    assert counts(solutions) == [0, 16, 16, 16]
    found = [np.exp(1j * np.array([float(value) for value in s.values()])).view(float) for s in solutions]
    assert_same_points(found, [np.exp(1j * np.radians(row)).view(float) for row in PUBLISHED["serial-6r"]], 1e-5)
    assert arm.forward(solutions[5]).distance_to(arm.pose) < 1e-12


@pytest.mark.parametrize(
    ("joints", "convention"), [("RRPRRR", "standard"), ("RRRRRR", "modified"), ("RRPR", "standard")]
)
def test_a_serial_chain_finds_planted_joint_values(joints, convention):
    count, random = len(joints), np.random.default_rng(3)
    alpha = ["90*deg", "-60*deg", "atan(3/4)", "90*deg", "-90*deg", 0][:count]
    arm = mechanisms.Serial(*random.uniform(0.2, 1, (2, count)).round(1), alpha, joints=joints, convention=convention)
    planted = random.uniform(-2, 2, count)
    solutions = arm.inverse(arm.forward(planted))
    assert min(np.abs(np.array(list(s.values()), dtype=float) - planted).max() for s in solutions.real) < 1e-8


def test_a_short_chain_refuses_a_pose_out_of_reach():
    with pytest.raises(algebra.InputError, match=r"cannot take this position: it misses by about 0\.5"):
        mechanisms.Serial([1, 1], 0, 0).inverse(Pose([1, 1, 0.5]))


def test_burmester_dyads_agree_with_msolve():
    problem = mechanisms.example("burmester")
    dyads, first = problem.solve(), problem.poses[0]
    found = [[*dyad.fixed, *(first.rotation @ dyad.moving + first.position)] for dyad in dyads]
    assert_same_points(found, PUBLISHED["burmester"], 1e-7)
    assert len(dyads.four_bars) == 6


def test_ss_dyads_agree_with_msolve():
    dyads = mechanisms.example("ss-dyad").solve()
    assert dyads.n_complex == 20
    assert_same_points([[d.length, *d.moving, *d.fixed] for d in dyads.real], PUBLISHED["ss-dyad"], 1e-4)


def coupler_poses(angles, sides):
    """Of the crank-rocker with ground 4, crank 1, coupler 3.5 and rocker 3; the body's origin is the crank pin."""
    poses = []
    for angle, side in zip(angles, sides):
        pin = np.exp(1j * angle)
        span = 4 - pin
        turn = np.angle(span) + side * np.arccos((3.5**2 + abs(span) ** 2 - 9) / (7 * abs(span)))
        rotation = Rotation.from_rotvec([0, 0, turn]).as_matrix()[:2, :2]
        poses.append(Pose([pin.real, pin.imag], rotation))
    return poses


@pytest.mark.parametrize(
    ("angles", "sides", "drive"),
    [
        ([0, 1, 2, 3.5, 5], [1] * 5, (True, True)),
        ([0, 2, 1, 3.5, 5], [1] * 5, (True, False)),
        ([0, 1, 2, 3.5, 5], [1, 1, -1, 1, 1], (False, False)),
    ],
)
def test_a_planted_four_bar_is_found_and_judged(angles, sides, drive):
    four_bars = mechanisms.Burmester(coupler_poses(angles, sides)).solve().four_bars
    (planted,) = (f for f in four_bars if np.allclose(f.fixed_pivots, [[0, 0], [4, 0]], atol=1e-6))
    assert planted.grashof_type == "crank-rocker"
    assert planted.drives[0] == drive


def test_fewer_poses_need_free_choices_and_more_give_a_best_fit():
    poses = coupler_poses([0, 1, 2, 3, 4, 5], [1] * 6)
    with pytest.raises(algebra.InputError, match="leave 2 free choices"):
        mechanisms.Burmester(poses[:3])
    (dyad,) = mechanisms.Burmester(poses[:3], fixed={"fixed_x": 4, "fixed_y": 0}).solve()
    assert dyad.moving == pytest.approx([3.5, 0])
    rounded = [Pose(pose.position.round(3), pose.rotation.round(3)) for pose in poses]
    fits = mechanisms.Burmester(rounded).solve().real
    assert [fit.error for fit in fits] == sorted(fit.error for fit in fits)
    assert min(np.abs(fit.fixed).max() for fit in fits[:2]) < 0.05
