import pandas as pd
import pytest

from priorcast import InputError

AUTUMN = pd.date_range("2024-10-27", periods=6, freq="h", tz="Europe/Berlin")


@pytest.fixture
def times(read):
    def column(cells, header="date", **choices):
        return [row[1] for row in read(f"{header},y\n" + ",1\n".join(cells) + ",1", **choices)]

    return column


@pytest.mark.parametrize("direction", [1, -1])
def test_timezone_tells_apart_the_hour_that_autumn_repeats(times, direction):
    on_the_wall = AUTUMN.tz_localize(None).astype(str)[::direction]
    assert times(on_the_wall, timezone="Europe/Berlin") == list(AUTUMN.astype(str))[::direction]


def test_timezone_converts_times_that_have_an_offset(times):
    in_utc = AUTUMN.tz_convert("UTC").astype(str)
    assert times(in_utc, timezone="Europe/Berlin") == list(AUTUMN.astype(str))


@pytest.mark.parametrize(
    ("zone", "message"), [("Europe/Berlin", "line 3.*skipped"), ("Berlin", "not a zone")]
)
def test_a_zone_that_cannot_be_right_is_refused(times, zone, message):
    with pytest.raises(InputError, match=message):
        times(["2024-03-31 01:00", "2024-03-31 02:00"], timezone=zone)


def test_spreadsheet_serials_are_dates_under_a_calendar_name(times):
    with pytest.warns(UserWarning, match="45292 is 2024-01-01"):
        assert times(["45292", "45323"]) == ["2024-01-01", "2024-02-01"]
    assert times(["45292", "45323"], header="step") == ["45292", "45323"]


def test_years_stay_integers_and_months_like_202412_become_dates(times):
    assert times(["2023", "2024"], header="Year") == ["2023", "2024"]
    assert times(["202412", "202501"], header="month") == ["2024-12-01", "2025-01-01"]
