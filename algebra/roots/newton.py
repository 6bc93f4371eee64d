"""Newton's method on one ball. Nothing here is trusted."""

from collections.abc import Callable

from algebra.runtime.job import Job
from algebra.runtime.precision import Ball, precision


def sharpened(x: Ball, known: int, wanted: int, step: Callable[[Ball, int], Ball], job: Job) -> Ball:
    """From a point that is good to `known` bits to one with `wanted` bits, and few more: short points evaluate quickly.

    `step` gives f / f' at a point, for a result of so many bits.
    """
    while known < wanted and x.is_finite():
        job.checkpoint()
        known = min(2 * known, wanted)
        change = step(x, known)
        with precision(known + 32):
            x = (x - change).mid()
    return x


def converged(x: Ball, f: Callable, derivative: Callable, steps: int, job: Job) -> tuple[Ball, Ball, Ball]:
    """Steps until they drown in rounding, with at most so many evaluations. Returns the point, f / f' and f' there."""
    while True:
        job.checkpoint()
        slope = derivative(x)
        step, steps = f(x) / slope, steps - 1
        if steps == 0 or step.contains(0):  # as a ball that is not finite does
            return x, step, slope
        x = (x - step).mid()
