"""Holidays and other days of the calendar, named or found in the history."""

import holidays
import numpy as np
import pandas as pd
import pytest
from dateutil.easter import easter
from numpy.random import default_rng


def sales(mean, series=3):
    return default_rng(0).poisson(mean, (series, len(mean)))


def on(days, month, day):
    return np.asarray((days.month == month) & (days.day == day))


def feast(days, country, name):
    calendar = holidays.country_holidays(country, years=range(2010, 2030), language="en_US")
    dates = [date for date in calendar.get_named(name) if "observed" not in calendar[date]]
    return days.normalize().isin(pd.to_datetime(dates))


@pytest.mark.parametrize("model", ["auto", "tabular"])
@pytest.mark.parametrize("place", ["US", None])
def test_each_holiday_has_its_own_effect_and_its_eve(medians, model, place):
    days = pd.date_range("2020-01-01", "2024-12-31")
    thanksgiving = feast(days, "US", "Thanksgiving")
    mean = 200 * (1 + 0.3 * (days.dayofweek == 5)) * (1 + 0.8 * on(days, 12, 24))
    mean *= ~on(days, 12, 25) * (1 - 0.5 * thanksgiving) * (1 + 2 * np.roll(thanksgiving, 1))
    found = medians(sales(mean, 2), 60, holidays=place, model=model)
    assert found == pytest.approx(np.asarray(mean)[-60:], rel=0.15, abs=8)


def test_a_day_off_that_falls_on_a_weekend_is_not_counted_twice(medians):
    days = pd.date_range("2019-01-01", "2022-05-03")  # the first of May was last a Saturday
    off = (days.dayofweek >= 5) | on(days, 5, 1)
    y = sales(np.where(off, 500, 1000)).astype(float)
    y[:, on(days, 5, 1) & (days.year == 2021)] = np.nan
    assert medians(y, 5, end=days[-1], holidays="FR")[2] == pytest.approx(500, rel=0.2)


def test_a_holiday_not_yet_seen_is_like_the_others(medians):
    days = pd.date_range("2024-01-01", "2024-10-05")
    closed = days.isin(pd.to_datetime(list(holidays.country_holidays("DE", years=2024))))
    found = medians(sales(100.0 * ~closed), 5, end=days[-1], holidays="DE")
    assert found == pytest.approx([100, 100, 0, 100, 100], abs=15)


@pytest.mark.parametrize("named", [True, False])
@pytest.mark.parametrize(
    ("country", "name", "end"),
    [("CN", "Chinese New Year (Spring", "2024-02-20"), ("SA", "Eid al-Fitr", "2024-04-20")],
)
def test_lunar_feasts_move(medians, country, name, end, named):
    days = pd.date_range(end=end, periods=1900)
    mean = np.where(feast(days, country, name), 30, 100)
    found = medians(sales(mean), 21, end=end, holidays=country if named else None)
    assert found == pytest.approx(mean[-21:], abs=15)


@pytest.mark.parametrize("place", ["GB", None])
def test_in_hourly_data_a_closed_day_is_read_from_years_ago(medians, place):
    hours = pd.date_range("2021-06-01", "2024-12-26 23:00", freq="h")
    mean = np.asarray(50 + 30 * np.sin(hours.hour / 24 * 2 * np.pi)) * ~on(hours, 12, 25)
    found = medians(sales(mean, 1), 72, "h", hours[-1], holidays=place)
    assert found == pytest.approx(mean[-72:], abs=8)


def test_in_hourly_data_a_holiday_loses_its_rush_hour(medians):
    hours = pd.date_range("2022-06-01", "2024-12-25 23:00", freq="h")
    off = hours.normalize().isin(pd.to_datetime(list(holidays.US(years=range(2022, 2025)))))
    mean = 100 + 200 * (np.isin(hours.hour, [8, 17]) & ~off & (hours.dayofweek < 5))
    assert medians(sales(mean, 1), 48, "h", hours[-1], holidays="US") == pytest.approx(
        mean[-48:], rel=0.2
    )


@pytest.mark.parametrize("place", ["DE", None])
@pytest.mark.parametrize("freq", ["W-SUN", "W-MON"])
def test_in_weekly_data_easter_moves(medians, freq, place):
    weeks = pd.date_range(end="2025-05-31", periods=370, freq=freq)
    sundays = weeks + pd.Timedelta(days=6 * (freq == "W-MON"))
    mean = 500 + 400 * sundays.isin([pd.Timestamp(easter(year)) for year in range(2018, 2026)])
    assert medians(sales(mean), 13, freq, weeks[-1], holidays=place) == pytest.approx(
        mean[-13:], rel=0.1
    )


def test_christmas_week_is_found_after_a_year_of_53_weeks(medians):
    weeks = pd.date_range(end="2022-01-16", periods=320, freq="W")
    mean = np.asarray(
        300
        + 600
        * (((weeks - pd.Timedelta(days=6)).month == 12) & (weeks.day >= 24) & (weeks.day <= 30))
    )
    assert medians(sales(mean), 8, "W", weeks[-1]) == pytest.approx(mean[-8:], rel=0.12)


@pytest.mark.parametrize("freq", ["D", "B"])
@pytest.mark.parametrize("rule", ["15th", "last working day", "working day by the 25th"])
def test_pay_days_are_found(medians, rule, freq):
    days = pd.date_range("2023-01-02", "2024-12-31", freq=freq)
    due = pd.date_range("2023-01-01", periods=24, freq="MS")
    paid = {
        "15th": due + pd.Timedelta(days=14),
        "last working day": due + pd.offsets.BMonthEnd(),
        "working day by the 25th": due + pd.Timedelta(days=25) - pd.offsets.BDay(),
    }[rule]
    mean = 200 + 120 * days.isin(paid)
    assert medians(sales(mean), 70, freq) == pytest.approx(mean[-70:], rel=0.12)


@pytest.mark.parametrize("start", ["2015", "2020-03"])
def test_a_leap_february_has_a_day_more(medians, start):
    months = pd.date_range(start, "2025-03", freq="MS")
    found = medians(
        months.days_in_month.values * default_rng(0).normal(1000, 3, (5, len(months))),
        15,
        "MS",
        months[-1],
    )
    assert found[1] / found[13] == pytest.approx(29 / 28, abs=0.012)


@pytest.mark.parametrize("place", ["US", None])
def test_no_event_is_made_of_noise(forecast_last, place):
    y = 100 + 5 * default_rng(0).standard_t(4, (10, 1100 + 365))
    assert np.abs(forecast_last(y, 365, holidays=place).quantile_array([0.5]) - 100).max() < 12


def test_hourly_data_follows_its_year(medians):
    hours = np.arange(int(2.3 * 8766) + 2400)
    mean = (100 + 40 * np.cos(2 * np.pi * hours / 8766)) * (
        1 + 0.2 * np.sin(2 * np.pi * hours / 24)
    )
    found = medians(mean + default_rng(0).normal(0, 4, len(hours)), 2400, "h")
    assert found[-24:] == pytest.approx(mean[-24:], abs=10)
