"""`ClusterForecast`: a `Forecast` for each part, read as one."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import reduce
from operator import methodcaller
from typing import Any

import numpy as np
import pandas as pd

from priorcast.clusters.job import Job, local_only, run_job, shared_options
from priorcast.clusters.parts import Parts
from priorcast.data.panel import Level
from priorcast.distributions.samplers import Steps
from priorcast.errors import InputError, quoted
from priorcast.frames.failures import refuse
from priorcast.frames.groups import checked_level, columns_of
from priorcast.frames.kinds import Frame
from priorcast.frames.panels import DataOptions
from priorcast.results.forecast import DECILES, Forecast, settled_seed
from priorcast.results.scenarios import Scenarios

FEW_SERIES = "Select some series, collect them into pandas, and forecast those."


class ClusterForecast:
    """What `forecast` returns for a Dask, Spark or Ray frame.

    The methods are those of `Forecast`, and give frames of the same engine, in no fixed order.
    """

    def __init__(self, job: Job, together: Level | None, sums: tuple[Level, ...] = ()) -> None:
        self._job, self._together, self._sums = job, together, sums
        self._specimen: Forecast = job.notes[0][1]
        self.h, self.failures = self._specimen.h, job.failures

    def __repr__(self) -> str:
        series = sum(count for count, _ in self._job.notes)
        freq = self._specimen.panel.grid.name
        what = "sums of " * bool(self._sums) + f"{series} series"
        return f"ClusterForecast({what}, h={self.h}, freq={freq!r})"

    def quantiles(self, levels: Iterable[float] = DECILES) -> Frame:
        return self._frame("quantiles", _reusable(levels))

    def to_frame(self, level: Iterable[float] = (80, 95)) -> Frame:
        return self._frame("to_frame", _reusable(level))

    def simulate(self, draws: int = 1000, seed: int | None = None) -> Frame:
        # The seed is settled here, or a frame that is computed twice would hold other paths.
        return self._frame("simulate", draws, settled_seed(seed))

    def total(
        self,
        by: str | None = None,
        levels: Iterable[float] = DECILES,
        draws: int = 1000,
        seed: int | None = 0,
        *,
        lead_time: Any = None,
    ) -> Frame:
        arguments = by, _reusable(levels), draws, settled_seed(seed)
        return self._frame("total", *arguments, lead_time=lead_time)

    def to_nixtla(
        self, level: Iterable[float] = (80, 95), alias: str = "priorcast", point: str = "mean"
    ) -> Frame:
        return self._frame("to_nixtla", _reusable(level), alias, point)

    def peak(
        self, levels: Iterable[float] = DECILES, draws: int = 1000, seed: int | None = 0
    ) -> Frame:
        return self._frame("peak", _reusable(levels), draws, settled_seed(seed))

    def crossing(self, threshold: Any, draws: int = 1000, seed: int | None = 0) -> Frame:
        return self._frame("crossing", threshold, draws, settled_seed(seed))

    def aggregate(self, by: Any = None) -> "ClusterForecast":
        """Only of series that travel together, which `groups` sees to."""
        level = () if by is None else checked_level(by, "by")
        if self._together is None or not {*self._together} <= {*level}:
            raise InputError(
                "On a cluster, the series of a sum must travel together, as they do with "
                f"groups={[list(level)] if level else []}. Or sum simulate() by sample_id and time."
            )
        _summed(self._specimen, (*self._sums, level))  # refuses a column that cannot group
        job = replace(self._job, kind=replace(self._job.kind, id_column=None))
        return ClusterForecast(job, self._together, (*self._sums, level))

    ids = property(local_only("ids", "Read them from to_frame()."))
    used = property(local_only("used", FEW_SERIES))
    paths = local_only("paths", "Use simulate().")
    quantile_array = local_only("quantile_array", "Use quantiles().")
    mean_array = local_only("mean_array", "Use to_frame().")
    take = local_only("take", FEW_SERIES)
    plot = local_only("plot", FEW_SERIES)
    explain = local_only("explain", FEW_SERIES)
    drivers = local_only("drivers", FEW_SERIES)
    plot_explanation = local_only("plot_explanation", FEW_SERIES)
    score = local_only("score", "Join to_frame() with the actuals.")
    save = local_only("save", "Write to_frame() or simulate() with the engine.")

    def _frame(self, method: str, *arguments: Any, **keywords: Any) -> Frame:
        ask, sums = methodcaller(method, *arguments, **keywords), self._sums
        return self._job.frame(lambda part: ask(_summed(part, sums)), self._specimen)


def forecast_on_cluster(
    forecast: Callable[..., Forecast], df: Frame, future: Any, data: DataOptions
) -> ClusterForecast:
    """Run the local `forecast` on each part."""
    weights = future.weights.tolist() if isinstance(future, Scenarios) else None
    futures = [] if future is None else future.futures if weights else [future]
    parts, columns = Parts(df, futures, data), data.columns
    local = shared_options(parts, data)
    keys = (*columns, *columns_of(data.groups))
    plans = any({*parts.engine.schema(one).names} - {*keys} for one in parts.inputs[1:])

    def work(history: pd.DataFrame, ahead: list[pd.DataFrame | None]) -> tuple[Any, Any]:
        ids = pd.Index(history[columns.id].unique()).sort_values()
        # Or a part with none of its series there would fail as a whole. With groups, a future may
        # hold only launches.
        for one in ahead if data.groups is None or plans else ():
            absent = ~ids.isin([] if one is None else one[columns.id])
            refuse(absent, ids, None, lambda i: f"future lacks series {quoted(ids[i])}.")
        own = Scenarios(ahead, weights) if weights else next(iter(ahead), None)
        result = forecast(history, own, local, False)
        return result, (len(result.ids), _specimen(result))

    return ClusterForecast(run_job(parts, work, data.on_error), parts.reader.together)


def _reusable(levels: Iterable[float]) -> Any:
    return list(levels) if isinstance(levels, Iterable) else levels


def _summed(forecast: Forecast, levels: tuple[Level, ...]) -> Forecast:
    return reduce(Forecast.aggregate, levels, forecast)


def _specimen(forecast: Forecast) -> Forecast:
    """One series that tells the columns of any result. It holds nothing of its hierarchy."""
    first = forecast.take(np.zeros(1, int))
    return replace(
        first,
        sampler=Forecast.of(first.panel, Steps.blank(1, first.h, 0), "").sampler,
        scenarios=(),
    )
