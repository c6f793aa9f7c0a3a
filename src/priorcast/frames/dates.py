"""Dates that arrive as text."""

from collections.abc import Hashable
from datetime import date, timezone

import numpy as np
import pandas as pd

from priorcast.errors import InputError

ISO_DATE = r"\d{4}-\d\d-\d\d(?:[ T][\d:.]+)?"
MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
WEEKDAY = r"(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? "
# Tells dates from numbers and words, without checking them. For use with any letter case.
DATE_LIKE = (
    rf"(?:{WEEKDAY})?"
    r"(?:\d{1,4}(?:-\d\d?-|/\d\d?/|\. ?\d\d?\. ?)(?:\d{4}|\d\d?)(?:\.?|,?[ T]\d.*)"
    rf"|(?:\d{{1,4}}(?:st|nd|rd|th|\.)?[-/ ]?)?{MONTH}[-/, ']*\d.*|\d{{4}}[-/ ]{MONTH}"
    r"|\d{4}(?:[-/]|[-/ ]?[QWM])\d\d?|(?:Q\d[-/ ]?|\d\d?[-/])\d{4}|\d{8}T\d.*)"
)
PARTS = (
    r"^(?P<day>.*?)(?:,?[ t]+(?P<hour>\d\d?):(?P<minute>[0-5]\d)(?::(?P<second>[0-5]\d(?:\.\d+)?))?"
    r" ?(?P<half>[ap]m)? ?(?P<offset>z|utc|[+-]\d\d(?::?\d\d)?)?)?$"
)
# These rewrite a day as fields with one space between, which FORMATS then read.
REWRITES = (
    (rf"^{WEEKDAY}|(?<=\d)(?:st|nd|rd|th)\b", ""),
    (MONTH, r" \1 "),
    (r"^(\d{4})(\d\d)(\d\d)?$", r"\1 \2 \3"),
    (r"^(\d{4})[-/ ]?m(\d+)$", r"\1 \2"),
    (r"^(\d{4})[-/ ]?w(\d+)$", r"\1 week \2 1"),
    (r"^q(\d)[-/ ]?(\d{4})$", r"\2q\1"),
    *((rf"^(\d{{4}})[-/ ]?q{k + 1}$", rf"\1 {3 * k + 1}") for k in range(4)),
    (r"[-/., ']+", " "),
)
FORMATS = ["%Y %m %d", "%d %b %Y", "%b %d %Y", "%Y %b %d", "%d %b %y", "%b %d %y", "%Y %m", "%m %Y"]
FORMATS += ["%b %Y", "%Y %b", "%b %y", "%G week %V %u", "%Y"]
ORDERS = {"dmy": ["%d %m %Y", "%d %m %y"], "mdy": ["%m %d %Y", "%m %d %y"], "ymd": ["%y %m %d"]}
YEARS_AHEAD = 10  # a two-digit year later than this lies in the last century
# Offsets that change with summer time are matched to one of these, to continue the local clock.
ZONES = [f"Europe/{city}" for city in ("London", "Berlin", "Athens")]
ZONES += [f"America/{city}" for city in ("New_York", "Chicago", "Denver", "Los_Angeles", "Halifax")]
ZONES += ["America/Santiago", "Australia/Sydney", "Australia/Adelaide", "Pacific/Auckland"]


def parse_dates(column: pd.Series, order: str | None = None, zone: str | None = None) -> pd.Index:
    """Parse a column of text, never guessing at 01/02/2024. Times with offsets go to `zone`."""
    codes, spellings = pd.factorize(column)
    text = pd.Series(spellings, dtype=object).str.strip()
    return pd.Index(_parse_distinct(text, order, zone, column.name)[codes], name=column.name)


def _parse_distinct(
    text: pd.Series, order: str | None, zone: str | None, name: Hashable
) -> pd.DatetimeIndex:
    if text.str.fullmatch(ISO_DATE).all():
        clock = pd.DatetimeIndex(pd.to_datetime(text, format="ISO8601", errors="coerce"))
        if not clock.hasnans:
            return clock
    parts = text.str.lower().str.replace(r"\s+", " ", regex=True).str.extract(PARTS)
    hour, minute, second = (parts[k].astype(float).fillna(0) for k in ("hour", "minute", "second"))
    if (hour > 24).any():
        raise InputError(f"Column {name!r}: {text[hour.idxmax()]!r} is not a time.")
    hour = hour.where(parts["half"].isna(), hour % 12 + 12 * (parts["half"] == "pm"))
    microseconds = np.rint(1e6 * (3600 * hour + 60 * minute + second).to_numpy())
    codes, days = pd.factorize(parts["day"])
    clock = _days(pd.Series(days, dtype=object), order, name)[codes]
    clock += microseconds.astype("timedelta64[us]")
    if (bare := parts["offset"].isna()).all():
        return clock
    if bare.any():
        raise InputError(
            f"Column {name!r} has times with a UTC offset, such as {text[bare.idxmin()]!r}, and "
            f"without, such as {text[bare.idxmax()]!r}. Spell them one way."
        )
    return _with_offsets(clock, parts["offset"], zone, name)


def _days(text: pd.Series, order: str | None, name: Hashable) -> pd.DatetimeIndex:
    fields = text
    for pattern, replacement in REWRITES:
        fields = fields.str.replace(pattern, replacement, regex=True).str.strip()
    # Only with hyphens is 24-01-05 a usual way to put the year first.
    orders = [order] if order else ["dmy", "mdy"] + ["ymd"] * ("-" in text[0])
    plain = _read(fields, FORMATS, np.full(len(text), "NaT", "datetime64[us]"))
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
    clock: pd.DatetimeIndex, written: pd.Series, zone: str | None, name: Hashable
) -> pd.DatetimeIndex:
    codes, offsets = pd.factorize(written.replace("utc", "z").str.upper())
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
