"""Whole tables: a series with covariates, or an ordinary regression problem."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from priorcast.data.cycles import DAY, seasonal_features
from priorcast.features.smoothing import cycle_trend
from priorcast.prior import covariates, effects
from priorcast.prior.chance import happens, shocks, stationary_process
from priorcast.prior.covariates import Span, draw_holidays, log_uniform, standard
from priorcast.prior.economy import simulate_economy
from priorcast.prior.markets import draw_market
from priorcast.prior.observation import close_on_days_off
from priorcast.prior.settings import PriorSettings, TableSettings, tempo_at
from priorcast.prior.simulator import is_economy, observe, observe_economy

MOST_RELEVANT = 8
LATE_ROWS = 16


class DrawnTable(NamedTuple):
    target: np.ndarray  # (rows,)
    columns: np.ndarray  # (rows, covariates)
    categorical: np.ndarray  # (covariates,)
    known: np.ndarray  # (covariates,)


def draw_column_count(rng: Generator) -> int:
    kind = rng.random()
    if kind < 0.1:
        return 0
    return int(log_uniform(rng, 1, 8) if kind < 0.75 else log_uniform(rng, 8, 40))


def draw_timed_table(
    rng: Generator, span: Span, count: int, prior: PriorSettings, settings: TableSettings
) -> DrawnTable:
    """A series from the series prior, moved by some of `count` covariates before its link."""
    if rng.random() < settings.linear_seasonal:
        return _draw_linear_seasonal(rng, span, count)
    flags = min(count, 2) if span.has_weeks and happens(rng, settings.calendar_flags) else 0
    if flags:
        flags = 1 if rng.random() < 0.6 else flags
        span, count = span._replace(holidays=draw_holidays(rng, span)), count - flags
    if count and span.steps_a_day >= 8 and happens(rng, settings.markets):
        target, columns = draw_market(rng, span, count, prior)
        table = DrawnTable(target, columns, np.zeros(count, bool), np.ones(count, bool))
    else:
        table = _draw_moved_series(rng, span, count, prior, settings)
    return _with_calendar_flags(rng, table, span, flags, prior) if flags else table


def _with_calendar_flags(
    rng: Generator, table: DrawnTable, span: Span, count: int, prior: PriorSettings
) -> DrawnTable:
    """Add a column for holidays, for working days or for both. Some shops shut on days off."""
    working = 1 - np.maximum(span.holidays, (span.days + 1) % 7 < 2)
    flags = [span.holidays, working] if rng.random() < 0.75 else [working, span.holidays]
    if happens(rng, 4 * prior.closed_days):
        closed = np.maximum(span.holidays, (span.days % 7 == 0) * (rng.random() < 0.7))
        close_on_days_off(table.target, closed)
        flags[0] = 1 - closed
    return DrawnTable(
        table.target,
        np.column_stack([table.columns, *flags[:count]]),
        np.append(table.categorical, [False] * count),
        np.append(table.known, [True] * count),
    )


def _draw_moved_series(
    rng: Generator, span: Span, count: int, prior: PriorSettings, settings: TableSettings
) -> DrawnTable:
    economy = is_economy(rng, span.tempo, prior)
    step_seconds, periods = span.cadence.step_seconds, np.array(span.cadence.periods)
    latent = (
        simulate_economy(rng, span.history, span.horizon, step_seconds, periods, prior)
        if economy
        else span.latent(rng, prior)
    )
    makers, shares = list(covariates.KINDS), list(covariates.KINDS.values())
    kinds = [makers[k] for k in rng.choice(len(makers), count, p=shares)]
    relevant = _relevant_count(rng, count)
    if rng.random() < 0.3:  # the commonest useless columns are plain noise
        kinds[relevant:] = [covariates.spend] * (count - relevant)
    if economy:
        chance = settings.indicators
        kinds = [covariates.indicator if happens(rng, chance) else kind for kind in kinds]
    columns = np.zeros((span.length, count))
    for k, kind in enumerate(kinds):
        columns[:, k] = kind(rng, span)
    categorical = np.array([kind is covariates.category for kind in kinds], bool)
    smooth = [k for k, kind in enumerate(kinds) if kind in (covariates.weather, covariates.load)]
    _correlate(rng, columns, smooth, settings)
    known = rng.random(count) >= settings.past_only

    if relevant:
        parts = []
        for k in range(relevant):
            cause = columns[:, k]
            if kinds[k] is covariates.weather and happens(rng, settings.inertia):
                cause = effects.felt(rng, cause, span.steps_a_day)
            elif k in smooth and happens(rng, settings.passing):
                cause = effects.novelty(rng, cause, span.steps_a_day)
            part = (
                effects.level_effects(rng, cause)
                if categorical[k]
                else effects.response(rng, cause, settings)
            )
            parts.append(effects.over_time(rng, part, not known[k], span.tempo.memory, settings))
        latent = _add_effect(rng, latent, parts, span, settings)
    for k in smooth:
        if rng.random() < 0.3:  # a forecast of the driver, not the driver itself
            error = stationary_process(rng, span.length, log_uniform(rng, 0.5, 20.0), False)
            columns[:, k] += columns[:, k].std() * log_uniform(rng, 0.03, 0.3) * error
    if economy:
        observe_economy(rng, latent, span.history, prior)
    else:
        observe(rng, latent, span.history, span.tempo, prior, span.steps_a_day, span.start)
    _lose_values(rng, columns, settings)
    return DrawnTable(latent, columns, categorical, known)


def _draw_linear_seasonal(rng: Generator, span: Span, count: int) -> DrawnTable:
    """A line, a sine wave for each cycle and straight effects, under normal noise."""
    steps = np.arange(span.length)
    features = seasonal_features(
        steps, span.cadence.periods, span.history * log_uniform(rng, 0.05, 3)
    )
    columns = rng.normal(size=(span.length, count))
    features = np.hstack([features, columns[:, : _relevant_count(rng, count)]])
    target = features @ rng.normal(size=features.shape[1])
    target += log_uniform(rng, 0.08, 2.0) * rng.normal(size=span.length)
    return DrawnTable(target, columns, np.zeros(count, bool), np.ones(count, bool))


def _add_effect(
    rng: Generator, latent: np.ndarray, parts: list[np.ndarray], span: Span, settings: TableSettings
) -> np.ndarray:
    """Size the effect against what the series' own past leaves unexplained."""
    periods = span.cadence.periods
    period = span.steps_a_day if span.steps_a_day >= 2 else min(periods, default=2.0)
    lag = round(period) if period <= span.history / 3 else 2

    def surprise(values: np.ndarray) -> float:
        return float((values[lag : span.history] - values[: span.history - lag]).std())

    effect = effects.combine(rng, parts, settings)
    size = surprise(latent) * log_uniform(rng, 0.35, 5.0) / max(surprise(effect), 0.4)
    if rng.random() < settings.multiplicative:  # the cycle and the noise scale with the effect
        swing = latent - cycle_trend(latent, float(max(lag, 8)))
        driver = effect if rng.random() < 0.6 else parts[0]
        latent = latent + swing * np.expm1((rng.uniform(0.05, 0.45) * driver).clip(-2, 1.2))
    return np.asarray(latent + size * effect)


def draw_ordinary_table(
    rng: Generator,
    context: int,
    queries: int,
    count: int,
    prior: PriorSettings,
    settings: TableSettings,
) -> DrawnTable:
    """Independent rows: a function of some of `count` columns, plus noise, through a link."""
    rows = context + queries
    columns = np.stack([covariates.measurement(rng, rows) for _ in range(count)], -1)
    _correlate(rng, columns, list(range(count)), settings)
    noise = log_uniform(rng, 0.03, 3.0)
    relevant = _relevant_count(rng, count)
    if rng.random() < settings.linear_gaussian:
        relevant = count if rng.random() < 0.7 else relevant
        target = columns[:, :relevant] @ rng.normal(size=relevant) + noise * rng.normal(size=rows)
        target += rng.normal() * 3
    else:
        parts = [effects.response(rng, columns[:, k], settings) for k in range(max(relevant, 1))]
        target = effects.combine(rng, parts, settings)
        log_scale = rng.uniform(0, 0.6) * (rng.random() < settings.multiplicative)
        target = target / noise + np.exp(log_scale * parts[0].clip(-3, 3)) * shocks(rng, rows)
        timeless = prior._replace(dormancy=0.0, held_readings=0.0, running_total=0.0)
        observe(rng, target, context, tempo_at(DAY), timeless, 1.0, 0)
        _lose_values(rng, columns, settings)
    return DrawnTable(target, columns, np.zeros(count, bool), np.ones(count, bool))


def _relevant_count(rng: Generator, count: int) -> int:
    if rng.random() < 0.06:
        return 0
    most = count if rng.random() < 0.15 else min(count, MOST_RELEVANT)
    return min(count, int(rng.uniform(1, most + 2)))


def _correlate(
    rng: Generator, columns: np.ndarray, among: list[int], settings: TableSettings
) -> None:
    for position, k in enumerate(among[1:], start=1):
        if rng.random() < settings.correlated:
            other = standard(columns[:, among[rng.integers(position)]])
            columns[:, k] = other + log_uniform(rng, 0.15, 2.0) * standard(columns[:, k])


def _lose_values(rng: Generator, columns: np.ndarray, settings: TableSettings) -> None:
    for k in np.flatnonzero(rng.random(columns.shape[1]) < settings.missing):
        # Some columns are whole until their last rows, like a plan that is not yet complete.
        rows = columns if rng.random() < 0.6 else columns[-LATE_ROWS:]
        rows[rng.random(len(rows)) < log_uniform(rng, 0.03, 0.6), k] = np.nan
