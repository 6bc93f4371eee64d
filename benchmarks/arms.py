"""Inverse kinematics of industrial arms: the times, and whether planted joint values come back."""

import itertools
import math
import os
import random
import statistics
import subprocess
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import click
import numpy as np
from scipy.spatial.transform import Rotation
from tabulate import tabulate

import mechanisms
from benchmarks.comparison import timed
from mechanisms.kinematics.float_chain import matrix_of

# A factory calibration of a UR5e, from a public tutorial: each joint's x, y, z, roll, pitch and yaw.
_UR5E = [
    [0, 0, 0.1627122445743823, 0, 0, 5.707382499074709e-08],
    [0.0001820110310317555, 0, 0, 1.571314866107557, 0, 1.12157791523139e-06],
    [-0.425170344631444, 0, 0, 0.001444320579376547, -0.0004261037597356073, 4.642343028998144e-06],
    [
        -0.392646598028507,
        -0.0004030322688786401,
        0.1331063119537431,
        0.003027888244224887,
        -0.001185722601572754,
        -2.569771029137183e-06,
    ],
    [-7.071306960874342e-06, -0.09960359635829828, -3.198591184007791e-07, 1.570799538115874, 0, 1.304820282092834e-06],
    [
        1.369362273278849e-05,
        0.09958483828527664,
        9.521789789182917e-05,
        1.571752475045119,
        3.141592653589793,
        3.141592510837143,
    ],
]
# Universal Robots' calibration test in its ROS 2 driver: a UR10's nominal table, and what is added to it.
_UR10_NOMINAL = {
    "d": [0.1273, 0, 0, 0.163941, 0.1157, 0.0922],
    "a": [0, -0.612, -0.5723, 0, 0, 0],
    "alpha": [1.570796327, 0, 0, 1.570796327, -1.570796327, 0],
}
_UR10_ADDED = {
    "d": [
        0.00065609212979853,
        1.4442162376284788,
        0.854147723854608,
        -2.2989425877563705,
        -1.573498686836816e-05,
        1.9072435590711256e-05,
    ],
    "a": [
        4.6311376834935676e-05,
        -0.00012568315331862312,
        0.00186216581161458,
        9.918593870679266e-05,
        4.215462720453189e-06,
        0,
    ],
    "theta": [
        -7.290070070824746e-05,
        -0.01713897289704999,
        -0.03707159413492756,
        0.054279462160583214,
        1.488984257025741e-07,
        1.551499479707493e-05,
    ],
    "alpha": [
        0.000211987863869334,
        -0.0072553625957652995,
        -0.013483226769541364,
        0.0013495820227329425,
        -0.001263136163679901,
        0,
    ],
}
_SINGLES = 20
# For another Python, since ssik has no build for ours. It prints its first call's time, and then that of a pose.
_SSIK = """
import sys, time, numpy, ssik
given = numpy.load(sys.argv[1])
start = time.perf_counter()
arm = ssik.Manipulator.from_axes(given["axes"], given["offsets"])
arm.solve(given["poses"][0], respect_limits=False)
ready = time.perf_counter()
counts = [len(arm.solve(pose, respect_limits=False)) for pose in given["poses"]]
print(ready - start, (time.perf_counter() - ready) / len(counts), sum(counts))
"""


def _table(a: list[float], d: list[float], degrees: list[int]) -> mechanisms.Arm:
    return mechanisms.Serial(a, d, [f"{angle}*deg" for angle in degrees])


def _ur5e() -> mechanisms.Arm:
    joints = {
        f"q{k}": {"type": "R", "parent": f"link{k - 1}", "child": f"link{k}", "position": row[:3]}
        | {"quaternion": Rotation.from_euler("xyz", row[3:]).as_quat(scalar_first=True)}
        for k, row in enumerate(_UR5E, 1)
    }
    return mechanisms.RobotArm(joints, "link6")


def _ur10() -> mechanisms.Arm:
    table = {key: np.add(_UR10_NOMINAL.get(key, 0), added) for key, added in _UR10_ADDED.items()}
    return mechanisms.Serial(table["a"], table["d"], table["alpha"], table["theta"])


ARMS: dict[str, Callable[[], mechanisms.Arm]] = {
    "ur5": partial(
        _table, [0, -0.425, -0.39225, 0, 0, 0], [0.089159, 0, 0, 0.10915, 0.09465, 0.0823], [90, 0, 0, 90, -90, 0]
    ),
    "puma": partial(_table, [0, 0.4318, 0.0203, 0, 0, 0], [0, 0, 0.15005, 0.4318, 0, 0], [90, 0, -90, 90, -90, 0]),
    "jaco": partial(
        _table, [0, 0.41, 0, 0, 0, 0], [0.2755, 0, -0.0098, -0.2501, -0.0856, -0.2028], [90, 180, 90, 60, 60, 180]
    ),
    "calibrated-ur5e": _ur5e,
    "calibrated-ur10": _ur10,
}


def _holds(rows: np.ndarray, planted: np.ndarray) -> bool:
    return bool((np.abs(np.exp(1j * rows.reshape(-1, 6)) - np.exp(1j * planted)).max(axis=1) < 1e-6).any())


def _comes_back(arm: mechanisms.Arm, planted: np.ndarray) -> bool:
    try:
        solutions, motions = arm.inverse(arm.forward(planted), workers=1), []
    except mechanisms.SelfMotions as found:
        solutions, motions = found.isolated, found.self_motions
    return _holds(np.array([s.joints for s in solutions.real]), planted) or any(m.contains(planted) for m in motions)


def _ssik(python: str, arm: mechanisms.Arm, targets: np.ndarray) -> list[float]:
    """It takes the axes and the steps between the joints while all are at zero, and a tip that is not turned there."""
    frames = np.array([*itertools.accumulate(map(matrix_of, arm.chain.links), np.matmul)])
    axes = [frame[:3, :3] @ np.array(joint.axis, dtype=float) for frame, joint in zip(frames, arm.chain.freedoms)]
    poses = targets.copy()
    poses[:, :3, :3] @= frames[-1, :3, :3].T
    with tempfile.TemporaryDirectory() as folder:
        given = Path(folder, "arm.npz")
        np.savez(given, axes=axes, offsets=np.diff(frames[:, :3, 3], axis=0, prepend=0), poses=poses)
        settings = os.environ | {"OMP_NUM_THREADS": "1", "XDG_CACHE_HOME": folder}
        done = subprocess.run([python, "-c", _SSIK, given], capture_output=True, check=True, env=settings)
    return [*map(float, done.stdout.split())]


@click.command()
@click.argument("names", nargs=-1)
@click.option("--poses", default=10_000, show_default=True)
@click.option(
    "--grid", default=256, show_default=True, help="Of the 4,096 sets of right angles; 256 cover joints 2 to 5."
)
@click.option("--ssik", metavar="PYTHON", help="A Python that has ssik, to time that too.")
@click.pass_obj
def arms(generator: random.Random, names: list[str], poses: int, grid: int, ssik: str | None) -> None:
    """Random joint values, and multiples of 90 degrees."""
    draws, table = np.random.default_rng(generator.getrandbits(32)), []
    ARMS["ur5"]().inverse_many([np.eye(4)])
    inner = draws.permutation([*itertools.product(range(4), repeat=4)])
    outer = draws.integers(4, size=(len(inner), 2))
    turns = [[a + i, *middle, b + j] for i in range(4) for j in range(4) for (a, b), middle in zip(outer, inner)]
    for name in names or ARMS:
        loading, arm = timed(ARMS[name])
        ready = loading + timed(partial(arm.inverse_many, [], workers=1))[0]
        planted = draws.uniform(-math.pi, math.pi, (poses, 6))
        targets = np.array([arm.forward(values).matrix for values in planted])
        seconds, bulk = timed(partial(arm.inverse_many, targets, workers=1))
        lost = sum(not _holds(bulk.joints(row), values) for row, values in enumerate(planted))
        single = statistics.median(timed(partial(arm.inverse, pose, workers=1))[0] for pose in targets[:_SINGLES])
        times, found = zip(*(timed(partial(_comes_back, arm, np.mod(row, 4) * math.pi / 2)) for row in turns[:grid]))
        routes = "/".join(map(str, bulk.routes.values()))
        table.append([name, ready, 1e3 * single, 1e3 * seconds / poses, routes, lost, max(times), found.count(False)])
        if ssik:
            first, each, count = _ssik(ssik, arm, targets)
            table[-1] += [first, 1e3 * each, each * poses / seconds, int(bulk.n_real.clip(0).sum() - count)]
    headers = ["arm", "ready (s)", "one pose (ms)", "in bulk (ms)", "routes", "lost", "grid, worst (s)", "grid, lost"]
    headers += ["ssik, ready (s)", "ssik (ms)", "ratio", "ssik lacks"] * bool(ssik)
    click.echo(tabulate(table, headers, "github", floatfmt=".2f"))
