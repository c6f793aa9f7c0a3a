"""Two plans side by side: checking that they match, and finding the levers in which they differ.

Shapes: S series, h steps.
"""

import re
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from priorcast.data.panel import Panel
from priorcast.errors import InputError, quoted
from priorcast.frames.columns import level_codes
from priorcast.frames.kinds import Frame
from priorcast.frames.panels import with_future, with_main_columns
from priorcast.frames.times import as_ticks

MOST_LEVELS = 20  # of a category, that are held fixed or moved one by one
ON = {"1", "on", "true", "y", "yes"}
OFF = {"", "0", "false", "n", "no", "none", "off"}


class Column(NamedTuple):
    """A number that both plans give: a covariate, or the flag for one level of a category."""

    covariate: Hashable
    name: Hashable
    past: np.ndarray  # (rows,)
    planned: np.ndarray  # (S, h)
    done: np.ndarray  # (S, h)

    @property
    def moved(self) -> np.ndarray:
        """(S,)"""
        return np.asarray((np.abs(self.done - self.planned) > 0).any(1))


def planned_panels(panel: Panel, h: int, plan: Frame, do: Frame) -> tuple[Panel, Panel]:
    """The panel with each plan for its future."""
    frames = {"plan": plan, "do": do}
    for label, frame in frames.items():
        with _called(label):
            frames[label] = with_main_columns(frame, panel.columns, "future", [panel.columns.time])
    _refuse_unlike(panel, frames)
    covariates = list(panel.covariates)
    for k, (name, _, categories) in enumerate(covariates):  # a plan may try a new level
        if categories is not None and name in frames["plan"]:
            given = pd.concat([frame[name].astype(object) for frame in frames.values()]).dropna()
            new = given[np.isnan(level_codes(given, categories))].astype(str).str.strip()
            new = new[(new != "") & ~new.str.casefold().duplicated()]
            covariates[k] = covariates[k]._replace(categories=(*categories, *new))
    panel, panels = replace(panel, covariates=tuple(covariates)), []
    for label, frame in frames.items():
        with _called(label):
            panels.append(with_future(panel, frame, h))
    if panels[0].launches:  # its forecast would not read its plan
        raise InputError(
            f"Series {quoted(panels[0].ids[len(panel)])} is only in the plans, and a change needs "
            "a history to act on. Drop it from both."
        )
    return panels[0], panels[1]


@contextmanager
def _called(label: str) -> Iterator[None]:
    """Errors about the future then speak of the argument that holds it here."""
    try:
        yield
    except InputError as error:
        error.args = (re.sub(r"^future\b|(?<= in )future\b", label, str(error)),)
        raise


def _refuse_unlike(panel: Panel, frames: dict[str, pd.DataFrame]) -> None:
    id_col, time_col, _ = panel.columns
    keys = {}
    for label, frame in frames.items():
        ids = frame[id_col].astype(object) if id_col in frame else panel.ids[:1].repeat(len(frame))
        keys[label] = pd.MultiIndex.from_arrays([ids, as_ticks(frame[time_col], panel)])
    for label, other in (("plan", "do"), ("do", "plan")):
        names = [name for name in frames[label] if name not in (*frames[other], *panel.columns)]
        if names:
            raise InputError(f"{label} has the column {names[0]!r}, which {other} lacks.")
        if (alone := ~keys[label].isin(keys[other])).any():
            series, time = (
                keys[label][alone.argmax()][0],
                frames[label][time_col].iloc[alone.argmax()],
            )
            what = f"{quoted(time)} for series" if series in keys[other].levels[0] else "series"
            raise InputError(
                f"The plans differ in their series or times: {label} has {what} {quoted(series)}, "
                f"which {other} lacks."
            )


def columns_of(planned: Panel, done: Panel) -> list[Column]:
    """Every covariate that the plans give. The others may lie on the way to the target."""
    columns = []
    for k, (name, known, categories) in enumerate(planned.covariates):
        if not known:
            continue
        parts = [planned.past[:, k], planned.future[..., k], done.future[..., k]]
        if categories is not None:
            columns += _flags(name, categories, parts)
            continue
        marks = np.concatenate([part[~np.isnan(part)] for part in parts])
        if len(marks) and (marks == 1).all():  # a mark or a blank
            parts = [np.nan_to_num(part) for part in parts]
        if (unlike := np.isnan(parts[1]) != np.isnan(parts[2])).any():
            series, step = np.argwhere(unlike)[0]
            raise InputError(
                f"Only one of the plans gives {name!r} for series {quoted(planned.ids[series])} at "
                f"{quoted(planned.times(series, np.array([step + 1]))[0])}. Give it in both."
            )
        columns.append(Column(name, name, *parts))
    return columns


def _flags(
    name: Hashable, categories: tuple[Hashable, ...], parts: list[np.ndarray]
) -> list[Column]:
    """One for each level but the plain one: a blank, a word for "off", or else the commonest."""
    words = [str(level).strip().casefold() for level in categories] + [""]
    codes = [np.nan_to_num(part, nan=len(categories)).astype(int) for part in parts]
    sizes = np.bincount(codes[0], minlength=len(words))
    plain = [k for k, word in enumerate(words[:-1]) if word in OFF] + [len(categories)]
    if len(plain) == 1 and sizes[-1] < 0.1 * sizes.sum():
        plain.append(
            max(range(len(categories)), key=lambda k: (words[k] not in ON, sizes[k]), default=0)
        )
    moved = codes[1] != codes[2]
    wanted = {*np.argsort(-sizes)[:MOST_LEVELS], *codes[1][moved], *codes[2][moved]} - {*plain}
    return [
        Column(name, f"{name}={categories[k]}", *(1.0 * (part == k) for part in codes))
        for k in sorted(wanted)
    ]
