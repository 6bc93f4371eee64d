"""Draws rows of inputs: directly, or from poses in the workspace, near singularities, or along a path.

`prepare` does once what all shards share, and returns plain data. `draw` then depends only on that, the seed
and the rows' numbers.
"""

import contextlib
import functools
import math
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from algebra import InputError, LimitReached
from mechanisms.geometry.stacks import matrices, overshoot
from mechanisms.kinematics.inverse import unit_of
from mechanisms.kinematics.limits import input_ranges
from mechanisms.truth.singularities import approached
from mechanisms.workspace.kinematics import Kinematics
from mechanisms.workspace.roadmap import Roadmap
from mechanisms.workspace.settings import Ranges

SAMPLINGS = ("inputs", "poses", "singular", "path")
_BATCH, _MOST_DRAWS, _HUBS = 8192, 100_000, 400
_GROWTH_ROUNDS, _PILOT, _WAYPOINTS = 60, 200, 6
# The range of distances to singularity that "singular" aims at.
_NEAREST, _FURTHEST = 1e-5, 1e-2

Setup = Mapping[str, Any]


class Samples(NamedTuple):
    """`poses` are the 4 x 4 matrices that the inputs came from, if any."""

    inputs: np.ndarray
    poses: np.ndarray | None = None


def prepare(kinematics: Kinematics, sampling: str, region: Ranges, waypoints: np.ndarray | None, seed: int) -> Setup:
    if sampling == "inputs":
        return {"ranges": input_ranges(kinematics.mechanism.driven, kinematics.mechanism.strokes).tolist()}
    # A setup has hubs unless it is for the whole set of poses.
    from_home = {} if kinematics.whole else {"hubs": [kinematics.home.coordinates.tolist()]}
    if waypoints is not None:
        return {"waypoints": waypoints.tolist()} | from_home
    random = np.random.default_rng(seed)
    setup: dict[str, Any] = {"region": [[index, *bounds] for index, bounds in region.items()]}
    setup["box"] = _enclosing_box(kinematics, region, random).tolist()
    if from_home:
        setup |= _connected(kinematics, setup, random)
    if sampling == "path":
        return {"waypoints": _round_trip(kinematics, setup, random).tolist()} | from_home
    if sampling == "singular":
        # A well-made machine has no singularity within its limits; then those beyond them are used.
        pilot = _gathered(functools.partial(_in_workspace, kinematics, setup, random), _PILOT)
        setup["within_limits"] = len(_near_singularities(kinematics, pilot, True, random)) >= _PILOT // 20
        if not (setup["within_limits"] or len(_near_singularities(kinematics, pilot, False, random))):
            raise InputError("sampling", "no singularity was found in the workspace or near it")
    return setup


def _generator(seed: int, rows: range) -> np.random.Generator:
    return np.random.default_rng([seed, rows.start, 1])


def uniform_inputs(setup: Setup, seed: int, rows: range) -> np.ndarray:
    low, high = np.array(setup["ranges"]).T
    return _generator(seed, rows).uniform(low, high, (len(rows), len(low)))


def draw(kinematics: Kinematics, sampling: str, setup: Setup, seed: int, rows: range, total: int) -> Samples:
    random = _generator(seed, rows)
    if sampling == "inputs":
        return Samples(uniform_inputs(setup, seed, rows))
    if sampling == "path":
        return _along(kinematics, np.array(setup["waypoints"]), np.array(rows) / max(total - 1, 1))

    def poses(count: int) -> np.ndarray:
        return _gathered(functools.partial(_in_workspace, kinematics, setup, random), count)

    if sampling == "singular":
        table = _gathered(
            lambda count: _near_singularities(kinematics, poses(max(count, 64)), setup["within_limits"], random),
            len(rows),
            "no singularity was found near the workspace",
        )
        return Samples(table[:, 6:], matrices(table[:, :6]))
    planted = matrices(poses(len(rows)))
    return Samples(_inputs(kinematics, _any_working_mode(kinematics, planted, random)), planted)


def _inputs(kinematics: Kinematics, values: Mapping[str, np.ndarray]) -> np.ndarray:
    return np.column_stack([values[joint.name] for joint in kinematics.mechanism.driven])


def _any_working_mode(kinematics: Kinematics, poses: np.ndarray, random: np.random.Generator) -> dict[str, np.ndarray]:
    joints = [joint for inverse in kinematics.inverses for joint in inverse.sought]
    near = {j.name: random.uniform(-math.pi, math.pi, len(poses)) * unit_of(j, kinematics.size) for j in joints}
    return kinematics.joint_values(poses, near)[0]


def _gathered(
    batch: Callable[[int], np.ndarray], count: int, cause: str = "too few poses there are within the limits"
) -> np.ndarray:
    """`batch` is told how many rows are still missing."""
    parts: list[np.ndarray] = []
    while (missing := count - sum(map(len, parts))) > 0:
        parts.append(batch(missing))
        if len(parts) > 30 and sum(map(len, parts)) * _MOST_DRAWS < len(parts) * _BATCH:
            raise LimitReached(f"sampling stopped: {cause}")
    return np.concatenate(parts)[:count]


def _accepted(kinematics: Kinematics, box: np.ndarray, region: Any, random: np.random.Generator) -> np.ndarray:
    count = _BATCH // 16 if kinematics.is_searched else _BATCH
    coordinates, excess = kinematics.completed(random.uniform(box[:, 0], box[:, 1], (count, 6)))
    for index, low, high in region:
        if index in kinematics.dependent:
            excess = np.maximum(excess, overshoot(coordinates[:, index], (low, high), index >= 3))
    coordinates = coordinates[excess <= 0]
    return coordinates[kinematics.excess(matrices(coordinates)) <= 0]


def _in_workspace(kinematics: Kinematics, setup: Setup, random: np.random.Generator, count: int) -> np.ndarray:
    """At most so many."""
    coordinates = _accepted(kinematics, np.array(setup["box"]), setup["region"], random)[:count]
    if "hubs" in setup:
        return coordinates[Roadmap(kinematics, np.array(setup["hubs"])).reaches(coordinates)]
    return coordinates


def _connected(kinematics: Kinematics, setup: Setup, random: np.random.Generator) -> dict[str, Any]:
    """Some poses that home leads to, from which the others are looked for."""
    count = _HUBS // 8 if kinematics.is_searched else _HUBS
    trials = _gathered(functools.partial(_in_workspace, kinematics, setup, random), count)
    roadmap = Roadmap(kinematics)
    reached = roadmap.flood(trials)
    if not reached.any():
        raise InputError("region", "home leads to no pose there; `whole` allows any within the limits")
    return {"hubs": roadmap.hubs.tolist()}


def _enclosing_box(kinematics: Kinematics, region: Ranges, random: np.random.Generator) -> np.ndarray:
    """Grows from home for as long as poses within the limits turn up beyond it."""
    input_ranges(kinematics.mechanism.driven, kinematics.mechanism.strokes)  # refuses legs without a stroke
    window = kinematics.span()
    for index, bounds in region.items():
        window[index] = bounds
    window[[index for index in range(6) if index not in kinematics.independent]] = 0
    centre = np.clip(kinematics.home.coordinates, *window.T)
    listed = [[index, *bounds] for index, bounds in region.items()]

    def widened(box: np.ndarray, margin: np.ndarray) -> np.ndarray:
        return np.clip(box + np.outer(margin, (-1, 1)), window[:, :1], window[:, 1:])

    for scale in 4.0 ** np.array([-3, -2, -1, 0, 1, 2, -4, -5, -6, -7]):
        found = _accepted(kinematics, widened(centre[:, None], scale * kinematics.units), listed, random)
        if len(found) > 1:
            break
    else:
        raise InputError("region", "no pose there is within the limits")
    if kinematics.whole and np.isfinite(window).all():
        found = np.concatenate([found, *(_accepted(kinematics, window, listed, random) for _ in range(8))])
    calm = 0
    for _ in range(_GROWTH_ROUNDS):
        box = np.column_stack([found.min(axis=0), found.max(axis=0)])
        trial = widened(box, 0.15 * np.ptp(box, axis=1))
        found = np.concatenate([box.T, _accepted(kinematics, trial, listed, random)])
        grown = np.ptp(found, axis=0) > 1.01 * np.ptp(box, axis=1)
        calm = 0 if grown[kinematics.independent].any() else calm + 1
        if calm == 4:
            break
    return widened(box, 0.08 * np.ptp(box, axis=1))


def _near_singularities(
    kinematics: Kinematics, coordinates: np.ndarray, limited: bool, random: np.random.Generator
) -> np.ndarray:
    """Rows of coordinates followed by inputs, for the starts that lead to a singularity."""
    targets = np.exp(random.uniform(math.log(_NEAREST), math.log(_FURTHEST), len(coordinates)))
    values = _any_working_mode(kinematics, matrices(coordinates), random)
    coordinates, values = approached(kinematics, coordinates, values, targets)
    values, reached = kinematics.joint_values(matrices(coordinates), values, limited)
    return np.column_stack([coordinates, _inputs(kinematics, values)])[reached]


def _along(kinematics: Kinematics, waypoints: np.ndarray, shares: np.ndarray) -> Samples:
    """Each stretch between two waypoints takes an equal share of the path."""
    marks = np.linspace(0, 1, len(waypoints))
    coordinates, misses = kinematics.completed(np.column_stack([np.interp(shares, marks, c) for c in waypoints.T]))
    poses = matrices(coordinates)
    values, reached = kinematics.joint_values(poses, kinematics.home.values)
    if (lost := shares[~reached | (misses > 0)]).size:
        stretch = min(int(lost[0] * (len(waypoints) - 1)), len(waypoints) - 2) + 1
        names = kinematics.mechanism.motion.coordinates
        point = ", ".join(f"{name} = {coordinates[shares == lost[0]][0, i]:.4g}" for i, name in names.items())
        raise InputError("path", f"it leaves the workspace between waypoints {stretch} and {stretch + 1}, at {point}")
    return Samples(_inputs(kinematics, values), poses)


def check_path(kinematics: Kinematics, waypoints: np.ndarray, total: int) -> None:
    """Every sample must be within the limits."""
    for start in range(0, total, 16 * _BATCH):
        _along(kinematics, waypoints, np.arange(start, min(start + 16 * _BATCH, total)) / max(total - 1, 1))


def _round_trip(kinematics: Kinematics, setup: Setup, random: np.random.Generator) -> np.ndarray:
    """From home through random poses and back, drawn towards home until it stays within the limits.

    If home is on the workspace's boundary, a random pose takes its place.
    """
    stops = _gathered(functools.partial(_in_workspace, kinematics, setup, random), _WAYPOINTS)
    for start in np.clip(kinematics.home.coordinates, *np.array(setup["box"]).T), *stops:
        trip = np.vstack([start, stops, start]) - start
        for scale in 0.8 ** np.arange(1, 14):
            with contextlib.suppress(InputError):
                for trial in scale, 0.9 * scale:
                    check_path(kinematics, start + trial * trip, _BATCH)
                return start + trial * trip
    raise InputError("path", "no path was found that stays within the limits; give the waypoints")
