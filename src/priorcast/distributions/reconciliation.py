"""Making draws add up. Shapes: S series, G groups, L levels, h steps, d draws.

Each draw of the series and of their groups is projected onto the sums by weighted least squares.
That settles the groups, and the series are then scaled to them, so that a zero stays zero. The one
matrix that is factored is sparse, and has a row for each group.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import splu

from priorcast.data.hierarchy import Hierarchy
from priorcast.runtime.compiled import compiled

HARMFUL_GUESS = 0.015  # a group with this share of its history made up counts for half


class Rows(NamedTuple):
    """A sparse matrix, as compiled code reads it."""

    starts: np.ndarray
    columns: np.ndarray
    values: np.ndarray

    @classmethod
    def of(cls, matrix: sparse.sparray) -> "Rows":
        rows = sparse.csr_array(matrix)
        return cls(rows.indptr.astype(np.int64), rows.indices.astype(np.int64), rows.data)


class Reconciler:
    """`means` (S, h) and `spreads` (S + G, h) are those of the forecasts before reconciling.

    `guessed` (G,) is the share of each group's history that was made up.
    """

    def __init__(
        self,
        hierarchy: Hierarchy,
        means: np.ndarray,
        spreads: np.ndarray,
        guessed: np.ndarray,
        support: tuple[np.ndarray, np.ndarray, np.ndarray],
    ) -> None:
        count, sums = len(means), hierarchy.matrix
        self._lower, self._upper, self._whole = support
        # Weights of one over the variance would trust sparse series, whose means are often biased.
        # One over the spread does better, in units of the top's so that no other hierarchy counts.
        typical = spreads.mean(1)
        tops = hierarchy.codes[0, np.r_[np.arange(count), hierarchy.first_members]]
        relative = typical / np.maximum(typical[count + tops], 1e-300)
        variances = relative.clip(1e-9, 1e6)
        variances[count:] *= 1 + (guessed / HARMFUL_GUESS) ** 2
        own = sparse.diags_array(variances[count:])
        system = own + sums @ sparse.diags_array(variances[:count]) @ sums.T
        # With the smallest groups first, the factors of a tree are no fuller than the tree.
        self._order = np.argsort(np.diff(sums.indptr), kind="stable")
        ordered = sparse.csc_array(sparse.csr_array(system)[self._order][:, self._order])
        factors = splu(ordered, "NATURAL", diag_pivot_thresh=0, options={"SymmetricMode": True})
        self._order = self._order[np.argsort(factors.perm_c)]
        self._below, self._pivots = Rows.of(sparse.tril(factors.L, -1)), factors.U.diagonal()
        self._members, self._variances = Rows.of(sums), variances[count:]
        scaled = [*hierarchy.lowest_levels(), 0]
        self._scaled = np.concatenate([hierarchy.groups_of(k) for k in dict.fromkeys(scaled)])
        heights = np.maximum(means - self._lower[:, None], 1e-300)
        by_height = (spreads[:count] / heights).clip(max=10)
        self._gains = np.where(np.isfinite(heights), by_height, spreads[:count])

    def reconcile(self, series: np.ndarray, groups: np.ndarray, keys: np.ndarray) -> None:
        """Correct `series` (S, h, d) in place. `keys` (S,) seed the rounding of each one."""
        for step in range(series.shape[1]):
            values, targets = series[:, step].copy(), groups[:, step].copy()
            _project(
                values, targets, self._members, self._variances,
                self._order, self._below, self._pivots,
            )  # fmt: skip
            gains = self._gains[:, step].copy()
            _scale(values, targets, self._members, self._scaled, gains, self._lower, self._upper)
            series[:, step] = values
        _round(series, self._whole, keys)


@compiled
def _project(
    series: np.ndarray,
    groups: np.ndarray,
    members: Rows,
    variances: np.ndarray,
    order: np.ndarray,
    below: Rows,
    pivots: np.ndarray,
) -> None:
    """Move `groups` (G, d) to where least squares puts them, by solving with L D L'."""
    draws, gaps = groups.shape[1], np.empty(groups.shape)
    for row in range(len(order)):
        gap, group = gaps[row], order[row]
        for d in range(draws):
            gap[d] = groups[group, d]
        for k in range(members.starts[group], members.starts[group + 1]):
            _add(gap, series[members.columns[k]], -1.0)
        for k in range(below.starts[row], below.starts[row + 1]):
            _add(gap, gaps[below.columns[k]], -below.values[k])
    for row in range(len(order)):
        for d in range(draws):
            gaps[row, d] /= pivots[row]
    for row in range(len(order) - 1, -1, -1):
        for k in range(below.starts[row], below.starts[row + 1]):
            _add(gaps[below.columns[k]], gaps[row], -below.values[k])
        _add(groups[order[row]], gaps[row], -variances[order[row]])


@compiled
def _add(total: np.ndarray, part: np.ndarray, weight: float) -> None:
    for d in range(len(total)):
        total[d] += weight * part[d]


@compiled
def _scale(
    series: np.ndarray,
    targets: np.ndarray,
    members: Rows,
    groups: np.ndarray,
    gains: np.ndarray,
    lower: np.ndarray,
    upper: np.ndarray,
) -> None:
    """Share out each group's gap, by its series' `gains` times their heights above their floors."""
    draws = series.shape[1]
    gaps, masses = np.empty(draws), np.empty(draws)
    for group in groups:
        own = members.columns[members.starts[group] : members.starts[group + 1]]
        for d in range(draws):
            gaps[d], masses[d] = targets[group, d], 0.0
        for i in own:
            row, floor, gain = series[i], lower[i], gains[i]
            for d in range(draws):
                gaps[d] -= row[d]
                masses[d] += gain * (row[d] - floor if floor > -np.inf else 1.0)
        for d in range(draws):
            gaps[d] = gaps[d] / masses[d] if masses[d] > 1e-200 else 0.0
        for i in own:
            row, floor, ceiling, gain = series[i], lower[i], upper[i], gains[i]
            for d in range(draws):
                mass = gain * (row[d] - floor if floor > -np.inf else 1.0)
                row[d] = min(max(row[d] + gaps[d] * mass, floor), ceiling)


@compiled
def _round(series: np.ndarray, whole: np.ndarray, keys: np.ndarray) -> None:
    """Up or down by chance, which keeps the mean. The chances are SplitMix64's."""
    for i in np.flatnonzero(whole):
        values = series[i].ravel()
        for k in range(len(values)):
            bits = keys[i] + np.uint64(k) * np.uint64(0x9E3779B97F4A7C15)
            bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
            bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
            low = np.floor(values[k])
            values[k] = low + (np.int32(bits >> np.uint64(40)) / 2.0**24 < values[k] - low)
