"""Dates that are written as one number: 20240131, the month 202401, the week 202352."""

from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd

from priorcast.data.cycles import MONTH, QUARTER, WEEK
from priorcast.data.step_calendars import YearlySteps, first_days
from priorcast.data.timegrid import TimeGrid
from priorcast.errors import InputError

FIRST_YEAR, LAST_YEAR = 1800, 2200
FORMATS = {8: "%Y%m%d", 10: "%Y%m%d%H", 12: "%Y%m%d%H%M", 14: "%Y%m%d%H%M%S"}  # by their digits
WEEK_WORDS = ("week", "wk", "woche", "kw", "semaine", "semana", "settimana", "vecka", "uge", "yw")
DATES = np.dtype("datetime64[us]")


def numbered_dates(numbers: np.ndarray, name: Hashable, freq: Any = None) -> pd.Index | None:
    """The dates that all these integers spell, if they do. `freq` is that of the dates, if known.

    A month, a quarter or a week is its first day.
    """
    digits = len(str(numbers.max()))
    scale = 10 ** max(digits - 4, 0)
    if not FIRST_YEAR <= numbers.min() // scale <= numbers.max() // scale <= LAST_YEAR:
        return None
    codes, distinct = pd.factorize(numbers)
    if digits in FORMATS:
        dates = pd.to_datetime(distinct.astype(str), format=FORMATS[digits], errors="coerce")
        found = None if dates.hasnans else dates.to_numpy()
    else:
        years, parts = np.divmod(distinct, scale)
        found = _periods(years, parts, digits, name, freq) if digits <= 6 else None
    return None if found is None else pd.DatetimeIndex(found.astype(DATES)[codes], name=name)


def names_weeks(name: Hashable) -> bool:
    return any(word in str(name).lower() for word in WEEK_WORDS)


def _periods(
    years: np.ndarray, parts: np.ndarray, digits: int, name: Hashable, freq: Any
) -> np.ndarray | None:
    step = 0 if freq is None else TimeGrid(freq, DATES).cadence.step_seconds
    januaries, several_years = 12 * (years - 1970), np.ptp(years) > 0
    if digits == 4:  # years are integer time, unless a frequency says otherwise
        return first_days(januaries).view("M8[D]") if step > 2 * QUARTER else None
    named_week = names_weeks(name)
    is_weekly = step < MONTH - WEEK / 2 if step else named_week
    if parts.min() >= 1 and parts.max() <= 12 and not is_weekly:
        quarters = parts.max() <= 4 and (step == QUARTER if step else several_years)
        if quarters and (step or digits == 5 or parts.max() == 4):
            return first_days(januaries + 3 * (parts - 1)).view("M8[D]")
        return first_days(januaries + parts - 1).view("M8[D]") if digits == 6 else None
    if digits == 5 or parts.max() > 54:
        return None
    if parts.min() >= 1 and parts.max() <= 53:
        return week_starts(years, parts, isinstance(freq, YearlySteps))
    if named_week or (several_years and len(np.unique(parts)) > 12):
        raise InputError(
            f"Column {name!r} numbers its weeks from {parts.min()} to {parts.max()}, so some are "
            "split at New Year. Give each week's date, or ISO weeks from 1 to 53."
        )
    return None


def week_starts(years: np.ndarray, weeks: np.ndarray, from_january: bool = False) -> np.ndarray:
    """ISO weeks or, if a year has a 53rd that ISO denies it, weeks that restart on 1 January."""
    januaries = 12 * (years - 1970)
    new_years = first_days(januaries)
    thursdays = new_years + -new_years % 7 + 7 * (weeks - 1)  # day 0 was a Thursday
    if from_january or (thursdays >= first_days(januaries + 12)).any():
        return np.asarray(new_years + 7 * (weeks - 1), "M8[D]")
    return np.asarray(thursdays - 3, "M8[D]")
