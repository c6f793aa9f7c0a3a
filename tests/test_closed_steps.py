"""Hours and days at which a business is always closed add nothing, whatever is asked."""

import numpy as np
import pandas as pd
import pytest

import priorcast
from priorcast import Threshold

DAYS = pd.date_range("2024-01-01", periods=7 * 12)


@pytest.fixture
def shop(series_frame):
    """Sells about 100 a day, and has no row on its `closed` weekdays."""

    def make(name="a", closed=(6,), level=100.0, **covariates):
        days = DAYS[~DAYS.day_of_week.isin(closed)]
        noise = np.random.default_rng(len(closed)).normal(0, 3, len(days))
        return series_frame(level + noise, days, name, **covariates)

    return make


@pytest.mark.parametrize("options", [{}, {"model": "tabular"}, {"bounds": (50, 200)}])
def test_a_closed_day_is_zero_in_every_answer(shop, options):
    fc = priorcast.forecast(shop(), 7, **options)  # from Sunday
    assert not fc.to_frame().iloc[0, 2:].any()
    assert not fc.paths(50, seed=0)[..., 0].any()
    assert fc.total()["mean"].item() == pytest.approx(600, rel=0.03)


def test_a_closed_day_is_neither_a_peak_nor_a_crossing(shop):
    assert priorcast.forecast(shop(), 7).crossing(Threshold(50, below=True))["by_then"].max() < 0.05
    losses = priorcast.forecast(shop(level=-100.0), 7)
    assert losses.peak()["mean"].item() == pytest.approx(-96, abs=4)
    assert losses.crossing(Threshold(-50, below=True, running=True))["first"].argmax() == 1


def test_a_plan_needs_no_rows_for_closed_days(shop):
    plan = pd.DataFrame({"ds": pd.date_range("2024-03-25", periods=6), "price": 2.0})
    assert priorcast.forecast(shop(price=2.0), 7, plan).mean_array()[0, 0] == 0
    with pytest.raises(priorcast.InputError, match="future lacks 2024-03-25"):
        priorcast.forecast(shop(price=2.0), 7, plan[1:])


@pytest.mark.parametrize("level", [100.0, -100.0])
@pytest.mark.parametrize("groups", [None, []])
def test_a_sum_has_only_the_shops_that_are_open(shop, groups, level):
    frame = pd.concat([shop(level=level), shop("b", closed=(0, 6), level=level)])
    fc = priorcast.forecast(frame, 3, groups=groups)
    assert fc.aggregate().mean_array()[0] == pytest.approx([0, level, 2 * level], rel=0.04)
    assert not fc.paths(50, seed=0)[1, :, :2].any()


def test_a_running_total_stands_still_while_closed(series_frame):
    days = DAYS[DAYS.day_of_week < 6]
    meter = np.random.default_rng(0).poisson(20, len(days)).cumsum()
    rises = np.diff(
        priorcast.forecast(series_frame(meter, days), 3).mean_array()[0], prepend=meter[-1]
    )
    assert rises == pytest.approx([0, 20, 20], rel=0.15)


def test_a_backtest_does_not_score_closed_days(shop):
    result = priorcast.backtest(shop(), 7, n_windows=2)
    rows = result.forecasts
    assert rows.dropna(subset="y")["ds"].dt.day_of_week.max() == 5
    assert (rows.loc[rows["y"].isna(), "0.9"] == 0).all()
    assert result.scores()["wql"].item() < 0.04
