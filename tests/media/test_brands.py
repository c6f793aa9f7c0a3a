import numpy as np
import pandas as pd
import pytest

from priorcast.errors import InputError, UnusedCovariatesWarning
from priorcast.media.model import media_mix

WEEKDAYS = np.array([1, 1, 1, 1, 2, 4, 0]) / 10


@pytest.fixture
def daily(df):
    """The same weeks by the day, after three days of a week that is not whole."""
    days = df.loc[df.index.repeat(7)].reset_index(drop=True)
    days["ds"] = pd.date_range(df["ds"][0], periods=len(days))
    days[["tv", "search", "social"]] /= 7
    days["y"] *= np.resize(WEEKDAYS, len(days))
    return pd.concat([days[:3].assign(ds=days["ds"][:3] - pd.Timedelta(days=3)), days])


def test_daily_rows_give_the_answer_of_their_weeks(estimate, df, daily, pause):
    test = pause(df, "search", 60)
    weekly = estimate(df, pd.DataFrame([test]))
    by_day = estimate(daily, pd.DataFrame([test | {"end": test["end"] + pd.Timedelta(days=6)}]))
    assert by_day.roas_draws() == pytest.approx(weekly.roas_draws(), rel=1e-3)
    assert by_day.contributions([])["ds"].equals(weekly.contributions([])["ds"])


def test_a_missing_day_is_not_a_day_without_sales(estimate, daily, mix):
    gappy = estimate(daily.drop(range(14, 1000, 49)))
    assert gappy.roas()["0.5"].to_numpy() == pytest.approx(mix.roas()["0.5"], rel=0.05)


def test_a_daily_plan_is_forecast_by_the_day(estimate, daily):
    mix = estimate(daily)
    plan = mix.optimize(None, 10).plan(today=True)
    assert plan["search"][0] == pytest.approx(daily["search"][-364:].mean())
    means = mix.forecast(plan).mean_array()[0]
    assert means[:7] / means[:7].sum() == pytest.approx(WEEKDAYS, abs=0.04)
    assert means[:7].sum() == pytest.approx(daily["y"][-28:].sum() / 4, rel=0.2)


def test_blanks_before_a_channel_starts_are_no_spend(estimate, df):
    late = [df.assign(social=df["social"].where(df.index > 80, blank)) for blank in (0, np.nan)]
    zeros, blanks = map(estimate, late)
    assert (zeros.roas_draws() == blanks.roas_draws()).all()
    assert (blanks.contributions().query("channel == 'social'")["0.9"][:81] == 0).all()


def test_a_missing_week_leaves_a_gap_in_the_baseline(estimate, df, mix):
    gappy = estimate(df.drop([50, 51]))
    assert gappy.contributions([])["mean"].isna().sum() == 2
    assert gappy.roas()["0.5"].to_numpy() == pytest.approx(mix.roas()["0.5"], rel=0.2)


def test_a_channels_impressions_are_not_a_control_but_a_flag_is(estimate, df, mix):
    more = df.assign(views=df["search"] * 900)
    with pytest.warns(UnusedCovariatesWarning, match="'views' \\('search'\\)"):
        found = estimate(more)
    assert found.controls == ["promo"] and (found.roas_draws() == mix.roas_draws()).all()
    assert estimate(more, controls=["views"]).controls == ["views"]
    assert estimate(df.assign(event=df["tv"] > 0)).controls == ["promo", "event"]


@pytest.mark.parametrize("mark", ["sale", 1.0])
def test_a_control_may_mark_its_weeks_and_leave_the_rest_blank(estimate, df, mix, mark):
    marked = estimate(df.assign(promo=df["promo"].map({1.0: mark})))
    assert marked.roas_draws() == pytest.approx(mix.roas_draws(), rel=1e-3)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (
            lambda df: df.assign(tv=df["tv"].mask(df.index == 9, -5)),
            "'tv' has negative.*2021-03-08",
        ),
        (lambda df: df.assign(search=df["search"].mask(df.index == 9)), "'search' has no value"),
        (lambda df: df.assign(tv=0), "'tv' never spent"),
        (lambda df: df.assign(tv="much"), "'tv' must hold numbers"),
        (lambda df: df[:30], "too short: its history has 30 weeks"),
        (lambda df: df.assign(ds=pd.date_range("2020", periods=156))[:5], "too short"),
        (lambda df: df.drop(columns="tv"), "channels names 'tv'"),
        (lambda df: df.assign(y=5), "must vary"),
        (lambda df: df.assign(note=df.index.map("week {}".format)), "'note' has 156 different"),
        (lambda df: df.assign(ds=pd.date_range("2000", periods=156, freq="MS")), "daily or weekly"),
        (lambda df: pd.concat([df] * 4).assign(ds=range(624)), "past the limit of 523"),
    ],
)
def test_bad_data_is_named(estimate, df, spoil, message):
    with pytest.raises(InputError, match=message):
        estimate(spoil(df))


def test_channels_must_be_a_few_different_columns(df):
    for channels, message in (([], "1 to 30"), (["tv", "tv"], "twice"), (["y"], "not among")):
        with pytest.raises(InputError, match=message):
            media_mix(df, channels)
