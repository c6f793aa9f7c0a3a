"""Awkward series get the core's forecast, or its error, through both adapters."""

import numpy as np
import pandas as pd
import pytest
from darts import TimeSeries

import priorcast
from priorcast_darts import PriorcastModel
from priorcast_sktime import PriorcastForecaster

LEVELS = [0.001, 0.5, 0.999]
NOISE = np.random.default_rng(0).normal(size=1_000_000)


def dated(values, freq="D", start="2024-01-01", **options):
    times = pd.date_range(start, periods=len(values), freq=freq, name="ds", **options)
    return pd.Series(values, times, float, "y")


def through_darts(y, h, X=None, **options):
    def convert(data):
        frame = pd.DataFrame(data).rename_axis("ds").reset_index()
        return TimeSeries.from_dataframe(frame, "ds", fill_missing_dates=True, freq=freq)

    freq = options.pop("freq", y.index.freq)
    model = PriorcastModel(quantiles=LEVELS, **options)
    model.fit(convert(y), future_covariates=None if X is None else convert(X))
    return model.predict(h, predict_likelihood_parameters=True).values()


def through_sktime(y, h, X=None, **options):
    past, ahead = (None, None) if X is None else (X[:-h], X[-h:])
    forecaster = PriorcastForecaster(**options).fit(y, past, range(1, h + 1))
    return forecaster.predict_quantiles(X=ahead, alpha=LEVELS).to_numpy()


def through_the_core(y, h, X=None, **options):
    frame = y.to_frame() if X is None else y.to_frame().join(X)
    future = None if X is None else X[-h:].reset_index()
    options.setdefault("freq", y.index.freq)
    return priorcast.forecast(frame.reset_index(), h, future, **options).quantile_array(LEVELS)[0]


def covariates(**columns):
    return pd.DataFrame(columns, dated(NOISE[:65]).index)


DRIVEN = dated(5 * (NOISE[100:160] > 0) + NOISE[:60])
CASES = {
    **{
        freq: (dated(NOISE[:40], freq), 5, {}) for freq in ("ME", "QS", "W-WED", "B", "15min", "3D")
    },
    "missing timestamps": (dated(NOISE[:60]).iloc[np.r_[:20, 27:60]], 5, {"freq": "D"}),
    "missing latest values": (dated([*NOISE[:40], np.nan, np.nan]), 5, {}),
    "one point": (dated([7.5]), 5, {}),
    "three points": (dated([7.5, 8, 7]), 5, {}),
    "constant": (dated([4.2] * 30), 5, {}),
    "all zero": (dated([0] * 30), 5, {}),
    "tiny units": (dated(1e-20 * NOISE[:40]), 5, {}),
    "a high level": (dated(1e9 + NOISE[:40]), 5, {}),
    "intermittent": (dated(NOISE[:60] > 1), 5, {}),
    "bounds": (dated(NOISE[:60] > 1), 5, {"bounds": (-1, 1)}),
    "a cycle off the calendar": (dated(np.arange(120) % 10 + NOISE[:120] / 9), 12, {}),
    "season_length": (dated(NOISE[:40]), 5, {"season_length": 17}),
    "a horizon past the history": (dated(NOISE[:20]), 1500, {}),
    "a million points": (dated(NOISE, "min"), 5, {}),
    "a boolean covariate": (DRIVEN, 5, {"X": covariates(on=NOISE[100:165] > 0)}),
    "gaps in a covariate": (DRIVEN, 5, {"X": covariates(x=NOISE[100:165]).mask(lambda x: x > 1)}),
    "a covariate that first changes ahead": (
        DRIVEN,
        5,
        {"X": covariates(x=[0.0] * 60 + [9.0] * 5)},
    ),
}
# darts drops time zones and holds only numbers, so it cannot carry these.
SKTIME_CASES = {
    "a 23-hour day": (dated(NOISE[:90], "h", "2024-03-27", tz="Europe/Berlin"), 24, {}),
    "a text covariate with a new level": (
        DRIVEN,
        5,
        {"X": covariates(kind=[*np.where(NOISE[100:164] > 0, "on", "off"), "new"])},
    ),
}


@pytest.mark.parametrize(
    ("adapter", "case"),
    [(through_darts, case) for case in CASES]
    + [(through_sktime, case) for case in CASES | SKTIME_CASES],
)
def test_the_forecast_is_the_cores(adapter, case):
    y, h, options = (CASES | SKTIME_CASES)[case]
    expected = through_the_core(y, h, **options)
    assert np.isfinite(expected).all()
    np.testing.assert_allclose(adapter(y, h, **options), expected, 0, 1e-4 * np.ptp(expected))


@pytest.mark.parametrize("adapter", [through_darts, through_sktime])
@pytest.mark.parametrize(
    ("values", "cause"), [([np.nan] * 9, "no observed value"), ([1, np.inf, 2], "infinite")]
)
def test_a_series_that_cannot_be_forecast_is_refused(adapter, values, cause):
    with pytest.raises(ValueError, match=cause):
        adapter(dated(values), 3)


@pytest.mark.parametrize("adapter", [through_darts, through_sktime])
def test_counts_are_never_negative(adapter):
    assert adapter(dated(NOISE[:60] > 1), 5).min() == 0
