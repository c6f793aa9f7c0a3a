import numpy as np
import pandas as pd
import pytest

from priorcast import InputError, forecast, intervene

H, WEEKS = 6, 120


def shop(name="a", weeks=WEEKS, follows=0.0, spread=0.1, dip=0.0, seed=0):
    """A history with an elasticity of -2, and a plan at a price of 3."""
    rng = np.random.default_rng(seed)
    demand = 0.07 * np.convolve(rng.normal(size=weeks + 40), 0.8 ** np.arange(20))[20 : weeks + 20]
    logs = follows * demand + spread * rng.normal(size=weeks)
    sales = 500 * np.exp(demand - 2 * (logs - dip * np.append(0, logs[:-1])))
    times = pd.date_range(end="2025-02-09", periods=weeks + H, freq="W")
    frame = pd.DataFrame({"unique_id": name, "ds": times, "price": 3.0})
    return frame[:weeks].assign(price=3 * np.exp(logs), y=rng.poisson(sales)), frame[weeks:]


def cut(history, plan, **options):
    return intervene(history, H, plan, plan.assign(price=2.7), draws=600, **options)


def slope(effect, **options):
    return effect.elasticities([0.1, 0.5, 0.9], **options).iloc[-1, -3:].to_numpy(float)


def test_a_randomised_price_gives_its_elasticity_on_paths_paired_with_the_forecast():
    history, plan = shop(weeks=500)
    effect = cut(history, plan, confounding="none")
    low, median, high = slope(effect)
    assert -2.7 < low < -2 < high < -1.3 and median == pytest.approx(-2, abs=0.3)
    assert effect.relative([0.5])["0.5"][0] == pytest.approx(0.9**-2 - 1, abs=0.04)
    np.testing.assert_array_equal(effect.baseline, forecast(history, H, plan).paths(600, seed=0))
    assert (effect.paths() >= 0).all() and (effect.changed % 1 == 0).all()


def test_a_price_that_follows_demand_is_not_taken_at_face_value():
    history, plan = shop(follows=0.5, spread=0.04)
    assert np.polyfit(np.log(history["price"]), np.log(history["y"]), 1)[0] > -1
    low, _, high = slope(cut(history, plan))
    assert low < -1.8 < high
    assert high - low > 2 * np.ptp(slope(cut(history, plan, confounding="none")))


def test_a_stated_sign_holds_in_every_draw_and_a_wrong_one_is_pointed_out():
    history, plan = shop(weeks=20, spread=0.01)
    with pytest.warns(UserWarning, match="far outside its past range"):
        assert cut(history, plan, signs={"price": -1}).paths().min() >= 0
    with pytest.warns(UserWarning, match="against the stated sign"):
        assert cut(*shop(), signs={"price": 1}, confounding="none").paths().max() <= 0


def test_purchases_pulled_forward_come_back_as_a_dip_and_nothing_moves_earlier():
    history, plan = shop(weeks=300, dip=0.6)
    promotion = plan.assign(price=[3, 2.5, 3, 3, 3, 3])
    effect = intervene(history, H, plan, promotion, confounding="none")
    before, during, after = effect.mean_array()[0, :3]
    assert before == 0 and after < -0.2 * during < 0
    assert slope(effect, lasting=True)[1] == pytest.approx(-0.8, abs=0.4)


def test_a_lever_that_never_varied_gets_a_wide_answer_that_says_so():
    with pytest.warns(UserWarning, match="'price' never varied"):
        effect = cut(*shop(spread=0.0))
    low, _, high = slope(effect)
    assert low < -1.5 and high > 0
    assert "prior alone" in effect.summary()["note"][0]


def test_thin_series_pool_their_evidence_only_with_groups():
    shops = [shop(k, seed=k) for k in range(6)] + [shop(6, weeks=30, spread=0.0)]
    history, plan = map(pd.concat, zip(*shops, strict=True))
    with pytest.warns(UserWarning, match="comes from the other series"):
        pooled = slope(cut(history, plan, groups=[], confounding="none"))
    assert -3.2 < pooled[0] < -2 < pooled[2] < -1
    with pytest.warns(UserWarning, match="prior alone"):
        apart = cut(history, plan)
    np.testing.assert_allclose(apart.paths()[0], cut(*shops[0]).paths()[0], atol=1)


def test_a_product_yet_to_launch_is_refused_and_not_given_a_zero():
    history, plan = map(pd.concat, zip(*(shop(k, seed=k) for k in range(4)), strict=True))
    with pytest.raises(InputError, match="Series 3 is only in the plans"):
        cut(history.query("unique_id < 3"), plan, groups=[])


def test_a_category_is_a_lever_and_a_target_below_zero_moves_by_an_amount():
    history, plan = shop()
    rng = np.random.default_rng(0)
    shown = rng.choice(["", "leaflet", "display"], WEEKS)
    history = history.assign(promotion=shown, y=rng.normal(size=WEEKS) + 3 * (shown == "display"))
    plan = plan.assign(promotion="")
    effect = intervene(history, H, plan, plan.assign(promotion="Display"), confounding="none")
    assert effect.mean_array()[0, 0] == pytest.approx(3, abs=0.6)
    row = effect.elasticities().iloc[0]
    assert (row["lever"], row["measure"]) == ("promotion=display", "change per unit")
    with pytest.warns(UserWarning, match="'promotion=radio' never varied"):
        intervene(history, H, plan, plan.assign(promotion="radio"))


def test_a_price_of_zero_on_closed_days_is_no_price():
    history, plan = shop()
    history.loc[history.index[::15], ["price", "y"]] = 0
    blank = history.assign(price=history["price"].replace(0, np.nan))
    np.testing.assert_array_equal(slope(cut(history, plan)), slope(cut(blank, plan)))


def test_equal_plans_have_no_effect_and_say_so():
    history, plan = shop()
    with pytest.warns(UserWarning, match="the same"):
        effect = intervene(history, H, plan, plan)
    assert not effect.paths().any() and effect.elasticities().empty


def test_a_bad_series_can_be_skipped():
    history, plan = map(pd.concat, zip(shop("a"), shop("b"), strict=True))
    history.loc[history["unique_id"] == "b", "y"] = np.nan
    effect = cut(history, plan, on_error="skip")
    assert list(effect.ids) == ["a"] and list(effect.failures) == ["b"]


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (lambda plan: plan[:-1], {}, "plan has 2025-02-09 for series 'a', which do lacks"),
        (lambda plan: plan.assign(unique_id="b"), {}, "plan has series 'a', which do lacks"),
        (lambda plan: plan.drop(columns="price"), {}, "column 'price', which do lacks"),
        (lambda plan: plan.drop(columns="ds"), {}, "do has no column 'ds'"),
        (lambda plan: plan.assign(price=np.nan), {}, "Only one of the plans gives 'price'"),
        (lambda plan: plan, {"signs": {"cost": 1}}, "signs names 'cost'"),
        (lambda plan: plan, {"signs": {"price": 0}}, "must be 1 or -1"),
    ],
)
def test_bad_input_is_named(change, options, message):
    history, plan = shop()
    with pytest.raises(InputError, match=message):
        intervene(history, H, plan, change(plan), **options)
