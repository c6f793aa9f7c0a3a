import pickle

import numpy as np
import pandas as pd
import pytest

from priorcast import Auto, InputError, Related, forecast
from priorcast.data.hierarchy import Hierarchy
from priorcast.data.panel import Columns
from priorcast.data.sums import like_for_like
from priorcast.distributions import reconciliation
from priorcast.frames.groups import checked_groups
from priorcast.frames.panels import to_panel, with_future
from priorcast.related import coherent

CROSSED = [["state"], ["state", "store"], ["product"], ["state", "product"]]


def hierarchy_of(frame, groups):
    panel = with_future(to_panel(frame, Columns(), groups=checked_groups(groups)), None, 1)
    return panel, Hierarchy.of(panel, panel.groups)


@pytest.mark.parametrize("groups", [[], CROSSED[:2], CROSSED])
@pytest.mark.parametrize("size", [0.1, 200])
def test_every_path_adds_up_in_whole_units(shops, groups, size):
    fc = forecast(shops(size), 3, groups=groups)
    drawn = fc.paths(40, 1)
    assert drawn.min() >= 0 and (drawn % 1 == 0).all() and drawn.std(1).max() > 0
    np.testing.assert_array_equal(fc.aggregate().paths(40, 1)[0], drawn.sum(0))
    by_product = drawn.reshape(6, 2, 40, 3).sum(0)
    np.testing.assert_array_equal(fc.aggregate("product").paths(40, 1), by_product)
    np.testing.assert_array_equal(fc.take(np.array([7, 2])).paths(40, 1), drawn[[7, 2]])
    np.testing.assert_allclose(fc.aggregate().mean_array()[0], fc.mean_array().sum(0))


@pytest.mark.parametrize("at_once", [coherent.VALUES_AT_ONCE, 20_000])
def test_marginals_are_those_of_the_paths(shops, at_once, monkeypatch):
    monkeypatch.setattr(coherent, "VALUES_AT_ONCE", at_once)
    fc = forecast(shops(), 3, groups=CROSSED)
    drawn, levels = fc.paths(3000, 5), np.array([0.1, 0.5, 0.9])
    below = (drawn[..., None] <= fc.quantile_array(levels)[:, None]).mean(1)
    assert np.abs(below - levels).max() < 0.08 and np.abs(below - levels).mean() < 0.02
    np.testing.assert_allclose(fc.mean_array(), drawn.mean(1), rtol=0.02)


def test_slow_movers_keep_their_rate():
    ids, steps = np.indices((150, 120)).reshape(2, -1)
    y = np.random.default_rng(0).poisson(0.05, len(ids))
    frame = pd.DataFrame({"unique_id": ids, "ds": steps, "y": y, "shelf": ids % 15})
    fc = forecast(frame, 6, groups=["shelf"])
    assert fc.mean_array().mean() == pytest.approx(0.05, rel=0.25)
    assert fc.paths(100, 0).mean() == pytest.approx(0.05, rel=0.25)


def test_the_groups_get_the_least_squares_answer(shops):
    _, hierarchy = hierarchy_of(shops(months=3), CROSSED)
    rng, count = np.random.default_rng(0), len(hierarchy)
    spreads, drawn = rng.uniform(1, 9, (12 + count, 1)), rng.normal(size=(12 + count, 1, 5))
    support = np.full(12, -np.inf), np.full(12, np.inf), np.zeros(12, bool)
    summing = np.vstack([np.eye(12), hierarchy.matrix.toarray()])
    roots = spreads**-0.5
    expected = np.linalg.lstsq(roots * summing, roots * drawn[:, 0], rcond=None)[0]
    series = drawn[:12].copy()
    means, guessed = np.zeros((12, 1)), np.zeros(count)
    reconciler = reconciliation.Reconciler(hierarchy, means, spreads, guessed, support)
    reconciler.reconcile(series, drawn[12:], np.zeros(12, np.uint64))
    last = hierarchy.matrix[hierarchy.groups_of(4)]
    np.testing.assert_allclose(last @ series[:, 0], last @ expected, atol=1e-9)


def test_signed_constant_and_bounded_series_stay_what_they_are(shops):
    frame = shops(months=40)
    frame.loc[frame["unique_id"] == "0a", "y"] = 7.5
    frame.loc[frame["unique_id"] == "0b", "y"] = 0
    frame.loc[frame["unique_id"] == "1a", "y"] -= 1000.25
    drawn = forecast(frame, 3, groups=CROSSED).paths(100, 0)
    assert (drawn[0] == 7.5).all() and (drawn[1] == 0).all() and np.median(drawn[2]) < -500
    bounded = forecast(shops(months=40), 12, groups=CROSSED, bounds=(100, 300)).paths(50, 0)
    assert (bounded.min(), bounded.max()) == (100, 300)


def test_a_late_start_or_a_gap_is_no_jump_in_the_group():
    index = 10.0 + np.arange(12) % 4
    values = np.outer([1.5, 2.25, 4], index)
    values[0, :8], values[1, 3] = np.nan, np.nan
    ids, steps = np.indices(values.shape).reshape(2, -1)
    frame = pd.DataFrame({"unique_id": ids, "ds": steps, "y": values.ravel()}).dropna()
    panel, hierarchy = hierarchy_of(frame, [])
    filled = like_for_like(panel, hierarchy.matrix, hierarchy.ids)
    np.testing.assert_allclose(filled.values, 7.75 * index, rtol=1e-4)


def test_a_young_series_learns_its_groups_christmas(shops):
    frame = shops(size=500)
    truth = frame.query("unique_id == '0a'")["y"].to_numpy()[-4:]
    frame = frame[
        (frame["ds"] < "2024-09") & ((frame["unique_id"] != "0a") | (frame["ds"] >= "2024"))
    ]
    medians = forecast(frame, 4, groups=CROSSED).quantile_array([0.5])[0, :, 0]
    np.testing.assert_allclose(medians, truth, rtol=0.2)
    alone = forecast(frame, 4, groups=CROSSED, model=Related(Auto(), learn=False))
    assert alone.quantile_array([0.5])[0, -1, 0] < 0.75 * truth[-1]


def test_a_series_whose_history_denies_the_season_does_not_borrow_it(shops):
    frame = shops(size=500).query("ds < '2024-09'").copy()
    frame.loc[frame["unique_id"] == "0a", "y"] = np.random.default_rng(0).poisson(300, 68)
    medians = forecast(frame, 4, groups=CROSSED).quantile_array([0.5])[0, :, 0]
    np.testing.assert_allclose(medians, 300, rtol=0.12)


def test_a_series_that_never_had_a_promotion_learns_its_effect():
    rng = np.random.default_rng(0)
    on = rng.random((12, 104)) < 0.2
    on[0] = np.arange(104) == 102
    y = rng.poisson(rng.uniform(200, 400, (12, 1)) * np.where(on, 2, 1))
    ids, steps = np.indices(y.shape).reshape(2, -1)
    frame = pd.DataFrame({"unique_id": ids, "ds": steps, "y": y.ravel(), "promo": on.ravel()})
    history = frame[(steps < 100) & ((ids > 0) | (steps >= 90))]
    fc = forecast(history, 4, frame[steps >= 100].drop(columns="y"), groups=[])
    means = fc.mean_array()[0]
    assert means[2] / means[1] == pytest.approx(2, rel=0.25)


def test_a_launch_is_forecast_from_its_group(shops):
    frame = shops().query("ds < '2024-09'").copy()
    frame.loc[frame["product"] == "b", "y"] *= 10
    times = pd.date_range("2024-10-01", periods=3, freq="MS")
    launch = pd.DataFrame({"unique_id": "new", "ds": times, "product": "b"})
    fc = forecast(frame, 4, launch, groups=["product"])
    assert (fc.ids[-1], fc.used[-1]) == ("new", "launch")
    means, drawn = fc.mean_array(), fc.paths(60, 0)
    np.testing.assert_allclose(means[-1], [0, *means[1:-1:2, 1:].mean(0)], rtol=0.05)
    np.testing.assert_array_equal(fc.aggregate().paths(60, 0)[0], drawn.sum(0))
    assert len(fc.to_frame().query("unique_id == 'new'")) == 4 and len(fc.plot("new").axes) == 1
    with pytest.raises(InputError, match=r"'new' is only in future.*column 'product'"):
        forecast(frame, 4, launch.drop(columns="product"), groups=["product"])


def test_series_that_end_early_are_forecast_from_the_common_end(shops):
    fc = forecast(shops(months=30)[:-3], 2, groups=CROSSED)
    assert fc.to_frame()["ds"].nunique() == 2 and fc.mean_array()[-1].min() > 50


def test_running_totals_never_fall(shops):
    frame = shops(size=0.5)
    frame["y"] = frame.groupby("unique_id")["y"].cumsum()
    drawn = forecast(frame, 5, groups=CROSSED).paths(50, 0)
    last = frame.groupby("unique_id")["y"].last().to_numpy()
    assert np.diff(drawn).min() == 0 and (last <= drawn[..., 0].T).all()


def test_a_skipped_series_does_not_come_back_as_a_launch(shops):
    frame = shops(months=21).assign(price=1.0)
    history, plan = frame.query("ds < '2020-09'").copy(), frame.query("ds >= '2020-09'")
    history.loc[3, "y"] = np.inf
    plan = pd.concat([plan, plan[:1].assign(unique_id="new", state=None)]).drop(columns="y")
    fc = forecast(history, 1, plan, groups=CROSSED, on_error="skip")
    assert set(fc.failures) == {"0a", "new"} and len(fc.ids) == 11


def test_bad_groups_are_named(shops):
    frame = shops(months=10)
    moved, blank, shifted = frame.copy(), frame.copy(), frame.copy()
    moved.loc[13, "state"], blank.loc[25, "state"] = "TX", None
    shifted["ds"] = pd.Timestamp("2024-01-01") + pd.to_timedelta(shifted.index % 10 * 7, "D")
    shifted.loc[:9, "ds"] += pd.Timedelta(days=1)
    for data, groups, freq, message in [
        (moved, CROSSED, None, "'state' changes within series '0b', from 'CA' to 'TX'"),
        (blank, CROSSED, None, "Series '1a' has a gap in column 'state'"),
        (shifted, CROSSED, "7D", "Series '0a'.* on another grid"),
        (frame, [["city"]], None, "groups names 'city'"),
        (frame, True, None, "groups must be a list of levels"),
        (frame, [[["state"]]], None, "must name columns"),
    ]:
        with pytest.raises(InputError, match=message):
            forecast(data, 2, freq=freq, groups=groups)
    assert list(forecast(moved, 2, groups=CROSSED, on_error="skip").failures) == ["0b"]


def test_a_stored_model_forecasts_the_same(shops):
    model, frame = Related(Auto()), shops(months=20)
    means = [
        forecast(frame, 2, model=one, groups=[]).mean_array()
        for one in (model, pickle.loads(pickle.dumps(model)), "auto")
    ]
    np.testing.assert_array_equal(means[1:], [means[0]] * 2)
