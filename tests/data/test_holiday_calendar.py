import holidays
import numpy as np
import pandas as pd
import pytest

import priorcast
from priorcast.data import holiday_calendar
from priorcast.data.holiday_calendar import named_holidays


def dates(place, year):
    days = np.concatenate(list(named_holidays(place, year, year).values())).astype("datetime64[D]")
    return {str(day) for day in days if str(day).startswith(str(year))}


@pytest.mark.parametrize("place", ["DE-Augsburg", "de-augsburg"])
def test_a_region_is_reached_in_any_letter_case(place):
    assert dates(place, 2024) - dates("DE-BY", 2024) >= {"2024-08-08"}


def test_an_unknown_region_is_told_the_known_ones():
    with pytest.raises(priorcast.InputError, match="Augsburg"):
        named_holidays("DE-XX", 2024, 2024)


def test_sundays_are_no_holidays_even_where_the_package_lists_them(monkeypatch):
    def with_sundays(country, region, years):
        return holidays.SE(years=years, include_sundays=True)

    monkeypatch.setattr(holiday_calendar, "_calendar", with_sundays)
    assert 10 < len(dates("SE", 2011)) < 20  # and over 60 with them


@pytest.mark.parametrize(("place", "start"), [("DE", "1960"), ("US", "2100-11"), ("IN", "1995")])
def test_years_that_the_package_lacks_are_refused(place, start):
    frame = pd.DataFrame({"ds": pd.date_range(start, periods=50), "y": np.arange(50.0)})
    with pytest.raises(priorcast.InputError, match=r"known from|lacks years"):
        priorcast.forecast(frame, 30, holidays=place)


def test_a_holiday_keeps_its_name_when_its_date_is_an_estimate():
    assert len(named_holidays("IN", 2022, 2031)["Eid al-Fitr"]) >= 10
