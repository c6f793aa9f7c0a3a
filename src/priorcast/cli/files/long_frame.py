"""From a file's cells to the typed long frame that `forecast` takes."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from priorcast.cli.files import roles
from priorcast.cli.files.numbers import holds_numbers, is_blank, is_text, read_numbers
from priorcast.cli.files.reading import TEXT, Source
from priorcast.cli.files.times import read_times
from priorcast.data.panel import Columns
from priorcast.errors import InputError

BOOLEANS = {"true": 1.0, "false": 0.0, "yes": 1.0, "no": 0.0}
ID_JOINT = "/"


class Choices(NamedTuple):
    """What the user said about the file. Each field is the option of that name."""

    time_col: str | None = None
    target_col: str | None = None
    id_col: Sequence[str] | None = None
    wide: bool = False
    date_order: str | None = None
    decimal: str | None = None
    timezone: str | None = None
    labels: Sequence[str] = ()  # the columns that --groups and --sums name


def history_frame(
    source: Source, choices: Choices, known: Sequence[str] = (), future: Source | None = None
) -> tuple[pd.DataFrame, Columns]:
    """The frame and its main columns. A column in `known` or `future` is not taken for a target."""
    if choices.wide and (choices.id_col or choices.target_col):
        raise InputError("--wide makes each column a series, so drop --id-col and --target-col.")
    if choices.wide and choices.labels:
        raise InputError("--wide makes each column a series, so none can group them.")
    headers = pd.Series(source.cells.columns[1:], dtype=object)
    if (
        choices.time_col is None
        and not choices.labels
        and len(headers) > 2
        and roles.holds_dates(headers)
    ):
        return _melted(_transposed(source), roles.USUAL, choices, [])
    time = roles.time_column(source, choices.time_col)
    covariates = [n for n in source.cells.columns if n in known or (future and future.matching(n))]
    if choices.wide:
        return _melted(source, roles.USUAL._replace(time=time), choices, covariates)

    target = choices.target_col and source.find(choices.target_col, "--target-col")
    others = [name for name in source.cells.columns if name not in (time, target)]
    series: str | None
    if choices.id_col:
        source, series = _with_joined_ids(source, choices.id_col, choices.labels)
    else:
        series = roles.id_column(source, time, others, target is not None)
    others = [name for name in others if name != series and name in source.cells.columns]
    others = [name for name in others if name not in choices.labels]
    target = target or roles.target_column(
        source, [n for n in others if n not in covariates] or others
    )
    columns = Columns(series or roles.USUAL.id, time, target)
    return _typed(source, columns, choices, {str(target)}), columns


def future_frame(
    source: Source, past: Source, history: pd.DataFrame, columns: Columns, choices: Choices
) -> pd.DataFrame:
    """Covariates known ahead, under the history's names and in its types."""
    if choices.id_col and len(choices.id_col) > 1:
        source, _ = _with_joined_ids(source, choices.id_col, choices.labels)
    spellings = {own: name for name in history.columns for own in source.matching(name)}
    source = replace(source, cells=source.cells.rename(columns=spellings))
    source.find(columns.time, "the history's time")
    numeric = {name for name in spellings.values() if history[name].dtype.kind in "iufb"}
    frame = _typed(source, columns, choices, numeric, past)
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
    numeric: set[str],
    past: Source | None = None,
) -> pd.DataFrame:
    """Parse each column. `numeric` ones must hold numbers; in a history, others may too."""
    typed, numbers = dict(source.cells.items()), []
    for name, column in source.cells.items():
        if name == columns.time or not is_text(column):
            continue
        if name == columns.id or name in choices.labels:
            typed[name] = _ids(column)
            continue
        may_be_numeric = name in numeric or past is None
        if may_be_numeric and _holds_booleans(column):
            typed[name] = column.str.lower().map(BOOLEANS).astype(float)
        elif name in numeric or (may_be_numeric and holds_numbers(column)):
            numbers.append(name)
        else:
            typed[name] = column.mask(column == "")
    typed |= read_numbers(source, numbers, choices.decimal)
    typed[columns.time] = read_times(
        source, str(columns.time), typed.get(columns.id), choices.date_order, choices.timezone, past
    )
    return pd.DataFrame(typed)


def _holds_booleans(column: pd.Series) -> bool:
    return bool((column.str.lower().isin(list(BOOLEANS)) | is_blank(column)).all())


def _ids(column: pd.Series) -> pd.Series:
    """Integers only where they would be written back letter for letter, so 007 stays text."""
    if column.str.fullmatch(r"(?:0|[1-9]\d{0,14})").all() and not column.hasnans:
        return column.astype("int64[pyarrow]").astype("int64")
    return column.mask(column == "")


def _with_joined_ids(
    source: Source, named: Sequence[str], kept: Sequence[str]
) -> tuple[Source, str]:
    names = [source.find(name, "--id-col") for name in named]
    if len(names) == 1:
        return source, names[0]
    first, *rest = (source.cells[name].astype(TEXT) for name in names)
    cells = source.cells.drop(columns=[name for name in names if name not in kept])
    cells.insert(0, ID_JOINT.join(names), first.str.cat(rest, sep=ID_JOINT))
    return replace(source, cells=cells), ID_JOINT.join(names)


def _transposed(source: Source) -> Source:
    """Cells with a row a series and dates across the top, turned to a column a series."""
    ids = source.cells.iloc[:, 0].astype(str)
    if ids.duplicated().any():
        line = ids.duplicated().idxmax()
        raise InputError(f"{source.name}, line {line}: series {ids[line]!r} has a second row.")
    cells = source.cells.iloc[:, 1:].set_axis(list(ids)).T.rename_axis(roles.USUAL.time)
    cells = cells.reset_index().set_axis(range(2, len(cells) + 2))
    return replace(source, name=f"{source.name} (transposed)", cells=cells)


def _melted(
    source: Source, columns: Columns, choices: Choices, covariates: list[str]
) -> tuple[pd.DataFrame, Columns]:
    shared = list(dict.fromkeys([str(columns.time), *covariates]))
    names = [name for name in source.cells.columns if name not in shared]
    if not names:
        raise InputError(f"{source.name} has no column of values beside {columns.time!r}.")
    wide = _typed(source, columns._replace(id=None), choices, set(names))
    frame = wide[shared].iloc[np.tile(np.arange(len(wide)), len(names))].copy()
    frame[columns.id] = pd.Index(names).repeat(len(wide))
    frame[columns.target] = wide[names].to_numpy().ravel(order="F")
    return frame, columns
