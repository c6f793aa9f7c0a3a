"""The columns of a media-mix file, and its table of lift tests."""

import re

import pandas as pd

from priorcast.cli.files.cells import listed
from priorcast.cli.files.long_frame import Choices, History
from priorcast.cli.files.numbers import read_numbers
from priorcast.cli.files.reading import Source, folded
from priorcast.cli.files.times import read_times
from priorcast.errors import InputError
from priorcast.frames.rows import joined_ids
from priorcast.media.outside import DATED, STEADY

# Of folded names. Robyn's files end the names of spend in _S.
SPEND = re.compile(r"(?:^|_)(?:spends?|costs?|spent)(?:_|$)|_s$")
NOT_SPEND = re.compile(r"(?:^|_)(?:total|per|unit|goods|competitors?|rivals?|consumer)(?:_|$)")
OUTCOMES = {"y": None, "sales": None, "kpi": None, "revenue": "revenue", "turnover": "revenue"}
OUTCOMES |= dict.fromkeys(("conversions", "orders", "leads", "signups", "units"), "conversions")


def channel_columns(source: Source, named: list[str] | None) -> list[str]:
    if named:
        return [source.find(name, "--channels") for name in named]
    names = list(source.cells.columns)
    found = [n for n in names if SPEND.search(folded(n)) and not NOT_SPEND.search(folded(n))]
    if not found:
        raise InputError(
            f"Cannot tell which columns of {source.name} hold spend: {listed(names)}. "
            "Name them with --channels."
        )
    return found


def sales_column(source: Source, named: str | None) -> str:
    if named:
        return source.find(named, "--target-col")
    names = list(source.cells.columns)
    if len(found := [name for name in names if folded(name) in OUTCOMES]) != 1:
        raise InputError(
            f"Cannot tell which column of {source.name} holds the sales: {listed(found or names)}. "
            "Name it with --target-col."
        )
    return str(found[0])


def tests_frame(tests: Source, data: Source, history: History, choices: Choices) -> pd.DataFrame:
    """Under the library's names, with channels and ids as the history spells them."""
    wanted = ("channel", *DATED, *STEADY, "share")
    own = {name: found[0] for name in wanted if (found := tests.matching(name))}
    amounts = [column for name, column in own.items() if name not in ("channel", *DATED[:2])]
    typed = dict(tests.cells.items()) | read_numbers(tests, amounts, choices.decimal)
    for name in set(DATED[:2]) & set(own):
        spelling = choices.date_order, choices.timezone, history.times
        typed[own[name]] = read_times(tests, own[name], None, *spelling)
    frame = pd.DataFrame({name: typed[column] for name, column in own.items()})
    if "channel" in frame:
        frame["channel"] = [(data.matching(name) or [name])[0] for name in frame["channel"]]
    if history.id_parts and all(map(tests.matching, history.id_parts)):
        parts = tests.cells[[tests.matching(name)[0] for name in history.id_parts]]
        ids = {str(one): one for one in history.frame[history.columns.id].unique()}
        frame[history.columns.id] = [ids.get(str(one), one) for one in joined_ids(parts)]
    return frame
