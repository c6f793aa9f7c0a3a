"""The ids, times and types of a user's frame, as plain values and arrays that a file can hold."""

import uuid
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
import pandas as pd
import pyarrow as pa

from priorcast.errors import InputError

TYPE_ARGUMENTS = ("categories", "time_unit", "time_zone", "precision", "scale")  # of narwhals'


def to_stored(value: Any) -> tuple[str, dict[str, Any]]:
    """The kind of a value, and the fields from which `from_stored` makes it again."""
    if (
        isinstance(value, pd.Index) and value.dtype == "string[pyarrow]"
    ):  # Arrow forgets the storage
        return "index", {"values": value.to_numpy(), "name": value.name, "dtype": "string[pyarrow]"}
    if isinstance(value, pd.Index):
        plain = value.dtype == object  # which may mix types, as no Arrow column does
        return "index", {
            "values": value.to_numpy() if plain else _column(value),
            "name": value.name,
        }
    if isinstance(value, np.dtype):
        return "numpy type", {"name": value.str}
    if isinstance(value, pd.api.extensions.ExtensionDtype):
        return "pandas type", {"column": _column(pd.array([], value))}
    if isinstance(value, pd.offsets.BaseOffset):
        keywords = {name: one for name, one in value.kwds.items() if name != "calendar"}
        if (calendar := value.kwds.get("calendar")) is not None:
            keywords |= {
                "weekmask": (*calendar.weekmask.tolist(),),
                "holidays": (*calendar.holidays,),
            }
        keywords |= {"n": value.n, "normalize": value.normalize}
        return "offset", {"name": type(value).__name__, "keywords": keywords}
    if isinstance(value, nw.Implementation):
        return "library", {"name": value.name}
    if isinstance(value, nw.dtypes.DType):
        keywords = {name: getattr(value, name) for name in TYPE_ARGUMENTS if hasattr(value, name)}
        return "column type", {"name": type(value).__name__, "keywords": keywords}
    if isinstance(value, uuid.UUID):
        return "uuid", {"text": str(value)}
    try:
        return "value", {"column": _column([value])}
    except pa.ArrowException as error:
        raise InputError(
            f"This forecast holds a {type(value).__name__}, which cannot be saved. Ids must be "
            "text, numbers or times, and a model's own sampler has no stored form."
        ) from error


def from_stored(kind: str, fields: dict[str, Any]) -> Any:
    match kind:
        case "index":
            values = fields["values"]
            values = values if values.dtype == object else _series(values)
            dtype = fields.get("dtype", values.dtype)
            return pd.Index(values, dtype, tupleize_cols=False).rename(fields["name"])
        case "numpy type":
            return np.dtype(fields["name"])
        case "pandas type":
            return _series(fields["column"]).dtype
        case "offset":
            return _subclass(pd.offsets, pd.offsets.BaseOffset, fields)
        case "library":
            return nw.Implementation[fields["name"]]
        case "column type":
            return _subclass(nw, nw.dtypes.DType, fields)
        case "uuid":
            return uuid.UUID(fields["text"])
        case "value":
            return _series(fields["column"]).iloc[0]
    raise ValueError(f"unknown kind of object: {kind}")


def _subclass(module: Any, base: type, fields: dict[str, Any]) -> Any:
    if not issubclass(kind := getattr(module, fields["name"]), base):
        raise ValueError(f"{fields['name']} is not a {base.__name__}")
    return kind(**fields["keywords"])


def _column(values: Any) -> np.ndarray:
    """As the bytes of an Arrow stream, which keeps zones, periods and categories."""
    table = pa.Table.from_pandas(pd.DataFrame({"values": values}), preserve_index=False)
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, table.schema) as stream:
        stream.write_table(table)
    return np.frombuffer(sink.getvalue(), np.uint8)


def _series(column: np.ndarray) -> pd.Series:
    return pa.ipc.open_stream(column.tobytes()).read_pandas()["values"]
