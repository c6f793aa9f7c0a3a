"""`PriorcastModel`: darts' model contract, met by converting to and from the core."""

import copy
import inspect
from collections.abc import Sequence
from typing import Any, Self, TypeAlias

import numpy as np
import pandas as pd
from darts import TimeSeries
from darts.models.forecasting.forecasting_model import GlobalForecastingModel
from darts.utils.historical_forecasts.utils import _get_historical_forecasts_setup
from darts.utils.likelihood_models.base import Likelihood, LikelihoodType, quantile_names
from darts.utils.serialization.registry import add_safe_globals
from darts.utils.ts_utils import series2seq
from darts.utils.utils import n_steps_between

from priorcast import limits
from priorcast.backends import resolve_model
from priorcast.errors import InputError
from priorcast.frames.groups import checked_groups
from priorcast.results.forecast import DECILES, settled_seed
from priorcast.results.model import Model
from priorcast.runtime.versioned_state import VersionedState
from priorcast_darts.boxcox import with_our_boxcox
from priorcast_darts.forecasts import Request, forecast_targets
from priorcast_darts.panels import COVARIATE_ROLES, Target

Series: TypeAlias = TimeSeries | Sequence[TimeSeries]
Seed: TypeAlias = int | np.random.RandomState | None

FIRST_ORIGIN = 3  # the steps before a backtest's first forecast, as for darts' local models
BACKTEST_ARGUMENTS = inspect.signature(GlobalForecastingModel.historical_forecasts)


class PriorcastModel(VersionedState, GlobalForecastingModel):  # type: ignore[misc]
    """A darts model that needs no training and whose samples are joint paths.

    Each component is forecast from its own history and from the covariates, and with `groups`
    from its groups too. Samples are joint across all components and series that end together.

    Args:
        model: "auto", "series", "tabular", or a model such as `SeriesPFN(weights=...)`.
        quantiles: The levels that `predict_likelihood_parameters=True` gives.
        context_length: The most steps of history that a forecast reads. By default, all.
        output_chunk_length: The horizon at which `RegressionEnsembleModel` trains on this model.
            It neither changes nor limits this model's forecasts.
        holidays, season_length, bounds: As in `priorcast.forecast`.
        add_encoders: As in every darts model.
        random_state: The seed of the samples, where a call gives none. Each such call draws anew.
        groups: As in `priorcast.forecast`, with the names of static covariates; or "hierarchy",
            for that of each series' components.
        point: What a forecast with `num_samples=1` holds: "median" or "mean".
    """

    FORMAT_VERSION = 1
    # Set only on the copy that runs a backtest: darts does not pass it to the batched path.
    _train_length: int | None = None
    _backtesting = False
    _seeded_calls = 0
    # Of a model that was saved before there were such arguments.
    groups: Any = None
    point = "median"

    def __init__(
        self,
        model: str | Model = "auto",
        quantiles: Sequence[float] = DECILES,
        context_length: int | None = None,
        output_chunk_length: int = 1,
        holidays: str | None = None,
        season_length: Any = None,
        bounds: tuple[float | None, float | None] | None = None,
        add_encoders: dict[str, Any] | None = None,
        random_state: Seed = None,
        groups: Any = None,
        point: str = "median",
    ) -> None:
        super().__init__(add_encoders=add_encoders)
        resolve_model(model)
        limits.checked_periods(season_length)
        limits.checked_bounds(bounds)
        checked_groups(groups)
        if context_length is not None:
            limits.whole_number("context_length", context_length)
        if point not in ("median", "mean"):
            raise InputError(f"point must be 'median' or 'mean'; got {point!r}.")
        self.model = model
        self.quantiles = _checked_quantiles(quantiles)
        self.context_length = context_length
        self._output_chunk_length = limits.whole_number("output_chunk_length", output_chunk_length)
        self.holidays = holidays
        self.season_length = season_length
        self.bounds = bounds
        # A plain number, so that darts can load the saved model and its copies draw alike.
        self.random_state = self._model_params["random_state"] = _as_number(random_state)
        self.groups = groups
        self.point = point
        if (add_encoders or holidays) and not self._reads_covariates:
            raise InputError(
                "add_encoders and holidays make covariates, which the series model cannot use. "
                "Use model='auto'."
            )

    def fit(
        self,
        series: Series,
        past_covariates: Series | None = None,
        future_covariates: Series | None = None,
        verbose: bool | None = None,
    ) -> Self:
        """Keep a single series for `predict`, and set up the encoders. Nothing is trained."""
        self._listed(series, past_covariates, future_covariates)
        # darts' `fit` only ever adds, so the last call's data would outlive this one.
        self.training_series = self.past_covariate_series = self.future_covariate_series = None
        self._uses_past_covariates = self._uses_future_covariates = False
        self.encoders = self.initialize_encoders()
        if self.encoders.encoding_available:
            self.generate_fit_encodings(series, past_covariates, future_covariates)
        super().fit(series, past_covariates, future_covariates, verbose)
        return self

    def predict(
        self,
        n: int,
        series: Series | None = None,
        past_covariates: Series | None = None,
        future_covariates: Series | None = None,
        num_samples: int = 1,
        verbose: bool | None = None,
        predict_likelihood_parameters: bool = False,
        show_warnings: bool = True,
        random_state: Seed = None,
    ) -> Series:
        """The `point` of the next `n` steps, `num_samples` joint paths, or the `quantiles`."""
        series = self.training_series if series is None else series
        if series is None:
            raise InputError("Pass series, or first call fit with a single series.")
        lengths = [len(one) for one, *_ in self._listed(series, past_covariates, future_covariates)]
        covariates = self._or_fitted(series, past_covariates, future_covariates)
        # darts' one warning here is about autoregression, which this model does not use.
        super().predict(
            n, series, *covariates, num_samples, verbose, predict_likelihood_parameters, False
        )
        forecasts = self._forecast(
            series,
            *covariates,
            visible=[range(length, length + 1) for length in lengths],
            h=n,
            num_samples=num_samples,
            as_quantiles=predict_likelihood_parameters,
            seed=random_state,
            verbose=verbose,
        )
        return forecasts[0][0] if isinstance(series, TimeSeries) else [f[0] for f in forecasts]

    def historical_forecasts(self, *args: Any, **kwargs: Any) -> Any:
        """As in every darts model, but in batches even with `retrain=True`.

        `train_length` limits the history that each forecast reads.
        """
        call = BACKTEST_ARGUMENTS.bind(self, *args, **kwargs)
        call.apply_defaults()
        options = {name: value for name, value in call.arguments.items() if name != "self"}
        _refuse_training_options(options)
        if options["retrain"]:
            # An unfitted copy, as darts' loop would make: what `fit` has seen plays no part.
            lengths = [n for n in (self.context_length, options["train_length"]) if n]
            model = type(self)(**self.model_params | {"context_length": min(lengths, default=None)})
            model.encoders = model.initialize_encoders()
            model._train_length = options["train_length"]
        elif self._fit_called:
            model = copy.copy(self)
        else:
            raise InputError("Call fit first, or leave retrain=True.")
        model._backtesting = True
        if options["num_samples"] != 1:  # one seed for all origins, in batches or in darts' loop
            seeded = model if options["retrain"] else self
            options["random_state"] = seeded._next_seed(options["random_state"])
        if "series" in (steps := options["data_transformers"] or {}):
            options["data_transformers"] = steps | {"series": with_our_boxcox(steps["series"])}
        # Transformers that are refitted, and positions that count from the origin, differ at each
        # origin, so only darts' loop can apply them.
        encoders = self.add_encoders or {}
        refitted = options["data_transformers"] or "transformer" in encoders
        if "position" in encoders or (options["retrain"] and refitted):
            options["enable_optimization"] = False
        return GlobalForecastingModel.historical_forecasts(model, **options)

    def untrained_model(self) -> "PriorcastModel":
        model: PriorcastModel = super().untrained_model()
        model._train_length, model._backtesting = self._train_length, self._backtesting
        return model

    def _check_optimizable_historical_forecasts(self, retrain: Any) -> bool:
        return True

    def _optimized_historical_forecasts(
        self,
        series: Sequence[TimeSeries],
        past_covariates: Sequence[TimeSeries] | None,
        future_covariates: Sequence[TimeSeries] | None,
        forecast_horizon: int,
        num_samples: int,
        predict_likelihood_parameters: bool,
        random_state: Seed,
        last_points_only: bool,
        verbose: bool,
        predict_kwargs: dict[str, Any],
        **schedule: Any,
    ) -> Any:
        found: dict[Any, range] = {}  # darts is slow to find the origins, and series share them
        visible = []
        for position, given in enumerate(self._listed(series, past_covariates, future_covariates)):
            span = tuple(_span(one) for one in given)
            if span not in found:
                found[span] = self._origins(position, *given, forecast_horizon, schedule)
            visible.append(found[span])
        forecasts = self._forecast(
            series,
            *self._or_fitted(series, past_covariates, future_covariates),
            visible=visible,
            h=forecast_horizon,
            num_samples=num_samples,
            as_quantiles=predict_likelihood_parameters,
            seed=random_state,
            verbose=predict_kwargs.get("verbose", verbose),
            last_points_only=last_points_only,
        )
        return [own[0] for own in forecasts] if last_points_only else forecasts

    def _origins(
        self,
        position: int,
        series: TimeSeries,
        past_covariates: TimeSeries | None,
        future_covariates: TimeSeries | None,
        h: int,
        schedule: dict[str, Any],
    ) -> range:
        """The number of steps before each forecast that darts' loop would make."""
        starts, *_ = _get_historical_forecasts_setup(
            self,
            series,
            past_covariates,
            future_covariates,
            series_idx=position,
            forecast_horizon=h,
            retrain=True,
            train_length=self._train_length,
            val_length=0,
            **schedule,
        )
        first, last = (n_steps_between(time, series.start_time(), series.freq) for time in starts)
        return range(first, last + 1, schedule["stride"])

    def _forecast(
        self,
        series: Series,
        past_covariates: Series | None,
        future_covariates: Series | None,
        *,
        visible: list[range],
        h: int,
        num_samples: int,
        as_quantiles: bool,
        seed: Seed,
        verbose: bool | None,
        last_points_only: bool = False,
    ) -> list[list[TimeSeries]]:
        """For each series, its forecasts after each of its `visible` numbers of steps."""
        h, num_samples = limits.checked_horizon(h), limits.whole_number("num_samples", num_samples)
        if self.encoders.encoding_available:
            past_covariates, future_covariates = self.generate_fit_predict_encodings(
                h, series, past_covariates, future_covariates
            )
        listed = self._listed(series, past_covariates, future_covariates)
        targets = [Target(i, *given, visible[i]) for i, given in enumerate(listed)]
        request = Request(
            h=h,
            num_samples=num_samples,
            seed=None if num_samples == 1 else self._next_seed(seed),
            likelihood=self.likelihood if as_quantiles else None,
            last_points_only=last_points_only,
            skips_unbegun=self._backtesting,
        )
        return forecast_targets(self, targets, request, bool(verbose))

    def _next_seed(self, given: Seed) -> int:
        """As in darts' own models, the constructor's seed starts a stream that calls move along."""
        if given is not None or self.random_state is None:
            return settled_seed(_as_number(given))
        self._seeded_calls += 1
        return settled_seed(self.random_state) + ((self._seeded_calls - 1) << 64)

    def _listed(self, series: Series, *covariates: Series | None) -> list[tuple[Any, Any, Any]]:
        """Each series with its past and its future covariates."""
        series = [series] if isinstance(series, TimeSeries) else list(series)
        if not series or not all(isinstance(one, TimeSeries) and len(one) for one in series):
            raise InputError("series must be a TimeSeries or a list of them, and not empty.")
        columns = [series]
        for role, given in zip(COVARIATE_ROLES, covariates, strict=True):
            if given is not None and not self._reads_covariates:
                raise InputError(f"The series model cannot use {role}. Use model='auto'.")
            columns.append([None] * len(series) if given is None else series2seq(given))
            if len(columns[-1]) != len(series):
                raise InputError(f"There are {len(series)} series but {len(columns[-1])} {role}.")
        return list(zip(*columns, strict=True))

    def _or_fitted(self, series: Series, *covariates: Series | None) -> list[Series | None]:
        """The covariates that were given or, as in darts' own models, those that `fit` kept."""
        fitted = self.past_covariate_series, self.future_covariate_series
        chosen: list[Series | None] = []
        for role, given, kept in zip(COVARIATE_ROLES, covariates, fitted, strict=True):
            if given is None and kept is not None:
                given = [kept] * len(series2seq(series))
            if given is None and getattr(self, f"uses_{role}"):
                raise InputError(f"The model was fitted with {role}. Pass them here too.")
            chosen.append(given)
        return chosen

    def _historical_forecasts_sanity_checks(self, *args: Any, **kwargs: Any) -> None:
        if kwargs["predict_likelihood_parameters"]:
            self._sanity_check_predict_likelihood_parameters(1, None, kwargs["num_samples"])
        unlimited = kwargs | {"predict_likelihood_parameters": False}
        super()._historical_forecasts_sanity_checks(*args, **unlimited)

    def _sanity_check_predict_likelihood_parameters(
        self, n: int, output_chunk_length: int | None, num_samples: int
    ) -> None:
        """Every horizon is one pass, so `output_chunk_length` does not limit `n`."""
        super()._sanity_check_predict_likelihood_parameters(n, None, num_samples)

    @property
    def _reads_covariates(self) -> bool:
        return getattr(self.model, "name", self.model) != "series"

    supports_past_covariates = supports_future_covariates = _reads_covariates
    supports_multivariate = True
    supports_probabilistic_prediction = True
    supports_sample_weight = False
    min_train_samples = 1
    _target_window_lengths = (FIRST_ORIGIN, 0)
    # The least that a backtest needs, not what a forecast reads: darts finds its origins from it.
    extreme_lags = (-FIRST_ORIGIN, -1, -FIRST_ORIGIN, -1, -FIRST_ORIGIN, 0, 0)
    # One step in and none out makes the encoders cover every step of the history and the horizon.
    _model_encoder_settings = (1, 0, True, True, None, None)

    @property
    def _requires_training(self) -> bool:
        """darts waits for `train_length` steps only if a model says that it trains."""
        return self._train_length is not None

    @property
    def output_chunk_length(self) -> int:
        return self._output_chunk_length

    @property
    def likelihood(self) -> Likelihood:
        return Likelihood(LikelihoodType.Quantile, quantile_names(self.quantiles))


# darts' `load` opens no class that is not on its list.
add_safe_globals([PriorcastModel])


def _checked_quantiles(quantiles: Any) -> list[float]:
    levels = np.atleast_1d(pd.to_numeric(quantiles, errors="coerce")).astype(float).tolist()
    # darts names a quantile by three decimals, and reads the level back from the name.
    named = all(0 < level < 1 and abs(level - round(level, 3)) < 1e-9 for level in levels)
    if not levels or not named or len(set(levels)) < len(levels):
        raise InputError(
            f"quantiles must be distinct, between 0 and 1, and have at most three decimals; "
            f"got {quantiles!r}."
        )
    return list(levels)


def _refuse_training_options(options: dict[str, Any]) -> None:
    given = [name for name in ("val_length", "sample_weight") if options[name]]
    for name in ("fit_kwargs", "predict_kwargs"):
        given += [f"{name}[{key!r}]" for key in options[name] or () if key != "verbose"]
    if given:
        raise InputError(f"PriorcastModel trains nothing and has no use for {given[0]}. Remove it.")


def _span(series: TimeSeries | None) -> Any:
    if series is None:
        return None
    times = series._time_index
    return times[0] if series.has_range_index else times.values[0], len(times), series.freq


def _as_number(seed: Seed) -> int | None:
    """darts reads a `RandomState` without moving it on."""
    return copy.deepcopy(seed).randint(2**31) if isinstance(seed, np.random.RandomState) else seed
