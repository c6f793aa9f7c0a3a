"""StatsForecast's models as peers. Any change to this code makes their cached answers stale."""

import warnings
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import groupby
from multiprocessing import get_context
from typing import Any

import numpy as np
from statsforecast import models
from statsforecast.utils import ConformalIntervals
from threadpoolctl import threadpool_limits
from tqdm import tqdm

from benchmarks.cache import Answer
from benchmarks.tasks import Task, Window
from priorcast.runtime.parallel import cores

CONTEXT = 1000
DECILE_COLUMNS = ("lo-80", "lo-60", "lo-40", "lo-20", "mean", "hi-20", "hi-40", "hi-60", "hi-80")
TAKE_COVARIATES = ("AutoARIMA", "MSTL", "MFLES")
# Every season of the calendar, for the models that take several.
SEASONS = {"30min": (48, 336), "h": (24, 168), "D": (7, 365), "W": (52,)}
CONFORMAL_WINDOWS = 10
SLOW_SEASON = 24  # from here on, a search for ARIMA's orders takes seconds


def answer(peer: str, task: Task) -> Answer:
    """The deciles (windows, horizon, 9) and, of AutoETS, the fits that its paths come from."""
    series = [list(own) for _, own in groupby(task.windows, lambda window: window.series)]
    forecast = partial(_forecast_series, peer, task.freq, task.season_length)
    with ProcessPoolExecutor(cores(), get_context("fork")) as pool:
        done = tqdm(pool.map(forecast, series), f"{peer} on {task.name}", len(series), disable=None)
        answers = [one for own in done for one in own]
    return {name: np.stack([one[name] for one in answers]) for name in answers[0]}


def _forecast_series(peer: str, freq: str, scoring_lag: int, windows: list[Window]) -> list[Answer]:
    # SeasonalNaive uses the scoring lag; fitted models get the week that daily data has.
    season = 7 if peer != "SeasonalNaive" and freq == "D" else scoring_lag
    answers, model, fitted_on = [], None, None
    for window in windows:
        # SeasonalNaive costs nothing, so it reads the whole history.
        y, h = window.history[0 if peer == "SeasonalNaive" else -CONTEXT :], len(window.truth)
        names, past, ahead = _regressors(window, len(y)) if peer in TAKE_COVARIATES else ([],) * 3
        past, ahead = (past, ahead) if names else (None, None)
        seasons = [m for m in SEASONS.get(freq.partition("-")[0], [season]) if 1 < m < len(y) / 2]
        with warnings.catch_warnings(action="ignore"), threadpool_limits(1):
            if peer == "AutoARIMA" and season >= SLOW_SEASON and names == fitted_on:
                bands = model.forward(y, h, past, ahead, level=[20, 40, 60, 80])
            else:
                model = _model(peer, season, seasons, bool(names), len(y), h).fit(y, past)
                bands, fitted_on = model.predict(h, ahead, level=[20, 40, 60, 80]), names
        deciles = np.stack([np.asarray(bands[column]) for column in DECILE_COLUMNS], axis=-1)
        answers.append({"deciles": deciles} | (_ets_fit(model) if peer == "AutoETS" else {}))
    return answers


def _model(peer: str, season: int, seasons: list[int], regress: bool, length: int, h: int) -> Any:
    # AutoARIMA's exact search takes hours. method="CSS" is quicker still, but forecasts wildly.
    if peer == "AutoARIMA":
        return models.AutoARIMA(season_length=season, approximation=True)
    if peer == "MSTL":  # its usual model of the trend takes no covariates
        trend = models.AutoARIMA(approximation=True) if regress else models.AutoETS(model="ZZN")
        return models.MSTL(seasons, trend) if seasons else trend
    if peer == "MFLES":  # it has no intervals of its own
        intervals = ConformalIntervals(int(np.clip(length // (2 * h), 2, CONFORMAL_WINDOWS)), h)
        return models.MFLES(seasons if season > 1 else None, prediction_intervals=intervals)
    return getattr(models, peer)(season_length=season)


def _regressors(window: Window, length: int) -> tuple[list[str], np.ndarray, np.ndarray]:
    """The known covariates that vary in the last `length` steps: names, past and future."""
    origin = len(window.history)
    columns = {
        name: values[origin - length :]
        for name, values in window.covariates.items()
        if len(values) > origin and np.ptp(values[origin - length : origin]) > 0
    }
    table = np.array(list(columns.values()), float).T
    return list(columns), table[:length], table[length:]


def _ets_fit(model: Any) -> Answer:
    fit = model.model_
    state = fit["states"][-1]
    return {
        "components": np.array(fit["components"]),
        "par": fit["par"][:4],
        "sigma2": np.array(fit["sigma2"]),
        "m": np.array(fit["m"]),
        "states": np.pad(state, (0, model.season_length + 2 - len(state)))[None],
    }
