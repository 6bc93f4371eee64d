"""The work of `eliminant inverse`."""

import json
import math
import re
from typing import Any

from tabulate import tabulate

import algebra
from mechanisms.api.arm import Arm
from mechanisms.api.linkage import Jointed
from mechanisms.api.mechanism import Mechanism
from mechanisms.arms.solutions import SelfMotions
from mechanisms.geometry.pose import Pose, as_pose


def _pose(parts: dict[str, str | None], planar: bool) -> Pose | None:
    given: dict[str, Any] = {
        key: re.split(r"\s*[,;]\s*" if re.search("[,;]", text) else r"\s+", re.sub(r"[][]", "", text).strip())
        for key, text in parts.items()
        if text is not None
    }
    if entries := given.get("rotation"):
        width = math.isqrt(len(entries))
        rows = [entries[start : start + width] for start in range(0, len(entries), width)]
        given["rotation"] = entries[0] if len(entries) == 1 else rows
    return as_pose({"position": (0, 0, 0)[: 3 - planar]} | given, "") if given else None


def _arm_report(arm: Arm, pose: Pose | None, tolerance: str | None, as_json: bool, near: str | None) -> str:
    values = near and re.split(r"\s*[,;]\s*", near.strip("[] "))
    try:
        solutions = arm.inverse(pose, tolerance)
        if not values:
            return json.dumps(solutions.as_json()) if as_json else solutions.report()
        nearest, notes = solutions.nearest(values).joints, solutions.notes
    except algebra.InfinitelyManySolutions as infinite:
        if not (values and isinstance(infinite, SelfMotions)):
            return json.dumps(infinite.as_json()) if as_json else infinite.report()
        nearest, notes = infinite.nearest(values), (infinite.message, "The limits were not applied.")
    named = dict(zip(arm.joint_names, map(repr, nearest.tolist())))
    table = tabulate([[*named.values()]], [*named], disable_numparse=True)
    return json.dumps({"format": 1, "nearest": named, "notes": notes}) if as_json else "\n".join([table, *notes])


def inverse_report(
    problem: Any,
    parts: dict[str, str | None],
    tolerance: str | None,
    as_json: bool,
    named: dict[str, str | None],
    near: str | None,
) -> str:
    if any(named.values()) and not isinstance(problem, Jointed):
        raise algebra.InputError("--body and --point", "only a linkage takes them")
    if isinstance(problem, Arm):
        return _arm_report(problem, _pose(parts, False), tolerance, as_json, near)
    if near:
        raise algebra.InputError("--near", "only an arm takes it")
    if not isinstance(problem, Mechanism | Jointed):
        raise algebra.InputError(
            "file", "only a linkage, a parallel mechanism or a serial chain has an inverse problem"
        )
    pose = _pose(parts, problem.motion.is_planar)
    if pose is None:
        raise algebra.InputError("pose", "give --position and one of --rotation, --quaternion and --euler")
    if named["point"] and any(text for key, text in parts.items() if key != "position"):
        raise algebra.InputError("--point", "a point has a position, and no rotation")
    target = pose.exact.translation if named["point"] else pose
    modes = problem.inverse(target, tolerance, **{key: name for key, name in named.items() if name})
    if as_json:
        listed = [
            {"inputs": list(map(repr, mode)), "mismatch": repr(mode.mismatch), "within_limits": mode.within_limits}
            for mode in modes
        ]
        return json.dumps({"format": 1, "working_modes": listed})
    headers = [joint.name + " (rad)" * (joint.kind == "R") for joint in problem.driven]
    outside = sum(not mode.within_limits for mode in modes)
    rows = [[*mode, mode.mismatch, *["within" if mode.within_limits else "outside"] * bool(outside)] for mode in modes]
    formats = ["", *[".12g"] * len(headers), ".1g"]
    table = tabulate(rows, [*headers, "mismatch", *["limits"] * bool(outside)], floatfmt=formats, showindex=True)
    count = f"{len(modes)} working mode{'s' * (len(modes) != 1)}"
    return count + f", {outside} outside the limits" * bool(outside) + f"\n{table}"
