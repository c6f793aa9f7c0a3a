import numpy as np
import pandas as pd
import pytest
from sktime.transformations.hierarchical.aggregate import Aggregator

from priorcast import InputError
from priorcast_sktime import PriorcastForecaster


@pytest.fixture
def y():
    rng, times = np.random.default_rng(0), pd.period_range("2020-01", periods=60, freq="M")
    values = 200 + (rng.normal(0, 3, 60) + rng.normal(size=(4, 60))).cumsum(1)
    names = ["state", "store", "month"]
    index = pd.MultiIndex.from_product([["CA", "TX"], ["a", "b"], times], names=names)
    return pd.DataFrame({"sold": values.ravel()}, index)


def samples(forecaster, y):
    """(draws, instances) of the second step."""
    drawn = forecaster.fit(y).predict_proba([2], marginal=False).spl
    return drawn.droplevel(-1).unstack(["state", "store"])


def test_the_instances_of_a_panel_move_together(y):
    assert samples(PriorcastForecaster(n_samples=300), y).corr().min(axis=None) > 0.5


@pytest.mark.parametrize("groups", ["index", [["state"], ["store"]]])
def test_the_totals_of_each_variable_add_up(y, groups):
    y = Aggregator().fit_transform(y.assign(visits=100 * y["sold"][::-1].to_numpy()))
    drawn = samples(PriorcastForecaster(n_samples=30, groups=groups), y)
    for name in y:
        own = drawn[name]
        np.testing.assert_allclose(own["CA", "__total"], own["CA", "a"] + own["CA", "b"])
        np.testing.assert_allclose(
            own["__total", "__total"], own["CA", "__total"] + own["TX", "__total"]
        )
        assert own["CA", "a"].mean() == pytest.approx(y.loc[("CA", "a"), name].iloc[-1], rel=0.05)


def test_an_unknown_level_is_named(y):
    with pytest.raises(InputError, match=r"groups names 'city'.*'state', 'store'"):
        PriorcastForecaster(groups=[["city"]]).fit(y).predict([1])
