"""Dealing whole series into parts, and settling the frequency that all the parts share."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from priorcast.clusters.engines import Engine, engine_name
from priorcast.data.panel import Columns, Level
from priorcast.data.timegrid import TimeGrid
from priorcast.errors import InputError
from priorcast.frames.dates import ISO_DATE
from priorcast.frames.failures import with_failures
from priorcast.frames.groups import columns_of, read_label
from priorcast.frames.kinds import Frame
from priorcast.frames.panels import DataOptions, to_panel, with_main_columns
from priorcast.frames.spellings import without_spelling

ROWS_A_PART = 250_000  # seconds of work, and paths that fit a worker's memory
PARTS_A_SLOT = 2  # at least, so that uneven parts still keep the workers busy
ROWS_FOR_FREQUENCY = 1_000_000
# A piece is the rows that one batch of one input gives to one part.
PIECES = pa.schema({"part": pa.int64(), "input": pa.int64(), "rows": pa.binary()})


@dataclass(frozen=True)
class Reader:
    """What a worker needs to read the caller's rows."""

    columns: Columns
    # With groups, the columns whose values keep series together; none keeps all together.
    together: Level | None = None

    def hashes(self, table: pa.Table, names: Level) -> np.ndarray:
        """Of each row's values: the same in every process, for every width of integer, and
        for ids that differ only in spelling, which must meet to be noticed.
        """
        hashes = np.zeros(len(table), np.uint64)
        for name in names:
            if table[name].null_count:
                what = "series id" if name == self.columns.id else "group"
                raise InputError(f"Column {name!r} has a row with no {what}.")
            codes, distinct = pd.factorize(table[name].to_pandas(), use_na_sentinel=False)
            own = pd.util.hash_array(without_spelling(distinct))
            hashes = 31 * hashes + own[codes]
        return hashes

    def pieces(self, table: pa.Table, position: int, parts: int) -> Iterator[pa.Table]:
        names = (self.columns.id,) if self.together is None else self.together
        owners = pd.Series(self.hashes(table, names) % np.uint64(parts))
        for part, rows in owners.groupby(owners).indices.items():
            packed = pa.BufferOutputStream()
            with pa.ipc.new_stream(packed, table.schema) as writer:
                writer.write(table.take(rows))
            yield pa.table([[part], [position], [packed.getvalue().to_pybytes()]], schema=PIECES)

    def joined(self, pieces: pa.Table, position: int) -> pa.Table | None:
        """One input's rows in a part, if it has any there."""
        own = pieces.filter(pc.field("input") == position)["rows"].to_pylist()
        tables = [pa.ipc.open_stream(rows).read_all() for rows in own]
        return self.checked(pa.concat_tables(tables)) if tables else None

    def checked(self, table: pa.Table) -> pa.Table:
        times = table[self.columns.time]
        if pa.types.is_string(times.type) or pa.types.is_large_string(times.type):
            # Other spellings are told apart by the whole column, which no worker sees.
            odd = times.filter(pc.invert(pc.match_substring_regex(times, f"^{ISO_DATE}$")))
            if len(odd):
                raise InputError(
                    f"Column {self.columns.time!r}: on a cluster, dates as text must be like "
                    f"'2024-01-31' or '2024-01-31 09:00'; got {odd[0].as_py()!r}. Convert them."
                )
        return table


def _apart(groups: tuple[Level, ...] | None) -> tuple[Level, ...] | None:
    """The levels under the columns that they all share. Each value of those is its own hierarchy.

    Where they share none, the top is the total, and all series must meet in one part.
    """
    if groups is None or len(groups) == 1:
        return groups
    top = tuple(name for name in groups[1] if all(name in level for level in groups[1:]))
    return top, *(level for level in groups[1:] if set(level) != set(top))


class Parts:
    """The caller's frames, regrouped so that a part holds all rows of its series in each."""

    def __init__(self, df: Frame, futures: list[Frame], data: DataOptions) -> None:
        self.engine = engine = Engine(df)
        columns, self._groups = data.columns, _apart(data.groups)
        self.reader = Reader(columns, self._groups and self._groups[0])
        self._history = self._checked(df, "The data", [*columns, *columns_of(data.groups)])
        needed = [*columns[:2], *(self.reader.together or ())]
        ahead = [self._checked(one, "future", needed) for one in futures]
        self.inputs = [self._history, *ahead]
        self._rows = engine.count(self._history)
        if self._rows == 0:
            raise InputError("The data has no rows.")
        self.count = max(math.ceil(self._rows / ROWS_A_PART), PARTS_A_SLOT * engine.slots)
        if self.reader.together:
            self._refuse_moves(self.reader.together)

    def pieces(self) -> Frame:
        """A frame of `PIECES`. Input 0 is the history, and the futures follow."""
        reader, count = self.reader, self.count

        def dealt(position: int, frame: Frame) -> Frame:
            return self.engine.map(
                frame, lambda table: reader.pieces(table, position, count), PIECES
            )

        return self.engine.union([dealt(*one) for one in enumerate(self.inputs)])

    def local_options(self, data: DataOptions) -> DataOptions:
        """For a part: all share one frequency, and `run_job` deals with bad series."""
        freq = self._inferred_grid(data) if data.freq is None else data.freq
        return data._replace(freq=freq, on_error="raise", groups=self._groups)

    def _refuse_moves(self, names: Level) -> None:
        """A series whose group changes would land in two parts, and neither could tell."""
        wanted = [self.reader.columns.id, *names]

        def distinct(table: pa.Table) -> Iterator[pd.DataFrame]:
            yield table.select(wanted).to_pandas().drop_duplicates()

        rows = pd.concat(self.engine.gather(self._history, distinct)).dropna(subset=wanted[:1])
        codes, ids = rows[wanted[0]].factorize(sort=True)
        for name in names:
            read_label(rows[name], ids, codes)

    def _inferred_grid(self, data: DataOptions) -> TimeGrid:
        """From the series whose ids hash lowest, which no partitioning of the frame changes."""
        reader, columns = self.reader, self.reader.columns
        limit = 2.0**64 * ROWS_FOR_FREQUENCY / self._rows

        def sampled(table: pa.Table) -> Iterator[pa.Table]:
            table = table.select(columns).filter(pc.is_valid(table[columns.id]))
            hashes = reader.hashes(table, (columns.id,)).astype(float)
            # The very lowest is always kept, in case a few long series all miss the limit.
            yield table.filter(hashes <= max(limit, hashes.min(initial=2.0**64)))

        collected = pa.concat_tables(self.engine.gather(self._history, sampled))
        sample = reader.checked(pa.concat_tables(sampled(collected)))
        build = partial(to_panel, columns=columns, absent=data.absent)
        return with_failures(build, sample, columns.id, data.on_error)[0].grid

    def _checked(self, frame: Frame, label: str, needed: list[Any]) -> Frame:
        if engine_name(frame) is None:
            frame = with_main_columns(frame, self.reader.columns, label, needed)
            frame = pa.Table.from_pandas(frame, preserve_index=False)
        elif engine_name(frame) != self.engine.name:
            raise InputError(
                f"{label} must be a local frame or, like the data, {self.engine.name}."
            )
        frame = self.engine.adopt(frame, needed)
        names = self.engine.schema(frame).names
        missing = [name for name in needed if name not in names]
        if missing and missing[0] not in self.reader.columns:
            raise InputError(
                f"{label} has no column {missing[0]!r}, which groups names; it has {names[:20]}."
            )
        if missing:
            raise InputError(
                f"{label} has no column {missing[0]!r}; it has {names[:20]}. On a cluster, even "
                "one series needs an id. Name the columns with id_col, time_col and target_col."
            )
        return frame
