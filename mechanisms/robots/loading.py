"""Tells the two formats apart, and decides whether a file is an arm."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from algebra import InputError
from mechanisms.geometry import arguments
from mechanisms.robots.mjcf import read_mjcf
from mechanisms.robots.robot import Robot, RobotArm, read_lock
from mechanisms.robots.tree import Tree
from mechanisms.robots.urdf import read_loops, read_urdf
from mechanisms.robots.xml_files import parsed

_SHOWN_LEAVES = 12


def _file_keys(text: str, name: str, path: Path | None, loops: Any) -> dict[str, Any]:
    root = parsed(text, name)
    if root.tag == "mujoco":
        return read_mjcf(root, text, path, name)
    if root.tag != "robot":
        raise InputError(name, f"expected <robot> (URDF) or <mujoco> (MJCF) as the root, found <{root.tag[:40]}>")
    beside = path.with_suffix(".yaml") if path and loops is None else None
    return read_urdf(root, name) | (read_loops(beside) if beside and beside.is_file() else {})


def _default_inputs(tree: Tree, actuated: Any, is_closed: bool, lock: Mapping[str, Any]) -> list[str]:
    """Of joints that are coupled, the first is driven."""
    if actuated is None and is_closed:
        raise InputError("driven", f"the file does not say which joints are; choose from {', '.join(tree.single)}")
    leaders = [name for name, joint in tree.single.items() if not joint.follows]
    names = [name for name, _ in arguments.items(actuated, "driven")] if is_closed else [*(actuated or ()), *leaders]
    chosen = {tree.joints[name].follows or name: name for name in lock}
    for name in (name for name in names if isinstance(name, str)):
        if name in tree.single or name not in tree.joints:
            chosen.setdefault((name in tree.joints and tree.joints[name].follows) or name, name)
    return [name for name in chosen.values() if name not in lock]


def _only_leaf(tree: Tree) -> str | None:
    """Of several sites or frames on one last body, none is preferred. None if branches are coupled."""
    leaves = tree.leaves()
    if len(leaves) > 1 and not any(joint.follows for joint in tree.joints.values()):
        listed = ", ".join(leaves[:_SHOWN_LEAVES]) + ", ..." * (len(leaves) > _SHOWN_LEAVES)
        raise InputError("tip", f"name the arm's end, such as {listed}; or give `loops` or `driven`")
    if not leaves:
        raise InputError("joints", "none of them moves")
    return leaves[0] if len(leaves) == 1 else None


def load_robot(text: str, name: str, path: Path | None, options: Mapping[str, Any]) -> Robot | RobotArm:
    options = {key: value for key, value in options.items() if value is not None}
    keys = _file_keys(text, name, path, options.get("loops"))
    if isinstance(options.get("loops"), str | Path):
        if not (listed := read_loops(Path(options.pop("loops")))):
            raise InputError("loops", "expected pairs of frames, or a YAML file with the key closed_loop")
        keys |= listed
    try:
        tree, actuated = Tree.of(keys.get("joints")), keys.pop("actuated", None)
        driven = options.get("driven")
        lock = keys.get("lock", {}) | read_lock(options.get("lock"), tree)
        keys |= options | ({"lock": lock} if lock else {})
        is_closed = bool(tree.loops(keys.get("loops")))
        if not is_closed and driven is None and (tip := keys.get("tip") or _only_leaf(tree)):
            return arguments.build(RobotArm, {key: x for key, x in keys.items() if key != "loops"} | {"tip": tip}, "")
        driven = _default_inputs(tree, actuated, is_closed, lock) if driven is None else driven
        return arguments.build(Robot, keys | {"driven": driven}, "")
    except InputError as error:
        raise type(error)(f"{name}: {error.place}", error.cause) from None
