import json

import numpy as np
import pandas as pd
import pytest

import priorcast
from benchmarks import related
from benchmarks.panels import LEVELS, panel_windows


@pytest.fixture
def panels(tmp_path):
    """Twenty series with one season, of which the last starts within the last window."""
    rng, times = np.random.default_rng(0), pd.date_range("2018-01-01", periods=66, freq="MS")
    y = rng.poisson(np.outer(rng.uniform(100, 300, 20), np.where(times.month == 3, 3, 1)))
    ids, steps = np.indices(y.shape).reshape(2, -1)
    frame = pd.DataFrame({"unique_id": ids, "ds": times[steps], "y": y.ravel(), "kind": ids % 2})
    frame[(ids < 19) | (steps > 62)].to_parquet(tmp_path / "pbs.parquet")
    spec = {"name": "pbs", "file": "pbs.parquet", "freq": "MS", "season_length": 12, "horizon": 6}
    spec |= {"n_windows": 2, "step": 12, "groups": [["kind"]]}
    (tmp_path / "tasks.json").write_text(json.dumps([spec]))
    return panel_windows(tmp_path)


def test_a_window_scores_each_level_of_the_series_that_have_begun(panels):
    window = panels["pbs"][0]
    assert window.truth.shape == (19, 6) and window.history["ds"].max() < window.truth.columns[0]
    truths = window.by_level(window.truth.to_numpy())
    assert [len(level) for level in truths] == [1, 2, 19]
    high = [1.1 * truth[..., None] + 0 * LEVELS for truth in truths]
    assert window.scores(high) == pytest.approx({"crps": 0.1, "cover": 0})


def test_the_tables_show_what_short_series_gain(panels):
    model = priorcast.Auto()
    short = related.short_histories(panels, model, None).loc["pbs"]
    assert short["groups"] < 0.5 * short["alone"]
    assert 0.7 < related.hierarchies(panels, model).loc["mean", "groups / alone"] < 1.15
