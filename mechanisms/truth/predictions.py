"""Reads answers that were computed elsewhere, from a CSV or Parquet file."""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from algebra import InputError
from mechanisms.geometry.stacks import homogeneous
from mechanisms.truth.columns import column_name, csv_columns
from mechanisms.truth.datasets import Dataset, numbers_in
from mechanisms.truth.poses import pose_columns, poses_from_columns
from mechanisms.workspace.settings import COORDINATES

_SAMPLE_NAMES = ("sample", "row")
_KNOWN = (*_SAMPLE_NAMES, *COORDINATES, "phi", "r11", "r12", "qw", "qx")


class Predictions:
    """A line for each answer, with its `sample` number. Without that column, line k answers sample k."""

    def __init__(self, path: Path, dataset: Dataset) -> None:
        self._path, self._dataset = path, dataset
        if path.is_dir() or path.suffix.lower() in (".parquet", ".pq"):
            try:
                columns, poses = self._from_parquet(pq.read_table(path))
            except (pa.ArrowException, OSError) as error:
                raise InputError(str(path), f"no Parquet table of numbers: {str(error).splitlines()[0]}") from None
            places = None
        else:
            columns, places = csv_columns(path, _KNOWN, self._chosen)
            poses = self._poses(columns)
        samples = self._samples(columns, len(poses), places)
        order = np.argsort(samples, kind="stable")
        self._sorted_samples, self._sorted_poses = samples[order], poses[order]
        self._seconds = np.nan_to_num(columns["seconds"][order]) if "seconds" in columns else None

    def _chosen(self, names: list[str]) -> list[str]:
        pose = pose_columns(self._dataset.mechanism, names, str(self._path))
        return pose + [name for name in (*_SAMPLE_NAMES, "seconds") if name in names]

    def _poses(self, columns: dict[str, np.ndarray]) -> np.ndarray:
        names = pose_columns(self._dataset.mechanism, columns, str(self._path))
        with np.errstate(invalid="ignore"):
            return poses_from_columns({name: columns[name] for name in names})

    def _from_parquet(self, table: pa.Table) -> tuple[dict[str, np.ndarray], np.ndarray]:
        headings = {column_name(heading)[0]: heading for heading in table.column_names}

        def floats(name: str) -> np.ndarray:
            return table[headings[name]].cast(pa.float64()).to_numpy() * column_name(headings[name])[1]

        if not {"positions", "rotations"} <= headings.keys():
            columns = {name: floats(name) for name in self._chosen(list(headings))}
            return columns, self._poses(columns)
        # The layout of a dataset: a line for each sample, with lists of answers.
        columns = {name: floats(name) for name in (*_SAMPLE_NAMES, "seconds") if name in headings}
        columns["sample"] = self._samples(columns, len(table), None)
        counts = table[headings["positions"]].combine_chunks().value_lengths().fill_null(0).to_numpy()
        size = self._dataset.mechanism.motion.dimensions
        positions, rotations = (numbers_in(table[headings[name]]) for name in ("positions", "rotations"))
        if (positions.size, rotations.size) != (counts.sum() * size, counts.sum() * size**2):
            raise InputError(str(self._path), f"each answer needs {size} numbers and a {size} x {size} rotation")
        poses = homogeneous(positions.reshape(-1, size), rotations.reshape(-1, size, size))
        return {name: np.repeat(column, counts) for name, column in columns.items()}, poses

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
        """The poses, and the time that they took (NaN if the file does not say)."""
        lines = slice(*np.searchsorted(self._sorted_samples, [sample, sample + 1]))
        return self._sorted_poses[lines], np.nan if self._seconds is None else self._seconds[lines].max(initial=0)
