"""`ClusterForecast`: a `Forecast` for each part, read as one."""

from collections.abc import Callable, Iterable
from operator import methodcaller
from typing import Any

import numpy as np
import pandas as pd

from priorcast.clusters.job import Job, local_only, run_job
from priorcast.clusters.parts import Parts
from priorcast.errors import quoted
from priorcast.frames.failures import refuse
from priorcast.frames.kinds import Frame
from priorcast.frames.panels import DataOptions
from priorcast.results.forecast import DECILES, Forecast
from priorcast.results.scenarios import Scenarios

FEW_SERIES = "Select some series, collect them into pandas, and forecast those."


class ClusterForecast:
    """What `forecast` returns for a Dask, Spark or Ray frame.

    The methods are those of `Forecast`, and give frames of the same engine, in no fixed order.
    """

    def __init__(self, job: Job) -> None:
        self._job = job
        self._specimen: Forecast = job.notes[0][1]
        self.h, self.failures = self._specimen.h, job.failures

    def __repr__(self) -> str:
        series = sum(count for count, _ in self._job.notes)
        freq = self._specimen.panel.grid.name
        return f"ClusterForecast({series} series, h={self.h}, freq={freq!r})"

    def quantiles(self, levels: Iterable[float] = DECILES) -> Frame:
        return self._frame("quantiles", _reusable(levels))

    def to_frame(self, level: Iterable[float] = (80, 95)) -> Frame:
        return self._frame("to_frame", _reusable(level))

    def simulate(self, draws: int = 1000, seed: int | None = None) -> Frame:
        return self._frame("simulate", draws, _settled(seed))

    def total(
        self,
        by: str | None = None,
        levels: Iterable[float] = DECILES,
        draws: int = 1000,
        seed: int | None = 0,
    ) -> Frame:
        return self._frame("total", by, _reusable(levels), draws, _settled(seed))

    def peak(
        self, levels: Iterable[float] = DECILES, draws: int = 1000, seed: int | None = 0
    ) -> Frame:
        return self._frame("peak", _reusable(levels), draws, _settled(seed))

    def crossing(self, threshold: Any, draws: int = 1000, seed: int | None = 0) -> Frame:
        return self._frame("crossing", threshold, draws, _settled(seed))

    ids = property(local_only("ids", "Read them from to_frame()."))
    used = property(local_only("used", FEW_SERIES))
    paths = local_only("paths", "Use simulate().")
    quantile_array = local_only("quantile_array", "Use quantiles().")
    mean_array = local_only("mean_array", "Use to_frame().")
    take = local_only("take", FEW_SERIES)
    plot = local_only("plot", FEW_SERIES)

    def _frame(self, method: str, *arguments: Any) -> Frame:
        return self._job.frame(methodcaller(method, *arguments), self._specimen)


def forecast_on_cluster(
    forecast: Callable[..., Forecast], df: Frame, future: Any, data: DataOptions
) -> ClusterForecast:
    """Run the local `forecast` on each part."""
    weights = future.weights.tolist() if isinstance(future, Scenarios) else None
    futures = [] if future is None else future.futures if weights else [future]
    parts, columns = Parts(df, futures, data.columns), data.columns
    local = parts.local_options(data)

    def work(history: pd.DataFrame, ahead: list[pd.DataFrame | None]) -> tuple[Any, Any]:
        ids = pd.Index(history[columns.id].unique()).sort_values()
        for one in ahead:  # or a part with none of its series there would fail as a whole
            absent = ~ids.isin([] if one is None else one[columns.id])
            refuse(absent, ids, None, lambda i: f"future lacks series {quoted(ids[i])}.")
        own = Scenarios(ahead, weights) if weights else next(iter(ahead), None)
        result = forecast(history, own, local, False)
        return result, (len(ids), result.take(np.zeros(1, int)))

    return ClusterForecast(run_job(parts, work, data.on_error))


def _reusable(levels: Iterable[float]) -> Any:
    return list(levels) if isinstance(levels, Iterable) else levels


def _settled(seed: int | None) -> int:
    """Drawn here, so that a frame which the engine computes twice holds the same paths."""
    return int(np.random.default_rng().integers(2**63)) if seed is None else seed
