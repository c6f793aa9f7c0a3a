import numpy as np
import pandas as pd
import properscoring
import pytest

from benchmarks import paths
from benchmarks.tasks import Task, Window
from priorcast import Forecast
from priorcast.data.panel import Columns
from priorcast.distributions.marginals import KNOT_SCORES
from priorcast.distributions.samplers import Steps
from priorcast.frames.panels import to_panel

DAYS = pd.date_range("2024-01-01", periods=3)


def task_of(truths):
    """Every history has a scale of 2."""
    windows = [Window(DAYS, np.array([-1.5, 0.5, -1.5]), truth, {}) for truth in truths]
    return Task("made up", "D", 1, truths.shape[1], windows)


def test_totals_are_scored_over_the_known_steps():
    drawn = np.random.default_rng(0).normal(size=(1, 50, 3))
    scores = paths.Scorer(task_of(np.array([[1, np.nan, 9]]))).all_scores(drawn)
    expected = properscoring.crps_ensemble(10, drawn[0, :, 0] + drawn[0, :, 2]) / (2 * 2)
    assert scores["total_crps"] == pytest.approx(expected)
    assert scores["total_coverage"] == 0


def test_the_best_fixed_coefficient_is_that_of_the_truths():
    shape, steps = (400, 8), np.arange(8)
    correlation = 0.6 ** np.abs(steps[:, None] - steps)
    task = task_of(np.random.default_rng(0).multivariate_normal(0 * steps, correlation, shape[0]))
    knots, loadings = np.tile(KNOT_SCORES, (*shape, 1)), np.ones((*shape, 1))
    panel = to_panel(task.frame(), Columns())
    forecast = Forecast.of(panel, Steps(knots, loadings, *np.zeros((2, *shape))), "exact")
    assert paths.best_coefficient([(forecast, paths.Scorer(task))]) == pytest.approx(0.6, abs=0.1)
