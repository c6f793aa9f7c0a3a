import numpy as np
import pandas as pd
import pytest
from darts import TimeSeries, concatenate

import priorcast
from priorcast_darts import PriorcastModel

TIMES = pd.date_range("2020-01-01", periods=60, freq="MS")


@pytest.fixture
def values():
    rng = np.random.default_rng(0)
    return 200 + (rng.normal(0, 3, (60, 1)) + rng.normal(size=(60, 4))).cumsum(0)


def test_components_and_series_of_a_list_move_together(values):
    wide = TimeSeries.from_times_and_values(TIMES, values)
    model = PriorcastModel().fit(wide)
    listed = model.predict(4, [wide[name] for name in wide.components], num_samples=300)
    for samples in (model.predict(4, num_samples=300), concatenate(listed, axis=1)):
        assert np.corrcoef(samples.all_values().sum(0)).min() > 0.5


def test_static_covariates_are_the_cores_groups(values):
    listed = [
        TimeSeries.from_times_and_values(
            TIMES[-length:], values[-length:, k], static_covariates=pd.Series({"state": k // 2})
        )
        for k, length in enumerate([60, 6, 60, 60])
    ]
    ours = PriorcastModel(groups=[["state"]]).fit(listed).predict(3, listed)
    frame = pd.concat(
        pd.DataFrame(
            {"unique_id": k, "ds": one.time_index, "y": one.values()[:, 0], "state": k // 2}
        )
        for k, one in enumerate(listed)
    )
    expected = priorcast.forecast(frame, 3, groups=[["state"]]).quantile_array([0.5])
    np.testing.assert_allclose([one.values() for one in ours], expected, rtol=5e-3)
    with pytest.raises(priorcast.InputError, match="'city', which is no static covariate"):
        PriorcastModel(groups=[["city"]]).fit(listed).predict(3, listed)


def test_a_hierarchy_adds_up_in_forecasts_and_backtests(values):
    table = pd.DataFrame(values, TIMES, ["ax", "ay", "bx", "by"])
    sums = {letter: table.filter(like=letter).sum(axis=1) for letter in "abxy"}
    hierarchy = {name: list(name) for name in table} | {letter: ["all"] for letter in sums}
    series = TimeSeries.from_dataframe(
        table.assign(all=table.sum(axis=1), **sums), hierarchy=hierarchy
    )
    model, options = PriorcastModel(groups="hierarchy").fit(series), {"num_samples": 20}
    past = model.historical_forecasts(
        series, start=-3, forecast_horizon=2, last_points_only=False, **options
    )
    for forecast in (model.predict(3, **options), *past):
        for total, parts in {"all": ["x", "y"], "a": ["ax", "ay"], "x": ["ax", "bx"]}.items():
            added = forecast[parts].all_values().sum(1)
            np.testing.assert_allclose(forecast[total].all_values()[:, 0], added)
            assert added.std(-1).min() > 1
