"""A URDF file as the keys of a Robot."""

import math
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element

import numpy as np
lazy import yaml
lazy from scipy.spatial.transform import Rotation

import algebra
from algebra import InputError
from mechanisms.geometry import arguments
from mechanisms.geometry.stacks import matrices
from mechanisms.robots.xml_files import label

_TYPES = {"revolute": "R", "continuous": "R", "prismatic": "P", "fixed": "fixed", "spherical": "S", "floating": "fixed"}
_LOOP_FILE_BYTES = 1_000_000


def _attribute(element: Element, tag: str, key: str, place: str) -> str:
    child = element.find(tag)
    if child is None or not child.get(key):
        raise InputError(place, f'<{tag} {key}="..."> is missing')
    return child.attrib[key]


def _numbers(element: Element, tag: str, key: str, default: list[float], place: str) -> list[float]:
    child = element.find(tag)
    text = "" if child is None else child.get(key, "")
    try:
        numbers = [*map(float, text.split())] or default
    except ValueError:
        numbers = []
    if len(numbers) != len(default) or not (tag == "limit" or all(map(math.isfinite, numbers))):
        hint = "; run xacro on the file first" * ("$" in text)
        count = "a number" if len(default) == 1 else f"{len(default)} numbers"
        raise InputError(f"{place}, <{tag} {key}>", f"expected {count}, found {text[:60]!r}{hint}")
    return numbers


def _joint(element: Element, place: str) -> dict[str, Any]:
    kind = element.get("type", "").strip().lower()
    if kind not in _TYPES:
        cause = (
            "write it as two prismatic joints and a continuous one"
            if kind == "planar"
            else f"choose from {', '.join(_TYPES)}"
        )
        raise InputError(place, f"the type {kind[:40]!r} cannot be modelled; {cause}")
    angles = _numbers(element, "origin", "rpy", [0, 0, 0], place)
    joint = {
        "type": _TYPES[kind],
        "parent": _attribute(element, "parent", "link", place),
        "child": _attribute(element, "child", "link", place),
        "position": _numbers(element, "origin", "xyz", [0, 0, 0], place),
        "quaternion": Rotation.from_matrix(matrices(np.array([0, 0, 0, *angles]))[:3, :3])
        .as_quat(scalar_first=True)
        .tolist(),
    }
    if joint["type"] in ("R", "P"):
        joint["axis"] = _numbers(element, "axis", "xyz", [1, 0, 0], place)
        low, high = (_numbers(element, "limit", key, [0], place)[0] for key in ("lower", "upper"))
        # Exporters write two zeros, or leave them out, for a joint without limits.
        if kind != "continuous" and low < high and max(-low, high) < 1e15:
            joint["limits"] = [low, high]
        if element.find("mimic") is not None:
            terms = (_numbers(element, "mimic", key, [x], place)[0] for key, x in (("offset", 0), ("multiplier", 1)))
            joint |= {"follows": _attribute(element, "mimic", "joint", place), "polynomial": [*terms]}
    return joint


def read_urdf(robot: Element, name: str) -> dict[str, Any]:
    if any("xacro" in element.tag for element in robot.iter()):
        raise InputError(name, "it has macros; run xacro on it first")
    links, joints = {link.get("name") for link in robot.findall("link")}, dict[str, Any]()
    children = {child.get("link") for child in robot.findall("joint/child")}
    for number, element in enumerate(robot.findall("joint"), 1):
        own = element.get("name")
        place = f"{name}: joint {own[:60] if own else number}"
        if not own or own in joints:
            raise InputError(place, "each joint needs a name of its own")
        joint = joints[own] = _joint(element, place)
        for key in "parent", "child":
            if joint[key] not in links and joint[key] != "world":
                raise InputError(place, f"its {key} {joint[key][:60]!r} is no link of the robot")
        if element.get("type") == "floating" and joint["parent"] in children:
            raise InputError(place, "only the base may float")
    keys = {"joints": joints} | label(robot.get("name"))
    motors = [joint.get("name") for joint in robot.findall("transmission/joint")]
    return keys | ({"actuated": [*dict.fromkeys(motors)]} if motors else {})


def read_loops(path: Path) -> dict[str, Any]:
    """The YAML file that Pinocchio's closed-loop tools keep beside a URDF. Any other YAML file gives nothing."""
    text = algebra.read_text(path, _LOOP_FILE_BYTES)
    if "closed_loop" not in text:
        return {}
    try:
        table = yaml.safe_load(text)
        pairs = arguments.items(table["closed_loop"], f"{path}: closed_loop", noun="pairs of frames")
        types = arguments.items(table["type"], f"{path}: type", len(pairs))
    except (yaml.YAMLError, KeyError, TypeError, RecursionError) as error:
        raise InputError(str(path), f"expected YAML with the keys closed_loop and type: {str(error)[:200]}") from None
    loops = [[*(frame for frame, _ in arguments.items(*pair, 2)), kind] for pair, (kind, _) in zip(pairs, types)]
    return {"loops": loops} | ({"actuated": table["name_mot"]} if "name_mot" in table else {})
