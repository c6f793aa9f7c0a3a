"""`RelatedExperiment`: with groups, a cutoff's series and sums are forecast together."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from priorcast.backtesting.experiment import Experiment
from priorcast.backtesting.origins import Origins
from priorcast.backtesting.predictions import BackendPredictor, Prediction
from priorcast.data.cuts import with_own_codes
from priorcast.data.hierarchy import SERIES, Hierarchy
from priorcast.data.panel import Panel
from priorcast.data.sums import like_for_like, summed
from priorcast.related.model import with_groups
from priorcast.results.model import Advance
from priorcast.results.sums import sums_of


@dataclass(frozen=True, kw_only=True)
class RelatedExperiment(Experiment):
    """Its panel holds the series and, if their windows are scored too, the groups after them.

    A model sees every series that has begun by the cutoff, whether or not it goes on. A group is
    scored on the sum of those that have a truth.
    """

    begun: Experiment  # every window of a series with a value to show
    hierarchy: Hierarchy

    @classmethod
    def of(cls, begun: Experiment, scored: np.ndarray) -> "RelatedExperiment":
        """The `scored` windows of `begun`, then those of the groups that they belong to."""
        panel, origins = begun.panel, begun.origins.take(scored)
        hierarchy = Hierarchy.of(panel, panel.groups or ())
        sums = summed(panel, hierarchy.matrix, hierarchy.ids)
        hidden = panel.lengths[origins.series] - origins.visible
        pairs = np.broadcast_arrays(hierarchy.codes[:, origins.series], -hidden)
        groups, back = np.unique(np.reshape(pairs, (2, -1)), axis=1)
        both = Origins(
            np.append(origins.series, len(panel) + groups),
            np.append(origins.visible, sums.lengths[groups] + back),
        )
        nodes = _joined(panel.without_covariates(), sums)
        fields: dict[str, Any] = vars(begun) | {"panel": nodes, "origins": both}
        return cls(**fields, begun=begun, hierarchy=hierarchy)

    @property
    def of_series(self) -> np.ndarray:
        """Which windows are those of a series, not of a group."""
        return self.origins.series < len(self.begun.panel)

    def take(self, windows: np.ndarray) -> "RelatedExperiment":
        taken = replace(self, origins=self.origins.take(windows))
        return replace(taken, panel=self.begun.panel) if taken.of_series.all() else taken

    def levels(self) -> np.ndarray:
        names = np.append(
            np.full(len(self.begun.panel), SERIES, object), self.hierarchy.level_names
        )
        return np.asarray(names[self.origins.series])

    def thresholds(self) -> np.ndarray | None:
        own = self.begun.thresholds()
        return None if own is None else np.append(own, self.hierarchy.matrix @ own)

    def lead_times(self) -> np.ndarray:
        """A group's is the longest of its members'."""
        own = self.begun.lead_times()
        longest = self.hierarchy.matrix.multiply(own).max(axis=1).toarray().ravel()
        return np.append(own, longest).astype(int)

    def batches(self) -> Iterator[tuple[np.ndarray, Panel, np.ndarray]]:
        """For each cutoff its series, and then its groups."""
        cutoffs = self.origins.cutoffs(self.panel)
        for cutoff in np.unique(cutoffs):
            seen, truth, places = self._cut(cutoff)
            if len(own := np.flatnonzero((cutoffs == cutoff) & self.of_series)):
                series = places[self.origins.series[own]]
                yield own, seen.take(series), truth[series]
            if len(own := np.flatnonzero((cutoffs == cutoff) & ~self.of_series)):
                members = self._members(own, truth, places)
                ids = self.panel.ids[self.origins.series[own]]
                yield own, like_for_like(seen, members, ids), members @ truth
        self._latest.clear()

    def _predict(
        self, model: str, windows: np.ndarray, seen: Panel, draws: int, advance: Advance
    ) -> Iterator[Prediction]:
        predictor = self.predictors[model]
        if not isinstance(predictor, BackendPredictor):  # it forecasts each series and sum alone
            yield from super()._predict(model, windows, seen, draws, advance)
            return
        cutoff = self.origins.take(windows[:1]).cutoffs(self.panel)[0]
        everyone, truth, places = self._cut(cutoff)
        if model not in self._latest:
            related = with_groups(predictor.model)
            self._latest[model] = related.predict(with_own_codes(everyone), self.reach)
        forecast = self._latest[model]
        if self.of_series[windows[0]]:
            forecast = forecast.take(places[self.origins.series[windows]])
        else:
            forecast = sums_of(forecast, self._members(windows, truth, places), seen.ids)
        seed = (self.seed << 64) + int(cutoff) % 2**64
        drawn = (
            forecast.each_series_paths(draws, seed) if draws and forecast.has_joint_paths else None
        )
        marginals = forecast.quantile_array(self.kept_levels), forecast.mean_array()
        for quantiles, mean in zip(*marginals, strict=True):
            advance(1)
            yield Prediction(quantiles, mean, None if drawn is None else next(drawn))

    def _cut(self, cutoff: int) -> tuple[Panel, np.ndarray, np.ndarray]:
        """What was visible, its truths, and each series' position in both."""
        if self._latest.get(None, (None,))[0] != cutoff:
            begun = self.begun
            begun = begun.take(np.flatnonzero(begun.origins.cutoffs(begun.panel) == cutoff))
            ((windows, seen, truth),) = begun.batches()
            places = np.full(len(begun.panel), -1)
            places[begun.origins.series[windows]] = np.arange(len(windows))
            self._latest.clear()
            self._latest[None] = cutoff, seen, truth, places
        _, seen, truth, places = self._latest[None]
        return seen, truth, places

    def _members(
        self, windows: np.ndarray, truth: np.ndarray, places: np.ndarray
    ) -> sparse.csr_array:
        """(windows of groups, visible series), with a one for each member that has a truth."""
        groups = self.origins.series[windows] - len(places)
        members = self.hierarchy.matrix[groups][:, np.flatnonzero(places >= 0)]
        members.data = 1.0 * ~np.isnan(truth).all(1)[members.indices]
        members.eliminate_zeros()
        return members

    @cached_property
    def _latest(self) -> dict[str | None, Any]:
        """One cutoff's data, and each model's forecast of it, which serves every level."""
        return {}


def _joined(first: Panel, second: Panel) -> Panel:
    """Two panels on one grid, with no covariates, as one."""
    values = np.append(first.values, second.values)
    return replace(
        first,
        ids=first.ids.astype(object).append(second.ids.astype(object)),
        values=values,
        offsets=np.append(first.offsets, first.offsets[-1] + second.offsets[1:]),
        anchors=np.append(first.anchors, second.anchors),
        origins=np.append(first.origins, second.origins),
        past=np.empty((len(values), 0)),
        future=np.empty((len(first) + len(second), 0, 0)),
        labels={},
        groups=None,
    )
