import numpy as np
import pytest

from priorcast.media import curves
from priorcast.media.features import FEATURES, features_of
from priorcast.prior.marketing.worlds import MARGIN, draw_world
from priorcast.training.media.targets import nearest_cells


@pytest.fixture(scope="module")
def worlds():
    return [draw_world(np.random.default_rng(seed), 1 + seed % 6) for seed in range(90)]


def test_a_channel_brings_nothing_before_it_spends(worlds):
    checked = 0
    for world in worlds:
        idle = world.spend.cumsum(1).T[MARGIN:-MARGIN] == 0
        assert (world.contributions >= 0).all() and not world.contributions[idle].any()
        checked += idle.sum()
    assert checked > 100


def test_confounding_ties_spend_to_the_baseline(worlds):
    def tie(world):
        sales, spend = world.history.sales, world.history.spend.sum(1)
        baseline = np.nan_to_num(sales - world.contributions.sum(1), nan=np.nanmean(sales))
        return np.corrcoef(baseline, spend)[0, 1]

    none, strong = ([tie(w) for w in worlds if w.confounding == k] for k in ("none", "strong"))
    assert abs(np.mean(none)) < 0.1 and np.mean(strong) > 0.2


def test_a_pause_measures_about_the_roas(worlds):
    ratios = [
        test.lift / test.change / world.roas[test.channel]
        for world in worlds
        for test in world.history.experiments
        if test.change < 0
    ]
    assert len(ratios) > 50 and np.median(ratios) == pytest.approx(0.9, abs=0.2)


def test_the_posteriors_family_can_follow_every_true_curve(worlds):
    misses = []
    for world in worlds[:30]:
        assert features_of(world.history).rows.shape == (len(world.roas), FEATURES)
        for c, cells in enumerate(nearest_cells(world)):
            weights = curves.lag_weights(*np.exp(curves.CARRY_OVER.centres()))[cells[0]]
            stock = curves.lagged(world.history.spend[:, c]) @ weights
            half, slope = np.exp(curves.SATURATION.centres()[:, cells[1]])
            curve = curves.saturated(stock / curves.usual_stock(stock), half, slope)
            truth = world.contributions[:, c]
            misses.append(np.abs(curve / curve.sum() - truth / truth.sum()).sum())
    assert np.quantile(misses, 0.25) < 0.05 and np.median(misses) < 0.15
