"""Numbers as people spell them: 1,234.5 or 1.234,5 or $1 234 or (12)."""

import numpy as np
import pandas as pd

from priorcast.cli.files.reading import TEXT, Source
from priorcast.errors import InputError

MISSING = ["", "na", "n/a", "n.a.", "#n/a", "nan", "null", "none", "-", "--", ".", "?"]
MISSING += ["\N{EN DASH}", "\N{EM DASH}"]
UNITS = r"[$€£¥₹%]|\b(?:usd|eur|gbp|chf)\b"
GROUP_MARKS = " '\N{NARROW NO-BREAK SPACE}\N{THIN SPACE}\N{RIGHT SINGLE QUOTATION MARK}"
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
    cells = column[~is_blank(column)]
    sample = _bare(cells.iloc[:: len(cells) // 1000 + 1].astype(TEXT))
    fits = _fits(sample, "point") | _fits(sample, "comma")
    return len(sample) > 0 and fits.mean() > 0.5 and not sample.str.fullmatch(r"0\d+").all()


def read_numbers(source: Source, names: list[str], decimal: str | None) -> dict[str, pd.Series]:
    """The columns `names` as floats. All of them are evidence for the file's decimal mark."""
    columns = {name: source.cells[name] for name in names}
    texts = {name: _bare(c[~is_blank(c)].astype(TEXT)) for name, c in columns.items() if is_text(c)}
    fits = {name: {mark: _fits(text, mark) for mark in MARKS} for name, text in texts.items()}
    misfits = {mark: sum((~fit[mark]).sum() for fit in fits.values()) for mark in MARKS}
    for name, text in texts.items():
        own = {mark: ((~fits[name][mark]).sum(), misfits[mark]) for mark in MARKS}
        mark = decimal or min(own, key=lambda mark: own[mark])
        if not fits[name][mark].all():
            line = text.index[fits[name][mark].argmin()]
            raise InputError(
                f"{_cell(source, name, line)} is not a number with a decimal {mark}. "
                "Correct it or leave it empty."
            )
        if decimal is None and own["point"] == own["comma"]:
            marked = text.str.contains("," if source.point_is_decimal else "[.,]")
            if marked.any():
                raise InputError(
                    f"{_cell(source, name, marked.idxmax())} is ambiguous: its mark could stand "
                    "for thousands or decimals. Pass --decimal point or --decimal comma."
                )
        columns[name] = _floats(text, mark).reindex(source.cells.index)
    return columns


def _cell(source: Source, name: str, line: int) -> str:
    return f"{source.name}, line {line}: {source.cells[name][line]!r} in column {name!r}"


def _bare(text: pd.Series) -> pd.Series:
    """Without units, and with a plain minus sign in front."""
    if not text.str.contains(r"[^\d.,]").any():
        return text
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
