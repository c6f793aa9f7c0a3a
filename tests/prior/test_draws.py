import subprocess
import sys

import numpy as np
import pytest

from priorcast import InputError
from priorcast.prior import PriorSettings, draw, plot

BARE = PriorSettings(*[0.0] * len(PriorSettings._fields))._replace(signed=1.0)


def matrix(n=60, length=96, freq="MS", **changes):
    return draw(n, length, freq, 1, BARE._replace(**changes))["y"].to_numpy().reshape(n, length)


def test_a_seed_fixes_the_draws():
    assert draw(seed=5).equals(draw(seed=5))
    assert not draw(seed=5).equals(draw(seed=6))


@pytest.mark.parametrize("freq", ["min", "15min", "h", "D", "B", "W", "MS", "QS", "YS"])
@pytest.mark.parametrize("length", [1, 2, 200])
def test_every_frequency_and_length_gives_finite_values(freq, length):
    values = draw(40, length, freq)["y"]
    assert len(values) == 40 * length
    assert not np.isinf(values).any()
    assert values.notna().mean() > 0.8


def test_most_counts_are_whole_and_some_are_intermittent():
    values = matrix(counts=1, signed=0)
    assert 0.8 < (values == np.rint(values)).all(1).mean() < 1  # the others are sold by weight
    assert values.min() == 0
    assert ((values == 0).mean(1) > 0.6).any()


def test_gaps_appear_only_when_asked_for():
    assert not np.isnan(matrix()).any()
    assert np.isnan(matrix(gaps=1)).any(1).mean() > 0.7


def test_hourly_seasonality_repeats_daily_and_weekly():
    def likeness(values, lag):
        changes = np.diff(values)
        return np.mean([np.corrcoef(row[lag:], row[:-lag])[0, 1] for row in changes])

    seasonal = matrix(30, 700, "h", seasonality=1, weekends=1)
    assert min(likeness(seasonal, 24), likeness(seasonal, 168)) > 0.4
    assert abs(likeness(matrix(30, 700, "h"), 24)) < 0.05


def test_drift_is_mostly_upward_in_yearly_data():
    values = matrix(200, 30, "YS", drift=1)
    assert 0.7 < (values[:, -1] > values[:, 0]).mean() < 0.95


def test_plots_each_draw():
    frame = draw(5, 30)
    axes = plot(frame).axes
    assert len(axes) == 5
    assert np.array_equal(axes[4].lines[0].get_ydata(), frame["y"][-30:], equal_nan=True)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"settings": PriorSettings(gaps=2)}, "gaps"),
        ({"settings": BARE._replace(signed=0)}, "links"),
        ({"freq": "fortnightly"}, "fortnightly"),
        ({"length": 0}, "length"),
    ],
)
def test_refuses_bad_settings(options, cause):
    with pytest.raises(InputError, match=cause):
        draw(**options)


def test_forecasting_imports_neither_prior_nor_trainer_and_opens_no_connection():
    program = """
import sys
sys.addaudithook(lambda event, _: event in ("socket.connect", "socket.getaddrinfo") and sys.exit(3))
import numpy as np, pandas as pd, priorcast
frame = pd.DataFrame({"ds": pd.date_range("2020", periods=60), "y": np.sin(np.arange(60))})
priorcast.forecast(frame, 3, model="tabular", holidays="DE").paths(5)
priorcast.forecast(frame, 3).paths(5)
print([name for name in sys.modules if name.startswith(("priorcast.prior", "priorcast.training"))])
"""
    done = subprocess.run(
        [sys.executable, "-c", program], capture_output=True, text=True, check=True
    )
    assert done.stdout.strip() == "[]"


def test_economies_grow_by_a_few_percent_a_year_at_any_frequency():
    for freq, steps in [("YS", 1), ("QS", 4), ("MS", 12)]:
        values = matrix(300, 10 * steps + 1, freq, economy=1, multiplicative=1, signed=0)
        assert values.min() > 0
        assert 0.015 < np.median(np.log(values[:, -1] / values[:, 0])) / 10 < 0.08


def test_economies_have_a_season_only_when_asked_for():
    def repetition(seasonality):
        values = matrix(100, 120, economy=1, multiplicative=1, signed=0, seasonality=seasonality)
        changes = np.diff(np.log(values))
        return np.median([np.corrcoef(row[12:], row[:-12])[0, 1] for row in changes])

    assert abs(repetition(0)) < 0.05 < 0.2 < repetition(1)


def test_daylight_is_zero_at_the_same_hours_each_night():
    days = matrix(20, 240, "h", daylight=1).reshape(20, 10, 24)
    assert days.min() == 0
    assert ((days == 0).all(1).sum(1) >= 6).all()
    assert ((days > 0).all(1).sum(1) >= 6).all()


def test_running_totals_never_fall_and_shares_stay_within_a_hundred():
    assert (np.diff(matrix(freq="D", counts=1, signed=0, running_total=1)) >= 0).all()
    shares = matrix(freq="D", shares=1)
    assert 0 <= shares.min() < 5 and 95 < shares.max() <= 100


def test_closed_days_come_once_a_week():
    weeks = matrix(20, 140, "D", additive=1, signed=0, closed_days=1).reshape(20, 20, 7)
    assert set((weeks == 0).all(1).sum(1)) == {1, 2}


def test_rates_fall_as_often_as_they_rise_and_life_cycles_turn():
    def growth(**shares):
        values = matrix(400, 41, "YS", economy=1, multiplicative=1, signed=0, **shares)
        return np.diff(np.log(values[:, ::8]))

    assert (growth() > 0).mean() > 0.75
    assert 0.35 < (growth(rates=1) > 0).mean() < 0.55
    early, *_, late = np.median(growth(life_cycles=1), 0)
    assert late < 0 < early


def test_random_autoregressions_do_not_explode():
    values = matrix(200, 1000, "D", autoregression=1)
    assert np.quantile(values[:, 500:].std(1) / values[:, :500].std(1), 0.98) < 5
    assert values.std(1).mean() > 1.5 * matrix(200, 1000, "D").std(1).mean()
