"""`Related`: any model's forecasts of series and of their groups, made into one coherent law."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from priorcast.data.hierarchy import Hierarchy
from priorcast.data.panel import Panel
from priorcast.data.sums import guessed_shares, like_for_like
from priorcast.distributions.reconciliation import Reconciler
from priorcast.errors import InputError
from priorcast.related.candidates import Outlook, candidate_batches
from priorcast.related.coherent import Coherent, CoherentSampler
from priorcast.related.launches import Launches
from priorcast.related.network import ARCHITECTURE, borrowed
from priorcast.results.forecast import Forecast
from priorcast.results.model import Advance, Model, is_independent
from priorcast.runtime.parallel import in_parallel
from priorcast.runtime.versioned_state import VersionedState
from priorcast.weights import Weights


class Related(VersionedState):
    """What `groups` wraps a model in. Without `groups`, it is that model.

    Args:
        model: A model such as `Auto()`, which forecasts each series and each group.
        weights: A file made by `priorcast train --backend related`. By default, the shipped one.
        learn: Whether series learn from their groups. If not, they are only reconciled.
    """

    FORMAT_VERSION = 1

    def __init__(self, model: Model, weights: str | Path | None = None, learn: bool = True) -> None:
        if not isinstance(model, Model) or isinstance(model, type):
            raise InputError(f"Related takes a model such as Auto(); got {model!r}.")
        self.model, self.name, self.learn = model, model.name, learn
        self.weights = Weights(ARCHITECTURE, weights, "cpu")

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        self.weights.restore(ARCHITECTURE)

    @property
    def independent_series(self) -> bool:
        """Of a panel without groups. One with groups is never cut at several cutoffs at once."""
        return is_independent(self.model)

    def predict(self, panel: Panel, h: int, advance: Advance | None = None) -> Forecast:
        if panel.groups is None:
            return self.model.predict(panel, h, advance)
        launches = Launches.of(panel)
        known = replace(panel, groups=None, launches=())
        if len(launches):
            known = known.take(np.arange(len(panel) - len(launches)))
        series = self.model.predict(known, h, advance)
        hierarchy = Hierarchy.of(known, panel.groups)
        names = hierarchy.level_names + " " + hierarchy.ids.astype(str)
        groups = self.model.predict(like_for_like(known, hierarchy.matrix, names), h)

        ours, theirs = Outlook.of(known, series.sampler), Outlook.of(groups.panel, groups.sampler)
        learnt = [self._learnt(ours, theirs, hierarchy)] + [
            self._learnt(theirs.take(hierarchy.groups_of(k)), theirs, hierarchy.above(k))
            for k in range(len(hierarchy.levels))
        ]
        moved, scales = map(np.concatenate, zip(*learnt, strict=True))
        shifts = moved - scales * np.concatenate([ours.means, theirs.means])
        spreads = scales * np.concatenate([ours.spreads, theirs.spreads])
        support = *known.support()[:2], series.sampler.whole
        guessed = guessed_shares(known, hierarchy.matrix)
        reconciler = Reconciler(hierarchy, moved[: len(known)], spreads, guessed, support)
        whole = Coherent(series, groups, shifts, scales, reconciler, launches)
        return Forecast(
            panel,
            CoherentSampler(whole, np.arange(len(panel))),
            np.append(series.used, np.full(len(launches), "launch", object)),
            series.has_joint_paths and groups.has_joint_paths,
        )

    def _learnt(
        self, ours: Outlook, theirs: Outlook, hierarchy: Hierarchy
    ) -> tuple[np.ndarray, np.ndarray]:
        """The means of `ours` once they have borrowed, and the factors on their spreads."""
        means, scales = ours.means.copy(), np.ones_like(ours.means)
        if self.learn and hierarchy.levels:
            network, batches = self.weights.network, candidate_batches(ours, theirs, hierarchy)
            for rows, *answer in in_parallel(lambda build: borrowed(network, build()), batches):
                means[rows], scales[rows] = answer
        return means, scales


def with_groups(model: Model) -> Model:
    return model if isinstance(model, Related) else Related(model)
