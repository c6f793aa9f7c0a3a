"""The parts of each series of a panel, under names that depend on the call and not on its data."""

from collections.abc import Hashable

import numpy as np

from priorcast import limits
from priorcast.data.closures import closed_ahead
from priorcast.data.cycles import DAY, HOUR, MINUTE, QUARTER, WEEK, YEAR
from priorcast.data.holiday_calendar import COLUMN
from priorcast.data.panel import Panel
from priorcast.explaining.series_parts import SeriesParts, series_parts
from priorcast.features.context import Timeline
from priorcast.features.timelines import timeline_batches
from priorcast.results.explanation import (
    COVARIATE,
    EVENTS,
    GROUP,
    PAST_ONLY,
    SEASON,
    TREND,
    Explanation,
    Part,
)
from priorcast.results.model import expect_forecast
from priorcast.runtime.parallel import in_parallel

# The longest that each cycle of the calendar can be. Business days and hours make it shorter.
CYCLES = {"minutely": MINUTE, "hourly": HOUR, "daily": DAY, "weekly": WEEK, "quarterly": QUARTER}
YEARLY, FOUND = "season_yearly", ("season_found", "season_found_2")
SERIES_AT_ONCE = 16


def panel_parts(
    panel: Panel, centres: np.ndarray, periods: tuple[float, ...] | None, least_signal: float | None
) -> Explanation:
    """Parts of `centres` (S, h), for a model that reads the panel as `Explainer` says."""
    count, h = centres.shape
    seasons, found = _season_names(panel, panel.periods if periods is None else periods)
    kinds: dict[Hashable, str] = {TREND: TREND}
    kinds |= dict.fromkeys([*seasons.values(), *found], SEASON) | {EVENTS: EVENTS}
    covariates = _covariate_names(panel, {*kinds, GROUP})
    for name, covariate in zip(covariates, panel.covariates, strict=True):
        kinds.setdefault(name, COVARIATE if covariate.known else PAST_ONLY)
    sizes = {"series": count, "steps": h, "parts": len(kinds)}
    limits.check_size(sizes, limits.MOST_QUANTILES, "Explain fewer series at once, with take.")
    parts = {name: Part.blank(kind, count, h) for name, kind in kinds.items()}
    parts[TREND].used[:] = True
    causes = {"events": EVENTS, "year": YEARLY} | dict(enumerate(covariates))
    opened = ~closed_ahead(panel, h)

    def record(i: int, own: SeriesParts) -> None:
        parts[TREND].values[i] = own.trend
        spare = iter(found * len(own.seasons))
        for period, values in own.seasons.items():
            part = parts[seasons.get(period) or next(spare)]
            part.values[i] += values
            part.used[i], part.periods[i] = True, np.fmin(part.periods[i], period)
        for cause, values in own.causes.items():
            parts[causes[cause]].values[i] += values
            parts[causes[cause]].used[i] = True
        if "year" in own.causes:
            parts[YEARLY].periods[i] = YEAR / panel.grid.cadence.step_seconds

    def split(some: list[tuple[int, Timeline]]) -> None:
        for i, timeline in some:
            record(i, series_parts(timeline, centres[i], opened[i], least_signal))

    read = panel.without_covariates() if least_signal is None else panel
    expect_forecast(read, h)
    for batch, timelines in timeline_batches(read, h, periods):
        every = list(enumerate(timelines, batch.start))
        pieces = (every[k : k + SERIES_AT_ONCE] for k in range(0, len(every), SERIES_AT_ONCE))
        list((in_parallel if read.covariates else map)(split, pieces))
    for part in parts.values():
        part.values[~opened] = 0
    return parts


def _season_names(
    panel: Panel, given: tuple[float, ...] | None
) -> tuple[dict[float, str], tuple[str, ...]]:
    """The name of each period that is known beforehand, and those kept for ones that are found."""
    step_seconds, calendar = panel.grid.cadence
    names = {period: f"season_{period:g}" for period in given or ()}
    for period in calendar if given is None else ():
        fitting = (name for name, most in CYCLES.items() if period * step_seconds < 1.01 * most)
        names[period] = f"season_{next(fitting, 'yearly')}"
    if 0 < step_seconds < DAY:
        names.setdefault(YEAR / step_seconds, YEARLY)
    return names, () if given is not None else FOUND[: 1 if calendar else 2]


def _covariate_names(panel: Panel, taken: set[Hashable]) -> list[Hashable]:
    """Public holidays are events, and a covariate with another part's name gets a prefix."""
    names = [covariate.name for covariate in panel.covariates]
    holidays = COLUMN if panel.holidays is not None else None
    return [
        EVENTS if name == holidays else f"covariate_{name}" if name in taken else name
        for name in names
    ]
