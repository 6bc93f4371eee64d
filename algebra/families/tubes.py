"""Follows one real solution along a path of real parameters, with proof that it stays on its branch.

The path is cut into short pieces. Krawczyk's test with a whole piece as the parameters' interval gives a
tube that holds exactly one solution throughout, and neighbouring tubes share the solution at their joint.
"""

import dataclasses
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import sympy

from algebra.errors import InputError
from algebra.families.members import in_columns, long_point, member, parameter_values, unknown_sizes
from algebra.homotopy.arithmetic import DOUBLE
from algebra.homotopy.numerics import Numerics
from algebra.homotopy.tracker import follow
from algebra.input.systems import exact
from algebra.results.solution import Solution
from algebra.results.solutions import Solutions
from algebra.rings import Role, System
from algebra.runtime.job import Job
from algebra.solving.solver import Solver

_PIECES = 1024
_SHORTEST = 1e-13
_BATCHES_IN_A_SEGMENT = 1500


class Branch(NamedTuple):
    """A row for each sample that was reached, and a column for each of `outputs`.

    `reached` is how far the proof goes, in samples; `last` has the outputs there.
    """

    outputs: tuple[str, ...]
    values: np.ndarray
    radii: np.ndarray
    reached: float
    last: np.ndarray


def along(path: np.ndarray, places: np.ndarray) -> np.ndarray:
    """The rows at fractional sample numbers."""
    whole = np.floor(places).astype(int)
    return path[whole] + (places - whole)[:, None] * (path[np.minimum(whole + 1, len(path) - 1)] - path[whole])


def follow_branch(
    system: System, columns: Sequence[sympy.Symbol], path: np.ndarray, choose: Callable[[Solutions], Solution], job: Job
) -> Branch:
    """The columns move in straight lines between the rows of `path`. `choose` picks a solution at the first."""
    system, circular = in_columns(system, columns)
    if system.projective:
        # Unlike a chart, this normalisation has no real solution at infinity.
        system = dataclasses.replace(system.with_equations(system.nonzero[0] - 1), bound=None)
        system = system.with_role(system.projective, Role.UNKNOWN)
    if len(system.equations) != len(system.unknowns) or not system.ring.is_real or system.square_roots:
        raise InputError("equations", "only a real system with as many equations as unknowns can be followed")
    first = parameter_values([exact(value) for value in path[0]], circular)
    solutions = Solver(job).solve(member(system, first), digits=20, real_only=True)
    start = choose(solutions)
    numerics = Numerics(system, circular, unknown_sizes(solutions).max(axis=0), np.abs(path).max(axis=0))
    point = long_point(start, numerics.scales)[:, 0]
    place, step, batches = 0.0, 1 / _PIECES, 0
    last = np.array([complex(start.balls[name]).real for name in system.outputs])
    values, radii = [last[None]], [np.spacing(np.abs(last[None])) + float(start.radius)]
    while place < len(path) - 1 and step > _SHORTEST * max(place, 1) and batches < _BATCHES_IN_A_SEGMENT:
        job.checkpoint(f"following the path: sample {int(place)}")
        grid = place + step * np.arange(_PIECES + 1)
        samples = np.arange(np.ceil(place), min(grid[-1], len(path) - 1) + 1e-9)
        places = np.union1d(grid[grid < len(path) - 1], samples)
        points, outputs, errors = _proved_stretch(numerics, along(path, places), point)
        at_sample = np.flatnonzero(places[1 : len(points)] % 1 == 0) + 1
        values.append(outputs[at_sample])
        radii.append(errors[at_sample])
        if len(points) > 1:
            place, point, last = float(places[len(points) - 1]), points[-1], outputs[-1]
        step = min(2 * step, 1) if len(points) == len(places) else step / (2 if len(points) > 1 else 8)
        batches = 0 if len(at_sample) else batches + 1
    return Branch(tuple(system.outputs), np.vstack(values), np.vstack(radii), place, last)


def _proved_stretch(numerics: Numerics, rows: np.ndarray, point: np.ndarray) -> tuple[np.ndarray, ...]:
    """The solutions at the rows, their outputs and radii, for as long as tubes connect them."""
    nodes = numerics.parameters(rows, DOUBLE)
    points = follow(numerics.program, numerics.circular, np.repeat(point[None], len(rows), 0), nodes.coordinates, None)
    points[0], points[..., 1] = point, 0
    ends = numerics.read(points, nodes, np.ones(len(rows), dtype=np.bool_))
    pieces = numerics.parameters((rows[1:] + rows[:-1]) / 2, DOUBLE)
    # A cosine or a sine changes no faster than its angle.
    reach = (np.abs(np.diff(rows, axis=0)) * 0.501 + 8 * np.spacing(np.abs(rows).max(axis=0))) / numerics.column_scales
    pieces = pieces._replace(radii=pieces.radii + np.repeat(reach, 1 + numerics.circular, axis=1))
    centres = (points[1:] + points[:-1]) / 2
    tubes = numerics.read(centres, pieces, np.zeros(len(centres), dtype=np.bool_))
    connected = tubes.proved & ends.proved[1:] & ends.proved[:-1]
    for side in slice(1, None), slice(None, -1):
        distances = np.abs(points[side, :, 0] - centres[..., 0]) + ends.discs.inner[side]
        connected &= (distances * 1.001 < tubes.discs.outer).all(axis=1)
    count = 1 + (len(connected) if connected.all() else int(connected.argmin()))
    return points[:count], ends.outputs[:count], ends.radii[:count]
