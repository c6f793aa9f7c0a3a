"""The covariates' effects, from a Bayesian regression that the deep tower then corrects.

The level and the seasons are filtered out of the target and of every term alike, so the terms
explain only what the history would not. A first fit has each covariate and its bends. A second
adds interactions and delays, and bends the first fit's sum, as a supply curve does.
"""

import math
from typing import NamedTuple

import numpy as np
import torch

from priorcast.covariate_columns import (
    LEAST_SIGNAL,
    Timeline,
    covariate_columns,
    strongest_signal,
    tamed,
)
from priorcast.cycles import DAY
from priorcast.series import terms
from priorcast.series.channels import split_season
from priorcast.series.context import Context, Effects
from priorcast.series.features import Seasonal, seasons_of
from priorcast.series.filtering import weighted_rows, without_level_or_seasons
from priorcast.series.relevance import regress
from priorcast.series.smoothing import typical_size

MOST_COLUMNS = 24
MOST_RICH_COLUMNS = 6  # the strongest, which get more than a straight effect
# The shares of the errors' persistence that are taken out before each fit. Taking all of it would
# leave only the quick changes, and hide effects that act slowly.
FIRST_WHITENING, WHITENING = 0.9, 0.85
LATELY = 0.12  # of the history


class Fit(NamedTuple):
    coefficients: np.ndarray  # (terms,)
    covariance: np.ndarray  # (terms, terms)
    residuals: np.ndarray  # (history,) of the filtered target
    freedom: float  # how many coefficients it has in effect


def with_effects(timeline: Timeline) -> Context:
    """The timeline's context, with the effects of its covariates if any has a signal."""
    context = timeline.context
    length, steps = len(context.history), len(timeline.values)
    fitted = seasons_of(context, steps - length, deep=True)
    season, remainder = split_season(fitted.values, fitted.seasons)
    columns = covariate_columns(timeline, remainder)
    signal = strongest_signal(columns)
    if signal < LEAST_SIGNAL:
        return context
    columns = sorted(columns, key=lambda column: -column.signal)[:MOST_COLUMNS]
    cells = tamed(np.stack([column.values for column in columns]))
    rich = min(len(cells), MOST_RICH_COLUMNS, 2 + length // 60)
    target = _filtered(np.nan_to_num(fitted.values)[:, None].astype(np.float32), fitted)[:, 0]
    target[np.isnan(fitted.values)] = np.nan
    ages = np.arange(length, dtype=np.float32)[::-1] / length

    own = terms.own_terms(cells, rich, length)
    own_filtered = _filtered(own.values, fitted)
    recency = 1 / (1 + ages)
    first = _fit(own_filtered, own, target, target, FIRST_WHITENING, recency)
    simple = _product(own.values, first.coefficients)

    day = DAY / context.step_seconds if 0 < context.step_seconds <= DAY else 0.0
    weekdays = np.zeros(0, np.int64) if timeline.weekdays is None else timeline.weekdays
    joint = terms.joint_terms(
        cells[:rich], simple, length, season, fitted.clock, fitted.seasons.periods[0],
        weekdays.astype(np.int64), day,
    )  # fmt: skip
    every = terms.together(own, joint)
    filtered = np.hstack([own_filtered, _filtered(joint.values, fitted)])
    second = _fit(filtered, every, target, first.residuals, WHITENING, recency)
    best = _product(every.values, second.coefficients)

    # How the straight effects have lately differed from their long run.
    straight = terms.Terms(*(part[..., : len(cells)] for part in own))
    lately = np.exp(-ages / LATELY)
    third = _fit(
        own_filtered[:, : len(cells)],
        straight,
        second.residuals,
        second.residuals,
        WHITENING,
        lately,
    )

    sizes = terms.effect_sizes(own, first.coefficients, length, len(cells))
    unknown = np.sqrt(_product(sizes**2, np.stack([column.doubt for column in columns])))
    unsettled = np.zeros(steps)
    novelty = every.values[length:] - every.values[max(0, length - 48) : length].mean(0)
    unsettled[length:] = np.sqrt((_product(novelty, second.covariance) * novelty).sum(1).clip(0))
    main = np.argsort(-sizes, kind="stable")[:MOST_RICH_COLUMNS]
    before, between, after = (
        typical_size(part.astype(float)) + 1e-6
        for part in (target, first.residuals, second.residuals)
    )
    facts = [
        1.0,
        math.log(signal) - 1,
        2 * max(math.log(after / before), -2.5),
        4 * min(max(math.log(after / between), -1), 1),
        4 * math.sqrt(second.freedom / np.count_nonzero(~np.isnan(target))),
        math.log(len(columns)),
    ]
    shift = _product(straight.values, third.coefficients)
    curves = np.stack([best, simple - best, shift]).astype(float)
    curves -= curves[:, :length].mean(1, keepdims=True)
    places = sizes[main, None] * cells[main]
    effects = Effects(curves, np.stack([unsettled, unknown]), places, np.array(facts))
    return context._replace(effects=effects)


def _fit(
    filtered: np.ndarray,
    described: terms.Terms,
    target: np.ndarray,
    errors: np.ndarray,
    whitening: float,
    recency: np.ndarray,
) -> Fit:
    """`errors` are the best guess so far at the residuals. They set each row's weight."""
    rows, count, independence = weighted_rows(filtered, target, errors, whitening, recency)
    gram = _product(rows.T, rows).astype(float)
    coefficients, covariance, freedom = regress(
        gram, count, independence, described.groups, described.variances
    )
    coefficients = coefficients.astype(np.float32)
    residuals = target - _product(filtered, coefficients)
    return Fit(coefficients, covariance.astype(np.float32), residuals, freedom)


def _product(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Through torch, whose threads the caller limits, and not numpy, which would start its own."""
    return (torch.from_numpy(left) @ torch.from_numpy(right)).numpy()


def _filtered(values: np.ndarray, fitted: Seasonal) -> np.ndarray:
    return without_level_or_seasons(values, fitted.values, fitted.clock, fitted.seasons)
