"""Grades a solver against a dataset."""

import itertools
import math
import os
import time
from collections.abc import Callable, Iterator, Set
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from algebra import InputError
from mechanisms.geometry import arguments
from mechanisms.tables.sources import is_file, is_table
from mechanisms.truth.baselines import BASELINES, baseline
from mechanisms.truth.datasets import Dataset, Row, open_dataset
from mechanisms.truth.grades import ANSWERS, MODES, ROWS, Score
from mechanisms.truth.matching import Matcher, matcher_for
from mechanisms.truth.predictions import Predictions
from mechanisms.workspace.settings import whole_number

# The answers (or why there are none), and the time taken.
Attempt = tuple[np.ndarray | str, float]
_BLOCK, _ANSWERED = 4096, "answered"


def _attempt(solver: Callable[[np.ndarray], Any], matcher: Matcher, row: Row) -> Attempt:
    start = time.perf_counter()
    try:
        answer = solver(row.inputs.copy())
        answer = list(answer) if isinstance(answer, Iterator) else answer
        seconds = time.perf_counter() - start
        return matcher.from_answer(answer), seconds
    except Exception as error:
        return f"{type(error).__name__}: {error}"[:300], time.perf_counter() - start


def _function(solver: Any, dataset: Dataset, seed: int) -> tuple[str, Callable[[np.ndarray], Any] | None]:
    """The solver's name, and its function unless it is a table of predictions."""
    if callable(solver):
        return getattr(solver, "__name__", type(solver).__name__), solver
    if not is_file(solver):
        if not (is_table(solver) or isinstance(solver, np.ndarray)):
            raise InputError("solver", "expected a function, a baseline's name, or a table of predictions")
        return "predictions", None
    if solver in BASELINES:
        return solver, baseline(solver, dataset.mechanism, seed, tracking=dataset.plan.sampling == "path")
    if not os.path.exists(solver):
        hint = arguments.suggestion(str(solver), BASELINES)
        raise InputError("solver", f"{str(solver)[:200]!r} is neither a file nor a baseline; {hint}")
    return Path(solver).name, None


def _chosen(dataset: Dataset, samples: Any) -> np.ndarray | None:
    """The samples' numbers, in the order given; None for all."""
    total = dataset.plan.samples
    if samples is None or (isinstance(samples, str) and samples == _ANSWERED):
        return None
    if isinstance(samples, slice):
        return np.arange(*samples.indices(total))
    if isinstance(samples, Set) or arguments.is_list(samples):
        numbers = np.asarray(sorted(samples) if isinstance(samples, Set) else samples)
        numbers = np.flatnonzero(numbers) if numbers.dtype == bool and numbers.shape == (total,) else numbers
        if numbers.ndim != 1 or numbers.dtype.kind not in "iu" or not 0 <= numbers.min() <= numbers.max() < total:
            raise InputError("samples", f"expected some of the whole numbers from 0 to {total - 1}")
        return numbers
    count = min(whole_number(samples, "samples", 1, 2**63), total)
    return np.fromiter(itertools.islice(dataset.numbers(), count), int) if count <= len(dataset) else np.arange(count)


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
    samples: Any = None,
    sample_column: Any = None,
    degrees: bool | None = None,
    decimal: str | None = None,
    seed: int = 0,
    progress: bool = False,
) -> Score:
    """Grade a function of one row of inputs, a baseline by name, or a table of predictions.

    An answer is a mode if its rotation is within `tolerance` radians of it, and its position within `tolerance`
    times the platform's size. For a linkage, an answer maps points' names to their places, and each must be within
    `tolerance` times the linkage's size. For an arm, it is joint values, each within `tolerance` radians or sizes.
    `samples` grades only the first so many, those with the given numbers, or those that a table has "answered".
    `sample_column`, `degrees` and `decimal` settle doubts about a table. `seed` is for the baselines.
    """
    if not isinstance(dataset, Dataset | str | os.PathLike):
        raise InputError("dataset", "expected a dataset or its folder")
    dataset = dataset if isinstance(dataset, Dataset) else open_dataset(dataset)
    tolerance, seed = float(arguments.distance(tolerance, "tolerance")), whole_number(seed, "seed", 0, 2**32 - 1)
    chosen, matcher, start = _chosen(dataset, samples), matcher_for(dataset), time.perf_counter()
    (name, function), notes = _function(solver, dataset, seed), []
    if function is None:
        table = Predictions(solver, dataset, matcher, chosen, sample_column, degrees=degrees, decimal=decimal)
        chosen, notes = table.samples if isinstance(samples, str) else chosen, [table.note]
        if chosen is None and (silent := dataset.plan.samples - len(np.unique(table.samples))):
            notes.append(
                f'{silent} samples have no line, so their modes are missed; samples="{_ANSWERED}" leaves them out.'
            )
    elif isinstance(samples, str):
        raise InputError("samples", f'"{_ANSWERED}" is for a table of predictions')
    chosen = None if chosen is None else np.unique(chosen)
    if not (dataset.is_complete if chosen is None else dataset.holds(chosen)):
        cause = f"only {len(dataset)} of {dataset.plan.samples} samples are there; finish it, or say which to grade"
        raise InputError(str(dataset.path), cause)
    count = len(dataset) if chosen is None else len(chosen)
    setup_seconds, first_failure = time.perf_counter() - start, None
    parts = [(np.zeros(0, ROWS), np.zeros(0, MODES), np.zeros(0, ANSWERS))]
    blocks: list[tuple[np.ndarray, ...]] = []
    for row in tqdm(dataset.rows(chosen), total=count, unit=" samples", delay=1, disable=not progress):
        if row.n_real < 0:
            continue
        given, seconds = table.answers(row.sample) if function is None else _attempt(function, matcher, row)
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
    reach = tolerance * matcher.size
    return Score(
        rows, modes, answers, name, tolerance, count - len(rows), setup_seconds, first_failure, reach, (*notes,)
    )
