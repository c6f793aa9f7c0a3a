"""`intervene`: the effect of following one plan and not another.

Shapes: S series, d draws, h steps.
"""

import warnings
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.random import Generator

from priorcast.backends import resolve_model
from priorcast.causal.assumptions import checked_signs, may_be_confounded
from priorcast.causal.levers.plans import columns_of, planned_panels
from priorcast.causal.levers.posterior import belief_about, measure_of
from priorcast.causal.levers.readings import additive_unit
from priorcast.causal.network import ARCHITECTURE
from priorcast.data.holiday_calendar import with_holidays
from priorcast.data.panel import Columns, Panel
from priorcast.distributions.shared_draw import series_generator
from priorcast.frames.absent import Absent
from priorcast.frames.failures import Failures, OnError, with_failures, without_failed
from priorcast.frames.groups import Groups, checked_groups
from priorcast.frames.kinds import Frame, in_callers_kind, kind_of
from priorcast.frames.panels import DataOptions
from priorcast.frames.result_frames import result_frame
from priorcast.limits import checked_horizon
from priorcast.related.model import with_groups
from priorcast.results.effect import Effect, checked_draws, warn_of
from priorcast.results.forecast import DECILES, checked_shares, settled_seed
from priorcast.results.model import Model
from priorcast.runtime.progress import progress_bar
from priorcast.weights import Weights

LARGEST_LOG_EFFECT = 3.0  # twentyfold; the tails of a wide belief would decide every mean


@dataclass(frozen=True, repr=False, eq=False)
class Intervention(Effect):
    """`baseline` follows the plan, and `changed` follows `do`."""

    # By series id, lever and measure: draws (2, d) of the first step's slope and the lasting one.
    slopes: Mapping[tuple[Hashable, Hashable, str], np.ndarray] = field(default_factory=dict)
    failures: Failures = field(default_factory=dict)  # the series left out, by id, and why

    @in_callers_kind
    def elasticities(
        self, levels: Iterable[float] = DECILES, lasting: bool = False
    ) -> pd.DataFrame:
        """The mean and quantiles of each series' slope on each lever that `do` changes for it.

        It is an elasticity where both are positive; the column "measure" says. By default it is
        the first step's. A `lasting` one includes carry-over, less the purchases pulled forward.
        """
        shares = checked_shares("Quantile levels", levels, 1)
        keys = np.array(list(self.slopes), object).reshape(-1, 3).T
        draws = np.reshape(
            [one[int(lasting)] for one in self.slopes.values()], (-1, self.baseline.shape[1])
        )
        columns: list[tuple[Hashable, Any]] = [
            (self.panel.columns.id, self.ids[self.ids.get_indexer(keys[0])]),
            *zip(("lever", "measure", "mean"), (keys[1], keys[2], draws.mean(1)), strict=True),
            *zip(map(str, shares.tolist()), np.quantile(draws, shares, axis=1), strict=True),
        ]
        return result_frame(columns)


def intervene(
    df: Frame,
    h: int,
    plan: Frame,
    do: Frame,
    model: str | Model = "auto",
    freq: Any = None,
    *,
    signs: Mapping[Hashable, int] | None = None,
    confounding: str = "possible",
    groups: Groups = None,
    draws: int | None = None,
    seed: int | None = 0,
    weights: str | Path | None = None,
    holidays: str | None = None,
    season_length: Any = None,
    bounds: tuple[float | None, float | None] | None = None,
    absent: Absent = None,
    id_col: Hashable = "unique_id",
    time_col: Hashable = "ds",
    target_col: Hashable = "y",
    on_error: OnError = "raise",
    progress: bool = True,
) -> Intervention:
    """What setting the levers as in `do`, and not as in `plan`, does over the next `h` steps.

    Args:
        df: A long frame of id, time, target and the covariates' past.
        plan: The next `h` values of the covariates if nothing changes, like `forecast`'s `future`.
        do: The same with the change. The columns in which it differs are the levers, and the
            others are held fixed.
        model: What forecasts the series under `plan`.
        signs: For a lever whose direction is known, 1 or -1: `{"price": -1}`.
        confounding: "possible", or "none" if the levers were set by lot, or from nothing but the
            calendar and the plan's other columns.
        groups: As in `forecast`. The series of a group then pool their evidence.
        draws, seed: The paired paths. By default 2,000, or fewer for a large panel.
        weights: A file made by `priorcast train --backend causal`.

    The other arguments are those of `forecast`.
    """
    columns, h = Columns(id_col, time_col, target_col), checked_horizon(h)
    data = DataOptions(
        columns, freq, holidays, season_length, bounds, on_error, checked_groups(groups), absent
    )
    confounded, forecaster = may_be_confounded(confounding), resolve_model(model)
    head = Weights(ARCHITECTURE, weights, "cpu").network.lever
    failures: Failures = {}

    def build(frame: Frame) -> list[Panel]:
        plans = (without_failed(one, id_col, failures) for one in (plan, do))
        return [
            with_holidays(one, holidays) for one in planned_panels(data.panel(frame), h, *plans)
        ]

    (panel, done), _ = with_failures(build, df, id_col, on_error, failures)
    given = columns_of(panel, done)
    signs = checked_signs(signs, list(dict.fromkeys(one.covariate for one in given)))
    draws, seed = checked_draws(draws, len(panel) * h), settled_seed(seed)

    with progress_bar(len(panel), "Forecasting", progress) as bar:
        forecaster = forecaster if groups is None else with_groups(forecaster)
        baseline = forecaster.predict(panel, h, bar.update).paths(draws, seed)
    beliefs = [
        belief_about(
            lever,
            [one for one in given if one is not lever],
            panel,
            head,
            signs.get(lever.covariate, 0),
            confounded,
        )
        for lever in given
        if lever.moved.any()
    ]
    changed, slopes, notes = baseline.copy(), {}, {}
    for i, (name, lower, upper, whole) in enumerate(zip(panel.ids, *panel.support(), strict=True)):
        logs, own = np.zeros((draws, h)), [one for one in beliefs if one.changes[i].any()]
        for belief in own:
            response = belief.draw(i, name, draws, seed)
            logs += response.to(belief.changes[i])
            measure, factor = measure_of(belief.levers[i], panel.history(i))
            slopes[name, belief.name, measure] = factor * np.array(
                [response.immediate, response.lasting]
            )
        if own:
            rng, unit = (
                series_generator(seed, (str(name), "paired")),
                additive_unit(panel.history(i)),
            )
            changed[i] = _moved(baseline[i], logs, unit, whole, rng).clip(lower, upper)
        if note := " ".join(one.notes[i] for one in own if i in one.notes):
            notes[name] = note
    if not beliefs:
        warnings.warn("plan and do are the same, so there is no effect.", stacklevel=2)
    warn_of(notes)
    return Intervention(panel, baseline, changed, kind_of(df, columns), notes, slopes, failures)


def _moved(
    paths: np.ndarray, logs: np.ndarray, unit: float | None, whole: bool, rng: Generator
) -> np.ndarray:
    """The `paths` (d, h) under an effect of these `logs`, on the same noise."""
    if unit is not None:
        return np.asarray(paths + unit * logs)
    ratios = np.exp(logs.clip(-LARGEST_LOG_EFFECT, LARGEST_LOG_EFFECT))
    if not whole or paths.min() < 0 or paths.max() > 1e15:
        return np.asarray(paths * ratios)
    # Counts stay whole: a loss thins them, and a gain adds sales at the rate that a path suggests.
    means = paths.mean(0)
    rates = paths + (means - paths) * (means / (paths.var(0) + 1e-9)).clip(max=1)
    kept = rng.binomial(paths.astype(np.int64), ratios.clip(max=1))
    return np.asarray(kept + rng.poisson(rates * (ratios - 1).clip(0)), float)
