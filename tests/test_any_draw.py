"""Whatever the prior draws gets a finite, ordered forecast, with holidays and a rare flag too."""

import numpy as np
import pandas as pd
import pytest

import priorcast
from priorcast import prior


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("extras", [False, True])
@pytest.mark.parametrize(
    ("freq", "length"),
    [
        ("15min", 300),
        ("h", 1500),
        ("5h", 400),
        ("D", 9),
        ("D", 800),
        ("B", 300),
        ("W", 170),
        ("MS", 60),
        ("YS", 14),
    ],
)
def test_forecasts_are_finite_and_ordered(freq, length, extras):
    h, options = 5, {}
    frame = prior.draw(
        8 if extras else 40, length + h, freq, length, prior.PriorSettings(demand=0.3)
    )
    step = frame.groupby("unique_id").cumcount()
    frame.loc[step == 0, "y"] = frame["y"].fillna(1.0)
    if extras:
        frame = frame.assign(flag=step.isin([4, length + 2]), x=np.sin(step) + 9 * (step >= length))
        options = {"holidays": "US", "future": frame[step >= length].drop(columns="y")}
    forecast = priorcast.forecast(frame[step < length], h, **options)
    quantiles = forecast.quantile_array([0.001, 0.1, 0.5, 0.9, 0.999])
    assert (np.diff(quantiles) >= 0).all()
    assert np.isfinite(
        [quantiles.sum(), forecast.mean_array().sum(), forecast.paths(5, 0).sum()]
    ).all()
    assert pd.notna(forecast.total()).all(axis=None)
