"""From the shell's prompt to a small forecast, beside importing torch and pandas alone."""

import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.tables import markdown
from priorcast.runtime.compiled import ALWAYS

EXAMPLE = Path(__file__).parents[1] / "examples" / "co2.csv"
COMMAND = "import sys; from priorcast.cli.main import main; sys.exit(main())"
FORECAST = (COMMAND, "forecast", str(EXAMPLE), "--h", "12")
IMPORTS = "import torch, pandas"
REPEATS = 3


def timed(arguments: tuple[str, ...], cache: str, compiling: bool = False) -> tuple[float, float]:
    """The wall and processor seconds of a new Python."""
    environment = os.environ | {"NUMBA_CACHE_DIR": cache, ALWAYS: str(int(compiling))}
    before, started = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    command = [sys.executable, "-c", *arguments]
    subprocess.run(command, env=environment, check=True, stdout=subprocess.DEVNULL)
    wall, after = time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN)
    return wall, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def run() -> str:
    runs: dict[str, list[tuple[float, float]]] = {}
    with tempfile.TemporaryDirectory() as full:
        compiling = timed(FORECAST, full, compiling=True)
        for _ in range(REPEATS):
            with tempfile.TemporaryDirectory() as empty:
                cases = {
                    f"`{IMPORTS}`": ((IMPORTS,), empty),
                    "first run": (FORECAST, empty),
                    "later run": (FORECAST, empty),
                    "later run, once a large job has filled the cache": (FORECAST, full),
                }
                for name, case in cases.items():
                    runs.setdefault(name, []).append(timed(*case))
    runs[f"first run with `{ALWAYS}=1`"] = [compiling]
    medians = {name: np.median(own, axis=0) for name, own in runs.items()}
    table = pd.DataFrame.from_dict(medians, orient="index", columns=["wall, s", "processor, s"])
    ratios = (table / table.iloc[0]).set_axis(["wall, times", "processor, times"], axis=1)
    return markdown(table.join(ratios), 2)
