"""From a request to a workspace."""

import functools
import math
from typing import Any

import numpy as np

import algebra
from algebra import InputError
from mechanisms.geometry import arguments
from mechanisms.geometry.pose import as_pose
from mechanisms.geometry.stacks import coordinates_of
from mechanisms.kinematics.machine import Machine
from mechanisms.kinematics.platform import Platform
from mechanisms.model.limbs import flag
from mechanisms.workspace.extents import extents
from mechanisms.workspace.kinematics import Kinematics
from mechanisms.workspace.locating import locate, merged
from mechanisms.workspace.parts import membership, parts_of
from mechanisms.workspace.region import SETTLED, Region
from mechanisms.workspace.result import Workspace
from mechanisms.workspace.settings import Ranges, read_ranges, whole_number
from mechanisms.workspace.slicing import fitted, slices_of

# Without a common factor, so that two grids do not agree by missing the same thing.
_RESOLUTIONS = {2: (101, 200, 401, 800, 1601), 3: (29, 48, 77, 125, 192)}
_PROBES = 6000
_NO_HOME = "No home mode was found, so this is the whole set; give inputs at which the machine is within its limits."
_APART = "Home does not lead to {} poses within the limits here; `whole` includes them."
_ONE_MODE = "This is home's working mode; `whole` includes the others."


def with_limits(mechanism: Platform, stroke: Any, cone: Any) -> Platform:
    """The mechanism with these limits in place of its own, where they are given."""
    if not isinstance(mechanism, Platform):
        advice = ": a linkage has no workspace of platform poses; a dataset samples where its points go"
        raise InputError("mechanism", "expected a parallel mechanism" + advice * isinstance(mechanism, Machine))
    changes = {key: value for key, value in (("stroke", stroke), ("cone", cone)) if value is not None}
    return mechanism.changed(**changes) if changes else mechanism


def _orientation_ranges(mechanism: Platform, orientation: Any) -> Ranges:
    if orientation is None:
        return {}
    if arguments.is_list(orientation) and len(orientation) == 3 and not arguments.is_list(orientation[0]):
        pose = as_pose({"euler": orientation}, "")
    else:
        pose = as_pose(orientation) if hasattr(orientation, "rotation") else as_pose({"rotation": orientation}, "")
    angles = coordinates_of(pose.matrix).tolist()
    if any(abs(angles[index]) > 1e-12 for index in (3, 4, 5) if index not in mechanism.motion.twists):
        raise InputError(
            "orientation", f"the platform's motion is {mechanism.motion.name}, so it cannot turn like that"
        )
    return {index: (angles[index], angles[index]) for index in mechanism.motion.twists if index >= 3}


def _has_home(mechanism: Platform) -> bool:
    try:
        return mechanism.home is not None
    except InputError as error:
        if error.place == "home":
            raise
        return False


def _around_home(region: Region, boxes: list[np.ndarray], job: algebra.Job) -> list[np.ndarray]:
    """A box to grow from, if home lies in a small part that the first search passed over."""
    kinematics = region.kinematics
    point, (low, high) = kinematics.home.coordinates[region.axes], region.window.T
    if (
        any(((box[:, 0] <= point) & (point <= box[:, 1])).all() for box in boxes)
        or region.excess(point[None], job)[0] > 0
    ):
        return []
    box = point[:, None] + np.outer(kinematics.units[region.axes], (-0.02, 0.02))
    return [np.clip(box, low[:, None], high[:, None])] * bool(((low <= point) & (point <= high)).all())


def workspace_of(
    mechanism: Platform,
    orientation: Any = None,
    *,
    axes: Any = None,
    reach: str = "all",
    steps: int | None = None,
    resolution: int | None = None,
    stroke: Any = None,
    cone: Any = None,
    whole: bool = False,
    timeout: float | None = None,
    progress: Any = False,
    **coordinates: Any,
) -> Workspace:
    """`orientation` is a rotation or (roll, pitch, yaw). Or name coordinates, each with a value or a range.

    A range clips an axis. Any other range is tried at `steps` values, and `reach` says whether "all" of them
    must be possible or "any". Without a `resolution`, the grid is refined until the volume settles.
    It is the part that home leads to in its working mode, unless the `whole` set is asked for.
    """
    mechanism = with_limits(mechanism, stroke, cone)
    ranges, turned = read_ranges(mechanism, coordinates), _orientation_ranges(mechanism, orientation)
    if ranges.keys() & turned:
        raise InputError("orientation", "give either an orientation or angles by name")
    steps = None if steps is None else whole_number(steps, "steps", 2, 1000)
    notes = [_NO_HOME] * (not flag(whole, "whole") and not _has_home(mechanism))
    region = Region(
        Kinematics(mechanism, whole or bool(notes)),
        axes,
        ranges | turned,
        arguments.choice(reach, "reach", ("all", "any")),
        steps,
    )
    resolutions: tuple[int, ...] = _RESOLUTIONS[len(region.axes)]
    if resolution is not None:
        resolution = whole_number(resolution, "resolution", 8, 2 * resolutions[-1])
        resolutions = resolution * 5 // 8, resolution
    with algebra.Job(0, timeout, progress) as job:
        job.checkpoint("locating the workspace")
        has_room, window, parts = (np.diff(region.window) > 0).all(), region.window, None
        boxes = locate(functools.partial(region.excess, job=job, graded=True), window) if has_room else []
        probes = [np.random.default_rng(0).uniform(box[:, 0], box[:, 1], (_PROBES, len(box))) for box in boxes]
        region, drift = region.refined(np.concatenate(probes), job, steps is None) if boxes else (region, 0)
        boxes += [] if region.kinematics.whole or not has_room else _around_home(region, boxes, job)
        boxes, volume = fitted(membership(region, None, job), merged(boxes), window, resolutions[0]), math.inf
        if not region.kinematics.whole:
            parts = parts_of(region, boxes, _RESOLUTIONS[len(region.axes)][1], job)
            notes += [_ONE_MODE] * any(signs.any() for signs in region.kinematics.elbows)
        inside = membership(region, parts, job)
        if parts and parts.dropped:
            boxes = fitted(inside, parts.boxes(window), window, resolutions[0])
            notes += [_APART.format("some other" if parts.kept else "the")] * parts.drops_much
        for count in resolutions:
            job.checkpoint(f"searching the boundary on a grid of {count}")
            slices = [piece for box in boxes for piece in slices_of(inside, box, count)]
            coarser, volume = volume, float(sum(piece.area * piece.thickness for piece in slices))
            if abs(volume - coarser) <= SETTLED * volume:
                break
        workspace = Workspace(
            region, slices, volume, abs(volume - coarser) + drift * volume, count, {}, parts, (*notes,)
        )
        if slices:
            job.checkpoint("finding the extents")
            cell = np.max([np.ptp(box, axis=1) for box in boxes], axis=0) / count
            ends = extents(inside, workspace.boundary, cell, window).tolist()
            workspace.bounds.update(zip(workspace.axes, map(tuple, ends)))
    return workspace
