"""Draws one real solution: a mechanism in a mode, a serial arm, a dyad, or a four-bar through its poses."""

import itertools
from typing import Any

import numpy as np

from mechanisms.plots.canvas import BASE, COLOURS, INK, PLATFORM, Canvas, joint_letter


def draw_mode(canvas: Canvas, mode: Any) -> None:
    mechanism = mode.mechanism
    if mechanism.motion.name == "spherical":
        _draw_spherical(canvas, mode)
        return
    starts, ends = [], []
    for number, (limb, places) in enumerate(zip(mechanism.limbs, mode.joint_positions), 1):
        start = np.array(limb.chain.freedoms[0].at, dtype=float)[: len(places[0])]
        canvas.line([start, *places], COLOURS[(number - 1) % len(COLOURS)])
        for owner, (place, before) in enumerate(zip(places, [start, *places])):
            freedoms = [freedom for freedom, index in zip(limb.chain.freedoms, limb.owners) if index == owner]
            kind = "".join(freedom.kind for freedom in freedoms)
            kind = "U" if kind == "S" and freedoms[0].cross_axes else joint_letter(kind)
            # A slide is shown half way along its travel, where it hides no other joint.
            canvas.joint((place + before) / 2 if kind == "P" else place, kind, any(f.driven for f in freedoms))
        starts.append(start)
        ends.append(places[-1])
    _draw_bodies(canvas, starts, ends)


def _draw_bodies(canvas: Canvas, base: list[np.ndarray], platform: list[np.ndarray]) -> None:
    canvas.body(base, BASE, 0.3)
    canvas.body(platform, PLATFORM)
    _label_distinct(canvas, base, "A")
    _label_distinct(canvas, platform, "B")


def _label_distinct(canvas: Canvas, points: list[np.ndarray], letter: str) -> None:
    """Points that nearly coincide share one label."""
    scale = np.ptp(canvas.points, axis=0).max()
    left = list(range(len(points)))
    while left:
        same = [k for k in left if np.linalg.norm(points[k] - points[left[0]]) <= 0.06 * scale]
        canvas.label(points[left[0]], letter + ",".join(str(k + 1) for k in same))
        left = [k for k in left if k not in same]


def _draw_spherical(canvas: Canvas, mode: Any) -> None:
    """All joints are at the centre, so each is shown where its axis meets the unit sphere, and links are arcs."""
    starts, ends = [], []
    for number, (limb, chain) in enumerate(zip(mode.mechanism.limbs, mode.mechanism.float_chains), 1):
        axes = _moved_axes(limb, chain, mode.joint_values)
        for a, b in itertools.pairwise(axes):
            canvas.arc(a, b, COLOURS[(number - 1) % len(COLOURS)])
        for axis, freedom in zip(axes, limb.chain.freedoms):
            canvas.line([0 * axis, axis], INK, 0.6, linestyle=":")
            canvas.joint(axis, "R", freedom.driven)
        starts.append(axes[0])
        ends.append(axes[-1])
    _draw_bodies(canvas, starts, ends)


def _moved_axes(limb: Any, chain: Any, values: dict[str, Any]) -> list[np.ndarray]:
    """With the later joints at zero, the limb's rotation is the one that has carried a joint's axis."""
    freedoms = limb.chain.freedoms
    rest = {freedom.name: 0 * values[freedom.name] for freedom in freedoms}
    home = chain.forward(rest)[0][:3, :3]
    axes = []
    for index, freedom in enumerate(freedoms):
        turned = chain.forward(rest | {f.name: values[f.name] for f in freedoms[:index]})[0][:3, :3]
        axes.append(turned @ home.T @ np.array(freedom.axis, dtype=float) / freedom.axis_length)
    return axes


def draw_arm(canvas: Canvas, arm: Any, solution: Any) -> None:
    pose, places = arm.places(solution)
    path = np.array([np.zeros(3), *places, pose[:3, 3]])
    for index in range(len(path) - 1):
        canvas.line(path[index : index + 2], COLOURS[index % len(COLOURS)])
    for joint, place in zip(arm.chain.freedoms, places):
        canvas.joint(place, joint.kind)
    canvas.joint(path[0], "fixed pivot")
    canvas.joint(path[-1], "end point")
    _label_distinct(canvas, list(places), "q")


def _draw_poses(canvas: Canvas, poses: Any, size: float, dimensions: int) -> None:
    """Each pose is its origin, with an arm along the body's x axis."""
    for number, pose in enumerate(poses, 1):
        origin, along = pose.matrix[:dimensions, 3], pose.matrix[:dimensions, 0]
        canvas.line([origin, origin + 0.1 * size * along], INK, 1.5)
        canvas.joint(origin, "pose")
        canvas.label(origin, str(number), fontsize=9)


def draw_dyad(canvas: Canvas, poses: Any, dyad: Any) -> None:
    dimensions = len(dyad.fixed)
    for pose in poses:
        origin = pose.matrix[:dimensions, 3]
        moving = pose.matrix[:dimensions, :dimensions] @ dyad.moving + origin
        canvas.line([dyad.fixed, moving], COLOURS[0], 1.8)
        canvas.line([moving, origin], PLATFORM, 1.8)
        canvas.joint(moving, "R" if dimensions == 2 else "S")
    canvas.joint(dyad.fixed, "fixed pivot")
    _draw_poses(canvas, poses, np.ptp(canvas.points, axis=0).max(), dimensions)


def draw_four_bar(canvas: Canvas, linkage: Any) -> None:
    """In full in the first pose and faintly in the others, with the curve on which the body's origin moves."""
    fixed = linkage.fixed_pivots
    for index, (pose, moving) in enumerate(zip(linkage.poses, linkage.moving_pivots)):
        canvas.body([*moving, pose.matrix[:2, 3]], PLATFORM, 0.08 if index else 0.7)
        for side in 0, 1:
            canvas.line([fixed[side], moving[side]], COLOURS[side], 1.2 if index else 3, alpha=0.5 if index else 1)
            canvas.joint(moving[side], "R")
    canvas.line(fixed, BASE, 2, linestyle="--")
    for pivot in fixed:
        canvas.joint(pivot, "fixed pivot")
    _draw_poses(canvas, linkage.poses, np.ptp(canvas.points, axis=0).max(), 2)
    for branch in linkage.coupler_curve():
        canvas.axes.plot(*branch.T, color=COLOURS[2], linewidth=0.9, zorder=2)
