"""Fixtures for any test: small frames, and the command line run in this process."""

import io
import re
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import pytest

from priorcast.cli.main import main


class Run(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def table(self) -> pd.DataFrame:
        assert self.status == 0, self.err
        return pd.read_csv(io.StringIO(self.out), keep_default_na=False)

    @property
    def error(self) -> str:
        """The one line that a failed command prints."""
        assert self.status != 0
        assert self.out == ""
        (line,) = self.err.splitlines()
        assert line.startswith("priorcast: error: ")
        return line


@pytest.fixture
def run_cli(capsys, monkeypatch, tmp_path):
    """Run `priorcast` with these arguments in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, stdin=b""):
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(stdin)))
        try:
            status = main([str(argument) for argument in arguments])
        except SystemExit as stop:
            status = stop.code
        return Run(status, *capsys.readouterr())

    return run


@pytest.fixture
def series_frame():
    """Make one series as a long frame. Without `times`, it is daily from 1 January 2024."""

    def make(values=None, times=None, name="a", **covariates):
        times = pd.date_range("2024-01-01", periods=len(values)) if times is None else times
        values = np.arange(len(times)) + 0.5 if values is None else values
        return pd.DataFrame({"unique_id": name, "ds": times, "y": values, **covariates})

    return make


@pytest.fixture
def run_guide(monkeypatch, tmp_path):
    """Run a page's Python examples in an empty folder, and return the names that they define."""
    monkeypatch.chdir(tmp_path)

    def run(page):
        names, text = {}, (Path(__file__).parents[1] / page).read_text("utf-8")
        exec("\n".join(re.findall(r"```python\n(.*?)```", text, re.DOTALL)), names)
        return names

    return run
