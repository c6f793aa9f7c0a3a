import numpy as np
import pytest
from sklearn.utils.estimator_checks import parametrize_with_checks

from priorcast import InputError, PFNRegressor


@parametrize_with_checks([PFNRegressor()])
def test_follows_scikit_learns_contract(estimator, check):
    check(estimator)


def test_learns_a_curve_with_gaps_and_covers_it():
    rng = np.random.default_rng(0)
    X = rng.uniform(-2, 2, (900, 5))
    y = np.sin(2 * X[:, 0]) + X[:, 1] * X[:, 2] + 0.2 * rng.normal(size=900)
    X[::7, 4] = np.nan
    model = PFNRegressor().fit(X[:250], y[:250])
    low, high = model.predict_quantiles(X[250:], [0.1, 0.9]).T
    assert model.score(X[250:], y[250:]) > 0.93
    assert 0.72 < ((low < y[250:]) & (y[250:] < high)).mean() < 0.9


def test_refuses_a_table_too_large_to_solve():
    with pytest.raises(InputError, match="5,000"):
        PFNRegressor().fit(np.zeros((5001, 1)), np.zeros(5001))
