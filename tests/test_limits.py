import numpy as np
import pandas as pd
import pytest

import priorcast
from priorcast import InputError, limits


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        *(({"h": h}, "h must be a whole number") for h in (0, -1, 2.5, "3", True, None)),
        ({"h": limits.MOST_STEPS_AHEAD + 1}, "past the limit of 10,000"),
        *(
            ({"season_length": s}, "season_length")
            for s in (0, 1.5, "7", np.nan, [2, 3, 4, 5], 1e9)
        ),
        *(({"bounds": b}, "bounds must be") for b in (0, (1, 0), (0, 1, 2), ("a", 1), (np.nan, 1))),
    ],
)
def test_a_bad_argument_is_named(series_frame, arguments, message):
    with pytest.raises(InputError, match=message):
        priorcast.forecast(series_frame([1, 2, 3]), **{"h": 1} | arguments)


def test_too_many_covariates_suggest_a_long_frame(series_frame):
    covariates = {f"x{k}": 1.0 for k in range(limits.MOST_COVARIATES + 1)}
    with pytest.raises(InputError, match=r"101 covariates.*melt"):
        priorcast.forecast(series_frame([1, 2, 3], **covariates), 1)


def test_too_many_series_times_steps_are_refused():
    frame = pd.DataFrame({"unique_id": range(6000), "ds": 0, "y": 1.0})
    with pytest.raises(InputError, match=r"6,000 series x 10,000 steps.*Lower h"):
        priorcast.forecast(frame, 10_000)


def test_too_many_draws_are_refused(series_frame):
    with pytest.raises(InputError, match="fewer draws"):
        priorcast.forecast(series_frame([1, 2, 3]), 2).paths(10**12)


def test_a_horizon_past_the_calendar_is_refused(series_frame):
    frame = series_frame(times=pd.date_range("1900", periods=120, freq="YS"))
    with pytest.raises(InputError, match="year 9999"):
        priorcast.forecast(frame, 8000)
