"""Joint paths beside independent draws, the best fixed AR(1) copula and AutoETS's paths."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.optimize import minimize_scalar

from benchmarks.accuracy import forecast_task, geometric_mean
from benchmarks.peers import DRAWS, autoets_paths
from benchmarks.tables import markdown
from benchmarks.tasks import Task, suites
from priorcast.distributions.samplers import Sampler
from priorcast.distributions.scores import (
    ensemble_covers,
    ensemble_crps,
    seasonal_scale,
    variogram_score,
)
from priorcast.results.forecast import Forecast
from priorcast.results.model import Model
from priorcast.results.running_totals import RunningTotalSampler


class Scorer:
    """Scores paths (windows, draws, horizon) of a task, over the steps whose truth is known."""

    def __init__(self, task: Task) -> None:
        self.truths = task.truths()
        self.known = ~np.isnan(self.truths)
        self.scales = np.array(
            [seasonal_scale(w.history, task.season_length) for w in task.windows]
        )

    def total_crps(self, paths: np.ndarray) -> float:
        crps = ensemble_crps(*self._totals(paths))
        return float(np.nanmean(crps / (self.scales * self.known.sum(1))))

    def all_scores(self, paths: np.ndarray) -> dict[str, float]:
        variograms = [
            variogram_score(truth[known], drawn[:, known].astype(float))
            for truth, known, drawn in zip(self.truths, self.known, paths, strict=True)
        ]
        return {
            "total_crps": self.total_crps(paths),
            "variogram": float(np.nanmean(variograms / self.scales)),
            "total_coverage": float(ensemble_covers(*self._totals(paths)).mean()),
        }

    def _totals(self, paths: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return np.nansum(self.truths, 1), np.einsum("wdh,wh->wd", paths, self.known * 1.0)


def autoregressive_paths(forecast: Forecast, coefficient: float) -> np.ndarray:
    """The same marginals, tied by one coefficient in place of the learned dependence."""
    return replace(forecast, sampler=_autoregressive(forecast.sampler, coefficient)).paths(
        DRAWS, seed=0
    )


def _autoregressive(sampler: Sampler, coefficient: float) -> Sampler:
    if isinstance(sampler, RunningTotalSampler):
        return replace(sampler, increments=_autoregressive(sampler.increments, coefficient))
    steps, carry = sampler.steps, np.full(sampler.steps.carry.shape, coefficient)
    return replace(sampler, steps=steps._replace(loadings=steps.loadings[..., :0], carry=carry))


def best_coefficient(cases: list[tuple[Forecast, Scorer]]) -> float:
    """The coefficient with the lowest CRPS of totals, chosen on the suite's own truths."""

    def suite_crps(coefficient: float) -> float:
        scores = [s.total_crps(autoregressive_paths(f, coefficient)) for f, s in cases]
        return geometric_mean(pd.Series(scores))

    return float(minimize_scalar(suite_crps, bounds=(0, 0.999), options={"xatol": 0.02}).x)


def suite_tables(
    suite: str, tasks: list[Task], model: str | Model, with_ets: bool, cache: Path | None
) -> str:
    cases = [(forecast_task(task, model), Scorer(task)) for task in tasks]
    coefficient = best_coefficient(cases)
    rows = {}
    for task, (forecast, scorer) in zip(tasks, cases, strict=True):
        # As many draws as the peer has, because an ensemble's scores depend on its size.
        contestants = {
            "joint": forecast.paths(DRAWS, seed=0),
            "independent": forecast.paths(DRAWS, seed=0, joint=False),
            f"AR(1) at {coefficient:.2f}": autoregressive_paths(forecast, coefficient),
        }
        if with_ets:
            contestants["AutoETS"] = autoets_paths(task, cache)
        for name, paths in contestants.items():
            rows[task.name, name] = scorer.all_scores(paths)
    scores = pd.DataFrame.from_dict(rows, orient="index").rename_axis(["task", "paths"])
    sections = []
    for column, title in {"total_crps": "CRPS of totals", "variogram": "variogram score"}.items():
        table = scores[column].unstack(sort=False)
        ratios = table.rdiv(table["joint"], axis=0).apply(geometric_mean)
        table.loc["**joint over this, geometric mean**"] = ratios
        sections.append(f"### {suite}: scaled {title}\n\n{markdown(table)}")
    table = scores["total_coverage"].unstack(sort=False)
    misses = (table - 0.8).abs().mean()
    table.loc["**mean**"] = table.mean()
    table.loc["**mean distance from 0.8**"] = misses
    sections.append(f"### {suite}: totals within their 80% interval\n\n{markdown(table)}")
    return "\n\n".join(sections)


def run(
    folder: Path | None = None,
    model: str | Model = "auto",
    with_ets: bool = True,
    cache: Path | None = None,
) -> str:
    tables = (suite_tables(*suite, model, with_ets, cache) for suite in suites(folder).items())
    return "\n\n".join(tables)
