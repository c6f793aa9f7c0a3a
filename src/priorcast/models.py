"""What a model is, and the names of the built-in ones."""

from collections.abc import Callable
from typing import Any, Protocol, runtime_checkable

from priorcast.errors import InputError
from priorcast.forecasts import Forecast
from priorcast.panel import Panel

Advance = Callable[[int], Any]


@runtime_checkable
class Model(Protocol):
    name: str

    def predict(self, panel: Panel, h: int, advance: Advance | None = None) -> Forecast:
        """Forecast each series `h` steps on, calling `advance` with the count of each batch done."""


def resolve_model(model: str | Model) -> Model:
    if isinstance(model, Model) and not isinstance(model, type):
        return model
    if model in ("auto", "series"):
        from priorcast.series.model import SeriesPFN

        return SeriesPFN()
    raise InputError(
        f"model must be 'auto', 'series' or an object such as SeriesPFN(); got {model!r}."
    )
