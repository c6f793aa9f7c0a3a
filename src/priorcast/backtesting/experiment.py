"""`Experiment`: running models over windows, in batches of bounded size.

What lies after an origin goes to the scores, and what lies before it to the models.
"""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from pandas.util import hash_array

from priorcast.backtesting.orders import SERVICE_LEVEL
from priorcast.backtesting.origins import Origins
from priorcast.backtesting.predictions import BackendPredictor, Prediction, Predictor, kept_levels
from priorcast.data.cuts import cut_in_batches
from priorcast.data.hierarchy import SERIES
from priorcast.data.holiday_calendar import with_holidays
from priorcast.data.panel import Panel
from priorcast.distributions.scores import seasonal_scale
from priorcast.errors import InputError, quoted
from priorcast.results.forecast import DECILES
from priorcast.results.model import Advance, is_independent
from priorcast.results.per_series import lead_times
from priorcast.results.thresholds import Threshold


class SkippedWindowsWarning(UserWarning):
    """Some windows of a backtest could not be scored. `Backtest.skipped` lists them."""


class NothingToScore(InputError):
    def __init__(self, skipped: pd.DataFrame) -> None:
        super().__init__(f"No window can be scored. {first_reasons(skipped)}")
        self.skipped = skipped


@dataclass(frozen=True)
class Experiment:
    panel: Panel
    origins: Origins
    predictors: dict[str, Predictor]
    h: int
    gap: int
    max_history: int | None
    holidays: str | None
    season: int
    threshold: Threshold | None
    draws: int
    seed: int
    progress: bool
    issued: dict[int, np.ndarray] = field(default_factory=dict)  # as from `latest_issued`
    quantiles: tuple[float, ...] = DECILES  # those that the table of forecasts shows
    service_levels: tuple[float, ...] = (SERVICE_LEVEL,)
    lead_time: Any = None  # as the user gave it

    @property
    def kept_levels(self) -> np.ndarray:
        return kept_levels(self.quantiles)

    @property
    def reach(self) -> int:
        """The steps that are forecast, scored or not."""
        return self.gap + self.h

    @property
    def leads(self) -> np.ndarray:
        """How far each scored step lies from the origin."""
        return self.gap + np.arange(1, self.h + 1)

    def common_steps(self) -> np.ndarray:
        """Each window's cutoff, in steps from the earliest."""
        cutoffs = self.origins.cutoffs(self.panel)
        return self.panel.grid.steps_between(cutoffs.min(keepdims=True), cutoffs)

    def uniform_draws(self) -> np.ndarray:
        """One (W, h) for each scored step, from the seed and that step's own id and position."""
        names = np.array([f"{self.seed} {name}" for name in self.panel.ids], object)
        series = hash_array(names)[self.origins.series]
        windows = hash_array(series + self.origins.visible.astype(np.uint64))
        steps = windows[:, None] + self.leads.astype(np.uint64)
        return np.asarray(hash_array(steps.ravel()).reshape(steps.shape) / 2.0**64)

    def last_windows(self) -> np.ndarray:
        """The position of each series' last window."""
        return np.flatnonzero(np.diff(self.origins.series, append=-1))

    def levels(self) -> np.ndarray:
        """The level of the hierarchy that each window is on."""
        return np.full(len(self.origins), SERIES, object)

    def thresholds(self) -> np.ndarray | None:
        """Each series' level to cross, if one was given."""
        return None if self.threshold is None else self.threshold.levels(self.panel.ids)

    def lead_times(self) -> np.ndarray:
        """The scored steps that each series' orders must cover."""
        return lead_times(self.lead_time, self.panel.ids, self.h)

    def take(self, windows: np.ndarray) -> "Experiment":
        issued = {k: values[windows] for k, values in self.issued.items()}
        return replace(self, origins=self.origins.take(windows), issued=issued)

    def batches(self) -> Iterator[tuple[np.ndarray, Panel, np.ndarray]]:
        """The positions of some windows, what was visible in them, and their truths (W, h)."""
        backends = [one for one in self.predictors.values() if isinstance(one, BackendPredictor)]
        mix, cuts = all(is_independent(one.model) for one in backends), self.origins
        for windows, seen, truth in cut_in_batches(
            self.panel, cuts.series, cuts.visible, self.reach, mix, self.max_history
        ):
            covariates = list(seen.covariates)
            for k, values in self.issued.items():
                seen.future[..., k] = values[windows]
                covariates[k] = covariates[k]._replace(known=True)
            seen = with_holidays(replace(seen, covariates=tuple(covariates)), self.holidays)
            yield windows, seen, truth[:, self.gap :]

    def predict(
        self, model: str, windows: np.ndarray, seen: Panel, draws: int, advance: Advance
    ) -> Iterator[Prediction]:
        """The model's predictions for the scored steps of one batch."""
        return (one.after(self.gap) for one in self._predict(model, windows, seen, draws, advance))

    def _predict(
        self, model: str, windows: np.ndarray, seen: Panel, draws: int, advance: Advance
    ) -> Iterator[Prediction]:
        # A seed for each origin, or all windows of a series would share their sampling error.
        seeds = [(self.seed << 32) + visible for visible in self.origins.visible[windows].tolist()]
        predictor = self.predictors[model]
        return predictor.predict(seen, self.reach, self.kept_levels, draws, seeds, advance)

    def scale(self, history: np.ndarray) -> float:
        """The error of repeating the last season or, where that tells little, the last step."""
        observed = history[~np.isnan(history)]
        by_step, by_season = seasonal_scale(observed, 1), seasonal_scale(history, self.season)
        # A scale from a few differences, or from rounding error, would let one window rule a mean.
        telling = len(observed) >= 2 * self.season and by_season > 1e-9 * by_step
        return by_season if telling else by_step


def skipped_frame(panel: Panel, origins: Origins, reasons: np.ndarray) -> pd.DataFrame:
    """The windows with a reason. Refuses a backtest that has no others."""
    windows = np.flatnonzero(reasons != "")
    cutoffs = origins.take(windows).cutoffs(panel) if len(windows) else windows
    frame = pd.DataFrame(
        {
            panel.columns.id: panel.ids[origins.series[windows]],
            "cutoff": panel.grid.to_times(cutoffs),
            "reason": reasons[windows],
        }
    )
    if len(windows) == len(origins):
        raise NothingToScore(frame)
    return frame


def warn_of_skipped(skipped: pd.DataFrame, windows: int) -> None:
    if len(skipped):
        message = (
            f"{len(skipped):,} of {windows:,} windows are left out for every model. "
            + first_reasons(skipped)
        )
        warnings.warn(message, SkippedWindowsWarning, stacklevel=3)


def first_reasons(skipped: pd.DataFrame) -> str:
    examples = skipped.drop_duplicates("reason").head(3).itertuples(index=False, name=None)
    return " ".join(
        f"Series {quoted(series)} at {quoted(cutoff)}: {reason.rstrip('.')}."
        for series, cutoff, reason in examples
    )
