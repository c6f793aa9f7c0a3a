"""`SeriesPFN`: the backend that reads a series' own history."""

from pathlib import Path
from typing import Any

import torch

from priorcast.data.panel import Panel
from priorcast.distributions.samplers import Steps
from priorcast.features.context import Timeline
from priorcast.features.covariate_columns import Design
from priorcast.features.timelines import timeline_batches
from priorcast.limits import checked_periods
from priorcast.results.forecast import Forecast
from priorcast.results.model import Advance, warn_of_covariates
from priorcast.results.running_totals import by_increments
from priorcast.runtime.versioned_state import VersionedState
from priorcast.series.network import ARCHITECTURE
from priorcast.series.steps import fill_steps
from priorcast.weights import Weights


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
        fill_steps(self.weights.network, steps, timelines, designs, advance)
