import numpy as np
import pandas as pd
import pytest

import priorcast
from priorcast.data.panel import Columns
from priorcast.distributions.samplers import Steps
from priorcast.features.covariate_columns import LEAST_SIGNAL, design_of
from priorcast.features.timelines import timeline_batches
from priorcast.frames.panels import to_panel, with_future
from priorcast.series.effects import effects_of
from priorcast.series.relevance import regress

HOURS = pd.date_range("2024-01-01", periods=24 * 61, freq="h")
NOISE = np.random.default_rng(0).normal(size=(4, len(HOURS)))


def panel_of(frame, h):
    return with_future(to_panel(frame[:-h], Columns()), frame[-h:].drop(columns="y"), h)


def design(frame, h):
    ((_, (timeline,)),) = timeline_batches(panel_of(frame, h), h, None)
    return design_of(timeline)


def informed_median(frame, h):
    """The series network's own forecast, with no tabular share."""
    model, own = priorcast.SeriesPFN(), design(frame, h)
    steps = Steps.blank(1, h, model.coefficients)
    model.fill(steps, [own.timeline], {0: own})
    forecast = priorcast.Forecast.of(panel_of(frame, h), steps, model.name)
    return forecast.quantile_array([0.5])[0, :, 0]


def test_the_regression_finds_what_matters_and_shrinks_the_rest():
    rng = np.random.default_rng(1)
    columns = rng.normal(size=(200, 30))
    rows = np.column_stack([columns, 2 * columns[:, 0] + rng.normal(size=200)])
    found, covariance, freedom = regress(
        rows.T @ rows, 200.0, 1.0, np.arange(30), np.full(30, 0.004)
    )
    least_squares = np.linalg.lstsq(columns, rows[:, -1])[0]
    assert found[0] == pytest.approx(2, abs=0.2)
    assert np.abs(found[1:]).mean() < 0.6 * np.abs(least_squares[1:]).mean()
    assert covariance[0, 0] == pytest.approx(1 / 200, rel=0.4)
    assert 1 < freedom < 15


def test_a_covariate_with_no_signal_gives_no_effects():
    frame = pd.DataFrame({"ds": HOURS, "y": NOISE[0], "x": NOISE[1]})
    assert design(frame, 24).signal < LEAST_SIGNAL
    assert priorcast.Auto().predict(panel_of(frame, 24), 24).used.tolist() == ["series"]


def test_a_bent_effect_is_told_apart_from_a_wandering_level_and_a_season():
    season, effect = 5 * np.sin(2 * np.pi * HOURS.hour / 24), 4 * np.maximum(NOISE[1], 0)
    y = season + effect + 0.3 * NOISE[0].cumsum() - 100
    frame = pd.DataFrame({"ds": HOURS, "y": y, "x": NOISE[1], "idle": NOISE[2]})
    effects = effects_of(design(frame, 24))
    assert np.corrcoef(effects.curves[0, -200:], effect[-200:])[0, 1] > 0.99


def test_a_holiday_takes_the_shape_of_a_sunday():
    holiday = np.isin(HOURS.dayofyear, [10, 23, 37, 46, 61])
    off = holiday | (HOURS.dayofweek >= 5)
    peak = np.where(
        off, np.exp(-(((HOURS.hour - 14) / 4) ** 2)), 2.0 * np.isin(HOURS.hour, [8, 17])
    )
    y = 10 + 20 * peak + NOISE[0]
    frame = pd.DataFrame({"ds": HOURS, "y": y, "holiday": holiday})
    assert np.abs(informed_median(frame, 24) - y[-24:]).mean() < 2.5


def test_a_patch_does_not_depend_on_the_horizon_or_on_later_covariates():
    frame = pd.DataFrame({"ds": HOURS, "y": 3 * NOISE[1] + NOISE[0], "x": NOISE[1]})
    whole = informed_median(frame, 24)
    assert informed_median(frame[:-16], 8) == pytest.approx(whole[:8], abs=1e-3)
    frame.loc[len(frame) - 16 :, "x"] = 3.0
    changed = informed_median(frame, 24)
    assert changed[:8] == pytest.approx(whole[:8], abs=1e-3)
    assert changed[8:] == pytest.approx(9, abs=2)
