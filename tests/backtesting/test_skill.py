import numpy as np
import pandas as pd
import pytest

from priorcast import InputError, backtest
from priorcast.backtesting import skill


def points(own, series, step):
    return pd.DataFrame({"own": own, "reference": 1.0, "series": series, "step": step})


def test_skill_is_the_share_of_the_baselines_score_that_is_saved(walks, random_walk):
    models = ["seasonal_naive", random_walk()]
    result = backtest(walks([60] * 12), 4, models=models, joint=True, draws=50)
    tables = result.scores(), result.joint_scores().query("paths == 'joint'")
    for table, names in zip(tables, (["crps", "wql"], ["total_crps", "brier"]), strict=True):
        for name in names:
            ((model, baseline, saved, low, high),) = result.skill(score=name).to_numpy()
            assert (model, baseline) == ("walk", "seasonal_naive")
            assert saved == pytest.approx(1 - table[name].iloc[1] / table[name].iloc[0])
            assert low < saved < high
    by_step = result.scores("step").pivot(index="step", columns="model", values="crps")
    saved = 1 - by_step["seasonal_naive"] / by_step["walk"]
    np.testing.assert_allclose(result.skill("walk", by="step")["skill"], saved)


def test_repeating_the_windows_of_each_series_does_not_narrow_the_interval():
    own = np.random.default_rng(0).uniform(0.5, 1.2, 12)
    once = skill.skill_with_interval(points(own, range(12), 0), 1, 0)
    copies = points(own.repeat(50), np.repeat(range(12), 50), np.tile(range(50), 12))
    pd.testing.assert_series_equal(skill.skill_with_interval(copies, 1, 0), once)


@pytest.mark.parametrize(("series", "windows"), [(10, 20), (1, 200)])
def test_intervals_cover_the_true_skill_though_windows_overlap(series, windows, monkeypatch):
    monkeypatch.setattr(skill, "RESAMPLES", 200)
    rng, reach, covered = np.random.default_rng(0), 10, []
    for _ in range(80):
        errors = rng.exponential(0.8, (series, windows + reach - 1))
        own = np.lib.stride_tricks.sliding_window_view(errors, reach, axis=1).mean(-1)
        ids, steps = np.indices(own.shape).reshape(2, -1)
        _, low, high = skill.skill_with_interval(points(own.ravel(), ids, steps), reach, 0)
        covered.append(low <= 0.2 <= high)
    assert np.mean(covered) > 0.85


def test_too_few_independent_windows_give_no_interval():
    saved, low, high = skill.skill_with_interval(points([0.5, 0.6, 0.7] * 2, 0, range(6)), 12, 0)
    assert saved == pytest.approx(0.4) and np.isnan([low, high]).all()


def test_skill_needs_two_models(walks):
    with pytest.raises(InputError, match="Skill needs a baseline"):
        backtest(walks(), 4, models="seasonal_naive").skill()
