"""Polars and Arrow frames: turned to pandas on the way in, and back on the way out."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from functools import wraps
from typing import Any, ParamSpec

import narwhals.stable.v2 as nw
import pandas as pd
import pyarrow as pa

from priorcast.data.panel import Columns
from priorcast.errors import InputError

Frame = Any  # a pandas or Polars DataFrame, or an Arrow Table
Arguments = ParamSpec("Arguments")


@dataclass(frozen=True)
class FrameKind:
    """The library of the caller's frame, and those of its types that pandas does not keep."""

    library: nw.Implementation = nw.Implementation.PANDAS
    id_column: Hashable = None
    id_type: Any = None
    has_dates: bool = False  # as against timestamps

    def for_table(self, scores: pd.DataFrame) -> "FrameKind":
        """Beside a "level", ids are text, since groups have them too."""
        by_level = "level" in scores.columns and self.id_column != "level"
        return replace(self, id_column=None) if by_level else self

    def convert(self, frame: pd.DataFrame) -> Frame:
        if self.library is nw.Implementation.PANDAS:
            return frame
        backend: Any = self.library
        if self.library is nw.Implementation.POLARS:
            frame = periods_as_text(frame)
        result = nw.from_arrow(pa.Table.from_pandas(frame, preserve_index=False), backend=backend)
        types: dict[Any, Any] = {}
        for name in frame.select_dtypes("datetime").columns if self.has_dates else ():
            if frame[name].equals(frame[name].dt.normalize()):
                types[name] = nw.Date
        if self.id_column in frame.columns and result.schema[str(self.id_column)] != self.id_type:
            types[self.id_column] = self.id_type
        casts = [nw.col(name).cast(dtype) for name, dtype in types.items()]
        return (result.with_columns(casts) if casts else result).to_native()


PANDAS = FrameKind()


def periods_as_text(frame: pd.DataFrame) -> pd.DataFrame:
    """For Polars and the clusters, which have no type for periods."""
    periods = [name for name, dtype in frame.dtypes.items() if isinstance(dtype, pd.PeriodDtype)]
    return frame.astype(dict.fromkeys(periods, str)) if periods else frame


def to_pandas(frame: Frame, label: str, series_name: Hashable = None) -> pd.DataFrame:
    """`frame` in pandas. A pandas Series becomes the column `series_name`, or keeps its name."""
    if isinstance(frame, pd.Series):
        return frame.to_frame(frame.name if series_name is None else series_name)
    if isinstance(frame, pd.DataFrame):
        return frame
    wrapped = nw.from_native(frame, pass_through=True)
    if not isinstance(wrapped, nw.DataFrame):
        advice = " Collect it first." if isinstance(wrapped, nw.LazyFrame) else ""
        raise InputError(
            f"{label} must be a pandas, Polars or Arrow frame; got {type(frame).__name__}.{advice}"
        )
    table = wrapped.to_arrow()
    # Polars numbers its categories without a sign, which older pyarrow cannot give to pandas.
    for k, field in enumerate(table.schema):
        if pa.types.is_dictionary(field.type):
            signed = pa.dictionary(pa.int32(), field.type.value_type, field.type.ordered)
            table = table.set_column(k, field.name, table.column(k).cast(signed))
    return table.to_pandas(date_as_object=False, ignore_metadata=True)


def kind_of(frame: Frame, columns: Columns) -> FrameKind:
    """The kind of a frame that `to_pandas` has accepted."""
    if isinstance(frame, pd.DataFrame | pd.Series):
        return PANDAS
    wrapped = nw.from_native(frame, eager_only=True)
    types: dict[Any, Any] = dict(wrapped.schema)
    id_column = columns.id if columns.id in types else None
    has_dates = types.get(columns.time) == nw.Date
    return FrameKind(wrapped.implementation, id_column, types.get(id_column), has_dates)


def in_callers_kind(method: Callable[Arguments, pd.DataFrame]) -> Callable[Arguments, Frame]:
    """For the methods of a result with a `kind`, which build their frames in pandas."""

    @wraps(method)
    def converted(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Frame:
        result: Any = args[0]
        return result.kind.convert(method(*args, **kwargs))

    return converted
