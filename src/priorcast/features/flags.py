"""Covariates as people keep them: a mark or a blank, a mistyped value, an event seen once."""

import numpy as np

from priorcast.data.holiday_calendar import COLUMN
from priorcast.data.panel import Covariate
from priorcast.features.anomalies import without_mistyped
from priorcast.features.events import Event
from priorcast.runtime.compiled import compiled

RARE_SHARE = 0.06  # of the history
FEW_TIMES, MOST_SHARE = 3, 0.25  # an event that is seen so few times is rare too
LONGEST_EVENT = 8  # in reaches of the baseline, which must bridge it
MOST_LEVELS = 60
BLANK = "(blank)"


def tidied(
    covariates: tuple[Covariate, ...], table: np.ndarray, observed: np.ndarray
) -> tuple[Covariate, ...]:
    """In `table`, read blanks beside marks as "no", and blank typos. `observed` marks y."""
    length, tidy = len(observed), list(covariates)
    for k, (_, known, categories) in enumerate(covariates):
        column = table[: len(table) if known else length, k]
        blank = np.isnan(column)
        if blanks := np.count_nonzero(blank[:length] & observed) / np.count_nonzero(observed):
            marks = column[:length][~blank[:length]]
            one_mark = len(marks) > 0 and marks.min() == marks.max()
            if categories is not None and (one_mark or 0.5 <= blanks < 1):
                column[blank] = len(categories)
                tidy[k] = tidy[k]._replace(categories=(*categories, BLANK))
            elif one_mark and marks[0] != 0 and (marks[0] == 1 or blanks >= 0.5):
                column[blank] = 0
        if categories is None:
            column[:length] = without_mistyped(np.ascontiguousarray(column[:length]))
    return tuple(tidy)


def rare_events(
    covariates: tuple[Covariate, ...], table: np.ndarray, length: int, reach: float
) -> tuple[dict[int, list[Event]], list[int]]:
    """The events of each known covariate that is seldom on, and the places of the other known."""
    events, others = {}, []
    for k, (name, known, categories) in enumerate(covariates):
        if not known or name == COLUMN:
            continue
        column, found = np.ascontiguousarray(table[:, k]), []
        if categories is None:
            usual = _majority(column[:length])
            if not np.isnan(usual):
                steps = np.flatnonzero(np.abs(column - usual) > 0)
                if _is_rare(steps, length, reach):
                    amounts = column[steps] - usual
                    seen = amounts[steps < length]
                    amounts /= seen[np.abs(seen).argmax()]
                    found.append(Event(steps, 0.0, amounts.clip(-3, 3)))
        else:
            levels = np.unique(column[:length][~np.isnan(column[:length])])
            each = [np.flatnonzero(column == level) for level in levels[: MOST_LEVELS + 1]]
            found = [Event(steps, 0.0) for steps in each if _is_rare(steps, length, reach)]
            on = sum(event.steps.searchsorted(length) for event in found)
            found = found if on <= MOST_SHARE * length and len(levels) <= MOST_LEVELS else []
            found.sort(key=lambda event: event.steps[0])  # codes may depend on other series
        if found:
            events[k] = found
        if not found or (categories is not None and len(levels) > len(found) + 1):
            others.append(k)
    return events, others


@compiled
def _is_rare(steps: np.ndarray, length: int, reach: float) -> bool:
    on = times = 0
    for k in range(len(steps)):
        if steps[k] < length:
            on, times = on + 1, times + (k == 0 or steps[k] > steps[k - 1] + 1)
    most = MOST_SHARE if times <= FEW_TIMES else RARE_SHARE
    return 0 < on <= min(most * length, times * LONGEST_EVENT * reach)


@compiled
def _majority(values: np.ndarray) -> float:
    """The value that most steps have, by Boyer and Moore's vote; NaN if none stands out."""
    candidate, votes = np.nan, 0
    for value in values:
        if not np.isnan(value):
            candidate = candidate if votes else value
            votes += 1 if value == candidate else -1
    return candidate if votes >= len(values) / 4 else np.nan
