"""Each covariate's own effect on the warped target, from the series model's regression."""

import numpy as np

from priorcast.features.context import Timeline
from priorcast.features.covariate_columns import design_of, numeric_views
from priorcast.series.effects import first_fit

LEAST_EVIDENCE = 9.0  # an effect's squared size in standard errors; a smaller one may be noise
# The shares of the history from which zero, or any one value, is a covariate's usual value.
USUAL_ZERO, USUAL_VALUE = 0.1, 1 / 3


def covariate_effects(timeline: Timeline, least_signal: float) -> dict[int, np.ndarray]:
    """Over the history and the horizon, by place, for those whose effect is clear of the noise."""
    if not timeline.covariates:
        return {}
    design = design_of(timeline)
    if not design.columns or design.signal < least_signal:
        return {}
    fit, length = first_fit(design), len(timeline.context.history)
    places = _places(timeline)
    owners = np.array(
        [places.get(one.name, places.get(one.name.rpartition("_lag")[0])) for one in fit.columns]
    )
    effects = {}
    for place in np.unique(owners).tolist():
        terms = np.flatnonzero(owners[fit.own.sources] == place)
        coefficients = fit.first.coefficients[terms].astype(float)
        covariance = fit.first.covariance[np.ix_(terms, terms)] + 1e-12 * np.eye(len(terms))
        if coefficients @ np.linalg.solve(covariance, coefficients) >= LEAST_EVIDENCE:
            effect = (fit.own.values[:, terms] * coefficients).sum(1)
            effects[place] = effect - _usual(
                effect[:length],
                timeline.values[:length, place],
                timeline.covariates[place].categories is None,
            )
    return effects


def _places(timeline: Timeline) -> dict[str, int]:
    """The covariate behind each numeric column."""
    length = len(timeline.context.history)
    return {
        name: k
        for k, covariate in enumerate(timeline.covariates)
        for name, _, _ in numeric_views((covariate,), timeline.values[:, k : k + 1], length)
    }


def _usual(effect: np.ndarray, column: np.ndarray, numeric: bool) -> float:
    """The effect with no promotion or at the regular price, and otherwise its mean."""
    values, counts = np.unique(column[~np.isnan(column)], return_counts=True)
    if numeric and values[0] == 0 and counts[0] >= USUAL_ZERO * counts.sum():
        return float(np.median(effect[column == 0]))
    if counts.max() >= USUAL_VALUE * counts.sum():
        return float(np.median(effect[column == values[counts.argmax()]]))
    return float(effect.mean())
