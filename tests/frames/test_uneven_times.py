"""Times that are regular to a person, though no pandas frequency holds them."""

import numpy as np
import pandas as pd
import pytest
from numpy.random import default_rng

import priorcast
from priorcast import InputError
from priorcast.data.panel import Columns
from priorcast.frames.panels import to_panel, with_future


@pytest.fixture
def following(series_frame):
    """The `h` times after `times`, none of which may be lost or leave a gap."""

    def ahead(times, h=3, freq=None):
        panel = to_panel(series_frame(times=times), Columns(), freq)
        np.testing.assert_array_equal(panel.values, np.arange(len(times)) + 0.5)
        return list(panel.times(0, np.arange(1, h + 1)))

    return ahead


def shifted(times, least, most, unit):
    return times + pd.to_timedelta(default_rng(0).integers(least, most + 1, len(times)), unit)


@pytest.mark.parametrize("told", [False, True])
@pytest.mark.parametrize("zone", [None, "Europe/Berlin"])
@pytest.mark.parametrize(
    ("freq", "start", "noise"),
    [
        ("s", "00:00", (0, 40, "ms")),
        ("min", "00:00", (-4, 4, "s")),
        ("20min", "00:05", (2, 5, "s")),
        ("h", "00:00", (-1, 0, "s")),
        ("90min", "00:00", (0, 900_000, "us")),
        ("D", "00:00", (-3, 3, "s")),
        ("D", "09:00", (-20, 20, "min")),
        ("B", "18:00", (0, 50, "s")),
        ("W-MON", "06:00", (0, 9, "s")),
        ("MS", "00:00", (-2, 2, "s")),
    ],
)
def test_stamps_a_little_off_their_grid(following, freq, start, noise, zone, told):
    times = pd.date_range(f"2024-03-29 {start}", periods=63, freq=freq, tz=zone)
    assert following(shifted(times[:60], *noise), 3, freq if told else None) == list(times[60:])


@pytest.mark.parametrize("hour", [1 / 24, 0.04166667])
def test_a_spreadsheet_adds_up_its_rounding_errors(following, hour):
    serials = np.cumsum([45292, *[hour] * 2000])
    times = pd.Timestamp("1899-12-30") + pd.to_timedelta(serials, "D")
    assert following(times, 1) == [pd.Timestamp("2024") + pd.Timedelta(hours=2001)]


def test_each_sensor_keeps_its_own_minute(series_frame):
    starts = {"a": "2024-01-01 00:07", "b": "2024-01-01 00:13"}
    frames = [
        series_frame(None, shifted(pd.date_range(start, periods=50, freq="20min"), 0, 3, "s"), name)
        for name, start in starts.items()
    ]
    panel = to_panel(pd.concat(frames).drop(index=[4, 20, 21]), Columns())
    assert [str(panel.times(i, np.array([1]))[0].time()) for i in (0, 1)] == [
        "16:47:00",
        "16:53:00",
    ]


@pytest.mark.parametrize("count", [5, 40])
@pytest.mark.parametrize(
    ("freq", "noise"),
    [
        ("D", (6 * 60, 22 * 60, "min")),
        ("MS", (0, 27, "D")),
        ("MS", (-3, 3, "D")),
        ("ME", (-4, 0, "D")),
        ("QS", (0, 80, "D")),
        ("YS", (20, 300, "D")),
    ],
)
def test_one_row_a_period_at_any_time_in_it(following, freq, noise, count):
    times = pd.date_range("1990", periods=count + 3, freq=freq)
    assert following(shifted(times[:count], *noise)) == list(times[count:])


def test_a_weekly_row_may_move_for_a_holiday(following):
    fridays = pd.date_range("2024-01-05", periods=23, freq="W-FRI")
    moved = fridays - pd.to_timedelta(np.isin(np.arange(23), [0, 12, 19]).astype(int), "D")
    assert following(moved[:20]) == list(fridays[20:])


@pytest.mark.parametrize(("freq", "noise"), [("h", (0, 3, "s")), ("MS", (0, 27, "D"))])
def test_a_plan_may_be_as_uneven_as_its_history(series_frame, freq, noise):
    times = shifted(pd.date_range("2020", periods=23, freq=freq), *noise)
    frame = series_frame(times=times, price=np.arange(23))
    panel = with_future(to_panel(frame[:20], Columns()), frame[20:].drop(columns="y"), 3)
    assert list(panel.future.ravel()) == [20, 21, 22]


def test_a_plan_for_weeks_of_another_weekday_is_not_guessed_at(series_frame):
    history = series_frame(times=pd.date_range("2024", periods=9, freq="W"), price=1)
    plan = pd.DataFrame({"ds": pd.date_range("2024-03-04", periods=5, freq="7D"), "price": 1})
    with pytest.raises(InputError, match="future lacks"):
        with_future(to_panel(history, Columns()), plan, 3)


def fiscal_periods(weeks):
    """The retail calendar: years start on the Sunday nearest to 1 February."""
    years = [
        pd.offsets.Week(weekday=6).rollforward(pd.Timestamp(y, 1, 29)) for y in range(2015, 2026)
    ]
    return pd.DatetimeIndex(
        [y + pd.Timedelta(weeks=w) for y in years for w in np.cumsum([0, *weeks[:-1]])]
    )


@pytest.mark.parametrize("shift", ["0D", "-1D"], ids=["starts", "ends"])
@pytest.mark.parametrize(
    "weeks", [(4, 4, 5) * 4, (4, 5, 4) * 4, (5, 4, 4) * 4, (4,) * 13, (13,) * 4]
)
def test_fiscal_periods_continue_through_their_53rd_weeks(following, weeks, shift):
    times = fiscal_periods(weeks)[2:] + pd.Timedelta(shift)
    seen = 4 * len(weeks)
    assert following(times[:seen], len(times) - seen) == list(times[seen:])


def test_a_long_fiscal_month_sells_more(series_frame):
    starts, weeks = fiscal_periods((4, 4, 5) * 4)[36:63], np.tile([4, 4, 5], 8)
    sales = weeks * 1000 + default_rng(0).normal(0, 60, 24)
    made = priorcast.forecast(series_frame(sales, starts[:24]), 3).to_frame()
    assert list(made["ds"]) == list(starts[24:])
    assert made["median"].to_numpy() == pytest.approx([4000, 4000, 5000], rel=0.05)


@pytest.mark.parametrize("years", [1.2, 3.5])
@pytest.mark.parametrize(
    "is_step",
    [
        lambda days: days.day_of_year % 7 == 1,
        lambda days: (days.day_of_year % 7 == 1) & (days.day_of_year < 360),
        lambda days: ((days.day_of_year % 7 == 0) & (days.day_of_year < 360)) | days.is_year_end,
        lambda days: days.day_of_year % 8 == 1,
        lambda days: days.day_of_year % 16 == 9,
        lambda days: days.day.isin([1, 11, 21]),
        lambda days: days.day.isin([10, 20]) | days.is_month_end,
        lambda days: days.day.isin([1, 16]),
    ],
    ids=[
        "53 weeks",
        "52 weeks",
        "week ends",
        "8 days",
        "16 days",
        "dekads",
        "their ends",
        "halves",
    ],
)
def test_steps_that_restart_each_year_or_month(following, is_step, years):
    days = pd.date_range("2018", "2026")
    times = days[is_step(days)]
    seen = int(years * len(times) / 8)
    assert following(times[:seen], len(times) - seen) == list(times[seen:])


@pytest.mark.parametrize(
    ("freq", "spelling", "count"),
    [
        ("W-MON", "%G%V", 52),
        ("W-MON", "%G%V", 160),
        ("MS", "%Y%m", 12),
        ("MS", "%Y%m", 30),
        ("D", "%Y%m%d", 31),
        ("h", "%Y%m%d%H", 30),
    ],
)
def test_a_date_as_one_number(following, freq, spelling, count):
    times = pd.date_range("2018-01-01", periods=count + 3, freq=freq)
    assert following(times[:count].strftime(spelling).astype(int)) == list(times[count:])


def test_numbered_quarters_and_weeks_from_january(following):
    assert following([20223, 20224, 20231], 1) == [pd.Timestamp("2023-04-01")]
    weeks = [100 * year + week for year in (2021, 2022) for week in range(1, 54)]
    assert following(weeks, 1) == [pd.Timestamp("2023-01-01")]
    with pytest.raises(InputError, match="weeks from 0 to 52"):
        following(np.array(weeks) - 1)


def test_numbered_weeks_in_a_plan_are_weeks_too(series_frame):
    frame = series_frame(times=[202350, 202351, 202352, 202401, 202402], price=np.arange(5))
    panel = with_future(to_panel(frame[:3], Columns()), frame[3:], 2)
    assert list(panel.future.ravel()) == [3, 4]


def test_a_step_of_integer_time_keeps_numbers_as_they_are(following):
    assert following([202351, 202352], 1, freq=1) == [202353]


def test_an_error_never_advises_a_frequency_that_was_given(following):
    with pytest.raises(InputError, match=r"off the grid.*resample") as error:
        following(pd.date_range("2024", periods=50, freq="h"), freq="D")
    assert "Pass freq" not in str(error.value)
