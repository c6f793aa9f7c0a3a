"""A file's time column, read with --date-order and --timezone."""

import warnings
from zoneinfo import available_timezones

import numpy as np
import pandas as pd

from priorcast.cli.files.numbers import is_text
from priorcast.cli.files.reading import Source, folded
from priorcast.errors import InputError, quoted
from priorcast.frames.dates import parse_dates
from priorcast.frames.numbered_dates import numbered_dates

SERIAL_ZERO = pd.Timestamp("1899-12-30")
SERIALS = (18_264, 73_051)  # 1950 to 2100
CALENDAR_NAMES = ("date", "datetime", "timestamp", "day", "week", "month", "quarter")


def read_times(
    source: Source,
    name: str,
    ids: pd.Series | None,
    date_order: str | None,
    zone: str | None,
    past: Source | None = None,
) -> pd.Series:
    """The column `name` as times. The history, `past`, may settle a future's day and month."""
    if zone is not None and zone not in available_timezones():
        raise InputError(f"--timezone {zone} is not a zone such as Europe/Berlin.")
    column = source.cells[name]
    if (blank := column.isna() | (column == "")).any():
        raise InputError(f"{source.name}, line {blank.idxmax()}: no time in column {name!r}.")
    if is_text(column) and column.str.fullmatch(r"-?\d{1,15}(?:\.\d+)?").all():
        column = _from_numbers(column.astype("float64[pyarrow]").astype(float), source.name)
    elif column.dtype.kind in "iu":
        column = _from_numbers(column, source.name)
    if is_text(column):
        text = column
        if past is not None and is_text(past.cells[name]):
            text = pd.concat([column, past.cells[name].drop_duplicates()])
        dates = parse_dates(text, date_order, zone)[: len(column)]
        column = pd.Series(dates, column.index, name=name)
    return column if zone is None else _in_zone(column, ids, zone, source.name)


def _from_numbers(column: pd.Series, file: str) -> pd.Series:
    """Integer time, unless the numbers are dates like 20240131 or a spreadsheet's count of days."""
    whole = (column % 1 == 0).all()
    if column.between(*SERIALS).all() and (not whole or folded(column.name) in CALENDAR_NAMES):
        dates = SERIAL_ZERO + pd.to_timedelta(np.rint(column * 86_400.0), unit="s")
        example = f"{column.iloc[0]:g} is {quoted(dates.iloc[0])}"
        warnings.warn(
            f"{file}: read {column.name!r} as spreadsheet dates; {example}.", stacklevel=1
        )
        return dates
    if not whole:
        return column
    column = column.astype(np.int64)
    dates = numbered_dates(column.to_numpy(), column.name)
    return column if dates is None else pd.Series(dates, column.index)


def _in_zone(column: pd.Series, ids: pd.Series | None, zone: str, file: str) -> pd.Series:
    if column.dtype.kind != "M":
        raise InputError(f"--timezone needs times of day, but column {column.name!r} has none.")
    if column.dt.tz is not None:
        return column.dt.tz_convert(zone)
    if (column == column.dt.normalize()).all():  # a day is the same day in any zone
        return column
    # The hour that autumn repeats is in summer time where it comes first in time's direction.
    rows = pd.DataFrame({"time": column, "id": 0 if ids is None else ids})
    newest_first = np.mean(np.sign(np.diff(column.to_numpy()).astype(np.int64))) < 0
    summer = ~rows.duplicated(keep="last" if newest_first else "first").to_numpy()
    local = column.dt.tz_localize(zone, ambiguous=summer, nonexistent="NaT")
    if local.hasnans:
        line = local.isna().idxmax()
        raise InputError(
            f"{file}, line {line}: clocks in {zone} skipped {column[line]}. "
            "If these times ignore summer time, leave out --timezone."
        )
    return local
