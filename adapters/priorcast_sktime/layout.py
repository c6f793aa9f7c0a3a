"""`Layout`: how sktime's frames map to the core's series, and arrays back to frames."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from priorcast.data.panel import Columns

# No column of X can have these names by chance, and the core's messages read well with them.
COLUMNS = Columns("series of y", "index of y", "values of y")


@dataclass(frozen=True)
class Layout:
    """Each variable of each instance is one series of the core, in the order of the instances."""

    instances: pd.MultiIndex | None  # None for a single time series
    variables: pd.Index
    names: list[str | None]  # of the index levels, time last

    @classmethod
    def of(cls, y: pd.DataFrame) -> tuple["Layout", np.ndarray]:
        """The layout of `y`, and the instance of each of its rows."""
        if y.index.nlevels == 1:
            return cls(None, y.columns, y.index.names), np.zeros(len(y), int)
        levels = list(range(y.index.nlevels - 1))
        codes = y.groupby(level=levels, observed=True, dropna=False).ngroup().to_numpy()
        rows = y.index[np.unique(codes, return_index=True)[1]]
        instances = pd.MultiIndex.from_arrays([rows.get_level_values(level) for level in levels])
        return cls(instances, y.columns, y.index.names), codes

    def __len__(self) -> int:
        return 1 if self.instances is None else len(self.instances)

    def index(self, codes: np.ndarray, times: pd.Index) -> pd.Index:
        """sktime's index for the rows at these instances and times."""
        if self.instances is None:
            return times.rename(self.names[0])
        steps, level = times.factorize()
        return self._multi_index(codes, level, steps)

    def grid_index(self, times: pd.Index) -> pd.Index:
        """sktime's index for every instance at each of `times`."""
        if self.instances is None:
            return times.rename(self.names[0])
        codes, steps = np.divmod(np.arange(len(self) * len(times)), len(times))
        return self._multi_index(codes, times, steps)

    def long_frame(
        self, codes: np.ndarray, times: pd.Index, y: np.ndarray | None, X: pd.DataFrame | None
    ) -> pd.DataFrame:
        """The core's frame for these rows. Every variable gets the instance's covariates."""
        width = len(self.variables)
        variable, rows = np.divmod(np.arange(width * len(codes)), len(codes))
        ids = pd.Categorical.from_codes(codes[rows] * width + variable, self._ids())
        columns = {COLUMNS.id: ids, COLUMNS.time: times[rows]}
        if y is not None:
            columns[COLUMNS.target] = y.T.ravel()
        if X is not None:
            columns |= {name: column.array[rows] for name, column in X.items()}
        return pd.DataFrame(columns)

    def frame(self, values: np.ndarray, times: pd.Index, columns: pd.Index) -> pd.DataFrame:
        """A frame of `values` (series, times, ...), with the variables and the rest as columns."""
        values = values.reshape(len(self), len(self.variables), len(times), -1).swapaxes(1, 2)
        return pd.DataFrame(values.reshape(-1, len(columns)), self.grid_index(times), columns)

    def sample_frame(self, samples: np.ndarray, times: pd.Index) -> pd.DataFrame:
        """A frame of `samples` (series, draws, times), with the draw as its first index level."""
        draws, index = samples.shape[1], self.grid_index(times)
        if not isinstance(index, pd.MultiIndex):
            index = pd.MultiIndex([index], [np.arange(len(index))], names=index.names)
        index = pd.MultiIndex(
            [np.arange(draws), *index.levels],
            [np.arange(draws).repeat(len(index)), *(np.tile(c, draws) for c in index.codes)],
            names=["sample", *index.names],
            verify_integrity=False,
        )
        values = samples.reshape(len(self), -1, draws, len(times)).transpose(2, 0, 3, 1)
        return pd.DataFrame(values.reshape(len(index), -1), index, self.variables)

    def _multi_index(self, codes: np.ndarray, level: pd.Index, steps: np.ndarray) -> pd.MultiIndex:
        assert self.instances is not None
        return pd.MultiIndex(
            [*self.instances.levels, level],
            [*(own[codes] for own in self.instances.codes), steps],
            names=self.names,
            verify_integrity=False,
        )

    def _ids(self) -> list[str]:
        """The names that seed the paths and appear in messages: the core's own, where it can be."""
        if self.instances is None:
            keys = [(variable,) for variable in self.variables]
        elif len(self.variables) == 1:
            keys = self.instances.tolist()
        else:
            keys = [(*key, variable) for key in self.instances for variable in self.variables]
        return [str(key[0] if len(key) == 1 else key) for key in keys]
