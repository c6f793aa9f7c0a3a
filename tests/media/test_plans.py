import numpy as np
import pandas as pd
import pytest

from priorcast.errors import InputError
from priorcast.loading import load
from priorcast.media.splits import PLACES, best_split


def test_a_plans_forecast_is_near_the_truth_and_can_be_saved(mix, plan, tmp_path):
    forecast = mix.forecast(plan)
    season = 200 * np.sin(2 * np.pi * np.arange(156, 164) / 52)
    truth = 2000 + season + 900 * 120 / 320 + 500 * 100 / 250 + 120 * 100 / 200
    assert forecast.mean_array()[0, 3:] == pytest.approx(truth[3:], rel=0.06)
    forecast.save(tmp_path / "plan")
    assert (load(tmp_path / "plan").paths(500, 1) == forecast.paths(500, 1)).all()


def test_the_effect_of_a_plan_starts_with_it_and_carries_over(mix, plan):
    burst = plan.assign(tv=plan["tv"] + 200 * (plan.index == 2))
    effect = mix.intervene(plan, do=burst)
    steps = effect.mean_array()[0]
    assert (effect.paths()[..., :2] == 0).all() and steps[2] > steps[4] > 0
    extra = 80 * 0.6 ** np.arange(6)
    truth = (900 * (120 + extra) / (320 + extra) - 900 * 120 / 320).sum()
    low, high = effect.total(levels=[0.025, 0.975]).iloc[0, -2:]
    assert truth / 2 < low < truth < high < 2 * truth


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda plan: plan.assign(tv=-1), "do gives .* negative spend on channel 'tv'"),
        (lambda plan: plan.drop(columns="search"), "missing or negative spend on channel 'search'"),
        (lambda plan: plan.drop(3), "do lacks 2024-01-22"),
        (lambda plan: plan[:4], "the same times"),
        (lambda plan: plan.assign(promo=1), "differ in the control 'promo'"),
    ],
)
def test_a_bad_plan_is_named(mix, plan, spoil, message):
    with pytest.raises(InputError, match=message):
        mix.intervene(plan, do=spoil(plan))


def test_the_best_split_leaves_the_weak_channel_but_stays_near_today(mix):
    allocation = mix.optimize(4000, 13)
    table = allocation.to_frame().set_index("channel")
    assert table["spend"].sum() == pytest.approx(4000) == table["today"].sum()
    assert (table["spend"] / table["today"]).between(0.499, 1.501).all()
    assert table.loc["social", "spend"] < 0.7 * table.loc["social", "today"]
    assert allocation.gain > 0 and allocation.chance_of_gain > 0.8


def test_the_gain_is_the_effect_of_the_plan_with_what_carries_over(mix):
    allocation = mix.optimize(None, 8)
    after = mix.optimize(None, 40).plan(today=True)[8:]
    old, new = (pd.concat([allocation.plan(today), after]) for today in (True, False))
    assert mix.intervene(old, do=new).mean_array().sum() == pytest.approx(allocation.gain, rel=0.1)


def test_bounds_hold_and_the_other_channels_make_room(mix):
    table = mix.optimize(4000, 13, {"social": (3000, None)}).to_frame()
    assert table["spend"][2] == pytest.approx(3000) and table["spend"].sum() == pytest.approx(4000)
    with pytest.raises(InputError, match="the bounds allow 5,000"):
        mix.optimize(4000, 13, {"tv": (5000, 6000)})
    with pytest.raises(InputError, match="above 0"):
        mix.optimize(-1, 13)


def test_a_budget_beyond_all_that_was_seen_is_flagged(mix):
    with pytest.warns(UserWarning, match="than any week has seen"):
        mix.optimize(40_000, 13)


def test_one_budget_moves_between_brands_and_separate_ones_do_not(estimate, df):
    both = estimate(pd.concat([df.assign(unique_id="a"), df.assign(unique_id="b", y=df["y"] / 3)]))
    shared, own = (
        both.optimize(budget, 13).to_frame().groupby("unique_id")["spend"].sum()
        for budget in (8000, {"a": 3000, "b": 5000})
    )
    assert shared["a"] > 4800 and own.to_numpy() == pytest.approx([3000, 5000])


def test_a_small_budget_is_not_spread_over_two_s_curves():
    curve = PLACES**3 / (PLACES**3 + 0.6**3)
    split = best_split(0.9, np.array([[0, 1.0]] * 2), np.array([curve, 1.01 * curve]))
    assert split == pytest.approx([0, 0.9], abs=1e-6)
