"""`Hierarchy`: the groups that a panel's series add up to, as a tree or crossed."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import sparse

from priorcast.data.panel import Level, Panel

TOTAL, SERIES = "total", "series"
JOINT = "/"


def level_name(level: Level) -> str:
    return JOINT.join(map(str, level)) or TOTAL


@dataclass(frozen=True, eq=False)
class Hierarchy:
    """G groups on L levels over S series. Groups are numbered level by level, in sorted order."""

    levels: tuple[Level, ...]
    codes: np.ndarray  # (L, S) each series' group on each level
    first_members: np.ndarray  # (G,)
    ids: pd.Index  # (G,)

    @classmethod
    def of(cls, panel: Panel, levels: tuple[Level, ...]) -> "Hierarchy":
        """The levels' columns must be among the panel's labels."""
        codes, firsts, ids, count = [], [], [], 0
        for level in levels:
            own = np.zeros(len(panel), np.int64)
            for name in level:
                ranks, distinct = panel.labels[name].factorize(sort=True)
                own = np.unique(own * len(distinct) + ranks, return_inverse=True)[1]
            first = np.unique(own, return_index=True)[1]
            columns = [panel.labels[name][first] for name in level]
            if len(level) == len(levels) == 1:
                ids.append(columns[0].rename(None))
            else:
                names = [JOINT.join(map(str, values)) for values in zip(*columns, strict=True)]
                ids.append(pd.Index(names or [TOTAL]))
            codes.append(count + own)
            firsts.append(first)
            count += len(first)
        return cls(levels, np.array(codes), np.concatenate(firsts), ids[0].append(ids[1:]))

    def __len__(self) -> int:
        return len(self.ids)

    @cached_property
    def matrix(self) -> sparse.csr_array:
        """(G, S), with a one for each member of each group."""
        places = self.codes.ravel(), np.tile(np.arange(self.codes.shape[1]), len(self.codes))
        return sparse.csr_array((np.ones(self.codes.size), places), (len(self), len(self.codes[0])))

    @property
    def level_names(self) -> np.ndarray:
        """(G,) the level of each group."""
        names = np.array([level_name(level) for level in self.levels], object)
        return names.repeat(np.ptp(self.codes, axis=1) + 1)

    def groups_of(self, level: int) -> np.ndarray:
        return np.arange(self.codes[level].min(), self.codes[level].max() + 1)

    def above(self, level: int) -> "Hierarchy":
        """This level's groups as series, under the levels that name fewer of its columns."""
        higher = [k for k, other in enumerate(self.levels) if {*other} < {*self.levels[level]}]
        codes = self.codes[higher][:, self.first_members[self.groups_of(level)]]
        return replace(self, levels=tuple(self.levels[k] for k in higher), codes=codes)

    def lowest_levels(self) -> list[int]:
        """Those that no other level splits further by naming more columns."""
        named = [set(level) for level in self.levels]
        return [k for k, own in enumerate(named) if not any(own < other for other in named)]
