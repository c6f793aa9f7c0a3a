"""Wall time and peak memory of each task through each interface, and how one machine scales.

Each interface gets a process of its own. Memory is read from /proc, so this needs Linux.
"""

import re
import statistics
import subprocess
import sys
import time
import warnings
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from benchmarks.interface_jobs import (
    COMMANDS,
    DRAWS,
    IN_PYTHON,
    LENGTH,
    WINDOWS,
    H,
    api_jobs,
    peer_jobs,
)
from benchmarks.tables import markdown
from benchmarks.tasks import competitions

PEERS = ("AutoTheta", "AutoETS")
# As the `priorcast` script runs, and then its memory and whether it imported torch.
COMMAND_LINE = """
import atexit, sys
from priorcast.cli.main import main
atexit.register(lambda: print(open("/proc/self/status").read(), "torch" in sys.modules))
sys.exit(main())
"""


class Cost(NamedTuple):
    seconds: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:,.3g} s, {self.megabytes:,.0f} MB"


def run(small: int = 1, large: int = 1000, huge: int = 100_000, peer_sample: int = 20) -> str:
    """The arguments count series."""
    return "\n\n".join([_by_interface(small, large, peer_sample), _targets(huge, peer_sample)])


def _by_interface(small: int, large: int, peer_sample: int) -> str:
    counts = (small, large)
    columns = {name: _in_new_process(_python_costs, name, counts) for name in IN_PYTHON}
    columns["command line"] = _command_costs(counts)
    columns["fastest peer"] = _in_new_process(_peer_times, counts, peer_sample)
    rows = {
        f"{task}, {count:,} series": {
            name: str(column.get((task, count), "")) for name, column in columns.items()
        }
        for task in COMMANDS
        for count in counts
    }
    return (
        f"### Each task through each interface\n\n{markdown(pd.DataFrame(rows).T)}\n\n"
        f"Wall time and the whole process's peak memory, on monthly competition series of {LENGTH} "
        f"points, {H} steps ahead. Paths are {DRAWS} a series. Scores and the report include their "
        f"backtest, of {WINDOWS} origins. The command line's times include starting Python and "
        "reading and writing Parquet; the others are warm. A blank is a feature that the interface "
        f"lacks. The peer is the faster of StatsForecast's {' and '.join(PEERS)}, timed on one "
        f"core on up to {peer_sample} series and scaled up as if it used every core perfectly."
    )


def _targets(huge: int, sample: int) -> str:
    tenth, whole = (_in_new_process(_forecast_cost, count) for count in (huge // 10, huge))
    frames, model, network = _in_new_process(_cpu_shares, huge // 10)
    ours, ets = _in_new_process(_one_series, sample)
    rows = {
        f"forecast of {huge // 10:,} series": tenth,
        f"forecast of {huge:,} series": whole,
        "ten times the series, times the time": f"{whole.seconds / tenth.seconds:.1f}",
        f"CPU time on {huge // 10:,} series: frames in and out": f"{frames:.3g} s",
        "the same: the model's features and batching": f"{model - network:.3g} s",
        "the same: the network": f"{network:.3g} s",
        f"one warm series, median of {sample}": f"{1000 * ours:.1f} ms",
        "the same with AutoETS": f"{1000 * ets:.1f} ms, {ets / ours:.1f} times as long",
    }
    for label, arguments, status in (("--help", ["--help"], 0), ("forecast", ["forecast"], 2)):
        cost, with_torch = _command(arguments, Path.cwd(), status)
        remark = ", with its arguments missing" if status else ""
        rows[f"`priorcast {label}`{remark}"] = f"{cost}, {'with' if with_torch else 'no'} torch"
    return f"### Scale and latency\n\n{markdown(pd.DataFrame({'measured': pd.Series(rows)}))}"


def _monthly_series(count: int) -> pd.DataFrame:
    """The ends of the long monthly competition series, repeated as often as it takes."""
    windows = [window for task in competitions() if task.freq == "MS" for window in task.windows]
    values = [window.history[-LENGTH:] for window in windows if len(window.history) >= LENGTH]
    return pd.DataFrame(
        {
            "unique_id": np.array([f"series {k}" for k in range(count)], object).repeat(LENGTH),
            "ds": np.tile(pd.date_range("2000-01-01", periods=LENGTH, freq="MS"), count),
            "y": np.resize(values, count * LENGTH),
        }
    )


def _in_new_process(work: Callable[..., Any], *arguments: Any) -> Any:
    quiet = {"initializer": warnings.simplefilter, "initargs": ("ignore",)}
    with ProcessPoolExecutor(1, get_context("spawn"), **quiet) as pool:
        return pool.submit(work, *arguments).result()


def _cost(job: Callable[[], Any]) -> Cost:
    Path("/proc/self/clear_refs").write_text("5")  # starts the peak afresh
    started = time.perf_counter()
    job()
    return Cost(time.perf_counter() - started, _peak(Path("/proc/self/status").read_text()))


def _peak(status: str) -> float:
    return int(re.findall(r"VmHWM:\s+(\d+) kB", status)[0]) * 1024 / 1e6


def _python_costs(interface: str, counts: tuple[int, int]) -> dict[tuple[str, int], Cost]:
    jobs = IN_PYTHON[interface]
    for job in jobs(_monthly_series(1)).values():
        job()  # imports, compiles and loads weights
    return {
        (task, count): _cost(job)
        for count in counts
        for task, job in jobs(_monthly_series(count)).items()
    }


def _command_costs(counts: tuple[int, int]) -> dict[tuple[str, int], Cost]:
    costs = {}
    with TemporaryDirectory() as folder:
        for count in counts:
            _monthly_series(count).to_parquet(Path(folder, "series.parquet"))
            for task, line in COMMANDS.items():
                arguments = [*line.split(), "series.parquet", "--h", str(H), "-o", "out.parquet"]
                costs[task, count], _ = _command(arguments, Path(folder), 0)
    return costs


def _command(arguments: list[str], folder: Path, status: int) -> tuple[Cost, bool]:
    """Its cost, and whether it imported torch."""
    started = time.perf_counter()
    done = subprocess.run(
        [sys.executable, "-c", COMMAND_LINE, *arguments], cwd=folder, capture_output=True, text=True
    )
    seconds = time.perf_counter() - started
    if done.returncode != status:
        raise SystemExit(f"priorcast {' '.join(arguments)} ended with:\n{done.stderr}")
    return Cost(seconds, _peak(done.stdout)), done.stdout.split()[-1] == "True"


def _peer_times(counts: tuple[int, int], sample: int) -> dict[tuple[str, int], str]:
    from priorcast.runtime.parallel import cores

    times: dict[tuple[str, int], list[tuple[float, str]]] = {}
    for peer in PEERS:
        for job in peer_jobs(peer, _monthly_series(1)).values():
            job()
        for count in counts:
            timed = min(count, sample)
            for task, job in peer_jobs(peer, _monthly_series(timed)).items():
                seconds = _cost(job).seconds * count / timed / min(count, cores())
                times.setdefault((task, count), []).append((seconds, peer))
    return {cell: "{:,.3g} s, {}".format(*min(found)) for cell, found in times.items()}


def _forecast_cost(count: int) -> Cost:
    api_jobs(_monthly_series(1))["forecast"]()
    return _cost(api_jobs(_monthly_series(count))["forecast"])


def _cpu_shares(count: int) -> tuple[float, float, float]:
    """CPU seconds outside the model, in the model, and of those in its network."""
    import priorcast

    in_model, in_network = [], []

    class Timed(priorcast.SeriesPFN):
        def predict(self, *arguments: Any) -> priorcast.Forecast:
            in_model.append(-time.process_time())
            result = super().predict(*arguments)
            in_model.append(time.process_time())
            return result

    frame, model = _monthly_series(count), Timed()
    api_jobs(frame[:LENGTH])["forecast"]()
    network = model.weights.network
    network.register_forward_pre_hook(lambda *_: in_network.append(-time.thread_time()))
    network.register_forward_hook(lambda *_: in_network.append(time.thread_time()))
    started = time.process_time()
    priorcast.forecast(frame, H, model=model, progress=False).to_frame([80])
    return time.process_time() - started - sum(in_model), sum(in_model), sum(in_network)


def _one_series(sample: int) -> list[float]:
    """The median seconds for one series, ours and then AutoETS's."""
    series = [one for _, one in _monthly_series(sample).groupby("unique_id")]
    medians = []
    for jobs in (api_jobs, lambda frame: peer_jobs("AutoETS", frame)):
        jobs(series[0])["forecast"]()
        medians.append(statistics.median(_cost(jobs(one)["forecast"]).seconds for one in series))
    return medians
