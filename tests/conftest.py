"""Fixtures for any test: small frames, and the command line run in this process."""

import io
import os
import re
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import pytest

import priorcast
from priorcast.cli.main import main
from priorcast.runtime import compiled

# Small jobs would run as plain Python. tests/runtime holds that against the compiled code.
os.environ[compiled.ALWAYS] = "1"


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


@pytest.fixture
def forecast_last():
    """Forecast the last `h` columns of `values` (series, steps), which end at `end`."""

    def run(values, h, freq="D", end="2024-12-31", known=None, **options):
        values = np.atleast_2d(values).astype(float)
        times = pd.date_range(end=end, periods=values.shape[1], freq=freq)
        series, steps = np.divmod(np.arange(values.size), len(times))
        columns = {name: np.resize(column, values.size) for name, column in (known or {}).items()}
        frame = pd.DataFrame({"unique_id": series, "ds": times[steps], **columns})
        ahead = steps >= len(times) - h
        history = frame.assign(y=values.ravel())[~ahead]
        return priorcast.forecast(history, h, frame[ahead] if known else None, **options)

    return run


@pytest.fixture
def medians(forecast_last):
    """Each step's median, averaged over the series."""
    return lambda *given, **options: (
        forecast_last(*given, **options).quantile_array([0.5]).mean((0, 2))
    )
