import numpy as np
import pandas as pd
import pytest


@pytest.fixture
def shop():
    """150 days of sales driven by price, a promotion and the weekday, then 14 days to forecast."""
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "ds": pd.date_range("2024-01-01", periods=164),
            "price": rng.uniform(2, 4, 164),
            "promo": rng.random(164) < 0.2,
        }
    )
    frame["y"] = (
        100 - 15 * frame["price"] + 25 * frame["promo"] + 8 * (frame["ds"].dt.dayofweek >= 5)
    )
    frame["y"] += rng.normal(size=164)
    return frame[:150].copy(), frame[150:].drop(columns="y"), frame["y"][150:].to_numpy()
