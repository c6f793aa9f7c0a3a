import numpy as np
import pandas as pd
import pytest


def walks(lengths=(40, 30), freq="D", start="2024-01-01", seed=0):
    """Random walks named "a", "b" and so on, which start together and end apart."""
    rng = np.random.default_rng(seed)
    return pd.concat(
        [
            pd.DataFrame(
                {
                    "unique_id": chr(ord("a") + i),
                    "ds": pd.date_range(start, periods=length, freq=freq),
                    "y": 100 + rng.normal(size=length).cumsum(),
                }
            )
            for i, length in enumerate(lengths)
        ],
        ignore_index=True,
    )


class RandomWalk:
    """The true model of `walks`, or one whose steps are `spread` times too wide."""

    def __init__(self, spread=1.0, name="walk"):
        self.spread, self.name, self.windows = spread, name, []

    def forecast_paths(self, window, draws, rng):
        if window not in self.windows[-1:]:
            self.windows.append(window)
        last = window.y[~np.isnan(window.y)][-1]
        return last + self.spread * rng.normal(size=(draws, window.h)).cumsum(1)


@pytest.fixture(name="walks", scope="session")
def walks_fixture():
    return walks


@pytest.fixture(scope="session")
def random_walk():
    return RandomWalk
