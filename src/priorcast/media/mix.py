"""`MediaMix`: the questions that a media mix answers, all from the same draws."""

from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass, replace
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from priorcast import limits
from priorcast.errors import InputError
from priorcast.frames.kinds import Frame, FrameKind, in_callers_kind
from priorcast.frames.result_frames import result_frame
from priorcast.media import learning, plans
from priorcast.media.allocation import Allocation, Budget, allocate
from priorcast.media.curves import LAGS
from priorcast.media.estimates import Estimates, summary
from priorcast.media.network import MediaNetwork
from priorcast.media.posterior import Channel
from priorcast.results.effect import Effect
from priorcast.results.forecast import DECILES, Forecast

BASELINE = "baseline"
MULTIPLES = tuple(k / 10 for k in range(21))


@dataclass(frozen=True, repr=False, eq=False)
class MediaMix:
    """The posterior of each series' channels. Tables have an id column if the data had one."""

    estimates: Estimates
    network: MediaNetwork
    kind: FrameKind

    def __repr__(self) -> str:
        return f"MediaMix({len(self.estimates.panel)} series, channels={self.channels})"

    @property
    def channels(self) -> list[Hashable]:
        return list(self.estimates.channels)

    @property
    def controls(self) -> list[Hashable]:
        """The columns that were used as controls."""
        return [self.estimates.panel.covariates[k].name for k in self.estimates.controls]

    def roas_draws(self) -> np.ndarray:
        """The joint draws as an array (draws, rows of `roas`)."""
        posteriors = self.estimates.posteriors
        return np.column_stack([posteriors[series].roas[:, c] for series, c in self.estimates.rows])

    @in_callers_kind
    def roas(self, levels: Iterable[float] = DECILES) -> pd.DataFrame:
        """channel, mean, "0.1", ...: the sales that a unit of spend brought, on the whole."""
        return self.estimates.frame(summary([self.roas_draws().T], levels))

    @in_callers_kind
    def marginal_roas(self, levels: Iterable[float] = DECILES) -> pd.DataFrame:
        """Like `roas`, for a little more spend in every week."""
        draws = (channel.marginal_roas()[None] for channel in self._channels())
        return self.estimates.frame(summary(draws, levels))

    @in_callers_kind
    def contributions(self, levels: Iterable[float] = DECILES, total: bool = False) -> pd.DataFrame:
        """time, channel, spend, mean, "0.1", ...: each week's sales by channel, and "baseline".

        In every draw they add up to that week's sales. With `total`, over the whole history.
        """
        estimates, levels, tables = self.estimates, list(levels), []
        for series, brand in enumerate(estimates.brands):
            places = estimates.places(series)
            spend = np.vstack([brand.history.spend.T[places], np.zeros(brand.weeks.total)])
            names = pd.Index([*(brand.channels[c] for c in places), BASELINE], tupleize_cols=False)
            parts, dates, each = self._parts(series), [], 1
            if total:
                parts, spend = (np.nansum(part, 0)[None] for part in parts), spend.sum(1)
            else:
                times, each = estimates.week_dates(series), brand.weeks.total
                dates = [(estimates.panel.columns.time, times[np.arange(spend.size) % each])]
            keys = [*estimates.ids(np.full(spend.size, series)), *dates]
            keys += [("channel", names.repeat(each)), ("spend", spend.ravel())]
            tables.append(result_frame([*keys, *summary(parts, levels)]))
        return pd.concat(tables, ignore_index=True)

    @in_callers_kind
    def response_curves(
        self, levels: Iterable[float] = DECILES, multiples: Iterable[float] = MULTIPLES
    ) -> pd.DataFrame:
        """channel, multiple, spend, mean, "0.1", ...: had each week's spend been that multiple.

        The spend and the sales that it brings are means a week.
        """
        factors = list(multiples)
        if not factors or not all(isinstance(x, Real) and 0 <= x <= 1000 for x in factors):
            raise InputError(f"multiples must be numbers from 0 to 1000; got {factors!r}.")
        brands, rows = self.estimates.brands, self.estimates.rows
        spend = np.outer([brands[s].history.spend[:, c].mean() for s, c in rows], factors).ravel()
        draws = (
            np.array([channel.contributions(factor).mean(0) for factor in factors])
            for channel in self._channels()
        )
        keys = [("multiple", np.tile(factors, len(rows))), ("spend", spend)]
        return self.estimates.frame([*keys, *summary(draws, levels)], len(factors))

    @in_callers_kind
    def carryover(self, levels: Iterable[float] = DECILES, weeks: int = 13) -> pd.DataFrame:
        """channel, lag, mean, "0.1", ...: the share of a week's spend that acts `lag` weeks on."""
        weeks, estimates = limits.whole_number("weeks", weeks, most=LAGS), self.estimates
        draws = (estimates.posteriors[s].lag_weights(c).T[:weeks] for s, c in estimates.rows)
        lags = ("lag", np.tile(np.arange(weeks), len(estimates.rows)))
        return estimates.frame([lags, *summary((x.astype(float) for x in draws), levels)], weeks)

    @in_callers_kind
    def evidence(self) -> pd.DataFrame:
        """channel, prior, sales, tests: whose each answer is, in shares that add up to 1.

        "sales" and "tests" (with your ranges) are the shares of the prior's variance of log ROAS
        that each took away, and "prior" is what is left.
        """
        shares = (learning.sources(self.network, one) for one in self.estimates.posteriors)
        return self._by_channel(("prior", "sales", "tests"), shares)

    @in_callers_kind
    def next_tests(self, weeks: int = 4, se: float | None = None) -> pd.DataFrame:
        """Each channel's better test, a pause or a doubling for `weeks`, the most telling first.

        "teaches_roas" is the share of the variance of the channel's log ROAS that it should take
        away, and "teaches_all" that of all the series' contributions, in sales. `se` is the lift's
        standard error; by default, what the noise in weekly sales gives.
        """
        weeks = limits.whole_number("weeks", weeks, most=LAGS)
        if se is not None and not (isinstance(se, Real) and 0 < se < np.inf):
            raise InputError(f"se must be a number above 0; got {se!r}.")
        found = []
        for posterior in self.estimates.posteriors:
            error = se or learning.usual_error(posterior, weeks)
            best = learning.best_tests(posterior, weeks, error)
            found.append(np.insert(best, 1, error, 0))
        table = self._by_channel(("spend_change", "se", "teaches_roas", "teaches_all"), found)
        owners = [series for series, _ in self.estimates.rows]
        return table.iloc[np.lexsort((-table["teaches_all"], owners))].reset_index(drop=True)

    def forecast(self, plan: Frame) -> Forecast:
        """Sales under `plan`: the coming times, every channel's spend, and any controls known."""
        (forecast,) = plans.forecasts(self.estimates, {"plan": plan})
        return replace(forecast, kind=self.kind)

    def intervene(self, plan: Frame, do: Frame) -> Effect:
        """What spending `do` in place of `plan` does to sales, within the plans' steps."""
        both = plans.forecasts(self.estimates, {"plan": plan, "do": do})
        before, after = (one.paths(len(self.estimates.posteriors[0].roas), 0) for one in both)
        return Effect(both[0].panel, before, after, self.kind)

    def optimize(
        self, budget: Budget, h: int, bounds: Any = None, max_change: float | None = 0.5
    ) -> Allocation:
        """The split of `budget` over the next `h` steps that brings the most expected sales.

        Args:
            budget: One amount for all series together, or one for each id. With None, each series
                goes on at today's rate.
            h: Steps of the data, so days if it is daily. Each channel spends evenly over them.
            bounds: (low, high) totals by channel or by (id, channel); None leaves a side open.
            max_change: The share by which another channel may move from today's split. It also
                keeps below the channel's highest week. None lifts both limits.
        """
        return allocate(self.estimates, budget, h, bounds, max_change, self.kind)

    def report(self, path: str | Path, allocation: Allocation | None = None) -> None:
        """Write one HTML page that needs no network. By default it splits the next quarter."""
        from priorcast.media.report.page import write_report

        write_report(self, allocation, Path(path))

    def _channels(self) -> Iterator[Channel]:
        return (self.estimates.posteriors[series].channel(c) for series, c in self.estimates.rows)

    def _parts(self, series: int) -> Iterator[np.ndarray]:
        """Each channel's contributions (weeks, draws), then what they leave of sales."""
        posterior = self.estimates.posteriors[series]
        left = posterior.history.sales[:, None]
        for c in self.estimates.places(series):
            yield (part := posterior.channel(c).contributions())
            left = left - part
        yield left

    def _by_channel(self, names: Iterable[str], values: Iterable[np.ndarray]) -> pd.DataFrame:
        ordered = [own[:, self.estimates.places(series)] for series, own in enumerate(values)]
        return self.estimates.frame(zip(names, np.hstack(ordered), strict=True))
