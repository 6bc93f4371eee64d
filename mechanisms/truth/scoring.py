"""Grades a solver against a dataset."""

import functools
import itertools
import math
import os
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from algebra import InputError
from mechanisms.geometry import arguments
from mechanisms.truth.baselines import BASELINES, baseline
from mechanisms.truth.datasets import Dataset, Row, open_dataset
from mechanisms.truth.grades import ANSWERS, MODES, ROWS, Score
from mechanisms.truth.matching import Matcher, matcher_for
from mechanisms.truth.predictions import Predictions
from mechanisms.workspace.settings import whole_number

# The answers (or why there are none), and the time taken.
Attempt = tuple[np.ndarray | str, float]
_BLOCK = 4096


def _attempt(solver: Callable[[np.ndarray], Any], matcher: Matcher, row: Row) -> Attempt:
    start = time.perf_counter()
    try:
        answer = solver(row.inputs.copy())
        answer = list(answer) if isinstance(answer, Iterator) else answer
        seconds = time.perf_counter() - start
        return matcher.from_answer(answer), seconds
    except Exception as error:
        return f"{type(error).__name__}: {error}"[:300], time.perf_counter() - start


def _attempts(solver: Any, dataset: Dataset, matcher: Matcher, seed: int) -> tuple[str, Callable[[Row], Attempt]]:
    if callable(solver):
        return getattr(solver, "__name__", type(solver).__name__), functools.partial(_attempt, solver, matcher)
    if not isinstance(solver, str | os.PathLike):
        raise InputError("solver", "expected a function, a baseline's name, or a CSV or Parquet file")
    if solver in BASELINES:
        function = baseline(str(solver), dataset.mechanism, seed, tracking=dataset.plan.sampling == "path")
        return str(solver), functools.partial(_attempt, function, matcher)
    if not os.path.exists(solver):
        hint = arguments.suggestion(str(solver), BASELINES)
        raise InputError("solver", f"{str(solver)[:200]!r} is neither a file nor a baseline; {hint}")
    predictions = Predictions(Path(solver), dataset, matcher)
    return Path(solver).name, lambda row: predictions.answers(row.sample)


def _graded(row: Row, given: np.ndarray, matcher: Matcher, tolerance: float) -> tuple[np.ndarray, np.ndarray]:
    """An answer can find its nearest mode only, so that no answer is credited twice."""
    modes, answers = np.zeros(row.n_real, MODES), np.zeros(len(given), ANSWERS)
    modes["sample"] = answers["sample"] = row.sample
    modes["mode"], modes["distance"] = range(row.n_real), row.singularity_distances
    modes["within_limits"], modes["planted"] = row.within_limits, modes["mode"] == row.planted
    answers["has_planted"] = row.planted is not None
    if not row.n_real:
        answers["mode"], answers["spurious"] = -1, True
        answers["distance"] = answers["position_error"] = answers["rotation_error"] = np.nan
        return modes, answers
    with np.errstate(over="ignore"):
        nearest, fits, ambiguous, errors = matcher.match(given, row, tolerance)
    answers["position_error"], answers["rotation_error"] = errors
    answers["mode"], answers["distance"], answers["spurious"] = nearest, row.singularity_distances[nearest], ~fits
    answers["ambiguous"], hits = ambiguous, fits & ~ambiguous
    answers["other_mode"] = hits & answers["has_planted"] & ~modes["planted"][nearest]
    modes["found"][nearest[hits]] = True
    return modes, answers


def _row_distance(row: Row) -> float:
    if row.planted is not None:
        return row.singularity_distances[row.planted]
    return row.singularity_distances.min() if row.n_real else math.nan


def score(
    solver: Any,
    dataset: Dataset | str | os.PathLike[str],
    *,
    tolerance: Any = 1e-4,
    samples: int | None = None,
    seed: int = 0,
    progress: bool = False,
) -> Score:
    """Grade a function of one row of inputs, a baseline by name, or a CSV or Parquet file of predictions.

    An answer is a mode if its rotation is within `tolerance` radians of it, and its position within `tolerance`
    times the platform's size. For a linkage, an answer maps points' names to their places, and each must be within
    `tolerance` times the linkage's size. For an arm, it is joint values, each within `tolerance` radians or sizes.
    `samples` grades only the first so many. `seed` is for the baselines.
    """
    if not isinstance(dataset, Dataset | str | os.PathLike):
        raise InputError("dataset", "expected a dataset or its folder")
    dataset = dataset if isinstance(dataset, Dataset) else open_dataset(dataset)
    tolerance, seed = float(arguments.distance(tolerance, "tolerance")), whole_number(seed, "seed", 0, 2**32 - 1)
    count = len(dataset) if samples is None else min(whole_number(samples, "samples", 1, 2**63), len(dataset))
    if not dataset.is_complete and (samples is None or count < samples):
        cause = f"only {len(dataset)} of {dataset.plan.samples} samples are there; finish it, or say how many to grade"
        raise InputError(str(dataset.path), cause)
    matcher, start = matcher_for(dataset), time.perf_counter()
    name, attempt = _attempts(solver, dataset, matcher, seed)
    setup_seconds, first_failure = time.perf_counter() - start, None
    parts = [(np.zeros(0, ROWS), np.zeros(0, MODES), np.zeros(0, ANSWERS))]
    blocks: list[tuple[np.ndarray, ...]] = []
    for row in tqdm(itertools.islice(dataset, count), total=count, unit=" samples", delay=1, disable=not progress):
        if row.n_real < 0:
            continue
        given, seconds = attempt(row)
        failed = isinstance(given, str) or not matcher.is_finite(given)
        if isinstance(given, str) or failed:
            cause = given if isinstance(given, str) else "an answer is not finite"
            first_failure, given = first_failure or f"sample {row.sample}: {cause}", matcher.from_answer(None)
        modes, answers = _graded(row, given, matcher, tolerance)
        summary = row.sample, failed, seconds, _row_distance(row), modes["found"].all() and not failed
        parts.append((np.array([summary], ROWS), modes, answers))
        if len(parts) > _BLOCK:
            blocks.append(tuple(map(np.concatenate, zip(*parts))))
            del parts[:]
    rows, modes, answers = map(np.concatenate, zip(*blocks, *parts))
    return Score(rows, modes, answers, name, tolerance, count - len(rows), setup_seconds, first_failure)
