"""`forecast`: a frame in, a `Forecast` out."""

from collections.abc import Hashable
from typing import Any

import pandas as pd

from priorcast.forecasts import Forecast
from priorcast.frames import to_panel, with_future
from priorcast.holiday_calendar import with_holidays
from priorcast.limits import checked_horizon
from priorcast.models import Model, resolve_model
from priorcast.panel import Columns
from priorcast.progress import progress_bar


def forecast(
    df: pd.DataFrame,
    h: int,
    future: pd.DataFrame | None = None,
    model: str | Model = "auto",
    freq: Any = None,
    *,
    holidays: str | None = None,
    season_length: Any = None,
    bounds: tuple[float | None, float | None] | None = None,
    id_col: Hashable = "unique_id",
    time_col: Hashable = "ds",
    target_col: Hashable = "y",
    progress: bool = True,
) -> Forecast:
    """Forecast every series in `df` for the `h` steps after its last row.

    Args:
        df: A long frame of id, time and target. One series needs no id column. Other columns
            are covariates.
        h: The number of steps to forecast.
        future: The next `h` values of the covariates that are known ahead.
        model: "auto", "series", or a model such as `SeriesPFN(weights=...)`.
        freq: A pandas frequency, or the step of integer time. By default it is inferred.
        holidays: A country such as "DE", or a region such as "DE-BY", whose public holidays
            become a known covariate.
        season_length: Up to three periods, in steps; 1 for none. By default they are found.
        bounds: (lower, upper), with None for an open side. By default a series that has never
            been negative stays at or above zero.
        id_col, time_col, target_col: The names of the three main columns.
        progress: Whether long work shows a bar in a terminal.
    """
    h = checked_horizon(h)
    columns = Columns(id_col, time_col, target_col)
    panel = with_future(to_panel(df, columns, freq, (), bounds, season_length), future, h)
    panel = with_holidays(panel, holidays)
    with progress_bar(len(panel), "Forecasting", progress) as bar:
        return resolve_model(model).predict(panel, h, bar.update)
