"""`Outcomes`: what is kept of an experiment. Paths are scored as they are drawn, then dropped."""

from dataclasses import dataclass, field

import numpy as np

from priorcast.backtesting.cross_scores import CrossScorer
from priorcast.backtesting.experiment import Experiment
from priorcast.backtesting.fallbacks import ModelFailures
from priorcast.backtesting.orders import order_quantities
from priorcast.backtesting.path_scores import JOINT_SCORES, PATH_KINDS, both_kinds, score_paths
from priorcast.data.hierarchy import SERIES
from priorcast.distributions.shared_draw import series_generator
from priorcast.results.thresholds import Threshold
from priorcast.runtime.progress import progress_bar


@dataclass(frozen=True)
class Outcomes:
    """For M models and W windows of h scored steps."""

    truth: np.ndarray  # (W, h)
    scale: np.ndarray  # (W,)
    counts: np.ndarray  # (W,) whether the history held only whole things
    quantiles: np.ndarray  # (M, W, h, the experiment's kept_levels), NaN for a point model
    means: np.ndarray  # (M, W, h)
    fell_back: np.ndarray  # (M, W) whether the model failed, and the forecast is the fallback's
    joint: np.ndarray  # (M, W, PATH_KINDS, JOINT_SCORES), NaN where not scored
    orders: np.ndarray  # (M, W, service levels), NaN where not scored
    # With groups, by model and cutoff: (PATH_KINDS, CROSS_SCORES).
    across: dict[tuple[str, int], np.ndarray] = field(default_factory=dict)

    def take(self, kept: np.ndarray) -> "Outcomes":
        if kept.all():
            return self
        by_window = self.truth[kept], self.scale[kept], self.counts[kept]
        by_model = self.quantiles, self.means, self.fell_back, self.joint, self.orders
        quantiles, means, fell_back, joint, orders = (array[:, kept] for array in by_model)
        return Outcomes(*by_window, quantiles, means, fell_back, joint, orders, self.across)


def run_experiment(experiment: Experiment, joint: bool) -> tuple[Outcomes, ModelFailures]:
    """Forecast every window with every model, and with `joint` score their paths."""
    models, origins, h = list(experiment.predictors), experiment.origins, experiment.h
    count = len(origins)
    outcomes = Outcomes(
        truth=np.empty((count, h)),
        scale=np.empty(count),
        counts=np.empty(count, bool),
        quantiles=np.empty((len(models), count, h, len(experiment.kept_levels))),
        means=np.empty((len(models), count, h)),
        fell_back=np.zeros((len(models), count), bool),
        joint=np.full((len(models), count, len(PATH_KINDS), len(JOINT_SCORES)), np.nan),
        orders=np.full((len(models), count, len(experiment.service_levels)), np.nan),
    )
    had_paths = np.zeros((len(models), count), bool)
    failures: ModelFailures = {}
    threshold = experiment.threshold or Threshold(np.nan)
    given, of_series = experiment.thresholds(), experiment.levels() == SERIES
    draws, lead_times = experiment.draws if joint else 0, experiment.lead_times()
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
                for i, (window, prediction) in enumerate(zip(windows, answers, strict=True)):
                    if (error := prediction.failure) is not None:
                        # A traceback holds its batch alive, so only the first is kept.
                        failures[model, window] = error.with_traceback(None) if failures else error
                        outcomes.fell_back[m, window] = True
                    outcomes.quantiles[m, window] = prediction.quantiles
                    outcomes.means[m, window] = prediction.mean
                    if not (joint and experiment.predictors[model].has_quantiles):
                        continue
                    series, visible = origins.series[window], origins.visible[window]
                    level = _recent_peak(histories[i], h) if given is None else given[series]
                    rng = series_generator(experiment.seed, (str(seen.ids[i]), int(visible)))
                    kinds, scale = both_kinds(prediction, draws, rng), outcomes.scale[window]
                    outcomes.joint[m, window] = score_paths(
                        kinds, truth[i], scale, threshold, level
                    )
                    had_paths[m, window] = kinds[0] is not None
                    paths = kinds[1] if kinds[0] is None else kinds[0]
                    outcomes.orders[m, window] = order_quantities(
                        paths, truth[i], lead_times[series], experiment.service_levels
                    )
                    if across is not None:
                        across.add(paths, truth[i], scale, rng)
                if across is not None:
                    cutoff = int(origins.take(windows[:1]).cutoffs(experiment.panel)[0])
                    outcomes.across[model, cutoff] = across.scores()
    _even_out_paths(outcomes, models, had_paths)
    return outcomes, failures


def _even_out_paths(outcomes: Outcomes, models: list[str], had_paths: np.ndarray) -> None:
    """A model's joint paths are scored on all windows or none, so that its means compare."""
    for model, scores, had, fell_back in zip(
        models, outcomes.joint, had_paths, outcomes.fell_back, strict=True
    ):
        if (had & ~fell_back).any():
            scores[~had, 0] = scores[~had, 1]
        else:
            scores[:, 0] = np.nan
            for key in [key for key in outcomes.across if key[0] == model]:
                del outcomes.across[key]


def _recent_peak(history: np.ndarray, h: int) -> float:
    return float(history[~np.isnan(history)][-h:].max())
