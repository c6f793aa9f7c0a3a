"""Which columns are the time, the id and the target. Where that is unclear, the user is asked."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from priorcast.cli.files.cells import is_part_of_year, listed
from priorcast.cli.files.numbers import holds_numbers, is_text
from priorcast.cli.files.reading import TEXT, Source, folded
from priorcast.data.panel import Columns
from priorcast.errors import InputError
from priorcast.frames.dates import is_date
from priorcast.frames.time_parts import CLOCK, YEAR, part_named

USUAL = Columns()
TIME_NAMES = {"date", "time", "timestamp", "datetime", "t", "step", "period", "index", "column_1"}
TIME_NAMES |= {"time_period", "ref_date", "datum", "fecha", "data", "yearweek", "yearmonth"}
TIME_NAMES |= {"year_week", "year_month", "yyyyww", "yyyymm", "yw"}
ID_NAMES = {"id", "series", "item", "store", "sku", "product", "shop", "article"}
ID_NAMES |= {
    f"{name}{joint}{kind}"
    for name in ID_NAMES
    for joint in ("_", "")
    for kind in ("id", "code", "name")
}
ID_NAMES |= {"stockcode", "stock_code", "barcode", "ean", "artikel"}
VALUE_NAMES = {"value", "obs_value", "wert", "valeur"}
QUANTITY_NAMES = {"quantity", "qty", "units", "menge", "anzahl", "count"}
OR_A_LOG = "If the rows are a log of events, add them up with --resample."
PARTS_OF_A_YEAR = ("quarter", "month", "week", "day")
CALENDAR_PARTS = ("year", *PARTS_OF_A_YEAR)


def _sample(column: pd.Series) -> pd.Series:
    return column.iloc[:: len(column) // 1000 + 1].dropna()


def holds_dates(column: pd.Series) -> bool:
    if not is_text(column):
        return pd.api.types.infer_dtype(column) in ("datetime64", "datetime", "date", "period")
    sample = _sample(column)
    return 2 * sum(map(is_date, sample)) > len(sample)


def time_columns(source: Source, named: Sequence[str] | None) -> list[str]:
    """One, or several that make the time together."""
    if named:
        return [source.find(name, "--time-col") for name in named]
    cells, names = source.cells, list(source.cells.columns)
    if usual := source.matching(USUAL.time):
        return usual[:1] + time_of_day(cells, usual[0])
    dated = [name for name in names if holds_dates(cells[name])]
    # A date that never changes is that of the export, or that of a single day's hours.
    fixed = [
        name for name in dated if len(cells) > 1 and (cells[name] == cells[name].iloc[0]).all()
    ]
    if dated == fixed and (parts := _year_and_parts(cells)):
        return parts + (time_of_day(cells, parts[0]) if part_named(parts[-1]) == "day" else [])
    timely = [name for name in names if _names_a_time(cells[name])]
    pool = [name for name in dated if name not in fixed] or timely or dated
    found = [name for name in pool if name in timely] or pool
    if len(found) > 1:
        found = [name for name in found if part_named(name) is None] or found
    if len(found) != 1:
        raise InputError(
            f"Cannot tell which column of {source.name} holds the time: "
            f"{listed(found or names)}. Name it with --time-col, twice if it takes two."
        )
    return found + time_of_day(cells, found[0])


def _names_a_time(column: pd.Series) -> bool:
    """Unless it holds only times of day."""
    if is_text(column) and _sample(column).str.fullmatch(r"\d\d?:.*").all():
        return False
    return folded(column.name) in TIME_NAMES or part_named(column.name) is not None


def _part_in(column: pd.Series) -> str | None:
    """By its name or, where it has none, by what it holds."""
    if not str(column.name).startswith("column "):
        return part_named(column.name)
    cells = _sample(column).astype(TEXT)
    if cells.str.fullmatch(f"(?:{YEAR})?").all():
        return "year"
    return "month" if all(map(is_part_of_year, cells)) else None


def _year_and_parts(cells: pd.DataFrame) -> list[str]:
    parts = {_part_in(cells[name]): name for name in reversed(cells.columns)}
    if "year" not in parts:
        return []
    years = _sample(cells[parts["year"]]).astype(TEXT)
    within = [parts[part] for part in PARTS_OF_A_YEAR if part in parts]
    # Weekdays' names, and months that already have their year, are no such parts.
    within = [n for n in within if not _sample(cells[n]).astype(TEXT).str.contains(YEAR).any()]
    within = [n for n in within if part_named(n) != "day" or holds_numbers(cells[n])]
    is_year = years.str.fullmatch(rf"(?:{YEAR}(?:\.0)?)?").all()
    return [parts["year"], *within] if within and is_year else []


def time_of_day(cells: pd.DataFrame, date: str) -> list[str]:
    """The columns that tell apart the rows of one date by their hour."""
    dates = _sample(cells[date]).astype(TEXT)
    has_clock = dates.str.contains(r"\d:\d") & ~dates.str.endswith("00:00:00")
    if has_clock.any() or not dates.str.contains(r"\d{4}|\d\D\d").all() or cells[date].is_unique:
        return []
    texts = {name: _sample(column).astype(TEXT).str.lower() for name, column in cells.items()}
    texts.pop(date)
    parts = {part_named(name): name for name in reversed(texts)}
    hour = parts.get("hour")
    if hour and texts[hour].str.fullmatch(rf"(?:\S+ )?{CLOCK}|\d{{3,4}}|0\.\d+").all():
        whole = texts[hour].str.fullmatch(r"\d\d?").all()
        return [hour, *(parts[part] for part in ("minute", "second") if whole and part in parts)]
    clocks = [name for name, text in texts.items() if text.str.fullmatch(r"\d\d?:\d\d.*").all()]
    # A shop's opening time is the same each day, but then its own rows do not repeat a date.
    others = [name for name in texts if name not in clocks and not holds_numbers(cells[name])]
    return clocks[:1] if clocks and cells.duplicated([date, *others]).any() else []


def id_columns(source: Source, time: str, others: list[str], has_target: bool) -> list[str]:
    """Those of `others` that tell apart the rows of one time; none for a single series."""
    if usual := [name for name in source.matching(USUAL.id) if name in others]:
        return usual[:1]
    if len(others) < 2 - has_target:
        return []
    cells = source.cells
    times = pd.factorize(cells[time], use_na_sentinel=False)[0]
    repeats = len(cells) - times.max() - 1
    labels = [name for name in others if cells[name].dtype.kind not in "fb"]
    named = [name for name in labels if folded(name) in ID_NAMES]
    words = [name for name in labels if name in named or not holds_numbers(cells[name])]

    def clashes(names: list[str]) -> float:
        """The share of the repeats that these columns leave, if they make few enough series."""
        series = cells.groupby(names, sort=False, dropna=False, observed=True).ngroup().to_numpy()
        if series.max() >= max(2 * np.bincount(times).max(), len(cells) / 10):
            return 1.0
        return float(pd.Index(series * (times.max() + 1) + times).duplicated().sum() / repeats)

    if repeats < len(cells) / 4:  # too few to be a sign of several series, unless sales are rare
        found = [name for name in named if cells[name].nunique() <= max(1, len(cells) / 2)]
        if not found and repeats:
            found = [name for name in words if not clashes([name])]
        return (
            found if len(found) == 1 else found * (not clashes(found) if found and repeats else 0)
        )
    for pool in (named, words, labels):
        found = [name for name in pool if clashes([name]) <= 0.1]
        # A code and its name make the same series.
        if found and len(cells[found].drop_duplicates()) == cells[found].nunique().min():
            return found[:1]
        if found:
            break
    if not found and words and not clashes(words):
        for name in reversed(words):
            fewer = [other for other in words if other != name]
            words = fewer if fewer and not clashes(fewer) else words
        return words
    raise InputError(
        f"Times repeat in column {time!r} of {source.name}. Name the column that tells the "
        f"series apart with --id-col, twice if it takes two: {listed(found or others)}. {OR_A_LOG}"
    )


def log_id_columns(source: Source, others: list[str]) -> list[str]:
    """No column of a log keeps its times apart, so the id is told by name, or as the only text."""
    cells = source.cells
    repeated = [name for name in others if cells[name].nunique() <= len(cells) / 2]
    found = [name for name in source.matching(USUAL.id) if name in others]
    found = found or [name for name in repeated if folded(name) in ID_NAMES - {"id"}]
    found = found or [name for name in repeated if not holds_numbers(cells[name])]
    if len(found) > 1:
        raise InputError(
            f"Cannot tell which column of {source.name} names the series: {listed(found)}. "
            "Name it with --id-col, twice if it takes two."
        )
    return found


def target_column(source: Source, others: list[str], is_log: bool, may_be_wide: bool) -> str:
    found = [name for name in source.matching(USUAL.target) if name in others]
    found = found or [name for name in others if holds_numbers(source.cells[name])]
    found = [name for name in found if part_named(name) not in CALENDAR_PARTS] or found
    usual = [name for name in found if folded(name) in (QUANTITY_NAMES if is_log else VALUE_NAMES)]
    found = usual or found or ([] if is_log else others)
    if not found:
        raise InputError(
            f"{source.name} needs a column of times and one of values; it has "
            f"{listed(list(source.cells.columns))}."
            + " To count its rows, pass --how count."
            * is_log
        )
    if len(found) > 1:
        wide = ", or pass --wide if each is a series" * may_be_wide
        raise InputError(
            f"Cannot tell which column of {source.name} to forecast: {listed(found)}. "
            f"Name it with --target-col{wide}." + f" {OR_A_LOG}" * (not is_log)
        )
    return found[0]
