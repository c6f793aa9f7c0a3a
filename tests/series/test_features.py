import numpy as np
import pytest

from priorcast.features.context import Context, Timeline
from priorcast.series.features import build_features


@pytest.mark.parametrize(
    "history",
    [
        [3.0],
        [0.0, 0.0],
        [1, *[np.nan] * 300, 2],
        [0] * 50 + [1e12],
        [1e-200, 3e-200] * 20,
        [5.0] * 40,
    ],
)
@pytest.mark.parametrize("deep", [False, True])
def test_features_of_awkward_histories_are_finite(history, deep):
    context = Context(np.array(history, float), np.zeros(1), 86400.0, (7.0, 365.25), True, 0.0)
    features = build_features(
        [Timeline(context, 0, 1, None, (), np.empty((0, 0)))], [None], np.arange(1, 17)[None], deep
    )
    for array in (*features.inputs, features.unit):
        assert np.isfinite(array).all()
