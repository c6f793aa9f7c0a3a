"""The effects of known covariates, learnt from all the series of a group.

A group's own forecast already holds the effect of its mean covariates. What is left is how a
series' share moves when its covariates differ from that mean, as in a promotion of its own.
Shapes: S series, G groups, L levels, T past steps and steps ahead, K covariates.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from priorcast.data.hierarchy import Hierarchy
from priorcast.data.panel import Panel
from priorcast.data.sums import as_amounts, mean_sizes, moving_covariates

PRIOR_SPREAD = 0.3  # of the effect on the log share, for one standard deviation of a covariate
LARGEST_EFFECT = 2.5


class PooledEffects(NamedTuple):
    columns: np.ndarray  # (S, T, K) standardised; NaN where missing
    means: np.ndarray  # (G, T, K)
    slopes: np.ndarray  # (G, K)

    def factors(self, series: np.ndarray, groups: np.ndarray) -> np.ndarray:
        """(series, L, T) on each series' share of its `groups` (series, L)."""
        logs = np.zeros((*groups.shape, self.columns.shape[1]))
        for level, own in enumerate(groups.T):
            apart = np.nan_to_num(self.columns[series] - self.means[own])
            logs[:, level] = np.einsum("stk,sk->st", apart, self.slopes[own])
        return np.asarray(np.exp(logs.clip(-LARGEST_EFFECT, LARGEST_EFFECT)))

    def unseen(self, series: np.ndarray, groups: np.ndarray, h: int) -> np.ndarray:
        """Factors (series, h) for covariates that have never moved in a series' own history."""
        past, ahead = self.columns[series, :-h], self.columns[series, -h:]
        low, high = np.fmin.reduce(past, 1), np.fmax.reduce(past, 1)
        slopes = np.where(low == high, self.slopes[groups].mean(1), 0)
        logs = np.einsum("stk,sk->st", np.nan_to_num(ahead - low[:, None]), slopes)
        return np.asarray(np.exp(logs.clip(-LARGEST_EFFECT, LARGEST_EFFECT)))


def pooled_effects(
    panel: Panel, hierarchy: Hierarchy, groups: np.ndarray, h: int
) -> PooledEffects | None:
    """A ridge regression for each group, whose last values are `groups` (G, past steps)."""
    width, members = groups.shape[1], hierarchy.matrix
    known = [k for k in moving_covariates(panel) if panel.covariates[k].known]
    found = [_column(panel, k, width, h) for k in known]
    if not (kept := [column for column in found if column is not None]):
        return None
    columns, sizes = np.stack(kept, -1), mean_sizes(panel)
    count, weighted = len(kept), members @ sparse.diags_array(sizes)
    flat = columns.reshape(len(panel), -1)
    totals, weights = weighted @ np.nan_to_num(flat), weighted @ ~np.isnan(flat)
    means = (totals / np.where(weights > 0, weights, np.nan)).reshape(len(hierarchy), -1, count)
    values, slopes = panel.last_steps(panel.values, width).clip(0), np.zeros((len(means), count))
    for level, codes in enumerate(hierarchy.codes):
        seen = ~np.isnan(values + groups[codes])
        own, theirs = np.where(seen, values, 0), np.where(seen, groups[codes], 0)
        expected = theirs * (own.sum(1) / (theirs.sum(1) + 1e-300))[:, None]
        small = 0.1 * sizes[:, None]
        logs = _centred(np.log((own + small) / (expected + small))[..., None], seen)[..., 0]
        apart = _centred(np.nan_to_num(columns[:, :width] - means[codes, :width]), seen)
        # Neighbouring steps err alike, so each counts for half.
        precisions = 0.5 * seen.sum(1) / (np.square(logs).sum(1) + 0.1)
        rows = hierarchy.groups_of(level)
        pool = members[rows] @ sparse.diags_array(precisions)
        grams = pool @ (apart.swapaxes(1, 2) @ apart).reshape(len(panel), -1)
        grams = grams.reshape(-1, count, count) + np.eye(count) / PRIOR_SPREAD**2
        moments = pool @ np.einsum("stk,st->sk", apart, logs)
        slopes[rows] = np.linalg.solve(grams, moments[..., None])[..., 0]
    return PooledEffects(columns, means, slopes)


def _column(panel: Panel, k: int, width: int, h: int) -> np.ndarray | None:
    """(S, T) around each series' own mean. Prices and the like act in proportion, so by logs."""
    planned = np.full((len(panel), h), np.nan)
    planned[:, : panel.future.shape[1]] = panel.future[:, :h, k]
    past, ahead = (as_amounts(panel.covariates[k], part) for part in (panel.past[:, k], planned))
    if past is None or ahead is None:
        return None
    amounts = np.hstack(
        [panel.last_steps(np.where(np.isnan(panel.values), np.nan, past), width), ahead]
    )
    if np.isnan(amounts).all():
        return None
    amounts = np.log(amounts) if np.nanmin(amounts) > 0 else amounts
    seen = ~np.isnan(amounts)
    centred = _centred(np.nan_to_num(amounts)[..., None], seen)[..., 0]
    spread = np.sqrt(np.square(centred).sum() / seen.sum())
    return np.where(seen, centred / spread, np.nan).astype(np.float32) if spread > 1e-12 else None


def _centred(values: np.ndarray, seen: np.ndarray) -> np.ndarray:
    """`values` (S, steps, n) around each series' mean where `seen`, and zero elsewhere."""
    mask = seen[..., None]
    means = (values * mask).sum(1, keepdims=True) / np.maximum(mask.sum(1, keepdims=True), 1)
    return np.asarray((values - means) * mask)
