import pandas as pd
import pytest


@pytest.fixture
def shops(shop):
    """A panel of three shops that opened at different times."""
    frames = {name: shop(seed)[5 * seed :] for seed, name in enumerate("abc")}
    return pd.concat(frames, names=["unique_id"])


@pytest.fixture
def chain(shop):
    """A hierarchy of two regions with two shops each."""
    keys = [(region, number) for region in ("north", "south") for number in ("1", "2")]
    frames = {key: shop(seed, length=36).to_period() for seed, key in enumerate(keys)}
    return pd.concat(frames, names=["region", "shop"])
