"""The useful part of an F4 run, as a program that runs modulo WIDTH other primes at once.

A replay checks every pivot and every cancellation, so in a lane that survives, its outputs belong to
the ideal. It skips the rows that reduced to zero, so it does not show that they form a Gröbner basis.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from algebra.bases.buffer import offsets, ranges
from algebra.bases.elimination import CANCELLED, END, REDUCERS, RESULT, SOURCE
from algebra.bases.matrix import COLUMNS, LENGTH, POLYNOMIAL, START
from algebra.modular import lanes
from algebra.modular.lanes import inverse, load, modulus_of, multiply_add, reduced, spread, store, zero_lanes
from algebra.modular.primes import Block
from algebra.runtime.compiling import kernel, subroutine
from algebra.runtime.job import Job

_WORK_BETWEEN_CHECKPOINTS = 25_000_000
_CACHED_TERMS = 16_000


class Step(NamedTuple):
    """One matrix and the operations on it, in the layout of `reduce_rows`."""

    rows: np.ndarray
    columns: np.ndarray
    operations: np.ndarray
    log: np.ndarray


@subroutine
def _replay(rows: Any, columns: Any, operations: Any, log: Any, values: Any, dense: Any, primes: Any) -> int:
    """Returns the lanes that did not follow the trace. `dense` is zero before and after."""
    modulus = modulus_of(primes)
    zero = spread(0.0)
    dropped = 0
    for operation in range(len(operations)):
        source, result = operations[operation, SOURCE], operations[operation, RESULT]
        for k in range(rows[source, LENGTH]):
            store(dense, columns[rows[source, COLUMNS] + k], load(values, rows[source, START] + k))
        pending = 0
        for position in range(operations[operation, REDUCERS], operations[operation, CANCELLED]):
            reducer = log[position]
            at, to = np.uint64(rows[reducer, START]), np.uint64(rows[reducer, COLUMNS])
            factor = zero - reduced(load(dense, columns[to]), modulus)
            store(dense, columns[to], zero)
            for k in range(np.uint64(1), np.uint64(rows[reducer, LENGTH])):
                target = columns[to + k]
                store(dense, target, multiply_add(factor, load(values, at + k), load(dense, target)))
            pending += 1
            if pending == lanes.DELAY:
                pending = 0
                for column in range(len(dense)):
                    store(dense, column, reduced(load(dense, column), modulus))
        for position in range(operations[operation, CANCELLED], operations[operation, END]):
            dropped |= lanes.ALL_LANES ^ zero_lanes(reduced(load(dense, log[position]), modulus))
            store(dense, log[position], zero)
        lead = reduced(load(dense, columns[rows[result, COLUMNS]]), modulus)
        dropped |= zero_lanes(lead)
        scale = lead if zero_lanes(lead - spread(1.0)) == lanes.ALL_LANES else inverse(lead, modulus)
        for k in range(rows[result, LENGTH]):
            column = columns[rows[result, COLUMNS] + k]
            value = reduced(reduced(load(dense, column), modulus) * scale, modulus)
            store(values, rows[result, START] + k, value)
            store(dense, column, zero)
    return dropped


@kernel
def _replay_blocks(
    rows: Any, columns: Any, operations: Any, log: Any, values: Any, dense: Any, primes: Any, dropped: Any
) -> None:
    for block in range(len(values)):
        dropped[block] |= _replay(rows, columns, operations, log, values[block], dense, primes)


@dataclass(frozen=True)
class Trace:
    steps: tuple[Step, ...]
    widths: tuple[int, ...]
    size: int
    outputs: np.ndarray
    work: int

    def replay(self, coefficients: np.ndarray, block: Block, job: Job) -> np.ndarray:
        """The coefficients of the outputs, one polynomial after another. Drops lanes from `block`."""
        values, dropped = self._run(coefficients[None], block, job)
        block.dropped |= int(dropped[0])
        return values[0, self.outputs]

    def dropped_lanes(self, coefficients: np.ndarray, block: Block, job: Job) -> np.ndarray:
        """For a stack of inputs, the lanes of each that do not follow the trace."""
        at_once = _CACHED_TERMS // self.size + 1
        starts = range(0, len(coefficients), at_once)
        return np.concatenate([self._run(coefficients[k : k + at_once], block, job)[1] for k in starts])

    def _run(self, coefficients: np.ndarray, block: Block, job: Job) -> tuple[np.ndarray, np.ndarray]:
        count = len(coefficients)
        values = lanes.empty_lanes(count * self.size, np.float32).reshape(count, self.size, lanes.WIDTH)
        values[:, : coefficients.shape[1]] = coefficients
        dense = lanes.empty_lanes(max(self.widths, default=0), np.float64)
        dense[:] = 0
        dropped = np.zeros(count, dtype=np.int64)
        for step, width in job.each(zip(self.steps, self.widths)):
            _replay_blocks(*step, values, dense[:width], block.primes, dropped)
        return values, dropped


def prune(steps: Sequence[Step], lengths: np.ndarray, inputs: int, outputs: Sequence[int], job: Job) -> Trace:
    """Keep what the `outputs` depend on. `lengths` has the number of terms of every polynomial."""
    needed = np.zeros(len(lengths), dtype=np.bool_)
    needed[:inputs] = needed[list(outputs)] = True
    kept = []
    for step in reversed(steps):
        used_rows = np.zeros(len(step.rows), dtype=np.bool_)
        polynomial_of = step.rows[:, POLYNOMIAL]
        chosen = []
        for operation in job.each(step.operations[::-1].tolist()):
            if needed[polynomial_of[operation[RESULT]]]:
                rows = ([operation[SOURCE], operation[RESULT]], step.log[operation[REDUCERS] : operation[CANCELLED]])
                for group in rows:
                    used_rows[group] = needed[polynomial_of[group]] = True
                chosen.append(operation)
        if chosen:
            kept.append(_compact(step, np.array(chosen[::-1]), used_rows))
    starts = offsets(lengths * needed)
    pieces, widths, total = [], [], 0
    for step in job.each(reversed(kept)):
        step.rows[:, START] = starts[step.rows[:, POLYNOMIAL]]
        reducers = step.log[ranges(step.operations[:, REDUCERS], _span(step.operations, REDUCERS, CANCELLED))]
        work = int(step.rows[reducers, LENGTH].sum())
        total += work
        for operations in np.array_split(step.operations, work // _WORK_BETWEEN_CHECKPOINTS + 1):
            pieces.append(step._replace(operations=operations))
            widths.append(int(step.columns.max()) + 1)
    positions = ranges(starts[list(outputs)], lengths[list(outputs)])
    return Trace(tuple(pieces), tuple(widths), int(lengths[needed].sum()), positions, total)


def _span(operations: np.ndarray, first: int, last: int) -> np.ndarray:
    return operations[:, last] - operations[:, first]


def _compact(step: Step, operations: np.ndarray, used_rows: np.ndarray) -> Step:
    """Renumber the rows and columns in use, so that the replay touches little memory."""
    rows = step.rows[used_rows]
    columns = step.columns[ranges(rows[:, COLUMNS], rows[:, LENGTH])]
    rows[:, COLUMNS] = offsets(rows[:, LENGTH])
    used_columns = np.zeros(columns.max() + 1, dtype=np.bool_)
    used_columns[columns] = True
    row_number, column_number = np.cumsum(used_rows) - 1, (np.cumsum(used_columns) - 1).astype(np.int32)
    log = step.log.copy()
    for first, last, number in (REDUCERS, CANCELLED, row_number), (CANCELLED, END, column_number):
        positions = ranges(operations[:, first], _span(operations, first, last))
        log[positions] = number[log[positions]]
    operations[:, [SOURCE, RESULT]] = row_number[operations[:, [SOURCE, RESULT]]]
    return Step(rows, column_number[columns], operations, log)
