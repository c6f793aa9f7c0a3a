"""Faults of single series: by default they fail the call, and on request the rest go on."""

from collections.abc import Callable, Hashable
from typing import Literal, TypeVar

import numpy as np
import pandas as pd

from priorcast.errors import InputError
from priorcast.frames.kinds import Frame, to_pandas

OnError = Literal["raise", "skip"]
Failures = dict[Hashable, str]
Result = TypeVar("Result")


class BadSeries(InputError):
    """Names the first series that a check refused, and can list them all."""

    def __init__(self, ids: pd.Index, rows: np.ndarray, explain: Callable[[int], str]) -> None:
        others = f" {len(ids) - 1:,} more series fail this check." if len(ids) > 1 else ""
        super().__init__(explain(rows[0]) + others)
        self._ids, self._rows, self._explain = ids, rows, explain

    def failures(self) -> Failures:
        return dict(zip(self._ids, map(self._explain, self._rows), strict=True))


class EverySeriesFailed(InputError):
    def __init__(self, failures: Failures) -> None:
        super().__init__(f"Every series failed. {next(iter(failures.values()))}")
        self.failures = failures


def refuse(
    wrong: np.ndarray, ids: pd.Index, codes: np.ndarray | None, explain: Callable[[int], str]
) -> None:
    """Raise for the series with a `wrong` row, whose first one `explain` puts in words.

    `codes` gives each row's position in `ids`. Without them, each row is a series.
    """
    if wrong.any():
        rows = np.flatnonzero(wrong)
        series, firsts = np.unique(rows if codes is None else codes[rows], return_index=True)
        raise BadSeries(ids[series], rows[firsts], explain)


def with_failures(
    build: Callable[[Frame], Result],
    frame: Frame,
    id_col: Hashable,
    on_error: OnError,
    failures: Failures | None = None,
) -> tuple[Result, Failures]:
    """Build from `frame` or, with "skip", from those of its series that pass every check.

    `failures` is filled in as they are found, for a `build` that needs to know them.
    """
    if on_error not in ("raise", "skip"):
        raise InputError(f"on_error must be 'raise' or 'skip'; got {on_error!r}.")
    failures = {} if failures is None else failures
    while True:
        try:
            return build(frame), failures
        except BadSeries as error:
            if on_error == "raise":
                raise
            frame = to_pandas(frame, "The data")
            if id_col not in (*frame.columns, *frame.index.names):
                raise
            failures |= error.failures()
            if (frame := without_failed(frame, id_col, failures)) is None:
                raise EverySeriesFailed(failures) from error


def without_failed(frame: Frame | None, id_col: Hashable, failures: Failures) -> Frame | None:
    """The rows of the other series, if any. In a future, a failed one would pass for a launch."""
    if frame is None or not failures:
        return frame
    frame = to_pandas(frame, "future")
    if id_col not in (*frame.columns, *frame.index.names):
        return frame
    ids = frame[id_col] if id_col in frame.columns else frame.index.get_level_values(id_col)
    frame = frame[~np.asarray(ids.isin(list(failures)))]
    return frame if len(frame) else None
