"""`SeriesPFN`: the backend that reads a series' own history."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import torch

from priorcast.data.panel import Panel
from priorcast.distributions.samplers import Steps
from priorcast.features.context import Timeline
from priorcast.features.covariate_columns import Design
from priorcast.features.restoring import restore
from priorcast.features.timelines import timeline_batches
from priorcast.limits import checked_periods
from priorcast.results.forecast import Forecast
from priorcast.results.model import Advance, warn_of_covariates
from priorcast.results.running_totals import by_increments
from priorcast.runtime.parallel import cores, in_parallel
from priorcast.runtime.versioned_state import VersionedState
from priorcast.series import layout
from priorcast.series.effects import effects_of
from priorcast.series.features import build_features, shown_steps
from priorcast.series.network import ARCHITECTURE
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
    independent_series = True
    FORMAT_VERSION = 1

    def __init__(
        self,
        weights: str | Path | None = None,
        season_length: Any = None,
        device: str | torch.device = "cpu",
    ) -> None:
        self.periods = checked_periods(season_length)
        self.weights = Weights(ARCHITECTURE, weights, device)

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        self.weights.restore(ARCHITECTURE)

    @property
    def has_deep_tower(self) -> bool:
        """Without it, the short tower forecasts every series and reads no covariates."""
        return bool(self.weights.network.size.deep_layers)

    @property
    def coefficients(self) -> int:
        return int(self.weights.network.size.coefficients) + 1  # and one for known effects

    @by_increments
    def predict(self, panel: Panel, h: int, advance: Advance | None = None) -> Forecast:
        warn_of_covariates(panel, self.name)
        steps = Steps.blank(len(panel), h, self.coefficients)
        for batch, timelines in timeline_batches(panel.without_covariates(), h, self.periods):
            self.fill(steps.take(batch), timelines, {}, advance)
        return Forecast.of(panel, steps, self.name)

    def fill(
        self,
        steps: Steps,
        timelines: list[Timeline],
        designs: dict[int, Design],
        advance: Advance | None = None,
    ) -> None:
        """Forecast each timeline into `steps`, reading the covariates of those with a design."""
        network, h = self.weights.network, timelines[0].h
        lengths, delays = np.array([(len(one.context.history), one.delay) for one in timelines]).T
        deep = (lengths > layout.RECENT_STEPS) & self.has_deep_tower
        deep[list(designs)] = self.has_deep_tower

        def forecast_batch(series: np.ndarray) -> int:
            # Patches stay aligned with the last observed value, as in training.
            skipped = delays[series] % layout.HORIZON_PATCH
            patches = math.ceil((skipped.max() + h) / layout.HORIZON_PATCH)
            leads = np.arange(1, patches * layout.HORIZON_PATCH + 1)
            leads = (delays[series] - skipped)[:, None] + leads
            effects = [effects_of(designs[i]) if i in designs else None for i in series]
            own = [timelines[i] for i in series]
            features = build_features(own, effects, leads, bool(deep[series[0]]))
            with torch.inference_mode():
                offsets, loadings, forgetting, hurdle = network(features.inputs)
                knots, zero = features.marginals(offsets, hurdle)
            kept = np.arange(len(series))[:, None], skipped[:, None] + np.arange(h)
            answer = knots, loadings.cpu().numpy(), np.exp(-forgetting.cpu().numpy()), zero
            tied = steps._replace(loadings=steps.loadings[..., :-1])
            for whole, part in zip(tied, answer, strict=True):
                whole[series] = part[kept]
            for i, counted in zip(series, features.inputs.counted, strict=True):
                restore(steps.knots[i], steps.loadings[i], steps.zero[i], timelines[i], counted)
            return len(series)

        for count in in_parallel(forecast_batch, _batches(lengths, deep, h)):
            if advance is not None:
                advance(count)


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
