"""Solves rows of inputs in chunks."""

from typing import TYPE_CHECKING, Any

import numpy as np

from mechanisms.bulk.exact import exact_row
from mechanisms.bulk.results import Bulk

if TYPE_CHECKING:
    from mechanisms.mechanism import Mechanism


def solve_many(mechanism: "Mechanism", inputs: Any, **options: Any) -> Bulk:
    return Bulk.joined([exact_row(mechanism, row) for row in np.asarray(inputs, dtype=float)])
