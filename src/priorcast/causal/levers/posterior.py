"""Draws of each series' response to one lever.

Shapes: S series, d draws, h steps, L levels of groups.
"""

from collections.abc import Hashable
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from priorcast.causal.levers.evidence import Slopes, no_slopes, read_slopes
from priorcast.causal.levers.plans import Column
from priorcast.causal.levers.pooling import ask
from priorcast.causal.levers.readings import Lever, additive_unit
from priorcast.causal.levers.response import SLOWEST_DECAY, Response
from priorcast.causal.mixture import Mixture
from priorcast.causal.network import Head
from priorcast.causal.seasons import periods_of
from priorcast.data.hierarchy import Hierarchy
from priorcast.data.panel import Panel
from priorcast.distributions.shared_draw import series_generator

SCORES = np.linspace(-3, 3, 49)  # draws are read between the quantiles at these
MOST_LATER = 4.0
AGAINST_THE_DATA = 0.05  # the chance of a stated sign, below which the answer says so


class Belief(NamedTuple):
    """About one lever, in all series."""

    name: Hashable
    levers: list[Lever]  # (S,)
    changes: np.ndarray  # (S, h) as the levers read them
    quantiles: np.ndarray  # (S, the fields of a response, SCORES)
    shared: np.ndarray  # (S,) the share of the doubt that all series have in common
    notes: dict[int, str]  # by position

    def draw(self, series: int, series_id: Hashable, draws: int, seed: int) -> Response:
        common, own = (
            series_generator(seed, key).standard_normal((len(Response._fields), draws))
            for key in ((self.name,), (self.name, str(series_id)))
        )
        scores = self.shared[series] ** 0.5 * common + (1 - self.shared[series]) ** 0.5 * own
        held, later, decay = (
            np.asarray(np.interp(drawn, SCORES, quantiles))
            for drawn, quantiles in zip(scores, self.quantiles[series], strict=True)
        )
        return Response(held, np.sinh(later).clip(-1, MOST_LATER), decay.clip(0, SLOWEST_DECAY))


def belief_about(
    column: Column, others: list[Column], panel: Panel, head: Head, sign: int, confounded: bool
) -> Belief:
    pooled, moved = panel.groups is not None, column.moved
    past, plans = _without_closed_steps(column, panel), np.hstack([column.planned, column.done])
    shared = Lever.of(np.append(past, plans))  # slopes are pooled in one unit
    levers, slopes = [], []
    for i in range(len(panel)):
        rows, history = panel.rows(i), panel.history(i)
        levers.append(
            shared if pooled or not moved[i] else Lever.of(np.append(past[rows], plans[i]))
        )
        if not (pooled or moved[i]):
            slopes.append(no_slopes())
            continue
        fixed = np.column_stack(
            [np.empty((len(history), 0)), *(_held(one.past[rows]) for one in others)]
        )
        slopes.append(
            read_slopes(history, levers[i].read(past[rows]), fixed, periods_of(panel, history))
        )
    own = Slopes(*map(np.array, zip(*slopes, strict=True)))
    codes = np.zeros((0, len(panel)), int)
    if panel.groups is not None:
        codes = Hierarchy.of(panel, panel.groups).codes
    asked = ask(own, codes, np.array([lever.in_logs for lever in levers]), confounded)
    held, *rest = map(head.answer, asked.questions)

    levels, way = ndtr(SCORES), sign or 1
    first = way * held.moved(way).quantiles(levels, positive=bool(sign))[:, ::way]
    quantiles = np.stack([first, *(one.quantiles(levels) for one in rest)], 1)
    read = zip(levers, column.planned, column.done, strict=True)
    changes = np.nan_to_num(
        [lever.read(done) - lever.read(planned) for lever, planned, done in read]
    )
    notes = {
        i: note
        for i in np.flatnonzero(moved).tolist()
        if (note := _note(column, past[panel.rows(i)], i, own, held, sign, pooled))
    }
    return Belief(column.name, levers, changes, quantiles, asked.shared.clip(0, 1), notes)


def _without_closed_steps(column: Column, panel: Panel) -> np.ndarray:
    """A price that is 0 only on steps with no sales, and never in a plan, is no price there."""
    zero = column.past <= 0
    real = np.logical_or.reduceat(zero & (np.abs(panel.values) > 0), panel.offsets[:-1])
    real |= ((column.planned <= 0) | (column.done <= 0)).any(1)
    return np.where(zero & ~real.repeat(panel.lengths), np.nan, column.past)


def _held(values: np.ndarray) -> np.ndarray:
    return values if np.isnan(values).all() else Lever.of(values).read(values)


def _note(
    column: Column,
    past: np.ndarray,
    series: int,
    own: Slopes,
    held: Mixture,
    sign: int,
    pooled: bool,
) -> str:
    name, past = repr(column.name), past[~np.isnan(past)]
    if not own.precisions[series, 0]:
        cause = "never varied" if not len(past) or np.ptp(past) == 0 else "varied too little"
        source = "the other series" if pooled and own.precisions[:, 0].any() else "the prior alone"
        return f"{name} {cause} while this series was observed, so its effect comes from {source}."
    mine = Mixture(*(part[series : series + 1] for part in held)).moved(sign or 1)
    if sign and mine.log_above(np.zeros((1, 1))) < np.log(AGAINST_THE_DATA):
        return f"The data point against the stated sign of {name}."
    done = column.done[series]
    if np.nanmax(np.abs(done - done.clip(past.min(), past.max()))) > np.ptp(past):
        return f"do takes {name} far outside its past range, {past.min():g} to {past.max():g}."
    return ""


def measure_of(lever: Lever, history: np.ndarray) -> tuple[str, float]:
    """The name of a slope in the user's units, and the factor that takes it there."""
    unit = additive_unit(history)
    if unit is None:
        return "elasticity" if lever.in_logs else "log change per unit", 1 / lever.unit
    return "change per log" if lever.in_logs else "change per unit", unit / lever.unit
