"""The models of a backtest, each behind one way of being asked for forecasts."""

import inspect
from collections.abc import Mapping
from importlib import import_module
from typing import Any

from priorcast.backends import resolve_model
from priorcast.backtesting.custom_models import CustomPredictor, is_custom_model
from priorcast.backtesting.predictions import BackendPredictor, Predictor
from priorcast.backtesting.seasonal_naive import SeasonalNaive
from priorcast.backtesting.statsforecast_models import from_statsforecast
from priorcast.errors import InputError
from priorcast.results.model import Model


def resolve_predictors(models: Any, season: int) -> dict[str, Predictor]:
    """`models` is one model, several, or a mapping from names to models."""
    if isinstance(models, Mapping):
        named = [(str(name), _resolve(model, season)[1]) for name, model in models.items()]
    else:
        listed = models if isinstance(models, list | tuple) else [models]
        named = [_resolve(model, season) for model in listed]
    names = [name for name, _ in named]
    if not names:
        raise InputError("models is empty.")
    if twice := [name for name in names if names.count(name) > 1]:
        raise InputError(
            f"Two models are named {twice[0]!r}. Give models as a dict from names to models."
        )
    return dict(named)


def _resolve(model: Any, season: int) -> tuple[str, Predictor]:
    naive = SeasonalNaive(season)
    if isinstance(model, str):
        if model == naive.name:
            return model, CustomPredictor(naive, naive)
        if model[:1].isupper():
            return _resolve(_statsforecast_named(model, season), season)
        try:
            return model, BackendPredictor(resolve_model(model))
        except InputError as error:
            others = "'seasonal_naive', and StatsForecast's models such as 'AutoETS'"
            raise InputError(f"{error} A backtest also takes {others}.") from error
    if isinstance(model, type):
        raise InputError(f"models holds the class {model.__name__}. Pass {model.__name__}(...).")
    if is_custom_model(model):
        return str(getattr(model, "name", type(model).__name__)), CustomPredictor(model, naive)
    if any(base.__module__ == "statsforecast.models" for base in type(model).__mro__):
        return str(model), CustomPredictor(from_statsforecast(model), naive)
    if isinstance(model, Model):
        return model.name, BackendPredictor(model)
    raise InputError(
        f"{model!r} is not a model. Use a name such as 'auto', a StatsForecast model, or an "
        "object with forecast_paths(window, draws, rng), forecast_quantiles(window, levels) or "
        "forecast_mean(window)."
    )


def _statsforecast_named(name: str, season: int) -> Any:
    try:
        kind = getattr(import_module("statsforecast.models"), name)
        seasonal = "season_length" in inspect.signature(kind).parameters
        return kind(season_length=season) if seasonal else kind()
    except ImportError as error:
        raise InputError(f"The model {name!r} needs: pip install statsforecast") from error
    except (AttributeError, TypeError) as error:
        raise InputError(f"StatsForecast cannot make the model {name!r}: {error}") from error
