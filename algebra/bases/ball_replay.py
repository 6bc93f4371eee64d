"""A trace in ball arithmetic, for constants that no small number field holds.

What cancelled modulo the prime is exactly zero for the true constants too, since the prime field keeps their
identities. That each pivot is not zero is proved here, so the outputs are enclosures of the true ones.
"""

from collections.abc import Sequence

import numpy as np

from algebra.bases.elimination import CANCELLED, END, REDUCERS, RESULT, SOURCE
from algebra.bases.matrix import COLUMNS, LENGTH, START
from algebra.bases.trace import Trace
from algebra.errors import CheckFailed, NeedsPrecision
from algebra.runtime.job import Job
from algebra.runtime.precision import Ball


def replay_in_balls(trace: Trace, coefficients: Sequence[Ball], job: Job) -> np.ndarray:
    """At the current precision. Raises NeedsPrecision if a pivot may be zero."""
    values = np.zeros(trace.size, dtype=object)
    values[: len(coefficients)] = coefficients
    zero = 0 * coefficients[0].mid()
    for step, width in zip(trace.steps, trace.widths):
        rows = [
            (slice(start, start + length), step.columns[first : first + length])
            for start, first, length in step.rows[:, [START, COLUMNS, LENGTH]].tolist()
        ]
        for operation in job.each(step.operations.tolist()):
            dense = np.full(width, zero, dtype=object)
            places, columns = rows[operation[SOURCE]]
            dense[columns] = values[places]
            for reducer in step.log[operation[REDUCERS] : operation[CANCELLED]].tolist():
                places, columns = rows[reducer]
                dense[columns[1:]] -= values[places][1:] * dense[columns[:1]]
            if not all(entry.contains(0) for entry in dense[step.log[operation[CANCELLED] : operation[END]]]):
                raise CheckFailed("a term cancelled modulo the prime by chance")
            places, columns = rows[operation[RESULT]]
            if dense[columns[0]].contains(0):
                raise NeedsPrecision
            values[places] = dense[columns] / dense[columns[:1]]
            values[places.start] = zero + 1
    return values[trace.outputs]
