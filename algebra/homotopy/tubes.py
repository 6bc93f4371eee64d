"""Moves one real solution along a polygon of real parameters, with proof that it stays on its branch.

The polygon is cut into pieces. Krawczyk's test with a whole piece as the parameters' range gives a tube that holds
exactly one solution throughout, and neighbouring tubes share the solution at their joint. Each round tries several
pieces: an even lane has a piece's middle, and the next one its end.

A place on the polygon is a segment and an offset in [-0.5, 0.5). A negative offset counts back from the segment's end,
so that both ends of a very long segment are resolved as finely as their own numbers allow.
"""

from typing import Any, NamedTuple

import numpy as np

from algebra.homotopy.arithmetic import DOUBLE, UNIT, get, product_add, put, real_like, scale_add
from algebra.homotopy.discs import ROUND_UP, Scratch, bound_contraction, linearise, scratch_for, size_of
from algebra.homotopy.parameters import TRIGONOMETRIC_ERROR
from algebra.homotopy.program import Program, evaluate, solve_linear
from algebra.modular.lanes import WIDTH, empty_lanes, load, multiply_add, spread, store
from algebra.runtime.compiling import kernel, subroutine

# The entries of a state. The stride is the length of a piece, in the parameters' scales.
SEGMENT, OFFSET, STRIDE = range(3)
ARRIVED, PAUSED, STUCK = range(3)
_UNIT, _PIECES = UNIT[DOUBLE], WIDTH // 2
_NEWTON_STEPS, _INFLATIONS = 7, 5
# Next to a singularity, rounding keeps Newton's steps from getting as small as elsewhere.
_SETTLED, _CONVERGED, _NOISE, _SHORTEST = 1e-9, 1e-7, 1e-40, 1e-17


class Pieces(NamedTuple):
    """Over a lane's piece, a parameter is its value at the middle, plus up to `drifts` either way, plus at most
    `bends`. `plan` has each piece's segment, last offset and length."""

    drifts: np.ndarray
    bends: np.ndarray
    plan: np.ndarray


def room_for(program: Program, n: int, m: int) -> tuple[Scratch, Pieces]:
    drifts, bends = empty_lanes(m, np.float64), empty_lanes(m, np.float64)
    drifts[:] = bends[:] = 0
    return scratch_for(program, n, m, DOUBLE), Pieces(drifts, bends, np.zeros((_PIECES, 3)))


@subroutine
def _set_lane(lane: int, path: Any, segment: int, offset: float, half: float, course: tuple, room: tuple) -> None:
    """The parameters at a place, and their change over `half` of the segment."""
    (circular, scales), (monomials, radii, drifts, bends) = course, room
    k, first = 0, len(scales) - len(drifts)
    for column in range(len(circular)):
        start, end = path[segment, column], path[segment + 1, column]
        anchor = end if offset < 0 or offset == 1 else start
        share, scale = 0.0 if offset == 1 else offset, scales[first + k]
        value, change = (anchor + share * (end - start)) / scale, half * (end - start) / scale
        # This also covers the gap between a double and its shortest decimal.
        error = _UNIT * (abs(anchor) + (abs(share) + half) * (abs(start) + abs(end))) / scale
        for part in range(1 + circular[column]):
            row = 1 + first + k
            if circular[column]:
                cosine, sine = np.cos(value), np.sin(value)
                monomials[row, 0, lane], radii[row, lane] = sine if part else cosine, error + TRIGONOMETRIC_ERROR
                drifts[k, lane] = change * (cosine if part else -sine)
                bends[k, lane] = abs(change) * (abs(change) / 2 + 2 * radii[row, lane])
            else:
                monomials[row, 0, lane], radii[row, lane], drifts[k, lane] = value, error, change
            k += 1


@kernel
def _plan_pieces(path: Any, state: Any, course: tuple, scratch: Scratch, pieces: Pieces) -> int:
    """How many there are. Past its segment's middle, an offset counts back from the end; 1 is the end itself."""
    circular, scales = course
    room = scratch.monomials, scratch.radii, pieces.drifts, pieces.bends
    segment, offset, count = int(state[SEGMENT]), state[OFFSET], 0
    while count < _PIECES and segment < len(path) - 1:
        length, k = 0.0, len(scales) - len(pieces.drifts)
        for column in range(len(circular)):
            length = max(length, abs(path[segment + 1, column] - path[segment, column]) / scales[k])
            k += 1 + circular[column]
        goal = 1.0 if offset >= 0 else 0.0
        last = goal if state[STRIDE] >= (goal - offset) * length else min(offset + state[STRIDE] / length, goal)
        if last == offset:
            break
        _set_lane(2 * count, path, segment, (offset + last) / 2, (last - offset) / 2, course, room)
        pieces.plan[count, 2] = (last - offset) * length
        offset = 1.0 if last == goal else last - 1 if last >= 0.5 else last
        _set_lane(2 * count + 1, path, segment, offset, 0.0, course, room)
        pieces.plan[count, 0], pieces.plan[count, 1], count = segment, offset, count + 1
        if offset == 1:
            segment, offset = segment + 1, 0.0
    return count


@kernel
def _newton(program: Program, point: Any, used: int, scratch: Scratch) -> int:
    """From the `point` in all lanes. Returns how many of the first lanes have converged; nothing here is trusted."""
    monomials, values, columns, n = scratch.monomials, scratch.values, scratch.columns, len(point)
    for i in range(n):
        put(monomials, 1 + i, real_like(values, spread(point[i, 0])))
    for _ in range(_NEWTON_STEPS):
        evaluate(program, monomials, values, n + n * n)
        for i in range(n):
            put(columns, n * n + i, get(values, i))
        solve_linear(values, n, 1, columns, scratch.triangle)
        is_settled, converged = True, used
        for i in range(n):
            for lane in range(used):
                step = columns[n * n + i, 0, lane]
                moved = monomials[1 + i, 0, lane] - step
                monomials[1 + i, 0, lane] = 0.0 if abs(moved) < _NOISE else moved
                is_settled &= abs(step) <= _SETTLED * (1 + abs(moved))
                converged = converged if abs(step) <= _CONVERGED * (1 + abs(moved)) else min(converged, lane)
        if is_settled:
            break
    return converged


@kernel
def _add_drift(n: int, scratch: Scratch, pieces: Pieces) -> None:
    """Adds |Y dF/dp drift| to the steps. Were each parameter bounded on its own, the terms would not cancel, and the
    pieces next to a crossing would shrink with the square of its distance."""
    values, columns, triangle, m = scratch.values, scratch.columns, scratch.triangle, len(pieces.drifts)
    zero, nothing = real_like(values, spread(0.0)), spread(0.0)
    for k in range(n):
        change = zero
        for p in range(m):
            change = scale_add(get(values, n + n * n + k * m + p), load(pieces.drifts, p), nothing, change)
        put(triangle, k, change)
    for i in range(n):
        move = zero
        for k in range(n):
            move = product_add(get(columns, (n + k) * n + i), get(triangle, k), move)
        store(scratch.steps, i, load(scratch.steps, i) + size_of(move))
    for p in range(m):
        for lane in range(WIDTH):
            scratch.radii[1 + n + p, lane] += (abs(pieces.drifts[p, lane]) + pieces.bends[p, lane]) * ROUND_UP


@kernel
def _add_remainder(n: int, scratch: Scratch, pieces: Pieces) -> None:
    """Turns the slack into the bound on |K - x|. By the mean value theorem, the drift leaves out only the bends and the
    change of dF/dp over the discs."""
    values, errors, m = scratch.values, scratch.errors, len(pieces.drifts)
    rounding = spread(2 * (n + m + 2) * _UNIT)
    for k in range(n):
        total = spread(0.0)
        for p in range(m):
            size = size_of(get(values, n + n * n + k * m + p))
            error = multiply_add(size, rounding, load(errors, n + n * n + k * m + p))
            total = multiply_add(
                error, load(scratch.radii, 1 + n + p), multiply_add(size, load(pieces.bends, p), total)
            )
        store(errors, k, total)
    for i in range(n):
        bound = load(scratch.slack, i) + load(scratch.steps, i)
        for k in range(n):
            bound = multiply_add(load(scratch.matrices, i * n + k), load(errors, k), bound)
        store(scratch.slack, i, bound * spread(ROUND_UP))


@subroutine
def _needed_radius(i: int, lane: int, point: Any, monomials: Any, inner: Any) -> float:
    """A tube must hold the solutions at both of its ends too. A negative radius of the `point` claims nothing."""
    needed, centre = inner[i, lane], monomials[1 + i, 0, lane]
    if lane % 2 == 0:
        before, radius = (monomials[1 + i, 0, lane - 1], inner[i, lane - 1]) if lane else (point[i, 0], point[i, 1])
        needed = np.maximum(needed, abs(monomials[1 + i, 0, lane + 1] - centre) + inner[i, lane + 1])
        needed = needed if radius < 0 else np.maximum(needed, abs(before - centre) + radius)
    return needed * ROUND_UP


@kernel
def _proved_pieces(program: Program, point: Any, count: int, scratch: Scratch, pieces: Pieces) -> int:
    """How many of the first pieces are proved. Each radius grows until it has the room that it needs, so that neither
    an unknown's scale nor a coordinate that is zero matters."""
    monomials, radii, inner, n = scratch.monomials, scratch.radii, scratch.slack, len(point)
    linearise(program, n, _UNIT, scratch)
    _add_drift(n, scratch, pieces)
    for i in range(n):
        store(inner, i, load(scratch.steps, i))
    proved = 0
    for attempt in range(_INFLATIONS):
        for i in range(n):
            for lane in range(2 * count):
                needed = _needed_radius(i, lane, point, monomials, inner)
                # A piece that holds keeps its radii, and so goes on holding.
                if lane >= 2 * proved:
                    radii[1 + i, lane] = max(radii[1 + i, lane], needed * (1.5 if attempt else 1.7))
        bound_contraction(program, n, _UNIT, scratch)
        _add_remainder(n, scratch, pieces)
        proved = count
        for i in range(n):
            for lane in range(2 * proved):
                # Every comparison with NaN is False, so a NaN proves nothing.
                if not _needed_radius(i, lane, point, monomials, inner) < radii[1 + i, lane] < np.inf:
                    proved = min(proved, lane // 2)
        if proved == count:
            break
    return proved


@kernel
def advance(program: Program, course: tuple, path: Any, moving: tuple, rounds: int, room: tuple) -> int:
    """Goes on from the `state` for at most so many rounds. The `point` has each unknown's value and radius.

    `extras[k]` gets the extras' values, and then their radii, at the furthest place that was proved on segment k.
    `course` says which columns are angles, and has the scales of all the program's variables.
    """
    (state, point, extras), (scratch, pieces) = moving, room
    first_extra = len(scratch.errors) - extras.shape[2]
    for _ in range(rounds):
        count = _plan_pieces(path, state, course, scratch, pieces)
        if not count or state[STRIDE] < _SHORTEST:
            return STUCK
        converged = _newton(program, point, 2 * count, scratch) // 2
        proved, longest = _proved_pieces(program, point, converged, scratch, pieces), 0.0
        for piece in range(proved):
            segment, offset, lane = int(pieces.plan[piece, 0]), pieces.plan[piece, 1], 2 * piece + 1
            state[SEGMENT], state[OFFSET] = (segment + 1, 0.0) if offset == 1 else (segment, offset)
            longest = max(longest, pieces.plan[piece, 2])
            for k in range(extras.shape[2]):
                extras[segment, 0, k] = scratch.values[first_extra + k, 0, lane]
                extras[segment, 1, k] = scratch.errors[first_extra + k, lane]
            for i in range(len(point)):
                point[i, 0], point[i, 1] = scratch.monomials[1 + i, 0, lane], scratch.slack[i, lane]
        if proved < count:
            state[STRIDE] = pieces.plan[proved, 2] / (1.6 if proved else 4)
        else:
            state[STRIDE] = max(state[STRIDE], 1.4 * longest)
        if state[SEGMENT] == len(path) - 1:
            return ARRIVED
    return PAUSED
