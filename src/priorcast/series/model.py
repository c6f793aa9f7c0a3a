"""`SeriesPFN`: the backend that reads a series' own history."""

import math
import warnings
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import torch

from priorcast.devices import usable_device
from priorcast.errors import UnusedCovariatesWarning
from priorcast.forecasts import Forecast
from priorcast.limits import checked_periods
from priorcast.marginals import KNOT_LEVELS
from priorcast.models import Advance
from priorcast.panel import Panel
from priorcast.parallel import cores, in_parallel
from priorcast.series import layout
from priorcast.series.features import Context, Features, describe, memory
from priorcast.series.network import SeriesNetwork
from priorcast.series.weights import SHIPPED_WEIGHTS, load_network

TOKENS_A_BATCH = 1500  # keeps a batch's activations in the cache
FEWEST_FOR_CONSTANT = 6  # fewer equal points may be chance


class SeriesPFN:
    """A prior-data fitted network that forecasts each series from its own history.

    Args:
        weights: A file made by `priorcast train`. By default, the shipped weights.
        season_length: Up to three periods, in steps; 1 for none. By default they are found.
        device: Where the network runs, such as "cuda".
    """

    name = "series"

    def __init__(
        self,
        weights: str | Path | None = None,
        season_length: Any = None,
        device: str | torch.device = "cpu",
    ) -> None:
        self.periods = checked_periods(season_length)
        self.device = usable_device(device)
        # The shipped network is shared by the process and left out of pickles.
        self._own = None if weights is None else load_network(Path(weights)).to(self.device)

    def predict(self, panel: Panel, h: int, advance: Advance | None = None) -> Forecast:
        if panel.covariates:
            names = ", ".join(repr(covariate.name) for covariate in panel.covariates)
            message = f"The series model cannot use covariates, so it ignores {names}."
            warnings.warn(message, UnusedCovariatesWarning, stacklevel=3)
        return self.predict_from_history(panel, h, advance)

    def predict_from_history(
        self, panel: Panel, h: int, advance: Advance | None = None
    ) -> Forecast:
        network = self._own or _shipped_network(self.device)
        contexts, delays = self._contexts(panel, h)
        knots = np.empty((len(panel), h, len(KNOT_LEVELS)))
        loadings = np.empty((len(panel), h, network.size.coefficients), np.float32)
        carry = np.empty((len(panel), h), np.float32)

        def forecast_batch(series: np.ndarray) -> int:
            # Patches stay aligned with the last observed value, as in training.
            skipped = delays[series] % layout.HORIZON_PATCH
            patches = math.ceil((skipped.max() + h) / layout.HORIZON_PATCH)
            leads = np.arange(1, patches * layout.HORIZON_PATCH + 1)
            leads = (delays[series] - skipped)[:, None] + leads
            features = describe([contexts[i] for i in series], leads)
            offsets, tied, forgetting = _run(network, features)
            kept = np.arange(len(series))[:, None], skipped[:, None] + np.arange(h)
            knots[series] = features.to_values(offsets)[kept]
            loadings[series], carry[series] = tied[kept], np.exp(-forgetting[kept])
            for i, warp in zip(series, features.warps, strict=True):
                if warp.grain == 0:
                    _hold_constant(knots[i], contexts[i].history)
            return len(series)

        for count in in_parallel(forecast_batch, _batches(contexts, h)):
            if advance is not None:
                advance(count)
        return Forecast(panel, knots, loadings, carry, np.full(len(panel), self.name, object))

    def _contexts(self, panel: Panel, h: int) -> tuple[list[Context], np.ndarray]:
        """Each series up to its last observed value, and the missing steps after that."""
        given = self.periods if self.periods is not None else panel.periods
        step_seconds, periods = panel.grid.cadence
        periods = periods if given is None else given
        first, last = panel.observed_rows(memory(periods))
        delays = panel.offsets[1:] - 1 - last
        lower, _, _ = panel.support()
        contexts = []
        for i in range(len(panel)):
            history = panel.values[first[i] : last[i] + 1]
            end = panel.origins[i] - delays[i]
            clock = panel.grid.clock(panel.anchors[i], end + 1 - len(history), panel.origins[i] + h)
            floor = lower[i]
            if panel.bounds is not None and np.nanmin(history) < floor:
                floor = -np.inf
            contexts.append(Context(history, clock, step_seconds, periods, given is None, floor))
        return contexts, delays


@cache
def _shipped_network(device: torch.device) -> SeriesNetwork:
    return load_network(SHIPPED_WEIGHTS).to(device)


def _run(network: SeriesNetwork, features: Features) -> Iterator[np.ndarray]:
    with torch.inference_mode():
        return (output.cpu().numpy() for output in network(features))


def _batches(contexts: list[Context], h: int) -> list[np.ndarray]:
    """Series of like length together, so that little of a batch is padding."""
    lengths = np.array([len(context.history) for context in contexts])
    order = np.argsort(lengths, kind="stable")
    shown = np.minimum(lengths[order], layout.RECENT_STEPS + layout.DISTANT_BINS)
    tokens = np.cumsum(shown / layout.CONTEXT_PATCH + h / layout.HORIZON_PATCH + 1)
    size = np.clip(tokens[-1] / cores() + 1, TOKENS_A_BATCH / 10, TOKENS_A_BATCH)
    return np.split(order, np.flatnonzero(np.diff(tokens // size)) + 1)


def _hold_constant(knots: np.ndarray, history: np.ndarray) -> None:
    """A series that never changed stays at its value; after very few points, in the median."""
    if np.count_nonzero(~np.isnan(history)) >= FEWEST_FOR_CONSTANT:
        knots[:] = history[-1]
    else:
        knots[:] = history[-1] + (knots - knots[:, len(KNOT_LEVELS) // 2, None])
