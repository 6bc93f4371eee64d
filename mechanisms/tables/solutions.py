"""One result's solutions as a table."""

from collections.abc import Sequence

import pyarrow as pa

import algebra
from mechanisms.tables.writing import beside


def solutions_table(solutions: Sequence[algebra.Solution], names: Sequence[str], as_text: bool) -> pa.Table:
    """A line for each. `as_text`, the numbers have all their digits; otherwise they are doubles."""
    values: dict[str, pa.Array] = {}
    for name in names:
        parts = [solution.text(name) for solution in solutions]
        for part, heading in enumerate([name, f"imag({name})"][: 2 - all(s.is_real for s in solutions)]):
            values[heading] = pa.array([own[part] for own in parts], pa.string())
    facts = {
        "solution": pa.array(range(len(solutions)), pa.int64()),
        "is_real": pa.array([solution.is_real for solution in solutions], pa.bool_()),
        "multiplicity": pa.array([solution.multiplicity for solution in solutions], pa.int64()),
        "radius": pa.array([float(solution.radius) for solution in solutions], pa.float64()),
    }
    numbers = pa.table({name: column if as_text else column.cast(pa.float64()) for name, column in values.items()})
    return beside(numbers, pa.table(facts), "value_")
