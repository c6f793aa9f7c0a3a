"""`SeriesPFN`: the backend that reads a series' own history."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import torch

from priorcast.contexts import Timelines, hold_constant
from priorcast.forecasts import Forecast
from priorcast.limits import checked_periods
from priorcast.marginals import KNOT_LEVELS
from priorcast.models import Advance, warn_of_covariates
from priorcast.panel import Panel
from priorcast.parallel import cores, in_parallel
from priorcast.series import layout
from priorcast.series.effects import with_effects
from priorcast.series.features import Features, describe, shown_steps
from priorcast.series.network import SeriesNetwork
from priorcast.versioned_state import VersionedState
from priorcast.weights import Weights

TOKENS_A_BATCH, DEEP_TOKENS_A_BATCH = 1500, 600  # keeps a batch's activations in the cache


class SeriesPFN(VersionedState):
    """A prior-data fitted network that forecasts each series from its own history.

    Args:
        weights: A file made by `priorcast train`. By default, the shipped weights.
        season_length: Up to three periods, in steps; 1 for none. By default they are found.
        device: Where the network runs, such as "cuda".
    """

    name = "series"
    FORMAT_VERSION = 1

    def __init__(
        self,
        weights: str | Path | None = None,
        season_length: Any = None,
        device: str | torch.device = "cpu",
    ) -> None:
        self.periods = checked_periods(season_length)
        self.weights = Weights(self.name, weights, device)

    def predict(self, panel: Panel, h: int, advance: Advance | None = None) -> Forecast:
        warn_of_covariates(panel, self.name)
        return self.predict_from_history(panel, h, advance)

    @property
    def is_deep(self) -> bool:
        """Whether its weights have the deep tower, which can read the covariates' effects."""
        return bool(self.weights.network.size.deep_layers)

    def predict_from_history(
        self,
        panel: Panel,
        h: int,
        advance: Advance | None = None,
        informed: np.ndarray | None = None,
    ) -> Forecast:
        """`informed` marks the series whose covariates are read too, if the weights are deep."""
        network, timelines = self.weights.network, Timelines(panel, h, self.periods)
        contexts, delays = timelines.contexts, timelines.delays
        lengths = np.array([len(context.history) for context in contexts])
        reads = np.zeros(len(panel), bool) if informed is None else informed & self.is_deep
        deep = reads | (lengths > layout.RECENT_STEPS) & self.is_deep
        knots = np.empty((len(panel), h, len(KNOT_LEVELS)))
        loadings = np.empty((len(panel), h, network.size.coefficients), np.float32)
        carry = np.empty((len(panel), h), np.float32)

        def forecast_batch(series: np.ndarray) -> int:
            # Patches stay aligned with the last observed value, as in training.
            skipped = delays[series] % layout.HORIZON_PATCH
            patches = math.ceil((skipped.max() + h) / layout.HORIZON_PATCH)
            leads = np.arange(1, patches * layout.HORIZON_PATCH + 1)
            leads = (delays[series] - skipped)[:, None] + leads
            known = [with_effects(timelines[i]) if reads[i] else contexts[i] for i in series]
            features = describe(known, leads, bool(deep[series[0]]))
            offsets, tied, forgetting = _run(network, features)
            kept = np.arange(len(series))[:, None], skipped[:, None] + np.arange(h)
            knots[series] = features.to_values(offsets)[kept]
            loadings[series], carry[series] = tied[kept], np.exp(-forgetting[kept])
            for i, warp in zip(series, features.warps, strict=True):
                if warp.grain == 0:
                    hold_constant(knots[i], contexts[i].history)
            return len(series)

        for count in in_parallel(forecast_batch, _batches(lengths, deep, h)):
            if advance is not None:
                advance(count)
        return Forecast(panel, knots, loadings, carry, np.full(len(panel), self.name, object))


def _run(network: SeriesNetwork, features: Features) -> Iterator[np.ndarray]:
    with torch.inference_mode():
        return (output.cpu().numpy() for output in network(features.inputs))


def _batches(lengths: np.ndarray, deep: np.ndarray, h: int) -> Iterator[np.ndarray]:
    """Series of one tower and like length together, so that little of a batch is padding."""
    order = np.argsort(lengths, kind="stable")
    for tower in np.unique(deep)[::-1]:
        series = order[deep[order] == tower]
        shown = np.minimum(lengths[series], shown_steps(tower) + layout.DISTANT_BINS)
        tokens = np.cumsum(shown / layout.CONTEXT_PATCH + h / layout.HORIZON_PATCH + 1)
        most = DEEP_TOKENS_A_BATCH if tower else TOKENS_A_BATCH
        size = np.clip(tokens[-1] / cores() + 1, most / 10, most)
        yield from np.split(series, np.flatnonzero(np.diff(tokens // size)) + 1)
