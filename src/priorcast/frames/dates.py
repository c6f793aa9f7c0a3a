"""Dates that arrive as text."""

import re
from collections.abc import Hashable
from datetime import date, timezone
from functools import lru_cache

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from priorcast.errors import InputError
from priorcast.frames.month_names import in_english
from priorcast.frames.numbered_dates import names_weeks, week_starts

ISO_DATE = r"\d{4}-\d\d-\d\d(?:[ T][\d:.]+)?"
MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(?![a-z])\.?"
WEEKDAY = r"(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? "
WEEK = r"(?:(?:[ck]?w|week|wk) ?)?\d\d?"
QUARTER = r"\d{4}[-/ ]?[QTK]0?\d|(?:[QTK]\d|\d[QT])[-/ ]?\d{4}"
# For dates whose month, if named, is an English abbreviation.
DATE = re.compile(
    rf"(?:{WEEKDAY})?"
    r"(?:\d{1,4}(?:-\d\d?-|/\d\d?/|\. ?\d\d?\. ?)(?:\d{4}|\d\d?)(?:\.?|,?[ T]\d.*)"
    rf"|(?:\d{{1,4}}(?:st|nd|rd|th|\.)?[-/ ]?)?{MONTH}[-/, ']*\d.*|\d{{4}}\.?[-/ ]?{MONTH}"
    rf"|\d{{4}}(?:[-/]|[-/ ]?[WMHS])\d\d?|{QUARTER}"
    rf"|(?:{WEEK}|(?:19|20)\d\d)[-/]\d{{4}}|[CK]?W ?\d\d? \d{{4}}|\d{{8}}T\d.*)",
    re.IGNORECASE,
)
MAY_NAME_A_MONTH = re.compile(r"(?=.*\d\d)(?=.*(?:[^\W\d_]{3}|[月월])).{5,60}")
DAY_AND_CLOCK = r"^(?P<day>.*?)(?:,?[ t]+(?P<clock>\d\d?:.*))?$"
CLOCK = (
    r"^(?P<hour>\d\d?):(?P<minute>[0-5]\d)(?::(?P<second>[0-5]\d(?:\.\d+)?))?"
    r" ?(?P<half>[ap]m)? ?(?P<offset>z|utc|[+-]\d\d(?::?\d\d)?)?$"
)
ROWS_AT_ONCE = 500_000
# These rewrite a day as fields with one space between, which FORMATS then read.
REWRITES = (
    (rf"^{WEEKDAY}|(?<=\d)(?:st|nd|rd|th)\b", ""),
    (MONTH, r" \1 "),
    (r"^(\d{4})(\d\d)(\d\d)?$", r"\1 \2 \3"),
    (r"^(\d{4})[-/ ]?m(\d+)$", r"\1 \2"),
    (r"^(?:[qtk](\d)|(\d)[qt])[-/ ]?(\d{4})$", r"\3q\1\2"),
    *((rf"^(\d{{4}})[-/ ]?[qtk]0?{k + 1}$", rf"\1 {3 * k + 1}") for k in range(4)),
    *((rf"^(\d{{4}})[-/ ]?[hs]{k + 1}$", rf"\1 {6 * k + 1}") for k in range(2)),
    (r"[-/., ']+", " "),
)
FORMATS = ["%Y %m %d", "%d %b %Y", "%b %d %Y", "%Y %b %d", "%d %b %y", "%b %d %y", "%Y %m", "%m %Y"]
FORMATS += ["%b %Y", "%Y %b", "%b %y", "%Y"]
ORDERS = {"dmy": ["%d %m %Y", "%d %m %y"], "mdy": ["%m %d %Y", "%m %d %y"], "ymd": ["%y %m %d"]}
YEARS_AHEAD = 10  # a two-digit year later than this lies in the last century
# Offsets that change with summer time are matched to one of these, to continue the local clock.
ZONES = [f"Europe/{city}" for city in ("London", "Berlin", "Athens")]
ZONES += [f"America/{city}" for city in ("New_York", "Chicago", "Denver", "Los_Angeles", "Halifax")]
ZONES += ["America/Santiago", "Australia/Sydney", "Australia/Adelaide", "Pacific/Auckland"]


@lru_cache(maxsize=4096)
def is_date(cell: str) -> bool:
    """Tells dates from numbers and words, without checking them."""
    if MAY_NAME_A_MONTH.fullmatch(cell):
        cell = in_english(cell)
    return bool(DATE.fullmatch(cell))


def parse_dates(column: pd.Series, order: str | None = None, zone: str | None = None) -> pd.Index:
    """Parse a column of text, never guessing at 01/02/2024. Times with offsets go to `zone`."""
    # A log has millions of distinct times, which stay in Arrow. Its days and clocks are few.
    codes, spellings = pd.factorize(column.astype("string[pyarrow]"))
    text = pd.Series(spellings).str.strip()
    return pd.Index(_parse_distinct(text, order, zone, column.name)[codes], name=column.name)


def _parse_distinct(
    text: pd.Series, order: str | None, zone: str | None, name: Hashable
) -> pd.DatetimeIndex:
    if text.str.fullmatch(ISO_DATE).all():
        first, *rest = (
            pd.DatetimeIndex(
                pd.to_datetime(block.astype(object), format="ISO8601", errors="coerce")
            )
            for block in (text[k : k + ROWS_AT_ONCE] for k in range(0, len(text), ROWS_AT_ONCE))
        )
        if not (clock := first.append(rest)).hasnans:
            return clock
    plain = pa.array(text.str.lower().str.replace(r"\s+", " ", regex=True))
    halves = pc.extract_regex(plain, DAY_AND_CLOCK)
    (day_codes, days), (codes, clocks) = (
        pd.factorize(pd.arrays.ArrowExtensionArray(pc.struct_field(halves, k))) for k in (0, 1)
    )
    parts = pd.Series(clocks, dtype=object).str.extract(CLOCK)
    hour, minute, second = (parts[k].astype(float).fillna(0) for k in ("hour", "minute", "second"))
    if (wrong := (hour > 24) | (parts["hour"].isna() & (np.asarray(clocks) != ""))).any():
        raise InputError(
            f"Column {name!r}: {text[wrong.to_numpy()[codes].argmax()]!r} is not a time."
        )
    hour = hour.where(parts["half"].isna(), hour % 12 + 12 * (parts["half"] == "pm"))
    microseconds = np.rint(1e6 * (3600 * hour + 60 * minute + second).to_numpy())
    clock = _days(pd.Series(days, dtype=object), order, name)[day_codes]
    clock += microseconds.astype("timedelta64[us]")[codes]
    if (bare := parts["offset"].isna().to_numpy()[codes]).all():
        return clock
    if bare.any():
        raise InputError(
            f"Column {name!r} has times with a UTC offset, such as {text[bare.argmin()]!r}, and "
            f"without, such as {text[bare.argmax()]!r}. Spell them one way."
        )
    written, offsets = pd.factorize(parts["offset"].replace("utc", "z").str.upper())
    return _with_offsets(clock, written[codes], offsets, zone, name)


def _days(text: pd.Series, order: str | None, name: Hashable) -> pd.DatetimeIndex:
    if (years := _split_years(text)) is not None:
        return years
    fields = text.map(in_english).astype(object)
    for pattern, replacement in REWRITES:
        fields = fields.str.replace(pattern, replacement, regex=True).str.strip()
    # Only with hyphens is 24-01-05 a usual way to put the year first.
    orders = [order] if order else ["dmy", "mdy"] + ["ymd"] * ("-" in text[0])
    plain = _read(fields, FORMATS, _weeks(text, name))
    readings = {order: _read(fields, ORDERS[order], plain) for order in orders}
    whole = {order: days for order, days in readings.items() if not np.isnat(days).any()}
    if not whole:
        best = min(readings, key=lambda order: np.isnat(readings[order]).sum())
        row = np.isnat(readings[best]).argmax()
        how = f" in the order {best}" if text[row].replace("/", "").isdigit() else ""
        raise InputError(f"Column {name!r}: {text[row]!r} is not a date{how}.")
    first, *others = (pd.DatetimeIndex(days) for days in whole.values())
    for other in others:
        if not other.equals(first):
            row = (other != first).argmax()
            raise InputError(
                f"Column {name!r}: day and month are ambiguous; {text[row]!r} could be "
                f"{first[row]:%d %B %Y} or {other[row]:%d %B %Y}. Pass --date-order "
                f"{' or '.join(whole)} or, in Python, convert the column with pandas.to_datetime."
            )
    return first


def _split_years(text: pd.Series) -> pd.DatetimeIndex | None:
    """Years such as 2019/20, each as 1 January of the first."""
    first, second = text.str.extract(r"^(\d{4})[-/](\d\d|\d{4})$").astype(float).to_numpy().T
    if len(text) < 2 or not ((second - first) % 100 == 1).all():
        return None
    return pd.DatetimeIndex((first.astype(int) - 1970).astype("M8[Y]").astype("M8[us]"))


def _weeks(text: pd.Series, name: Hashable) -> np.ndarray:
    """The first day of each week such as 2024-W05 or KW 5/2024, and NaT for anything else.

    2024-05 is a week under a name that says so, or among many that no month could be.
    """
    turned = text.str.replace(rf"^({WEEK})[-/. ]+(\d{{4}})$", r"\2-\1", regex=True)
    found = turned.str.extract(rf"^(\d{{4}})(?:[-/. ]+|(?=\D))({WEEK})$")
    written = found[1].where(found[1].notna(), "").astype(str)
    years, weeks = found[0].astype(float), written.str.extract(r"(\d+)")[0].astype(float)
    marked = written.str.contains("w")
    meant = marked | names_weeks(name) | (weeks[weeks > 12].nunique() > 1)
    rows = (meant & weeks.between(1, 53)).to_numpy(bool)
    days = np.full(len(text), "NaT", "datetime64[us]")
    days[rows] = week_starts(years[rows].to_numpy(int), weeks[rows].to_numpy(int))
    return days


def _read(fields: pd.Series, formats: list[str], known: np.ndarray) -> np.ndarray:
    """`known`, with its gaps filled by the first of `formats` that fits each."""
    days = known.copy()
    for spelling in formats:
        if (unread := np.isnat(days)).any():
            read = pd.to_datetime(fields[unread], format=spelling, errors="coerce")
            if "%y" in spelling:
                late = read.dt.year > date.today().year + YEARS_AHEAD
                read = read.mask(late, read - pd.DateOffset(years=100))
            days[unread] = read.to_numpy("datetime64[us]")
    return days


def _with_offsets(
    clock: pd.DatetimeIndex, codes: np.ndarray, offsets: pd.Index, zone: str | None, name: Hashable
) -> pd.DatetimeIndex:
    try:
        shifts = pd.TimedeltaIndex(
            [pd.Timestamp(f"2000-01-01 00:00{o}").utcoffset() for o in offsets]
        )
    except ValueError as error:
        raise InputError(f"Column {name!r} has an impossible UTC offset: {error}") from error
    instants = (clock - shifts[codes]).tz_localize("UTC")
    if zone is not None or shifts.nunique() == 1:
        return instants.tz_convert(zone or timezone(shifts[0].to_pytimedelta()))
    for candidate in ZONES:
        if (instants.tz_convert(candidate).tz_localize(None) == clock).all():
            return instants.tz_convert(candidate)
    raise InputError(
        f"Column {name!r} mixes the UTC offsets {offsets[0]} and {offsets[1]}. Name the zone with "
        "--timezone or, in Python, convert the column with pandas.to_datetime and tz_convert."
    )
