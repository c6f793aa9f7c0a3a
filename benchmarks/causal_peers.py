"""EconML and two implementations of CausalImpact. Their answers are kept, with their times."""

import hashlib
import inspect
import time
import warnings
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtri

from benchmarks.cache import Answer, kept

LONGEST_SEASON = 24


def answer(
    cache: Path | None, library: str, peer: Callable[..., Answer], *given: Any
) -> Answer | None:
    """The kept answer, or a new one if `library` is installed. Peers run only with a `cache`."""
    if cache is None:
        return None
    key = hashlib.sha256(inspect.getsource(peer).encode())
    for part in given:
        key.update(np.ascontiguousarray(part, float).tobytes())
    path = cache / f"{peer.__name__}-{key.hexdigest()[:16]}.npz"

    def timed() -> Answer:
        __import__(library)
        with warnings.catch_warnings(action="ignore"):
            started = time.process_time()
            return peer(*given) | {"seconds": np.array(time.process_time() - started)}

    return kept(path, timed) if path.exists() or find_spec(library) else None


def causal_forest(X: np.ndarray, t: np.ndarray, y: np.ndarray, asked: np.ndarray) -> Answer:
    from econml.dml import CausalForestDML
    from sklearn.ensemble import GradientBoostingRegressor, RandomForestClassifier

    model = CausalForestDML(
        model_y=GradientBoostingRegressor(subsample=0.7, min_samples_leaf=5, random_state=0),
        model_t=RandomForestClassifier(min_samples_leaf=10, random_state=0),
        discrete_treatment=True,
        cv=3,
        n_estimators=200,
        n_jobs=1,
        random_state=0,
    ).fit(y, t, X=X)
    return {
        "effect": model.effect(asked),
        "interval": np.array(model.effect_interval(asked, alpha=0.2)),
    }


def x_learner(X: np.ndarray, t: np.ndarray, y: np.ndarray, asked: np.ndarray) -> Answer:
    from econml.metalearners import XLearner
    from sklearn.ensemble import GradientBoostingRegressor, RandomForestClassifier

    boosting = GradientBoostingRegressor(
        n_estimators=200, learning_rate=0.07, subsample=0.7, min_samples_leaf=5, random_state=0
    )
    chances = RandomForestClassifier(min_samples_leaf=10, random_state=0)
    return {
        "effect": XLearner(models=boosting, propensity_model=chances).fit(y, t, X=X).effect(asked)
    }


def gibbs_impact(table: np.ndarray, h: int, season: int, level_spread: float) -> Answer:
    """bsts-causalimpact: the R package's model and sampler, in Rust. The target is column 0."""
    from causal_impact import CausalImpact

    options = {"nseasons": _season(table, h, season), "prior_level_sd": level_spread}
    found = CausalImpact(*_periods(table, h), model_args=options, alpha=0.2).summary_stats
    return {
        "total": h * np.array([found[key] for key in ("point_effect_mean", "ci_lower", "ci_upper")])
    }


def tensorflow_impact(table: np.ndarray, h: int, season: int, level_spread: float) -> Answer:
    """tfcausalimpact, on TensorFlow Probability, with its default variational fit."""
    import tensorflow
    from causalimpact import CausalImpact

    tensorflow.random.set_seed(0)
    options = {"nseasons": _season(table, h, season) or 1, "prior_level_sd": level_spread}
    found = CausalImpact(*_periods(table, h), model_args=options, alpha=0.2).summary_data
    keys = ["abs_effect", "abs_effect_lower", "abs_effect_upper"]
    return {"total": found.loc[keys, "cumulative"].to_numpy(float)}


def normal_quantiles(total: np.ndarray, levels: np.ndarray) -> np.ndarray:
    """From a mean and the ends of an 80% interval, which is all that both peers report."""
    mean, low, high = total
    scores = ndtri(levels) / ndtri(0.9)
    return mean + scores * np.where(scores < 0, mean - low, high - mean)


def _periods(table: np.ndarray, h: int) -> tuple[pd.DataFrame, list[int], list[int]]:
    frame = pd.DataFrame(table, columns=["y", *(f"x{k}" for k in range(1, table.shape[1]))])
    return frame, [0, len(table) - h - 1], [len(table) - h, len(table) - 1]


def _season(table: np.ndarray, h: int, season: int) -> int | None:
    return season if 1 < season <= min(LONGEST_SEASON, (len(table) - h) / 2) else None
