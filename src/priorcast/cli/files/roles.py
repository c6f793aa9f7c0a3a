"""Which column is the time, the id and the target. Where that is not clear, the user is asked."""

import pandas as pd

from priorcast.cli.files.numbers import holds_numbers, is_text
from priorcast.cli.files.reading import Source, folded, listed
from priorcast.cli.files.sheet import DATE
from priorcast.data.panel import Columns
from priorcast.errors import InputError

USUAL = Columns()
TIME_NAMES = {"date", "time", "timestamp", "datetime", "t", "step", "period", "index", "column_1"}
TIME_NAMES |= {"year", "quarter", "month", "week", "day", "hour"}
ID_NAMES = ("id", "series", "series_id", "item", "item_id", "store", "store_id", "sku", "product")


def holds_dates(column: pd.Series) -> bool:
    if not is_text(column):
        return pd.api.types.infer_dtype(column) in ("datetime64", "datetime", "date", "period")
    sample = column.iloc[:: len(column) // 1000 + 1].dropna()
    return 2 * sum(bool(DATE.fullmatch(cell)) for cell in sample) > len(sample)


def time_column(source: Source, named: str | None) -> str:
    if named is not None:
        return source.find(named, "--time-col")
    names = list(source.cells.columns)
    dated = source.matching(USUAL.time) or [n for n in names if holds_dates(source.cells[n])]
    found = [name for name in dated or names if folded(name) in TIME_NAMES] or dated
    if len(found) != 1:
        raise InputError(
            f"Cannot tell which column of {source.name} holds the time: "
            f"{listed(found or names)}. Name it with --time-col."
        )
    return found[0]


def id_column(source: Source, time: str, others: list[str], has_target: bool) -> str | None:
    """The one of `others` that tells apart the rows of one time; None for a single series."""
    if usual := [name for name in source.matching(USUAL.id) if name in others]:
        return usual[0]
    if len(others) < 2 - has_target:
        return None
    cells = source.cells
    times = pd.factorize(cells[time], use_na_sentinel=False)[0]
    repeats = len(cells) - times.max() - 1
    labels = [name for name in others if cells[name].dtype.kind not in "fb"]
    named = [name for name in labels if folded(name) in ID_NAMES]
    words = [name for name in labels if not holds_numbers(cells[name])]
    if repeats < len(cells) / 4:  # too few to be a sign of several series
        found = [name for name in named if cells[name].nunique() <= max(1, len(cells) / 2)]
        return found[0] if len(found) == 1 else None

    def separates(name: str) -> bool:
        codes, levels = pd.factorize(cells[name], use_na_sentinel=False)
        left = pd.Index(codes * (times.max() + 1) + times).duplicated().sum()
        return bool(
            left <= repeats / 10 and len(levels) <= 2 * pd.Index(times).value_counts().max()
        )

    found = [n for n in named if separates(n)] or [n for n in words if separates(n)]
    found = found or [name for name in labels if separates(name)]
    if len(found) != 1:
        raise InputError(
            f"Times repeat in column {time!r} of {source.name}. Name the column that tells the "
            f"series apart with --id-col, twice if it takes two: {listed(found or others)}."
        )
    return found[0]


def target_column(source: Source, others: list[str]) -> str:
    found = [name for name in source.matching(USUAL.target) if name in others]
    found = found or [name for name in others if holds_numbers(source.cells[name])] or others
    if not found:
        raise InputError(
            f"{source.name} needs a column of times and one of values; "
            f"it has {listed(list(source.cells.columns))}."
        )
    if len(found) > 1:
        raise InputError(
            f"Cannot tell which column of {source.name} to forecast: {listed(found)}. "
            "Name it with --target-col, or pass --wide if each is a series."
        )
    return found[0]
