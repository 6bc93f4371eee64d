"""The symmetries of a four-bar that passes through given points: relabelling its sides, and Roberts's cognates.

A row of unknowns has, from the first point, the two fixed and then the two moving pivots, and then the cosine and
sine of the coupler's turn to each later point. Here each pair (x, y) is also written as x + iy and x - iy, which are
independent where the numbers are complex.
"""

import numpy as np

PIVOTS = 4


def _isotropic(pairs: np.ndarray) -> np.ndarray:
    """The two forms along a new first axis."""
    x, y = pairs[..., ::2], pairs[..., 1::2]
    return np.stack([x + 1j * y, x - 1j * y])


def _cartesian(forms: np.ndarray) -> np.ndarray:
    return np.stack([(forms[0] + forms[1]) / 2, (forms[0] - forms[1]) / 2j], -1).reshape(*forms.shape[1:-1], -1)


def relabelled(rows: np.ndarray) -> np.ndarray:
    return rows[:, [2, 3, 0, 1, 6, 7, 4, 5, *range(2 * PIVOTS, rows.shape[1])]]


def _cognate(shifts: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """The one that shares the first fixed pivot. Its coupler turns as the first link did."""
    a, b, x, y, turns = np.split(_isotropic(rows), range(1, PIVOTS + 1), axis=-1)
    third, moving = (b * x - a * y) / (x - y), (x - a) * y / (x - y)
    link_turns = (_isotropic(shifts)[:, None] + turns * x - a) / (x - a)
    return _cartesian(np.concatenate([third, a, moving, a - x, link_turns], -1))


@np.errstate(all="ignore")
def orbit(shifts: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """A stack of six: the rows and their two cognates, and then those relabelled. `shifts` lead to the later points."""
    if not len(rows):
        return np.empty((6, *rows.shape), dtype=complex)
    three = [rows, _cognate(shifts, rows), _cognate(shifts, relabelled(rows))]
    return np.stack([*three, *map(relabelled, three)])


def planted(random: np.random.Generator, points: int) -> tuple[np.ndarray, np.ndarray]:
    """A random complex four-bar, and the shifts to so many later points of its coupler curve."""
    pivots = random.normal(size=(2, PIVOTS, 2)) @ [0.6, 0.6j]
    a, b, x, y = pivots.T[..., None]
    turns = np.exp(random.normal(0, 0.3, points) + 2j * np.pi * random.random(points))
    turns = np.stack([turns, 1 / turns])
    # The shift lies on two circles, whose difference is a line.
    first, second, radius, other = a - turns * x, b - turns * y, (x - a).prod(axis=0), (y - b).prod(axis=0)
    gap = first - second
    middle = gap.prod(axis=0) + radius - other
    arm = (np.sqrt(middle**2 - 4 * gap.prod(axis=0) * radius) - middle) / (2 * gap[1])
    return _cartesian(np.hstack([pivots, turns])), _cartesian(first + np.stack([arm, radius / arm]))
