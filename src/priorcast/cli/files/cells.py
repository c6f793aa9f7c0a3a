"""What a cell of text holds: a value, a time, or the name of a period above its column."""

import re
import unicodedata

from priorcast.frames.dates import is_date
from priorcast.frames.month_names import month_number
from priorcast.frames.time_parts import YEAR

NUMBER = re.compile(r"[^\w]*\d[\d\W]*(?:e[+-]?\d+)?", re.IGNORECASE)
TOTAL = re.compile(
    r"(?:grand )?(?:totals?|totale|totaal|sum|summe|(?:ins)?gesamt|average|mean)\b:?", re.IGNORECASE
)
# As in "2015", R's "X2015", "2015 [YR2015]", a provisional "2015 (p)" and "201503".
NUMBERED = re.compile(
    rf"(?:X|FY ?)?({YEAR}(?:[0-5]\d){{0,2}})(?:\.0| ?\[.*\]| ?\(.*\)| ?\*+| ?[a-z])?"
)
QUARTER = re.compile(r"[QT] ?[1-4]|[1-4]\.? ?(?:Q|Quartal|T)|(?:Qtr|Quarter) ?[1-4]", re.IGNORECASE)


def plain(text: str) -> str:
    """Text that looks the same is the same, however its accents and spaces are stored."""
    return unicodedata.normalize("NFC", text).replace("\N{NO-BREAK SPACE}", " ").lstrip("\ufeff")


def listed(names: list[str]) -> str:
    return ", ".join(map(repr, names[:12])) + (", ..." if len(names) > 12 else "")


def is_value(cell: str) -> bool:
    return bool(NUMBER.fullmatch(cell)) or is_date(cell)


def as_period(cell: str) -> str | None:
    """A date, a year or a number such as 201503, without any remark."""
    if numbered := NUMBERED.fullmatch(cell):
        return numbered[1]
    return cell if is_date(cell) else None


def is_part_of_year(cell: str) -> bool:
    return bool(QUARTER.fullmatch(cell) or month_number(cell))
