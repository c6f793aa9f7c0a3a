"""A panel of sums. The series of each sum must end together."""

import math
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import sparse

from priorcast.data.closures import closed_rows
from priorcast.data.panel import Covariate, Panel
from priorcast.runtime.compiled import compiled

LEAST_OBSERVED = 0.1  # of a group's size, for a step to stand for the whole group
ROUNDS = 20
RECENT_STEPS = 36


def summed(panel: Panel, members: sparse.csr_array, ids: pd.Index) -> Panel:
    """For each row of `members` (sums, series), the sum of the values that were observed."""
    sums = _laid_out(panel, members, ids)
    values = _added(panel.values, panel.offsets, *_rows(members), sums.offsets)
    return replace(sums, values=values)


def like_for_like(panel: Panel, members: sparse.csr_array, ids: pd.Index) -> Panel:
    """The sums as a model should read them, with their series' mean covariates.

    A series that starts late or has a gap would look like a jump in its group. Where it is
    missing, it is taken to have had its usual share, and where it is closed, none.
    """
    sums, (lower, _, whole) = _laid_out(panel, members, ids), panel.support()
    layout, closed = (panel.offsets, *_rows(members), sums.offsets), closed_rows(panel)
    values = _filled(np.where(closed, 0.0, panel.values), *layout, lower >= 0)
    if closed.any():  # a group is closed when all its series are
        values[np.isnan(_added(panel.values, *layout))] = np.nan
    counts = (members @ ~whole == 0).repeat(sums.lengths)
    sums = replace(sums, values=np.where(counts, np.rint(values), values), holidays=panel.holidays)
    return _with_mean_covariates(sums, panel, members)


def guessed_shares(panel: Panel, members: sparse.csr_array) -> np.ndarray:
    """How much of each group's recent history `like_for_like` makes up.

    Guesses for several series partly cancel, so their shares add in squares.
    """
    values = np.where(closed_rows(panel), 0.0, panel.values)
    recent = panel.last_steps(values, min(RECENT_STEPS, int(panel.lengths.max())))
    sizes = mean_sizes(panel)
    guessed = sizes * np.isnan(recent).mean(1)
    return np.asarray(np.sqrt(members @ guessed**2) / (members @ sizes))


def mean_sizes(panel: Panel) -> np.ndarray:
    """Each series' weight in a mean over its group."""
    starts, seen = panel.offsets[:-1], ~np.isnan(panel.values)
    totals = np.add.reduceat(np.abs(np.nan_to_num(panel.values)), starts)
    return np.asarray(totals / np.maximum(np.add.reduceat(seen, starts, dtype=int), 1) + 1e-100)


def moving_covariates(panel: Panel) -> list[int]:
    """The positions of those that change within some series."""
    starts, found = panel.offsets[:-1], []
    for k, (_, known, categories) in enumerate(panel.covariates):
        past, future = panel.past[:, k], panel.future[..., k] if known else panel.future[:, :0, k]
        if categories is not None:  # a blank may be a flag's "off"
            past = np.where(np.isnan(past) & ~np.isnan(panel.values), -1, past)
        low = np.fmin(np.fmin.reduceat(past, starts), np.fmin.reduce(future, 1, initial=np.inf))
        high = np.fmax(np.fmax.reduceat(past, starts), np.fmax.reduce(future, 1, initial=-np.inf))
        found += [k] * bool((high > low).any())
    return found


def as_amounts(covariate: Covariate, values: np.ndarray) -> np.ndarray | None:
    """A covariate's values as numbers that have a mean; None for more than two categories."""
    if covariate.categories is None:
        return values
    if len(covariate.categories) == 1:
        return np.where(np.isnan(values), 0.0, 1.0)
    return values if len(covariate.categories) == 2 else None


def _rows(members: sparse.csr_array) -> tuple[np.ndarray, np.ndarray]:
    return members.indptr.astype(np.int64), members.indices.astype(np.int64)


def _laid_out(panel: Panel, members: sparse.csr_array, ids: pd.Index) -> Panel:
    """Each sum on the steps of its longest series, with the labels that all its series share."""
    starts, series = members.indptr[:-1], members.indices
    ranked = np.maximum.reduceat(panel.lengths[series] * len(panel) + series, starts)
    longest, labels = ranked % len(panel), {}
    for name, column in panel.labels.items():
        codes = column.factorize()[0][series]
        if (np.minimum.reduceat(codes, starts) == np.maximum.reduceat(codes, starts)).all():
            labels[name] = column[longest]
    sums = replace(panel.without_covariates(), labels={}, groups=None).take(longest)
    signed = panel.bounds is not None and panel.bounds[0] < 0
    return replace(sums, ids=ids, labels=labels, bounds=(-math.inf, math.inf) if signed else None)


def _with_mean_covariates(sums: Panel, panel: Panel, members: sparse.csr_array) -> Panel:
    """Categories have no mean, and are kept where a group's series agree."""
    moving, sizes, rows = moving_covariates(panel), mean_sizes(panel), _rows(members)
    h, covariates = panel.future.shape[1], []
    past, future = np.empty((len(sums.values), len(moving))), np.empty((len(sums), h, len(moving)))
    ahead = np.arange(len(panel) + 1) * h, np.arange(len(sums) + 1) * h

    def mean(values: np.ndarray, offsets: np.ndarray, sum_offsets: np.ndarray) -> np.ndarray:
        weights = sizes.repeat(np.diff(offsets)) + 0 * values
        totals = [_added(x, offsets, *rows, sum_offsets) for x in (weights * values, weights)]
        return np.asarray(totals[0] / totals[1])

    def pooled(covariate: Covariate, values: np.ndarray, *offsets: np.ndarray) -> np.ndarray:
        amounts = as_amounts(covariate, values)
        means = mean(values if amounts is None else amounts, *offsets)
        means = np.where(np.abs(means - np.rint(means)) < 1e-9, np.rint(means), means)
        if amounts is not None:
            return means
        return np.where(mean(values**2, *offsets) - means**2 < 1e-9, np.rint(means), np.nan)

    for place, k in enumerate(moving):
        covariate = panel.covariates[k]
        past[:, place] = pooled(covariate, panel.past[:, k].copy(), panel.offsets, sums.offsets)
        planned = pooled(covariate, panel.future[..., k].flatten(), *ahead).reshape(len(sums), h)
        future[..., place] = planned if covariate.known else np.nan
        has_mean = as_amounts(covariate, np.zeros(0)) is not None
        covariates.append(covariate._replace(categories=None) if has_mean else covariate)
    return replace(sums, covariates=tuple(covariates), past=past, future=future)


@compiled
def _added(
    values: np.ndarray,
    offsets: np.ndarray,
    starts: np.ndarray,
    series: np.ndarray,
    sum_offsets: np.ndarray,
) -> np.ndarray:
    sums = np.full(sum_offsets[-1], np.nan)
    for group in range(len(starts) - 1):
        for i in series[starts[group] : starts[group + 1]]:
            shift = sum_offsets[group + 1] - offsets[i + 1]
            for row in range(offsets[i], offsets[i + 1]):
                if math.isnan(sums[row + shift]):
                    sums[row + shift] = values[row]
                elif not math.isnan(values[row]):
                    sums[row + shift] += values[row]
    return sums


@compiled
def _filled(
    values: np.ndarray,
    offsets: np.ndarray,
    starts: np.ndarray,
    series: np.ndarray,
    sum_offsets: np.ndarray,
    positive: np.ndarray,
) -> np.ndarray:
    """Fits a size for each series times an index for each step, by turns.

    A group with a signed series has no such index, and its gaps take each series' mean.
    """
    sums = _added(values, offsets, starts, series, sum_offsets)
    for group in range(len(starts) - 1):
        own = series[starts[group] : starts[group + 1]]
        observed = sums[sum_offsets[group] : sum_offsets[group + 1]]
        index, present, sizes = np.ones(len(observed)), np.zeros(len(observed)), np.zeros(len(own))
        proportional = positive[own].all()
        for _ in range(ROUNDS if proportional else 1):
            present[:] = 0
            cells = 0
            for k, i in enumerate(own):
                history, total, exposure = values[offsets[i] : offsets[i + 1]], 0.0, 1e-300
                shift = len(observed) - len(history)
                for t in range(len(history)):
                    if not math.isnan(history[t]):
                        total, exposure = total + history[t], exposure + index[t + shift]
                        cells += 1
                sizes[k] = total / exposure if exposure > 1e-200 else 0.0
                for t in range(len(history)):
                    present[t + shift] += 0.0 if math.isnan(history[t]) else sizes[k]
            if cells == len(own) * len(observed):
                break
            for t in range(len(observed)):
                index[t] = max(observed[t], 0.0) / present[t] if present[t] > 0 else 0.0
        whole = sizes.sum()
        for t in range(len(observed)):
            if abs(whole - present[t]) <= 1e-12 * abs(whole):
                continue
            if not proportional:
                observed[t] += whole - present[t]
            elif present[t] >= LEAST_OBSERVED * min(whole, present.max()):
                observed[t] *= whole / present[t]
            else:
                observed[t] = np.nan
    return sums
