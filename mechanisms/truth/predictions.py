"""Reads answers that were computed elsewhere, from a table."""

from typing import Any

import numpy as np
import pyarrow as pa

from algebra import InputError
from mechanisms.tables.reading import Quantity, Reading, column_named, numeric_columns
from mechanisms.tables.sources import open_table
from mechanisms.truth.datasets import Dataset
from mechanisms.truth.matching import Matcher

_SAMPLE_NAMES = ("sample", "row")
# So many lines that number all samples in some order do not do that by chance.
_CONVINCING = 8


class Predictions:
    """A line for each answer, with its sample's number. If no column can be that, line k answers the k-th of the
    `wanted` samples, or of all."""

    def __init__(
        self,
        source: Any,
        dataset: Dataset,
        matcher: Matcher,
        wanted: np.ndarray | None,
        numbered_by: Any,
        **options: Any,
    ) -> None:
        table, self._total = open_table(source, "solver"), dataset.plan.samples
        self._table, names = table, [heading.name for heading in table.headings]
        if any(pa.types.is_nested(column.type) for column in table.first.columns) and (listed := self._listed(matcher)):
            (counts, answers), used, self.note = listed, list[int](), f"{table.name}: took its lists of answers"
        else:
            answers, used, self.note = self._in_columns(matcher, dataset.mechanism.units, options)
            counts = np.ones(len(answers), dtype=int)
        timed = [k for k, name in enumerate(names) if name == "seconds"][:1]
        samples = np.repeat(self._samples([*used, *timed], len(counts), wanted, numbered_by), counts)
        order = np.argsort(samples, kind="stable")
        self.samples, self._answers = samples[order], answers[order]
        self._seconds = np.nan_to_num(np.repeat(self._numbers(timed[0])[0], counts)[order]) if timed else None

    def _listed(self, matcher: Matcher) -> tuple[np.ndarray, np.ndarray] | None:
        """The layout of a dataset: a line for each sample, with lists of answers."""
        texts = [heading.text for heading in self._table.headings]
        whole = pa.concat_tables(pa.table(batch.columns, names=texts) for batch in self._table.batches())
        return matcher.from_lists(whole, self._table.name)

    def _in_columns(self, matcher: Matcher, units: Any, options: dict[str, Any]) -> tuple[np.ndarray, list[int], str]:
        table, names = self._table, [heading.name for heading in self._table.headings]
        if not any(names) and len(names) == len(matcher.plain_columns):
            names = list(matcher.plain_columns)
        chosen = matcher.columns(names, table.name)
        if repeated := [name for name in chosen if names.count(name) > 1]:
            raise InputError(table.name, f"two columns are named {repeated[0]}")
        reading = Reading(
            table, used := [*map(names.index, chosen)], [*map(matcher.quantity, chosen)], units, **options
        )
        with np.errstate(invalid="ignore"):
            return matcher.from_columns(dict(zip(chosen, reading.whole()[0].T))), used, str(reading).removesuffix(".")

    def _numbers(self, column: int) -> tuple[np.ndarray, np.ndarray]:
        rows, lines = Reading(self._table, [column], [Quantity("", "number")]).whole()
        return rows[:, 0], lines

    def _samples(self, used: list[int], count: int, wanted: np.ndarray | None, numbered_by: Any) -> np.ndarray:
        table, total = self._table, self._total
        in_order = np.arange(total) if wanted is None or count == total else wanted
        if numbered_by is None:
            column = self._sample_column(used, count)
        else:
            column = column_named(table, numbered_by, "sample_column")
        if column is None and count != len(in_order):
            cause = (
                f"{count} lines for {len(in_order)} samples; add a column `sample` that says which each line answers"
            )
            raise InputError(table.name, cause)
        if column is None:
            self.note += "; the lines answer the samples in order."
            return in_order
        samples, lines = self._numbers(column)
        if (bad := np.flatnonzero(~self._are_samples(samples))).size:
            cause = f"samples are numbered from 0 to {total - 1}, found {samples[bad[0]]:g} in {table.label(column)}"
            raise InputError(table.place(lines[bad[0]]), cause)
        self.note += f"; {table.label(column)} numbers the samples."
        return samples.astype(int)

    def _are_samples(self, values: np.ndarray, slack: int = 0) -> np.ndarray:
        return (values >= 0) & (values < self._total + slack) & (values == np.round(values))

    def _sample_column(self, used: list[int], count: int) -> int | None:
        """None only if no column says anything that the order of the lines does not."""
        table, headings = self._table, self._table.headings
        named = [k for name in _SAMPLE_NAMES for k, heading in enumerate(headings) if heading.name == name]
        named = named or [k for k, heading in enumerate(headings) if heading.is_counter and "sample" in heading.name]
        if len(named) > 1 and headings[named[0]].name == headings[named[1]].name:
            raise InputError(table.name, f"two columns are named {headings[named[0]].name}")
        if named:
            return named[0]
        likely, doubtful, numeric = dict[int, np.ndarray](), list[int](), numeric_columns(table)
        for k in (k for k in range(len(headings)) if k not in used):
            is_counter = (headings[k].is_counter and (bool(headings[k].text) or k in numeric)) or k in table.index
            values = self._whole_numbers(k) if k in numeric else None
            if values is None:
                doubtful += [k] * is_counter
            elif any(np.array_equal(values, first + np.arange(count)) for first in (0, 1)):
                continue
            elif is_counter or self._numbers_all(values):
                likely[k] = values
            elif self._are_samples(values, 1).all() and 2 * len(np.unique(values)) > min(count, self._total):
                doubtful.append(k)
        if len({values.tobytes() for values in likely.values()}) == 1:
            return min(likely)
        if rivals := " or ".join(map(table.label, likely or doubtful)):
            cause = f"{rivals} may number the samples; name the column that does `sample`, or give `sample_column`"
            raise InputError(table.name, cause)
        return None

    def _numbers_all(self, values: np.ndarray) -> bool:
        return self._total >= _CONVINCING and np.array_equal(np.sort(values), np.arange(self._total))

    def _whole_numbers(self, column: int) -> np.ndarray | None:
        try:
            values = self._numbers(column)[0]
        except InputError:
            return None
        return values if (np.nan_to_num(values) == np.round(np.nan_to_num(values))).all() else None

    def answers(self, sample: int) -> tuple[np.ndarray, float]:
        """The answers, and the time that they took (NaN if the table does not say)."""
        lines = slice(*np.searchsorted(self.samples, [sample, sample + 1]))
        return self._answers[lines], np.nan if self._seconds is None else self._seconds[lines].max(initial=0)
