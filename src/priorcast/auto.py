"""`"auto"`: the series model, blended with the tabular one where covariates tell something."""

from dataclasses import replace

import numpy as np

from priorcast.covariate_columns import LEAST_SIGNAL
from priorcast.forecasts import Forecast
from priorcast.marginals import KNOT_LEVELS
from priorcast.models import Advance
from priorcast.panel import Panel
from priorcast.series.model import SeriesPFN
from priorcast.tabular.model import TabularPFN
from priorcast.tabular.time_table import CONTEXT_ROWS
from priorcast.versioned_state import VersionedState

TABULAR_SHARE = 0.35
BLENDED_ROWS = 420  # at that share, more context rows cost time and gain nothing
# The two models' errors partly cancel in their average, so their average spread is too wide.
NARROWING = 0.95
# Beside series weights that cannot read covariates, a signal alone earns a tabular share of at most
# MOST_FOR_SIGNAL, and half that at FAIR_SIGNAL.
FAIR_SIGNAL, MOST_FOR_SIGNAL = 3.5, 0.8
DECILE = int(np.searchsorted(KNOT_LEVELS, 0.1))


class Auto(VersionedState):
    """Chooses for each series from its own context. `Forecast.used` says what it chose."""

    name = "auto"
    FORMAT_VERSION = 1

    def __init__(self, series: SeriesPFN | None = None, tabular: TabularPFN | None = None) -> None:
        self.series, self.tabular = series or SeriesPFN(), tabular or TabularPFN()

    def predict(self, panel: Panel, h: int, advance: Advance | None = None) -> Forecast:
        if not panel.covariates:
            return self.series.predict_from_history(panel, h, advance)
        rows = BLENDED_ROWS if self.series.is_deep else CONTEXT_ROWS
        signals, tabular = self.tabular.predict_where(panel, h, LEAST_SIGNAL, advance, rows)
        informed = signals >= LEAST_SIGNAL
        series = self.series.predict_from_history(panel, h, informed=informed)
        positions = np.flatnonzero(informed)
        if len(positions) == 0:
            return series
        if not self.series.is_deep:
            share = _share_beside_blind(series.knots[positions], tabular.knots, signals[positions])
            return _blend(series, tabular, positions, share)
        blended = _blend(series, tabular, positions, np.full(len(positions), TABULAR_SHARE))
        medians = blended.knots[positions, :, len(KNOT_LEVELS) // 2, None]
        blended.knots[positions] = medians + NARROWING * (blended.knots[positions] - medians)
        return blended


def _blend(
    plain: Forecast, informed: Forecast, positions: np.ndarray, share: np.ndarray
) -> Forecast:
    """Average the quantiles, and the correlations, of the series at `positions`."""
    shares = np.zeros(len(plain.knots))
    shares[positions] = share
    knots, carry = plain.knots.copy(), plain.carry.copy()
    knots[positions] += share[:, None, None] * (informed.knots - knots[positions])

    extra = np.zeros((*carry.shape, informed.loadings.shape[-1]), np.float32)
    extra[positions] = np.sqrt(share)[:, None, None] * informed.loadings
    kept = (np.sqrt(1 - shares)[:, None, None] * plain.loadings).astype(np.float32)
    own = (1 - share[:, None]) * (1 - np.square(plain.loadings[positions]).sum(-1)).clip(1e-6)
    other = share[:, None] * (1 - np.square(informed.loadings).sum(-1)).clip(1e-6)
    carry[positions] = (own * carry[positions] + other * informed.carry) / (own + other)

    used = plain.used.copy()
    used[positions] = [f"tabular {part:.0%} + series {1 - part:.0%}" for part in share]
    return replace(
        plain,
        knots=knots,
        loadings=np.concatenate([kept, extra], -1),
        carry=carry,
        used=used,
        has_joint_paths=informed.has_joint_paths,
    )


def _share_beside_blind(plain: np.ndarray, informed: np.ndarray, signals: np.ndarray) -> np.ndarray:
    """The larger of what narrower intervals earn, and what a clear signal does.

    Width alone would drop the covariates just when they foretell something unusual.
    """
    widths = [
        (knots[..., -1 - DECILE] - knots[..., DECILE]).mean(-1) for knots in (plain, informed)
    ]
    ratio = np.divide(widths[1], widths[0], out=np.ones(len(plain)), where=widths[0] > 0)
    by_width = 1 / (1 + ratio.clip(max=1e3) ** 3)
    return np.asarray(np.maximum(by_width, MOST_FOR_SIGNAL / (1 + (FAIR_SIGNAL / signals) ** 4)))
