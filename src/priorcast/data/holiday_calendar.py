"""A country's public holidays, as a covariate that is known ahead."""

from dataclasses import replace

import numpy as np

from priorcast.data.cycles import DAY
from priorcast.data.panel import Covariate, Panel
from priorcast.errors import InputError

COLUMN = "public_holiday"


def with_holidays(panel: Panel, place: str | None) -> Panel:
    """Add the number of holidays in each step. `place` is like "DE", or "DE-BY" for a region."""
    if place is None:
        return panel
    import holidays

    if panel.grid.cadence.step_seconds == 0:
        raise InputError("holidays needs dates, but the times are integers.")
    if any(covariate.name == COLUMN for covariate in panel.covariates):
        raise InputError(f"holidays adds the column {COLUMN!r}, which the data has. Rename it.")
    h = panel.future.shape[1]
    counts = panel.lengths + h
    series = np.repeat(np.arange(len(panel)), counts)
    leads = np.arange(counts.sum()) - np.cumsum(counts)[series] + h + 1
    anchors, steps = panel.anchors[series], panel.origins[series] + leads
    first, stop = _days_covered(panel, anchors, steps)
    years = np.array([first.min(), stop.max()]).astype("datetime64[Y]").astype(int) + 1970
    country, _, region = str(place).upper().partition("-")
    try:
        calendar = holidays.country_holidays(
            country, subdiv=region or None, years=range(years[0], years[1] + 1)
        )
    except NotImplementedError as error:
        raise InputError(f"holidays={place!r} is not a code like 'DE' or 'US-CA'.") from error
    dates = np.sort(np.array(list(calendar), "datetime64[D]"))
    column = (np.searchsorted(dates, stop) - np.searchsorted(dates, first)).astype(float)
    return replace(
        panel,
        covariates=(*panel.covariates, Covariate(COLUMN, known=True)),
        past=np.column_stack([panel.past, column[leads <= 0]]),
        future=np.dstack([panel.future, column[leads > 0].reshape(len(panel), h)]),
    )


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
