import numpy as np
import pandas as pd
import pytest

from priorcast import InputError, backtest, forecast
from priorcast.backtesting import skill

pytestmark = pytest.mark.filterwarnings("ignore::priorcast.SkippedWindowsWarning")

GROUPS = [["state"], ["product"]]
LEVELS = ["total", "state", "product", "series"]


@pytest.fixture(scope="module")
def result(shops):
    return backtest(shops(), 3, 4, models=["auto", "seasonal_naive"], groups=GROUPS, draws=100)


def test_each_level_is_scored(result, shops):
    scores = result.scores(by="level")
    assert scores["level"].tolist() == LEVELS * 2
    pd.testing.assert_frame_equal(
        scores.query("level == 'series'").drop(columns="level").reset_index(drop=True),
        result.scores(),
    )
    assert result.skill(by="level")["level"].tolist() == LEVELS
    assert set(result.joint_scores("level")["level"]) == set(LEVELS)
    frame = shops()
    total = forecast(frame[frame["ds"] < "2024-10"], 3, groups=GROUPS).aggregate()
    truth = frame.groupby("ds")["y"].sum().to_numpy()[-3:]
    misses, levels = truth[:, None] - total.quantile_array()[0], np.arange(1, 10) / 10
    wql = 2 * np.maximum(levels * misses, (levels - 1) * misses).mean(1).sum() / truth.sum()
    last = result.scores(["level", "origin"]).query("model == 'auto' and level == 'total'")
    assert last["wql"].iloc[-1] == pytest.approx(wql, rel=1e-3)


def test_the_score_across_series_rewards_paths_that_move_together():
    rng = np.random.default_rng(0)
    y = 500 + (rng.normal(0, 3, 100) + rng.normal(size=(12, 100))).cumsum(1)
    ids, steps = np.indices(y.shape).reshape(2, -1)
    frame = pd.DataFrame({"unique_id": ids, "ds": steps, "y": y.ravel()})
    result = backtest(frame, 2, 15, groups=[], joint=True, draws=200)
    joint, independent = (row for _, row in result.cross_scores().iterrows())
    assert joint["energy"] < independent["energy"] and joint["sum_crps"] < independent["sum_crps"]
    assert joint["sum_coverage"] > 0.6 > independent["sum_coverage"]
    assert len(result.cross_scores("origin")) == 30
    with pytest.raises(InputError, match="need groups"):
        backtest(frame, 2, 1).cross_scores()


@pytest.mark.parametrize("seed", range(4))
def test_no_series_sees_anothers_future(shops, seed):
    rng, frame = np.random.default_rng(seed), shops(months=40, seed=seed)
    frame["price"] = rng.uniform(1, 2, len(frame))
    times, ids = frame["ds"].unique(), frame["unique_id"].unique()
    cutoff, watched = times[rng.integers(20, 30)], rng.choice(ids)
    others = frame["unique_id"] != watched
    starts = frame["unique_id"].map(dict(zip(ids, rng.choice(times[:32], 12), strict=True)))
    frame, others = (part[~others | (frame["ds"] >= starts)] for part in (frame, others))
    wrecked, later = frame.copy(), others & (frame["ds"] > cutoff)
    wrecked.loc[later, "y"] = rng.normal(0, 1e6, later.sum())
    wrecked.loc[later, "price"] = -1e3
    ends = dict(
        zip(ids, cutoff + pd.to_timedelta(rng.choice([0, 0, 40, 900], 12), "D"), strict=True)
    )
    wrecked = wrecked[~later | (frame["ds"] <= frame["unique_id"].map(ends))]

    def forecasts(data):
        table = backtest(data, 3, cutoffs=[cutoff, times[35]], groups=GROUPS).forecasts
        return table[(table["unique_id"] == watched) & (table["cutoff"] == cutoff)].iloc[:, -9:]

    assert len(forecasts(frame)) == 3
    np.testing.assert_array_equal(forecasts(wrecked), forecasts(frame))


def test_ragged_series_share_their_cutoffs_and_their_sums_are_scored(shops):
    frame = shops(months=40)
    frame = frame[(frame["store"] != 0) | (frame["ds"] < "2021-06")]
    result = backtest(frame, 3, 2, groups=GROUPS, threshold=100)
    assert result.forecasts["cutoff"].nunique() == 2 and len(result.skipped) == 4
    assert result.scores("level")["wql"].max() < 0.15


def test_the_report_has_a_table_of_levels(result, tmp_path):
    result.report(tmp_path / "report.html")
    table = (tmp_path / "report.html").read_text("utf-8").split('id="levels"')[1]
    assert f"{result.scores('level')['wql'][0]:.3f}" in table.split("</table>")[0]
    assert f"{result.cross_scores()['energy'][0]:.3f}" in table


def test_the_interval_of_skill_allows_for_shocks_that_hit_every_series(monkeypatch):
    monkeypatch.setattr(skill, "RESAMPLES", 100)
    rng, covered = np.random.default_rng(0), []
    series, steps = np.indices((50, 6)).reshape(2, -1)
    for _ in range(100):
        own = 0.8 + rng.normal(0, 0.1, 6)[steps] + rng.normal(0, 0.1, 300)
        points = pd.DataFrame({"own": own, "reference": 1.0, "series": series, "step": steps})
        _, low, high = skill.skill_with_interval(points, 1, 0)
        covered.append(low <= 0.2 <= high)
    assert 0.88 < np.mean(covered) < 1
