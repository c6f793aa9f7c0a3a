"""A time that is spread over columns, such as date and time, or year and month."""

from collections.abc import Callable, Hashable, Iterable, Sequence

import pandas as pd

from priorcast.data.panel import Columns
from priorcast.errors import InputError
from priorcast.frames.kinds import Frame, kind_of, to_pandas
from priorcast.frames.month_names import month_number
from priorcast.frames.numbered_dates import WEEK_WORDS

TEXT = "string[pyarrow]"
NAMES = {
    "year": "year yr yyyy jahr année annee an año ano anno jaar år rok iso_year fiscal_year",
    "quarter": "quarter qtr q quartal trimestre kwartaal kvartal",
    "month": "month mon mo mm mnth monat mois mes mês mese maand månad måned period month_name",
    "week": " ".join(WEEK_WORDS) + " iso_week week_number week_no weeknum kalenderwoche",
    "day": "day dy dd tag jour día dia giorno dag doy day_of_year",
    "hour": "hour hr hh stunde heure hora ora uur hour_ending he time zeit uhrzeit tijd",
    "minute": "minute min minuto minuut",
    "second": "second sec sekunde",
}
PARTS = {name: part for part, names in NAMES.items() for name in names.split()}
USUAL_ORDER = ("year", "month", "day", "hour", "minute", "second")
YEAR = r"(?:1[89]|2[01])\d\d"
CLOCK = r"\d\d?(?:[:.h]\d\d[\d:.]*)? ?(?:[ap]m)?(?: ?- ?\d\d?[:.]\d\d.*)?"
WHOLE_YEAR = ("", "m13", "annual", "year", "total", "jahr", "insgesamt")


def part_named(name: Hashable) -> str | None:
    return PARTS.get("_".join(str(name).casefold().replace("-", " ").split()))


def with_joined_time(frame: Frame, names: list[Hashable]) -> Frame:
    """The frame with a column "ds" in place of the columns `names`."""
    table, time = to_pandas(frame, "The data"), str(Columns().time)
    if not names or not {*names} <= {*table.columns}:
        raise InputError(f"time_col must name columns of {list(table.columns[:20])}; got {names}.")
    table = table.drop(columns=names).assign(**{time: joined_time(table, names)})
    return kind_of(frame, Columns(id=None, time=None)).convert(table)


def joined_time(frame: pd.DataFrame, names: Sequence[Hashable]) -> pd.Series:
    """The columns as one of text, such as "2024-01-31 09:00", or "2024-W05" for a week."""
    parts = _parts(frame, names)
    if "date" in parts:
        text = parts["date"].str.replace(r"[ T]00:00:00$", "", regex=True)
    elif {*parts} & {*USUAL_ORDER[1:3], "week", "quarter"} == {"day"}:  # the day of the year
        days = pd.to_datetime(parts["year"] + " " + parts["day"], format="%Y %j", errors="coerce")
        text = days.dt.strftime("%Y-%m-%d").astype(TEXT).fillna(parts["day"])
    else:
        # Tables for print give each year once.
        text = parts["year"].mask(parts["year"] == "").ffill().fillna("")
        finest = ("month", "week", "quarter") if "day" in parts else ("week", "month", "quarter")
        within = next((part for part in finest if part in parts), None)
        if within is None or ("day" in parts and within != "month"):
            raise InputError(f"The columns {list(names)} do not make a date: it lacks a month.")
        text += _each_distinct(parts[within], lambda cells: [_in_year(c, within) for c in cells])
        text += "-" + parts["day"].str.zfill(2) if "day" in parts else ""
    if "hour" in parts:
        text += " " + _clock(parts)
    return text


def _parts(frame: pd.DataFrame, names: Sequence[Hashable]) -> dict[str, pd.Series]:
    """Each column as text, by the part of a time that its name or else its place makes it."""
    parts: dict[str, pd.Series] = {}
    for name in names:
        column = frame[name]
        is_whole = column.dtype.kind == "f" and (column.dropna() % 1 == 0).all()
        if column.dtype.kind == "m":  # the time since midnight
            column = (pd.Timestamp(0) + column).dt.time
        text = (column.astype("Int64") if is_whole else column).astype(TEXT).fillna("").str.strip()
        part, sample = part_named(name), text[text != ""].head(100)
        if sample.str.fullmatch(YEAR).all():
            part = "year"
        elif sample.str.contains(r"\d{4}|\d[-/.]\w+[-/.]\d").all() and not parts:
            part = "date"
        elif part is None:
            taken = USUAL_ORDER[:3] if "date" in parts else ()
            part = next((one for one in USUAL_ORDER if one not in (*parts, *taken)), "year")
        parts[part] = text
    if len(parts) < len(names) or ("date" in parts) == ("year" in parts):
        raise InputError(
            f"The columns {list(names)} do not make a time. Give a date and a time of day, or a "
            "year and its parts from the longest to the shortest."
        )
    return parts


def _in_year(cell: str, part: str) -> str:
    """What follows the year, such as "-03" or "-Q1". Nothing, for a row of the whole year."""
    word = cell.casefold()
    if word in WHOLE_YEAR:
        return ""
    if month := month_number(word):
        return f"-{month:02}"
    digits = "".join(filter(str.isdigit, word))
    if not digits:
        return f" {cell}"  # which is then reported
    if part == "quarter" or word.lstrip("0123456789. ").startswith(("q", "t")):
        return f"-Q{int(digits)}"
    return f"-{'W' * (part == 'week' or word.startswith('w'))}{int(digits):02}"


def _clock(parts: dict[str, pd.Series]) -> pd.Series:
    if "minute" in parts:
        text = parts["hour"] + ":" + parts["minute"].str.zfill(2)
        return text + ":" + parts["second"].str.zfill(2) if "second" in parts else text

    def clocks(cells: pd.Series) -> pd.Series:
        if cells.str.fullmatch(r"\d{1,4}").all() and cells.str.len().max() > 2:  # 0930
            return cells.str.zfill(4).str.replace(r"(\d\d)$", r":\1", regex=True)
        if cells.str.fullmatch(r"0|0\.\d+(?:[eE]-\d+)?").all():  # a spreadsheet's share of a day
            times = pd.to_datetime((cells.astype(float) * 86_400).round(), unit="s")
            return times.dt.strftime("%H:%M:%S")
        cells = cells.str.lower().str.replace(r" ?- ?\d\d?[:.]\d\d.*|^\S+ (?=\d+:)", "", regex=True)
        cells = cells.str.replace(r"^(\d\d?)[.h](?=\d\d$)", r"\1:", regex=True)
        return cells.str.replace(r"^(\d\d?)( ?[ap]m)?$", r"\1:00\2", regex=True)

    return _each_distinct(parts["hour"], clocks)


def _each_distinct(column: pd.Series, rewrite: Callable[[pd.Series], Iterable[str]]) -> pd.Series:
    codes, distinct = pd.factorize(column)
    rewritten = pd.array(list(rewrite(pd.Series(distinct, dtype=object))), TEXT)
    return pd.Series(rewritten.take(codes), column.index)
