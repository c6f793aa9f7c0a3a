import pytest
from darts import TimeSeries


@pytest.fixture
def inputs(shop):
    """Makes a shop's sales and covariates, keyed by darts' argument names."""

    def make(frame=None, **options):
        frame = shop(**options) if frame is None else frame
        columns = {"series": "y", "past_covariates": "visits", "future_covariates": "price"}
        return {role: TimeSeries.from_series(frame[name]) for role, name in columns.items()}

    return make


@pytest.fixture
def sales(inputs):
    return inputs()["series"]
