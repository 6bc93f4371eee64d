"""`eliminant track` and `animate`."""

import json
import re
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import click
lazy import numpy as np
lazy from tqdm import tqdm

from mechanisms.cli.common import (
    FORCE,
    JSON,
    LIMIT,
    PATH,
    PLOT,
    PROGRESS,
    check_picture,
    check_result,
    check_targets,
    file_options,
    read_problem,
    save_figure,
    table_options,
)
lazy import algebra
lazy from mechanisms.api.arm import Arm
lazy from mechanisms.arms.tracking import course_for
lazy from mechanisms.kinematics.machine import Machine
lazy from mechanisms.plots.animation import ENDINGS
lazy from mechanisms.tables.sources import open_table
lazy from mechanisms.tables.writing import format_of, write_out
lazy from mechanisms.tracking.follower import Follower
lazy from mechanisms.tracking.machines import course_of
lazy from mechanisms.tracking.track import STATUSES, Track, summary

_MOST_PLOTTED = 20_000


def _start(context: click.Context, option: click.Parameter, text: str | None) -> Any:
    """Values, or values by name; a point's own coordinates are separated by colons."""
    if text is None:
        return None
    bare = re.sub(r"^[\s\[(]+|\]\s*$", "", text) if text.lstrip()[:1] == "[" else text.strip()
    entries = re.split(r"\s*[,;]\s*" if re.search("[,;]", bare) else r"\s+", bare)
    if "=" not in text:
        return entries
    pairs = (entry.partition("=") for entry in entries)
    return {name.strip(): value.split(":") if ":" in value else value for name, _, value in pairs}


def _following_options(command: Callable[..., None]) -> Callable[..., None]:
    start = "A pose near the mode, as x,y,z,roll,pitch,yaw; or by name, as z=1.5 or C=3:2. By default, home."
    for option in (
        click.option("--timeout", type=float, help="Stop after this many seconds."),
        click.option("--tolerance", help="How far an over-constrained mechanism's loops may be from closing."),
        click.option("--start", metavar="POSE", callback=_start, help=start),
    ):
        command = option(command)
    return table_options(command)


def _movable(file: str, options: dict[str, Any]) -> Any:
    problem = read_problem(file, options)
    if not isinstance(problem, Machine | Arm):
        raise algebra.InputError("file", "only a linkage, a parallel mechanism or an arm can be followed")
    return problem


@click.command()
@file_options
@click.option("--inputs", type=PATH, required=True, help="The log: CSV, xlsx, npy or Parquet.")
@click.option("--out", type=PATH, help="A .csv, .tsv or .parquet file; by default, CSV on standard output.")
@FORCE
@click.option("--points", default="", metavar="NAMES", help="Also write the places of these points.")
@_following_options
@JSON
@PLOT
@PROGRESS
def track(
    file: str, inputs: Path, out: Path | None, force: bool, points: str, plot: Path | None, **options: Any
) -> None:
    """Follow one mode through a log, and write a pose for each of its lines.

    For an arm, a log of its joints gives poses, and a log of poses gives joints.
    """
    check_targets({"--out": out, "--plot": plot}, file, inputs)
    is_parquet, plot = format_of(out, "--out") == "parquet", check_picture(plot)
    check_result(out, force)
    problem, log, start, table = _movable(file, options), open_table(inputs), options["start"], options["table"]
    is_arm = isinstance(problem, Arm)
    course = course_for(problem, problem.free(), log, start, table.get("columns"))[0] if is_arm else course_of(problem)
    reading, counts, named = course.reading(log, **table), np.zeros(len(STATUSES), dtype=int), points or ()
    click.echo(reading, err=True)
    follower = Follower(course, start, options["tolerance"], algebra.Job(0, options["timeout"]), is_waiting=True)
    kept: list[Track] = []

    def tables() -> Iterator[Any]:
        with tqdm(total=reading.count, unit="row", delay=1, leave=False, disable=not options["progress"]) as bar:
            for part in follower.through(reading, typed=is_parquet):
                yield part.table(named)
                counts[:] += np.bincount(part.codes, minlength=len(STATUSES))
                kept.extend([part.thinned(1 + (reading.count or 0) // _MOST_PLOTTED)] if plot else [])
                bar.update(len(part))

    write_out(tables(), out)
    for note in follower.notes:
        click.echo(note, err=True)
    stop = follower.stop
    ending = stop and {"kind": stop.kind, "at": stop.at, "inputs": stop.inputs.tolist()}
    tally = {status: count for status, count in zip(STATUSES, counts.tolist()) if count}
    report = json.dumps({"format": 1, "rows": int(counts.sum()), "status": tally, "stop": ending})
    click.echo(report if options["as_json"] else summary(counts, stop), err=not out)
    if plot:
        save_figure(Track.joined(kept).plot(points=named), plot)
    sys.exit(LIMIT if stop and stop.kind == "undecided" else 0)


@click.command()
@file_options
@click.option("--out", type=PATH, required=True, help="A .gif or .html file.")
@click.option("--inputs", type=PATH, help="A log to follow. Without one, the inputs move as far as they can.")
@click.option("--trace", metavar="NAMES", help="The points whose paths are drawn; by default the marked ones.")
@click.option("--frames", type=int, default=60, show_default=True)
@click.option("--seconds", type=float, default=4, show_default=True, help="How long it plays.")
@FORCE
@_following_options
def animate(file: str, out: Path, inputs: Path | None, force: bool, start: Any, table: Any, **options: Any) -> None:
    """Draw the mechanism in motion."""
    check_targets({"--out": out}, file, inputs)
    if out.suffix.lower() not in ENDINGS:
        raise algebra.InputError("--out", "the name of an animation must end in .gif or .html")
    if out.suffix.lower() != ".gif":
        check_result(out, force)
    target, problem = check_picture(out, ENDINGS), _movable(file, options)
    shown = {key: options.pop(key) for key in ("frames", "seconds", "trace")}
    if inputs is None and isinstance(problem, Arm):
        raise algebra.InputError("--inputs", "an arm needs a log of its joints or of its poses")
    if inputs is None and table:
        raise algebra.InputError("--inputs", f"--{next(iter(table))} is for a log")
    motion = None if inputs is None else problem.track(inputs, start, **table, **options)
    if motion is not None:
        click.echo(motion, err=True)
    (problem.animate(None, start, **shown, **options) if motion is None else motion.animate(**shown)).save(target)


COMMANDS: list[click.Command] = [track, animate]
