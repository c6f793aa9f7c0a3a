"""The time and memory that related series take. Each large job runs in a fresh process."""

import resource
import time
import timeit
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import pandas as pd

import priorcast
from benchmarks import panel_peers as peers
from benchmarks.panels import panel_windows
from benchmarks.related import with_groups
from benchmarks.tables import markdown

STORES, STEPS, HORIZON, DRAWS = 10, 120, 28, 200
# With the total and the series, the 12 levels of the M5 competition.
GROUPS = [
    ["state"], ["store"], ["category"], ["department"], ["state", "category"],
    ["state", "department"], ["store", "category"], ["store", "department"],
    ["item"], ["item", "state"],
]  # fmt: skip


def run(folder: Path | None, cache: Path | None, items: int = 3000) -> str:
    rows = {}
    for name, grouped in {"without groups": False, "with groups": True}.items():
        with ProcessPoolExecutor(1, get_context("spawn")) as pool:
            rows[f"{items * STORES:,} series, {name}"] = pool.submit(job, items, grouped).result()
    if folder is not None:
        window = panel_windows(folder)["tourism_large"][0]
        for _ in range(2):  # the first loads the compiled code
            started = time.process_time()
            with_groups(window, "auto")
        rows["tourism_large"] = {"processor seconds": time.process_time() - started}
        if cache is not None:
            seconds = peers.kept(cache, peers.mint_once, window)[1]
            rows["tourism_large, AutoETS and MinT"] = {"processor seconds": seconds}
    return markdown(pd.DataFrame(rows).T, 2) + "\n\n" + paths()


def paths() -> str:
    """It uses nothing new, so it can time an earlier release too."""
    rows = {}
    for count, draws in [(1, 1000), (500, 200), (500, 1000)]:
        counts = shops(50).query(f"unique_id < {count}")[["unique_id", "ds", "y"]]
        amounts = counts.assign(y=counts["y"] + 100 + np.sin(np.arange(len(counts)) ** 2))
        row = {}
        for name, frame in {"counts, ms": counts, "amounts, ms": amounts}.items():
            draw = partial(priorcast.forecast(frame, HORIZON).paths, draws, 0)
            row[name] = 1000 * min(timeit.repeat(draw, number=1, repeat=3 + 30 // count))
        rows[f"{count} series, {draws:,} paths"] = row
    return markdown(pd.DataFrame(rows).T, 1)


def shops(items: int) -> pd.DataFrame:
    """Daily unit sales with a week, and a level that wanders for all at once."""
    rng, count = np.random.default_rng(0), items * STORES
    shared = np.exp(
        0.2 * np.sin(np.arange(STEPS) * 2 * np.pi / 7) + rng.normal(0, 0.02, STEPS).cumsum()
    )
    item, store = np.divmod(np.arange(count, dtype=np.int32).repeat(STEPS), STORES)
    frame = {
        "unique_id": item * STORES + store,
        "ds": np.tile(pd.date_range("2024-01-01", periods=STEPS), count),
        "y": rng.poisson(rng.lognormal(0, 1.2, (count, 1)) * shared).ravel(),
    }
    labels = {"item": item, "department": item % 7, "category": item % 7 // 3}
    return pd.DataFrame(frame | labels | {"store": store, "state": store % 3})


def job(items: int, grouped: bool) -> dict[str, float]:
    """Forecast, then draw the paths of the grand total."""
    for size in (2, items):  # the first loads the compiled code
        frame = shops(size) if grouped else shops(size)[["unique_id", "ds", "y"]]
        started = time.perf_counter()
        fc = priorcast.forecast(frame, HORIZON, groups=GROUPS if grouped else None, progress=False)
        forecasted = time.perf_counter()
        fc.aggregate().paths(DRAWS, 0)
    return {
        "forecast, s": forecasted - started,
        "summed paths, s": time.perf_counter() - forecasted,
        "peak GB": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20,
    }
