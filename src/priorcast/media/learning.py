"""Where an answer comes from, and which test would teach most. D draws, C channels."""

import numpy as np
from scipy.special import logsumexp, ndtri, softmax

from priorcast.media.changes import lifts, weekly_today
from priorcast.media.features import features_of
from priorcast.media.network import MediaNetwork
from priorcast.media.posterior import Posterior, answer_to, log_efficiencies
from priorcast.media.signs import standard

EDGES = ndtri([0.1, 0.9])
COOLING_WEEKS = 4  # for which a test's sales are watched after it ends
RESULTS, MOST_DRAWS = 200, 2000
ROUGHNESS = 0.1  # of the doubt about a lift: no test is taken to resolve more


def sources(network: MediaNetwork, posterior: Posterior) -> np.ndarray:
    """(3, C) the shares of the prior's variance that remain, that sales took, and tests.

    The variance is that of log ROAS, as its 80% interval shows it.
    """
    history = posterior.history
    full, plain = features_of(history), features_of(history.without_outside_evidence())
    answers = (answer_to(network, features) for features in (full.blind(), plain, full))
    prior, with_sales, with_all = (
        np.diff(log_efficiencies(answer.marginals, EDGES), axis=0)[0] ** 2 for answer in answers
    )
    left = np.minimum(with_all / prior, 1)
    after_sales = (with_sales / prior).clip(left, 1)
    return np.array([left, 1 - after_sales, after_sales - left])


def usual_error(posterior: Posterior, weeks: int) -> float:
    """The standard error of a test whose noise is what the controls leave of the baseline's."""
    history = posterior.history
    seen = ~np.isnan(history.sales)
    changes = np.diff((history.sales - posterior.all_media().mean(1))[seen])
    causes = standard(np.diff(history.controls[seen], axis=0))
    left = changes - causes @ np.linalg.lstsq(causes, changes, rcond=None)[0]
    noise = np.median(np.abs(left)) / ndtri(0.75) / np.sqrt(2)
    return float(noise * np.sqrt(weeks + COOLING_WEEKS))


def best_tests(posterior: Posterior, weeks: int, error: float) -> np.ndarray:
    """(3, C) for the better of a pause and a doubling of each channel.

    The rows are its change in spend, and the shares that it should take away of the variance of
    the channel's log ROAS, and of all channels' contributions.
    """
    totals, found = (posterior.roas * posterior.history.spend.sum(0))[:MOST_DRAWS], []
    for c, today in enumerate(weekly_today(posterior)):
        amounts = np.array([0, 2 * today] if today else [posterior.history.spend[:, c].mean()])
        unknowns, options = np.column_stack([np.log(totals[:, c]), totals]), []
        for amount, lift in zip(amounts, lifts(posterior, c, amounts, weeks), strict=True):
            learnt, unknown = _variance_learnt(unknowns, lift[:MOST_DRAWS], error), unknowns.var(0)
            shares = learnt[0] / unknown[0], learnt[1:].sum() / unknown[1:].sum()
            options.append(((amount - today) * weeks, *shares))
        found.append(max(options, key=lambda option: option[2]))
    return np.transpose(found)


def _variance_learnt(unknowns: np.ndarray, lift: np.ndarray, error: float) -> np.ndarray:
    """How much the unknowns' means would vary over the test's results, as those weigh the draws."""
    error = float(np.hypot(error, ROUGHNESS * lift.std()))
    results = np.linspace(lift.min() - 4 * error, lift.max() + 4 * error, RESULTS)
    logits = -(((results[:, None] - lift) / error) ** 2) / 2
    moves = softmax(logits, 1) @ unknowns - unknowns.mean(0)
    return np.asarray(softmax(logsumexp(logits, 1)) @ moves**2)
