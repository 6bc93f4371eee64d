"""A table whose rows the machine cannot take was most likely misread. These checks say how."""

import math
from collections.abc import Sequence

import numpy as np

from algebra import InputError
from mechanisms.geometry.stacks import overshoot
from mechanisms.tables.reading import Quantity, Reading

# Encoders are noisy, and a log may rest at the end of the stroke.
_MARGIN = 0.01
_FACTORS = {
    1000: "a unit 1000 times the mechanism's (m for mm), or points or commas that separate thousands",
    1e-3: "a unit a thousandth of the mechanism's (mm for m, or µm for mm)",
    10: "a unit 10 times the mechanism's (cm for mm)",
    0.1: "a unit a tenth of the mechanism's (mm for cm)",
    100: "a unit 100 times the mechanism's (m for cm)",
    0.01: "a unit a hundredth of the mechanism's (cm for m)",
    25.4: "inches, for a mechanism in mm",
    1 / 25.4: "mm, for a mechanism in inches",
}


def within_strokes(rows: np.ndarray, quantities: Sequence[Quantity]) -> np.ndarray:
    """For each cell. An angle may be written a turn higher or lower, but not many turns."""
    inside = np.ones(rows.shape, dtype=bool)
    for column, quantity in enumerate(quantities):
        if quantity.stroke:
            values, (low, high) = rows[:, column], quantity.stroke
            is_angle, margin = quantity.kind == "angle", _MARGIN * (high - low)
            is_plain = (
                not is_angle or high - low > 0.99 * math.tau or np.abs(values) <= max(math.tau, high, -low) + margin
            )
            inside[:, column] = (overshoot(values, (low, high), is_angle) <= margin) & is_plain
    return inside


def check_strokes(reading: Reading) -> None:
    """Reads the whole table, so a bad cell is found before any work is done."""
    table, quantities, total, outside, example = reading.table, reading.quantities, 0, 0, None
    reading.count = 0
    for batch in table.batches():
        rows = reading.rows(batch)
        reading.count += len(rows)
        is_whole = np.isfinite(rows).all(axis=1)
        is_outside = is_whole & ~within_strokes(rows, quantities).all(axis=1)
        total, outside = total + int(is_whole.sum()), outside + int(is_outside.sum())
        if example is None or 2 * len(example[0]) < is_outside.sum():
            example = (rows[is_outside], batch.lines[is_outside]) if is_outside.any() else None
        for row, k in np.argwhere((rows < 0) & [quantity.kind == "leg" for quantity in quantities])[:1]:
            if 2 * outside <= total:
                place = table.place(batch.lines[row], reading.columns[k])
                raise InputError(place, f"a length cannot be negative, found {rows[row, k]:g}")
    if reading.count and not total:
        label = table.label(reading.columns[int(np.isnan(rows).sum(axis=0).argmax())])
        raise InputError(table.name, f"no row has all the inputs: {label} has gaps")
    if example is not None and 2 * outside > total:
        rows, lines = example
        k = int(within_strokes(rows[:1], quantities)[0].argmin())
        low, high = quantities[k].stroke or (0, 0)
        found = f"{table.noun} {lines[0]} has {rows[0, k]:g} for {table.label(reading.columns[k])}"
        facts = f"{outside} of {total} rows lie outside the stroke: {found}, whose stroke is {low:g} to {high:g}"
        remedy = "To go on as it is, give --no-check, or check=False"
        raise InputError(table.name, f"{facts}. {_likely_cause(reading, rows)}. {remedy}")


def _likely_cause(reading: Reading, rows: np.ndarray) -> str:
    quantities = reading.quantities
    is_angle = np.array([quantity.kind == "angle" for quantity in quantities])
    low, high = np.array([quantity.stroke or (0, 0) for quantity in quantities]).T

    def would_fit(changed: np.ndarray) -> bool:
        return bool(within_strokes(changed, quantities).all(axis=1).mean() > 0.5)

    misfits = np.flatnonzero(within_strokes(rows, quantities).mean(axis=0) < 0.5)
    if is_angle[misfits].any() and "deg" not in reading.units and would_fit(np.where(is_angle, np.radians(rows), rows)):
        return "The angles seem to be in degrees: give --degrees, or write deg in their headings"
    if len(misfits) == 1 and len(quantities) > 2:
        label = reading.table.label(reading.columns[misfits[0]])
        return f"Only {label} does not fit, so it may be no input: name the inputs with --columns"
    for factor, cause in _FACTORS.items():
        if would_fit(np.where(is_angle, rows, factor * rows)):
            return f"The likely cause is {cause}"
    for origin, name in (low, "lower end"), ((low + high) / 2, "middle"):
        if would_fit(rows + origin):
            return f"The values seem to be measured from the stroke's {name}; the inputs are the joints' whole values"
    return "The columns may be others than the inputs (see --columns), or the table another machine's"


def looks_like_degrees(reading: Reading) -> None:
    """Without a stroke to tell: bare angles of several turns, in steps too coarse for a log in radians."""
    rows = reading.rows(reading.table.first)
    is_bare = [q.kind == "angle" and not unit for q, unit in zip(reading.quantities, reading.units)]
    is_free = [not q.stroke or q.stroke[1] - q.stroke[0] > 0.99 * math.tau for q in reading.quantities]
    angles = rows[np.isfinite(rows).all(axis=1)][:, np.logical_and(is_bare, is_free)]
    if not angles.size or (np.abs(angles) > math.tau).mean() < 0.5 or np.abs(angles).max() > 720:
        return
    steps = np.abs(np.diff(angles, axis=0)).max(axis=1)
    starts_far = np.abs(angles[0]).max() > 3 * math.pi
    if starts_far or (len(steps) and np.median(steps) >= 0.5):
        cause = f"its angles reach {np.abs(angles).max():g}, which looks like degrees; give --degrees or --radians"
        raise InputError(reading.table.name, f"{cause}, or write the unit in the headings")
