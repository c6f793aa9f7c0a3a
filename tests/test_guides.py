"""The examples in the README and the manual run, and show what their pages say."""

from pathlib import Path

import numpy as np
import pytest


def test_the_readmes_forecast_continues_the_rise(run_guide, tmp_path):
    (tmp_path / "examples").symlink_to(Path(__file__).parents[1] / "examples")
    names = run_guide("README.md")
    assert 0 < names["fc"].mean_array()[0, :12].mean() - names["df"]["co2"][-12:].mean() < 3


def test_the_backtesting_guide_beats_its_baseline(run_guide):
    assert run_guide("docs/backtesting.md")["bt"].skill()["skill"][0] > 0


def test_the_paths_guides_stock_runs_out_over_time(run_guide):
    chances = run_guide("docs/paths.md")["runs_out"]["by_then"]
    assert chances.iloc[0] == 0 and chances.iloc[-1] > 0.1


def test_the_covariates_guide_recovers_the_effect_of_price(run_guide):
    names = run_guide("docs/covariates.md")
    truth = names["weeks"]["y"][104:].to_numpy()
    assert np.abs(names["fc"].mean_array()[0] / truth - 1).mean() < 0.06
    cheap, dear = (total["mean"][0] for total in names["totals"].values())
    assert cheap / dear == pytest.approx((3.29 / 2.49) ** 2, rel=0.08)


def test_the_demand_guide_orders_a_little_more_than_the_mean(run_guide):
    names = run_guide("docs/demand.md")
    daily, demand = names["daily"], names["monthly_demand"]
    assert demand.to_numpy() == pytest.approx([0.15 * 27, 20 * 30, 60 * 27], rel=0.2)
    assert (names["needed"] / demand).between(1.02, [2.6, 1.4, 1.3]).all()
    assert daily.loc[("snack", "2024-12-13"), "median"] == pytest.approx(80, rel=0.25)
    assert daily.loc[("staple", "2024-12-25"), "median"] < 10
    assert (daily.loc["part", "median"] == 0).all()


def test_the_training_guide_draws_from_the_prior(run_guide):
    assert run_guide("docs/training.md")["draws"].shape == (12 * 120, 3)


@pytest.mark.parametrize("guide", ["darts", "sktime"])
def test_the_adapters_guides_show_that_joint_paths_widen_a_total(guide, run_guide):
    scores = run_guide(f"docs/{guide}.md")["scores"]
    assert scores.loc["joint", "steps"] == pytest.approx(scores.loc["marginal", "steps"], rel=0.05)
    assert scores.loc["joint", "total covered"] > scores.loc["marginal", "total covered"]


def test_the_related_guides_new_product_learns_of_christmas(run_guide):
    names = run_guide("docs/related.md")
    assert names["after"] / names["before"] == pytest.approx(2, rel=0.25)
    launch = names["launch"]["mean"].to_numpy()
    assert launch[1] == 0 and launch[3] / launch[2] == pytest.approx(2, rel=0.15)
