"""A solver's grade: what became of each true mode and each answer, and the figures drawn from that."""

import itertools
from dataclasses import dataclass
from typing import Any

import numpy as np
from tabulate import tabulate

lazy from mechanisms.plots.scores import scores_figure

BANDS = (0, 1e-4, 1e-3, 1e-2, 0.1, np.inf)
ROWS = np.dtype([("sample", "i8"), ("failed", "?"), ("seconds", "f8"), ("distance", "f8"), ("complete", "?")])
MODES = np.dtype(
    [("sample", "i8"), ("mode", "i4"), ("distance", "f8"), ("within_limits", "?"), ("planted", "?"), ("found", "?")]
)
# `mode` is the nearest true one, or -1 if the sample has none; `distance` and the errors refer to it.
ANSWERS = np.dtype(
    [
        *[("sample", "i8"), ("mode", "i4"), ("distance", "f8"), ("position_error", "f8"), ("rotation_error", "f8")],
        *[("spurious", "?"), ("has_planted", "?"), ("other_mode", "?"), ("ambiguous", "?")],
    ]
)


def _share(flags: np.ndarray) -> float | None:
    return float(flags.mean()) if flags.size else None


def _spread(values: np.ndarray) -> dict[str, float] | None:
    values = values[np.isfinite(values)]
    if not values.size:
        return None
    statistics = np.median(values), values.mean(), np.percentile(values, 95), values.max()
    return dict(zip(("median", "mean", "p95", "max"), map(float, statistics)))


@dataclass(frozen=True, repr=False, eq=False)
class Figures:
    """`rows`, `modes` and `answers` are structured arrays, ready for pandas. A share of nothing is None."""

    rows: np.ndarray
    modes: np.ndarray
    answers: np.ndarray

    @property
    def mode_recall(self) -> float | None:
        """The share of true real modes that were found."""
        return _share(self.modes["found"])

    @property
    def recall_within_limits(self) -> float | None:
        return _share(self.modes["found"][self.modes["within_limits"]])

    @property
    def planted_recall(self) -> float | None:
        return _share(self.modes["found"][self.modes["planted"]])

    @property
    def complete_share(self) -> float | None:
        """The share of samples in which every real mode was found."""
        return _share(self.rows["complete"])

    @property
    def spurious_share(self) -> float | None:
        """The share of answers that are no mode at all."""
        return _share(self.answers["spurious"])

    @property
    def ambiguous_share(self) -> float | None:
        """The share of answers whose points fit several modes of a linkage, and so find none."""
        return _share(self.answers["ambiguous"])

    @property
    def other_mode_share(self) -> float | None:
        """Of the answers for samples with a planted mode, the share that are another true mode."""
        return _share(self.answers["other_mode"][self.answers["has_planted"]])

    @property
    def failure_share(self) -> float | None:
        """The share of samples on which the solver raised an exception or returned NaN."""
        return _share(self.rows["failed"])

    @property
    def position_error(self) -> dict[str, float] | None:
        """From each answer to the nearest true mode."""
        return _spread(self.answers["position_error"])

    @property
    def rotation_error(self) -> dict[str, float] | None:
        """Likewise, in radians."""
        return _spread(self.answers["rotation_error"])

    @property
    def seconds_per_sample(self) -> dict[str, float] | None:
        return _spread(self.rows["seconds"])

    @property
    def seconds(self) -> float | None:
        return float(np.nansum(self.rows["seconds"])) if self.seconds_per_sample else None

    @property
    def missed(self) -> np.ndarray:
        """The entries of `modes` that were not found."""
        return self.modes[~self.modes["found"]]

    def as_json(self) -> dict[str, Any]:
        counts = {"n_samples": len(self.rows), "n_modes": len(self.modes), "n_answers": len(self.answers)}
        counts |= {"n_found": int(self.modes["found"].sum()), "n_failures": int(self.rows["failed"].sum())}
        names = (*_SHARES, "position_error", "rotation_error", "seconds", "seconds_per_sample")
        return counts | {name: getattr(self, name) for name in names}


_SHARES = {
    "mode_recall": "true real modes found",
    "recall_within_limits": "of those within the limits",
    "planted_recall": "of the planted ones",
    "complete_share": "samples with every mode found",
    "spurious_share": "answers that are no mode",
    "ambiguous_share": "answers whose points fit several modes",
    "other_mode_share": "answers on a mode other than the planted one",
    "failure_share": "samples on which the solver failed",
}


@dataclass(frozen=True, repr=False, eq=False)
class Score(Figures):
    """`skipped` counts the samples without a finite truth. `setup_seconds` went into training and the like.

    `length_tolerance` is the `tolerance` as a length.
    """

    solver: str
    tolerance: float
    skipped: int
    setup_seconds: float
    first_failure: str | None
    length_tolerance: float
    notes: tuple[str, ...]

    @property
    def criterion(self) -> str:
        reach = f"{self.tolerance:g} rad and {self.length_tolerance:.3g} units of length"
        return f"tolerance {self.tolerance:g}: a mode is found within {reach}"

    @property
    def by_singularity_distance(self) -> dict[tuple[float, float], Figures]:
        """A mode counts by its own distance, an answer by its nearest mode's, and a sample by its planted mode's
        or else its least."""
        tables = self.rows, self.modes, self.answers
        return {
            (low, high): Figures(*(table[(low <= table["distance"]) & (table["distance"] < high)] for table in tables))
            for low, high in itertools.pairwise(BANDS)
        }

    def __getitem__(self, key: str) -> Any:
        return self.as_json()[key]

    def as_json(self) -> dict[str, Any]:
        bands = [
            {"from": low, "to": high if np.isfinite(high) else None, **figures.as_json()}
            for (low, high), figures in self.by_singularity_distance.items()
        ]
        names = "solver", "tolerance", "length_tolerance", "skipped", "setup_seconds", "first_failure", "notes"
        own = {key: getattr(self, key) for key in names}
        return {"format": 1, **own, **super().as_json(), "by_singularity_distance": bands}

    @staticmethod
    def band_name(low: float, high: float) -> str:
        return f"below {high:g}" if not low else f"{low:g} to {high:g}" if np.isfinite(high) else f"from {low:g}"

    def plot(self, *others: Score) -> Any:
        """A matplotlib figure of this grade, beside any others."""
        return scores_figure([self, *others])

    def __repr__(self) -> str:
        head = f"{self.solver}: {len(self.rows)} samples, {len(self.modes)} real modes, {len(self.answers)} answers"
        shares = [(name, getattr(self, name), meaning) for name, meaning in _SHARES.items()]
        shares = [row for row in shares if row[1] or row[0] != "ambiguous_share"]
        lines = [
            head,
            self.criterion,
            tabulate([row for row in shares if row[1] is not None], tablefmt="plain", floatfmt=".4f"),
        ]
        for name in "position_error", "rotation_error", "seconds_per_sample":
            if spread := getattr(self, name):
                lines.append(f"{name:22}median {spread['median']:.2g}, largest {spread['max']:.2g}")
        bands = [
            (self.band_name(*band), len(f.modes), f.mode_recall, f.spurious_share, f.other_mode_share, *_medians(f))
            for band, f in self.by_singularity_distance.items()
            if len(f.modes)
        ]
        headers = "to singularity", "modes", "recall", "spurious", "other mode", "position", "rotation"
        formats = "", "", ".4f", ".4f", ".4f", ".2g", ".2g"
        lines += ["", tabulate(bands, headers, floatfmt=formats, missingval="-")] if bands else []
        lines += [f"{self.skipped} samples have no finite list of modes and were left out."] if self.skipped else []
        return "\n".join(
            [*lines, *self.notes] + ([f"First failure: {self.first_failure}"] if self.first_failure else [])
        )


def _medians(figures: Figures) -> list[float | None]:
    return [spread["median"] if spread else None for spread in (figures.position_error, figures.rotation_error)]
