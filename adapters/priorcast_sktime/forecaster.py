"""`PriorcastForecaster`: sktime's forecaster contract, met by converting to and from the core."""

import warnings
from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from sktime.forecasting.base import BaseForecaster, ForecastingHorizon

from priorcast import limits
from priorcast.backends import resolve_model
from priorcast.data.cuts import cut_in_batches, with_own_codes
from priorcast.data.holiday_calendar import with_holidays
from priorcast.errors import InputError, UnusedCovariatesWarning
from priorcast.frames.groups import checked_groups
from priorcast.related.totals import predict_with_totals
from priorcast.results.forecast import Forecast
from priorcast.results.model import Model, is_independent
from priorcast.runtime.versioned_state import VersionedState
from priorcast_sktime.groups import with_index_groups
from priorcast_sktime.request import Request, make_request
from priorcast_sktime.samples import Samples

FRAMES = ["pd.DataFrame", "pd-multiindex", "pd_multiindex_hier"]


class PriorcastForecaster(VersionedState, BaseForecaster):  # type: ignore[misc]
    """An sktime forecaster that needs no training and gives joint paths.

    Each variable of each instance is forecast from its own history and from `X`, all in one
    batch. `fit` and `update` only keep the data.

    Parameters
    ----------
    model : str or priorcast model, default="auto"
        "auto", "series", "tabular", or a model such as ``SeriesPFN(weights=...)``.
    past_only : list of column names, optional
        The columns of ``X`` that are not known ahead. They are never read after the cutoff.
    point : "median" or "mean", default="median"
        What ``predict`` gives.
    n_samples : int, default=1000
        The number of samples behind ``predict_proba`` and ``predict_var``.
    freq, holidays, season_length, bounds : optional
        As in ``priorcast.forecast``.
    random_state : int, RandomState or None, default=0
        The seed of the joint paths. The last two draw new ones at each call.
    groups : list of lists of index level names, or "index", optional
        Relates the instances, as in ``priorcast.forecast``. "index" is the tree of y's index.
        Rows named ``__total`` are then the sums of those under them.

    Examples
    --------
    >>> from sktime.datasets import load_airline
    >>> from priorcast_sktime import PriorcastForecaster
    >>> PriorcastForecaster().fit(load_airline()).predict_interval(fh=[1, 2, 3]).shape
    (3, 2)
    """

    FORMAT_VERSION = 1
    groups: Any = None  # of a forecaster that was saved before there were any
    _tags: ClassVar[dict[str, Any]] = {
        "authors": "priorcast",
        "maintainers": "priorcast",
        # With all three, sktime hands over a whole panel instead of looping over it.
        "y_inner_mtype": FRAMES,
        "X_inner_mtype": FRAMES,
        "requires-fh-in-fit": False,
        "capability:multivariate": True,
        "capability:missing_values": True,
        "capability:update": True,
        "capability:pred_int": True,
        "capability:pred_int:insample": False,
        "capability:random_state": True,
        "property:randomness": "derandomized",
    }

    def __init__(
        self,
        model: str | Model = "auto",
        past_only: Sequence[Hashable] | None = None,
        point: str = "median",
        n_samples: int = 1000,
        freq: Any = None,
        holidays: str | None = None,
        season_length: Any = None,
        bounds: tuple[float | None, float | None] | None = None,
        random_state: int | np.random.RandomState | None = 0,
        groups: Any = None,
    ) -> None:
        self.model = model
        self.past_only = past_only
        self.point = point
        self.n_samples = n_samples
        self.freq = freq
        self.holidays = holidays
        self.season_length = season_length
        self.bounds = bounds
        self.random_state = random_state
        self.groups = groups
        super().__init__()

    def __dynamic_tags__(self) -> None:
        if getattr(self.model, "name", self.model) == "series":
            self.set_tags(**{"capability:exogenous": False})

    @classmethod
    def get_test_params(cls, parameter_set: str = "default") -> list[dict[str, Any]]:
        """One instance for each backend, for sktime's conformance suite."""
        return [
            {"model": "auto", "n_samples": 20},
            {"model": "series", "n_samples": 20, "point": "mean"},
            {"model": "tabular", "n_samples": 20},
        ]

    def _check_X_y(self, X: Any = None, *args: Any, **kwargs: Any) -> Any:
        """sktime drops an `X` that a forecaster cannot use, and would not say so."""
        if X is not None and not self.get_tag("capability:exogenous"):
            message = "The series model cannot use covariates, so it ignores X."
            warnings.warn(message, UnusedCovariatesWarning, stacklevel=3)
        return super()._check_X_y(X, *args, **kwargs)

    def _fit(self, y: pd.DataFrame, X: pd.DataFrame | None, fh: ForecastingHorizon) -> Self:
        resolve_model(self.model)
        checked_groups(self.groups)
        limits.whole_number("n_samples", self.n_samples, least=2)
        if self.point not in ("median", "mean"):
            raise InputError(f"point must be 'median' or 'mean'; got {self.point!r}.")
        if self.get_tag("capability:exogenous"):
            self._known(X)
        self._history = y.copy()
        self._covariates = None if X is None else X.copy()
        # Kept apart, because an index loses its frequency when rows are added.
        times = y.index.levels[-1] if y.index.nlevels > 1 else y.index
        self._index_freq = times.freq if isinstance(times, pd.DatetimeIndex) else None
        if isinstance(y.index, pd.RangeIndex):
            self._index_freq = y.index.step
        return self

    def _update(
        self, y: pd.DataFrame, X: pd.DataFrame | None = None, update_params: bool = True
    ) -> Self:
        """There are no parameters, so the new data is taken in whatever `update_params` says."""
        if set(y.columns) != set(fitted := list(self._history.columns)):
            raise InputError(f"y has the columns {list(y.columns)}, but had {fitted} in fit.")
        self._history, self._covariates = _merged(self._history, y), self._covariates_with(X)
        return self

    def _predict(self, fh: ForecastingHorizon, X: pd.DataFrame | None) -> pd.DataFrame:
        request = self._request(fh, X)
        ahead = request.leads > 0
        points = np.empty((len(request.panel), len(ahead)))
        if not ahead.all():  # first, so that a model that remembers has met nothing later
            points[:, ~ahead] = self._in_sample(request, request.leads[~ahead])
        if ahead.any():
            points[:, ahead] = self._points(self._forecast(request))[:, request.leads[ahead] - 1]
        return request.layout.frame(points, request.times, request.layout.variables)

    def _predict_quantiles(
        self, fh: ForecastingHorizon, X: pd.DataFrame | None, alpha: list[float]
    ) -> pd.DataFrame:
        request = self._request(fh, X)
        quantiles = self._forecast(request).quantile_array(alpha)[:, request.leads - 1]
        columns = pd.MultiIndex.from_product([request.layout.variables, alpha])
        return request.layout.frame(quantiles, request.times, columns)

    def _predict_var(
        self, fh: ForecastingHorizon, X: pd.DataFrame | None, cov: bool = False
    ) -> pd.DataFrame:
        """With `cov`, the columns are (variable, time), for covariances within each series."""
        request = self._request(fh, X)
        forecast, variables = self._forecast(request), request.layout.variables
        variances = self._even_quantiles(forecast, request).var(axis=1)
        if not cov:
            return request.layout.frame(variances, request.times, variables)
        # Correlations from the paths, scaled so that the diagonal is the variance given above.
        paths = self._paths(forecast, request)
        paths -= paths.mean(axis=1, keepdims=True)
        lengths = np.linalg.norm(paths, axis=1, keepdims=True)
        paths *= np.sqrt(variances[:, None]) / np.where(lengths > 0, lengths, np.inf)
        covariances, steps = paths.swapaxes(1, 2) @ paths, np.arange(len(request.leads))
        covariances[:, steps, steps] = variances
        columns = pd.MultiIndex.from_product([variables, request.times])
        return request.layout.frame(covariances, request.times, columns)

    def _predict_proba(
        self, fh: ForecastingHorizon, X: pd.DataFrame | None, marginal: bool = True
    ) -> Samples:
        request = self._request(fh, X)
        forecast = self._forecast(request)
        if marginal:
            # skpro draws one sample number for a whole row, so sorted samples would tie variables.
            shuffle = np.random.default_rng(self._seed()).permuted
            samples = shuffle(self._even_quantiles(forecast, request), axis=1)
        else:
            samples = self._paths(forecast, request)
        return Samples(
            request.layout.sample_frame(samples, request.times),
            time_indep=marginal,
            skip_init_sorted=True,
            index=request.layout.grid_index(request.times),
        )

    def _request(self, fh: ForecastingHorizon, X: pd.DataFrame | None) -> Request:
        X = self._covariates_with(X)
        request = make_request(
            self._history,
            X,
            [] if X is None else self._known(X),
            self.cutoff,
            fh,
            freq=self._index_freq if self.freq is None else self.freq,
            bounds=self.bounds,
            season_length=self.season_length,
        )
        panel, sums = with_index_groups(request.panel, request.layout, self.groups)
        return replace(request, panel=with_holidays(panel, self.holidays), sums=sums)

    def _known(self, X: pd.DataFrame | None) -> list[Hashable]:
        columns = [] if X is None else list(X.columns)
        past_only = [self.past_only] if isinstance(self.past_only, str) else self.past_only
        past_only = [] if past_only is None else list(past_only)
        if unknown := [name for name in past_only if name not in columns]:
            raise InputError(f"past_only names {unknown[0]!r}, but the columns of X are {columns}.")
        return [name for name in columns if name not in past_only]

    def _covariates_with(self, X: pd.DataFrame | None) -> pd.DataFrame | None:
        if X is None:
            return self._covariates
        fitted = [] if self._covariates is None else list(self._covariates.columns)
        if unknown := [name for name in X.columns if name not in fitted]:
            raise InputError(f"X has the column {unknown[0]!r}, which was not passed to fit.")
        if lacking := [name for name in self._known(self._covariates) if name not in X.columns]:
            raise InputError(f"X lacks the column {lacking[0]!r}. Pass it, or add it to past_only.")
        return _merged(self._covariates, X)

    def _forecast(self, request: Request) -> Forecast:
        return predict_with_totals(
            resolve_model(self.model), request.panel, request.h, request.sums
        )

    def _points(self, forecast: Forecast) -> np.ndarray:
        if self.point == "mean":
            return forecast.mean_array()
        return forecast.quantile_array([0.5])[..., 0]

    def _in_sample(self, request: Request, leads: np.ndarray) -> np.ndarray:
        """Each step's forecast from the step before; NaN until a value has been observed."""
        # Each series alone, since a total may have a value before any series under it.
        panel, model = replace(request.panel, groups=None), resolve_model(self.model)
        visible = panel.lengths[:, None] + leads - 1
        first_observed = panel.observed_rows(len(panel.values))[0] - panel.offsets[:-1]
        possible = visible > first_observed[:, None]
        points = np.full(visible.shape, np.nan)
        if possible.any():
            series, steps = possible.nonzero()
            cuts = cut_in_batches(panel, series, visible[possible], 1, is_independent(model))
            for batch, seen, _ in cuts:
                forecast = model.predict(with_own_codes(seen), 1)
                points[series[batch], steps[batch]] = self._points(forecast)[:, 0]
        return points

    def _even_quantiles(self, forecast: Forecast, request: Request) -> np.ndarray:
        """Samples (series, draws, steps) of each marginal that carry no sampling noise."""
        levels = (np.arange(self.n_samples) + 0.5) / self.n_samples
        return forecast.quantile_array(levels)[:, request.leads - 1].swapaxes(1, 2)

    def _paths(self, forecast: Forecast, request: Request) -> np.ndarray:
        return forecast.paths(self.n_samples, self._seed())[..., request.leads - 1]

    def _seed(self) -> int | None:
        given = self.random_state
        return given.randint(2**31) if isinstance(given, np.random.RandomState) else given


def _merged(old: pd.DataFrame, new: pd.DataFrame) -> pd.DataFrame:
    """The rows of both. Where both have a row, the new one's columns replace the old one's."""
    absent = [name for name in old.columns if name not in new.columns]
    if absent:
        new = pd.concat([new, old[absent].reindex(new.index)], axis=1)
    both = pd.concat([old, new[old.columns]])
    return both[~both.index.duplicated(keep="last")]
