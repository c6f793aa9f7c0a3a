"""`Samples`: skpro's `Empirical` with a density, without which every log loss is infinite."""

from typing import Any, ClassVar

import numpy as np
from scipy.stats import cauchy
from skpro.distributions import Empirical

SMOOTHING = 0.05  # the window's half-width, as a share of the central 80% interval


class Samples(Empirical):  # type: ignore[misc]
    """The density is the samples' share in a narrow window; of counts, it is a probability.

    One more sample's weight is spread over heavy tails, so that no value is impossible.
    """

    # skpro gives a "discrete" distribution a density of zero without asking it.
    _tags: ClassVar[dict[str, Any]] = {"distr:measuretype": "mixed"}

    def _log_pdf(self, x: Any) -> Any:
        return np.log(self._pdf(x))

    def _pdf(self, x: Any) -> Any:
        return self._apply_per_ix(_density, {}, x=x)

    def _iloc(self, rowidx: Any = None, colidx: Any = None) -> "Samples":
        """skpro's gives a plain `Empirical`, and its metrics take each column apart."""
        return Samples(**super()._iloc(rowidx, colidx).get_params(deep=False))


def _density(spl: np.ndarray, weights: np.ndarray, x: float) -> float:
    """At `x`, of the sorted samples `spl`."""
    low, median, high = np.quantile(spl, [0.1, 0.5, 0.9])
    spread = high - low or np.ptp(spl) or 1e-6 * abs(median) or 1.0
    reach = SMOOTHING * spread
    if (spl == np.rint(spl)).all():
        reach, spread = np.floor(reach) + 0.5, max(spread, 1.0)
    below, above = np.interp([x - reach, x + reach], spl, np.arange(len(spl)) + 0.5, 0, len(spl))
    tails = cauchy.pdf(x, median, spread)
    return float(((above - below) / (2 * reach) + tails) / (len(spl) + 1))
