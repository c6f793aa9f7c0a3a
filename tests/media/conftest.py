import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

from priorcast.media.model import media_mix

CHANNELS = ["tv", "search", "social"]
# The ceiling, the half-way stock and the decay of each channel.
TRUTH = {"tv": (900, 200, 0.6), "search": (500, 150, 0.1), "social": (120, 100, 0.3)}


def brought(name, spend):
    ceiling, half, decay = TRUTH[name]
    stock = lfilter([1 - decay], [1, -decay], spend)
    return ceiling * stock / (stock + half)


@pytest.fixture(scope="session")
def shop():
    """Three years in which spend varies freely, and each channel's true ROAS."""
    rng, weeks = np.random.default_rng(0), np.arange(156)
    frame = pd.DataFrame({"ds": pd.date_range("2021-01-04", periods=len(weeks), freq="W-MON")})
    frame["tv"] = 300.0 * (rng.random(39) < 0.4).repeat(4)
    frame["search"], frame["social"] = 100 * rng.lognormal(0, 0.6, (2, len(weeks)))
    frame["promo"] = (rng.random(len(weeks)) < 0.1) * 1.0
    media = {name: brought(name, frame[name]) for name in CHANNELS}
    baseline = 2000 + 200 * np.sin(2 * np.pi * weeks / 52) + 400 * frame["promo"]
    frame["y"] = baseline + sum(media.values()) + rng.normal(0, 25, len(weeks))
    return frame, np.array([media[name].sum() / frame[name].sum() for name in CHANNELS])


@pytest.fixture
def df(shop):
    return shop[0].copy()


@pytest.fixture(scope="session")
def mix(shop):
    return media_mix(shop[0], CHANNELS, draws=300)


@pytest.fixture
def estimate():
    return lambda frame, *more, **options: media_mix(frame, CHANNELS, *more, draws=300, **options)


@pytest.fixture
def steady(df):
    """A shop whose search spend hardly varies, so that sales say little of it."""
    rng = np.random.default_rng(1)
    search = 100 * rng.lognormal(0, 0.02, len(df))
    sales = df["y"] - brought("search", df["search"]) + brought("search", search)
    return df.assign(search=search, y=sales)


@pytest.fixture
def pause():
    """The true result of pausing a channel for four weeks from a row."""

    def test(frame, name, first, error=0.15):
        paused = frame[name].to_numpy().copy()
        paused[first : first + 4] = 0
        lift = (brought(name, paused) - brought(name, frame[name])).sum()
        when = {"start": frame["ds"][first], "end": frame["ds"][first + 3]}
        change = (paused - frame[name]).sum()
        return {"channel": name, **when, "spend_change": change, "lift": lift, "se": -error * lift}

    return test


@pytest.fixture
def plan(df):
    times = pd.date_range(df["ds"].iloc[-1], periods=9, freq="W-MON")[1:]
    return pd.DataFrame({"ds": times, "tv": 120.0, "search": 100.0, "social": 100.0, "promo": 0.0})
