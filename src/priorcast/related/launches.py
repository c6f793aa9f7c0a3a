"""A launch has no history. Each of its paths is that of a series of its group, chosen by chance."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from priorcast.data.hierarchy import Hierarchy
from priorcast.data.panel import Panel
from priorcast.errors import InputError, quoted

FEWEST_SIBLINGS = 3  # fewer say too little of how series differ


@dataclass(frozen=True, eq=False)
class Launches:
    ids: pd.Index
    siblings: list[np.ndarray]  # for each, positions among the series with a history
    waits: np.ndarray  # the steps before each one starts

    @classmethod
    def of(cls, panel: Panel) -> "Launches":
        """The siblings are those of the smallest group that has enough."""
        waits = np.array(panel.launches, int)
        count, siblings = len(panel) - len(waits), []
        if len(waits):
            hierarchy = Hierarchy.of(panel, panel.groups or ())
            members = hierarchy.matrix[:, :count]
            sizes = np.diff(members.indptr)
            for i, groups in enumerate(hierarchy.codes[:, count:].T, count):
                if not sizes[groups].any():
                    raise InputError(f"The launch {quoted(panel.ids[i])} has no related series.")
                enough = groups[sizes[groups] >= min(FEWEST_SIBLINGS, sizes[groups].max())]
                group = enough[sizes[enough].argmin()]
                siblings.append(members.indices[members.indptr[group] : members.indptr[group + 1]])
        return cls(panel.ids[count:], siblings, waits)

    def __len__(self) -> int:
        return len(self.ids)

    def with_support(
        self, lower: np.ndarray, upper: np.ndarray, whole: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """That of the other series, followed by the launches'."""
        return (
            np.append(lower, [min(lower[own].min(), 0) for own in self.siblings]),
            np.append(upper, [max(upper[own].max(), 0) for own in self.siblings]),
            np.append(whole, [whole[own].all() for own in self.siblings]).astype(bool),
        )

    def draw(self, launch: int, others: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Paths (h, draws), from those of the `others` (series, h, draws)."""
        draws = others.shape[-1]
        chosen = rng.permutation(np.resize(rng.permutation(self.siblings[launch]), draws))
        paths: np.ndarray = others[chosen, :, np.arange(draws)].T
        paths[: self.waits[launch]] = 0
        return paths
