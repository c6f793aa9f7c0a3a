import numpy as np
import pytest
from scipy.stats import norm

import priorcast
from priorcast import InputError, TabularPFN


class LeastSquares:
    def fit(self, X, y):
        self.table = X
        design = np.column_stack([np.ones(len(X)), X])
        self.coefficients = np.linalg.lstsq(design, y, rcond=None)[0]

    def predict_quantiles(self, X, levels):
        return (self.coefficients[0] + X @ self.coefficients[1:])[:, None] + norm.ppf(levels)


class WithCovariance(LeastSquares):
    def predict_covariance(self, X):
        return 4 * (0.6 + 0.4 * np.eye(len(X)))


class LikeTabPFN:
    def fit(self, X, y):
        self.inner = LeastSquares()
        self.inner.fit(X, y)

    def predict(self, X, output_type="mean", quantiles=None):
        assert output_type == "quantiles"
        return list(self.inner.predict_quantiles(X, quantiles).T)


class LikeTabICL(LikeTabPFN):
    def predict(self, X, output_type="mean", alphas=None):
        assert output_type == "quantiles"
        return self.inner.predict_quantiles(X, alphas)


@pytest.mark.parametrize("regressor", [LeastSquares, LikeTabPFN, LikeTabICL])
def test_marginals_are_used_but_never_passed_off_as_paths(shop, regressor):
    history, future, truth = shop
    fc = priorcast.forecast(history, 14, future, TabularPFN(regressor=regressor()))
    assert np.abs(fc.mean_array()[0] - truth).mean() < 1.5
    assert fc.paths(10, joint=False).shape == (1, 10, 14)
    for question in (fc.paths, fc.simulate, fc.total, fc.peak):
        with pytest.raises(InputError, match="only marginals"):
            question()


def test_it_reads_the_table_that_users_can_see(shop):
    history, future, _ = shop
    regressor = LeastSquares()
    priorcast.forecast(history, 14, future, TabularPFN(regressor=regressor))
    assert np.array_equal(regressor.table, priorcast.time_table(history, 14, future).iloc[:150, 3:])


def test_a_covariance_gives_joint_paths(shop):
    history, future, _ = shop
    paths = priorcast.forecast(history, 14, future, TabularPFN(regressor=WithCovariance())).paths(
        20_000, 0
    )
    assert np.corrcoef(paths[0].T) == pytest.approx(0.6 + 0.4 * np.eye(14), abs=0.03)


def test_a_regressor_off_the_protocol_is_named(shop):
    class Flat(LeastSquares):
        def predict_quantiles(self, X, levels):
            return np.zeros(len(X))

    class OtherWords(LikeTabPFN):
        def predict(self, X, output_type="mean", shares=None): ...

    for regressor in (object(), OtherWords()):
        with pytest.raises(InputError, match="predict_quantiles"):
            TabularPFN(regressor=regressor)
    with pytest.raises(InputError, match=r"Flat must return quantiles of shape \(14, 17\)"):
        priorcast.forecast(shop[0], 14, shop[1], TabularPFN(regressor=Flat()))
