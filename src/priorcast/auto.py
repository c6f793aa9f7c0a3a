"""`"auto"`: the series model, blended with the tabular one where covariates tell something."""

import numpy as np

from priorcast.data.panel import Panel
from priorcast.distributions.marginals import MIDDLE
from priorcast.distributions.samplers import Steps
from priorcast.features.covariate_columns import LEAST_SIGNAL, design_of
from priorcast.features.timelines import timeline_batches
from priorcast.results.forecast import Forecast
from priorcast.results.model import Advance, is_independent
from priorcast.results.running_totals import by_increments
from priorcast.runtime.parallel import in_parallel
from priorcast.runtime.versioned_state import VersionedState
from priorcast.series.model import SeriesPFN
from priorcast.tabular.model import TabularPFN

TABULAR_SHARE = 0.35
BLENDED_ROWS = 420  # at that share, more context rows cost time and gain nothing
# The two models' errors partly cancel in their average, so their average spread is too wide.
NARROWING = 0.95


class Auto(VersionedState):
    """Chooses for each series from its own context. `Forecast.used` says what it chose."""

    name = "auto"
    FORMAT_VERSION = 1
    PARTS = (SeriesPFN.name, TabularPFN.name)

    def __init__(self, series: SeriesPFN | None = None, tabular: TabularPFN | None = None) -> None:
        self.series, self.tabular = series or SeriesPFN(), tabular or TabularPFN()

    @property
    def independent_series(self) -> bool:
        return is_independent(self.series) and is_independent(self.tabular)

    def predict(self, panel: Panel, h: int, advance: Advance | None = None) -> Forecast:
        if not panel.covariates:
            return self.series.predict(panel, h, advance)
        return self._predict_informed(panel, h, advance)

    @by_increments
    def _predict_informed(self, panel: Panel, h: int, advance: Advance | None = None) -> Forecast:
        share = TABULAR_SHARE if self.series.has_deep_tower else 1.0
        own, extra = self.series.coefficients, self.tabular.coefficients(h)
        steps, blended = Steps.blank(len(panel), h, own + extra), np.zeros(len(panel), bool)
        for batch, timelines in timeline_batches(panel, h, self.series.periods):
            designs = enumerate(in_parallel(design_of, timelines))
            informed = {i: design for i, design in designs if design.signal >= LEAST_SIGNAL}
            plain = steps.take(batch)._replace(loadings=steps.loadings[batch, :, :own])
            self.series.fill(plain, timelines, informed, advance)
            # On demand, the tabular model has only the exact statistics that the other began from.
            informed = {i: one for i, one in informed.items() if not plain.zero[i].any()}
            tabular = Steps.blank(len(informed), h, extra)
            positions, shared = batch.start + np.array(list(informed), int), [*informed.values()]
            if shared and self.tabular.periods != self.series.periods:
                others = timeline_batches(panel.take(positions), h, self.tabular.periods)
                shared = [design_of(one) for _, timelines in others for one in timelines]
            self.tabular.fill(tabular, shared, BLENDED_ROWS)
            _blend(steps, tabular, positions, share)
            blended[positions] = True
        used = np.where(blended, f"tabular {share:.0%} + series {1 - share:.0%}", self.series.name)
        return Forecast.of(panel, steps, used, self.tabular.has_joint_paths or not blended.any())


def _blend(steps: Steps, other: Steps, positions: np.ndarray, share: float) -> None:
    """Average the quantiles and the correlations. `other`'s coefficients take the last places."""
    knots, loadings, carry, _ = steps.take(positions)
    knots += share * (other.knots - knots)
    medians = knots[..., MIDDLE, None]
    steps.knots[positions] = medians + NARROWING * (knots - medians)
    ours = (1 - share) * (1 - np.square(loadings).sum(-1)).clip(1e-6)
    theirs = share * (1 - np.square(other.loadings).sum(-1)).clip(1e-6)
    steps.carry[positions] = (ours * carry + theirs * other.carry) / (ours + theirs)
    loadings *= (1 - share) ** 0.5
    loadings[..., loadings.shape[-1] - other.loadings.shape[-1] :] = share**0.5 * other.loadings
    steps.loadings[positions] = loadings
