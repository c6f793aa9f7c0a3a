"""Numbers as people spell them: 1,234.5 or 1.234,5 or $1 234 or (12)."""

import numpy as np
import pandas as pd

from priorcast.cli.files.reading import TEXT, Source
from priorcast.errors import InputError

MISSING = ["", "na", "n/a", "n.a.", "#n/a", "nan", "null", "none", "-", "--", ".", "?"]
MISSING += ["\N{EN DASH}", "\N{EM DASH}", "#nv", "#n/d", "#n/b", "n/d"]
MISSING += [
    ":",
    "..",
    "...",
    "\N{HORIZONTAL ELLIPSIS}",
    "[x]",
    "[z]",
    "[c]",
    "(na)",
]  # in statistics
UNITS = r"[$€£¥₹%]|\b(?:usd|eur|gbp|chf)\b|\*+$|[\[(][a-z][\])]$"  # and footnotes
GROUP_MARKS = " '\N{NARROW NO-BREAK SPACE}\N{THIN SPACE}\N{RIGHT SINGLE QUOTATION MARK}"
WIDE = "".join(chr(0xFEE0 + ord(mark)) for mark in "0123456789.,-")  # as typed in East Asia
PLAIN = r"[+-]?(?:(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?|inf|infinity)"
MARKS = {"point": (".", ","), "comma": (",", ".")}  # decimal, then thousands


def is_text(column: pd.Series) -> bool:
    return bool(pd.api.types.infer_dtype(column) == "string")


def is_blank(column: pd.Series) -> pd.Series:
    return column.isna() | column.str.lower().isin(MISSING)


def holds_numbers(column: pd.Series) -> bool:
    """Whether most cells are numbers, so that any other is a slip and not a category."""
    if not is_text(column):
        return column.dtype.kind in "iuf" or pd.api.types.infer_dtype(column) == "decimal"
    cells = column[(column != "").to_numpy(bool, na_value=False)]
    cells = cells.iloc[:: len(cells) // 5000 + 1].astype(TEXT)
    sample = _bare(cells[~is_blank(cells)])
    fits = _fits(sample, "point") | _fits(sample, "comma")
    return len(sample) > 0 and fits.mean() > 0.5 and not sample.str.fullmatch(r"0\d+").all()


def read_numbers(source: Source, names: list[str], decimal: str | None) -> dict[str, pd.Series]:
    """The columns `names` as floats. All of them are evidence for the file's decimal mark."""
    columns = {name: source.cells[name] for name in names}
    # Each spelling is read once.
    spelled = {name: pd.factorize(column) for name, column in columns.items() if is_text(column)}
    distinct = {name: pd.Series(cells, dtype=TEXT) for name, (_, cells) in spelled.items()}
    texts = {name: _bare(cells[~is_blank(cells)]) for name, cells in distinct.items()}

    def cell(name: str, spelling: int) -> str:
        row = (spelled[name][0] == spelling).argmax()
        line, written = source.cells.index[row], columns[name].iloc[row]
        return f"{source.name}, line {line}: {written!r} in column {name!r}"

    fits = {name: {mark: _fits(text, mark) for mark in MARKS} for name, text in texts.items()}
    misfits = {mark: sum((~fit[mark]).sum() for fit in fits.values()) for mark in MARKS}
    for name, text in texts.items():
        own = {mark: ((~fits[name][mark]).sum(), misfits[mark]) for mark in MARKS}
        mark = decimal or min(own, key=lambda mark: own[mark])
        if not fits[name][mark].all():
            wrong = text.index[fits[name][mark].argmin()]
            raise InputError(
                f"{cell(name, wrong)} is not a number with a decimal {mark}. "
                "Correct it or leave it empty."
            )
        if decimal is None and own["point"] == own["comma"]:
            marked = text.str.contains("," if source.point_is_decimal else "[.,]")
            if marked.any():
                raise InputError(
                    f"{cell(name, marked.idxmax())} is ambiguous: its mark could stand "
                    "for thousands or decimals. Pass --decimal point or --decimal comma."
                )
        numbers = _floats(text, mark).reindex(range(len(distinct[name]) + 1)).to_numpy()
        columns[name] = pd.Series(numbers[spelled[name][0]], source.cells.index)
    return columns


def _bare(text: pd.Series) -> pd.Series:
    """Without units, and with a plain minus sign in front."""
    if not text.str.contains(r"[^\d.,]").any():
        return text
    if text.str.contains(f"[{WIDE}]").any():
        text = text.str.translate(str.maketrans(WIDE, "0123456789.,-"))
    text = text.str.lower().str.replace(UNITS, "", regex=True).str.strip()
    text = text.str.replace("^[\N{MINUS SIGN}\N{EN DASH}-] *", "-", regex=True)
    text = text.str.replace(r"^\((.*)\)$", r"-\1", regex=True)
    return text.str.replace(r"^(.*\d)-$", r"-\1", regex=True)


def _fits(text: pd.Series, mark: str) -> np.ndarray:
    decimal, thousands = MARKS[mark]
    group = f"[{thousands}{GROUP_MARKS}]"
    grouped = rf"[+-]?[1-9]\d{{0,2}}(?:{group}\d{{2,3}})*{group}\d{{3}}(?:\.\d*)?"
    pattern = f"(?:{PLAIN}|{grouped})".replace(r"\.", f"[{decimal}]")
    return np.asarray(text.str.fullmatch(pattern), bool)


def _floats(text: pd.Series, mark: str) -> pd.Series:
    decimal, thousands = MARKS[mark]
    plain = text.str.replace(f"[+{thousands}{GROUP_MARKS}]", "", regex=True)
    return plain.str.replace(decimal, ".", regex=False).astype("float64[pyarrow]").astype(float)
