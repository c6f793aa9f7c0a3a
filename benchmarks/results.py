"""`explain` on simulated series whose parts are known, its cost, and `score`'s false alarms.

The series are made here, and not by the prior that the networks were trained on.
"""

import time
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

import priorcast
from benchmarks.tables import markdown
from benchmarks.tasks import competitions
from priorcast.data.holiday_calendar import named_holidays

LEVEL = 100.0
CLEAR = 1.5  # times the noise: a part of this size is clear of it
TOLERANCE = 0.2
RATES = (0.05, 0.01, 0.001)


class World(NamedTuple):
    freq: str
    length: int
    h: int
    seasons: dict[str, float]  # each part's period
    drivers: tuple[str, ...] = ()  # of "price", "promotion", "leading", "useless" and "events"
    kind: str = "sum"  # or "product", or "counts" around a product


RETAIL = ("price", "promotion", "useless")
WORLDS = {
    "monthly": World("MS", 96, 18, {"season_yearly": 12}),
    "monthly, product": World("MS", 96, 18, {"season_yearly": 12}, (), "product"),
    "unannounced period": World("D", 200, 28, {"season_found": 11}),
    "weekly, covariates": World("W", 208, 26, {"season_yearly": 365.25 / 7}, RETAIL, "product"),
    "daily, holidays": World(
        "D", 1460, 60, {"season_weekly": 7, "season_yearly": 365.25}, ("events", *RETAIL)
    ),
    "daily, holidays, product": World("D", 1460, 60, {"season_weekly": 7}, ("events",), "product"),
    "daily, past-only covariate": World("D", 300, 5, {"season_weekly": 7}, ("leading",)),
    "daily counts": World("D", 300, 28, {"season_weekly": 7}, ("promotion",), "counts"),
    "hourly": World("h", 1344, 168, {"season_daily": 24, "season_weekly": 168}),
}


class Simulated(NamedTuple):
    history: pd.DataFrame
    future: pd.DataFrame | None
    actuals: pd.DataFrame
    parts: dict[str, np.ndarray]  # (series, h), the trend first
    noise: np.ndarray  # (series,)
    holidays: str | None

    def forecast(self) -> priorcast.Forecast:
        h = self.parts["trend"].shape[1]
        return priorcast.forecast(self.history, h, self.future, holidays=self.holidays)


def simulate(world: World, count: int, seed: int = 0) -> Simulated:
    rng, steps = np.random.default_rng(seed), np.arange(world.length + world.h)
    times = pd.date_range(end="2025-01-15", periods=len(steps), freq=world.freq)

    def sizes(low: float, high: float) -> np.ndarray:
        return rng.uniform(low, high, (count, 1))

    trend = LEVEL * (1 + sizes(-0.3, 0.6) * steps / len(steps))
    shares, columns, shape = {}, {}, trend.shape
    for name, period in world.seasons.items():
        first = 2 * np.pi * steps / period
        wave = sum(sizes(0.2, 1) / k * np.sin(k * first + sizes(0, 7)) for k in (1, 2, 3))
        shares[name] = sizes(0.04, 0.2) * wave / wave.std(1, keepdims=True)
    if "events" in world.drivers:
        days = np.concatenate([*named_holidays("US", times[0].year, times[-1].year).values()])
        shares["events"] = sizes(-0.5, -0.2) * np.isin(times.values.astype("M8[D]").view(int), days)
    if "price" in world.drivers:
        columns["price"] = 3 + 0.3 * rng.standard_normal(shape)
        shares["price"] = sizes(-0.15, -0.04) * (columns["price"] - 3) / 0.3
    if "promotion" in world.drivers:
        columns["promotion"] = 1.0 * (rng.random(shape) < sizes(0.04, 0.25))
        shares["promotion"] = sizes(0.2, 0.6) * columns["promotion"]
    if "useless" in world.drivers:
        columns["useless"], shares["useless"] = rng.standard_normal(shape), np.zeros(shape)
    if "leading" in world.drivers:
        columns["leading"] = rng.standard_normal(shape)
        shares["leading"] = sizes(0.05, 0.15) * np.roll(columns["leading"], world.h, 1)

    parts, total = {"trend": trend}, trend
    for name, share in shares.items():
        parts[name] = share * (LEVEL if world.kind == "sum" else total)
        total = total + parts[name]
    noise = LEVEL * sizes(0.02, 0.05)
    if world.kind == "counts":
        values, noise = rng.poisson(total), np.full((count, 1), LEVEL**0.5)
    else:
        scale = 1 if world.kind == "sum" else total / LEVEL
        values = total + noise * scale * rng.standard_normal(shape)
    frame = pd.DataFrame({name: one.ravel() for name, one in (columns | {"y": values}).items()})
    frame = frame.assign(unique_id=np.arange(count).repeat(len(steps)), ds=np.tile(times, count))
    ahead, known = frame["ds"] >= times[world.length], [*({*columns} - {"leading"})]
    return Simulated(
        frame[~ahead],
        frame.loc[ahead, ["unique_id", "ds", *known]] if known else None,
        frame[ahead],
        {name: part[:, -world.h :] for name, part in parts.items()},
        noise[:, 0],
        "US" if "events" in world.drivers else None,
    )


def part_errors(world: Simulated, forecast: priorcast.Forecast) -> pd.DataFrame:
    """For each part: how its size and its path compare with the truth, where that is clear."""
    explained, drivers, rows = forecast.explain(), forecast.drivers(), {}
    for name, truth in world.parts.items():
        found = explained[name].to_numpy().reshape(truth.shape)
        size, found_size, miss = (np.linalg.norm(x, axis=1) for x in (truth, found, found - truth))
        clear = size > CLEAR * world.noise * np.count_nonzero(truth, axis=1) ** 0.5
        ratios = pd.Series(found_size[clear] / size[clear])
        rows[name] = {
            "clear": int(clear.sum()),
            "used": (drivers.loc[drivers["part"] == name, "status"] == "used").mean(),
            "size over true size": ratios.median(),
            "within 20%": (abs(ratios - 1) <= TOLERANCE).mean(),
            "error over true size": pd.Series(miss[clear] / size[clear]).median(),
        }
    return pd.DataFrame.from_dict(rows, orient="index")


def _seconds(work: Callable[[], object]) -> np.ndarray:
    started = np.array([time.perf_counter(), time.process_time()])
    work()
    return np.array([time.perf_counter(), time.process_time()]) - started


def _cost(forecast: Callable[[], priorcast.Forecast]) -> dict[str, float]:
    """The time to explain a new forecast, over the time to make it. The code must be warm."""
    made = []
    making = _seconds(lambda: made.append(forecast()))
    return dict(zip(("wall", "processor"), _seconds(made[0].explain) / making, strict=True))


def _flags(forecast: priorcast.Forecast, actuals: pd.DataFrame) -> dict[str, str]:
    shares = {rate: forecast.score(actuals, rate)["anomaly"].mean() for rate in RATES}
    return {f"flags at {rate:.1%}": f"{share:.2%}" for rate, share in shares.items()}


def run(count: int = 100) -> str:
    parts, rest = {}, {}
    for name, world in WORLDS.items():
        simulated = simulate(world, count)
        forecast = simulated.forecast()
        parts[name] = part_errors(simulated, forecast)
        rest[name] = _cost(simulated.forecast) | _flags(forecast, simulated.actuals)
    task = next(task for task in competitions() if task.name == "m3_monthly")
    make = partial(priorcast.forecast, task.frame(), task.horizon)
    forecast = make()
    steps, drawn = forecast.to_frame(), forecast.paths(1, seed=0, joint=False)
    rest["M3 monthly"] = _cost(make) | _flags(forecast, steps.assign(y=task.truths().ravel()))
    rest["its forecast's own draws"] = _flags(forecast, steps.assign(y=drawn.ravel()))
    table = pd.concat(parts)
    table.index = [f"{world}: {part}" for world, part in table.index]
    others = pd.DataFrame.from_dict(rest, orient="index")
    return (
        f"### Parts\n\n{markdown(table, 2)}\n\n"
        f"### The time of explain over the forecast's, and false alarms\n\n{markdown(others, 2)}"
    )
