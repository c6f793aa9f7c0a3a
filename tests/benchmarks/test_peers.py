from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from benchmarks import cache, chronos, peers, statsforecast_peers
from benchmarks.tasks import Task, Window


@pytest.fixture
def task():
    rng = np.random.default_rng(0)
    price = rng.normal(size=66)
    y = 100 + 2 * np.arange(66) + rng.normal(size=66)
    window = Window(pd.date_range("1950", periods=60, freq="YS"), y[:60], y[60:], {"price": price})
    return Task("made up", "YS", 1, 6, [window])


def test_an_answer_is_kept_until_its_data_or_its_code_changes(task, tmp_path):
    def path(task, code=statsforecast_peers):
        return cache.answer_path(tmp_path, "peer", task, code, "numpy")

    (window,) = task.windows
    dearer = replace(window, covariates={"price": window.covariates["price"] + 1})
    assert len({path(task), path(replace(task, windows=[dearer])), path(task, chronos)}) == 3
    answers = [cache.kept(path(task), lambda k=k: {"run": np.array(k)})["run"] for k in (1, 2)]
    assert answers == [1, 1]


def test_the_paths_of_autoets_keep_its_trend(task, tmp_path):
    paths = peers.autoets_paths(task, tmp_path)
    np.testing.assert_allclose(paths.mean(1), task.truths(), atol=4)


def test_a_peer_that_takes_covariates_gets_them(task, tmp_path):
    (window,) = task.windows
    y = np.append(window.history, window.truth) + 30 * window.covariates["price"]
    task = replace(task, windows=[replace(window, history=y[:60], truth=y[60:])])
    medians = peers.peer_deciles("AutoARIMA", task, tmp_path)[..., 4]
    np.testing.assert_allclose(medians, task.truths(), atol=6)


def test_chronos_learns_only_across_windows_that_share_a_cutoff(task, monkeypatch):
    def with_whom(task, windows, **_):
        return np.full((len(windows), task.horizon, 9), windows.sum())

    monkeypatch.setattr(chronos, "_predict", with_whom)
    windows = [replace(task.windows[0], origin=origin) for origin in (5, 7, 5, 7)]
    shared = chronos.cross_learned_deciles(replace(task, windows=windows))
    assert shared[:, 0, 0].tolist() == [0 + 2, 1 + 3, 0 + 2, 1 + 3]
