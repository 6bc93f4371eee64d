"""Reads answers that were computed elsewhere, from a CSV or Parquet file."""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from algebra import InputError
from mechanisms.truth.columns import column_name, csv_columns
from mechanisms.truth.datasets import Dataset
from mechanisms.truth.matching import Matcher

_SAMPLE_NAMES = ("sample", "row")


class Predictions:
    """A line for each answer, with its `sample` number. Without that column, line k answers sample k."""

    def __init__(self, path: Path, dataset: Dataset, matcher: Matcher) -> None:
        self._path, self._dataset, self._matcher = path, dataset, matcher
        if path.is_dir() or path.suffix.lower() in (".parquet", ".pq"):
            try:
                columns, answers = self._from_parquet(pq.read_table(path))
            except (pa.ArrowException, OSError) as error:
                raise InputError(str(path), f"no Parquet table of numbers: {str(error).splitlines()[0]}") from None
            places = None
        else:
            columns, places = csv_columns(path, (*_SAMPLE_NAMES, *matcher.headings), self._chosen)
            answers = self._answers(columns)
        samples = self._samples(columns, len(answers), places)
        order = np.argsort(samples, kind="stable")
        self._sorted_samples, self._sorted_answers = samples[order], answers[order]
        self._seconds = np.nan_to_num(columns["seconds"][order]) if "seconds" in columns else None

    def _chosen(self, names: list[str]) -> list[str]:
        own = self._matcher.columns(names, str(self._path))
        return own + [name for name in (*_SAMPLE_NAMES, "seconds") if name in names]

    def _answers(self, columns: dict[str, np.ndarray]) -> np.ndarray:
        names = self._matcher.columns(list(columns), str(self._path))
        with np.errstate(invalid="ignore"):
            return self._matcher.from_columns({name: columns[name] for name in names})

    def _from_parquet(self, table: pa.Table) -> tuple[dict[str, np.ndarray], np.ndarray]:
        headings = {column_name(heading)[0]: heading for heading in table.column_names}

        def floats(name: str) -> np.ndarray:
            return table[headings[name]].cast(pa.float64()).to_numpy() * column_name(headings[name])[1]

        if not (listed := self._matcher.from_lists(table, str(self._path))):
            columns = {name: floats(name) for name in self._chosen(list(headings))}
            return columns, self._answers(columns)
        # The layout of a dataset: a line for each sample, with lists of answers.
        columns = {name: floats(name) for name in (*_SAMPLE_NAMES, "seconds") if name in headings}
        columns["sample"] = self._samples(columns, len(table), None)
        counts, answers = listed
        return {name: np.repeat(column, counts) for name, column in columns.items()}, answers

    def _samples(self, columns: dict[str, np.ndarray], count: int, lines: np.ndarray | None) -> np.ndarray:
        total = self._dataset.plan.samples
        samples = next((columns[name] for name in _SAMPLE_NAMES if name in columns), None)
        if samples is None and count != total:
            cause = f"{count} lines for {total} samples; add a column `sample` that says which each line answers"
            raise InputError(str(self._path), cause)
        if samples is None:
            return np.arange(total)
        if (bad := np.flatnonzero(~((samples >= 0) & (samples < total) & (samples == np.round(samples))))).size:
            place = f"row {bad[0] + 1}" if lines is None else f"line {lines[bad[0]]}"
            cause = f"samples are numbered from 0 to {total - 1}, found {samples[bad[0]]:g}"
            raise InputError(f"{self._path}, {place}", cause)
        return samples.astype(int)

    def answers(self, sample: int) -> tuple[np.ndarray, float]:
        """The answers, and the time that they took (NaN if the file does not say)."""
        lines = slice(*np.searchsorted(self._sorted_samples, [sample, sample + 1]))
        return self._sorted_answers[lines], np.nan if self._seconds is None else self._seconds[lines].max(initial=0)
