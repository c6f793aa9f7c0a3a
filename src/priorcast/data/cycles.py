"""How long a step is and which cycles the calendar suggests, for prior and inference alike."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from pandas.tseries import offsets

MINUTE = 60.0
HOUR = 60 * MINUTE
DAY = 24 * HOUR
WEEK = 7 * DAY
YEAR = 365.25 * DAY
QUARTER = YEAR / 4
MONTH = YEAR / 12


class Cadence(NamedTuple):
    step_seconds: float  # 0 for integer time
    periods: tuple[float, ...]  # in steps, shortest first


NO_CALENDAR = Cadence(0.0, ())


def cadence_of(freq: pd.DateOffset) -> Cadence:
    if isinstance(freq, offsets.BusinessHour):
        steps_a_day = len(pd.date_range("2001-01-02", "2001-01-02 23:59", freq=freq))
        return _cadence(HOUR * freq.n, steps_a_day, steps_a_day * _open_days(freq))
    if isinstance(freq, offsets.BusinessDay):
        week = _open_days(freq) / freq.n
        return _cadence(DAY * freq.n, week, week * YEAR / WEEK)
    if isinstance(freq, offsets.Tick) and freq.nanos < DAY * 1e9:
        step = freq.nanos / 1e9
        return _cadence(step, MINUTE / step, HOUR / step, DAY / step, WEEK / step)
    # Four years hold one leap day, so months and quarters come out at their mean length.
    start = pd.Timestamp("2001-01-01") + freq.base
    step = (start + 48 * freq.base - start).total_seconds() / 48 * freq.n
    if abs(YEAR / step - round(YEAR / step)) < 0.02 and step > 2 * WEEK:
        step = YEAR / max(round(YEAR / step), 1) if step < 1.1 * YEAR else step
    return _cadence(step, WEEK / step, YEAR / step)


def seasonal_features(
    steps: np.ndarray, periods: Sequence[float], trend_steps: float
) -> np.ndarray:
    """The exact ruler's `h(t)`: 1, t / trend_steps, and a sine and a cosine for each period."""
    waves = [wave(2 * np.pi * steps / period) for period in periods for wave in (np.sin, np.cos)]
    return np.stack([np.ones(len(steps)), steps / trend_steps, *waves], -1)


def _open_days(freq: pd.DateOffset) -> int:
    calendar = getattr(freq, "calendar", None)
    return 5 if calendar is None else int(calendar.weekmask.sum())


def _cadence(step_seconds: float, *periods: float) -> Cadence:
    return Cadence(step_seconds, tuple(round(float(p), 6) for p in periods if p >= 2))
