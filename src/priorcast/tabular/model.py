"""`TabularPFN`: the backend that regresses a series on a table of time and covariates."""

from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np
import torch

from priorcast.contexts import Timelines, hold_constant
from priorcast.errors import InputError
from priorcast.forecasts import Forecast
from priorcast.limits import checked_periods
from priorcast.marginals import KNOT_LEVELS
from priorcast.models import Advance
from priorcast.panel import Panel
from priorcast.parallel import cores, in_parallel
from priorcast.tabular import outside
from priorcast.tabular.regression import MOST_COEFFICIENTS, regress
from priorcast.tabular.table import Table
from priorcast.tabular.time_table import CONTEXT_ROWS, build_table
from priorcast.versioned_state import VersionedState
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
        self.weights = Weights(self.name, weights, device)

    def predict(self, panel: Panel, h: int, advance: Advance | None = None) -> Forecast:
        return self.predict_where(panel, h, -np.inf, advance)[1]

    def predict_where(
        self,
        panel: Panel,
        h: int,
        least_signal: float,
        advance: Advance | None = None,
        rows: int = CONTEXT_ROWS,
    ) -> tuple[np.ndarray, Forecast]:
        """Each series' signal from its covariates, and the forecast of those with enough."""
        timelines = Timelines(panel, h, self.periods)
        joint = self.regressor is None or outside.is_joint(self.regressor)
        coefficients = min(h, MOST_COEFFICIENTS) if self.regressor is None else h * joint
        network = self.weights.network

        def forecast_batch(batch: np.ndarray) -> list[tuple[int, *tuple[np.ndarray, ...]]]:
            built = {i: build_table(timelines[i], rows) for i in batch}
            signals[batch] = [one.signal for one in built.values()]
            tables = {i: table for i, (table, _, signal) in built.items() if signal >= least_signal}
            answers = self._answer(network, list(tables.values())) if tables else []
            return [(i, *answer) for i, answer in zip(tables, answers, strict=True)]

        knots = np.empty((len(panel), h, len(KNOT_LEVELS)))
        loadings = np.empty((len(panel), h, coefficients), np.float32)
        carry, signals = np.empty((len(panel), h), np.float32), np.empty(len(panel))
        batches = _batches(timelines, rows)
        # Someone else's regressor holds one table at a time, and may use the cores itself.
        run: Any = in_parallel if self.regressor is None else map
        for batch, answers in zip(batches, run(forecast_batch, batches), strict=True):
            for i, knots[i], loadings[i], carry[i] in answers:
                history = timelines.contexts[i].history
                if np.nanmin(history) == np.nanmax(history):
                    hold_constant(knots[i], history)
            if advance is not None:
                advance(len(batch))
        used = np.full(len(panel), self.name, object)
        forecast = Forecast(panel, knots, loadings, carry, used, joint)
        done = signals >= least_signal
        return signals, forecast if done.all() else forecast.take(np.flatnonzero(done))

    def _answer(self, network: Any, tables: list[Table]) -> list[tuple[np.ndarray, ...]]:
        if self.regressor is None:
            return list(zip(*regress(network, tables), strict=True))
        answers = [outside.regress_with(self.regressor, table) for table in tables]
        return [(knots, loadings, np.zeros(len(knots))) for knots, loadings in answers]


def _batches(timelines: Timelines, most_rows: int) -> list[np.ndarray]:
    """Series with equal numbers of context rows together, so that no row is padding."""
    by_rows = defaultdict(list)
    for i, context in enumerate(timelines.contexts):
        by_rows[min(int(np.isfinite(context.history).sum()), most_rows)].append(i)
    share = -(-len(timelines.contexts) // cores())
    batches = []
    for rows, series in sorted(by_rows.items(), reverse=True):
        size = np.clip(CELLS_A_BATCH // rows**2, 1, min(MOST_TABLES_A_BATCH, share))
        batches += np.array_split(series, -(-len(series) // size))
    return batches
