import numpy as np
import pandas as pd
import pytest
from numpy.random import default_rng
from scipy import stats

import priorcast
from priorcast.distributions import marginals
from priorcast.distributions.past_errors import MEMORY
from priorcast.distributions.shared_shocks import Exposure, SharedShocks


def frame_of(values, freq="D", **columns):
    ids, steps = np.indices(values.shape)
    times = pd.date_range("2020-01-01", periods=values.shape[1], freq=freq)[steps.ravel()]
    return pd.DataFrame({"unique_id": ids.ravel(), "ds": times, "y": values.ravel(), **columns})


def widening(paths):
    """The spread of the last step's sum, over what independent series would give."""
    return paths[..., -1].sum(0).std() / np.sqrt(paths[..., -1].var(1).sum())


def tied(errors, shocks, steps=3):
    own = np.zeros((steps, shocks.draws))
    Exposure(shocks, np.stack([errors, errors]).astype(np.float32), 1.0).tie(own, own[:0])
    return own


@pytest.mark.parametrize("known", [1, 5, MEMORY])
def test_a_series_shocks_are_independent_standard_normals(known):
    errors = default_rng(0).normal(size=MEMORY) * (np.arange(MEMORY) < known)
    scores = tied(errors, SharedShocks(0, 7, 40_000))
    assert stats.kstest(scores.ravel(), "norm").statistic < 0.01
    for power in (1, 2):
        assert np.corrcoef(scores**power) == pytest.approx(np.eye(3), abs=0.02)


@pytest.mark.parametrize("rho", [-0.7, 0.0, 0.3, 1.0])
def test_two_series_correlate_as_their_errors_did(rho):
    first, other = np.linalg.qr(default_rng(1).normal(size=(MEMORY, 2)))[0].T
    shocks, second = SharedShocks(3, 0, 20_000), rho * first + np.sqrt(1 - rho**2) * other
    found = np.corrcoef(tied(first, shocks).ravel(), tied(second, shocks).ravel())[0, 1]
    assert found == pytest.approx(rho, abs=0.05)


@pytest.mark.parametrize("zero", [(0.0, 0.0), (0.02, 0.7), (0.0, 1.0)])
def test_drawn_values_are_the_quantiles_at_their_scores(zero):
    knots = np.sort(default_rng(0).normal(size=(2, len(marginals.KNOT_LEVELS))))
    scores = np.tile(np.linspace(-6, 6, 101), (2, 1))
    expected = marginals.hurdle_values_at(knots, np.array(zero), scores)
    marginals.to_values(scores, knots, np.array(zero))
    np.testing.assert_allclose(scores, expected, atol=1e-4)


@pytest.mark.parametrize("model", ["series", "tabular"])
def test_a_sum_over_series_that_move_together_is_not_too_certain(model):
    rng = default_rng(0)
    y = 500 + (rng.normal(0, 4, 120) + rng.normal(0, 1, (20, 120))).cumsum(1)
    spread = priorcast.forecast(frame_of(y), 8, model=model).paths(1000, 0).sum(0)[:, -1].std()
    assert spread == pytest.approx(20 * 4 * 8**0.5, rel=0.35)


@pytest.mark.parametrize("kind", ["walks", "season", "trend", "promotion", "slow movers"])
def test_what_unrelated_series_share_and_models_foresee_does_not_tie_them(kind):
    rng, t, future = default_rng(2), np.arange(150), None
    noise, on = rng.normal(size=(60, 150)), rng.random(150) < 0.2
    values = {
        "walks": 200 + noise.cumsum(1),
        "season": 50 + 8 * np.sin(2 * np.pi * t / 7) + noise,
        "trend": 200 + 0.5 * t + noise,
        "promotion": 50 + 10 * on + noise,
        "slow movers": rng.poisson(0.1, (60, 150)).astype(float),
    }
    frame = frame_of(values[kind])
    if kind == "promotion":
        frame["on"], ahead = np.tile(on, 60), frame["ds"] > frame["ds"][145]
        frame, future = frame[~ahead], frame[ahead].drop(columns="y")
    assert 0.65 < widening(priorcast.forecast(frame, 4, future).paths(1000, 0)) < 1.45


@pytest.mark.parametrize("length", [2, 200])
def test_unrelated_series_without_ids_do_not_share_draws(length):
    walks = (default_rng(seed).normal(size=length).cumsum() for seed in (1, 2))
    frames = (pd.DataFrame({"ds": range(length), "y": walk}) for walk in walks)
    totals = [priorcast.forecast(df, 12).paths(2000, 0)[0].sum(1) for df in frames]
    assert abs(np.corrcoef(totals)[0, 1]) < 0.3


def test_series_of_separate_calls_move_together_too():
    rng = default_rng(0)
    frame = frame_of(100 + (rng.normal(0, 3, 90) + rng.normal(size=(2, 90))).cumsum(1))
    paths = [priorcast.forecast(own, 5).paths(500, 1)[0] for _, own in frame.groupby("unique_id")]
    assert np.corrcoef([one.sum(1) for one in paths])[0, 1] > 0.6


def test_a_path_takes_every_series_from_one_scenario():
    rng = default_rng(0)
    on = np.tile(rng.random(64) < 0.4, 2)
    frame = frame_of((50 + 40 * on + rng.normal(size=128)).reshape(2, -1), on=on)
    ahead = frame["ds"] > frame["ds"][61]
    plans = [frame[ahead].drop(columns="y").assign(on=value) for value in (False, True)]
    for groups in (None, []):
        fc = priorcast.forecast(frame[~ahead], 2, priorcast.Scenarios(plans, [3, 1]), groups=groups)
        high = fc.paths(400, 0)[..., 0] > 70
        assert (high[0] == high[1]).mean() > 0.97 and high.mean() == pytest.approx(0.25, abs=0.07)
        assert fc.aggregate().quantile_array([0.6, 0.9])[0, 0] == pytest.approx([100, 180], rel=0.1)
