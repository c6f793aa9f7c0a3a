import re
from pathlib import Path

import pytest

DOCS = Path(__file__).parents[2] / "docs"


@pytest.mark.parametrize("guide", ["darts.md", "sktime.md"])
def test_the_examples_run_and_show_that_joint_paths_widen_a_total(guide, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    for example in re.findall(r"```python\n(.*?)```", (DOCS / guide).read_text(), re.DOTALL):
        exec(example, names)
    scores = names["scores"]
    assert scores.loc["joint", "steps"] == pytest.approx(scores.loc["marginal", "steps"], rel=0.05)
    assert scores.loc["joint", "total covered"] > scores.loc["marginal", "total covered"]
