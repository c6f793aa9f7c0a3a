"""Results as Markdown."""

import pandas as pd


def markdown(table: pd.DataFrame, digits: int = 3) -> str:
    def cell(value: object) -> str:
        if isinstance(value, float):
            return "" if pd.isna(value) else f"{value:,.{digits}f}"
        return str(value)

    rows = [[table.index.name or "", *table.columns], ["---"] + ["--:"] * table.shape[1]]
    rows += table.itertuples()
    return "\n".join("| " + " | ".join(map(cell, row)) + " |" for row in rows)
