"""Exact forecasts of a series as a share of its groups, and how each has done on its history.

Shapes: B series, W past steps, h steps ahead, C candidates, F features.
"""

import math
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from priorcast.data.hierarchy import Hierarchy
from priorcast.data.panel import Panel
from priorcast.distributions.samplers import Sampler
from priorcast.related.pooled_effects import pooled_effects
from priorcast.runtime.compiled import compiled
from priorcast.series.layout import named_channels

PARENTS = 3  # the groups of a series that give candidates
# Of each: a share that moves fast, at a middling rate and slowly; one with a season of its own;
# and one that follows only a part of the group's swings, or more than all.
DISCOUNTS = (0.5, 0.85, 0.97, 0.85, 0.85)
KINDS, SEASONAL, ELASTIC = len(DISCOUNTS), 3, 4
EVIDENCE = named_channels(f"""
    log_ratio move distance near_error far_error group_spread error
    over_plain over_seasonal lead_on_plain lead_on_best group_fit share log_count cycles spread lead
    zeros grain group_age group_move power kind:{KINDS}""")
FEATURES = EVIDENCE.itemsize // 4
ERROR_RATIO = EVIDENCE.names.index("error")  # the log of a candidate's over the series' own
EVIDENCE_DISCOUNT = 0.98
SHORTEST_WINDOW, CYCLES_READ, LONGEST_CYCLE = 120, 5, 200
FEATURES_A_BATCH = 1_500_000
EVEN_LEVELS = (np.arange(12) + 0.5) / 12


class Outlook(NamedTuple):
    """Some series, and what a model expects of each alone."""

    panel: Panel
    means: np.ndarray  # (series, h)
    spreads: np.ndarray  # (series, h)
    whole: np.ndarray

    @classmethod
    def of(cls, panel: Panel, sampler: Sampler) -> "Outlook":
        means, spreads = sampler.means(), sampler.quantiles(EVEN_LEVELS).std(-1)
        # A slow mover's quantiles are nearly all zero, and still it varies.
        rare = np.sqrt(np.abs(means).clip(max=0.5)) * (sampler.whole[:, None] & (means < 1))
        return cls(panel, means, np.maximum(spreads, rare), sampler.whole)

    def take(self, series: np.ndarray) -> "Outlook":
        return Outlook(self.panel.take(series), *(part[series] for part in self[1:]))


class Candidates(NamedTuple):
    series: np.ndarray  # (B,) positions
    alone: np.ndarray  # (B, h) the mean of each series' own forecast
    gains: np.ndarray  # (B, h) what that has gained from covariates that only its groups have seen
    ratios: np.ndarray  # (B, h, C) of each candidate's mean to that
    usable: np.ndarray  # (B, C)
    features: np.ndarray  # (B, h, C, F)


def candidate_batches(
    ours: Outlook, theirs: Outlook, hierarchy: Hierarchy
) -> Iterator[Callable[[], Candidates]]:
    """Calls that build the candidates, batch by batch. A signed series has no share, and none."""
    panel, h = ours.panel, ours.means.shape[1]
    periods = panel.grid.cadence.periods if panel.periods is None else panel.periods
    period = max((p for p in periods if p <= LONGEST_CYCLE), default=1.0)
    width = min(max(SHORTEST_WINDOW, math.ceil(CYCLES_READ * period)), int(panel.lengths.max()))
    groups = theirs.panel.last_steps(theirs.panel.values, width).clip(0)
    positive = panel.support()[0] >= 0
    fit = (np.diff(hierarchy.matrix.indptr) > 1) & (hierarchy.matrix @ ~positive == 0)
    effects = pooled_effects(panel, hierarchy, groups, h)

    def build(series: np.ndarray) -> Candidates:
        codes, own = hierarchy.codes[:, series].T, panel.take(series)
        exposures = np.concatenate([groups[codes], theirs.means[codes].clip(0)], -1)
        gains = np.ones((len(series), h))
        if effects is not None:
            exposures *= effects.factors(series, codes)
            gains = effects.unseen(series, codes, h)
        means, spreads = gains * ours.means[series], gains * ours.spreads[series]
        group_spreads = theirs.spreads[codes] / np.maximum(theirs.means[codes], 1e-300)
        ratios = np.ones((len(series), h, PARENTS * KINDS), np.float32)
        usable = np.zeros((len(series), PARENTS * KINDS), bool)
        features = np.zeros((*ratios.shape, FEATURES), np.float32)
        for b, (i, history) in enumerate(
            zip(series, own.last_steps(own.values, width), strict=True)
        ):
            _describe(
                history.clip(0), means[b], spreads[b], float(ours.whole[i]),
                exposures[b], group_spreads[b].clip(max=3), fit[codes[b]], float(period),
                ratios[b], usable[b], features[b],
            )  # fmt: skip
        return Candidates(series, means, gains, ratios, usable, features)

    able = fit[hierarchy.codes].any(0) & (ours.means.min(1) >= 0) & (ours.spreads.max(1) > 0)
    chosen = np.flatnonzero(able & (ours.means.max(1) > 0))
    size = max(FEATURES_A_BATCH // (h * PARENTS * KINDS * FEATURES), 1)
    return (partial(build, chosen[k : k + size]) for k in range(0, len(chosen), size))


@compiled
def _describe(
    history: np.ndarray,
    means: np.ndarray,
    spreads: np.ndarray,
    whole: float,
    exposures: np.ndarray,
    group_spreads: np.ndarray,
    fit: np.ndarray,
    period: float,
    ratios: np.ndarray,
    usable: np.ndarray,
    features: np.ndarray,
) -> None:
    """Fill in one series' candidates. `exposures` (levels, W + h) are its groups' values."""
    h, seen = len(means), np.flatnonzero(~np.isnan(history))
    if len(seen) == 0:
        return
    count, delay, ahead = len(seen), len(history) - 1 - seen[-1], np.empty(h)
    lag, flat = max(min((h + 1) // 2, count // 3), 1), np.ones(exposures.shape[1])
    plain = min(
        _follow(history, flat, DISCOUNTS[0], 1.0, lag, ahead)[0],
        _follow(history, flat, DISCOUNTS[1], 1.0, lag, ahead)[0],
    )
    seasonal = _follow(history, flat, DISCOUNTS[SEASONAL], period, lag, ahead)[0]
    # A group that is little more than this series fits it well, but is as hard to forecast.
    losses = np.full(len(fit), np.inf)
    for level in np.flatnonzero(fit):
        miss = _follow(history, exposures[level], DISCOUNTS[1], 1.0, lag, ahead)[0]
        if np.isfinite(ahead).all():
            losses[level] = math.hypot(miss, 0.6 * group_spreads[level].mean())
    zeros, usual = (history == 0).sum() / count, means.mean()
    small = 0.02 * usual + 1e-300
    for rank, level in enumerate(np.argsort(losses, kind="mergesort")[:PARENTS]):
        if not np.isfinite(losses[level]):
            break
        group = exposures[level]
        recent = np.nanmean(group[seen[-12:]]) + 1e-300
        share = np.nanmean(history[seen[-12:]]) / recent
        longer = np.isfinite(group[: len(history)]).sum() / count
        for kind in range(KINDS):
            c, power = rank * KINDS + kind, _elasticity(history, group) if kind == ELASTIC else 1.0
            followed = (group / recent + 1e-6) ** power if kind == ELASTIC else group
            cycle = period if kind == SEASONAL else 1.0
            near, far = _follow(history, followed, DISCOUNTS[kind], cycle, lag, ahead)
            usable[c] = np.isfinite(ahead).all() and math.isfinite(share)
            for step in range(h if usable[c] else 0):
                mean, row = means[step] + small, features[step, c].view(EVIDENCE)[0]
                ratio = min(max((ahead[step] + small) / mean, 0.02), 50.0)
                relative_spread = max(spreads[step] / mean, 1e-3)
                ratios[step, c] = ratio
                row.log_ratio = math.log(ratio)
                row.move = math.asinh((ratio - 1) / relative_spread)
                row.distance = abs(row.move)
                row.near_error = _log(near / relative_spread)
                row.far_error = _log(far / relative_spread)
                row.group_spread = _log(group_spreads[level, step] / relative_spread)
                row.error = _log(math.hypot(far, group_spreads[level, step]) / relative_spread)
                row.over_plain = 2 * _log(near / plain)
                row.over_seasonal = 2 * _log(near / seasonal)
                row.lead_on_plain = math.asinh(row.over_plain * math.sqrt(count) / 2)
                row.lead_on_best = math.asinh(
                    math.log(near / min(plain, seasonal)) * math.sqrt(count)
                )
                row.group_fit = 4 * _log(losses[level] / losses.min())
                row.share = _log(share) / 2 + 1
                row.log_count = math.log(count / 30)
                row.cycles = min(count / period, 4.0) - 2 if period > 1 else 2.0
                row.spread = _log(relative_spread) + 1.5
                row.lead = math.log((step + 1 + delay) / 4)
                row.zeros = 2 * zeros
                row.grain = whole / (1 + usual)
                row.group_age = _log(longer)
                row.group_move = math.asinh(
                    abs(_log(group[len(history) + step] / recent)) / relative_spread
                )
                row.power = _log(power + 0.1)
                row.kind[kind] = 1


@compiled
def _log(value: float) -> float:
    return math.log(min(max(value, 0.01), 100.0))


@compiled
def _follow(
    history: np.ndarray,
    exposure: np.ndarray,
    discount: float,
    period: float,
    lag: int,
    ahead: np.ndarray,
) -> tuple[float, float]:
    """Forecast into `ahead` by a discounted share of `exposure`, times a factor for each phase.

    Returns the mean absolute errors at one step and at `lag` steps, over the mean value.
    """
    sold, expected = np.zeros(int(period) + 1), np.zeros(int(period) + 1)
    shares, factors = np.full(len(history), np.nan), np.ones(int(period) + 1)
    top = bottom = near = far = near_size = far_size = 0.0
    phase, scored = 0.0, 0
    for t in range(len(history)):
        value, k = history[t], int(phase)
        phase += 1 - period if phase + 1 >= period else 1
        base = exposure[t] * factors[k]
        if not math.isnan(value + base):
            if bottom > 0:
                guess, scored = top / bottom * base, scored + 1
                near = EVIDENCE_DISCOUNT * near + abs(value - guess)
                near_size = EVIDENCE_DISCOUNT * near_size + (value + guess) / 2
                if t >= lag and not math.isnan(shares[t - lag]):
                    early = shares[t - lag] * base
                    far = EVIDENCE_DISCOUNT * far + abs(value - early)
                    far_size = EVIDENCE_DISCOUNT * far_size + (value + early) / 2
                if period > 1 and top > 0:
                    usual = top / bottom * exposure[t]
                    sold[k], expected[k] = 0.8 * sold[k] + value, 0.8 * expected[k] + usual
                    prior = 0.7 * top * (1 - discount)
                    factors[k] = (sold[k] + prior) / (expected[k] + prior)
            top, bottom = discount * top + value, discount * bottom + base
        shares[t] = top / bottom if bottom > 0 else np.nan
    for step in range(len(ahead)):
        ahead[step] = shares[-1] * exposure[len(history) + step] * factors[int(phase)]
        phase += 1 - period if phase + 1 >= period else 1
    near = near / near_size + 1e-3 if near_size > 0 else 0.5
    return near, far / far_size + 1e-3 if far_size > 0 else near


@compiled
def _elasticity(history: np.ndarray, group: np.ndarray) -> float:
    """The slope of the series' log changes on the group's, drawn towards 1 by its uncertainty."""
    ours = np.log(history + 0.1 * np.nanmean(history) + 1e-300)
    theirs = np.log(group[: len(history)] + 0.1 * np.nanmean(group) + 1e-300)
    xx = xy = yy = count = 0.0
    for lag in range(1, 4):
        for t in range(lag, len(history)):
            x, y = theirs[t] - theirs[t - lag], ours[t] - ours[t - lag]
            if not math.isnan(x + y):
                xx, xy, yy, count = xx + x * x, xy + x * y, yy + y * y, count + 1
    if count < 6 or not xx > 1e-12:
        return 1.0
    prior = 4 * max(yy - xy**2 / xx, 0.0) / (count / 4)
    return min(max((xy + prior) / (xx + prior), 0.0), 2.0)
