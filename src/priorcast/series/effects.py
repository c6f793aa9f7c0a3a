"""The covariates' effects, from a Bayesian regression that the deep tower then corrects.

The level and the seasons are filtered out of the target and of every term alike, so the terms
explain only what the history would not. A first fit has each covariate and its bends. A second
adds interactions and delays, and bends the first fit's sum, as a supply curve does.
"""

import math
from typing import NamedTuple

import numpy as np
import torch

from priorcast.data.cycles import DAY
from priorcast.features.covariate_columns import CovariateColumn, Design, tamed
from priorcast.features.decomposition import Decomposition
from priorcast.features.smoothing import typical_size
from priorcast.features.warp import compress_spikes
from priorcast.series import terms
from priorcast.series.filtering import weighted_rows, without_level_or_seasons
from priorcast.series.relevance import regress

MOST_COLUMNS = 24
MOST_RICH_COLUMNS = 6  # the strongest, which get more than a straight effect
# The shares of the errors' persistence that are taken out before each fit. Taking all of it would
# leave only the quick changes, and hide effects that act slowly.
FIRST_WHITENING, WHITENING = 0.9, 0.85
LATELY = 0.12  # of the history


class Effects(NamedTuple):
    """What the covariates add to the warped target, over the history and the horizon."""

    curves: np.ndarray  # (3, steps) the best estimate, then two other candidates as offsets from it
    spreads: np.ndarray  # (2, steps) its spread from unknown coefficients, and from unknown values
    places: np.ndarray  # (covariates, steps) the main ones, each scaled by its effect
    facts: np.ndarray  # (EFFECT_FACTS,) how good the regression is


class Coefficients(NamedTuple):
    coefficients: np.ndarray  # (terms,)
    covariance: np.ndarray  # (terms, terms)
    residuals: np.ndarray  # (history,) of the filtered target
    freedom: float  # how many coefficients it has in effect


class FirstFit(NamedTuple):
    """Each covariate and its bends, without interactions or delays."""

    fitted: Decomposition
    columns: list[CovariateColumn]  # the strongest first
    inputs: np.ndarray  # (columns, steps)
    rich: int  # how many of them have bends
    target: np.ndarray  # (history,) filtered
    own: terms.Terms
    own_filtered: np.ndarray
    first: Coefficients


def first_fit(design: Design) -> FirstFit:
    _, fitted, columns, _ = design
    fitted = fitted._replace(values=fitted.values.copy())
    compress_spikes(fitted.warp, fitted.values)  # as the deep tower will see them
    length = len(fitted.values)
    columns = sorted(columns, key=lambda column: -column.signal)[:MOST_COLUMNS]
    inputs = tamed(np.stack([column.values for column in columns]))
    rich = min(len(inputs), MOST_RICH_COLUMNS, 2 + length // 60)
    target = _filtered(np.nan_to_num(fitted.values)[:, None].astype(np.float32), fitted)[:, 0]
    target[np.isnan(fitted.values)] = np.nan
    own = terms.own_terms(inputs, rich, length)
    own_filtered = _filtered(own.values, fitted)
    first = _fit(own_filtered, own, target, target, FIRST_WHITENING, 1 / (1 + _ages(length)))
    return FirstFit(fitted, columns, inputs, rich, target, own, own_filtered, first)


def effects_of(design: Design) -> Effects:
    timeline, _, _, signal = design
    fitted, columns, inputs, rich, target, own, own_filtered, first = first_fit(design)
    context, length, steps = timeline.context, len(fitted.values), len(timeline.values)
    ages = _ages(length)
    recency = 1 / (1 + ages)
    simple = _product(own.values, first.coefficients)

    day = DAY / context.step_seconds if 0 < context.step_seconds <= DAY else 0.0
    weekdays = np.zeros(0, np.int64) if timeline.weekdays is None else timeline.weekdays
    joint = terms.joint_terms(
        inputs[:rich], simple, length, fitted.season, fitted.clock, fitted.seasons.periods[0],
        weekdays.astype(np.int64), day,
    )  # fmt: skip
    every = terms.together(own, joint)
    filtered = np.hstack([own_filtered, _filtered(joint.values, fitted)])
    second = _fit(filtered, every, target, first.residuals, WHITENING, recency)
    best = _product(every.values, second.coefficients)

    # How the straight effects have lately differed from their long run.
    straight = terms.Terms(*(part[..., : len(inputs)] for part in own))
    lately = np.exp(-ages / LATELY)
    third = _fit(
        own_filtered[:, : len(inputs)],
        straight,
        second.residuals,
        second.residuals,
        WHITENING,
        lately,
    )

    sizes = terms.effect_sizes(own, first.coefficients, length, len(inputs))
    unknown = np.sqrt(_product(sizes**2, np.stack([column.fill_variance for column in columns])))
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
    places = sizes[main, None] * inputs[main]
    return Effects(curves, np.stack([unsettled, unknown]), places, np.array(facts))


def _ages(length: int) -> np.ndarray:
    return np.arange(length, dtype=np.float32)[::-1] / length


def _fit(
    filtered: np.ndarray,
    described: terms.Terms,
    target: np.ndarray,
    errors: np.ndarray,
    whitening: float,
    recency: np.ndarray,
) -> Coefficients:
    """`errors` are the best guess so far at the residuals. They set each row's weight."""
    rows, count, independence = weighted_rows(filtered, target, errors, whitening, recency)
    gram = _product(rows.T, rows).astype(float)
    coefficients, covariance, freedom = regress(
        gram, count, independence, described.groups, described.variances
    )
    coefficients = coefficients.astype(np.float32)
    residuals = target - _product(filtered, coefficients)
    return Coefficients(coefficients, covariance.astype(np.float32), residuals, freedom)


def _product(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Through torch, whose threads the caller limits, and not numpy, which would start its own."""
    return (torch.from_numpy(left) @ torch.from_numpy(right)).numpy()


def _filtered(values: np.ndarray, fitted: Decomposition) -> np.ndarray:
    return without_level_or_seasons(values, fitted.values, fitted.clock, fitted.seasons)
