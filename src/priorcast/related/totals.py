"""For adapters, whose panels may hold the sums beside the series that they add up."""

from dataclasses import replace

import numpy as np
from scipy import sparse

from priorcast.data.panel import Panel
from priorcast.related.model import with_groups
from priorcast.results.forecast import Forecast
from priorcast.results.model import Advance, Model
from priorcast.results.sums import sums_of


def predict_with_totals(
    model: Model,
    panel: Panel,
    h: int,
    sums: sparse.csr_array | None,
    advance: Advance | None = None,
) -> Forecast:
    """`sums` (S, S) makes each series of the panel from the lowest ones; None if all are lowest.

    Only those are shown to the model, so the labels of the others are never read.
    """
    model = model if panel.groups is None else with_groups(model)
    if sums is None:
        return model.predict(panel, h, advance)
    lowest = np.unique(sums.indices)
    forecast = model.predict(panel.take(lowest), h, advance)
    if advance is not None:
        advance(len(panel) - len(lowest))
    return replace(sums_of(forecast, sums[:, lowest], panel.ids), panel=panel)
