import numpy as np
import pandas as pd
import polars as pl
import pytest

from priorcast import InputError, detectable_effect, impact

DAYS = pd.date_range("2025-01-01", periods=200)
START = DAYS[-14]

pytestmark = pytest.mark.filterwarnings("ignore:.*placebo check failed")


def regions(lift=0.1, count=6, shock=1.3):
    """Regions that share a wandering demand, which jumps just as region 0 gets its launch."""
    rng = np.random.default_rng(0)
    shared = np.exp(0.05 * rng.normal(size=200).cumsum()) * np.where(DAYS >= START, shock, 1)
    values = 100 * np.arange(1, count + 1)[:, None] * shared * rng.normal(1, 0.03, (count, 200))
    values[0, -14:] *= 1 + lift
    ids, days = np.divmod(np.arange(values.size), 200)
    return pd.DataFrame({"unique_id": ids, "ds": DAYS[days], "y": values.ravel()})


@pytest.fixture(scope="module")
def launch():
    return impact(regions(), START, [0])


def test_controls_tell_a_launch_from_a_shock_that_hit_everyone(launch):
    summary = launch.summary().iloc[0]
    assert summary["relative-median"] == pytest.approx(0.1, abs=0.03)
    assert summary["chance_positive"] > 0.99
    assert launch.controls()["weight"].sum() == pytest.approx(1, abs=0.15)
    assert launch.to_frame()["ds"].tolist() == list(DAYS[-14:])
    assert 0.05 < impact(regions(0.0), START, 0).summary()["chance_positive"][0] < 0.95


def test_nothing_of_the_treated_series_from_the_start_on_reaches_the_counterfactual(launch):
    other = impact(regions(lift=3.0).assign(flag=lambda df: df["ds"] >= START), START, [0])
    np.testing.assert_array_equal(other.baseline, launch.baseline)
    pd.testing.assert_frame_equal(other.placebo(), launch.placebo())


def test_placebos_lie_before_the_start_and_mostly_find_nothing(launch):
    placebos = launch.placebo()
    assert placebos["ds"].tolist() == list(DAYS[-28::-14][:8])
    assert placebos["false_alarm"].sum() == launch.summary()["false_alarms"][0] <= 4


def test_a_past_full_of_unexplained_jumps_fails_the_placebo_check():
    frame = regions(0.0)
    frame.loc[:199, "y"] *= 3.0 ** (np.arange(10, 210) // 14 % 8 // 1 * (np.arange(200) > 60))
    with pytest.warns(UserWarning, match="placebo check failed"):
        impact(frame, START, [0], season_length=1)


def test_the_detectable_effect_is_known_beforehand_and_falls_with_controls(launch):
    before = regions().query("ds < @START")
    with_controls = detectable_effect(before, 14, [0])["relative"][0]
    assert with_controls == pytest.approx(launch.detectable()["relative"][0], rel=0.5)
    assert detectable_effect(before.query("unique_id == 0"), 14)["relative"][0] > 3 * with_controls


def test_treated_series_are_no_controls_for_each_other_and_add_up():
    both = impact(pl.from_pandas(regions()), "2025-07-06", [0, 1], end=DAYS[-3])
    assert set(both.controls()["control"]) <= {2, 3, 4, 5}
    assert both.aggregate().total()["mean"][0] == pytest.approx(both.total()["mean"].sum())
    assert both.h == 12 and isinstance(both.summary(), pl.DataFrame)


def test_gaps_are_left_out_and_so_are_controls_that_end_early():
    frame = regions().query("not (unique_id == 5 and ds >= @START)").drop(index=[190, 250])
    with pytest.warns(UserWarning, match="1 of the controls had too many gaps"):
        effect = impact(frame, START, [0])
    assert effect.to_frame()["median"].isna().tolist() == [day == 4 for day in range(14)]
    assert effect.relative([0.5])["0.5"][0] == pytest.approx(0.1, abs=0.03)


def test_a_series_below_zero_and_one_with_a_known_cause():
    frame = regions(0.0)
    frame["y"] = np.log(frame["y"]) - 7 + 0.2 * ((frame["unique_id"] == 0) & (frame["ds"] >= START))
    assert impact(frame, START, [0]).mean_array().mean() == pytest.approx(0.2, abs=0.04)
    heat = np.random.default_rng(0).normal(size=200) + 2 * (DAYS >= START)
    alone = pd.DataFrame(
        {"ds": DAYS, "heat": heat, "y": 100 + 10 * heat + np.sin(np.arange(200.0) ** 2)}
    )
    assert impact(alone, START).mean_array().mean() > 10
    assert impact(alone, START, known=["heat"]).mean_array().mean() == pytest.approx(0, abs=4)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"start": "2026-01-01"}, "start '2026-01-01' is outside the data: series 0 runs from"),
        ({"start": DAYS[0]}, "outside the data"),
        ({"start": DAYS[2]}, "has 2 values before start"),
        ({"start": 12}, "start must hold times like the data's"),
        ({"end": DAYS[5]}, "leaves no step"),
        ({"treated": ["south"]}, "treated names 'south'"),
        ({"treated": []}, "treated is empty"),
        ({"treated": None}, "Name those that were treated"),
    ],
)
def test_bad_input_is_named(given, message):
    with pytest.raises(InputError, match=message):
        impact(regions(), **{"start": START, "treated": [0]} | given)
