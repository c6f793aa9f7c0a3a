"""StatsForecast's forecasts of each task, cached on disk because they take over an hour."""

import hashlib
import warnings
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import statsforecast
from statsforecast import models
from threadpoolctl import threadpool_limits
from tqdm import tqdm

from benchmarks.tasks import Task

PEERS = ("SeasonalNaive", "AutoTheta", "AutoETS", "AutoARIMA")
CACHE = Path(__file__).parent / ".cache"
CONTEXT = 1000
DRAWS = 200
DECILE_COLUMNS = ("lo-80", "lo-60", "lo-40", "lo-20", "mean", "hi-20", "hi-40", "hi-60", "hi-80")


@dataclass(frozen=True)
class PeerForecast:
    deciles: np.ndarray  # (windows, horizon, 9)
    paths: np.ndarray  # (windows, draws, horizon)


def peer_forecast(peer: str, task: Task) -> PeerForecast:
    """The peer's deciles and simulated paths, from the cache when its inputs are unchanged."""
    # SeasonalNaive costs nothing, so it reads the whole history.
    start = 0 if peer == "SeasonalNaive" else -CONTEXT
    histories = [window.history[start:] for window in task.windows]
    season_length = _season_length(peer, task)
    fingerprint = hashlib.sha256(np.concatenate(histories).tobytes())
    fingerprint.update(f"{statsforecast.__version__} {season_length} {task.horizon}".encode())
    path = CACHE / f"{task.name}-{peer}-{fingerprint.hexdigest()[:12]}.npz"
    if not path.exists():
        fit = partial(_fit_one, peer, season_length, task.horizon)
        with ProcessPoolExecutor(mp_context=get_context("fork")) as pool:
            fitted = pool.map(fit, histories, chunksize=4)
            results = list(tqdm(fitted, f"{peer} on {task.name}", len(histories), disable=None))
        deciles, paths = zip(*results, strict=True)
        CACHE.mkdir(exist_ok=True)
        np.savez(path, deciles=np.stack(deciles), paths=np.stack(paths).astype(np.float32))
    with np.load(path) as cached:
        return PeerForecast(cached["deciles"], cached["paths"])


def _season_length(peer: str, task: Task) -> int:
    """SeasonalNaive uses the scoring lag; fitted models get the week that daily data has."""
    return 7 if peer != "SeasonalNaive" and task.freq == "D" else task.season_length


def _fit_one(
    peer: str, season_length: int, horizon: int, history: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    # AutoARIMA's exact search takes hours. method="CSS" is quicker still, but forecasts wildly.
    options = {"approximation": True} if peer == "AutoARIMA" else {}
    with warnings.catch_warnings(action="ignore"), threadpool_limits(1):
        model = getattr(models, peer)(season_length=season_length, **options).fit(history)
        bands = model.predict(horizon, level=[20, 40, 60, 80])
        paths = model.simulate(h=horizon, n_paths=DRAWS, seed=0)
    return np.stack([np.asarray(bands[column]) for column in DECILE_COLUMNS], axis=-1), paths
