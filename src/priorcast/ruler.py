"""The exact ruler: Bayesian linear regression in closed form, to measure the networks against.

With features `h(x)`, coefficients `N(0, S0)` and noise `N(0, noise^2)`, the posterior is

    S_n = (S0^-1 + H'H / noise^2)^-1,    m_n = S_n H'y / noise^2

and a new target is `N(h'm_n, noise^2 + h'S_n h)`.
"""

from collections.abc import Sequence
from numbers import Real
from typing import NamedTuple

import numpy as np
from scipy import linalg

from priorcast.data.cycles import seasonal_features
from priorcast.data.panel import Panel
from priorcast.distributions.marginals import KNOT_SCORES
from priorcast.distributions.samplers import Steps
from priorcast.errors import InputError
from priorcast.limits import checked_periods
from priorcast.results.forecast import Forecast
from priorcast.results.model import Advance, warn_of_covariates
from priorcast.runtime.versioned_state import VersionedState


class LinearPosterior(NamedTuple):
    mean: np.ndarray  # m_n
    root: np.ndarray  # S_n = root @ root.T
    noise: float

    @property
    def covariance(self) -> np.ndarray:
        return np.asarray(self.root @ self.root.T)

    def predict(self, features: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each row's mean, its spread, and its loadings on the shared coefficients."""
        shared = features @ self.root
        spreads = np.sqrt(self.noise**2 + np.square(shared).sum(-1))
        return features @ self.mean, spreads, shared / spreads[:, None]


def linear_posterior(
    features: np.ndarray, target: np.ndarray, noise: float, prior_spread: float
) -> LinearPosterior:
    """The posterior of the coefficients, where `S0 = prior_spread^2 I`."""
    identity = np.eye(features.shape[1])
    upper = linalg.cholesky(identity / prior_spread**2 + features.T @ features / noise**2)
    root = linalg.solve_triangular(upper, identity)
    return LinearPosterior(root @ (root.T @ (features.T @ target)) / noise**2, root, noise)


class ExactRuler(VersionedState):
    """The exact Bayesian regression on a line and sine waves, as a model.

    Nothing is estimated but the coefficients, so it is right only for data from its own prior.
    Time counts from each series' first row.

    Args:
        season_length: The periods of the waves; by default the call's, or else none.
        noise: The standard deviation of the noise, in the target's units.
        prior_spread: That of each coefficient before any data.
        trend_steps: The steps over which the trend rises by its coefficient.
    """

    name = "ruler"
    independent_series = True
    FORMAT_VERSION = 1

    def __init__(
        self,
        season_length: float | Sequence[float] | None = None,
        noise: float = 1.0,
        prior_spread: float = 1.0,
        trend_steps: float = 24.0,
    ) -> None:
        sizes = {"noise": noise, "prior_spread": prior_spread, "trend_steps": trend_steps}
        for name, size in sizes.items():
            if not isinstance(size, Real) or not 0 < float(size) < np.inf:
                raise InputError(f"{name} must be a positive number; got {size!r}.")
        self.periods = checked_periods(season_length)
        self.noise, self.prior_spread, self.trend_steps = noise, prior_spread, trend_steps

    def predict(self, panel: Panel, h: int, advance: Advance | None = None) -> Forecast:
        warn_of_covariates(panel, self.name)
        periods = (self.periods if self.periods is not None else panel.periods) or ()
        answers = []
        for series in range(len(panel)):
            history = panel.history(series)
            features = seasonal_features(np.arange(len(history) + h), periods, self.trend_steps)
            seen = np.flatnonzero(~np.isnan(history))
            posterior = linear_posterior(
                features[seen], history[seen], self.noise, self.prior_spread
            )
            answers.append(posterior.predict(features[-h:]))
            if advance is not None:
                advance(1)
        means, spreads, loadings = (np.stack(part) for part in zip(*answers, strict=True))
        knots = means[..., None] + spreads[..., None] * KNOT_SCORES
        return Forecast.of(panel, Steps(knots, loadings, *np.zeros((2, *means.shape))), self.name)
