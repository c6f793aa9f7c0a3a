import numpy as np
import pandas as pd
import pytest
from pandas.tseries import offsets

from priorcast import InputError
from priorcast.data.panel import Columns
from priorcast.frames.panels import to_panel, with_future

FREQUENCIES = """
    250ms s 30s min 15min 90min h 6h bh D 2D 10D 28D 30D B 2B 3B W W-WED 2W-MON 4W-SAT SMS SME
    MS ME 2MS 2ME 6MS BMS BME QS QE QS-FEB QE-NOV BQE 2QE YS YE YS-JUL YE-FEB BYS 5YS WOM-3FRI
""".split()  # noqa: SIM905


def assert_same_times(found, meant):
    assert found.dtype == meant.dtype
    assert list(found) == list(meant)


@pytest.fixture
def following(series_frame):
    """The `h` times that a forecast from `times` is for."""

    def times_ahead(times, h, freq=None):
        panel = with_future(to_panel(series_frame(times=times), Columns(), freq), None, h)
        return panel.times(0, np.arange(1, h + 1))

    return times_ahead


@pytest.mark.parametrize("told", [False, True])
@pytest.mark.parametrize("freq", FREQUENCIES)
def test_future_times_continue_the_grid(following, freq, told):
    times = pd.date_range("2003-02-27", periods=40, freq=freq)
    assert_same_times(following(times[:25], 15, freq if told else None), times[25:])


@pytest.mark.parametrize("freq", FREQUENCIES)
def test_missing_rows_do_not_change_the_grid(following, freq):
    times = pd.date_range("2003-02-27", periods=40, freq=freq)
    assert list(following(times[:30].delete([1, 7, 8, 28]), 10)) == list(times[30:])


@pytest.mark.parametrize("freq", ["min", "h", "D", "W", "M", "2M", "Q", "Q-NOV", "Y"])
def test_periods_stay_periods(following, freq):
    times = pd.period_range("2020-01-01", periods=12, freq=freq)
    assert_same_times(following(times[:9].delete(3), 3), times[9:])


@pytest.mark.parametrize("step", [1, 5])
def test_integer_time_keeps_its_step(following, step):
    assert list(following(step * np.array([-2, -1, 0, 2, 3]), 2)) == [4 * step, 5 * step]


@pytest.mark.parametrize("day", [15, 29, 30])
def test_a_day_of_the_month_survives_february(following, day):
    times = [pd.Timestamp(2023, 1, day) + pd.DateOffset(months=k) for k in range(1, 16)]
    assert list(following(times[:11], 4)) == times[11:]


@pytest.mark.parametrize(
    "freq",
    [
        offsets.CustomBusinessDay(weekmask="Sun Mon Tue Wed Thu", holidays=["2024-01-23"]),
        offsets.BusinessHour(start="08:30", end="12:30"),
        pd.DateOffset(months=3),
        pd.DateOffset(weeks=2),
        pd.DateOffset(hours=2),
        pd.Timedelta(minutes=20),
    ],
    ids=str,
)
def test_freq_may_be_an_offset_object(following, freq):
    times = pd.date_range("2024-01-10", periods=14, freq=freq)
    assert list(following(times[:8], 6, freq)) == list(times[8:])


@pytest.mark.parametrize("freq", ["15min", "h", "24h", "D", "B", "W", "MS"])
@pytest.mark.parametrize("change", ["2024-03-31", "2024-10-27"])
@pytest.mark.parametrize("seen", [7, 17])
def test_clock_changes_lose_and_double_nothing(series_frame, freq, change, seen):
    middle = pd.Timestamp(change, tz="Europe/Berlin")
    start = pd.date_range(end=middle, periods=9, freq=freq)[0]
    times = pd.date_range(start, periods=24, freq=freq)
    told = freq if (freq, seen) == ("24h", 7) else None  # until the change it is just daily
    panel = to_panel(series_frame(times=times[:seen]), Columns(), told)
    assert list(panel.values) == list(np.arange(seen) + 0.5)
    assert_same_times(panel.times(0, np.arange(1, 25 - seen)), times[seen:])


@pytest.mark.parametrize("open_days", [(0, 1, 2, 3, 4, 5), (5, 6), (1, 2, 3, 4, 5, 6), (2, 5)])
@pytest.mark.parametrize("start", ["2024-01-01", "2024-01-07"])
def test_closed_days_are_missing_and_later_days_keep_their_place(series_frame, open_days, start):
    days = pd.date_range(start, periods=35)
    days = days[days.day_of_week.isin(open_days)]
    panel = to_panel(series_frame(times=days), Columns())
    assert list(np.flatnonzero(~np.isnan(panel.values))) == list((days - days[0]).days)


def test_a_trading_holiday_is_one_missing_business_day(series_frame):
    days = pd.bdate_range("2024-03-25", periods=12).delete(4)
    panel = to_panel(series_frame(times=days), Columns())
    assert panel.grid.name == "B"
    assert list(np.flatnonzero(np.isnan(panel.values))) == [4]


def test_series_may_start_their_weeks_on_different_days(series_frame):
    starts = {"a": "2024-01-01", "b": "2024-01-04"}
    frames = [
        series_frame(None, pd.date_range(s, periods=4, freq="7D"), k) for k, s in starts.items()
    ]
    panel = to_panel(pd.concat(frames), Columns())
    assert [panel.times(i, np.array([1]))[0].day for i in (0, 1)] == [29, 1]


def test_a_long_yearly_forecast_passes_the_end_of_nanosecond_time(following):
    assert following(pd.date_range("2000", periods=9, freq="YS"), 300)[-1].year == 2308


@pytest.mark.parametrize(
    "times", [["2024-01-01"], ["2024-01-01", "2024-01-04"], ["2024-01-01", "2024-03-01"]]
)
def test_too_few_points_ask_for_freq(following, times):
    with pytest.raises(InputError, match="Pass freq"):
        following(pd.to_datetime(times), 1)
    assert following(pd.to_datetime(times), 1, "D")[0] == pd.Timestamp(times[-1]) + pd.Timedelta(
        "1D"
    )


@pytest.mark.parametrize(
    ("times", "freq", "cause"),
    [
        (pd.date_range("2024", periods=3), "fortnightly", "not a pandas frequency"),
        (pd.date_range("2024", periods=3), "-1D", "forwards"),
        (pd.date_range("2024", periods=3), pd.DateOffset(months=1, days=1), "not a regular step"),
        (pd.date_range("2024", periods=3, freq="ns"), None, "finer than a microsecond"),
        (pd.period_range("2024", periods=3, freq="M"), "MS", "periods' own"),
        ([1, 2, 3], "D", "positive integer"),
    ],
)
def test_an_unusable_frequency_is_explained(following, times, freq, cause):
    with pytest.raises(InputError, match=cause):
        following(times, 1, freq)
