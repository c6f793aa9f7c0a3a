"""`DoPFN`: the effect of setting a treatment, from a table in which it was only observed."""

from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from priorcast.causal.assumptions import may_be_confounded
from priorcast.causal.mixture import Mixture
from priorcast.causal.network import ARCHITECTURE
from priorcast.causal.tables import reading
from priorcast.causal.tables.posterior import Posterior
from priorcast.causal.tables.sources import read_instruments, read_randomised
from priorcast.causal.tables.units import Units
from priorcast.errors import InputError, quoted
from priorcast.results.forecast import DECILES, checked_shares
from priorcast.runtime.versioned_state import VersionedState
from priorcast.weights import Weights

try:
    from sklearn.base import BaseEstimator
    from sklearn.utils.validation import check_is_fitted
except ImportError as error:
    raise ImportError("DoPFN needs scikit-learn: install priorcast[sklearn].") from error


class DoPFN(VersionedState, BaseEstimator):  # type: ignore[misc]
    """In-context causal inference for one treatment, binary or continuous.

    An effect is that of the treatment `t1` over `t0`. Without them it is the treated arm's over
    the control's or, for a dose, the slope between one standard deviation below its mean and one
    above.

    Args:
        confounding: "possible", or "none" if `X` holds every common cause of `t` and `y`.
        instruments: Columns of `X` that move the treatment, and the outcome in no other way.
        randomised: The column of `X` that marks the rows whose treatment was drawn by lot.
        weights: A file made by `priorcast train --backend causal`. By default, the shipped one.
        device: Where the network runs, such as "cuda".
    """

    FORMAT_VERSION = 1

    def __init__(
        self,
        confounding: str = "possible",
        instruments: Any = None,
        randomised: Any = None,
        weights: str | Path | None = None,
        device: str = "cpu",
    ) -> None:
        self.confounding = confounding
        self.instruments = instruments
        self.randomised = randomised
        self.weights = weights
        self.device = device

    def fit(
        self, X: Any, t: Any, y: Any, instruments: Any = None, randomised: Any = None
    ) -> "DoPFN":
        """Read the units' features `X` from before the treatment `t`, and their outcome `y`.

        `X` may have categories and gaps, or be None. `instruments` and `randomised` name columns
        of `X` or hold the values themselves; `randomised=True` marks every row.
        """
        confounded = may_be_confounded(self.confounding)
        table = None if X is None else reading.as_table(X, "X")
        given = reading.as_column(t, "t", None if table is None else len(table))
        table = pd.DataFrame(index=given.index) if table is None else table
        outcome = reading.as_floats(reading.as_column(y, "y", len(table)))
        if len(table) < reading.FEWEST_ROWS:
            raise InputError(f"There are {len(table)} rows; {reading.FEWEST_ROWS} is the least.")
        treatment, arms, ordered = reading.read_treatment(given)
        outside, named = read_instruments(
            table, self.instruments if instruments is None else instruments, treatment
        )
        by_lot, marks = read_randomised(
            table, self.randomised if randomised is None else randomised, given
        )
        kept = [name for name in table.columns if name not in (*named, *marks)]
        levels = reading.learn_levels(table[kept], treatment)
        reading.refuse_copies(table[kept], treatment, outcome)
        parts = reading.encoded(table[kept], levels), treatment, outcome, outside, by_lot
        weights = Weights(ARCHITECTURE, self.weights, self.device)

        for stale in ("_posterior", "feature_names_in_"):
            self.__dict__.pop(stale, None)
        # One order of rows gives one answer, whatever order they came in.
        order = np.lexsort((by_lot, *outside.T, *parts[0].T, treatment, outcome))
        self.context_, self.confounded_ = tuple(part[order] for part in parts), confounded
        self.arms_, self.ordered_, self.levels_, self.weights_ = arms, ordered, levels, weights
        self.columns_, self.kept_, self.n_features_in_ = list(table.columns), kept, table.shape[1]
        if self.columns_ and all(isinstance(name, str) for name in self.columns_):
            self.feature_names_in_ = np.array(self.columns_, object)
        return self

    def predict(self, X: Any, do: Any) -> np.ndarray:
        """Each unit's mean outcome if its treatment is set to `do`: one value, or one a row."""
        asked = self._set(X, do)
        return self._within_support(self._posterior.means(*asked))

    def predict_quantiles(self, X: Any, do: Any, levels: Iterable[float] = DECILES) -> np.ndarray:
        """An array (rows, levels) of the outcome under `do`."""
        asked, shares = self._set(X, do), checked_shares("Quantile levels", levels, 1)
        quantiles = self._posterior.outcomes(*asked).quantiles(shares)
        whole = (self.context_[2] % 1 == 0).all()
        return self._within_support(np.rint(quantiles) if whole else quantiles)

    def effect(self, X: Any, t0: Any = None, t1: Any = None) -> np.ndarray:
        """The mean effect on units with each row's features."""
        return self._effects(X, t0, t1, False).mean()

    def effect_interval(
        self, X: Any, alpha: float = 0.2, t0: Any = None, t1: Any = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """The lower and upper ends of each row's effect, which miss it with the chance `alpha`."""
        low, high = self._effects(X, t0, t1, False).quantiles(_ends(alpha)).T
        return low, high

    def ate(self, X: Any = None, t0: Any = None, t1: Any = None) -> float:
        """The average effect over the rows of `X`; by default, over those that were fitted."""
        return float(self._effects(X, t0, t1, True).mean()[0])

    def ate_interval(
        self, X: Any = None, alpha: float = 0.2, t0: Any = None, t1: Any = None
    ) -> tuple[float, float]:
        low, high = self._effects(X, t0, t1, True).quantiles(_ends(alpha))[0].tolist()
        return low, high

    @cached_property
    def _posterior(self) -> Posterior:
        return Posterior(Units._make((*self.context_, self.confounded_)), self.weights_.network)

    def _set(self, X: Any, do: Any) -> tuple[np.ndarray, np.ndarray]:
        columns = self._read(X, len(do) if np.ndim(do) else 1)
        return columns, self._doses(do, "do", len(columns))

    def _effects(self, X: Any, t0: Any, t1: Any, averaged: bool) -> Mixture:
        check_is_fitted(self)
        columns = self.context_[0] if X is None and averaged else self._read(X, 1)
        start, end, factor = self._contrast(t0, t1)
        ask = self._posterior.average if averaged else self._posterior.effects
        return ask(columns, min(start, end), max(start, end)).moved(factor * np.sign(end - start))

    def _contrast(self, t0: Any, t1: Any) -> tuple[float, float, float]:
        """Two treatments, and the factor on the effect of the second over the first."""
        given = {label: one for label, one in (("t0", t0), ("t1", t1)) if one is not None}
        doses = {label: float(self._doses(one, label, 1)[0]) for label, one in given.items()}
        if len(doses) == 2:
            if doses["t0"] == doses["t1"]:
                raise InputError(
                    f"t0 and t1 are both {quoted(t0)}. An effect needs two treatments."
                )
            return doses["t0"], doses["t1"], 1.0
        if self.arms_ is None:
            if doses:
                raise InputError("The effect of a dose needs both t0 and t1, or neither.")
            treatment = self.context_[1]
            around = treatment.mean() + treatment.std() * np.array([-1, 1])
            start, end = around.clip(treatment.min(), treatment.max()).tolist()
            return start, end, 1 / (end - start)
        if not doses and not self.ordered_:
            first, second = map(quoted, self.arms_)
            raise InputError(f"Which of {first} and {second} is the control? Name it with t0.")
        end = doses.get("t1", 1 - doses.get("t0", 0.0))
        return 1 - end, end, 1.0

    def _doses(self, given: Any, label: str, rows: int) -> np.ndarray:
        column = reading.as_column(given if np.ndim(given) else [given] * rows, label, rows)
        if self.arms_ is None:
            return reading.as_floats(column)
        control, treated = (np.asarray(column.astype(object) == arm) for arm in self.arms_)
        if not (known := control | treated).all():
            raise InputError(
                f"The arm {label}={quoted(column.iloc[known.argmin()])} has no rows: t was "
                f"{' or '.join(map(quoted, self.arms_))}."
            )
        return treated.astype(float)

    def _read(self, X: Any, rows_if_none: int) -> np.ndarray:
        check_is_fitted(self)
        table = pd.DataFrame(index=range(rows_if_none)) if X is None else reading.as_table(X, "X")
        if isinstance(table.columns, pd.RangeIndex) or not hasattr(self, "feature_names_in_"):
            fitting = [one for one in (self.columns_, self.kept_) if len(one) == table.shape[1]]
            if not fitting:
                raise InputError(
                    f"X has {table.shape[1]} columns, but had {len(self.columns_)} in fit."
                )
            table = table.set_axis(fitting[0], axis=1)
        if lacking := [name for name in self.kept_ if name not in table.columns]:
            raise InputError(f"X lacks the column {lacking[0]!r}, which it had in fit.")
        if not len(table):
            raise InputError("X has no rows.")
        return reading.encoded(table[self.kept_], self.levels_)

    def _within_support(self, values: np.ndarray) -> np.ndarray:
        """An outcome that was never negative stays so, and one of 0s and 1s stays within them."""
        outcome = self.context_[2]
        highest = 1 if np.isin(outcome, (0, 1)).all() else np.inf
        return np.asarray(values.clip(0 if outcome.min() >= 0 else -np.inf, highest))

    def __getstate__(self) -> dict[str, Any]:
        """The table alone is stored. Its statistics are worked out again when next needed."""
        kept = {name: value for name, value in vars(self).items() if name != "_posterior"}
        return super().__getstate__() | {"attributes": kept}

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        if "weights_" in vars(self):
            self.weights_.restore(ARCHITECTURE)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.categorical = tags.input_tags.string = True
        return tags


def _ends(alpha: float) -> np.ndarray:
    tail = checked_shares("alpha", alpha, 1)[0] / 2
    return np.array([tail, 1 - tail])
