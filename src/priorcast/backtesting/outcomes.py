"""`Outcomes`: what is kept of an experiment. Paths are scored as they are drawn, then dropped."""

from dataclasses import dataclass, field

import numpy as np

from priorcast.backtesting.cross_scores import CrossScorer
from priorcast.backtesting.experiment import Experiment, ModelFailures
from priorcast.backtesting.path_scores import JOINT_SCORES, PATH_KINDS, score_paths
from priorcast.data.hierarchy import SERIES
from priorcast.distributions.marginals import KNOT_LEVELS
from priorcast.distributions.shared_draw import series_generator
from priorcast.results.thresholds import Threshold
from priorcast.runtime.progress import progress_bar


@dataclass(frozen=True)
class Outcomes:
    """For M models and W windows of h scored steps."""

    truth: np.ndarray  # (W, h)
    scale: np.ndarray  # (W,)
    counts: np.ndarray  # (W,) whether the history held only whole things
    quantiles: np.ndarray  # (M, W, h, knots)
    joint: np.ndarray  # (M, W, PATH_KINDS, JOINT_SCORES), NaN where not scored
    # With groups, by model and cutoff: (PATH_KINDS, CROSS_SCORES).
    across: dict[tuple[str, int], np.ndarray] = field(default_factory=dict)

    def take(self, kept: np.ndarray) -> "Outcomes":
        if kept.all():
            return self
        by_window = self.truth[kept], self.scale[kept], self.counts[kept]
        return Outcomes(*by_window, self.quantiles[:, kept], self.joint[:, kept], self.across)


def run_experiment(experiment: Experiment, joint: bool) -> tuple[Outcomes, ModelFailures]:
    """Forecast every window with every model, and with `joint` score their paths."""
    models, origins, h = list(experiment.predictors), experiment.origins, experiment.h
    count = len(origins)
    outcomes = Outcomes(
        truth=np.empty((count, h)),
        scale=np.empty(count),
        counts=np.empty(count, bool),
        quantiles=np.empty((len(models), count, h, len(KNOT_LEVELS))),
        joint=np.full((len(models), count, len(PATH_KINDS), len(JOINT_SCORES)), np.nan),
    )
    failures: ModelFailures = {}
    threshold = experiment.threshold or Threshold(np.nan)
    given, of_series = experiment.thresholds(), experiment.levels() == SERIES
    draws = experiment.draws if joint else 0
    with progress_bar(count * len(models), "Backtesting", experiment.progress) as bar:
        bar.unit = " forecasts"
        for windows, seen, truth in experiment.batches():
            histories = [seen.history(i) for i in range(len(seen))]
            outcomes.truth[windows], outcomes.counts[windows] = truth, seen.support()[2]
            outcomes.scale[windows] = [experiment.scale(history) for history in histories]
            for m, model in enumerate(models):
                answers = experiment.predict(model, windows, seen, draws, bar.update)
                related = joint and seen.groups is not None and of_series[windows[0]]
                across = CrossScorer(draws, h) if related else None
                for i, (window, outcome) in enumerate(zip(windows, answers, strict=True)):
                    if isinstance(outcome, Exception):
                        # A traceback holds its batch alive, so only the first is kept.
                        error = outcome.with_traceback(None) if failures else outcome
                        failures.setdefault(window, (model, error))
                        continue
                    outcomes.quantiles[m, window] = outcome.quantiles
                    if not joint:
                        continue
                    series, visible = origins.series[window], origins.visible[window]
                    level = _recent_peak(histories[i], h) if given is None else given[series]
                    rng = series_generator(experiment.seed, (str(seen.ids[i]), int(visible)))
                    outcomes.joint[m, window] = score_paths(
                        outcome, truth[i], outcomes.scale[window], threshold, level, draws, rng
                    )
                    if across is not None and outcome.paths is not None:
                        across.add(outcome.paths, truth[i], outcomes.scale[window], rng)
                if across is not None:
                    cutoff = int(origins.take(windows[:1]).cutoffs(experiment.panel)[0])
                    outcomes.across[model, cutoff] = across.scores()
    return outcomes, failures


def _recent_peak(history: np.ndarray, h: int) -> float:
    return float(history[~np.isnan(history)][-h:].max())
