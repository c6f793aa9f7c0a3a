"""`Explainer`: the parts of any kind of forecast, from those of the series that a model saw."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse

from priorcast.auto import Auto
from priorcast.distributions.samplers import MixtureSampler
from priorcast.explaining.panel_parts import panel_parts
from priorcast.features.covariate_columns import LEAST_SIGNAL
from priorcast.related.coherent import CoherentSampler
from priorcast.related.model import Related
from priorcast.results.explanation import GROUP, TREND, Explanation, Part
from priorcast.results.forecast import Forecast
from priorcast.results.running_totals import RunningTotalSampler, increments_of
from priorcast.results.scenarios import DrawnMixture
from priorcast.results.sums import SumSampler
from priorcast.series.model import SeriesPFN
from priorcast.tabular.model import TabularPFN


@dataclass(frozen=True)
class Explainer:
    """How a model reads a panel. It holds nothing of the model, so a saved forecast keeps it."""

    periods: tuple[float, ...] | None  # the model's own `season_length`
    least_signal: float | None  # from which it reads covariates; None if it never does

    @classmethod
    def of(cls, model: Any) -> "Explainer | None":
        """None for a model that does not work from this package's features."""
        if isinstance(model, Related):
            return cls.of(model.model)
        if isinstance(model, Auto):
            return cls(model.series.periods, LEAST_SIGNAL)
        if isinstance(model, SeriesPFN | TabularPFN):
            return cls(model.periods, 0.0 if isinstance(model, TabularPFN) else None)
        return None

    def explain(self, forecast: Forecast, of_means: bool = False) -> Explanation:
        """Parts that add up to the median or, since only means add up over series, to the mean."""
        sampler = forecast.sampler
        centres = sampler.means() if of_means else sampler.quantiles(np.array([0.5]))[..., 0]
        if isinstance(sampler, SumSampler):
            needed = np.unique(sampler.members.indices)
            members = self.explain(sampler.parts.take(needed), of_means=True)
            parts = _combined([members], sampler.members[:, needed])
        elif isinstance(sampler, MixtureSampler | DrawnMixture):
            weights = sparse.kron(sampler.weights[None], sparse.eye_array(len(centres)))
            scenarios = [self.explain(one, of_means) for one in forecast.scenarios]
            parts = _combined(scenarios, sparse.csr_array(weights))
        elif isinstance(sampler, CoherentSampler):
            parts = self._with_group(sampler, centres, of_means)
        elif isinstance(sampler, RunningTotalSampler):
            parts = self._accumulated(forecast, sampler, centres)
        else:
            parts = panel_parts(forecast.panel, centres, self.periods, self.least_signal)
        parts[TREND].values[:] += centres - sum(part.values for part in parts.values())
        return parts

    def _with_group(
        self, sampler: CoherentSampler, centres: np.ndarray, of_means: bool
    ) -> Explanation:
        """The group has lent what a series' own forecast lacks, and all of a launch."""
        alone = sampler.hierarchy.series
        rows = np.flatnonzero(sampler.series < len(alone.ids))
        # With only launches, any one series tells which parts there are.
        own = self.explain(alone.take(sampler.series[rows] if len(rows) else _FIRST), of_means)
        places = np.ones(len(rows)), (rows, np.arange(len(rows)))
        parts = _combined([own], sparse.csr_array(places, (len(centres), max(len(rows), 1))))
        lent = centres - sum(part.values for part in parts.values())
        group = Part.blank(GROUP, *centres.shape)._replace(values=lent, used=lent.any(1))
        return parts | {GROUP: group}

    def _accumulated(
        self, forecast: Forecast, sampler: RunningTotalSampler, centres: np.ndarray
    ) -> Explanation:
        """A running total's parts are the sums so far of its mean increments' parts."""
        panel, totals = forecast.panel, ~np.isnan(sampler.starts)
        values = np.where(totals.repeat(panel.lengths), increments_of(panel), panel.values)
        steps = np.where(totals[:, None], sampler.increments.means(), centres)
        parts = panel_parts(replace(panel, values=values), steps, self.periods, self.least_signal)
        for part in parts.values():
            part.values[totals] = part.values[totals].cumsum(1)
        return parts


_FIRST = np.zeros(1, int)


def _combined(explanations: list[Explanation], weights: sparse.csr_array) -> Explanation:
    """Sums of the series of all `explanations`, by `weights` (sums, series)."""
    combined = {}
    for name, first in explanations[0].items():
        arrays = zip(*(one[name][1:] for one in explanations), strict=True)
        values, used, periods = map(np.concatenate, arrays)
        # A sum has a period only if its series agree on it.
        places = sparse.coo_array(weights)
        low, high = np.full((2, weights.shape[0]), np.nan)
        np.fmin.at(low, places.row, periods[places.col])
        np.fmax.at(high, places.row, periods[places.col])
        agreed = np.where(low == high, low, np.nan)
        combined[name] = Part(first.kind, weights @ values, weights @ used > 0, agreed)
    return combined
