"""The peers' forecasts of each task, cached on disk because they take most of an hour."""

from functools import partial
from pathlib import Path

import numpy as np

from benchmarks import chronos, statsforecast_peers
from benchmarks.cache import CACHE, Answer, answer_path, kept
from benchmarks.tasks import Task
from priorcast.backtesting.ets_paths import ets_paths

NAIVE = "SeasonalNaive"
PEERS = ("AutoTheta", "AutoETS", "AutoARIMA", "MSTL", "MFLES")
ALONE, CROSS = "chronos-2", "chronos-2-cross"
MOST_SLOW_SEARCHES = 20
DRAWS = 200


def is_run(peer: str, task: Task) -> bool:
    """Whether the peer is affordable on the task, and has anything to add there."""
    if peer == "AutoARIMA" and task.season_length >= statsforecast_peers.SLOW_SEASON:
        return len({window.series for window in task.windows}) <= MOST_SLOW_SEARCHES
    if peer == "MFLES":
        return task.future() is not None
    if peer == CROSS:
        return len({window.origin for window in task.windows}) < len(task.windows)
    return True


def peer_deciles(peer: str, task: Task, cache: Path | None = None) -> np.ndarray:
    """Shape (windows, horizon, 9)."""
    if peer not in (ALONE, CROSS):
        return _statsforecast(peer, task, cache)["deciles"]
    forecast = chronos.deciles if peer == ALONE else chronos.cross_learned_deciles
    path = answer_path(cache or CACHE, peer, task, chronos, "chronos-forecasting")
    return kept(path, lambda: {"deciles": forecast(task)})["deciles"]


def autoets_paths(task: Task, cache: Path | None = None) -> np.ndarray:
    """Shape (windows, draws, horizon), as in a backtest. Only the fits are cached, not these."""
    fits, rng = _statsforecast("AutoETS", task, cache), np.random.default_rng(0)
    own = ({name: values[k] for name, values in fits.items()} for k in range(len(task.windows)))
    return np.stack([ets_paths(fit, task.horizon, DRAWS, rng) for fit in own])


def _statsforecast(peer: str, task: Task, cache: Path | None) -> Answer:
    path = answer_path(cache or CACHE, peer, task, statsforecast_peers, "statsforecast")
    return kept(path, partial(statsforecast_peers.answer, peer, task))
