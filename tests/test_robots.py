"""URDF and MJCF files. MuJoCo's own kinematics checks every mode."""

import json
import math

import mujoco
import numpy as np
import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

import algebra
import mechanisms
from mechanisms.cli import main
from mechanisms.examples_folder import examples

GRIPPER, ARM = examples()["gripper"], examples()["arm"]


@pytest.fixture
def load(tmp_path):
    def loaded(text, name="robot.xml", **keys):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return mechanisms.load(tmp_path / name, **keys)

    return loaded


def placed(text, values):
    """MuJoCo's state at these joint values."""
    model = mujoco.MjModel.from_xml_string(text)
    data = mujoco.MjData(model)
    for name, value in values.items():
        data.joint(name).qpos = Rotation.from_rotvec(value).as_quat(scalar_first=True) if np.ndim(value) else value
    mujoco.mj_forward(model, data)
    return data


def assert_closed(text, modes, within=1e-12):
    assert modes.real
    for mode in modes.real:
        data = placed(text, mode.joint_values)
        assert data.ne and np.abs(data.efc_pos[: data.ne]).max() < within
        for name in (data.body(k).name for k in range(1, len(data.xpos))):
            assert np.allclose(mode.bodies[name].position, data.body(name).xpos, atol=10 * within)
            assert np.allclose(mode.bodies[name].rotation.ravel(), data.body(name).xmat, atol=10 * within)


def mjcf(bodies, equality, head="", actuator='<motor joint="a"/>'):
    bodies = bodies.replace("</body>", '<geom size="0.01" contype="0" conaffinity="0"/></body>')
    parts = f"<worldbody>{bodies}</worldbody><equality>{equality}</equality><actuator>{actuator}</actuator>"
    return f'<mujoco><compiler angle="radian"/>{head}{parts}</mujoco>'


def four_bar(rocker='<body name="rocker" pos="4 0 0"><joint name="c"/></body>', closure=None, frame=""):
    bodies = f"""<body name="frame" {frame}><body name="crank"><joint name="a" ref="0.2" range="-1 7"/>
        <body name="coupler" pos="0 1 0"><joint name="b"/></body></body>{rocker}</body>"""
    return mjcf(bodies, closure or '<connect body1="coupler" body2="rocker" anchor="3.5 2 0"/>')


def urdf(*joints):
    """Each joint is its name, type, parent, child, xyz and rpy, and then any more elements."""
    links = "".join(f'<link name="{name}"/>' for name in dict.fromkeys(x for joint in joints for x in joint[2:4]))
    limit = '<limit lower="-7" upper="7" effort="1" velocity="1"/>'
    elements = (
        f'<joint name="{name}" type="{kind}"><parent link="{parent}"/><child link="{child}"/>'
        f'<origin xyz="{xyz}" rpy="{rpy}"/>{"".join(more)}<axis xyz="0 0 1"/>{limit}</joint>'
        for name, kind, parent, child, xyz, rpy, *more in joints
    )
    return f'<?xml version="1.0"?>\n<robot name="test">{links}{"".join(elements)}</robot>'


def urdf_four_bar(tilt="0 0 0"):
    return urdf(
        ("a", "revolute", "base", "crank", "0 0 0", "1.5708 0 0"),
        ("b", "continuous", "crank", "coupler", "1 0 0", "0 0 0"),
        ("mount", "fixed", "base", "bracket", "4 0 0", "1.570796 0 0"),
        ("c", "revolute", "bracket", "rocker", "0 0 0", tilt),
        ("end_a", "fixed", "coupler", "A", "4 0 0", "0 0 0"),
        ("end_b", "fixed", "rocker", "B", "3 0 0", "0 0 0"),
    )


@settings(max_examples=8, deadline=None, derandomize=True)
@given(st.sampled_from([0.0, math.pi / 6]) | st.floats(-0.4, 0.7))
def test_the_gripper_closes_in_mujoco(angle):
    modes = mechanisms.load(GRIPPER).forward({"crank": np.float64(angle)})
    assert modes.n_real == 4 and len(modes.within_limits()) == 1
    assert modes.real[0].joint_values["left crank"] == pytest.approx(angle)
    assert_closed(GRIPPER.read_text(), modes)


def test_the_files_own_pose_is_a_mode_with_its_reference_values(load):
    values = [mode.joint_values for mode in load(four_bar()).forward().real]
    assert any(np.allclose([own[name] for name in "abc"], [0.2, 0, 0]) for own in values)


@pytest.mark.parametrize("frame", ["", 'euler="0.3 -0.7 1.1" pos="100 -50 2"', 'xyaxes="0.70711 -0.70711 0 0 0 1"'])
def test_a_planar_loop_closed_by_three_equations(load, frame):
    text = four_bar(frame=frame)
    modes = load(text).forward([1.0])
    assert (modes.n_complex, modes.n_real) == (2, 2)
    assert_closed(text, modes, 1e-11)


def test_axes_that_are_parallel_to_six_digits_assemble_with_their_mismatch(load):
    text = four_bar('<body name="rocker" pos="4 0 0"><joint name="c" axis="0.000001 -0.000002 1"/></body>')
    robot = load(text)
    modes = robot.forward([1.0])
    assert modes.n_real == 2
    for mode in modes.real:
        assert mode.mismatch == pytest.approx(np.linalg.norm(placed(text, mode.joint_values).efc_pos[:3]), rel=1e-6)
        assert 1e-8 < mode.mismatch < 1e-4
    assert robot.forward([1.0], tolerance=1e-9).n_real == 0
    assert robot.forward_many([[1.0], [2.0]]).routes["double"] == 2


def test_axes_that_are_not_parallel_do_not_assemble(load):
    modes = load(four_bar('<body name="rocker" pos="4 0 0"><joint name="c" axis="0.1 0.2 1"/></body>')).forward([2.0])
    assert modes.n_real == 0 and "misses by" in modes.notes[0]


def test_a_weld_and_a_slide(load):
    slider = """<body name="slider" pos="3 0.5 0.2" euler="0 0 0.1"><joint name="s" type="slide" axis="1 0 0" ref="3"/>
        <body name="pin" euler="0 0 0.4"><joint name="c" pos="0.1 0 0"/></body></body>"""
    text = four_bar(slider, '<weld body1="coupler" body2="pin" anchor="0.3 0.2 0.1"/>')
    modes = load(text).forward([0.9])
    assert modes.n_real == 2
    assert_closed(text, modes)


def test_a_rod_between_a_ball_and_a_connect_and_a_body_with_two_joints(load):
    bodies = """<body name="crank" euler="0.2 0.1 0"><joint name="a"/><joint name="tilt" axis="1 0 0" pos="0 0.1 0"/>
        <body name="rod" pos="1 0 0"><joint name="ball" type="ball"/><site name="end" pos="2 1 2"/></body></body>
        <body name="rocker" pos="3 0 0"><joint name="c" axis="1 0 0"/><site name="eye" pos="0 0.5 2"/></body>"""
    text = mjcf(bodies, '<connect site1="end" site2="eye"/><joint joint1="tilt" polycoef="0.1 0 0 0 0"/>')
    modes = load(text).forward([0.3])
    assert modes.n_real == 2 and "Idle spins are not counted: rod." in modes.notes
    assert_closed(text, modes)


@pytest.mark.parametrize("polynomial", ["0.1 -1 0 0 0", "0 0.5 0.2 0 0"])
@pytest.mark.parametrize("driven", ["a", "d"])
def test_couplings(load, polynomial, driven):
    rocker = """<body name="lever" pos="4 0 0"><joint name="d" ref="0.5"/>
        <body name="rocker" pos="0 0.5 0"><joint name="c"/></body></body>"""
    closure = '<connect body1="coupler" body2="rocker" anchor="3.5 2 0"/>'
    closure += f'<joint joint1="d" joint2="a" polycoef="{polynomial}"/>'
    text = four_bar(rocker, closure)
    if driven == "d" and "0.2" in polynomial:
        with pytest.raises(algebra.InputError, match="d follows a"):
            load(text, driven=[driven])
        return
    robot = load(text, driven=[driven])
    assert_closed(text, robot.forward([0.7]))
    assert robot.mobility == 1 and robot.forward_many([[0.7]]).n_real.tolist() == [2]


def test_includes_and_defaults_are_read_and_meshes_are_not(load, tmp_path):
    (tmp_path / "parts").mkdir()
    asset = '<asset><mesh name="m" file="missing.stl"/><texture name="t" type="2d" file="missing.png"/></asset>'
    text = four_bar().replace("<worldbody>", f'{asset}<worldbody><geom type="mesh" mesh="m"/>')
    (tmp_path / "parts" / "inner.xml").write_text(text)
    assert_closed(four_bar(), load('<mujoco><include file="parts/inner.xml"/></mujoco>').forward([1.0]))


def test_a_urdf_loop_with_rounded_right_angles(load, tmp_path):
    robot = load(urdf_four_bar(), "loop.urdf", loops=[("A", "B", "point")], driven=["a"])
    modes = robot.forward({"a": "90*deg"})
    # The crank's end is at (0, 1), 17^0.5 from the rocker's pivot: the law of cosines gives the rocker's angles.
    middle, half = math.atan2(1, -4), math.acos((17 + 9 - 16) / (2 * 3 * math.sqrt(17)))
    assert np.allclose(sorted(mode.joint_values["c"] % math.tau for mode in modes.real), [middle - half, middle + half])
    assert all(0 < mode.mismatch < 1e-4 for mode in modes.real)
    (tmp_path / "loop.yaml").write_text("closed_loop: [['A', 'B']]\ntype: ['3d']\nname_mot: ['a']\n")
    assert mechanisms.load(tmp_path / "loop.urdf").forward(["90*deg"]).n_real == 2


def test_a_pin_that_is_written_as_two_welded_stubs(load):
    text = urdf_four_bar().replace('name="end_a" type="fixed"', 'name="end_a" type="revolute"')
    robot = load(
        text.replace('name="end_b" type="fixed"', 'name="end_b" type="revolute"'), loops=("end_a", "end_b"), driven="a"
    )
    modes = robot.forward([1.0])
    assert modes.n_real == 2 and max(mode.mismatch for mode in modes.real) < 1e-4


def test_mimic(load):
    mimic = '<mimic joint="a" multiplier="-1" offset="0.25"/>'
    text = urdf(
        ("a", "revolute", "base", "left", "1 0 0", "0 0 0"),
        ("b", "revolute", "base", "right", "-1 0 0", "0 0 0", mimic),
    )
    (mode,) = load(text).forward([0.5])
    assert mode.joint_values == {"a": 0.5, "b": -0.25}
    assert np.allclose(mode.bodies["right"].euler(), [0, 0, -0.25])


def arm_in_mujoco(text, values, link):
    """MuJoCo reads URDF too, if the links have a mass."""
    inertial = '<inertial><mass value="1"/><inertia ixx="1" iyy="1" izz="1" ixy="0" ixz="0" iyz="0"/></inertial>'
    parts = [part.replace("/>", f">{inertial}</link>", 1) for part in text.split("<link ")[1:]]
    text = "<link ".join([text.split("<link ")[0] + '<mujoco><compiler fusestatic="false"/></mujoco>', *parts])
    body = placed(text, values).body(link)
    return np.block([[body.xmat.reshape(3, 3), body.xpos[:, None]], [0, 0, 0, 1]])


@pytest.mark.parametrize("right_angle", ["1.5707963267948966", "1.5708", "1.5713"])
def test_an_arm_keeps_its_files_numbers(load, right_angle):
    text = ARM.read_text().replace(
        'xyz="0.35 0 0"/> <axis xyz="0 1 0"', f'xyz="0.35 0 0" rpy="-{right_angle} 0 0"/> <axis xyz="0 0 1"'
    )
    text = text.replace('xyz="0 0.1 0"/>', f'xyz="0 0 0.1" rpy="{right_angle} 0 0"/>')
    arm, q = load(text, "arm.urdf"), np.array([0.3, -1, 1.2, 0.4, 0.9, -2])
    pose = arm_in_mujoco(text, dict(zip(arm.joint_names, q)), "tool0")
    assert np.abs(arm.forward(q).matrix - pose).max() < 1e-14
    solutions = arm.inverse(pose)
    assert np.abs(solutions.nearest(q).joints - q).max() < 1e-12 and list(solutions[0])[2] == "elbow"
    assert np.abs(arm.inverse_many([pose]).joints(0) - q).max(axis=1).min() < 1e-10
    # Only a rounded right angle widens the tolerance.
    assert (arm.allowed_mismatch() > 1e-6) == (right_angle == "1.5708")


def test_an_arm_from_a_frame_of_its_own():
    arm = mechanisms.load(ARM, base="turret", tip="hand")
    q = dict(zip(arm.joint_names, [-1, 1.2, 0.4, 0.9]))
    turret, hand = (arm_in_mujoco(ARM.read_text(), q, link) for link in ("turret", "hand"))
    assert np.allclose(arm.forward(q).matrix, np.linalg.inv(turret) @ hand)


LAUGHS = '<!DOCTYPE r [<!ENTITY a "aaaa"><!ENTITY b "&a;&a;&a;">]><robot name="&b;"/>'
OUTSIDE = '<!DOCTYPE r [<!ENTITY a SYSTEM "secret.txt">]><robot name="r">&a;</robot>'
TENDON = '<tendon><fixed name="t"><joint joint="b" coef="1"/></fixed></tendon>'
HINGE = ("a", "revolute", "base", "one", "0 0 0", "0 0 0")


@pytest.mark.parametrize(
    ("text", "keys", "message"),
    [
        (LAUGHS, {}, "entity"),
        (OUTSIDE, {}, "entity"),
        ("<robot><link", {}, "not valid XML.*line 1"),
        ("<sdf/>", {}, "found <sdf>"),
        ('<robot xmlns:xacro="xacro"><xacro:macro/></robot>', {}, "run xacro"),
        (urdf(("a", "planar", *HINGE[2:])), {}, "joint a: the type 'planar'"),
        (urdf((*HINGE[:4], "0 0", "0 0 0")), {}, "joint a, <origin xyz>: expected 3 numbers"),
        (urdf((*HINGE[:4], "0 nan 0", "0 0 0")), {}, "expected 3 numbers"),
        (urdf(HINGE, ("b", *HINGE[1:])), {}, "one has two parents"),
        (urdf(HINGE, ("b", "revolute", "x", "y", *HINGE[4:])), {}, "joints.b: it is not connected"),
        (urdf((*HINGE, '<mimic joint="a"/>')), {}, "in a circle"),
        (urdf_four_bar(), {}, "tip: name the arm's end, such as A, B"),
        (urdf_four_bar(), {"tip": "C"}, "there is no link 'C'"),
        (urdf_four_bar(), {"loops": [("A", "B")]}, "driven: the file does not say"),
        (four_bar(), {"driven": ["z"]}, "there is no hinge or slide 'z'"),
        (four_bar().replace("<equality>", f'{TENDON}<equality><tendon name="rope" tendon1="t"/>'), {}, "equality rope"),
        (four_bar().replace('name="b"', 'name="b" colour="red"'), {}, "MuJoCo cannot read it.*colour"),
        ('<mujoco><include file="robot.xml"/></mujoco>', {}, "includes itself"),
        ('<mujoco><include file="nowhere.xml"/></mujoco>', {}, "which is no file"),
        (mjcf('<replicate count="999"><replicate count="999"><body/></replicate></replicate>', ""), {}, "expands"),
        (mjcf('<flexcomp name="cloth" count="900 900 900"/>', ""), {}, "<flexcomp>: a soft body"),
    ],
)
def test_bad_files_name_the_element(load, text, keys, message):
    with pytest.raises(algebra.InputError, match=message):
        load(text, **keys)


def test_surplus_freedoms_are_named(load):
    with pytest.raises(algebra.InputError, match="name 1 more of a, b, c"):
        load(four_bar(), driven=[]).forward()
    assert load(four_bar(), driven=[], lock={"a": 1}).forward().n_real == 2


def test_the_commands_read_robots(tmp_path):
    def run(*arguments):
        result = CliRunner().invoke(main, [*map(str, arguments)])
        assert result.exit_code == 0, result.output
        return result.stdout

    saved = tmp_path / "modes.json"
    printed = json.loads(
        run("solve", GRIPPER, "--at", "crank=10*deg", "--json", "--out", saved, "--plot", tmp_path / "m.png")
    )
    assert float(printed["solutions"][0]["joint_values"]["crank"]) == pytest.approx(math.radians(10))
    assert "verified" in run("verify", saved)
    pose = ["--position", "0.4,0.2,0.3", "--euler", "180*deg,0,0"]
    assert run("inverse", ARM, *pose).startswith("8 solutions, 8 real")
    nearest = json.loads(run("inverse", ARM, *pose, "--near", "0,-1,2,0,-1,5", "--json"))["nearest"]
    assert np.allclose(mechanisms.load(ARM).forward(nearest).position, [0.4, 0.2, 0.3])
    assert run("inverse", ARM, *pose[:2], "--lock", "wrist_1,wrist_2=0.5,wrist_3").startswith("4 solutions")
    (tmp_path / "loop.urdf").write_text(urdf_four_bar())
    assert run("solve", tmp_path / "loop.urdf", "--loop", "A,B,point", "--driven", "a", "--at", "a=1").startswith(
        "2 sol"
    )
    for name, file in ("arm", ARM), ("gripper", GRIPPER):
        run("dataset", file, "--samples", 8, "--out", tmp_path / name, "--workers", 1)
        assert json.loads(run("score", tmp_path / name, "--solver", "newton", "--json"))["n_found"] > 0
