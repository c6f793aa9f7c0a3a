"""Mapping over a distributed frame, and the little that Fugue leaves different between engines."""

import pickle
from collections.abc import Callable, Collection, Hashable, Iterable
from importlib import import_module
from typing import Any

import pyarrow as pa

from priorcast.errors import InputError
from priorcast.frames.kinds import Frame

EXTRAS = {"dask": "dask", "pyspark": "spark", "ray": "ray"}  # by the package that a frame is from
PICKLES = pa.schema({"value": pa.binary()})


def engine_name(frame: Frame) -> str | None:
    """The engine that holds `frame`; None for a local one."""
    return EXTRAS.get(type(frame).__module__.partition(".")[0])


class Engine:
    """The cluster behind a frame. Workers read and write Arrow tables."""

    def __init__(self, frame: Frame) -> None:
        self.name = engine_name(frame)
        try:
            import_module(f"fugue_{self.name}")
            import_module("cloudpickle")
        except ImportError as error:
            raise ImportError(f'This frame needs: pip install "priorcast[{self.name}]"') from error
        self._api = import_module("fugue.api")
        if not self._api.is_df(frame):
            raise InputError(
                f"The data must be a Dask or Spark DataFrame or a Ray Dataset; got {type(frame)}."
            )
        if self.name == "dask":
            _require_client()
        self._engine = import_module("fugue.execution").make_execution_engine(infer_by=[frame])
        self.slots: int = self._engine.get_current_parallelism()

    def adopt(self, frame: Frame, wanted: Collection[Hashable] = ()) -> Frame:
        """A frame of this engine, or a local Arrow table, in a form that Fugue accepts."""
        if self.name == "dask" and engine_name(frame):
            # Fugue has no categories and keeps no index, which may be one of the `wanted` columns.
            frame = frame.reset_index(drop=frame.index.name not in {*wanted} - {*frame.columns})
            categories = frame.select_dtypes("category").dtypes.items()
            return frame.astype({name: dtype.categories.dtype for name, dtype in categories})
        return self._engine.to_df(self._api.as_fugue_df(frame)).native

    def schema(self, frame: Frame) -> pa.Schema:
        return self._api.get_schema(frame).pa_schema

    def count(self, frame: Frame) -> int:
        return int(self._api.count(frame))

    def map(
        self,
        frame: Frame,
        work: Callable[[pa.Table], Iterable[pa.Table]],
        schema: pa.Schema,
        partition: dict[str, Any] | None = None,
    ) -> Frame:
        """`work` on each of the frame's own batches, or on each group that `partition` names."""

        def each(tables: Iterable[pa.Table]) -> Iterable[pa.Table]:
            for table in tables:
                if len(table):
                    yield from (result.cast(schema) for result in work(table))

        columns = import_module("fugue").Schema(schema)
        return self._api.transform(
            frame, each, schema=columns, partition=partition, engine=self._engine, as_fugue=True
        ).native

    def union(self, frames: list[Frame]) -> Frame:
        # Fugue would bring Ray's frames to the driver for this.
        if self.name == "dask":
            return import_module("dask.dataframe").concat(frames)
        first, *others = frames
        for other in others:
            first = first.union(other)
        return first

    def persist(self, frame: Frame) -> Frame:
        return self._api.persist(frame, engine=self._engine)

    def select(self, frame: Frame, column: str) -> Frame:
        return self._api.select_columns(frame, [column])

    def gather(self, frame: Frame, work: Callable[[pa.Table], Iterable[Any]]) -> list[Any]:
        """Whatever `work` yields on the frame's batches, brought to the driver."""

        def values(table: pa.Table) -> Iterable[pa.Table]:
            return (pa.table([[pickled(value)]], schema=PICKLES) for value in work(table))

        return self.unpickled(self.map(frame, values, PICKLES))

    def unpickled(self, frame: Frame) -> list[Any]:
        """The values in a frame of one column."""
        return [pickle.loads(value) for value in self._api.as_arrow(frame).column(0).to_pylist()]


def pickled(value: Any) -> bytes:
    import cloudpickle  # a backtest holds its models, which may be defined in a notebook

    return bytes(cloudpickle.dumps(value))


def _require_client() -> None:
    """Fugue would start a cluster unasked, with a dashboard open to the network."""
    try:
        import_module("distributed").get_client()
    except ValueError as error:
        raise InputError(
            "A Dask frame needs a running client. Start one with dask.distributed.Client()."
        ) from error
