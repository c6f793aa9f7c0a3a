"""Dates that arrive as text."""

import warnings

import numpy as np
import pandas as pd
from pandas.tseries.api import guess_datetime_format

from priorcast.errors import InputError

UTC_OFFSET = r"(?<=\d\d:\d\d)((?::\d\d(?:\.\d+)?)?) ?(?:Z|[+-]\d\d:?(?:\d\d)?)$"
MONTH_NAME = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
# Tells dates from numbers and words, without checking them. For use with any letter case.
DATE_LIKE = (
    r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? )?"
    r"(?:\d{1,4}([-/.]) ?\d\d?\1 ?(?:\d{4}|\d\d?)(?:\.?$|,?[ T]\d.*)"
    rf"|(?:\d{{1,4}}(?:st|nd|rd|th|\.)?[-/ ]?)?{MONTH_NAME}[-/, ']*\d.*|\d{{4}}[-/ ]{MONTH_NAME}"
    r"|\d{4}(?:[-/]|[-/ ]?[QWM])\d\d?|(?:Q\d[-/ ]?|\d\d?[-/])\d{4}|\d{8}T\d.*)"
)
# Spellings that pandas does not guess. Each is tried with the day and the month first.
SHORT_YEARS = [
    f"%d{mark}%m{mark}%y{time}" for mark in "/.-" for time in ("", " %H:%M", " %H:%M:%S")
]
OTHER_FORMATS = ["%d-%b-%y", "%d %b %y", "%b-%y", "%b %Y", "%B %Y", "%b-%Y", "%m/%Y", "%Y/%m"]


def parse_dates(
    column: pd.Series, dayfirst: bool | None = None, evidence: pd.Series | None = None
) -> pd.Index:
    """Parse a column of text. Never guesses at 01/02/2024, unless `evidence` has a 13/02/2024."""
    codes, spellings = pd.factorize(column)
    text = pd.Series(spellings, dtype=object).str.strip()
    return pd.Index(_parse_distinct(text, dayfirst, column.name)[codes], name=column.name)


def spell_dates(integers: np.ndarray) -> bool:
    """Whether all these integers read as days, like 20240131, or all as months, like 202401."""
    least, most = integers.min(), integers.max()
    if not (1800_01 <= least <= most <= 2200_12 or 1800_01_01 <= least <= most <= 2200_12_31):
        return False
    days = np.unique(integers if least > 2200_12 else integers.astype(np.int64) * 100 + 1)
    return not pd.to_datetime(days.astype(str), format="%Y%m%d", errors="coerce").hasnans


def _parse_distinct(text: pd.Series, dayfirst: bool | None, name: object) -> pd.Index:
    local = text.str.replace(UTC_OFFSET, r"\1", regex=True)
    if (local != text).all():
        return _with_offsets(text, local, dayfirst, name)
    if text.str.fullmatch(r"\d{4}[- ]?Q[1-4]").all():
        return pd.PeriodIndex(text.str.replace(r"[- ]", "", regex=True), freq="Q").to_timestamp()
    if (local != text).any():
        raise InputError(
            f"Column {name!r} has times with a UTC offset, such as {text[local != text].iloc[0]!r},"
            " and times without. Spell them one way."
        )
    readings = {
        spelling: pd.DatetimeIndex(pd.to_datetime(text, format=spelling, errors="coerce"))
        for spelling in _spellings(text.iloc[0], dayfirst)
    }
    whole = [dates for dates in readings.values() if not dates.hasnans]
    if not whole:
        best = min(readings.values(), key=lambda dates: dates.isna().sum(), default=None)
        row = 0 if best is None else best.isna().argmax()
        like = f" spelled like {text.iloc[0]!r}" if row else ""
        raise InputError(f"Column {name!r}: {text.iloc[row]!r} is not a date{like}.")
    rival = next((dates for dates in whole if not dates.equals(whole[0])), None)
    if rival is not None:
        row = (rival != whole[0]).argmax()
        raise InputError(
            f"Column {name!r}: day and month are ambiguous; {text.iloc[row]!r} could be "
            f"{whole[0][row]:%d %B} or {rival[row]:%d %B}. Pass --date-order dmy or mdy on the "
            "command line; in Python, convert the column with pandas.to_datetime."
        )
    return whole[0]


def _spellings(sample: str, dayfirst: bool | None) -> list[str]:
    """The formats under which `sample` is a date."""
    if sample[:4].isdigit() and _is_date(sample, "ISO8601"):
        return ["ISO8601"]
    with warnings.catch_warnings(action="ignore"):
        guessed = guess_datetime_format(sample)
    formats = []
    for spelling in [guessed] if guessed else SHORT_YEARS + OTHER_FORMATS:
        if spelling.startswith(("%d", "%m")) and "%d" in spelling and "%m" in spelling:
            orders = {None: ("%d%m", "%m%d"), True: ("%d%m",), False: ("%m%d",)}[dayfirst]
            formats += [order[:2] + spelling[2] + order[2:] + spelling[5:] for order in orders]
        else:  # "May" is both a short and a full name
            formats += {spelling, spelling.replace("%B", "%b"), spelling.replace("%b", "%B")}
    return [spelling for spelling in formats if _is_date(sample, spelling)]


def _is_date(sample: str, spelling: str) -> bool:
    return not pd.isna(pd.to_datetime(sample, format=spelling, errors="coerce"))


def _with_offsets(
    text: pd.Series, local: pd.Series, dayfirst: bool | None, name: object
) -> pd.Index:
    """One offset is kept. Changing ones name no zone: dates stay local, and finer times go UTC."""
    clock = pd.DatetimeIndex(_parse_distinct(local, dayfirst, name))
    written = pd.Series([full[len(part) :] for full, part in zip(text, local, strict=True)])
    zones = {offset: pd.Timestamp(f"2000-01-01 00:00{offset}").tz for offset in written.unique()}
    if len(zones) == 1:
        return clock.tz_localize(zones[written.iloc[0]])
    if (clock - clock.normalize()).nunique() == 1:
        return clock
    shifts = written.map({offset: zone.utcoffset(None) for offset, zone in zones.items()})
    return (clock - pd.TimedeltaIndex(shifts)).tz_localize("UTC")
