"""From a till log to weekly forecasts: peak memory, and how the time grows with the rows.

Each job runs in a fresh process, after a small one that loads the libraries and the compiled code.
"""

import resource
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet

import priorcast
from benchmarks.tables import markdown
from priorcast.cli.main import main

ITEMS, DAYS, HORIZON = 1000, 728, 8
WARM_UP_ROWS = 20_000


def run(rows: int = 10_000_000) -> str:
    table = {}
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for count in (WARM_UP_ROWS, rows // 10, rows):
            in_new_process(write_log, folder, count)
        for way in (from_frame, from_csv):
            (few, _), (many, peak) = (
                in_new_process(measure, way, folder, count) for count in (rows // 10, rows)
            )
            table[way.__doc__] = {
                f"{rows // 10:,} rows, processor seconds": few,
                f"{rows:,} rows, processor seconds": many,
                "ratio": many / few,
                "peak GB": peak,
            }
    return markdown(pd.DataFrame(table).T, 1)


def in_new_process(job, *arguments):
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(job, *arguments).result()


def write_log(folder: Path, rows: int) -> None:
    """Two years of a shop that opens from 8 to 20, with a few items that sell most."""
    rng = np.random.default_rng(0)
    seconds = rng.integers(0, DAYS, rows) * 86_400 + rng.integers(8 * 3600, 20 * 3600, rows)
    items = (min(ITEMS, rows // 1000) * rng.random(rows) ** 3).astype(int)
    log = pa.table(
        {
            "time": np.datetime64("2023-01-02", "s") + np.sort(seconds),
            "item": pc.take([f"SKU-{k:05}" for k in range(ITEMS)], items),
            "category": pc.take([f"aisle {k}" for k in range(20)], items % 20),
            "quantity": 1 + rng.poisson(0.4, rows),
            "price": 0.99 + items % 9,
        }
    )
    pyarrow.csv.write_csv(log, folder / f"{rows}.csv")
    pyarrow.parquet.write_table(log, folder / f"{rows}.parquet")


def measure(way, folder: Path, rows: int) -> tuple[float, float]:
    way(folder / str(WARM_UP_ROWS))
    started = time.process_time()
    way(folder / str(rows))
    return time.process_time() - started, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6


def from_frame(stem: Path) -> None:
    """`resample` and `forecast`, on Parquet read by pandas"""
    names = {"id_col": "item", "time_col": "time", "target_col": "quantity"}
    weeks = priorcast.resample(pd.read_parquet(stem.with_suffix(".parquet")), "W", **names)
    priorcast.forecast(weeks, HORIZON, **names).to_frame()


def from_csv(stem: Path) -> None:
    """`priorcast forecast log.csv --resample W`"""
    options = ["--resample", "W", "--h", str(HORIZON), "-o", f"{stem}-weeks.csv"]
    if main(["forecast", f"{stem}.csv", *options]):
        raise RuntimeError("The command failed.")
