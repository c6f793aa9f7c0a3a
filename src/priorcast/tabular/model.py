"""`TabularPFN`: the backend that regresses a series on a table of time and covariates."""

from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np
import torch

from priorcast.data.panel import Panel
from priorcast.distributions.samplers import Steps
from priorcast.errors import InputError
from priorcast.features.counts import is_counted
from priorcast.features.covariate_columns import LEAST_SIGNAL, Design, design_of
from priorcast.features.restoring import restore
from priorcast.features.timelines import timeline_batches
from priorcast.limits import checked_periods
from priorcast.results.forecast import Forecast
from priorcast.results.model import Advance
from priorcast.results.running_totals import by_increments
from priorcast.runtime.parallel import cores, in_parallel
from priorcast.runtime.versioned_state import VersionedState
from priorcast.tabular import outside
from priorcast.tabular.counts import count_marginals
from priorcast.tabular.network import ARCHITECTURE
from priorcast.tabular.regression import MOST_COEFFICIENTS, regress
from priorcast.tabular.table import Table
from priorcast.tabular.time_table import CONTEXT_ROWS, build_table
from priorcast.weights import Weights

CELLS_A_BATCH = 300_000  # of the covariance matrices
MOST_TABLES_A_BATCH = 64


class TabularPFN(VersionedState):
    """A prior-data fitted network that forecasts from time features and covariates.

    Args:
        weights: A file made by `priorcast train --backend tabular`. By default, the shipped one.
        regressor: Another in-context regressor to run on the same table; see `outside.Regressor`.
        season_length: Up to three periods, in steps; 1 for none. By default they are found.
        device: Where the network runs, such as "cuda".
    """

    name = "tabular"
    FORMAT_VERSION = 1

    def __init__(
        self,
        weights: str | Path | None = None,
        regressor: outside.Regressor | Any = None,
        season_length: Any = None,
        device: str | torch.device = "cpu",
    ) -> None:
        if regressor is not None:
            outside.check_regressor(regressor)
            if weights is not None:
                raise InputError("weights are for the built-in regressor; pass one or the other.")
        self.regressor = regressor
        self.periods = checked_periods(season_length)
        self.weights = Weights(ARCHITECTURE, weights, device)

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        self.weights.restore(ARCHITECTURE)

    @property
    def independent_series(self) -> bool:
        return self.regressor is None  # another's may remember its last table

    @property
    def has_joint_paths(self) -> bool:
        return self.regressor is None or outside.is_joint(self.regressor)

    def coefficients(self, h: int) -> int:
        own = min(h, MOST_COEFFICIENTS) if self.regressor is None else h * self.has_joint_paths
        return own + 1  # and one for known effects

    @by_increments
    def predict(self, panel: Panel, h: int, advance: Advance | None = None) -> Forecast:
        steps = Steps.blank(len(panel), h, self.coefficients(h))
        for batch, timelines in timeline_batches(panel, h, self.periods):
            designs = list(in_parallel(design_of, timelines))
            self.fill(steps.take(batch), designs, CONTEXT_ROWS, advance)
        return Forecast.of(panel, steps, self.name, self.has_joint_paths)

    def fill(
        self, steps: Steps, designs: list[Design], rows: int, advance: Advance | None = None
    ) -> None:
        """Forecast each design into `steps`, from a table of at most `rows` context rows."""
        network, histories = self.weights.network, [one.timeline.context.history for one in designs]

        def forecast_batch(batch: np.ndarray) -> int:
            answers = self._answer(network, [build_table(designs[i], rows)[0] for i in batch])
            for i, answer in zip(batch, answers, strict=True):
                steps.knots[i], steps.loadings[i, :, :-1], steps.carry[i] = answer
                timeline, informed = designs[i].timeline, designs[i].signal >= LEAST_SIGNAL
                if counted := self.regressor is None and is_counted(timeline.context, informed):
                    steps.knots[i], steps.zero[i] = count_marginals(designs[i])
                restore(steps.knots[i], steps.loadings[i], steps.zero[i], timeline, counted)
            return len(batch)

        # Someone else's regressor holds one table at a time, and may use the cores itself.
        run: Any = in_parallel if self.regressor is None else map
        for count in run(forecast_batch, _batches(histories, rows)):
            if advance is not None:
                advance(count)

    def _answer(self, network: Any, tables: list[Table]) -> list[tuple[np.ndarray, ...]]:
        if self.regressor is None:
            return list(zip(*regress(network, tables), strict=True))
        answers = [outside.regress_with(self.regressor, table) for table in tables]
        return [(knots, loadings, np.zeros(len(knots))) for knots, loadings in answers]


def _batches(histories: list[np.ndarray], most_rows: int) -> list[np.ndarray]:
    """Series with equal numbers of context rows together, so that no row is padding."""
    by_rows = defaultdict(list)
    for i, history in enumerate(histories):
        by_rows[min(int(np.isfinite(history).sum()), most_rows)].append(i)
    share = -(-len(histories) // cores())
    batches = []
    for rows, series in sorted(by_rows.items(), reverse=True):
        size = np.clip(CELLS_A_BATCH // rows**2, 1, min(MOST_TABLES_A_BATCH, share))
        batches += np.array_split(series, -(-len(series) // size))
    return batches
