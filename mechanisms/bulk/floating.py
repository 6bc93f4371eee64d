"""Rows in floating point. Those that it cannot settle come back with the exact route's code."""

import dataclasses
import functools
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

import algebra
from mechanisms.bulk.exact import is_valid
from mechanisms.bulk.preparation import FAMILIES, pose_arrays, recorded
from mechanisms.bulk.results import ROUTES, STATUSES, Bulk
from mechanisms.geometry.motions import POSITION
from mechanisms.geometry.stacks import homogeneous
from mechanisms.kinematics.machine import Machine
from mechanisms.kinematics.platform import Platform
from mechanisms.kinematics.platform_limbs import PlacedLimb
from mechanisms.kinematics.redundancy import minimal_subsets, worst_mismatch


class FloatingRoute(NamedTuple):
    """`degree` is how many solutions it finds for a row, and 0 if it finds none."""

    degree: int
    solve: Callable[[np.ndarray], Bulk]


def floating_route(mechanism: Machine, job: algebra.Job) -> FloatingRoute:
    family, linkage = None, mechanism.linkage
    if not isinstance(mechanism, Platform) or len(mechanism.driven) <= len(mechanism.motion.twists):
        formulation = FAMILIES.formulation(mechanism, linkage)[0]
        if formulation.may_repeat or not mechanism.takes_symbols or POSITION[0] not in formulation.system.outputs:
            return FloatingRoute(0, functools.partial(_settled, mechanism, None, job))
        family = FAMILIES.of(mechanism, linkage, job)
        if family.degree == 0 and mechanism.may_miss(formulation):
            family = None
    if isinstance(mechanism, Platform) and (family is None or family.degree == 0) and mechanism.is_redundant:
        has_loops = any(limb.symbolic.unknown for limb in mechanism.limbs)
        chosen = [] if has_loops else list(minimal_subsets(mechanism))
        subsets = [(FAMILIES.of(mechanism, mechanism.with_limbs(limbs), job), others) for limbs, others in chosen]
        degree = sum(subset.degree or 0 for subset, _ in subsets)
        if subsets:
            return FloatingRoute(degree, functools.partial(_best_subset, mechanism, subsets, job))
        family = None
    return FloatingRoute((family and family.degree) or 0, functools.partial(_settled, mechanism, family, job))


def _settled(mechanism: Machine, family: algebra.Family | None, job: algebra.Job, rows: np.ndarray) -> Bulk:
    size, count = mechanism.motion.dimensions, len(rows)
    routes, n_real = np.full(count, ROUTES.index("exact"), dtype=np.int8), np.zeros(count, dtype=np.int64)
    positions, rotations, radii = np.empty((0, size)), np.empty((0, size, size)), np.empty(0)
    names = recorded(mechanism)
    others, n_complex = np.empty((0, len(names))), np.zeros(count, dtype=np.int64)
    if family is not None:
        routes, n_complex, n_real, values, errors = family.settle(
            np.where(is_valid(mechanism, rows)[:, None], rows, np.nan), job
        )
        positions, rotations = pose_arrays(family.outputs, values, size)
        others = values[:, [family.outputs.index(name) for name in names]]
        radii = errors.max(axis=1)
    unknown = np.full(len(radii), np.nan)
    return Bulk(
        mechanism, rows, n_complex, n_real, _statuses(n_complex), routes, positions, rotations, radii, unknown, others
    )


def _statuses(n_complex: np.ndarray) -> np.ndarray:
    return np.where(n_complex, STATUSES.index("regular"), STATUSES.index("empty")).astype(np.int8)


def _best_subset(
    mechanism: Platform,
    subsets: Sequence[tuple[algebra.Family, list[PlacedLimb]]],
    job: algebra.Job,
    rows: np.ndarray,
) -> Bulk:
    """For each row, the choice that `redundant_modes` makes."""
    parts, least = [], np.full((len(subsets), len(rows)), np.inf)
    for (family, others), nearest in zip(subsets, least):
        bulk = _settled(mechanism, family, job, rows)
        owners = np.repeat(np.arange(len(rows)), bulk.n_real)
        gaps = worst_mismatch(mechanism, others, homogeneous(bulk.all_positions, bulk.all_rotations), rows[owners].T)
        np.minimum.at(nearest, owners, gaps)
        kept = gaps <= mechanism.allowed_mismatch()
        counts = np.bincount(owners[kept], minlength=len(rows))
        changed = dataclasses.replace(
            bulk.with_modes(kept), n_complex=counts, n_real=counts, status_codes=_statuses(counts)
        )
        parts.append(changed)
    best = np.lexsort([least, -np.array([part.n_real for part in parts])], axis=0)[0]
    chosen = Bulk.joined(parts).take(best * len(rows) + np.arange(len(rows)))
    return dataclasses.replace(chosen, route_codes=np.max([part.route_codes for part in parts], axis=0))
