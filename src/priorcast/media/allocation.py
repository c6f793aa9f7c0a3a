"""`Allocation`: the best split of a budget, beside today's."""

import warnings
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from priorcast.errors import InputError
from priorcast.frames.kinds import FrameKind, in_callers_kind
from priorcast.frames.result_frames import result_frame
from priorcast.limits import checked_horizon
from priorcast.media.changes import lifts, weekly_today
from priorcast.media.estimates import Estimates, summary
from priorcast.media.outside import by_channel
from priorcast.media.splits import PLACES, best_split, bounds_near
from priorcast.results.forecast import DECILES

MOST_WEEKS_PLANNED = 520
Budget = float | Mapping[Hashable, float] | None


@dataclass(frozen=True, repr=False, eq=False)
class Allocation:
    """Spend totals over `h` steps, one for each channel of each series."""

    estimates: Estimates
    h: int
    today: np.ndarray  # the same budget, split as in the last year
    spend: np.ndarray
    bounds: np.ndarray
    gains: np.ndarray  # (draws,) the sales that `spend` brings over `today`
    kind: FrameKind

    def __repr__(self) -> str:
        return (
            f"Allocation(budget={self.spend.sum():,.6g}, h={self.h}, gain={self.gain:,.6g}, "
            f"chance_of_gain={self.chance_of_gain:.0%})"
        )

    @property
    def gain(self) -> float:
        """The expected sales over those of today's split, carry-over included."""
        return float(self.gains.mean())

    @property
    def chance_of_gain(self) -> float:
        return float((self.gains > 0).mean())

    @in_callers_kind
    def to_frame(self) -> pd.DataFrame:
        """channel, spend, today, and the lower and upper bounds."""
        names, values = (
            ("spend", "today", "lower", "upper"),
            (self.spend, self.today, *self.bounds.T),
        )
        return self.estimates.frame(zip(names, values, strict=True))

    @in_callers_kind
    def summary(self, levels: Iterable[float] = DECILES) -> pd.DataFrame:
        """One row: the budget, the chance of a gain, and the gain's mean and quantiles."""
        head = [("budget", [self.spend.sum()]), ("chance_of_gain", [self.chance_of_gain])]
        return result_frame([*head, *summary([self.gains[None]], levels)])

    @in_callers_kind
    def plan(self, today: bool = False) -> pd.DataFrame:
        """The split spread evenly over the steps, for `MediaMix.forecast`; or today's split."""
        estimates, panel = self.estimates, self.estimates.panel
        amounts = np.zeros((len(estimates.channels), len(panel), self.h))
        totals = self.today if today else self.spend
        for (series, c), total in zip(estimates.rows, totals, strict=True):
            name = estimates.brands[series].channels[c]
            amounts[estimates.channels.index(name), series] = total / self.h
        times = panel.grid.to_times(panel.ticks(np.arange(1, self.h + 1)))
        keys = [*estimates.ids(np.arange(len(panel)).repeat(self.h)), (panel.columns.time, times)]
        columns = zip(estimates.channels, amounts.reshape(len(amounts), -1), strict=True)
        return result_frame([*keys, *columns])


def allocate(
    estimates: Estimates, budget: Budget, h: int, bounds: Any, max_change: Any, kind: FrameKind
) -> Allocation:
    if max_change is not None and not (isinstance(max_change, Real) and float(max_change) >= 0):
        raise InputError(f"max_change must be a share such as 0.5, or None; got {max_change!r}.")
    reach = None if max_change is None else float(max_change)
    rows, posteriors = estimates.rows, estimates.posteriors
    weeks = checked_horizon(h) / estimates.brands[0].weeks.rows_a_week
    if weeks > MOST_WEEKS_PLANNED:
        raise InputError(f"h={h} is past the limit of {MOST_WEEKS_PLANNED} weeks. Lower it.")
    today = weeks * np.array([weekly_today(posteriors[s])[c] for s, c in rows])
    highest = weeks * np.array([posteriors[s].history.spend[:, c].max() for s, c in rows])
    given, spend = _given_bounds(estimates, bounds), np.zeros(len(rows))
    limits, gains = np.zeros((len(rows), 2)), np.zeros(len(posteriors[0].roas))
    for members, amount in _pots(estimates, budget, today):
        today[members] *= amount / today[members].sum()
        limits[members] = bounds_near(today[members], highest[members], given[members], reach)
        values = [
            lifts(
                posteriors[rows[k][0]], rows[k][1], (low + PLACES * (high - low)) / weeks, weeks
            ).mean(1)
            for k, (low, high) in zip(members, limits[members], strict=True)
        ]
        spend[members] = best_split(amount, limits[members], np.array(values))
    for (series, c), old, new in zip(rows, today, spend, strict=True):
        before, after = lifts(posteriors[series], c, np.array([old, new]) / weeks, weeks)
        gains += after - before
    if len(beyond := np.flatnonzero(spend > highest * (1 + 1e-6))):
        names = list(dict.fromkeys(estimates.name(*rows[k]) for k in beyond))
        warnings.warn(
            f"This split spends more a week on {', '.join(map(repr, names))} than any week has "
            "seen. There the curves are the prior's.",
            stacklevel=3,
        )
    return Allocation(estimates, h, today, spend, limits, gains, kind)


def _pots(estimates: Estimates, budget: Any, today: np.ndarray) -> list[tuple[np.ndarray, float]]:
    """The rows that share each budget, and its amount."""
    owners, ids = np.array([series for series, _ in estimates.rows]), estimates.panel.ids
    own = np.split(np.arange(len(owners)), np.searchsorted(owners, np.arange(1, len(ids))))
    if budget is None:
        return [(members, today[members].sum()) for members in own if today[members].any()]
    pots = [(np.arange(len(owners)), budget)]
    if isinstance(budget, Mapping | pd.Series):
        if odd := [*(set(ids) ^ set(budget.keys()))]:
            raise InputError(f"budget must name every series and no other; see {odd[0]!r}.")
        pots = [(members, budget[name]) for members, name in zip(own, ids, strict=True)]
    for members, amount in pots:
        if not today[members].any():
            raise InputError("Nothing was spent in the last year, so there is no split to improve.")
        if (
            isinstance(amount, bool)
            or not isinstance(amount, Real)
            or not 0 < float(amount) < np.inf
        ):
            raise InputError(f"budget must be an amount above 0; got {amount!r}.")
    return [(members, float(amount)) for members, amount in pots]


def _given_bounds(estimates: Estimates, bounds: Any) -> np.ndarray:
    pairs = by_channel(
        "bounds", {} if bounds is None else bounds, estimates.brands, estimates.panel
    )
    given = np.full((len(estimates.rows), 2), np.nan)
    for row, (series, c) in zip(given, estimates.rows, strict=True):
        if (pair := pairs[series].get(name := estimates.name(series, c))) is not None:
            row[:] = pair[0] or 0, np.inf if pair[1] is None else pair[1]
            if not 0 <= row[0] <= row[1]:
                raise InputError(f"bounds[{name!r}] needs 0 <= low <= high; got {pair!r}.")
    return given
