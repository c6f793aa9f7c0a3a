import numpy as np
import pandas as pd
import pytest

from priorcast import SeriesPFN

BACKENDS = ["auto", "series", "tabular"]


class Recorder:
    """A model that keeps every panel it is shown."""

    name = "recorder"
    independent_series = True

    def __init__(self):
        self.panels = []

    def __deepcopy__(self, memo):
        return self  # both frameworks copy their arguments

    def predict(self, panel, h, advance=None):
        self.panels.append(panel)
        return SeriesPFN().predict(panel.without_covariates(), h, advance)


@pytest.fixture
def recorder():
    return Recorder()


@pytest.fixture(params=BACKENDS)
def backend(request):
    return request.param


@pytest.fixture(params=[name for name in BACKENDS if name != "series"])
def covariate_backend(request):
    return request.param


@pytest.fixture
def shop():
    """Makes monthly sales that follow a planned price and the visits of the month before."""

    def make(seed=0, length=60, start="2015-01-01"):
        rng = np.random.default_rng(seed)
        price, visits = rng.normal(size=(2, length))
        season = 6 * np.sin(np.arange(length) * np.pi / 6)
        sales = 100 + season - 8 * price + 4 * np.roll(visits, 1) + rng.normal(size=length)
        times = pd.date_range(start, periods=length, freq="MS", name="ds")
        return pd.DataFrame({"y": sales, "price": price, "visits": visits}, times)

    return make


@pytest.fixture
def walks():
    """Eight random walks, one a column."""
    return 500 + np.random.default_rng(0).normal(size=(300, 8)).cumsum(axis=0)


@pytest.fixture
def assert_walk_correlation():
    """Checks paths (walks, draws, steps) against theory: steps i < j correlate by sqrt(i / j)."""

    def check(paths):
        steps = np.arange(1, paths.shape[-1] + 1)
        theory = np.sqrt(np.minimum.outer(steps, steps) / np.maximum.outer(steps, steps))
        found = np.mean([np.corrcoef(own.T) for own in paths], axis=0)
        np.testing.assert_allclose(found, theory, atol=0.12)

    return check
