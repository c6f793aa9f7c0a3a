"""`load`: a forecast from the file that `Forecast.save` wrote."""

import os
from pathlib import Path

from priorcast.data.panel import Columns, Covariate, Panel
from priorcast.data.step_calendars import FiscalSteps, YearlySteps
from priorcast.data.timegrid import TimeGrid
from priorcast.distributions.reconciliation import Rows
from priorcast.distributions.samplers import CopulaSampler, MixtureSampler, Steps
from priorcast.errors import InputError
from priorcast.explaining.explainer import Explainer
from priorcast.frames.kinds import FrameKind
from priorcast.media.plans import PlanSampler
from priorcast.related.coherent import Coherent, CoherentSampler
from priorcast.related.launches import Launches
from priorcast.results.forecast import Forecast
from priorcast.results.running_totals import RunningTotalSampler
from priorcast.results.scenarios import DrawnMixture
from priorcast.results.stored import read_objects
from priorcast.results.sums import SumSampler

# All that a file can make. A field that is added to one needs a default, for the earlier files.
CLASSES = (
    *(Forecast, FrameKind, Explainer),
    *(Panel, Columns, Covariate, TimeGrid, FiscalSteps, YearlySteps),
    *(CopulaSampler, Steps, MixtureSampler, DrawnMixture, RunningTotalSampler, SumSampler),
    *(CoherentSampler, Coherent, Launches, Rows, PlanSampler),
)


def load(path: str | os.PathLike[str]) -> Forecast:
    """The forecast in `path`. It needs no model, and opening the file runs no code."""
    forecast = read_objects(Path(path), CLASSES)
    if not isinstance(forecast, Forecast):
        raise InputError(f"{path} holds no forecast.")
    return forecast
