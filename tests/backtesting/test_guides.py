"""The examples in docs/backtesting.md and docs/paths.md."""

import re
from pathlib import Path

DOCS = Path(__file__).parents[2] / "docs"


def names_after(guide):
    names = {}
    exec(
        "\n".join(re.findall(r"```python\n(.*?)```", (DOCS / guide).read_text("utf-8"), re.S)),
        names,
    )
    return names


def test_the_backtesting_guide_runs_and_beats_its_baseline():
    assert names_after("backtesting.md")["bt"].skill()["skill"][0] > 0


def test_the_paths_guide_runs_and_its_stock_runs_out_over_time():
    chances = names_after("paths.md")["runs_out"]["by_then"]
    assert chances.iloc[0] == 0 and chances.iloc[-1] > 0.1
