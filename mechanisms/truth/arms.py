"""An arm's dataset: joint values are drawn within the limits, and the pose that they give is the sample."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from algebra import InputError
from mechanisms.api.arm import Arm
from mechanisms.arms.inverse import POSITION_FREEDOMS
from mechanisms.arms.many import ArmBulk
from mechanisms.truth.sampling import Setup, uniform_inputs


def read_request(arm: Arm, sampling: str, **unusable: Any) -> tuple[dict[str, Any], Callable[[], Setup]]:
    """The request as plain data, and the work that only a new dataset needs."""
    for key, value in unusable.items():
        if value is not None and not (isinstance(value, Mapping) and not value):
            raise InputError(key, "this is for a platform; an arm is sampled within its joints' limits")
    if sampling not in ("inputs", "poses"):
        raise InputError("sampling", f"{sampling!r} is for a platform; an arm is sampled by its joints")
    free = arm.free()
    free.check_count(has_rotation=True)
    ranges = free.joints.free_part(free.joints.limits.T).T
    for name, turns, ends in zip(free.arm.names, free.arm.turns, ranges):
        if not np.isfinite(ends).all():
            if not turns:
                raise InputError("limits", f"the slide {name} needs them")
            ends[:] = -np.pi, np.pi
    return {}, lambda: {"ranges": (ranges * free.arm.units[:, None]).tolist()}


def arm_rows(arm: Arm, setup: Setup, seed: int, rows: range) -> tuple[ArmBulk, np.ndarray]:
    """The solutions, and how far each is from the values that its row came from."""
    free = arm.free()
    planted = uniform_inputs(setup, seed, rows) / free.arm.units
    targets = free.arm.poses(planted)
    targets[:, :3, 3] *= free.size
    bulk = arm.inverse_many(targets if free.count > POSITION_FREEDOMS else targets[:, :3, 3], workers=1)
    owners = np.repeat(np.arange(len(bulk)), np.diff(bulk.offsets))
    return bulk, free.arm.distances(free.joints.free_part(bulk.all_joints), planted[owners])
