"""Running a local call on every part, and reading its results where they lie."""

import pickle
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, NoReturn

import pandas as pd
import pyarrow as pa

from priorcast.clusters.engines import Engine, pickled
from priorcast.clusters.parts import Parts
from priorcast.errors import InputError, quoted
from priorcast.frames.absent import last_tick
from priorcast.frames.failures import (
    EverySeriesFailed,
    Failures,
    OnError,
    with_failures,
    without_failed,
)
from priorcast.frames.kinds import Frame, FrameKind, kind_of, periods_as_text, to_pandas
from priorcast.frames.panels import DataOptions, to_panel
from priorcast.runtime.parallel import on_one_core

RESULTS = pa.schema({"note": pa.binary(), "result": pa.binary()})

# From a part's history and futures, to what stays on the cluster and a note for the driver.
Work = Callable[[pd.DataFrame, list[pd.DataFrame | None]], tuple[Any, Any]]


@dataclass(frozen=True)
class Job:
    """One local result for each part that has any, held by the engine."""

    engine: Engine
    results: Frame
    notes: list[Any]
    failures: Failures
    kind: FrameKind  # Arrow, with the caller's types of id and time

    def frame(self, read: Callable[[Any], pd.DataFrame], specimen: Any) -> Frame:
        """`read` of every result, as one frame. A small local `specimen` tells its columns."""
        kind = self.kind
        schema = _as_arrow(read(specimen), kind).schema

        def rows(table: pa.Table) -> Iterator[pa.Table]:
            return (_as_arrow(frame, kind) for frame in _each_result(table, read))

        return self.engine.map(self.results, rows, schema)

    def gather(self, read: Callable[[Any], Any]) -> list[Any]:
        """`read` of every result, brought to the driver."""
        return self.engine.gather(self.results, lambda table: _each_result(table, read))

    def distribute(self, frame: pd.DataFrame) -> Frame:
        return self.engine.adopt(_as_arrow(frame, self.kind))


def run_job(parts: Parts, work: Work, on_error: OnError) -> Job:
    """Call `work` once a part, and raise here what bad input raised there."""
    engine, reader, inputs = parts.engine, parts.reader, len(parts.inputs)

    def attempt(pieces: pa.Table) -> tuple[Any, Any]:
        try:
            history, *others = (reader.joined(pieces, k) for k in range(inputs))
            ahead = [None if one is None else to_pandas(one, "future") for one in others]
            id_col, related = reader.columns.id, reader.together is not None
            if history is None and related:
                launch = next(one for one in ahead if one is not None)[id_col].iloc[0]
                raise InputError(f"The launch {quoted(launch)} has no related series.")
            if history is None:
                return None, (None, {}, None)
            failures: Failures = {}

            def build(kept: pd.DataFrame) -> tuple[Any, Any]:
                failed = failures if related else {}
                return work(kept, [without_failed(one, id_col, failed) for one in ahead])

            frame = to_pandas(history, "The data")
            (result, note), _ = with_failures(build, frame, id_col, on_error, failures)
            return result, (note, failures, kind_of(history, reader.columns))
        except EverySeriesFailed as error:
            return None, (None, error.failures, None)
        except InputError as error:  # engines would wrap it in errors of their own, and retry
            return None, error

    def one_part(pieces: pa.Table) -> Iterator[pa.Table]:
        result, note = on_one_core(attempt, pieces)
        yield pa.table([[pickled(note)], [pickled(result)]], schema=RESULTS)

    by_part = {"by": "part", "algo": "hash", "num": parts.count}
    done = engine.persist(engine.map(parts.pieces(), one_part, RESULTS, by_part))
    reports = engine.unpickled(engine.select(done, "note"))
    if errors := [report for report in reports if isinstance(report, InputError)]:
        raise min(errors, key=str)
    failures = dict(sorted(item for _, failed, _ in reports for item in failed.items()))
    if not (worked := [(note, kind) for note, _, kind in reports if kind is not None]):
        raise EverySeriesFailed(failures)
    return Job(
        engine, engine.select(done, "result"), [n for n, _ in worked], failures, worked[0][1]
    )


def shared_options(parts: Parts, data: DataOptions) -> DataOptions:
    """The options for each part, with all that depends on the other parts settled."""
    local = parts.local_options(data)
    if data.absent != "zero":
        return local

    def measure(history: pd.DataFrame, _: Any) -> tuple[None, int]:
        return None, last_tick(to_panel(history, local.columns, local.freq, absent="missing"))

    return local._replace(end=max(run_job(parts, measure, data.on_error).notes))


def local_only(name: str, advice: str) -> Callable[..., NoReturn]:
    """A method that refuses, for what would need all series in one process."""

    def refuse(self: Any, *args: Any, **kwargs: Any) -> NoReturn:
        raise InputError(f"{name} needs all series in one process, not on a cluster. {advice}")

    return refuse


def _each_result(table: pa.Table, read: Callable[[Any], Any]) -> Iterator[Any]:
    for stored in table["result"]:
        if (result := pickle.loads(stored.as_py())) is not None:
            yield on_one_core(read, result)


def _as_arrow(frame: pd.DataFrame, kind: FrameKind) -> pa.Table:
    return kind.convert(periods_as_text(frame)).replace_schema_metadata()
