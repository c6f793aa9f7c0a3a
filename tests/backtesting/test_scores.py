import tracemalloc

import numpy as np
import pandas as pd
import properscoring
import pytest
from scipy.stats import norm, poisson

from priorcast import InputError, Threshold, backtest


class Fixed:
    """Gives the same paths for every window."""

    def __init__(self, paths):
        self.paths = np.array(paths, float)

    def forecast_paths(self, window, draws, rng):
        return np.resize(self.paths, (draws, window.h))


@pytest.fixture(scope="module")
def calibrated(walks, random_walk):
    models = [random_walk(), random_walk(0.4, "narrow")]
    return backtest(walks([140] * 20), 6, 20, models=models, joint=True, draws=200)


def test_marginal_scores_follow_their_definitions(walks):
    data = walks((40, 30))
    data.loc[38, "y"] = np.nan
    result = backtest(data, 4, 2, models=["seasonal_naive"])
    rows, levels = result.forecasts.dropna(), np.arange(1, 10) / 10
    changes = data.groupby("unique_id")["y"].diff(7).abs()
    scale = [
        changes[(data["unique_id"] == series) & (data["ds"] <= cutoff)].mean()
        for series, cutoff in zip(rows["unique_id"], rows["cutoff"], strict=True)
    ]
    misses = rows[["y"]].to_numpy() - rows.loc[:, "0.1":].to_numpy()
    loss = 2 * (misses * (levels - (misses < 0))).mean(1)
    expected = {
        "crps": np.mean(loss / scale),
        "wql": loss.sum() / rows["y"].abs().sum(),
        "mase": np.mean((rows["y"] - rows["0.5"]).abs() / scale),
        "coverage": rows["y"].between(rows["0.1"], rows["0.9"]).mean(),
        "width": np.mean((rows["0.9"] - rows["0.1"]) / scale),
        "pit": norm.cdf(rows["y"], rows["0.5"], (rows["0.9"] - rows["0.5"]) / norm.ppf(0.9)).mean(),
        "bias": rows["mean"].sum() / rows["y"].sum() - 1,
        "rmse": np.sqrt(np.mean((rows["mean"] - rows["y"]) ** 2)),
        "fallback": 0,
    }
    assert len(rows) == 15
    assert result.scores().iloc[0, 1:].to_dict() == pytest.approx(expected)


def test_scores_split_by_series_origin_and_step(calibrated):
    finest = calibrated.scores(["series", "origin", "step"])
    assert list(finest)[:4] == ["model", "unique_id", "cutoff", "step"]
    assert len(finest) == len(calibrated.forecasts) == len(calibrated.pit())
    for by, column in {"series": "unique_id", "origin": "cutoff", "step": "step"}.items():
        means = finest.groupby(["model", column], sort=False)["crps"].mean()
        np.testing.assert_allclose(calibrated.scores(by)["crps"], means)
    assert len(calibrated.joint_scores(["series", "origin"])) == 2 * 2 * 400


def test_the_true_model_is_calibrated_and_a_narrow_one_is_not(calibrated):
    for level in (50, 80, 95):
        true, narrow = calibrated.scores(level=level)["coverage"]
        assert true == pytest.approx(level / 100, abs=0.04)
        assert narrow < true - 0.2
    true, narrow = calibrated.calibration().iloc[:, 1:].to_numpy()
    np.testing.assert_allclose(true, np.arange(1, 10) / 10, atol=0.04)
    assert narrow[0] > 0.25 and narrow[-1] < 0.75


def test_the_pit_of_calibrated_counts_is_uniform():
    class Counts:
        def forecast_quantiles(self, window, levels):
            return np.tile(poisson.ppf(levels, 0.7), (window.h, 1))

    data = pd.DataFrame({"ds": range(4100), "y": np.random.default_rng(0).poisson(0.7, 4100)})
    shares = backtest(data, 400, 10, models=[Counts()]).calibration().iloc[0, 1:]
    np.testing.assert_allclose(shares.astype(float), np.arange(1, 10) / 10, atol=0.06)


def test_true_joint_paths_beat_the_same_marginals_drawn_alone(calibrated):
    joint, independent = (calibrated.joint_scores().iloc[k] for k in (0, 1))
    for score in ("energy", "variogram", "total_crps", "peak_crps", "brier"):
        assert joint[score] < independent[score]
    assert joint["total_coverage"] == pytest.approx(0.8, abs=0.05)
    assert joint["peak_coverage"] == pytest.approx(0.8, abs=0.05)
    assert independent["total_coverage"] < 0.6


@pytest.mark.parametrize(
    ("threshold", "brier"),
    [
        (4.5, (1 - 0.5) ** 2),
        (None, (1 - 0.75) ** 2),  # above 2, the recent peak
        ({"y": 8}, 0.25**2),
        (Threshold(1, below=True), 0.25**2),
        (Threshold(10, running=True), 0.25**2),
    ],
)
def test_joint_scores_follow_their_definitions_over_the_known_steps(threshold, brier):
    data = pd.DataFrame({"ds": range(7), "y": [4, 2, 0, 2, 3, np.nan, 5]})
    paths = np.array([[0, 99, 1], [2, 99, 4], [5, 99, 1], [4, 99, 9]])
    result = backtest(data, 3, 1, models=[Fixed(paths)], threshold=threshold, draws=4)
    scores, known, scale = result.joint_scores().iloc[0], paths[:, [0, 2]], 2
    assert scores["brier"] == pytest.approx(brier)
    total = properscoring.crps_ensemble(8, known.sum(1))
    assert scores["total_crps"] == pytest.approx(total / (2 * scale))
    assert scores["peak_crps"] == pytest.approx(
        properscoring.crps_ensemble(5, known.max(1)) / scale
    )


def test_joint_scores_are_the_same_now_or_later(walks):
    now, later = (
        backtest(walks(), 3, 2, models="series", joint=j, draws=50) for j in (True, False)
    )
    pd.testing.assert_frame_equal(now.joint_scores(), later.joint_scores())


def test_an_unchanging_history_is_left_out_of_scaled_scores_only(walks):
    data = walks()
    data.loc[data["unique_id"] == "b", "y"] = 5.0
    result = backtest(data, 3, 2, models="seasonal_naive")
    a, b = (result.scores("series").iloc[k] for k in (0, 1))
    assert np.isnan(b["crps"]) and (b["wql"], b["coverage"]) == (0, 1)
    assert result.scores()["crps"][0] == pytest.approx(a["crps"])


def test_rounding_error_in_a_perfect_season_is_not_taken_for_a_scale(walks, random_walk):
    data = walks([60]).assign(y=np.sin(2 * np.pi * np.arange(60) / 7))
    assert backtest(data, 3, models=[random_walk()]).scores()["crps"][0] < 3


def test_memory_does_not_grow_with_the_paths_scored(walks, calibrated):
    data, draws, h = walks([400]), 20_000, 4
    tracemalloc.start()
    backtest(data, h, 60, models="seasonal_naive", joint=True, draws=draws)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 12 * draws * h * 8  # bytes: a fifth of the 60 windows' paths


@pytest.mark.parametrize(
    ("ask", "cause"),
    [
        (lambda result: result.scores("month"), "split by 'series', 'origin' or 'step'"),
        (lambda result: result.joint_scores("step"), "split by 'series' or 'origin'"),
        (lambda result: result.scores(level=0.8), "level is in percent"),
        (lambda result: result.skill("other"), "no model 'other'"),
        (lambda result: result.skill(score="coverage"), "score must be one of"),
    ],
)
def test_impossible_questions_name_their_cause(calibrated, ask, cause):
    with pytest.raises(InputError, match=cause):
        ask(calibrated)
