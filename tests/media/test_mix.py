import numpy as np
import pandas as pd
import polars as pl
import pytest

from priorcast.media.model import media_mix


def test_spend_that_varies_freely_shows_its_return(mix, shop):
    table = mix.roas([0.02, 0.5, 0.98])
    assert list(table.columns) == ["channel", "mean", "0.02", "0.5", "0.98"]
    assert ((table["0.02"] < shop[1]) & (shop[1] < table["0.98"])).all()
    assert table["0.5"][0] == pytest.approx(shop[1][0], rel=0.2)


def test_every_answer_comes_from_the_same_draws(mix, df):
    weekly = mix.contributions([0.5]).pivot(index="ds", columns="channel", values="mean")
    assert weekly.sum(axis=1).to_numpy() == pytest.approx(df["y"].to_numpy())
    totals, roas = mix.contributions([0.1], total=True)[:3], mix.roas([0.1])
    for column in ("mean", "0.1"):
        assert (totals[column] / totals["spend"]).to_numpy() == pytest.approx(roas[column], 1e-4)
    curves = mix.response_curves([], [0, 0.99, 1, 1.01]).set_index(["multiple", "channel"])
    assert (curves.loc[0, "mean"] == 0).all()
    assert (curves.loc[1, "mean"] * len(df)).to_numpy() == pytest.approx(totals["mean"], 1e-4)
    step = curves.loc[1.01] - curves.loc[0.99]
    slopes = (step["mean"] / step["spend"]).to_numpy()
    assert slopes == pytest.approx(mix.marginal_roas()["mean"], rel=2e-3)


def test_a_slow_channel_is_told_from_a_quick_one(mix):
    at_once = mix.carryover([0.5]).query("lag == 0").set_index("channel")["0.5"]
    assert at_once["tv"] == pytest.approx(0.4, abs=0.12) and at_once["search"] > 0.7


def test_channels_that_move_together_compete_for_the_credit(df):
    twins = df.assign(tv=df["tv"] / 2, video=df["tv"] / 2)
    draws = media_mix(twins, ["tv", "video", "search", "social"], draws=300).roas_draws()
    assert np.corrcoef(np.log(draws[:, :2]).T)[0, 1] < -0.25


def test_the_order_of_channels_and_the_unit_of_money_change_nothing(mix, df):
    cents = df.assign(**{name: 100 * df[name] for name in [*mix.channels, "y"]})
    other = media_mix(cents[cents.columns[::-1]], mix.channels[::-1], draws=300)
    assert other.roas_draws()[:, ::-1] == pytest.approx(mix.roas_draws(), rel=1e-3)
    assert other.marginal_roas()["mean"][::-1].to_numpy() == pytest.approx(
        mix.marginal_roas()["mean"], rel=1e-2
    )


@pytest.mark.parametrize(("outcome", "price"), [("conversions", 3), (None, 80)])
def test_conversions_scale_with_their_unit(estimate, df, outcome, price):
    few, fewer = (estimate(df.assign(y=df["y"] / k / price), outcome=outcome) for k in (1, 10))
    assert few.roas_draws() == pytest.approx(10 * fewer.roas_draws(), rel=1e-3)


def test_polars_in_gives_polars_out(estimate, df, mix):
    table = estimate(pl.from_pandas(df)).roas()
    assert table["mean"].to_numpy() == pytest.approx(mix.roas()["mean"])
    assert isinstance(table, pl.DataFrame)


def test_a_brands_answer_does_not_depend_on_the_others(estimate, df):
    north, south = df.assign(unique_id="north"), df[30:].assign(unique_id="south", social=0.0)
    both = estimate(pd.concat([south, north]))
    table = both.roas()
    assert table["unique_id"].tolist() == ["north"] * 3 + ["south"] * 2
    pd.testing.assert_frame_equal(table[:3], estimate(north).roas())
    assert len(both.contributions([])) == 4 * 156 + 3 * 126


def test_spend_that_follows_hidden_demand_is_not_taken_at_its_word():
    rng = np.random.default_rng(2)
    demand = np.convolve(rng.normal(0, 0.06, 160), np.ones(5), "valid")
    spend = 100 * np.exp(demand + rng.normal(0, 0.1, 156))
    sales = 2000 * np.exp(demand) + 1.5 * spend + rng.normal(0, 30, 156)
    frame = pd.DataFrame({"ds": range(156), "search": spend, "y": sales})
    slope, table = np.polyfit(spend, sales, 1)[0], media_mix(frame, ["search"]).roas([0.1, 0.5])
    assert table["0.5"][0] < 0.7 * slope and table["0.1"][0] < 0.4 * slope
