"""Which boxes cannot be told apart."""

import math
from collections.abc import Sequence

import flint

from algebra.runtime.precision import precision


def meeting_boxes(boxes: Sequence[Sequence[flint.acb]]) -> list[tuple[int, int]]:
    """The pairs that overlap in every coordinate. A box that is not finite meets all others.

    A sweep over the boxes' shadows on a slanted line finds the few pairs worth comparing.
    """
    weights = [flint.acb(math.sqrt(k + 1.3), math.log(k + 1.7)) for k in range(max(map(len, boxes), default=0))]
    with precision(64):
        shadows = [sum(map(flint.acb.__mul__, box, weights), flint.acb()).real for box in boxes]
        ends = [(float(s.lower()), float(s.upper())) if s.is_finite() else (-math.inf, math.inf) for s in shadows]
    order = sorted(range(len(boxes)), key=ends.__getitem__)
    pairs = []
    for position, i in enumerate(order):
        for later in range(position + 1, len(order)):
            j = order[later]
            if ends[j][0] > ends[i][1]:
                break
            if all(map(flint.acb.overlaps, boxes[i], boxes[j])):
                pairs.append((i, j))
    return pairs
