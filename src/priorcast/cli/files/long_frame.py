"""From a file's cells to the typed long frame that `forecast` takes."""

import re
from collections.abc import Collection, Hashable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from priorcast.cli.files import roles
from priorcast.cli.files.across import stacked
from priorcast.cli.files.cells import NUMBER
from priorcast.cli.files.numbers import holds_numbers, is_blank, is_text, read_numbers
from priorcast.cli.files.reading import Source
from priorcast.cli.files.times import at_one_resolution, read_times, with_one_time
from priorcast.data.hierarchy import JOINT
from priorcast.data.panel import Columns
from priorcast.errors import InputError
from priorcast.frames.rows import joined_ids

BOOLEANS = {"true": 1.0, "false": 0.0, "yes": 1.0, "no": 0.0}
CODE = re.compile(r"(?:(?i:(?:\b|_)(?:id|no|nr|number|code))|Id|ID|No|Nr|Number|Code)\.?$")
COUNTED = "count"  # the target, where a log's rows are counted


class Choices(NamedTuple):
    """What the user said about the file. Each field is the option of that name."""

    time_col: Sequence[str] | None = None
    target_col: str | None = None
    id_col: Sequence[str] | None = None
    wide: bool = False
    date_order: str | None = None
    decimal: str | None = None
    timezone: str | None = None
    freq: str | None = None
    resample: str | None = None
    how: str | None = None
    labels: Sequence[str] = ()  # the columns that --groups and --sums name


class History(NamedTuple):
    frame: pd.DataFrame
    columns: Columns
    times: pd.Series  # as the file spells them
    time_parts: list[str]  # the file's columns that make the time
    id_parts: list[str]  # and the id


def read_history(
    source: Source, choices: Choices, known: Sequence[str] = (), future: Source | None = None
) -> History:
    """A column in `known` or `future` is not taken for a target."""
    if choices.wide and (choices.id_col or choices.target_col):
        raise InputError("--wide makes each column a series, so drop --id-col and --target-col.")
    if choices.wide and choices.labels:
        raise InputError("--wide makes each column a series, so none can group them.")
    id_parts = [source.find(name, "--id-col") for name in choices.id_col or ()]
    across = None if choices.time_col else stacked(source, [*id_parts, *choices.labels])
    source, time_parts = across or (source, roles.time_columns(source, choices.time_col))
    source, time = with_one_time(source, time_parts)
    source = at_one_resolution(source, time, choices.freq)
    covariates = [n for n in source.cells.columns if n in known or (future and future.matching(n))]
    if choices.wide and not across:
        melted = _melted(source, roles.USUAL._replace(time=time), choices, covariates)
        return History(*melted, source.cells[time], time_parts, [])

    target = choices.target_col and source.find(choices.target_col, "--target-col")
    target = str(roles.USUAL.target) if across else target
    others = [name for name in source.cells.columns if name not in (time, target)]
    if not id_parts and choices.resample:
        id_parts = roles.log_id_columns(source, [n for n in others if n not in choices.labels])
    elif not id_parts:
        id_parts = roles.id_columns(source, time, others, target is not None)
    if across:  # the other labels only describe the series
        id_parts = id_parts or others[:1]
        source = replace(
            source, cells=source.cells[[*dict.fromkeys([*id_parts, *choices.labels, time, target])]]
        )
    source, series = _with_joined_ids(source, id_parts, choices.labels)
    others = [name for name in others if name not in (*id_parts, *choices.labels)]
    if not target and choices.how != "count":
        free = [name for name in others if name not in covariates] or others
        target = roles.target_column(source, free, bool(choices.resample), not id_parts)
    columns = Columns(series, time, target or COUNTED)
    frame = _typed(source, columns, choices, {target} if choices.how != "count" else set())
    return History(frame, columns, source.cells[time], time_parts, id_parts)


def future_frame(source: Source, past: History, choices: Choices) -> pd.DataFrame:
    """Covariates known ahead, under the history's names and in its types."""
    history, columns = past.frame, past.columns
    if len(past.time_parts) > 1 and all(map(source.matching, past.time_parts)):
        source, time = with_one_time(source, [source.matching(n)[0] for n in past.time_parts])
        source = replace(source, cells=source.cells.rename(columns={time: columns.time}))
    if len(past.id_parts) > 1:
        own = {source.find(name, "the history's id"): name for name in past.id_parts}
        source = replace(source, cells=source.cells.rename(columns=own))
        source, _ = _with_joined_ids(source, past.id_parts, choices.labels)
    spellings = {own: name for name in history.columns for own in source.matching(name)}
    source = replace(source, cells=source.cells.rename(columns=spellings))
    source.find(columns.time, "the history's time")
    numeric = {name for name in spellings.values() if history[name].dtype.kind in "iufb"}
    frame = _typed(source, columns, choices, numeric, past.times)
    for name in spellings.values():
        if name in (columns.id, *choices.labels) or (
            name != columns.time and history[name].dtype.kind == "O"
        ):
            levels = {str(level): level for level in history[name].dropna().unique()}
            matched = frame[name].astype(str).astype(object).map(levels).astype(object)
            frame[name] = matched.where(matched.notna(), frame[name].astype(object))
    if choices.wide and columns.id not in frame.columns:  # one future serves every column
        frame = frame.merge(history[[columns.id]].drop_duplicates(), how="cross")
    return frame


def _typed(
    source: Source,
    columns: Columns,
    choices: Choices,
    numeric: Collection[Hashable],
    past: pd.Series | None = None,
) -> pd.DataFrame:
    """Parse each column. `numeric` ones must hold numbers; in a history, others may too."""
    typed, numbers = dict(source.cells.items()), []
    for name, column in source.cells.items():
        if name == columns.time or not is_text(column):
            continue
        if name == columns.id or name in choices.labels:
            typed[name] = _ids(column)
            continue
        is_code = choices.resample and CODE.search(str(name))  # which has no mean
        may_be_numeric = name in numeric or (past is None and not is_code)
        if may_be_numeric and _holds_booleans(column):
            typed[name] = column.str.lower().map(BOOLEANS).astype(float)
        elif name in numeric or (may_be_numeric and holds_numbers(column)):
            numbers.append(name)
        else:
            typed[name] = column.mask(column == "")
    typed |= read_numbers(source, numbers, choices.decimal)
    typed[columns.time] = read_times(
        source,
        str(columns.time),
        typed.get(columns.id),
        choices.date_order,
        choices.timezone,
        past,
        choices.freq,
    )
    return pd.DataFrame(typed)


def _holds_booleans(column: pd.Series) -> bool:
    def fits(cells: pd.Series) -> bool:
        return bool((cells.str.lower().isin(list(BOOLEANS)) | is_blank(cells)).all())

    return fits(column.head(100)) and fits(column)  # the first mostly settle it


def _ids(column: pd.Series) -> pd.Series:
    """Integers only where they would be written back letter for letter, so 007 stays text."""
    if column.drop_duplicates().str.fullmatch(r"(?:0|[1-9]\d{0,14})").all() and not column.hasnans:
        return column.astype("int64[pyarrow]").astype("int64")
    return column.mask(column == "")


def _with_joined_ids(
    source: Source, names: list[str], kept: Sequence[str]
) -> tuple[Source, Hashable]:
    if len(names) < 2:
        return source, next(iter(names), roles.USUAL.id)
    cells = source.cells.drop(columns=[name for name in names if name not in kept])
    cells.insert(0, JOINT.join(names), joined_ids(source.cells[names]).array)
    return replace(source, cells=cells), JOINT.join(names)


def _holds_only_words(column: pd.Series) -> bool:
    if not is_text(column) or _holds_booleans(column):
        return False
    return not column.str.fullmatch(NUMBER.pattern).any() and not holds_numbers(column)


def _melted(
    source: Source, columns: Columns, choices: Choices, covariates: list[str]
) -> tuple[pd.DataFrame, Columns]:
    remarks = [name for name, column in source.cells.items() if _holds_only_words(column)]
    shared = list(dict.fromkeys([str(columns.time), *covariates, *remarks]))
    names = [name for name in source.cells.columns if name not in shared]
    if not names:
        raise InputError(f"{source.name} has no column of values beside {columns.time!r}.")
    wide = _typed(source, columns._replace(id=None), choices, set(names))
    frame = wide[shared].iloc[np.tile(np.arange(len(wide)), len(names))].copy()
    frame[columns.id] = pd.Index(names).repeat(len(wide))
    frame[columns.target] = wide[names].to_numpy().ravel(order="F")
    return frame, columns
