import numpy as np
import pandas as pd
import pytest

import priorcast
from priorcast.distributions.shared_draw import correlation, joint_scores, series_generator

BACKENDS = ["series", "tabular"]


def panel_of(values):
    ids, times = np.indices(values.shape)
    ds = pd.date_range("2020-01-01", periods=values.shape[1])[times.ravel()]
    return pd.DataFrame({"unique_id": ids.ravel(), "ds": ds, "y": values.ravel()})


def test_scores_are_standard_normal_with_the_stated_correlation():
    rng = np.random.default_rng(0)
    loadings, carry = rng.uniform(-0.5, 0.5, (6, 3)), rng.uniform(0, 0.95, 6)
    scores = joint_scores(series_generator(0, "a"), loadings, carry, 200_000)
    assert np.cov(scores) == pytest.approx(correlation(loadings, carry), abs=0.012)
    assert np.diag(correlation(loadings, carry)) == pytest.approx(1)


def test_unused_coefficients_do_not_change_the_draws():
    loadings, carry = np.full((4, 2), 0.4), np.full(4, 0.5)
    padded = np.pad(loadings, ((0, 0), (0, 5)))
    first, second = (joint_scores(series_generator(1, 7), x, carry, 50) for x in (loadings, padded))
    assert first == pytest.approx(second)


@pytest.mark.parametrize("model", BACKENDS)
@pytest.mark.parametrize("joint", [True, False])
def test_paths_keep_the_predicted_marginals(model, joint):
    walk = np.random.default_rng(1).normal(size=(1, 80)).cumsum(1)
    fc = priorcast.forecast(panel_of(walk), 6, model=model)
    levels = np.array([0.01, 0.1, 0.5, 0.9, 0.99])
    below = fc.paths(20_000, 0, joint)[0, :, :, None] <= fc.quantile_array(levels)[0]
    assert below.mean(0) == pytest.approx(np.tile(levels, (6, 1)), abs=0.012)


@pytest.mark.parametrize("model", BACKENDS)
def test_a_seed_gives_a_series_the_same_paths_alone_or_in_a_batch(model):
    frame = panel_of(np.random.default_rng(2).normal(size=(5, 60)).cumsum(1))
    frame = frame[frame.index % 60 >= 7 * frame["unique_id"]]
    together = priorcast.forecast(frame, 10, model=model).paths(30, seed=3)
    alone = priorcast.forecast(frame[frame["unique_id"] == 3], 10, model=model)
    assert alone.paths(30, seed=3)[0] == pytest.approx(together[3], abs=0.01)
    assert np.abs(alone.paths(30, seed=4)[0] - together[3]).mean() > 0.5


@pytest.mark.parametrize("model", BACKENDS)
@pytest.mark.parametrize("h", [12, 300])
def test_steps_are_tied_in_a_random_walk_and_free_in_noise(model, h):
    noise = np.random.default_rng(3).normal(size=(8, 250))

    def mean_correlation(values):
        _, loadings, carry, _ = priorcast.forecast(panel_of(values), h, model=model).sampler.steps
        return np.mean([correlation(*ties) for ties in zip(loadings, carry, strict=True)], 0)

    walk = mean_correlation(noise.cumsum(1))
    for early, late in [(1, 2), (4, 5), (3, 12), (h - 1, h)]:
        assert walk[early - 1, late - 1] == pytest.approx((early / late) ** 0.5, abs=0.13)
    assert mean_correlation(noise)[3, 8] < 0.12
