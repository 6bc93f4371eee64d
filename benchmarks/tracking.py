"""Tracking: its speed on logs, and its agreement with dense solves of every mode."""

import collections
import os
import random
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path
from typing import Any

import click
import numpy as np
import pyarrow as pa
import pyarrow.csv
from tabulate import tabulate

import mechanisms
from benchmarks.comparison import timed
from mechanisms.examples_folder import examples

_SYMMETRIC = ("simulator", "hexapod", "6-rss", "3-rps", "delta", "ankle", "tricept", "agile-eye", "3-upu", "quattro")
_GENERAL = (*_SYMMETRIC, "3-rpr", "3-rrr", "five-five", "6-pss", "four-bar", "stephenson", "jansen", "7r", "bennett")
_FIRST_SAMPLES, _FINEST = 24, 1e-9
# So far before or after a stop, as a share of the segment, the modes that meet there are about this near.
_MARGIN, _TOGETHER = 1e-7, 0.01


def _log(mechanism: Any, generator: np.random.Generator, count: int, heave: bool, noise: float = 1e-5) -> np.ndarray:
    """A thousand rows a second, of slow waves about the home inputs."""
    home = np.array(mechanism.home.inputs, dtype=float)
    scales = np.array([1 if joint.kind == "R" else mechanism.size for joint in mechanism.driven])
    rates = generator.uniform(1, 6, 1 if heave else len(home))
    waves = 0.04 * np.sin(np.arange(count)[:, None] / 1000 * rates)
    return home + scales * (waves + generator.normal(0, noise, (count, len(home))))


def _command(*arguments: Any) -> tuple[float, float]:
    """Its seconds, and its peak memory in MB."""
    start = time.perf_counter()
    code = "from mechanisms.cli import run; run()"
    process = subprocess.Popen(
        [sys.executable, "-c", code, *map(str, arguments)], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise click.ClickException(f"{arguments} failed")
    return time.perf_counter() - start, usage.ru_maxrss / 1024


@click.command()
@click.option("--rows", default=1_000_000, show_default=True)
@click.pass_obj
def tracking(seeds: random.Random, rows: int) -> None:
    """Microseconds a row: in Python, through the command with CSV in and out, and for one `step`."""
    generator, simulator, table = np.random.default_rng(seeds.getrandbits(32)), mechanisms.example("simulator"), []
    with tempfile.TemporaryDirectory() as folder:
        log, out = Path(folder, "log.csv"), Path(folder, "poses.csv")
        # A child's peak memory starts from its parent's, so the commands run before anything large is made here.
        for count in rows // 10, rows:
            with log.open("wb") as sink:
                sink.write(b"time,L1,L2,L3,L4,L5,L6\n")
                for start in range(0, count, 10_000):
                    part = np.column_stack([start + np.arange(10_000), _log(simulator, generator, 10_000, False)])
                    options = pa.csv.WriteOptions(include_header=False)
                    pa.csv.write_csv(pa.table([*part.round(3).T], names=[*"tabcdef"]), sink, options)
            seconds, memory = _command("track", examples()["simulator"], "--inputs", log, "--out", out)
            click.echo(f"The command, {count:,} rows: {1e6 * seconds / count:.1f} us a row, {memory:.0f} MB")
    cases = [("simulator", False, 1e-5), ("simulator", True, 1e-5), ("simulator", True, 0.0)]
    others = "6-rss", "delta", "ankle", "four-bar", "watt", "bennett", "7r"
    for name, heave, noise in [*cases, *((name, False, 1e-5) for name in others)]:
        mechanism = mechanisms.example(name)
        inputs = _log(mechanism, generator, rows if name == "simulator" else rows // 20, heave, noise)
        mechanism.track(inputs[:9]).table()
        seconds, track = timed(partial(mechanism.track, inputs))
        follower, more = mechanism.follower(), timed(track.table)[0]
        stepping = timed(lambda: [follower.step(row) for row in inputs[:5000]])[0]  # noqa: B023
        label = name + ", heave" * heave + " without noise" * (not noise)
        table.append([label, track.reached, 1e6 * seconds / len(inputs), 1e6 * more / len(inputs), 200 * stepping])
    click.echo(tabulate(table, ["log", "rows", "track", "its table", "step"], "github", floatfmt=".1f"))


def _states(mechanism: Any, rows: np.ndarray) -> list[np.ndarray]:
    """For each row, a line of numbers of order 1 for each real mode."""
    bulk = mechanism.forward_many(rows.round(14), workers=1)
    lengths = np.hstack([bulk.all_positions, *bulk.all_points.values()]) / mechanism.size
    return np.split(
        np.hstack([bulk.all_rotations.reshape(len(lengths), mechanism.motion.dimensions**2), lengths]),
        bulk.offsets[1:-1],
    )


def _chained(mechanism: Any, state: np.ndarray, start: np.ndarray, end: np.ndarray) -> tuple[np.ndarray, float]:
    """The nearest mode from sample to sample, with more samples wherever that is not plain. Returns the last state, and
    the share of the way that it got."""
    shares = np.linspace(0, 1, _FIRST_SAMPLES + 1)
    ahead = [*zip(shares, _states(mechanism, start + shares[:, None] * (end - start)))][::-1]
    done, before = ahead.pop()
    while ahead:
        share, modes = ahead[-1]
        moves, room = (np.sort(np.append(np.linalg.norm(own - state, axis=1), [1, 1])) for own in (modes, before))
        if 4 * moves[0] < min(moves[1], room[1], 0.4):
            state, (done, before) = modes[np.linalg.norm(modes - state, axis=1).argmin()], ahead.pop()
        elif share - done < _FINEST:
            break
        else:
            shares = np.linspace(share, done, 5)[1:-1]
            ahead += zip(shares, _states(mechanism, start + shares[:, None] * (end - start)))
    return state, done


def outcome(mechanism: Any, mode: Any, rows: np.ndarray) -> str:
    """How the track ends, if dense solves bear that out; otherwise what is wrong with it."""
    track = mechanism.track(rows, mode)
    points = [track.points[name] for name in mechanism.forward_many(rows[:1]).all_points]
    states = np.hstack([track.rotations.reshape(len(rows), -1), np.hstack([track.positions, *points]) / mechanism.size])
    for k in range(1, track.reached):
        state, share = _chained(mechanism, states[k - 1], rows[k - 1], rows[k])
        if share < 1 or np.abs(state - states[k]).max() > 1e-7:
            return "WRONG: another pose"
    if track.stop is None:
        return "reached"
    start, step = rows[track.reached - 1], _MARGIN * (rows[track.reached] - rows[track.reached - 1])
    state, share = _chained(mechanism, states[track.reached - 1], start, track.stop.inputs - step)
    before, after = (
        (np.linalg.norm(modes - state, axis=1) < _TOGETHER).sum()
        for modes in _states(mechanism, track.stop.inputs + np.outer([-1, 1], step))
    )
    # The mode that it meets may come into being there, as at a pitchfork, or be no real one at all.
    is_borne_out = before - after > 1 if track.stop.kind == "vanishes" else after > 0
    is_singular = track.stop.pose.singularity_distance < 1e-5
    return track.stop.kind if share == 1 and is_singular and is_borne_out else "WRONG: no such stop"


def random_path(generator: np.random.Generator, symmetric: bool, loaded: dict[str, Any]) -> tuple[str, Any, np.ndarray]:
    """A name, a real mode and three rows. A symmetric path has equal inputs in the middle, or all along."""
    while True:
        name = str(generator.choice(_SYMMETRIC if symmetric else _GENERAL))
        mechanism = loaded[name] = loaded.get(name) or mechanisms.example(name)
        own = np.array(mechanism.inputs, dtype=float)
        scales = np.array([1 if joint.kind == "R" else mechanism.size / 3 for joint in mechanism.driven])
        rows = own + scales * generator.normal(0, generator.choice([0.05, 0.3, 1]), (3, len(own)))
        if symmetric:
            equal = slice(None) if generator.random() < 0.5 else slice(1, 2)
            rows[equal] = rows[equal].mean(axis=1, keepdims=True) * (name != "ankle")
        rows = np.where([joint.is_leg for joint in mechanism.driven], np.abs(rows), rows).round(3)
        if mechanism.forward_many(rows[:1], workers=1).n_real[0] > 0:
            modes = [mode for mode in mechanism.forward(rows[0], workers=1).real if mode.singularity_distance > 1e-3]
            if modes:
                return name, modes[generator.integers(len(modes))], rows


@click.command()
@click.option("--count", default=1000, show_default=True)
@click.pass_obj
def paths(seeds: random.Random, count: int) -> None:
    """Random paths from random modes, a third of them through symmetric poses, against dense certified solves."""
    generator, loaded, tally = (
        np.random.default_rng(seeds.getrandbits(32)),
        dict[str, Any](),
        collections.Counter[str](),
    )
    for number in range(count):
        name, mode, rows = random_path(generator, number % 3 == 0, loaded)
        tally[verdict := outcome(mode.mechanism, mode, rows)] += 1
        if verdict.startswith(("WRONG", "undecided")):
            click.echo(f"{verdict}: {name}, from {mode.position.tolist()}, along {rows.tolist()}")
    click.echo(", ".join(f"{total} {verdict}" for verdict, total in tally.most_common()))
