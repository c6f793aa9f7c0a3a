"""Reading evidence from outside: lift tests in two layouts, and ranges for a ROAS."""

from collections.abc import Hashable, Mapping, Sequence
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from priorcast.data.panel import Panel
from priorcast.data.timegrid import DAY_TICKS
from priorcast.errors import InputError, quoted
from priorcast.frames.kinds import Frame, to_pandas
from priorcast.frames.times import as_ticks
from priorcast.media.brands import Brand
from priorcast.media.history import Experiment

DATED = ("start", "end", "spend_change", "lift", "se")
STEADY = ("x", "delta_x", "delta_y", "sigma")  # PyMC-Marketing's
MOST_TESTS = 1000  # of one series
NEAR_ZERO = 0.03  # of a range's upper end; a range from 0 starts there

Ranges = Mapping[Hashable, tuple[float, float]]


def with_experiments(brands: list[Brand], panel: Panel, experiments: Frame) -> list[Brand]:
    table = to_pandas(experiments, "experiments")
    if len(table) == 0:
        return brands
    layout = max((DATED, STEADY), key=lambda names: table.columns.isin(names).sum())
    if lacking := [name for name in ("channel", *layout) if name not in table.columns]:
        raise InputError(
            f"experiments has no column {lacking[0]!r}. It needs channel and either "
            f"{', '.join(DATED)} or, as in PyMC-Marketing, {', '.join(STEADY)}."
        )
    change, lift, error = (_numbers(table, name) for name in layout[-3:])
    share = _numbers(table, "share", 1.0)
    level = _numbers(table, "x") if layout is STEADY else np.full(len(table), np.nan)
    _refuse(table, change == 0, f"has a {layout[-3]} of 0, so it tests nothing")
    _refuse(table, error <= 0, f"needs {layout[-1]} above 0")
    _refuse(table, (share <= 0) | (share > 1), "needs a share above 0 and at most 1")
    below_zero = (level < 0) | (level + change < -1e-3 * level)
    _refuse(table, below_zero, "has negative spend in x, or in x + delta_x")
    ticks = [as_ticks(table[name], panel) for name in DATED[:2] if layout is DATED]

    found: list[list[Experiment]] = [[] for _ in brands]
    for row, (series, name) in enumerate(zip(_owners(table, panel), table["channel"], strict=True)):
        brand = brands[series]
        if name not in brand.channels:
            raise _fault(
                table, row, f"is on an unknown channel; those with spend are {brand.channels}"
            )
        span = (0.0, 0.0)
        if ticks:
            if ticks[1][row] < ticks[0][row]:
                raise _fault(table, row, "ends before it starts")
            span = _span(panel, series, brand, ticks[0][row], ticks[1][row])
            if not span[1] > span[0]:
                ends = panel.times(series, np.array([1 - panel.lengths[series], 0]))
                raise _fault(
                    table, row, f"lies outside the data, {quoted(ends[0])} to {quoted(ends[1])}"
                )
        rows = 1 if ticks else brand.weeks.rows_a_week  # the other layout's figures are by the row
        numbers = *(rows * x[row] for x in (change, lift, error)), share[row], rows * level[row]
        found[series].append(Experiment(brand.channels.index(name), *span, *numbers))
        if len(found[series]) > MOST_TESTS:
            raise _fault(table, row, f"is past the limit of {MOST_TESTS:,} tests for one series")
    pairs = zip(brands, found, strict=True)
    return [
        one._replace(history=one.history._replace(experiments=tuple(own))) for one, own in pairs
    ]


def _span(panel: Panel, series: int, brand: Brand, start: int, end: int) -> tuple[float, float]:
    """In weeks since the first; empty if the test is not all within the data."""
    weeks = brand.weeks
    rows = panel.grid.advance(panel.anchors[series], panel.origins[series] + np.array([0, -1]))
    step = DAY_TICKS if weeks.length > 1 and panel.grid.dtype.kind == "M" else rows[0] - rows[1]
    first, last = (np.array([start, end]) - rows[0]) / step + weeks.slots[-1]
    if np.ceil(first) < weeks.slots[0] or np.floor(last) > weeks.slots[-1]:
        return 0.0, 0.0
    # A week counts if its date is within the test, whether dates mark weeks' starts or ends.
    first = max(min(np.ceil(first), np.floor(last)), 0)
    return first / weeks.length, (max(np.floor(last), first) + 1) / weeks.length


def _owners(table: pd.DataFrame, panel: Panel) -> np.ndarray:
    if (column := panel.columns.id) not in table.columns:
        if len(panel) > 1:
            raise InputError(f"experiments needs the column {column!r}, to say whose each test is.")
        return np.zeros(len(table), int)
    owners = panel.ids.get_indexer(table[column])
    _refuse(table, owners < 0, f"has a {column} that the data lacks")
    return np.asarray(owners)


def _numbers(table: pd.DataFrame, name: str, default: float = np.nan) -> np.ndarray:
    if name not in table.columns:
        return np.full(len(table), default)
    given = table[name].astype(object).where(table[name].notna(), default)
    numbers = pd.to_numeric(given, errors="coerce").to_numpy(float)
    _refuse(table, ~np.isfinite(numbers), f"has no number in {name!r}")
    return np.asarray(numbers)


def _refuse(table: pd.DataFrame, wrong: np.ndarray, fault: str) -> None:
    if wrong.any():
        raise _fault(table, int(wrong.argmax()), fault)


def _fault(table: pd.DataFrame, row: int, fault: str) -> InputError:
    test = table.iloc[row]
    when = "".join(f", {name} {quoted(test[name])}" for name in DATED[:2] if name in test)
    return InputError(f"Test {row + 1} in experiments ({quoted(test['channel'])}{when}) {fault}.")


def with_ranges(brands: list[Brand], panel: Panel, ranges: Ranges) -> list[Brand]:
    given = by_channel("roas_ranges", ranges, brands, panel)
    for key, (low, high) in ranges.items():
        if low is None or high is None or not 0 <= low < high < np.inf:
            raise InputError(f"roas_ranges[{key!r}] needs 0 <= low < high; got {(low, high)}.")
    changed = []
    for brand, own in zip(brands, given, strict=True):
        ends = np.array([own.get(name, (np.nan, np.nan)) for name in brand.channels], float)
        ends[:, 0] = np.maximum(ends[:, 0], NEAR_ZERO * ends[:, 1])
        changed.append(brand._replace(history=brand.history._replace(ranges=ends)))
    return changed


def by_channel(
    label: str, pairs: Any, brands: Sequence[Brand], panel: Panel
) -> list[dict[Hashable, Any]]:
    """Each series' (low, high) pairs. A key is a channel, for every series, or (id, channel)."""
    if not isinstance(pairs, Mapping):
        raise InputError(f"{label} must map channels to (low, high); got {pairs!r}.")
    found: list[dict[Hashable, Any]] = [{} for _ in brands]
    for key, pair in sorted(pairs.items(), key=lambda item: isinstance(item[0], tuple)):
        is_pair = isinstance(pair, tuple | list | np.ndarray) and len(pair) == 2
        if not is_pair or not all(end is None or isinstance(end, Real) for end in pair):
            raise InputError(f"{label}[{key!r}] must be (low, high); got {pair!r}.")
        owners, name = list(range(len(brands))), key
        if isinstance(key, tuple) and len(key) == 2:
            owners, name = np.flatnonzero(panel.ids == key[0]).tolist(), key[1]
        if not (using := [series for series in owners if name in brands[series].channels]):
            raise InputError(f"{label} names {key!r}, which is not a channel with spend.")
        for series in using:
            found[series][name] = pair
    return found
