import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

from priorcast import DoPFN, InputError


@pytest.fixture(scope="module")
def clinic():
    """Older patients and those of one ward are treated more, and treatment helps the young most."""
    rng = np.random.default_rng(0)
    age, ward = rng.normal(size=1500), rng.choice(["east", "west", "north"], 1500)
    t = rng.random(1500) < 1 / (1 + np.exp(-age - (ward == "east")))
    effect = 2 - age
    y = 3 * age + 4 * (ward == "east") + t * effect + rng.normal(size=1500)
    X = pd.DataFrame({"age": age, "ward": ward, "weight": rng.normal(size=1500)})
    X.loc[::7, "weight"] = np.nan
    return X, t, y, effect


@pytest.fixture(scope="module")
def model(clinic):
    return DoPFN("none").fit(*clinic[:3])


def confounded(rows, seed=0):
    """An effect of 1, an instrument, and a hidden cause that doubles the observed slope."""
    hidden, instrument, noise = np.random.default_rng(seed).normal(size=(3, rows))
    t = hidden + instrument
    return t, t + 2 * hidden + noise, instrument


def width(fitted):
    return np.ptp(fitted.ate_interval())


def test_observed_confounders_are_adjusted_for_and_each_units_effect_is_found(clinic, model):
    X, t, y, effect = clinic
    assert y[t].mean() - y[~t].mean() > 4
    assert model.ate() == pytest.approx(effect.mean(), abs=0.15)
    assert np.abs(model.effect(X) - effect).mean() < 0.2
    low, high = model.effect_interval(X, alpha=0.05)
    assert ((low < effect) & (effect < high)).mean() > 0.8


def test_the_average_is_that_of_the_units_and_can_be_taken_over_the_treated(clinic, model):
    X, t, _, effect = clinic
    assert model.effect(X).mean() == pytest.approx(model.ate())
    assert model.ate(X[t]) == pytest.approx(effect[t].mean(), abs=0.15)
    assert model.ate(t0=True, t1=False) == pytest.approx(-model.ate())


def test_quantiles_under_do_cover_the_outcomes_of_setting_the_treatment(clinic, model):
    X, t, y, effect = clinic
    all_treated = y + ~t * effect
    low, high = model.predict_quantiles(X, do=1, levels=[0.1, 0.9]).T
    assert ((low < all_treated) & (all_treated < high)).mean() == pytest.approx(0.8, abs=0.05)
    assert model.predict(X, do=t).mean() == pytest.approx(y.mean(), abs=0.1)


def test_two_worlds_that_share_one_table_stay_open_until_an_experiment_parts_them():
    rng = np.random.default_rng(1)
    cause, noise, lot = rng.normal(size=(3, 5000))
    low, high = DoPFN().fit(None, cause, 2 * cause + 0.5 * noise).ate_interval(alpha=0.1)
    assert low <= 0 and high >= 2  # the treatment causes the outcome, or its own cause does
    by_lot = np.arange(5000) < 1000
    t = np.where(by_lot, lot, cause)
    for truth, y in ((2, 2 * t + 0.5 * noise), (0, 2 * cause + 0.5 * noise)):
        low, high = DoPFN().fit(None, t, y, randomised=by_lot).ate_interval(alpha=0.05)
        assert low <= truth <= high and high - low < 0.5


def test_rows_narrow_the_interval_only_with_an_assumption_or_an_instrument():
    few, many = confounded(200), confounded(20_000)
    assert width(DoPFN().fit(None, *many[:2])) > 0.7 * width(DoPFN().fit(None, *few[:2])) > 0.5
    assert width(DoPFN("none").fit(None, *many[:2])) < 0.2 * width(
        DoPFN("none").fit(None, *few[:2])
    )
    with_instrument = DoPFN().fit(None, *many[:2], instruments=many[2])
    assert with_instrument.ate() == pytest.approx(1, abs=0.1)
    assert width(with_instrument) < 0.25 * width(DoPFN().fit(None, *few[:2], instruments=few[2]))


def test_an_instrument_may_be_a_column_which_is_then_no_feature():
    t, y, instrument = confounded(2000)
    X = pd.DataFrame({"rain": instrument, "age": np.arange(2000) % 7})
    named = DoPFN(instruments="rain").fit(X, t, y)
    assert named.ate() == DoPFN().fit(X[["age"]], t, y, instruments=instrument).ate()
    assert named.ate() == DoPFN().fit(X, t, y, instruments=X[["rain"]]).ate()
    np.testing.assert_array_equal(named.effect(X[:3]), named.effect(X[["age"]][:3]))


def test_a_dose_may_saturate():
    rng = np.random.default_rng(2)
    dose = rng.uniform(0, 10, 2000)
    fitted = DoPFN("none").fit(None, dose, np.minimum(dose, 5) + 0.3 * rng.normal(size=2000))
    assert fitted.ate(t0=1, t1=4) == pytest.approx(3, abs=0.3)
    assert fitted.ate(t0=6, t1=9) == pytest.approx(0, abs=0.3)


def test_a_binary_outcome_gets_chances_and_whole_quantiles():
    rng = np.random.default_rng(3)
    t = rng.integers(2, size=4000)
    fitted = DoPFN(randomised=True).fit(None, t, rng.random(4000) < 0.2 + 0.1 * t)
    assert fitted.ate() == pytest.approx(0.1, abs=0.035)
    assert fitted.predict(None, do=1) == pytest.approx(0.3, abs=0.05)
    assert fitted.predict_quantiles(None, 1, [0.1, 0.9]).tolist() == [[0, 1]]


def test_a_category_with_hundreds_of_levels_is_adjusted_for():
    rng = np.random.default_rng(4)
    store, size = rng.integers(300, size=3000), rng.normal(size=300)
    t = size[store] + rng.normal(size=3000)
    y = t + 3 * size[store] + rng.normal(size=3000)
    fitted = DoPFN("none").fit(pd.DataFrame({"store": store.astype(str)}), t, y)
    assert fitted.ate() == pytest.approx(1, abs=0.2)


def test_an_outcome_with_no_noise_or_no_variation_has_a_finite_answer():
    x, t = np.linspace(0, 1, 40), np.arange(40) % 2
    assert DoPFN("none").fit(x, t, x + 2 * t).ate_interval() == pytest.approx((2, 2), abs=0.05)
    assert DoPFN().fit(x, t, np.full(40, 1.5)).ate_interval() == pytest.approx((0, 0), abs=0.1)


def test_units_row_order_and_kind_of_frame_do_not_matter(clinic, model):
    X, t, y, _ = clinic
    turned = DoPFN("none").fit(pl.from_pandas(X[::-1]), pl.Series(t[::-1]), 1000 * y[::-1] + 0.5)
    shuffled = X[["weight", "ward", "age"]]
    np.testing.assert_allclose(turned.effect(shuffled), 1000 * model.effect(X), atol=1)


def test_named_arms_are_ordered_only_where_the_names_say_how(clinic, model):
    X, t, y, _ = clinic
    assert DoPFN("none").fit(X, np.where(t, "drug", "placebo"), y).ate() == model.ate()
    unclear = DoPFN("none").fit(X, np.where(t, "blue", "red"), y)
    with pytest.raises(InputError, match="Which of 'blue' and 'red' is the control"):
        unclear.ate()
    assert unclear.ate(t0="red") == pytest.approx(model.ate(), abs=0.1)


def test_it_clones_and_pickles_as_its_table(clinic, model):
    assert clone(model).get_params()["confounding"] == "none"
    with pytest.raises(NotFittedError):
        clone(model).ate()
    stored = pickle.dumps(model)
    assert b"Posterior" not in stored
    assert pickle.loads(stored).ate_interval() == model.ate_interval()


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"t": [1] * 20}, "never varies: t is always 1"),
        ({"t": pd.Categorical(["a"] * 20, ["a", "b"])}, "the arm 'b' has no rows"),
        ({"t": list("abcd") * 5}, "t has 4 arms"),
        ({"t": [0, 1] * 9}, "t has 18 rows"),
        ({"y": [np.nan] + [1.0] * 19}, "y is missing in 1 rows"),
        ({"y": ["much"] * 20}, "'much' at position 0"),
        ({"X": np.full((20, 1), np.inf)}, "not a finite number"),
        ({"X": np.zeros((20, 201))}, "past the limits"),
        ({"X": np.array([0, 1] * 10)}, "Column 0 of X is the same as t"),
        ({"instruments": "rain"}, "no column 'rain'"),
        ({"instruments": np.ones(20)}, "instrument 0 never varies"),
        ({"randomised": [True, False] * 10}, "never varies among the randomised rows"),
        ({"randomised": np.arange(20)}, "true or false"),
    ],
)
def test_bad_input_is_named(changes, message):
    given = {"X": np.arange(20.0)[:, None] % 3, "t": [0, 1] * 10, "y": np.arange(20.0)} | changes
    with pytest.raises(InputError, match=message):
        DoPFN().fit(**given)


def test_bad_questions_are_named(clinic, model):
    X = clinic[0]
    with pytest.raises(InputError, match="arm do=2 has no rows"):
        model.predict_quantiles(X, do=2)
    with pytest.raises(InputError, match="lacks the column 'ward'"):
        model.effect(X.drop(columns="ward"))
    with pytest.raises(InputError, match="alpha"):
        model.ate_interval(alpha=20)
    with pytest.raises(InputError, match="confounding must be"):
        DoPFN("maybe").fit(*clinic[:3])
