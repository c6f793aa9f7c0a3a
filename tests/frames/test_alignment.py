import pandas as pd
import pytest

from priorcast import InputError
from priorcast.data.panel import Columns
from priorcast.frames.panels import to_panel


@pytest.mark.parametrize("row", [0, 9, 29])
def test_a_time_off_the_grid_is_named(series_frame, row):
    frame = series_frame(times=pd.date_range("2024-01-01", periods=30, freq="h"))
    frame.loc[row, "ds"] += pd.Timedelta(minutes=7)
    with pytest.raises(InputError, match=f"'a': {frame['ds'][row]} in column 'ds' is off the grid"):
        to_panel(frame, Columns())


def test_a_freq_that_fits_no_row_is_refused(series_frame):
    frame = series_frame(times=pd.date_range("2024-01-01", periods=9, freq="MS"))
    with pytest.raises(InputError, match=r"'a'.*off the grid of frequency ME"):
        to_panel(frame, Columns(), "ME")


@pytest.mark.parametrize(
    ("freq", "year"), [("s", 2204), ("min", 2204), ("min", 1924), ("D", 2042), ("MS", 2204)]
)
def test_a_mistyped_year_is_refused_before_a_grid_is_built(series_frame, freq, year):
    frame = series_frame(times=pd.date_range("2024-01-01", periods=100, freq=freq))
    frame.loc[50, "ds"] = frame["ds"][50].replace(year=year)
    with pytest.raises(InputError, match=f"'a' jumps .*{year}-.* in column 'ds'"):
        to_panel(frame, Columns())


def test_a_long_closure_is_not_taken_for_a_mistake(series_frame):
    days = pd.date_range("2019-01-01", "2023-12-31")
    assert to_panel(series_frame(times=days[days.year % 2 == 1]), Columns()).lengths == len(days)


def test_many_sparse_series_cannot_add_up_to_a_huge_grid():
    times = [0, 1, 2, 19_000] * 3000
    frame = pd.DataFrame({"unique_id": pd.RangeIndex(3000).repeat(4), "ds": times, "y": 1.0})
    with pytest.raises(InputError, match="nearly empty"):
        to_panel(frame, Columns())


def test_a_series_of_another_frequency_is_named(series_frame):
    weekly = series_frame(None, pd.date_range("2024-01-01", periods=8, freq="W"), "weekly")
    frame = pd.concat([series_frame(range(60)), weekly])
    with pytest.raises(InputError, match="'weekly' has a row every 7 steps"):
        to_panel(frame, Columns())
    assert list(to_panel(frame, Columns(), "D").lengths) == [60, 50]
