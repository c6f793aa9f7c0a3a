"""Each limit on memory, reached in a process whose address space is capped at 6 GB.

All of them take several minutes of one core. `python -m benchmarks.limits NAME ...` runs some.
"""

import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

import priorcast
from benchmarks.tables import markdown
from priorcast import limits

CAP = limits.MEMORY_GB * 10**9
STEPS = limits.MOST_FORECAST_STEPS


def _forecast(series: int, h: int, scenarios: int = 0, **options: object) -> priorcast.Forecast:
    """Of series with 60 values, and with `scenarios` of one covariate that matters."""
    rng, length = np.random.default_rng(0), 60 + h * bool(scenarios)
    ids, times = np.divmod(np.arange(series * length), length)
    frame = pd.DataFrame({"unique_id": ids, "ds": times, "x": rng.normal(size=len(ids))})
    history = frame[times < 60].assign(y=lambda own: rng.normal(100 + 5 * own["x"]))
    if not scenarios:
        return priorcast.forecast(history.drop(columns="x"), h, **options)
    future = priorcast.Scenarios([frame[times >= 60]] * scenarios)
    return priorcast.forecast(history, h, future if scenarios > 1 else future.futures[0], **options)


def _steps() -> None:
    forecast = _forecast(STEPS // limits.MOST_STEPS_AHEAD, limits.MOST_STEPS_AHEAD)
    forecast.to_frame()
    forecast.quantiles(np.linspace(0.05, 0.95, limits.MOST_QUANTILES // STEPS))
    with tempfile.TemporaryDirectory() as folder:
        forecast.save(Path(folder) / "forecast")
        forecast.explain()
        del forecast
        priorcast.load(Path(folder) / "forecast").mean_array()


def _one_series() -> None:
    forecast, draws = _forecast(1, 100), limits.MOST_VALUES_A_SERIES // 100
    forecast.total("running", draws=draws)
    forecast.peak(draws=draws)
    forecast.crossing(priorcast.Threshold(10_000, running=True), draws=draws)


CASES: dict[str, Callable[[], object]] = {
    "steps": _steps,
    "covariates": lambda: _forecast(STEPS // limits.COVARIATES_WEIGHT // 2500, 2500, 1).to_frame(),
    "groups": lambda: _forecast(STEPS // limits.GROUPS_WEIGHT // 1000, 1000, groups=[]).to_frame(),
    "paths": lambda: _forecast(30, 1000).paths(limits.MOST_PATH_VALUES // 30_000),
    "simulate": lambda: _forecast(40, 100).simulate(limits.MOST_PATH_ROWS // 4000),
    "total": _one_series,
}


def capped(name: str) -> None:
    """Run one case in this process, and print its peaks in GB and its processor seconds."""
    resource.setrlimit(resource.RLIMIT_AS, (CAP, CAP))
    CASES[name]()
    status = dict(line.split(":", 1) for line in Path("/proc/self/status").read_text().splitlines())
    peaks = (int(status[key].split()[0]) * 1024 / 1e9 for key in ("VmPeak", "VmHWM"))
    print(*peaks, time.process_time())


def run(*names: str) -> str:
    rows = {}
    for name in names or CASES:
        program = f"from benchmarks.limits import capped; capped({name!r})"
        printed = subprocess.check_output([sys.executable, "-c", program], text=True)
        rows[name] = [float(figure) for figure in printed.split()]
    columns = ["address space, GB", "resident, GB", "processor, s"]
    return markdown(pd.DataFrame.from_dict(rows, orient="index", columns=columns), 1)


if __name__ == "__main__":
    print(run(*sys.argv[1:]))
