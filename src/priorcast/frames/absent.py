"""What a time with no row means: nothing sold, or nothing known."""

from dataclasses import replace
from typing import Any, Literal, cast

import numpy as np

from priorcast import limits
from priorcast.data.closures import closed_rows
from priorcast.data.cycles import HOUR
from priorcast.data.panel import Panel
from priorcast.errors import InputError, quoted
from priorcast.frames.alignment import ASK_FOR_RESAMPLE

Absent = Literal["zero", "missing"] | None

# A few outages are not how slow sales look, unless hardly anything lies between them.
FEWEST_GAPS, FEWEST_LONG_GAPS = 4, 2
# The share of absent steps from which each kind of values looks like sales without their zeros.
ABSENT_AMONG_SMALL_COUNTS, ABSENT_AMONG_ERRATIC, ABSENT_AMONG_ANY = 0.05, 0.25, 0.6
ERRATIC = 0.3  # the usual change from one value to the next, over the usual value
FEW = 0.05  # of the values: of zeros and refunds, too few to be all; of ones, enough for zeros


def checked_absent(absent: Any) -> Absent:
    if absent is not None and not (isinstance(absent, str) and absent in ("zero", "missing")):
        raise InputError(f"absent must be 'zero' or 'missing'; got {absent!r}.")
    return cast(Absent, absent)


def with_absent_rows(panel: Panel, rows: np.ndarray, absent: Absent, end: int | None) -> Panel:
    """`rows` are those that the user gave. Zeros run to the tick `end`, or else the last."""
    if absent == "missing" or (absent is None and len(rows) == len(panel.values)):
        return panel
    has_row = np.zeros(len(panel.values), bool)
    has_row[rows] = True
    if absent is None:
        _refuse_unsaid_zeros(panel, has_row)
        return panel
    added = _steps_to(panel, last_tick(panel) if end is None else end)
    return _with_zeros(panel.padded(added), np.insert(has_row, panel.offsets[1:].repeat(added), 0))


def last_tick(panel: Panel) -> int:
    return int(panel.ticks(np.zeros(1, int)).max())


def _steps_to(panel: Panel, end: int) -> np.ndarray:
    """The steps of each series after its last row and up to `end`."""
    steps = panel.grid.steps_between(panel.anchors, np.array([end]))
    added = steps - (panel.grid.advance(panel.anchors, steps) > end) - panel.origins
    most = limits.EMPTY_VALUES / (1 + len(panel.covariates))
    if added.sum() > max(most, limits.EMPTY_PER_FILLED * len(panel.values)):
        raise InputError(
            f"Zeros up to the last time, {quoted(panel.grid.to_times(np.array([end]))[0])}, would "
            f"add {added.sum():,} steps, past the limit of {most:,.0f}. Correct that time, or drop "
            "the series that ended long ago."
        )
    return np.asarray(added.clip(0))


def _with_zeros(panel: Panel, has_row: np.ndarray) -> Panel:
    """Zero at every open step with no row, and there the covariates of the row before.

    Were those left missing, a model would learn that a known price means a sale.
    """
    if has_row.all():
        return panel
    latest = np.maximum.accumulate(np.where(has_row, np.arange(len(has_row)), 0))
    values = np.where(has_row | closed_rows(panel), panel.values, 0.0)
    return replace(panel, values=values, past=panel.past[latest])


def _refuse_unsaid_zeros(panel: Panel, has_row: np.ndarray) -> None:
    """Stop at a series that may be sales with no row where nothing sold."""
    starts = panel.offsets[:-1]
    opens_gap = np.append(has_row[:-1] & ~has_row[1:], False)
    suspects = np.flatnonzero(np.add.reduceat(opens_gap, starts, dtype=int) >= FEWEST_LONG_GAPS)
    if not len(suspects):
        return
    opened = ~closed_rows(panel)
    for series in suspects.tolist():
        rows = panel.rows(series)
        present = has_row[rows][opened[rows]]
        if _looks_like_sales(panel.history(series), np.diff(np.flatnonzero(present)) - 1):
            raise InputError(
                f"Series {quoted(panel.ids[series])} has no row for {(~present).sum():,} of its "
                f"{len(present):,} steps of {panel.grid.name}, and its values look like sales "
                "without their zeros. Pass absent='zero' if no row means that nothing sold, or "
                "absent='missing' if those values are unknown (--absent on the command line)."
                + f" {ASK_FOR_RESAMPLE}"
                * (0 < panel.grid.cadence.step_seconds < HOUR)
            )


def _looks_like_sales(history: np.ndarray, gaps: np.ndarray) -> bool:
    """`gaps` are the open steps between each row and the next."""
    values = history[~np.isnan(history)]
    if np.count_nonzero(gaps) < FEWEST_LONG_GAPS or len(values) < 2 or (values <= 0).mean() > FEW:
        return False
    scattered = gaps.sum() - gaps.max()
    absent, sold = scattered / (scattered + len(gaps)), values[values > 0]
    if np.count_nonzero(gaps) < FEWEST_GAPS and absent <= ABSENT_AMONG_ANY:
        return False
    units = sold / sold.min()  # takings, or packs, are counts times a price
    are_counts = np.allclose(units, np.rint(units), rtol=0, atol=1e-6)
    if are_counts and (units == 1).mean() > FEW and (units.max() > 1 or sold[0] == 1):
        return bool(absent > ABSENT_AMONG_SMALL_COUNTS)
    change = np.abs(np.diff(values)).mean()
    if change > ERRATIC * sold.mean():
        return bool(absent > ABSENT_AMONG_ERRATIC)
    # A reading stays near the one before it. An order does not.
    return bool(absent > ABSENT_AMONG_ANY and change >= 0.9 * values.std())
