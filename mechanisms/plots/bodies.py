"""Draws a linkage of bodies and joints in one real mode."""

import itertools
from typing import Any

import numpy as np

from mechanisms.model.chains import Freedom
from mechanisms.model.linkage import GROUND, Connection
from mechanisms.plots.canvas import BASE, COLOURS, INK, Canvas, joint_letter

# Half the length of a drawn axis, as a share of the linkage's size.
_AXIS = 0.1
# The names of more would hide those of the joints.
_MOST_NAMED_BODIES = 14


def draw_linkage(canvas: Canvas, mode: Any) -> None:
    linkage = mode.mechanism.linkage
    joints = [c for c in linkage.connections if c.chain.freedoms and not c.is_limb]
    colours = dict(zip((body for body in linkage.bodies if body != GROUND), itertools.cycle(COLOURS))) | {GROUND: BASE}
    draw = _draw_on_sphere if linkage.motion.name == "spherical" else _draw_in_place
    places, middles = draw(canvas, mode, joints, colours)
    _draw_points(canvas, mode, places)
    for connection in linkage.connections:
        if connection.is_limb:
            _draw_measure(canvas, mode, connection)
    for body, middle in middles.items():
        # A bar AB between A and B needs no name.
        if (
            canvas.alone
            and len(middles) <= _MOST_NAMED_BODIES
            and body != GROUND
            and body != "".join(linkage.bodies[body].points)
        ):
            canvas.label(middle, body, colours[body], fontsize=8.5, style="italic")


def _placed(mode: Any, body: str, point: Any) -> np.ndarray:
    pose = mode.bodies[body]
    return pose.rotation @ np.array(point, dtype=float)[: len(pose.position)] + pose.position


def _direction(mode: Any, body: str, freedom: Freedom) -> np.ndarray:
    pose = mode.bodies[body]
    return pose.rotation @ np.array(freedom.axis, dtype=float)[: len(pose.position)] / freedom.axis_length


def _ends(mode: Any, connection: Connection) -> tuple[np.ndarray, np.ndarray]:
    """Its places on its two bodies, which differ if it slides."""
    chain = connection.chain
    return _placed(mode, connection.parent, chain.at_base.at), _placed(mode, connection.child, chain.at_platform.at)


type _Places = dict[str, np.ndarray]


def _draw_in_place(
    canvas: Canvas, mode: Any, joints: list[Connection], colours: dict[str, str]
) -> tuple[_Places, _Places]:
    """Returns where the joints and the bodies are to be named."""
    bodies = mode.mechanism.linkage.bodies
    corners = {name: [_placed(mode, name, point) for point in body.points.values()] for name, body in bodies.items()}
    ends = {joint: _ends(mode, joint) for joint in joints}
    for joint, pair in ends.items():
        for body, place in zip(joint.ends, pair):
            corners[body].append(place)
    corners = {body: own for body, own in corners.items() if own}
    for body, own in corners.items():
        canvas.link(own, colours[body])
    reach = _AXIS * (np.ptp(canvas.points, axis=0).max() or 1)
    for joint, (start, end) in ends.items():
        kind, axis = joint_letter(joint.chain.kinds), _direction(mode, joint.parent, joint.chain.at_base)
        if kind in ("P", "C"):
            # The guide belongs to the parent, and reaches past the slider either way.
            travel = (end - start) @ axis
            tip = start + (max(travel, 0) + reach) * axis
            canvas.line([start + (min(travel, 0) - reach) * axis, tip], colours[joint.parent], 1.5)
            canvas.arrow(tip, axis, 0.35 * reach, colours[joint.parent])
        elif kind != "S" and canvas.is_spatial:
            for each in [axis, _direction(mode, joint.child, joint.chain.at_platform)][: 1 + (kind == "U")]:
                canvas.line([end - reach * each, end + reach * each], INK, 1)
        if GROUND in joint.ends:
            canvas.joint(start if joint.parent == GROUND else end, "fixed pivot")
        canvas.joint(end, kind, any(freedom.driven for freedom in joint.chain.freedoms))
    middles = {
        body: np.unique(np.round(np.divide(own, reach), 6), axis=0).mean(axis=0) * reach
        for body, own in corners.items()
    }
    return {joint.name: end for joint, (_, end) in ends.items()}, middles


def _draw_on_sphere(
    canvas: Canvas, mode: Any, joints: list[Connection], colours: dict[str, str]
) -> tuple[_Places, _Places]:
    """Each joint is where its axis meets the sphere through the furthest point, and links are arcs."""
    linkage = mode.mechanism.linkage
    radius = max(map(np.linalg.norm, mode.points.values()), default=0) or 1.0
    corners: dict[str, list[np.ndarray]] = {body: [] for body in linkage.bodies}
    places = {}
    for joint in joints:
        axis = _direction(mode, joint.parent, joint.chain.at_base)
        is_behind = joint.name in mode.points and axis @ mode.points[joint.name] < 0
        place = places[joint.name] = radius * (-axis if is_behind else axis)
        canvas.line([0 * place, place], INK, 0.6, linestyle=":")
        if GROUND in joint.ends:
            canvas.joint(place, "fixed pivot")
        canvas.joint(place, "R", joint.chain.freedoms[0].driven)
        for body in joint.ends:
            corners[body].append(place)
    for name, point in mode.points.items():
        if name not in places and (distance := np.linalg.norm(point)):
            body, above = linkage.carriers[name][0], point * radius / distance
            corners[body].append(above)
            canvas.line([point, above], colours[body], 1.2)
    for body, own in corners.items():
        for a, b in itertools.combinations(own, 2):
            canvas.arc(a, b, colours[body], linestyle="--" if body == GROUND else "-")
    canvas.sphere(radius, np.sum(corners[GROUND], axis=0))
    sums = {body: np.sum(own, axis=0) for body, own in corners.items()}
    return places, {body: radius * total / (np.linalg.norm(total) or 1) for body, total in sums.items()}


def _draw_points(canvas: Canvas, mode: Any, joints: _Places) -> None:
    """Marks the points that are no joints, and names all. Those in one place share a label."""
    near = 1e-6 * np.ptp(canvas.points, axis=0).max()
    left = mode.points | joints
    # Where three bodies meet at B, the second joint is B_body: the point's name serves for both.
    for connection in mode.mechanism.linkage.connections:
        if (point := connection.name.removesuffix(f"_{connection.child}")) != connection.name and point in joints:
            left.pop(connection.name, None)
    while left:
        place = next(iter(left.values()))
        same = [name for name, other in left.items() if np.linalg.norm(other - place) <= near]
        if not joints.keys() & set(same):
            canvas.joint(place, "marked point")
        canvas.label(place, ", ".join(same))
        left = {name: other for name, other in left.items() if name not in same}


def _draw_measure(canvas: Canvas, mode: Any, measure: Connection) -> None:
    """A distance runs between its two points, and a coordinate from where it would be zero."""
    (start, end), value = _ends(mode, measure), mode.joint_values[measure.name]
    if (first := measure.chain.at_base).kind == "P":
        start = end - value * _direction(mode, measure.parent, first)
    canvas.measure(start, end)
    canvas.label((start + end) / 2, f"{measure.name} = {value:.4g}", fontsize=9)
