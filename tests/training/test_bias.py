import numpy as np
import pytest

from priorcast.training.bias import bias, usual_level


def test_bias_is_a_share_of_each_level_and_skips_signed_series_and_missing_truths():
    levels = np.array([usual_level(np.array(y)) for y in ([1, 3.0], [100, np.nan], [-1, 5.0])])
    means, truths = (
        np.array([[3, 3], [90, 90], [9, 9.0]]),
        np.array([[2, 2], [100, np.nan], [0, 0]]),
    )
    assert float(bias(means, truths, levels)) == pytest.approx((0.5 + 0.5 - 0.1) / 3)
