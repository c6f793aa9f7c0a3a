"""What is read from a `Forecast`, on forecasts whose distribution is known exactly."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm

from priorcast import Forecast, InputError, Threshold, limits
from priorcast.data.panel import Columns
from priorcast.distributions.marginals import KNOT_SCORES
from priorcast.distributions.samplers import Steps
from priorcast.frames.panels import to_panel, with_future
from priorcast.results import paths as drawing

MEANS = {"a": 10.0, "b": 20.0}
DAYS = pd.date_range("2024-01-20", "2024-01-29")


def normal(h=4, correlation=0.5, times=DAYS, value=-0.5, means=MEANS):
    """Each step is normal with a spread of 1, and any two are equally correlated."""
    data = pd.concat(pd.DataFrame({"unique_id": name, "ds": times, "y": value}) for name in means)
    panel, shape = with_future(to_panel(data, Columns()), None, h), (len(means), h)
    knots = np.array([np.tile(mean + KNOT_SCORES, (h, 1)) for mean in means.values()])
    loadings = np.full((*shape, 1), np.sqrt(correlation))
    return Forecast.of(panel, Steps(knots, loadings, *np.zeros((2, *shape))), "exact")


def test_frames_continue_the_times_and_hold_the_quantiles():
    frame = normal().to_frame([80])
    assert list(frame) == ["unique_id", "ds", "mean", "median", "lo-80", "hi-80"]
    assert frame["ds"].tolist() == list(pd.date_range("2024-01-30", periods=4)) * 2
    np.testing.assert_allclose(frame.iloc[-1, 2:].tolist(), norm.ppf([0.5, 0.5, 0.1, 0.9], 20))
    np.testing.assert_allclose(normal().quantiles([0.37])["0.37"][0], norm.ppf(0.37, 10))


@pytest.mark.parametrize(("joint", "correlation"), [(True, 0.5), (False, 0)])
def test_paths_keep_the_marginals_and_only_joint_ones_move_together(joint, correlation):
    paths = normal().paths(20_000, seed=0, joint=joint)[0]
    np.testing.assert_allclose(np.quantile(paths, 0.9, axis=0), norm.ppf(0.9, 10), atol=0.05)
    assert np.corrcoef(paths.T)[0, 3] == pytest.approx(correlation, abs=0.03)


def test_a_seed_gives_a_series_the_same_paths_alone_in_a_batch_and_as_a_frame():
    together = normal().paths(5, seed=3)
    np.testing.assert_array_equal(normal(means={"b": 20.0}).paths(5, seed=3)[0], together[1])
    assert not np.allclose(together[0] + 10, together[1])
    rows = normal().simulate(5, seed=3).query("unique_id == 'b' and sample_id == 2")
    np.testing.assert_array_equal(rows["y"], together[1, 2])


def test_counts_stay_whole_and_not_negative():
    counts = normal(value=3.0, means={"a": 0.5})
    values = np.append(counts.paths(500, seed=0), counts.total().loc[0, "0.1":].astype(float))
    assert values.min() == 0 and (values % 1 == 0).all()


def test_totals_have_the_spread_that_the_correlation_implies():
    running = normal().total("running", [0.9], draws=20_000)
    steps = np.arange(1, 5)
    expected = norm.ppf(0.9, 10 * steps, np.sqrt(steps + 0.5 * steps * (steps - 1)))
    np.testing.assert_allclose(running["0.9"][:4], expected, atol=0.12)
    whole = normal().total(levels=[0.9], draws=20_000)
    assert list(whole) == ["unique_id", "mean", "0.9"]
    np.testing.assert_allclose(whole["0.9"], running["0.9"][3::4])


def test_totals_by_period_say_which_periods_are_whole():
    months = normal(h=40).total("month").query("unique_id == 'a'")
    assert months["period"].astype(str).tolist() == ["2024-01", "2024-02", "2024-03"]
    assert months["steps"].tolist() == [2, 29, 9]
    assert months["complete"].tolist() == [False, True, False]
    np.testing.assert_allclose(months["mean"], [20, 290, 90], rtol=0.02)


def test_days_follow_the_local_clock():
    hours = pd.date_range(end="2024-10-26 23:00", periods=9, freq="h", tz="Europe/Berlin")
    days = normal(h=49, times=hours, means={"a": 1.0}).total("day")
    assert days["steps"].tolist() == [25, 24] and days["complete"].all()


def test_the_peak_of_independent_steps_has_its_closed_form_and_its_likeliest_time():
    forecast = normal(correlation=0)
    peak = forecast.peak([0.5], draws=20_000)
    np.testing.assert_allclose(peak["0.5"], norm.ppf(0.5**0.25, [10, 20]), atol=0.03)
    forecast.sampler.steps.knots[0, 2] += 1
    forecast.sampler.steps.knots[1, 0] += 1
    assert forecast.peak()["ds"].tolist() == list(pd.to_datetime(["2024-02-01", "2024-01-30"]))


def test_the_first_crossing_of_independent_steps_is_geometric():
    chances = normal(correlation=0).crossing({"a": 10, "b": 99}, draws=20_000)
    np.testing.assert_allclose(chances["first"], [0.5, 0.25, 0.125, 0.0625, 0, 0, 0, 0], atol=0.015)
    np.testing.assert_allclose(chances["by_then"][:4], chances["first"][:4].cumsum())


def test_a_threshold_can_be_crossed_downwards_or_by_the_running_total():
    forecast = normal(correlation=1, means={"a": 10.0})
    below = forecast.crossing(Threshold(9, below=True), draws=20_000)
    np.testing.assert_allclose(below["by_then"], norm.cdf(-1), atol=0.01)
    stock = forecast.crossing(Threshold(30, running=True), draws=20_000)
    np.testing.assert_allclose(stock["by_then"], norm.sf(30 / np.arange(1, 5) - 10), atol=0.01)


def test_questions_draw_a_few_series_at_a_time(monkeypatch):
    together = normal().total()
    monkeypatch.setattr(drawing, "VALUES_A_BLOCK", 2000)
    monkeypatch.setattr(limits, "MOST_PATH_VALUES", 4000)
    pd.testing.assert_frame_equal(normal().total(), together)


@pytest.mark.parametrize(
    ("ask", "cause"),
    [
        (lambda: normal().total("fortnight"), "by must be None, 'running' or one of"),
        (lambda: normal().total("hour"), "shorter than a step"),
        (lambda: normal(times=range(9)).total("month"), "need dates"),
        (lambda: normal().peak([50]), "strictly between 0 and 1"),
        (lambda: normal().to_frame([0.8]), "level is in percent"),
        (lambda: normal().crossing({"a": 1}), "no level for series 'b'"),
        (lambda: normal().crossing("high"), "must be a finite number"),
        (lambda: normal().crossing(np.nan), "must be a finite number"),
        (lambda: normal().paths(10**9), "past the limit"),
        (lambda: replace(normal(), has_joint_paths=False).total(), "no joint paths"),
    ],
)
def test_impossible_questions_name_their_cause(ask, cause):
    with pytest.raises(InputError, match=cause):
        ask()


def test_each_series_total_can_have_its_own_lead_time():
    totals = normal().total(lead_time=pd.Series({"b": 3.0, "a": 1.0, "gone": 9.0}))
    running = normal().total("running").drop(columns="ds").iloc[[0, 6]].reset_index(drop=True)
    assert totals["steps"].tolist() == [1, 3]
    pd.testing.assert_frame_equal(totals.drop(columns="steps"), running)
    assert normal().total(lead_time=0)["0.9"].tolist() == [0, 0]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"lead_time": {"a": 2}}, "no value for series 'b'"),
        ({"lead_time": {"a": 2, "b": 5}}, "series 'b' .* horizon of 4; got 5"),
        ({"lead_time": 1.5}, "whole number"),
        ({"lead_time": [1, 2]}, "finite number"),
        ({"lead_time": 2, "by": "week"}, "leave out by"),
    ],
)
def test_a_bad_lead_time_is_named(arguments, message):
    with pytest.raises(InputError, match=message):
        normal().total(**arguments)


def test_draws_made_in_pieces_are_fresh_add_up_and_ignore_the_other_series(monkeypatch):
    monkeypatch.setattr(drawing, "VALUES_A_PIECE", 64 * 300)
    paths = normal().paths(1000, seed=1)
    assert len(np.unique(paths[0, :, 0])) == 1000
    assert np.corrcoef(paths[0].T)[0, 3] == pytest.approx(0.5, abs=0.08)
    np.testing.assert_array_equal(normal(means={"b": 20.0}).paths(1000, seed=1)[0], paths[1])
    np.testing.assert_allclose(normal().aggregate().paths(1000, seed=1)[0], paths.sum(0))


def test_marginals_read_in_pieces_are_the_same(monkeypatch):
    whole = normal().to_frame()
    monkeypatch.setattr("priorcast.distributions.samplers.STEPS_AT_ONCE", 4)
    pd.testing.assert_frame_equal(normal().to_frame(), whole)


def test_a_larger_machine_raises_the_limits(monkeypatch):
    monkeypatch.setattr(limits, "MOST_PATH_VALUES", 80)
    with pytest.raises(InputError, match=r"2 series x 20 draws x 4 steps .* 80 for 6 GB"):
        normal().paths(20)
    monkeypatch.setenv("PRIORCAST_MEMORY_GB", "12")
    assert normal().paths(20).shape == (2, 20, 4)
