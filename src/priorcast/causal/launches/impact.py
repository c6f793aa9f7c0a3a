"""`impact`: what a launch did; and `detectable_effect`: how large it must be to show."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import bdtrc

from priorcast import limits
from priorcast.causal.launches import windows
from priorcast.causal.launches.counterfactual import (
    Counterfactual,
    counterfactuals,
    spread_factor,
)
from priorcast.causal.launches.result import Impact, is_alarm
from priorcast.causal.launches.synthetic_control import synthetic_control
from priorcast.causal.launches.windows import Window
from priorcast.causal.seasons import periods_of
from priorcast.data.panel import Columns, Panel
from priorcast.errors import InputError, quoted
from priorcast.frames.absent import Absent
from priorcast.frames.kinds import Frame, FrameKind, kind_of
from priorcast.frames.panels import DataOptions
from priorcast.results.effect import checked_draws, warn_of
from priorcast.results.forecast import settled_seed

FAILED_CHECK = 0.05  # so many false alarms would come by chance no more often than this


def impact(
    df: Frame,
    start: Any,
    treated: Any = None,
    freq: Any = None,
    *,
    end: Any = None,
    known: Sequence[Hashable] = (),
    draws: int | None = None,
    seed: int | None = 0,
    holidays: str | None = None,
    season_length: Any = None,
    absent: Absent = None,
    id_col: Hashable = "unique_id",
    time_col: Hashable = "ds",
    target_col: Hashable = "y",
) -> Impact:
    """What happened to the `treated` series from `start` on, less what would have happened.

    Args:
        df: A long frame of id, time and target, from before the start to after it.
        start: The first time that the launch could have touched.
        treated: The ids of the series that got it. All others are controls, and must not have
            felt it. One series alone needs none.
        end: The last time to count. By default, the last in the data.
        known: Covariates that the launch cannot have changed, such as the weather. All others
            are left out, since they may carry its effect.
        draws, seed: The paths behind the answer. By default 2,000, or fewer for a large panel.

    The other arguments are those of `forecast`.
    """
    data = DataOptions(
        Columns(id_col, time_col, target_col),
        freq,
        holidays,
        season_length,
        None,
        "raise",
        absent=absent,
    )
    panel = data.panel(df, known)
    ticks, series = windows.row_ticks(panel), windows.treated_positions(panel, treated)
    launches = [windows.launch_window(panel, ticks, i, start, end) for i in series]
    found = _impact(panel, ticks, launches, holidays, draws, seed, kind_of(df, data.columns))
    warn_of(found.notes)
    return found


def detectable_effect(
    df: Frame,
    h: int,
    treated: Any = None,
    freq: Any = None,
    *,
    level: float = 80,
    power: float = 0.8,
    **options: Any,
) -> Frame:
    """Before a launch: the smallest lift over `h` steps that `impact` could tell from none.

    It rehearses the analysis on the last `h` steps of `df`. The `level` interval of a lift of
    this size would lie above zero with the chance `power`. `options` are those of `impact`.
    """
    columns = Columns(
        *(options.get(f"{role}_col", name) for role, name in Columns()._asdict().items())
    )
    data = DataOptions(columns, freq, None, None, None, "raise", absent=options.get("absent"))
    panel, h = data.panel(df), limits.checked_horizon(h)
    series = windows.treated_positions(panel, treated)
    shortest = series[panel.lengths[series].argmin()]
    if panel.lengths[shortest] < h + windows.FEWEST_BEFORE:
        raise InputError(
            f"Series {quoted(panel.ids[shortest])} has {panel.lengths[shortest]} steps, too few to "
            f"rehearse a launch of h={h} steps."
        )
    first = series[panel.ticks(np.zeros(1, int))[series, 0].argmin()]
    start, end = panel.times(first, np.array([1 - h, 0]))
    return impact(df, start, treated, freq, end=end, **options).detectable(level, power)


def _impact(
    panel: Panel,
    ticks: np.ndarray,
    launches: list[Window],
    holidays: str | None,
    draws: int | None,
    seed: int | None,
    kind: FrameKind,
) -> Impact:
    series, visible, steps = np.array([launch[:3] for launch in launches]).T
    untreated, h = np.setdiff1d(np.arange(len(panel)), series), int(steps.max())
    draws, seed = checked_draws(draws, len(series) * h * (1 + windows.PLACEBOS)), settled_seed(seed)
    baseline, actual = np.zeros((len(series), draws, h)), np.full((len(series), 1, h), np.nan)
    read, notes, weights, placebos = _with_known_only(panel), {}, {}, []
    for k, (launch, name) in enumerate(zip(launches, panel.ids[series], strict=True)):
        history = panel.history(launch.series)
        used, table = windows.controls_of(panel, ticks, launch, untreated)
        each = [launch, *windows.placebos_before(launch, history)]
        periods = periods_of(panel, history[: launch.visible])
        controls = [
            synthetic_control(history[: one.visible], table[: one.visible + one.steps], periods)
            for one in each
        ]
        real, *made_up = counterfactuals(read, each, controls, holidays, draws, seed)
        real = real.widened(spread_factor(made_up))
        baseline[k, :, : launch.steps], actual[k, 0, : launch.steps] = real.paths, real.actual
        weights[name] = pd.Series(controls[0].weights, panel.ids[used])
        placebos.append(tuple(made_up))
        if note := _note(made_up, len(untreated) - len(used)):
            notes[name] = note
    past, changed = panel.cut(series, visible, h)[0], np.broadcast_to(actual, baseline.shape)
    past = replace(past, labels=panel.take(series).labels, unfit_labels=panel.unfit_labels)
    return Impact(past, baseline, changed, kind, notes, tuple(placebos), weights)


def _with_known_only(panel: Panel) -> Panel:
    known = [k for k, covariate in enumerate(panel.covariates) if covariate.known]
    covariates = tuple(panel.covariates[k] for k in known)
    return replace(
        panel, covariates=covariates, past=panel.past[:, known], future=panel.future[..., known]
    )


def _note(placebos: list[Counterfactual], left_out: int) -> str:
    notes, alarms = [], sum(is_alarm(one, 80) for one in placebos)
    if not placebos:
        notes.append("The past is too short for a placebo check.")
    elif alarms and bdtrc(alarms - 1, len(placebos), 0.2) < FAILED_CHECK:
        notes.append(
            f"The placebo check failed: {alarms} of {len(placebos)} made-up launches showed an "
            "effect. The interval is widened, and may still be too narrow."
        )
    if left_out:
        notes.append(f"{left_out:,} of the controls had too many gaps, and were left out.")
    return " ".join(notes)
