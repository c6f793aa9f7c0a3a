"""Explanations add up to the median, and find the parts that a simulation put in."""

import numpy as np
import pandas as pd
import pytest

import priorcast
from benchmarks.results import WORLDS, World, part_errors, simulate

DAYS = pd.date_range("2024-01-01", periods=154)
WEEKLY = 10 * np.sin(np.arange(154) * 2 * np.pi / 7)


def shop(name="a", seed=0, level=100.0, **columns):
    values = level + WEEKLY + np.random.default_rng(seed).normal(size=154)
    return pd.DataFrame({"unique_id": name, "ds": DAYS, "y": values, **columns})


def explained(forecast):
    parts = forecast.explain()
    medians = forecast.to_frame()
    pd.testing.assert_frame_equal(parts.iloc[:, :2], medians.iloc[:, :2])
    np.testing.assert_allclose(
        parts.iloc[:, 2:].sum(axis=1, skipna=False), medians["median"], atol=1e-8
    )
    return parts


@pytest.mark.parametrize(
    "world",
    [
        *(WORLDS[name] for name in ("monthly, product", "unannounced period", "daily counts")),
        *(WORLDS[name] for name in ("weekly, covariates", "daily, past-only covariate")),
        World("D", 1100, 60, {"season_weekly": 7}, ("events",), "product"),
    ],
)
def test_each_part_that_is_clear_of_the_noise_has_its_true_size(world):
    simulated = simulate(world, 5)
    explained(forecast := simulated.forecast())
    errors = part_errors(simulated, forecast).query("clear > 0")
    assert len(errors) > 1 and (errors["error over true size"] < 0.2).all()


def test_drivers_tell_the_periods_and_what_became_of_each_covariate():
    world = World("D", 300, 5, {"season_found": 11}, ("price", "leading", "useless"))
    drivers = simulate(world, 1).forecast().drivers().set_index("part")
    assert drivers["period"].dropna().to_dict() == {"season_found": 11}
    told = drivers.loc[["price", "leading", "useless", "season_weekly"]]
    assert told["kind"].tolist() == ["covariate", "past-only covariate", "covariate", "season"]
    assert told["status"].tolist() == ["used", "used", "ignored", "ignored"]
    assert (told["size"] > 0).tolist() == [True, True, False, False]


def test_each_rare_flag_gets_its_own_effect_even_on_one_day():
    fair, strike = (1 * np.isin(np.arange(154), on) for on in ([30, 80, 145], [50, 110, 145]))
    data = shop(fair=fair, strike=strike)
    data["y"] *= (1 + fair) * (1 - 0.4 * strike)
    parts = explained(priorcast.forecast(data[:140], 14, data[140:].drop(columns="y")))
    assert parts.loc[5, "fair"] > 50 and parts.loc[5, "strike"] < -30
    assert parts.drop(5)[["fair", "strike", "events"]].abs().max().max() < 1


def test_a_model_that_reads_no_covariates_is_not_explained_by_them():
    simulated = simulate(WORLDS["daily counts"], 1)
    with pytest.warns(priorcast.UnusedCovariatesWarning):
        forecast = priorcast.forecast(simulated.history, 28, simulated.future, "series")
    assert not explained(forecast)["promotion"].any()


def test_a_models_own_periods_name_its_seasons():
    parts = explained(priorcast.forecast(shop(), 14, model=priorcast.TabularPFN(season_length=7)))
    assert list(parts)[2:] == ["trend", "season_7", "events"]
    np.testing.assert_allclose(parts["season_7"], WEEKLY[:14], atol=1.5)


def test_a_series_parts_do_not_depend_on_the_others():
    both = priorcast.forecast(pd.concat([shop(), shop("b", 1)[60:]]), 14).explain()
    pd.testing.assert_frame_equal(both[:14], priorcast.forecast(shop(), 14).explain(), atol=1e-3)


def test_a_sums_parts_are_those_of_its_series_added_up():
    total = priorcast.forecast(pd.concat([shop(), shop("b", 1)]), 14).aggregate()
    np.testing.assert_allclose(explained(total)["season_weekly"], 2 * WEEKLY[:14], atol=2)
    assert total.drivers()["period"].dropna().tolist() == [7]


def test_the_group_lends_a_new_series_its_season_and_a_launch_everything():
    data = pd.concat([*(shop(name, k) for k, name in enumerate("abc")), shop("new", 3)[-4:]])
    launch = pd.DataFrame({"unique_id": "next", "ds": DAYS[-1:] + pd.Timedelta("1D")})
    forecast = priorcast.forecast(data, 7, launch, groups=[])
    parts = explained(forecast).set_index("unique_id")
    assert np.corrcoef(parts.loc["new", "group"], WEEKLY[:7])[0, 1] > 0.8
    assert parts.loc["a", "group"].abs().max() < 2
    assert not parts.loc["next", "trend"].any() and (parts.loc["next", "group"] > 80).all()
    explained(forecast.take(np.array([4])))
    explained(forecast.aggregate())


def test_scenarios_weigh_their_parts():
    offer = 1 * (np.random.default_rng(1).random(154) < 0.2)
    data = shop(offer=offer).assign(y=lambda frame: frame["y"] + 30 * offer)
    plans = [data[140:][["unique_id", "ds"]].assign(offer=on) for on in (0, 1)]
    forecast = priorcast.forecast(data[:140], 14, priorcast.Scenarios(plans, [1, 3]))
    assert explained(forecast)["offer"].mean() == pytest.approx(22.5, rel=0.15)


def test_a_running_totals_season_is_that_of_its_steps_so_far():
    parts = explained(priorcast.forecast(shop().assign(y=lambda frame: frame["y"].cumsum()), 14))
    np.testing.assert_allclose(parts["season_weekly"], WEEKLY[:14].cumsum(), atol=4)


def test_closed_days_and_a_median_of_zero_have_no_parts():
    slow = shop("slow").assign(y=np.random.default_rng(0).poisson(0.1, 154))
    data = pd.concat([shop()[DAYS.day_of_week < 6], slow])
    parts = explained(priorcast.forecast(data, 14)).set_index(["unique_id", "ds"])
    assert not parts.loc["slow"].any(axis=None)
    assert (parts.loc["a"].any(axis=1) == (parts.loc["a"].index.day_of_week < 6)).all()


@pytest.mark.parametrize("h", [1, 2, 30])
def test_awkward_series_are_explained_in_finite_parts(h):
    rng = np.random.default_rng(0)
    kinds = [[5.0], [0.0] * 20, [7.0] * 20, [1.0, np.nan, 2.0, np.nan], 1e12 + rng.normal(size=40)]
    kinds += [rng.normal(size=40) * 1e-12, np.exp(np.arange(40) / 3), rng.poisson(2, 40)]
    data = pd.concat(
        pd.DataFrame({"unique_id": k, "ds": range(len(y)), "y": y, "trend": rng.random(len(y))})
        for k, y in enumerate(kinds)
    )
    assert "covariate_trend" in explained(priorcast.forecast(data, h))


def test_a_model_of_another_kind_says_that_it_cannot_be_explained():
    with pytest.raises(priorcast.InputError, match="auto, series or tabular"):
        priorcast.forecast(shop(), 3, model=priorcast.ExactRuler()).explain()


def test_the_plot_shows_each_part_that_matters_with_names_as_text():
    simulated = simulate(WORLDS["weekly, covariates"], 2)
    renamed = (one.rename(columns={"price": "$a_$"}) for one in simulated[:2])
    chart = priorcast.forecast(next(renamed), 26, next(renamed)).plot_explanation()
    labels = [text.get_text() for text in chart.legends[0].get_texts()]
    assert {"median", "season_yearly", r"\$a_\$", "promotion"} < {
        *labels
    } and "useless" not in labels
    assert len(chart.axes) == 4 and chart._repr_png_()
