"""How far a region reaches along each axis. Its tips are mostly corners, which a grid cuts off."""

import numpy as np

from mechanisms.workspace.slicing import Inside

# Each peak within so many cells of the highest, and so many cells from any other, gets a search of its own.
_BELOW, _APART, _PEAKS = 5, 6, 7
_TRIALS, _BEST, _ROUNDS = 100, 14, 150
_SETTLED = 2e-7


def _peaks(points: np.ndarray, heights: np.ndarray) -> list[np.ndarray]:
    """Both are in cells."""
    left, peaks = points[np.argsort(-heights)][: (heights > heights.max() - _BELOW).sum()], list[np.ndarray]()
    while len(left) and len(peaks) < _PEAKS:
        peaks.append(left[0])
        left = left[np.linalg.norm(left - left[0], axis=1) > _APART]
    return peaks


def extents(inside: Inside, boundary: np.ndarray, cell: np.ndarray, window: np.ndarray) -> np.ndarray:
    """A row of the least and the greatest value for each axis, from points on the `boundary`.

    The searches are evolution strategies, which take the shape of a narrow tip and need no derivative. They advance
    together, which scipy does not offer, since asking about a few points costs as much as asking about thousands.
    """
    size, random, known = len(cell), np.random.default_rng(0), boundary / cell
    directions = np.vstack([-np.eye(size), np.eye(size)])
    starts = [(k, peak) for k, direction in enumerate(directions) for peak in _peaks(known, known @ direction)]
    owners, means = np.array([k for k, _ in starts]), np.array([peak for _, peak in starts])
    shapes, best = np.tile(np.eye(size), (len(starts), 1, 1)), np.repeat(means[:, None], _BEST, axis=1)
    heights, active = np.full((len(starts), _BEST), -np.inf), np.arange(len(starts))
    lengths = np.tile(np.ptp(known, axis=0), 2).clip(1)[owners]
    for _ in range(_ROUNDS):
        steps = random.normal(size=(len(active), _TRIALS, size)) @ np.linalg.cholesky(shapes[active]).mT
        trials = np.clip((means[active, None] + steps) * cell, *window.T)
        gains = np.vecdot(trials / cell, directions[owners[active], None])
        is_worth_asking = gains > heights[active, -1:]
        is_worth_asking[is_worth_asking] = inside(trials[is_worth_asking])
        pool = np.hstack([best[active], trials / cell])
        ranks = np.hstack([heights[active], np.where(is_worth_asking, gains, -np.inf)])
        order = np.argsort(-ranks, axis=1, kind="stable")[:, :_BEST]
        best[active], heights[active] = (
            np.take_along_axis(pool, order[..., None], 1),
            np.take_along_axis(ranks, order, 1),
        )
        # The spread is taken about the old mean, so that it stretches along the way that the search is going.
        offsets = best[active] - means[active, None]
        shapes[active] = 0.25 * shapes[active] + 2.0 * offsets.mT @ offsets / _BEST
        shapes[active] += 1e-13 * np.trace(shapes[active], axis1=1, axis2=2)[:, None, None] * np.eye(size)
        means[active] = best[active].mean(axis=1)
        reach = np.sqrt(
            np.einsum("ni,nij,nj->n", directions[owners[active]], shapes[active], directions[owners[active]])
        )
        leaders = np.array([heights[owners == k, 0].max() for k in range(len(directions))])
        has_hope = (heights[active, 0] + 30 * reach > leaders[owners[active]]) | np.isinf(heights[active, 0])
        if not len(active := active[has_hope & (reach > _SETTLED * lengths[active])]):
            break
    leaders = np.where(np.isfinite(leaders), leaders, (known @ directions.T).max(axis=0))
    return np.clip(
        np.stack([-leaders[:size], leaders[size:]], axis=1) * cell[:, None] + 0.0, window[:, :1], window[:, 1:]
    )
