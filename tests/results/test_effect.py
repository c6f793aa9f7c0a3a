import numpy as np
import pandas as pd
import pytest

from priorcast.data.panel import Columns
from priorcast.frames.panels import to_panel
from priorcast.results.effect import Effect


@pytest.fixture
def effect(series_frame):
    """Two noisy series, one lifted by 10% and the other by a step that is shared over time."""
    frame = pd.concat([series_frame(np.arange(30.0), name=name) for name in ("a", "$b$")])
    panel = to_panel(frame, Columns())
    rng = np.random.default_rng(0)
    baseline = rng.normal(100, 20, (2, 2000, 7))
    changed = np.stack([baseline[0] * 1.1, baseline[1] + rng.normal(0, 1, (2000, 1))])
    return Effect(panel, baseline, changed, notes={panel.ids[1]: "Beware."})


def test_noise_that_both_paths_share_cancels(effect):
    frame = effect.to_frame(level=[80])
    assert list(frame) == ["unique_id", "ds", "mean", "median", "lo-80", "hi-80"]
    assert frame["ds"].iloc[0] == pd.Timestamp("2024-01-31")
    assert frame["hi-80"].iloc[-1] == pytest.approx(1.28, abs=0.1)


def test_totals_keep_what_the_steps_share(effect):
    assert effect.total(levels=[0.9])["0.9"].iloc[1] == pytest.approx(7 * 1.28, abs=0.6)
    running = effect.total("running", [0.9])
    assert running["0.9"].iloc[-1] == effect.total(levels=[0.9])["0.9"].iloc[1]


def test_the_summary_gives_the_relative_effect_the_chance_of_a_gain_and_notes(effect):
    summary = effect.summary()
    assert summary["relative-median"].iloc[0] == pytest.approx(0.1)
    assert effect.relative([0.5])["0.5"].tolist() == summary["relative-median"].tolist()
    assert summary["chance_positive"].tolist() == pytest.approx([1, 0.5], abs=0.04)
    assert summary["note"].tolist() == ["", "Beware."]


def test_a_step_of_unknown_outcome_is_left_out_of_totals(effect):
    effect.changed[0, :, 2] = np.nan
    assert effect.total()["mean"].iloc[0] == pytest.approx(60, rel=0.02)
    assert effect.relative([0.5])["0.5"].iloc[0] == pytest.approx(0.1)
    assert np.isnan(effect.to_frame()["median"].iloc[2])


def test_sums_add_up_draw_by_draw(effect):
    total = effect.aggregate()
    np.testing.assert_allclose(total.paths()[0], effect.paths().sum(0))
    assert list(total.notes) == ["total"]


def test_the_plot_has_three_axes_a_series(effect, tmp_path):
    chart = effect.plot()
    chart.savefig(tmp_path / "effect.png")
    assert len(chart.axes) == 6
