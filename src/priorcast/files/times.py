"""A file's time column, read with --date-order and --timezone."""

from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import numpy as np
import pandas as pd

from priorcast.dates import parse_dates, spell_dates
from priorcast.errors import InputError
from priorcast.files.numbers import is_text
from priorcast.files.reading import Table


def read_times(
    table: Table,
    name: str,
    ids: pd.Series | None,
    date_order: str | None,
    zone: str | None,
    past: Table | None = None,
) -> pd.Series:
    """The column `name` as times. The history, `past`, may settle a future's day and month."""
    column = table.cells[name]
    if (blank := column.isna() | (column == "")).any():
        raise InputError(f"{table.name}, line {blank.idxmax()}: no time in column {name!r}.")
    if is_text(column) and column.str.fullmatch(r"-?\d{1,18}").all():
        column = column.astype("int64[pyarrow]").astype("int64")
    if column.dtype.kind in "iu" and spell_dates(column.to_numpy()):
        column = column.astype(str)
    if is_text(column):
        dayfirst = None if date_order is None else date_order == "dmy"
        evidence = None if past is None or name not in past.cells else past.cells[name]
        column = pd.Series(parse_dates(column, dayfirst, evidence), column.index, name=name)
    return column if zone is None else _in_zone(column, ids, zone, table.name)


def _in_zone(column: pd.Series, ids: pd.Series | None, name: str, file: str) -> pd.Series:
    try:
        zone = ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError) as error:
        raise InputError(f"--timezone {name} is not a zone such as Europe/Berlin.") from error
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
            f"{file}, line {line}: clocks in {name} skipped {column[line]}. "
            "If these times ignore summer time, leave out --timezone."
        )
    return local
