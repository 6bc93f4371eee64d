"""Datasets: their truth, their format, and what survives a crash."""

import errno
import json
import os
import subprocess
import sys
import threading
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from click.testing import CliRunner
from scipy.stats import kstest

import algebra
import mechanisms
from mechanisms import make_dataset, open_dataset
from mechanisms.cli import main
from mechanisms.examples_folder import examples
from mechanisms.truth.sampling import draw, prepare
from mechanisms.workspace.kinematics import Kinematics

BASE, PLATFORM = np.array([[0, 0], [5, 0], [0, 6]]), np.array([[0, 0], [3, 0], [3, 3]])
PLANAR = mechanisms.ThreeRPR(BASE, PLATFORM, stroke=[[3, 7], [4, 8], [2, 6]], inputs=[5, 7, 3])


def legs(pose):
    return PLATFORM @ pose[:2, :2].T + pose[:2, 3] - BASE


def contents(folder):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


def small(folder, mechanism=PLANAR, samples=12, seed=3, **options):
    return make_dataset(mechanism, samples, seed, folder, **{"shard_rows": 4, "workers": 1} | options)


def test_rows_hold_the_exact_modes_of_the_stored_inputs(tmp_path):
    roof = mechanisms.example("roof-support")
    small(tmp_path, roof, 5)
    table = pq.read_table(tmp_path)
    metadata = json.loads(table.schema.metadata[b"eliminant"])
    assert (metadata["format"], metadata["seed"]) == (1, 3)
    assert list(pd.read_parquet(tmp_path)["sample"]) == [0, 1, 2, 3, 4]
    for row in table.to_pylist():
        modes = mechanisms.from_description(metadata["mechanism"]).forward(row["inputs"])
        assert all(1.2 <= length <= 2 for length in row["inputs"]) and row["planted"] is None
        assert (row["n_complex"], row["n_real"], len(row["positions"])) == (16, modes.n_real, modes.n_real)
        for index, position in enumerate(row["positions"]):
            mode = modes.nearest(mechanisms.Pose(position, row["rotations"][index]))
            assert np.abs(mode.position - position).max() <= row["radii"][index] + 1e-15 < 1e-6
            assert row["singularity_distances"][index] == pytest.approx(mode.singularity_distance, abs=1e-6)
            assert row["within_limits"][index] == (mode in modes.within_limits())


@pytest.mark.parametrize("sampling", ["poses", "singular", "path"])
def test_planted_modes(tmp_path, sampling):
    rows = list(small(tmp_path, sampling=sampling))
    assert len(rows) == 12 and len({tuple(row.inputs) for row in rows}) >= 11
    for row in rows:
        pose = row.poses[row.planted]
        assert np.allclose(np.linalg.norm(legs(pose), axis=1), row.inputs) and row.within_limits[row.planted]
        if sampling == "singular":
            # The three legs' lines nearly meet in a point.
            units = legs(pose) / row.inputs[:, None]
            moments = BASE[:, 0] * units[:, 1] - BASE[:, 1] * units[:, 0]
            assert abs(np.linalg.det(np.column_stack([units, moments]))) < 0.2
            assert row.singularity_distances[row.planted] < 0.016


@pytest.mark.parametrize("name", ["dietmaier", "6-pss", "ups-2rps", "3-prs", "3-rrr", "2-rtr-rsr"])
def test_the_distances_in_bulk_are_the_least_singular_values(name):
    mechanism = mechanisms.example(name)
    modes = mechanism.forward().real
    distances = mechanism.forward_many([[*map(float, mechanism.inputs)]]).singularity_distances(0)
    assert modes and distances == pytest.approx([mode.singularity_distance for mode in modes], rel=1e-7)


def test_poses_are_uniform_in_the_workspace():
    """The region is a sector of a ring, so the radius squared and the bearing are uniform."""
    kinematics = Kinematics(mechanisms.ThreeRPR(BASE, BASE, stroke=[1, 2], cone=1, inputs=[1.5, 1.4, 1.6]))
    setup = prepare(kinematics, "poses", {5: (0, 0)}, None, 0)
    x, y = draw(kinematics, "poses", setup, 0, range(4000), 4000).poses[:, :2, 3].T
    assert kstest(x**2 + y**2, "uniform", (1, 3)).pvalue > 0.001
    assert kstest(np.arctan2(x, y), "uniform", (-1, 2)).pvalue > 0.001


@pytest.mark.slow
def test_lower_mobility_poses_in_a_region(tmp_path):
    dataset = small(tmp_path, mechanisms.example("ups-2rps"), 4, region={"z": [100, 110]})
    assert all(100 <= row.poses[row.planted][2, 3] <= 110 for row in dataset)


def test_a_path_through_waypoints(tmp_path):
    (tmp_path / "path.csv").write_text("X;Y;phi (deg)\n2;3;0\n2,5;4;10\n")
    dataset = small(
        tmp_path / "data", mechanisms.ThreeRPR(BASE, PLATFORM, stroke=[1, 9]), 5, path=tmp_path / "path.csv"
    )
    poses = np.array([row.poses[row.planted] for row in dataset])
    assert np.allclose(poses[:, :2, 3], np.linspace([2, 3], [2.5, 4], 5))
    assert np.allclose(np.arcsin(poses[:, 1, 0]), np.radians([0, 2.5, 5, 7.5, 10]))
    with pytest.raises(algebra.InputError, match="leaves the workspace"):
        small(tmp_path / "far", path=[mechanisms.Pose([2, 3], 0), mechanisms.Pose([30, 3], 0)])
    assert not (tmp_path / "far").exists()


def test_resuming_repairs_and_keeps(tmp_path):
    small(tmp_path, sampling="poses")
    whole, kept = contents(tmp_path), (tmp_path / "shard-000000.parquet").stat().st_ino
    (tmp_path / "shard-000001.parquet").rename(tmp_path / ".shard-000001.parquet.0a1b2c3d")
    (tmp_path / "shard-000002.parquet").write_bytes(whole["shard-000002.parquet"][:100])
    assert len(open_dataset(tmp_path)) == 4 and not open_dataset(tmp_path).is_complete
    small(tmp_path, sampling="poses")
    assert contents(tmp_path) == whole and (tmp_path / "shard-000000.parquet").stat().st_ino == kept


@pytest.mark.parametrize("change", [{"seed": 4}, {"samples": 8}, {"stroke": [3, 6]}, {"sampling": "poses"}])
def test_another_dataset_is_not_overwritten(tmp_path, change):
    small(tmp_path, samples=4)
    before = contents(tmp_path)
    with pytest.raises(algebra.InputError, match="another dataset"):
        small(tmp_path, **{"samples": 4} | change)
    assert contents(tmp_path) == before


@pytest.mark.parametrize("name", ["notes.txt", ".hidden", "shard-000000.parquet", "_dataset.json"])
def test_other_files_are_not_overwritten(tmp_path, name):
    (tmp_path / name).write_text("mine")
    with pytest.raises(algebra.InputError):
        small(tmp_path)
    assert contents(tmp_path) == {name: b"mine"}


def test_a_full_disk(tmp_path, monkeypatch):
    def write_bytes(path, content, write=Path.write_bytes):
        if "000002" not in path.name:
            return write(path, content)
        write(path, content[:50])
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch, pytest.raises(algebra.LimitReached, match="disk is full"):
        patch.setattr(Path, "write_bytes", write_bytes)
        small(tmp_path / "full")
    assert len(pq.read_table(tmp_path / "full")) == 8 and len(contents(tmp_path / "full")) == 3
    assert contents(small(tmp_path / "full").path) == contents(small(tmp_path / "whole").path)


def test_format_1_opens_and_a_newer_one_is_refused(tmp_path):
    """Written by hand from the documented format, with a key and a column that this release does not know."""
    mechanism = {"kind": "five-bar", "base": [["-1", "0"], ["1", "0"]], "cranks": "2", "rods": "3"}
    manifest = {"format": 1, "mechanism": mechanism, "samples": 1, "seed": 0, "sampling": "inputs", "request": {}}
    manifest |= {"shard_rows": 16, "setup": {}, "release": "0.1.0", "later": 1}
    row = {"sample": 0, "inputs": [np.pi, 0.0], "n_complex": 1, "n_real": 1, "status": "singular", "planted": 0}
    row |= {"positions": [[0.0, 0.0]], "rotations": [np.eye(2).tolist()], "radii": [1e-16], "later": 1}
    row |= {"singularity_distances": [0.0], "within_limits": [True]}
    table = pa.Table.from_pylist([row], metadata={"eliminant": json.dumps(manifest)})
    pq.write_table(table, tmp_path / "shard-000000.parquet")
    assert mechanisms.score(lambda inputs: [0, 0], tmp_path).mode_recall == 1
    (tmp_path / "_dataset.json").write_text(json.dumps(manifest | {"format": 2}))
    with pytest.raises(algebra.InputError, match="newer release"):
        open_dataset(tmp_path)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"samples": 0}, "at least 1"),
        ({"samples": 10**12}, "limit"),
        ({"seed": -1}, "seed"),
        ({"sampling": "pose"}, "did you mean poses"),
        ({"region": {"x": [50, 60]}}, "no pose"),
        ({"mechanism": mechanisms.ThreeRPR(BASE, PLATFORM)}, "stroke"),
        ({"mechanism": mechanisms.example("burmester")}, "parallel mechanism"),
    ],
)
def test_bad_requests_write_nothing(tmp_path, options, message):
    with pytest.raises(algebra.InputError, match=message):
        small(tmp_path / "data", **options)
    assert not (tmp_path / "data").exists()


def test_command(tmp_path, monkeypatch):
    command = ["dataset", str(examples()["five-bar"]), "--samples", "3", "--seed", "1", "--out"]
    assert CliRunner().invoke(main, [*command, str(tmp_path / "a")]).exit_code == 0
    assert pq.read_table(tmp_path / "a")["n_complex"].to_pylist() == [2, 2, 2]
    monkeypatch.setitem(sys.modules, "distributed", None)
    result = CliRunner().invoke(main, [*command, str(tmp_path / "b"), "--scheduler", "tcp://127.0.0.1:1"])
    assert result.exit_code == 2 and "eliminant[dask]" in result.stderr


LONG = {"mechanism": mechanisms.example("roof-support"), "samples": 240, "sampling": "poses"}


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    return contents(small(tmp_path_factory.mktemp("unbroken"), **LONG).path)


def shards_once_begun(folder):
    deadline = time.monotonic() + 120
    while len(shards := list(folder.glob("shard-*"))) < 3 and time.monotonic() < deadline:
        time.sleep(0.002)
    return len(shards)


@pytest.mark.slow
def test_a_killed_run_resumes_with_other_workers(tmp_path, unbroken):
    command = [sys.executable, "-c", "from mechanisms.cli import main; main()", "dataset", examples()["roof-support"]]
    command += ["--samples", "240", "--seed", "3", "--sampling", "poses", "--shard-rows", "4", "--out", tmp_path]
    with subprocess.Popen([*command, "--workers", "1"]) as process:
        shards_once_begun(tmp_path)
        process.kill()
    assert 0 < len(pq.read_table(tmp_path)) < 240
    subprocess.run([*command, "--workers", "2"], check=True, timeout=200)
    assert contents(tmp_path) == unbroken


@pytest.mark.slow
def test_a_cluster_that_loses_a_worker(tmp_path, unbroken):
    import psutil
    from distributed import Client, LocalCluster

    settings = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(**settings) as cluster, Client(cluster) as client:
        victim, finished_at_kill = psutil.Process(min(client.run(os.getpid).values())), []

        def kill():
            finished_at_kill.append(shards_once_begun(tmp_path / "client"))
            victim.kill()

        killer = threading.Thread(target=kill)
        killer.start()
        small(tmp_path / "client", **LONG, client=client)
        killer.join()
        assert 3 <= finished_at_kill[0] < 60 and victim.pid not in client.run(os.getpid).values()
        small(tmp_path / "address", **LONG, scheduler=cluster.scheduler_address)
    assert contents(tmp_path / "client") == contents(tmp_path / "address") == unbroken
