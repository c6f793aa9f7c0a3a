import numpy as np
import pandas as pd
import pytest

from benchmarks import accuracy
from benchmarks.tasks import Task, Window
from priorcast import Forecast
from priorcast.data.panel import Columns
from priorcast.distributions.marginals import KNOT_SCORES
from priorcast.distributions.samplers import Steps
from priorcast.frames.panels import to_panel


def test_coverage_counts_the_known_truths_inside_each_interval():
    truth = np.array([0.1, -1.0, 1.5, 3.0, np.nan])
    window = Window(pd.date_range("2024-01-01", periods=3), np.array([-1.5, 0.5, -1.5]), truth)
    task = Task("made up", "D", 1, 5, [window])
    knots, nothing = np.tile(KNOT_SCORES, (1, 5, 1)), np.zeros((1, 5, 1))
    panel = to_panel(task.frame(), Columns())
    normal = Forecast.of(panel, Steps(knots, nothing, nothing[..., 0], nothing[..., 0]), "exact")
    assert accuracy.coverage(task, normal) == {"50%": 0.25, "80%": 0.5, "95%": 0.75}


def test_each_task_is_compared_on_the_score_that_was_published(tmp_path):
    path = tmp_path / "published.csv"
    path.write_text("task,model,crps,wql\na,TabPFN-TS,2,\nb,TabPFN-TS,,4\na,partial,1,\n")
    scores = pd.DataFrame(
        {"task": ["a", "b"], "model": "auto", "crps": [1.0, 99.0], "wql": [99.0, 8.0]}
    ).set_index(["task", "model"])
    table = accuracy.beside_published(scores, "auto", path)
    assert table.to_dict("list") == {"auto": pytest.approx([0.5, 2, 1])}


def test_each_family_of_peers_is_shown_at_its_best_and_part_columns_get_no_mean():
    crps = {"SeasonalNaive": [2, 4], "AutoETS": [1, 8], "MFLES": [np.nan, 0.5]}
    table = pd.DataFrame(crps, ["a", "b"]).stack().dropna().rename_axis(["task", "model"])
    shown = accuracy.relative_crps(table.to_frame("crps").assign(cover80=0.8), list(crps))
    assert shown["best StatsForecast"][:3].tolist() == pytest.approx([0.5, 0.125, 0.25])
    assert shown.loc["**geometric mean**"].isna().tolist() == [False, True, False]
