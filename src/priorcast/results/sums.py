"""The forecast of sums of series, from the joint paths of those series."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from scipy import sparse

from priorcast.data.sums import summed
from priorcast.results import paths
from priorcast.results.paths import Block, DrawnSampler

if TYPE_CHECKING:
    from priorcast.results.forecast import Forecast


def sums_of(forecast: "Forecast", members: sparse.csr_array, ids: pd.Index) -> "Forecast":
    """A series for each row of `members` (sums, series)."""
    return replace(
        forecast,
        panel=summed(forecast.panel, members, ids),
        sampler=SumSampler(forecast, members),
        used=np.full(len(ids), "sum", object),
        kind=replace(forecast.kind, id_column=None),
        scenarios=tuple(sums_of(one, members, ids) for one in forecast.scenarios),
    )


@dataclass(frozen=True, eq=False)
class SumSampler(DrawnSampler):
    """Adds up the series' paths as they are drawn, so that they are never all held."""

    parts: "Forecast"
    members: sparse.csr_array

    @property
    def h(self) -> int:
        return self.parts.h

    @cached_property
    def support(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        sampler = self.parts.sampler
        drawn = sampler.support if isinstance(sampler, DrawnSampler) else None
        lower, upper, _ = drawn or self.parts.panel.support()
        return self.members @ lower, self.members @ upper, self.members @ ~sampler.whole == 0

    @property
    def separable(self) -> bool:
        return paths.is_separable(self.parts.sampler)

    def blocks(self, draws: int, seed: int) -> Iterator[Block]:
        count = self.members.shape[0]
        if not self.separable:  # each block then holds some draws of every series
            for _, chosen, values in paths.blocks(self.parts, draws, seed):
                sums = self.members @ values.reshape(len(values), -1)
                yield Block(np.arange(count), chosen, sums.reshape(count, self.h, -1))
            return
        for part in paths.in_parts(count, self.h * draws, True):
            needed = np.unique(self.members[part].indices)
            members = sparse.csc_array(self.members[part][:, needed])
            sums = np.zeros((len(part), self.h, draws))
            for series, chosen, values in paths.blocks(self.parts.take(needed), draws, seed):
                own = sparse.csr_array(members[:, series])
                touched = np.flatnonzero(np.diff(own.indptr))
                added = own[touched] @ values.reshape(len(values), -1)
                sums[touched, :, chosen] += added.reshape(len(touched), self.h, -1)
            yield Block(part, slice(None), sums)

    def knots(self) -> np.ndarray:
        count = self.members.shape[0]
        draws = paths.draws_for_marginals(len(self.parts.ids) * self.h)
        parts = []
        for part in paths.in_parts(count, self.h * draws, self.separable):
            drawn = np.empty((len(part), self.h, draws))
            for series, chosen, values in self.take(part).blocks(draws, 0):
                drawn[series, :, chosen] = values
            parts += [
                paths.knots_of(some) for some in np.array_split(drawn, drawn.size // 10**7 + 1)
            ]
        return np.concatenate(parts)

    def means(self) -> np.ndarray:
        return np.asarray(self.members @ self.parts.mean_array())

    def take(self, series: np.ndarray) -> "SumSampler":
        return SumSampler(self.parts, self.members[series])
