"""A place's public holidays: each by its name, and their number in each step as a covariate."""

import re
import warnings
from collections import defaultdict
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np

from priorcast.data.cycles import DAY
from priorcast.data.panel import Covariate, Panel
from priorcast.errors import InputError

COLUMN = "public_holiday"
# What changes in a holiday's name from year to year.
REMARKS = r"\s*\(estimated\)|,\s*estimated|\s*\(substituted from [^)]*\)"
MOST_DAYS_A_YEAR = 40  # a name that comes more often is a weekday, as Sundays are in some places


def with_holidays(panel: Panel, place: str | None) -> Panel:
    """`place` is like "DE", or "DE-BY" for a region."""
    if place is None:
        return panel
    if panel.grid.cadence.step_seconds == 0:
        raise InputError("holidays needs dates, but the times are integers.")
    if any(covariate.name == COLUMN for covariate in panel.covariates):
        raise InputError(f"holidays adds the column {COLUMN!r}, which the data has. Rename it.")
    h = panel.future.shape[1]
    counts = panel.lengths + h
    series = np.repeat(np.arange(len(panel)), counts)
    leads = np.arange(counts.sum()) - np.cumsum(counts)[series] + h + 1
    first, stop = _days_covered(panel, panel.anchors[series], panel.origins[series] + leads)
    years = np.array([first.min(), stop.max() - 1]).astype("datetime64[Y]").astype(int) + 1970
    named = named_holidays(str(place), *years.tolist())
    dates = np.unique(np.concatenate([np.zeros(0, int), *named.values()])).astype("datetime64[D]")
    column = (np.searchsorted(dates, stop) - np.searchsorted(dates, first)).astype(float)
    return replace(
        panel,
        covariates=(*panel.covariates, Covariate(COLUMN, known=True)),
        past=np.column_stack([panel.past, column[leads <= 0]]),
        future=np.dstack([panel.future, column[leads > 0].reshape(len(panel), h)]),
        holidays=named,
    )


@lru_cache(maxsize=64)
def named_holidays(place: str, first: int, last: int) -> dict[str, np.ndarray]:
    """The days since 1970 of each holiday, from the year `first` to `last`."""
    country, region = _codes(place)
    known = _calendar(country, region, [])
    if first < known.start_year or last > known.end_year:
        raise InputError(
            f"holidays={place!r} is known from {known.start_year} to {known.end_year}, but the "
            f"data and its forecast run from {first} to {last}. Drop the other years, or holidays."
        )
    # Some calendars only warn that they lack the moving feasts of a year.
    with warnings.catch_warnings(record=True, action="always") as caught:
        _calendar(country, region, list(range(first, last + 1)))
    if lacking := [one for one in caught or () if one.category in (Warning, UserWarning)]:
        raise InputError(
            f"holidays={place!r} lacks years from {first} to {last}: {lacking[0].message}"
        )
    # The days before a holiday may lie in the year before it.
    with warnings.catch_warnings(action="ignore"):
        return days_by_name(country, region, first, last + 1)


def days_by_name(country: str, region: str | None, first: int, last: int) -> dict[str, np.ndarray]:
    calendar, named = _calendar(country, region, list(range(first, last + 1))), defaultdict(list)
    for day in sorted(calendar):
        for name in calendar.get_list(day):
            named[re.sub(REMARKS, "", name)].append(day)
    return {
        name: np.array(days, "datetime64[D]").astype(int)
        for name, days in sorted(named.items())
        if len(days) <= MOST_DAYS_A_YEAR * (last - first + 1)
    }


def _codes(place: str) -> tuple[str, str | None]:
    """The country and the region as the package spells them, from any letter case."""
    country, _, region = place.strip().partition("-")
    try:
        calendar = _calendar(country.upper(), None, [])
    except NotImplementedError as error:
        raise InputError(f"holidays={place!r} is not a code like 'DE' or 'US-CA'.") from error
    regions = {
        name.casefold(): name for name in (*calendar.subdivisions_aliases, *calendar.subdivisions)
    }
    if region and region.casefold() not in regions:
        raise InputError(
            f"holidays={place!r} is not a code like 'DE' or 'US-CA'. The regions of "
            f"{country.upper()} are: {', '.join(calendar.subdivisions) or 'none'}."
        )
    return country.upper(), regions.get(region.casefold())


def _calendar(country: str, region: str | None, years: list[int]) -> Any:
    import holidays

    return holidays.country_holidays(country, region, years, expand=False, language="en_US")


def _days_covered(
    panel: Panel, anchors: np.ndarray, steps: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The first local day of each step, and the day after its last."""

    def days(shift: int) -> np.ndarray:
        return np.asarray(panel.grid.local_times(anchors, steps + shift), "datetime64[D]")

    if panel.grid.cadence.step_seconds <= DAY:
        return days(0), days(0) + 1
    if panel.grid.labels_end:
        return days(-1) + 1, days(0) + 1
    return days(0), days(1)
