import numpy as np
import pandas as pd
import pytest

import priorcast
from priorcast import InputError, Scenarios

RNG_SEED = 1
MODELS = ["tabular", "auto"]


def bands(history, future, model="tabular", h=14, **options):
    return (
        priorcast.forecast(history, h, future, model, **options)
        .quantile_array([0.1, 0.5, 0.9])[0]
        .T
    )


def error(history, future, truth, model="tabular", **options):
    return np.abs(bands(history, future, model, len(truth), **options)[1] - truth).mean()


@pytest.mark.parametrize("model", MODELS)
def test_known_covariates_are_used_down_to_the_noise(shop, model):
    history, _, truth = shop
    assert error(*shop, model) < 1.5
    assert error(history[["ds", "y"]], None, truth, model) > 6


@pytest.mark.parametrize("model", MODELS)
def test_the_order_and_units_of_covariates_change_nothing(shop, model):
    history, future, _ = shop
    expected = bands(history, future, model)
    assert bands(history.iloc[::-1, ::-1], future.iloc[::-1], model) == pytest.approx(
        expected, abs=0.02
    )
    cents = [frame.assign(price=1e6 + 100 * frame["price"]) for frame in (history, future)]
    assert bands(*cents, model) == pytest.approx(expected, abs=0.02)


@pytest.mark.parametrize("model", MODELS)
def test_one_absurd_value_in_the_target_does_little_harm(shop, model):
    history, future, truth = shop
    history.loc[70, "y"] = 1e9
    assert error(history, future, truth, model) < 2


def test_one_query_does_not_affect_another(shop):
    history, future, _ = shop
    before = bands(history, future)
    future.iloc[5, future.columns.get_loc("price")] = 9.0
    moved = np.abs(bands(history, future) - before).max(0) > 1e-3
    assert np.flatnonzero(moved).tolist() == [5]


def test_thirty_useless_covariates_do_little_harm(shop):
    history, future, truth = shop
    noise = pd.DataFrame(np.random.default_rng(RNG_SEED).normal(size=(164, 30))).add_prefix("x")
    assert error(history.join(noise), future.join(noise), truth) < 1.3 * error(*shop)


def test_text_levels_are_used_and_a_new_one_has_no_effect(shop):
    history, future, truth = shop
    history, future = (
        f.assign(promo=np.where(f["promo"], "leaflet", "none")) for f in (history, future)
    )
    assert error(history, future, truth) < 1.5
    new, missing = (bands(history, future.assign(promo=level)) for level in ("radio", None))
    assert new == pytest.approx(missing)
    known = bands(history, future)
    assert (new[2] - new[0]).min() > 3 * (known[2] - known[0]).mean()


def test_a_missing_covariate_value_widens_its_own_step(shop):
    history, future, _ = shop
    history.loc[::9, "price"] = np.nan
    future.iloc[3, future.columns.get_loc("price")] = np.nan
    low, _, high = bands(history, future)
    assert (high - low)[3] > 2 * np.delete(high - low, 3).mean()


def test_a_covariate_that_never_varied_has_no_effect(shop):
    history, future, _ = shop
    with_tax = bands(history.assign(tax=0.1), future.assign(tax=5e9))
    assert with_tax == pytest.approx(bands(history, future), abs=0.02)


@pytest.mark.parametrize("model", MODELS)
def test_a_past_only_covariate_helps_as_far_as_it_leads(model):
    rng = np.random.default_rng(RNG_SEED)
    orders = rng.normal(size=215)
    sales = 3 * orders[:210] + 0.3 * rng.normal(size=210)
    frame = pd.DataFrame({"ds": np.arange(200), "y": sales[:200], "orders": orders[5:205]})
    low, median, high = bands(frame, None, model, 10)
    assert np.abs(median - sales[200:])[:5].mean() < 0.6
    assert (high - low)[5:].min() > 3 * (high - low)[:5].max()


@pytest.mark.parametrize("freq", ["15min", "h", "B", "W", "MS", "QS", "YS"])
@pytest.mark.parametrize("model", MODELS)
def test_learns_a_u_shaped_effect_at_every_frequency(freq, model):
    rng = np.random.default_rng(RNG_SEED)
    frame = pd.DataFrame(
        {"ds": pd.date_range("1950", periods=88, freq=freq), "x": rng.normal(size=88)}
    )
    y = np.abs(frame["x"].to_numpy()) * 5 + 0.3 * rng.normal(size=88).cumsum()
    assert error(frame[:80].assign(y=y[:80]), frame[80:], y[80:], model) < 1.3


def test_holidays_come_from_the_countrys_calendar():
    import holidays

    days = pd.date_range("2022-01-01", "2024-10-07")
    closed = days.isin(
        pd.to_datetime(list(holidays.country_holidays("DE", years=days.year.unique())))
    )
    y = 100 - 60 * closed + np.random.default_rng(RNG_SEED).normal(size=len(days))
    history = pd.DataFrame({"ds": days, "y": y})[:-7]
    assert error(history, None, y[-7:], "auto", holidays="DE") < 2
    with pytest.raises(InputError, match="'XX'"):
        priorcast.forecast(history, 7, holidays="XX")


def test_auto_runs_the_tabular_backend_only_where_covariates_tell_something(shop):
    history, future, _ = shop
    idle = history.assign(unique_id="idle", price=3.0, promo=False)
    both = pd.concat([history.assign(unique_id="driven"), idle])
    futures = pd.concat([future.assign(unique_id=name) for name in ("driven", "idle")])
    fc = priorcast.forecast(both, 14, futures)
    assert fc.used[0] == "tabular 35% + series 65%"
    assert fc.used[1] == "series"
    alone = priorcast.forecast(idle[["unique_id", "ds", "y"]], 14, model="series")
    assert fc.paths(20, seed=1)[1] == pytest.approx(alone.paths(20, seed=1)[0], abs=0.01)


def test_scenarios_mix_by_weight_and_each_path_stays_in_one(shop):
    history, future, _ = shop
    futures = [future.assign(price=price, promo=False) for price in (2.0, 4.0)]
    cheap, dear = (priorcast.forecast(history, 14, one) for one in futures)
    fc = priorcast.forecast(history, 14, Scenarios(futures, weights=[1, 3]))
    assert fc.mean_array() == pytest.approx(0.25 * cheap.mean_array() + 0.75 * dear.mean_array())
    expected = np.dstack([dear.quantile_array([0.5]), cheap.quantile_array([0.5])])
    assert fc.quantile_array([0.375, 0.875]) == pytest.approx(expected, abs=0.1)
    in_cheap = (fc.take(np.array([0])).paths(2000, seed=0)[0] > expected[0].mean(-1)).mean(1)
    assert ((in_cheap < 0.1) | (in_cheap > 0.9)).mean() > 0.99
    assert in_cheap.mean() == pytest.approx(0.25, abs=0.03)


def test_scenarios_must_agree_in_columns_and_weights(shop):
    history, future, _ = shop
    with pytest.raises(InputError, match="'promo'"):
        priorcast.forecast(history, 14, Scenarios([future, future.drop(columns="promo")]))
    with pytest.raises(InputError, match="weights"):
        Scenarios([future, future], [1, -1])


def test_the_time_table_follows_the_local_clock_and_hides_the_queries_target():
    times = pd.date_range("2024-03-20", periods=400, freq="h", tz="Europe/Berlin")
    frame = pd.DataFrame({"ds": times, "y": np.sin(times.hour / 24 * 2 * np.pi)}).drop(
        index=[50, 51]
    )
    table = priorcast.time_table(frame, 24)
    assert table["y"].isna().tolist() == [False] * 398 + [True] * 24
    assert table["index"].iloc[-1] == 423
    assert table.groupby(table["ds"].dt.hour)["sin_24"].std().max() < 1e-9
    assert (table["weekend"] == (table["ds"].dt.dayofweek >= 5)).all()
