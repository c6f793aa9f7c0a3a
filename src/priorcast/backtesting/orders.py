"""Orders at a quantile of the lead time's total, and how they would have served."""

import numpy as np
import pandas as pd

SERVICE_LEVEL = 0.95
ORDER_SCORES = ("service_level", "fill_rate", "order", "stock", "shortage", "order_loss")


def order_quantities(
    paths: np.ndarray, truth: np.ndarray, lead_time: int, levels: tuple[float, ...]
) -> np.ndarray:
    """One for each level, over those steps of the lead time whose truth is known."""
    totals = paths[:, np.flatnonzero(~np.isnan(truth[:lead_time]))].sum(1)
    # As in `Forecast.total`, each quantile is one of the draws, so orders of counts stay whole.
    quantiles = np.quantile(totals, levels, method="inverted_cdf")
    return np.asarray(quantiles.clip(0))  # a normal forecast can be negative, and an order cannot


def lead_time_demand(truth: np.ndarray, lead_times: np.ndarray) -> np.ndarray:
    """For each row of `truth` (W, h); NaN if no step of its lead time is known."""
    counted = ~np.isnan(truth) & (np.arange(truth.shape[1]) < lead_times[:, None])
    return np.where(counted.any(1), truth.sum(1, where=counted), np.nan)


def window_orders(order: np.ndarray, demand: np.ndarray, level: float) -> dict[str, np.ndarray]:
    """Arrays (W,), whose means make the scores."""
    stock, shortage = np.maximum(order - demand, 0), np.maximum(demand - order, 0)
    return {
        "service_level": np.where(np.isnan(demand), np.nan, order >= demand),
        "demand": demand,
        "order": np.where(np.isnan(demand), np.nan, order),
        "stock": stock,
        "shortage": shortage,
        "order_loss": level * shortage + (1 - level) * stock,
    }


def order_scores(means: pd.DataFrame) -> pd.DataFrame:
    """The scores from the means of `window_orders`."""
    keys = means.columns.drop(["demand", *ORDER_SCORES], errors="ignore")
    filled = 1 - means["shortage"] / means["demand"].where(means["demand"] > 0)
    return means.assign(fill_rate=filled)[[*keys, *ORDER_SCORES]]
