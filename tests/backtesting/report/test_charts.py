import numpy as np
import pytest

from priorcast import InputError, backtest


@pytest.fixture(scope="module")
def result(walks, random_walk):
    return backtest(
        walks([60] * 4), 4, 3, models=["seasonal_naive", random_walk()], gap=2, draws=50
    )


def lines(ax, label):
    return [line for line in ax.lines if line.get_label() == label]


def test_a_fan_shows_the_last_window_beside_its_truth(result):
    (ax,) = result.plot(["c"], "walk").axes
    rows = result.forecasts.query("model == 'walk' and unique_id == 'c'").tail(4)
    (median,), (actual,) = lines(ax, "median"), lines(ax, "actual")
    np.testing.assert_array_equal(median.get_data()[0], rows["ds"])
    np.testing.assert_allclose(median.get_ydata(), rows["0.5"])
    np.testing.assert_allclose(actual.get_ydata()[-4:], rows["y"])
    assert lines(ax, "cutoff")[0].get_xdata()[0] == rows["cutoff"].iloc[0]
    assert len(lines(ax, "paths")) == 3


def test_totals_are_drawn_joint_beside_independent(result):
    example, overall = result.plot_totals("b", "walk").axes
    truth = result.forecasts.query("unique_id == 'b'")["y"].tail(4).sum()
    assert lines(example, "actual total")[0].get_xdata()[0] == pytest.approx(truth)
    assert len(example.containers) == 2
    expected = result.joint_scores().sort_values("paths", ascending=False, kind="stable")
    np.testing.assert_allclose(
        [bar.get_width() for bar in overall.patches], expected["total_coverage"]
    )


def test_summaries_draw_the_scores_of_each_model(result):
    steps = result.scores("step").query("model == 'walk'")
    error, coverage = result.plot_steps().axes
    np.testing.assert_allclose(error.lines[1].get_xydata(), steps[["step", "crps"]])
    np.testing.assert_allclose(coverage.lines[1].get_ydata(), steps["coverage"])
    below = result.plot_calibration().axes[1].lines[1].get_ydata()
    np.testing.assert_allclose(below, result.calibration().iloc[1, 1:].astype(float))
    interval, point = result.plot_models().axes[0].lines[:2]
    drawn = [*point.get_xdata(), *interval.get_xdata()]
    np.testing.assert_allclose(drawn, result.skill().iloc[0, 2:].astype(float))


def test_an_unknown_series_is_named(result):
    with pytest.raises(InputError, match="no series 'z'"):
        result.plot(["z"])


def test_a_long_tail_or_a_far_truth_does_not_squash_the_totals(walks):
    class LongTail:
        def forecast_paths(self, window, draws, rng):
            return rng.lognormal(0, 2.5, (draws, window.h))

    data = walks([30])
    data.loc[29, "y"] = 1e6
    example, _ = backtest(data, 2, 1, models=LongTail()).plot_totals().axes
    heights = example.containers[0].datavalues
    assert heights.max() < 0.4 * heights.sum() and example.get_xlim()[1] < 200
    assert "beyond the bars" in example.texts[0].get_text()
    assert "off the axis" in example.texts[0].get_text()
