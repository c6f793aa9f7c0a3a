"""Draws from the prior, as a frame or a picture."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from priorcast import limits
from priorcast.errors import InputError
from priorcast.prior.settings import PriorSettings, checked, pace_of
from priorcast.prior.simulator import simulate

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MOST_PLOTTED = 24
MOST_VALUES = 100_000_000


def draw(
    n: int = 12,
    length: int = 120,
    freq: str = "MS",
    seed: int = 0,
    settings: PriorSettings | None = None,
) -> pd.DataFrame:
    """`n` series of `length` steps, as a long frame of `unique_id`, `ds` and `y`."""
    n = limits.whole_number("n", n)
    length = limits.whole_number("length", length, most=MOST_VALUES // n)
    seed, settings = (
        limits.whole_number("seed", seed, least=0),
        checked(settings or PriorSettings()),
    )
    times = laid_out(length, freq)
    (step_seconds, periods), tempo = pace_of(freq)
    rng = np.random.default_rng(seed)
    values = [
        simulate(rng, length, 0, step_seconds, np.array(periods), tempo, settings) for _ in range(n)
    ]
    return pd.DataFrame(
        {
            "unique_id": np.repeat(np.arange(n), length),
            "ds": np.tile(times, n),
            "y": np.ravel(values),
        }
    )


def laid_out(length: int, freq: str) -> pd.DatetimeIndex:
    try:
        return pd.date_range("2000-01-01", periods=length, freq=freq, unit="us")
    except ValueError as error:
        raise InputError(f"Cannot lay out {length} steps of freq={freq!r}: {error}") from error


def plot(draws: pd.DataFrame) -> "Figure":
    """One small chart for each of the first series in a frame from `draw`."""
    from priorcast.results.plots import new_chart

    ids = draws["unique_id"].unique()[:MOST_PLOTTED]
    chart, axes = new_chart(len(ids), 3, (3.8, 1.7))
    for ax, series_id in zip(axes, ids, strict=True):
        ax.plot(draws.loc[draws["unique_id"] == series_id, "y"].to_numpy(), linewidth=0.9)
    return chart
