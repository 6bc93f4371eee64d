"""Follows solutions from a start point of the parameters to a target. Nothing here is trusted.

A coordinate is a parameter or, for an angle, the complex number cosine + i sine. Coordinates move in a
straight line as s falls from 1 to 0; the start is not real, so the line misses every singularity.
Each lane follows its own path with its own step, and takes the next one when it is done.
"""

from typing import Any

import numpy as np

from algebra.homotopy import arithmetic
from algebra.homotopy.arithmetic import Array, add, get, negative, product_add, put, real_like, scale_add
from algebra.homotopy.program import Program, evaluate, monomial_array, solve_linear
from algebra.modular.lanes import WIDTH, load, spread, store
from algebra.runtime.compiling import kernel, subroutine

# Rows of a lane's state, and blocks of its vectors.
_S, _NEXT_S, _LAST_STEP, _STEP, _ATTEMPTS, _FIRST, _SECOND, _SIZE, _MOVE, _PATH, _POLISHED = range(11)
_WEIGHTS = 11
_POINT, _TANGENT, _LAST_POINT, _LAST_TANGENT, _TRIAL, _TRIAL_TANGENT = range(6)
_FIRST_STEP = 0.15


@kernel
def set_parameters(circular: Any, ends: Any, state: Any, monomials: Any, first: int, rates: Any) -> None:
    """The parameters, and their derivatives by s, at the next s. `ends` has the targets, then the starts."""
    zero, half, nothing = real_like(ends, spread(0.0)), spread(0.5), spread(0.0)
    k = 0
    for coordinate in range(len(circular)):
        target = get(ends, coordinate)
        rate = add(get(ends, len(circular) + coordinate), negative(target))
        z = scale_add(rate, load(state, _NEXT_S), nothing, target)
        if circular[coordinate]:
            inverse = arithmetic.reciprocal(z)
            cosine = scale_add(add(z, inverse), half, nothing, zero)
            sine = arithmetic.times_i(add(cosine, negative(z)))
            turning = arithmetic.times_i(product_add(rate, inverse, zero))
            put(monomials, first + k, cosine)
            put(rates, k, product_add(sine, turning, zero))
            z, rate = sine, product_add(negative(cosine), turning, zero)
            k += 1
        put(monomials, first + k, z)
        put(rates, k, rate)
        k += 1


@kernel
def _predict_and_correct(
    program: Program, state: Any, vectors: Any, rates: Any, monomials: Any, values: Any, columns: Any, triangle: Any
) -> None:
    """Hermite's cubic through the last two points, then two Newton steps, whose squared sizes are noted."""
    n, m = len(vectors) // 6, len(rates)
    zero, nothing = real_like(values, spread(0.0)), spread(0.0)
    move = nothing
    for i in range(n):
        point = get(vectors, _POINT * n + i)
        shift = scale_add(add(get(vectors, _LAST_POINT * n + i), negative(point)), load(state, _WEIGHTS), nothing, zero)
        for block in range(2):
            tangent = get(vectors, (_TANGENT + 2 * block) * n + i)
            shift = scale_add(tangent, load(state, _WEIGHTS + 1 + block), nothing, shift)
        move = move + arithmetic.squared_size(shift)
        put(monomials, 1 + i, add(point, shift))
    store(state, _MOVE, move)
    for iteration in range(2):
        evaluate(program, monomials, values, n + n * n + iteration * n * m)
        for i in range(n):
            put(columns, n * n + i, get(values, i))
            drift = zero
            for k in range(iteration * m):
                drift = product_add(get(values, n + n * n + i * m + k), get(rates, k), drift)
            put(columns, n * n + n + i, drift)
        solve_linear(values, n, 1 + iteration, columns, triangle)
        change, size = nothing, spread(1e-6)
        for i in range(n):
            step = get(columns, n * n + i)
            point = add(get(monomials, 1 + i), negative(step))
            change, size = change + arithmetic.squared_size(step), size + arithmetic.squared_size(point)
            put(monomials, 1 + i, point)
            put(vectors, _TRIAL * n + i, point)
            put(vectors, _TRIAL_TANGENT * n + i, get(columns, n * n + n + i))
        store(state, _FIRST + iteration, change)
        store(state, _SIZE, size)


@kernel
def _judge(state: Any, vectors: Any, lane: int, caution: float, noise: float, patience: int) -> bool:
    """Accept or reject one lane's trial, and plan its next step. Returns whether its path has ended.

    A trial is good if Newton's method contracts quickly there and corrects little of the move.
    """
    block = len(vectors) // 6
    first, second, size = state[_FIRST, lane], state[_SECOND, lane], state[_SIZE, lane]
    s, step = state[_S, lane], state[_S, lane] - state[_NEXT_S, lane]
    floor = noise * noise * size
    badness = max(second / (first + floor) * 4, first / (state[_MOVE, lane] + floor)) / (caution * caution)
    if second <= floor:
        badness = min(badness, 0.01) if first <= floor else first / (state[_MOVE, lane] + floor) / (caution * caution)
    state[_ATTEMPTS, lane] += 1
    if step == 0 or badness <= 1:
        for row in range(2 * block):
            vectors[2 * block + row, lane] = vectors[row, lane]
            vectors[row, lane] = vectors[4 * block + row, lane]
        state[_S, lane], state[_LAST_STEP, lane] = state[_NEXT_S, lane], step
        s = state[_NEXT_S, lane]
        if s == 0:
            state[_POLISHED, lane] += 1
            if not second > floor * 1e-2 or state[_POLISHED, lane] > 3:
                return True
    if step > 0:
        growth = 0.75 / np.sqrt(np.sqrt(np.sqrt(badness + 1e-9))) if badness < 1e9 else 0.1
        state[_STEP, lane] = step * min(growth, 2.5)
    ahead = s if state[_STEP, lane] * 1.15 > s else min(state[_STEP, lane], 0.6 * s) if s < 1 else state[_STEP, lane]
    state[_NEXT_S, lane] = s - ahead
    last = state[_LAST_STEP, lane]
    u = ahead / last if last > 0 else 0.0
    state[_WEIGHTS, lane] = u * u * (3 + 2 * u)
    state[_WEIGHTS + 1, lane] = ahead * (1 + u) * (1 + u)
    state[_WEIGHTS + 2, lane] = ahead * u * (1 + u)
    return state[_ATTEMPTS, lane] > patience or (s > 0 and ahead < 1e-9 * s)


@subroutine
def _has_left(vectors: Any, lane: int, reach: float) -> bool:
    size = 0.0
    for row in range(len(vectors) // 6 if reach < np.inf else 0):
        size += abs(vectors[row, lane])
    return size > reach


@kernel
def _next_paths(state: Any, vectors: Any, ends: Any, points: Any, coordinates: Any, taken: int, settings: tuple) -> int:
    """Judge every lane; an ended path is written back, and the next one takes its lane.

    Returns how many paths have been taken, or -1 when all are done.
    """
    start, caution, noise, patience, reach = settings
    busy = False
    for lane in range(WIDTH):
        path = int(state[_PATH, lane])
        if path >= 0 and (_judge(state, vectors, lane, caution, noise, patience) or _has_left(vectors, lane, reach)):
            for row in range(points.shape[1]):
                points[path, row] = vectors[row, lane] if state[_S, lane] == 0 else np.nan
            path = -1
        if path < 0 and taken < len(points):
            path, taken = taken, taken + 1
            for row in range(len(state)):
                state[row, lane] = 0
            state[_S, lane], state[_NEXT_S, lane], state[_STEP, lane] = start, start, _FIRST_STEP
            for row in range(len(vectors)):
                vectors[row, lane] = points[path, row] if row < points.shape[1] else 0
            for row in range(len(ends)):
                ends[row, lane] = coordinates[path, row]
        state[_PATH, lane] = path
        busy |= path >= 0
    return taken if busy else -1


@kernel
def _follow(program: Program, circular: Any, points: Any, coordinates: Any, settings: tuple, scratch: tuple) -> None:
    state, vectors, flat_vectors, ends, flat_ends, rates, monomials, values, columns, triangle = scratch
    taken = np.int64(0)
    while True:
        taken = _next_paths(state, flat_vectors, flat_ends, points, coordinates, taken, settings)
        if taken < 0:
            return
        set_parameters(circular, ends, state, monomials, 1 + len(vectors) // 6, rates)
        _predict_and_correct(program, state, vectors, rates, monomials, values, columns, triangle)


def follow(
    program: Program,
    circular: Array,
    points: Array,
    targets: Array,
    starts: Any,
    caution: float = 0.2,
    patience: int = 400,
    reach: float = np.inf,
) -> np.ndarray:
    """Where each of the `points` ends up; NaN where its path was lost. Without `starts`, only Newton's method.
    A path is lost after so many steps as its `patience`, or when its coordinates exceed the `reach`.

    The arrays have a row for each path, then an axis of unknowns or coordinates, then the kind's axes.
    """
    kind, n = points.shape[2:], points.shape[1]
    m = len(circular) + int(circular.sum())
    ended = points.reshape(len(points), -1).copy()
    coordinates = np.concatenate([targets, targets if starts is None else starts], axis=1).reshape(len(points), -1)
    state = np.full((_WEIGHTS + 3, WIDTH), -1.0)
    vectors, ends = arithmetic.zeros(6 * n, kind), arithmetic.zeros(2 * len(circular), kind)
    scratch = (
        arithmetic.zeros(n * (1 + n + m), kind),
        arithmetic.zeros(n * (n + 2), kind),
        arithmetic.zeros(n * (n + 2), kind),
    )
    settings = float(starts is not None), caution, 1e-10 ** len(kind), patience, float(reach)
    lanes = state, vectors, vectors.reshape(-1, WIDTH), ends, ends.reshape(-1, WIDTH), arithmetic.zeros(m, kind)
    _follow(program, circular, ended, coordinates, settings, (*lanes, monomial_array(program, n + m, kind), *scratch))
    return ended.reshape(points.shape)
