"""`eliminant workspace`, `dataset` and `score`."""

import functools
import json
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from mechanisms.cli.common import (
    JSON,
    PLOT,
    PROGRESS,
    check_picture,
    file_options,
    number_options,
    read_problem,
    save_figure,
)
lazy from mechanisms.kinematics.platform import Platform
lazy from mechanisms.truth import scoring
lazy from mechanisms.truth.datasets import make_dataset
lazy from mechanisms.truth.paths import path_columns
lazy from mechanisms.workspace.measuring import workspace_of

_COORDINATES = ("x", "y", "z", "roll", "pitch", "yaw", "phi")


def _values(text: str | None) -> Any:
    """One value, or a list if they are separated by commas or a colon."""
    parts = re.split(r"\s*[,:;]\s*", text.strip("[] ")) if text is not None else [None]
    return parts if len(parts) > 1 else parts[0]


def _pose_options(command: Callable[..., None]) -> Callable[..., None]:
    """Limits in place of the file's, and a value or a range for each coordinate."""

    @click.option("--stroke", metavar="MIN,MAX", help="For all inputs, in place of the file's.")
    @click.option("--whole", is_flag=True, help="All poses within the limits, and not only those that home leads to.")
    @click.option("--cone", metavar="ANGLE", help="In place of the file's, such as 45*deg.")
    @functools.wraps(command)
    def with_options(stroke: str | None, cone: str | None, **options: Any) -> None:
        given = {name: text for name in _COORDINATES if (text := options.pop(name)) is not None}
        ranges = {name: _values(text) for name, text in given.items()}
        command(stroke=_values(stroke), cone=_values(cone), ranges=ranges, **options)

    for name in reversed(_COORDINATES):
        hint = "Of a planar mechanism." if name == "phi" else "Such as -10*deg,10*deg." if name == "roll" else None
        with_options = click.option(f"--{name}", metavar="VALUE|MIN,MAX", help=hint)(with_options)
    return with_options


def _samples(context: click.Context, option: click.Parameter, text: str | None) -> Any:
    """A range ends before its second number, as in Python."""
    if text is None or text == "answered" or re.fullmatch(r"-?[0-9]{1,20}", text):
        return int(text) if text and text != "answered" else text
    if match := re.fullmatch(r"(-?[0-9]{0,20}):(-?[0-9]{0,20})", text):
        return slice(*(int(end) if end.strip("-") else None for end in match.groups()))
    spans = [re.fullmatch(r"([0-9]{1,11})(?::([0-9]{1,7}))?", part.strip()) for part in text.strip(",").split(",")]
    if not all(spans):
        raise click.BadParameter("expected a count, numbers and ranges such as 3,5,800:1000, or the word answered")
    return [k for span in spans if span for k in range(int(span[1]), int(span[2] or int(span[1]) + 1))]


def _report(result: Any, as_json: bool, plot: Path | None) -> None:
    click.echo(json.dumps(result.as_json()) if as_json else repr(result))
    if plot:
        save_figure(result.plot(), plot)


@click.command()
@file_options
@JSON
@click.option("--euler", "--orientation", "euler", help="A fixed roll,pitch,yaw, such as 0,5*deg,10*deg.")
@_pose_options
@click.option("--reach", type=click.Choice(["all", "any"]), default="all", help="Of the orientations in a range.")
@click.option("--steps", type=int, help="Values tried in each range.")
@click.option("--axes", help="Two or three coordinates, such as x,y,z; slices are cut along the third.")
@click.option("--resolution", type=int, help="Slices, and grid lines in each; by default until the volume settles.")
@click.option("--timeout", type=float, help="Stop after this many seconds.")
@PLOT
@PROGRESS
def workspace(file: str, as_json: bool, plot: Path | None, euler: str | None, ranges: Any, **options: Any) -> None:
    """The poses that the limits allow: boundary, volume and picture."""
    plot = check_picture(plot)
    _report(workspace_of(read_problem(file, {}), _values(euler), **options, **ranges), as_json, plot)


@click.command()
@file_options
@click.option("--samples", type=int, required=True, help="Rows of inputs.")
@click.option("--seed", type=int, default=0, show_default=True)
@click.option("--out", type=click.Path(path_type=Path), required=True, help="A new folder, or one to resume.")
@click.option("--sampling", help="inputs (the default), poses, singular or path. A linkage takes inputs only.")
@click.option("--path", type=click.Path(dir_okay=False), help="A table of waypoints.")
@number_options
@_pose_options
@click.option("--shard-rows", type=int, help="Samples in each file.")
@click.option("--workers", type=int, help="Local processes; by default one a core.")
@click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster.")
@PROGRESS
def dataset(file: str, ranges: Any, path: Any, table: dict[str, Any], **options: Any) -> None:
    """Sample inputs and store all their real modes, as Parquet. Run it again to resume."""
    problem = read_problem(file, {})
    if path is not None and isinstance(problem, Platform):
        path, taken = path_columns(problem, path, **table)
        click.echo(taken, err=True)
    made = make_dataset(problem, region=ranges, path=path, **options)
    click.echo(f"{made.path}: {made}")


@click.command()
@click.argument("folder", metavar="DIR", type=click.Path(path_type=Path))
@click.option("--solver", required=True, metavar="NAME", help="A baseline, or a table of predictions.")
@JSON
@click.option("--tolerance", default="1e-4", show_default=True, help="In radians, and in platform sizes.")
@click.option("--samples", callback=_samples, help="Grade the first N; those in 3,5,800:1000; or those 'answered'.")
@click.option("--sample-column", metavar="NAME", help="The column that numbers the samples, if there is a doubt.")
@number_options
@click.option("--seed", type=int, default=0, show_default=True, help="For the baselines.")
@PLOT
@PROGRESS
def score(folder: Path, solver: str, as_json: bool, plot: Path | None, table: dict[str, Any], **options: Any) -> None:
    """Grade a solver against a dataset.

    The baselines are newton, chaos-newton, differential-evolution, particle-swarm, genetic, neural-network and
    line-search. A linkage is graded by its points, in columns such as P_x and P_y, and an arm by its joints; their
    baseline is newton.
    """
    plot = check_picture(plot)
    _report(scoring.score(solver, folder, **table, **options), as_json, plot)


COMMANDS: list[click.Command] = [workspace, dataset, score]
