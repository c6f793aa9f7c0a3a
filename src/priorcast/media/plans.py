"""Sales under a spend plan: a forecast of the baseline, and each draw's media on top of it.

Shapes: S series, D draws of the posterior, h steps.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from priorcast.auto import Auto
from priorcast.data.panel import Panel
from priorcast.errors import InputError, quoted
from priorcast.frames.kinds import Frame
from priorcast.frames.panels import with_future, with_main_columns
from priorcast.frames.times import as_ticks
from priorcast.limits import checked_horizon
from priorcast.media.curves import log_level
from priorcast.media.estimates import Estimates
from priorcast.media.weeks import Weeks
from priorcast.results import paths
from priorcast.results.forecast import Forecast
from priorcast.results.paths import Block, DrawnSampler

RECENT_WEEKS = 26  # a forecast of the baseline starts from about their level


def forecasts(estimates: Estimates, plans: dict[str, Frame]) -> list[Forecast]:
    """One for each plan, by its argument's name. They share the baseline's paths."""
    first, *others = panels = [_planned(estimates, plan, label) for label, plan in plans.items()]
    for other in others:
        if other.future.shape != first.future.shape:
            raise InputError(f"{' and '.join(plans)} must cover the same times.")
        for k in estimates.controls:
            same = np.array_equal(other.future[..., k], first.future[..., k], equal_nan=True)
            if other.covariates[k].known and not same:
                raise InputError(
                    f"The plans differ in the control {other.covariates[k].name!r}. A media mix "
                    "gives the effect of spend alone; priorcast.intervene gives a control's."
                )
    used = np.full(len(first), "media", object)
    return [Forecast(first, sampler, used) for sampler in _sales_under(estimates, panels)]


def _planned(estimates: Estimates, plan: Frame, label: str) -> Panel:
    """The panel with `plan` as its future, for as many steps as the plan has."""
    panel, time = estimates.panel, estimates.panel.columns.time
    places = {covariate.name: k for k, covariate in enumerate(panel.covariates)}
    try:
        plan = with_main_columns(plan, panel.columns, "future", [time])
        ticks = as_ticks(plan[time], panel)
        later = np.unique(ticks[ticks > panel.ticks(np.zeros(1, int)).max()])
        if not len(later):
            raise InputError("future has no row after the end of the history.")
        plan = plan.drop(columns=[name for name in estimates.unused if name in plan.columns])
        panel = with_future(panel, plan, checked_horizon(len(later)))
    except InputError as error:
        raise InputError(re.sub(r"\bfuture\b", label, str(error))) from error
    for series, brand in enumerate(estimates.brands):
        for name in estimates.channels:
            spend, used = panel.future[series, :, places[name]], name in brand.channels
            if (wrong := ~(spend >= 0) if used else spend > 0).any():
                when = quoted(panel.times(series, np.array([wrong.argmax() + 1]))[0])
                fault = "missing or negative spend" if used else "its first spend ever"
                raise InputError(
                    f"{label} gives series {quoted(panel.ids[series])} {fault} on channel "
                    f"{name!r} at {when}."
                )
    return panel


def _sales_under(estimates: Estimates, panels: Sequence[Panel]) -> list["PlanSampler"]:
    controls, brands, posteriors = estimates.controls, estimates.brands, estimates.posteriors
    panel, h = panels[0], panels[0].future.shape[1]
    places = {covariate.name: k for k, covariate in enumerate(panel.covariates)}
    values, recent = panel.values.copy(), []
    for series, (brand, posterior) in enumerate(zip(brands, posteriors, strict=True)):
        media, sales = posterior.all_media(), brand.history.sales
        recent.append(media[-RECENT_WEEKS:].mean(0))
        kept = np.append(1 - media.mean(1) / np.where(sales > 0, sales, np.inf), np.nan)
        values[panel.rows(series)] *= kept[brand.weeks.of_row]
    covariates = tuple(panel.covariates[k] for k in controls)
    past, future = panel.past[:, controls], panel.future[..., controls]
    organic = replace(panel, values=values, covariates=covariates, past=past, future=future)
    baseline = Auto().predict(organic, h)

    added = np.zeros((len(panels), len(panel), len(recent[0]), h))
    for series, expected in enumerate(baseline.mean_array()):
        brand, weeks = brands[series], Weeks.of(panel, series, h)
        # Media's sales fall on the days of a week as the others do.
        expected = expected.clip(1e-9 * np.nanmean(brand.history.sales))
        covered = np.bincount(weeks.of_row) / brand.weeks.rows_a_week
        weekly = np.bincount(weeks.of_row, expected) / covered
        levels = log_level(weekly + recent[series].mean(), float(np.nanmean(brand.history.sales)))
        # A draw that gives media more of recent sales gives the baseline less.
        media = np.tile(recent[series].mean() - recent[series], (len(panels), weeks.total, 1))
        for c, name in enumerate(brand.channels):
            channel = posteriors[series].channel(c)
            gains = channel.gains_ahead(levels)
            for total, plan in zip(media, panels, strict=True):
                spend = np.bincount(weeks.of_row, plan.future[series, :, places[name]]) / covered
                total += gains * channel.filled_ahead(spend)
        added[:, series] = media[:, weeks.of_row].swapaxes(1, 2) * expected / weekly[weeks.of_row]
    return [PlanSampler(baseline, one, panel.support()[0]) for one in added]


@dataclass(frozen=True, eq=False)
class PlanSampler(DrawnSampler):
    """Path k takes the posterior's draw k, and starts over when those run out."""

    baseline: Forecast
    media: np.ndarray  # (S, D, h)
    lowest: np.ndarray  # (S,)

    @property
    def h(self) -> int:
        return self.baseline.h

    @property
    def support(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        return self.lowest, np.full(len(self.lowest), np.inf), np.zeros(len(self.lowest), bool)

    @property
    def separable(self) -> bool:
        return True

    def blocks(self, draws: int, seed: int) -> Iterator[Block]:
        for series, chosen, values in paths.blocks(self.baseline, draws, seed):
            media = self.media[series][:, np.arange(draws)[chosen] % self.media.shape[1]]
            sales = np.maximum(values + media.swapaxes(1, 2), self.lowest[series, None, None])
            yield Block(series, chosen, sales)

    def knots(self) -> np.ndarray:
        return self._read(paths.knots_of)

    def means(self) -> np.ndarray:
        return self._read(lambda values: values.mean(-1))

    def _read(self, summary: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
        count, draws, h = self.media.shape
        parts = map(self.take, paths.in_parts(count, draws * h, True))
        drawn = (paths.collected(replace(p.baseline, sampler=p), draws, 0) for p in parts)
        return np.concatenate([summary(values.swapaxes(1, 2)) for values in drawn])

    def take(self, series: np.ndarray) -> "PlanSampler":
        return PlanSampler(self.baseline.take(series), self.media[series], self.lowest[series])
