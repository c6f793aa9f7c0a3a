import numpy as np
import pandas as pd
import pytest

SEASON = np.array([0.8, 0.7, 0.9, 1.0, 1.0, 0.9, 0.8, 0.8, 1.0, 1.1, 1.4, 2.4])


def shops(size=200.0, months=72, seed=0):
    """Monthly counts of two products in six stores of two states, all with one Christmas."""
    rng, times = np.random.default_rng(seed), pd.date_range("2019-01-01", periods=months, freq="MS")
    shared = SEASON[times.month - 1] * np.exp(rng.normal(0, 0.03, months).cumsum())
    return pd.concat(
        [
            pd.DataFrame({"unique_id": f"{store}{product}", "ds": times}).assign(
                y=rng.poisson(size * rng.lognormal(0, 0.4) * shared).astype(float),
                state="CA" if store < 3 else "TX",
                store=store,
                product=product,
            )
            for store in range(6)
            for product in "ab"
        ],
        ignore_index=True,
    )


@pytest.fixture(name="shops", scope="session")
def shops_fixture():
    return shops
