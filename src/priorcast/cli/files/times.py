"""A file's time column, read with --date-order and --timezone."""

import re
import warnings
from dataclasses import replace
from zoneinfo import available_timezones

import numpy as np
import pandas as pd

from priorcast.cli.files.numbers import is_text
from priorcast.cli.files.reading import Source, folded
from priorcast.data.cycles import MONTH, QUARTER, YEAR, cadence_of
from priorcast.errors import InputError, quoted
from priorcast.frames import dates, time_parts
from priorcast.frames.frequency import as_dated, parsed_freq

SERIAL_ZERO = pd.Timestamp("1899-12-30")
SERIALS = (18_264, 73_051)  # 1950 to 2100
YEARS = (1800, 2200)
CALENDAR_NAMES = ("date", "datetime", "timestamp", "day", "week", "month", "quarter")
RESOLUTIONS = {YEAR: "years", QUARTER: "quarters", MONTH: "months"}


def with_one_time(source: Source, names: list[str]) -> tuple[Source, str]:
    """With the columns `names` joined into one. It keeps the name of a date, or is "date"."""
    if len(names) == 1:
        return source, names[0]
    cells = source.cells.drop(columns=names)
    is_part = time_parts.part_named(names[0]) or names[0].startswith("column ")
    name = names[0] if not is_part or "date" in cells.columns else "date"
    cells.insert(0, name, time_parts.joined_time(source.cells, names).array)
    return replace(source, cells=cells), name


def at_one_resolution(source: Source, name: str, freq: str | None) -> Source:
    """Where years, quarters and months share a column, the rows of `freq`, or else the finest."""
    column = source.cells[name]
    if not is_text(column) or _resolution(column.iloc[0]) is None:
        return source
    codes, spellings = pd.factorize(column, use_na_sentinel=False)
    steps = np.array([_resolution(cell) or np.nan for cell in map(str, spellings)])
    if np.isnan(steps).any() or not np.ptp(steps):
        return source
    wanted = steps.min() if freq is None else cadence_of(parsed_freq(freq)).step_seconds
    wanted = wanted if wanted in steps else steps.min()
    warnings.warn(
        f"{source.name}: column {name!r} mixes periods of several lengths, so only the "
        f"{RESOLUTIONS[wanted]} are read." + " --freq chooses others." * (freq is None),
        stacklevel=1,
    )
    return replace(source, cells=source.cells[steps[codes] == wanted])


def _resolution(cell: object) -> float | None:
    """The seconds in a period such as 2019, 2019 Q1 or 2019 JAN."""
    cell = str(cell)
    if re.fullmatch(time_parts.YEAR, cell):
        return YEAR
    if re.fullmatch(dates.QUARTER, cell, re.IGNORECASE):
        return QUARTER
    is_month = re.fullmatch(r"\d{4}\W?(?:M?\d\d?|\D+)|\D+\d{4}", cell) and dates.is_date(cell)
    return MONTH if is_month else None


def read_times(
    source: Source,
    name: str,
    ids: pd.Series | None,
    date_order: str | None,
    zone: str | None,
    past: pd.Series | None = None,
    freq: str | None = None,
) -> pd.Series:
    """The column `name` as times. Those of the history, `past`, settle how a future's are read."""
    if zone is not None and zone not in available_timezones():
        raise InputError(f"--timezone {zone} is not a zone such as Europe/Berlin.")
    column = source.cells[name]
    if (blank := column.isna() | (column == "")).any():
        raise InputError(f"{source.name}, line {blank.idxmax()}: no time in column {name!r}.")
    if past is not None and is_text(past) and is_text(column):
        numbered = _are_numbers(past) == _are_numbers(column)
        column = pd.concat([column, past.drop_duplicates()]) if numbered else column
    if is_text(column) and _are_numbers(column):
        column = _from_numbers(column.astype("float64[pyarrow]").astype(float), source.name, freq)
    elif column.dtype.kind in "iu" and past is None:
        column = _from_numbers(column, source.name, freq)
    if is_text(column):
        column = pd.Series(dates.parse_dates(column, date_order, zone), column.index, name=name)
    column = column.iloc[: len(source.cells)]
    return column if zone is None else _in_zone(column, ids, zone, source.name)


def _are_numbers(column: pd.Series) -> bool:
    number = r"-?\d{1,15}(?:\.\d+)?"
    if not (re.fullmatch(number, column.iloc[0]) and column.str.fullmatch(number).all()):
        return False
    dotted = (
        rf"{time_parts.YEAR}\.(?:0[1-9]|[1-4]\d|5[0-3])|\d\d?\.{time_parts.YEAR}"  # as in 2024.01
    )
    return not column.str.fullmatch(dotted).all()


def _from_numbers(column: pd.Series, file: str, freq: str | None) -> pd.Series:
    """Integer time, unless the numbers are dates like 20240131 or a spreadsheet's count of days."""
    whole = (column % 1 == 0).all()
    if whole and (times := as_dated(pd.Index(column.astype(np.int64)), freq)).dtype.kind == "M":
        return pd.Series(times, column.index)
    months = 12 * (column - 1970)
    if not whole and column.between(*YEARS).all() and (months - months.round()).abs().max() < 0.05:
        # R writes February as 2024.083.
        firsts = months.round().to_numpy(np.int64).astype("M8[M]").astype("M8[us]")
        return pd.Series(firsts, column.index, name=column.name)
    if column.between(*SERIALS).all() and (not whole or folded(column.name) in CALENDAR_NAMES):
        times = SERIAL_ZERO + pd.to_timedelta(np.rint(column * 86_400.0), unit="s")
        example = f"{column.iloc[0]:g} is {quoted(times.iloc[0])}"
        warnings.warn(
            f"{file}: read {column.name!r} as spreadsheet dates; {example}.", stacklevel=1
        )
        return times
    return column.astype(np.int64) if whole else column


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
