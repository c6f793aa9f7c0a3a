"""Where an answer comes from, and which test would teach most. D draws, C channels."""

import numpy as np
from scipy.special import ndtri, softmax

from priorcast.media.changes import lifts, weekly_today
from priorcast.media.features import features_of
from priorcast.media.network import MediaNetwork
from priorcast.media.posterior import Posterior, answer_to, log_efficiencies

EDGES = ndtri([0.1, 0.9])
COOLING_WEEKS = 4  # for which a test's sales are watched after it ends
OUTCOMES, MOST_DRAWS = 400, 2000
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
    """The standard error of a test whose only noise is that of the baseline from week to week."""
    baseline = posterior.history.sales - posterior.all_media().mean(1)
    noise = np.median(np.abs(np.diff(baseline[~np.isnan(baseline)]))) / ndtri(0.75) / np.sqrt(2)
    return float(noise * np.sqrt(weeks + COOLING_WEEKS))


def best_tests(posterior: Posterior, weeks: int, error: float) -> np.ndarray:
    """(3, C) for the better of a pause and a doubling of each channel: its change in spend, and
    the shares that it should take of the variance of its log ROAS, and of all contributions'."""
    totals = (posterior.roas * posterior.history.spend.sum(0))[:MOST_DRAWS]
    rng, found = np.random.default_rng(posterior.seed), []
    noise = rng.standard_normal(min(OUTCOMES, len(totals)))
    for c, today in enumerate(weekly_today(posterior)):
        amounts = np.array([0, 2 * today] if today else [posterior.history.spend[:, c].mean()])
        unknowns, options = np.column_stack([np.log(totals[:, c]), totals]), []
        for amount, lift in zip(amounts, lifts(posterior, c, amounts, weeks), strict=True):
            before, after = _squared_errors(unknowns, lift[:MOST_DRAWS], error, noise)
            learnt = 1 - after[0] / before[0], 1 - after[1:].sum() / before[1:].sum()
            options.append(((amount - today) * weeks, *np.clip(learnt, 0, 1)))
        found.append(max(options, key=lambda option: option[2]))
    return np.transpose(found)


def _squared_errors(
    unknowns: np.ndarray, lift: np.ndarray, error: float, noise: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Before a test and after it. Each of some draws plays the truth, and weighs the others."""
    error, truths = float(np.hypot(error, ROUGHNESS * lift.std())), unknowns[: len(noise)]
    logits = -(((lift[: len(noise)] + error * noise)[:, None] - lift) ** 2) / (2 * error**2)
    np.fill_diagonal(logits, -np.inf)
    guesses = unknowns.mean(0), softmax(logits, 1) @ unknowns
    return ((truths - guesses[0]) ** 2).mean(0), ((truths - guesses[1]) ** 2).mean(0)
