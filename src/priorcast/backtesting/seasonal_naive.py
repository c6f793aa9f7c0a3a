"""The baseline that needs no other library: each step repeats the one a season before."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from priorcast.backtesting.custom_models import Window
from priorcast.data.cycles import DAY
from priorcast.data.panel import Panel


def usual_season(panel: Panel) -> int:
    """The shortest `season_length` given, or else the calendar's: a day, a week or a year."""
    step_seconds, periods = panel.grid.cadence
    if panel.periods is not None:
        periods = panel.periods
    elif 0 < step_seconds < DAY:
        periods = tuple(period for period in periods if period * step_seconds > 2 * 3600)
    return round(periods[0]) if periods else 1


@dataclass(frozen=True)
class SeasonalNaive:
    """A normal random walk for each phase of the season."""

    season: int
    name = "seasonal_naive"

    def forecast_quantiles(self, window: Window, levels: np.ndarray) -> np.ndarray:
        last, variance, _ = self._walks(window)
        return np.asarray(last[:, None] + np.sqrt(variance)[:, None] * ndtri(levels))

    def forecast_paths(self, window: Window, draws: int, rng: np.random.Generator) -> np.ndarray:
        last, variance, season = self._walks(window)
        added = variance - np.pad(variance, (season, 0))[: window.h]
        moves = rng.standard_normal((draws, window.h)) * np.sqrt(added)
        for step in range(season, window.h):
            moves[:, step] += moves[:, step - season]
        return np.asarray(last + moves)

    def _walks(self, window: Window) -> tuple[np.ndarray, np.ndarray, int]:
        """For each step ahead, the last value seen in its phase and the variance added since."""
        times = np.flatnonzero(~np.isnan(window.y))
        season, changes = self.season, window.y[self.season :] - window.y[: -self.season]
        if np.isnan(changes).all():  # under a season of history
            season, changes = 1, np.diff(window.y[times])
        latest = np.full(season, -1)
        np.maximum.at(latest, times % season, times)
        latest[latest < 0] = times[-1]  # a phase that was never seen
        ahead = len(window.y) + np.arange(window.h)
        source = latest[ahead % season]
        variance = np.nanmean(changes**2) if len(changes) else 0.0
        return window.y[source], variance * np.ceil((ahead - source) / season), season
