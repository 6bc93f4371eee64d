"""A motion to show, where the user gives none."""

import math
from typing import Any

import numpy as np

from algebra import InputError
from mechanisms.tracking.track import Track

_SAMPLES = 361
# A motion turns back this share of its range before a dead point, where the proof would end.
_SHORT_OF = 1e-6


def shown_motion(machine: Any, start: Any, **options: Any) -> Track:
    """One input goes round, or else to and fro as far as it can. Several swing about the start, out of step."""
    first = machine.home if start is None else machine.track([_inputs(machine, start)], start, **options).mode(0)
    centre = np.array(first.inputs, dtype=float)
    if len(centre) == 1:
        return _whole_range(machine, first, float(centre[0]), options)
    reaches = [
        min(x - ends[0], ends[1] - x)
        if ends and ends[0] < x < ends[1]
        else 0.6
        if joint.kind == "R"
        else 0.25 * machine.size
        for joint, ends, x in zip(machine.driven, machine.strokes, centre)
    ]
    phases, turn = np.linspace(0, math.tau, len(centre), endpoint=False), np.linspace(0, math.tau, _SAMPLES)[:, None]
    swing = (np.sin(turn + phases) - np.sin(phases)) * reaches / 2
    for scale in 0.8 * 0.6 ** np.arange(12):
        if (track := machine.track(centre + scale * swing, first, **options)).reached == _SAMPLES:
            return track
    raise InputError("inputs", "no motion was found near the start; give the rows of inputs")


def _inputs(machine: Any, start: Any) -> np.ndarray:
    return np.array(getattr(start, "inputs", None) or machine.home.inputs, dtype=float)


def _whole_range(machine: Any, first: Any, value: float, options: dict[str, Any]) -> Track:
    (joint,), (stroke,) = machine.driven, machine.strokes
    reach = math.tau if joint.kind == "R" else 2 * machine.size
    if stroke and joint.kind == "R":
        stroke = tuple(np.add(stroke, math.tau * round((value - sum(stroke) / 2) / math.tau)))
    ends = []
    for end in stroke or (max(value - reach, 0) if joint.is_leg else value - reach, value + reach):
        stop = machine.track([[value], [end]], first, **options).stop
        ends.append(end if stop is None else value + (1 - _SHORT_OF) * (stop.inputs[0] - value))
    (low, high), turn = ends, np.linspace(0, math.tau, _SAMPLES)
    if joint.kind == "R" and min(value - low, high - value) >= math.tau * (1 - 1e-12):
        return machine.track(value + turn[:, None], first, **options)
    # The input slows down towards a dead point, so that the other links do not race there.
    phase = math.acos(np.clip((low + high - 2 * value) / ((high - low) or 1), -1, 1))
    inputs = (low + high - (high - low) * np.cos(turn + phase)) / 2
    return machine.track(np.append(value, inputs[1:])[:, None], first, **options)
