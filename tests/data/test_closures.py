import numpy as np
import pandas as pd
import pytest

from priorcast.data.closures import closed_ahead
from priorcast.data.hierarchy import Hierarchy
from priorcast.data.panel import Columns
from priorcast.data.sums import like_for_like
from priorcast.frames.panels import to_panel

HOURS = pd.date_range("2024-01-01", periods=24 * 7 * 31, freq="h")
DAYS = pd.date_range("2024-01-01", periods=7 * 31)
SHOPS = {
    "nights": (HOURS, lambda t: (t.hour >= 7) & (t.hour < 17)),
    "lunch and short saturdays": (
        HOURS,
        lambda t: t.hour.isin([9, 10, 11, 14, 15]) & (t.day_of_week < 5 + (t.hour < 12)),
    ),
    "late on fridays": (HOURS, lambda t: (t.hour >= 9) & (t.hour < 18 + 3 * (t.day_of_week == 4))),
    "three meals": (HOURS, lambda t: t.hour.isin([8, 12, 19])),
    "a bar": (HOURS, lambda t: (t.hour >= 20) | (t.hour < 2)),
    "summer time": (HOURS.tz_localize("UTC").tz_convert("Europe/Berlin"), lambda t: t.hour >= 8),
    "periods": (DAYS.to_period(), lambda t: t.day_of_week != 0),
    "sundays": (DAYS, lambda t: t.day_of_week < 6),
    "weekends only": (DAYS, lambda t: t.day_of_week >= 5),
}


@pytest.fixture
def closed(series_frame):
    """The closed times in the week or so after a history with rows at `times`."""

    def ahead(times, h=7, **options):
        values = 100 + np.sin(np.arange(len(times)) / 9)
        panel = to_panel(series_frame(values, times), Columns(), **options)
        return panel.times(0, np.arange(1, h + 1))[closed_ahead(panel, h)[0]]

    return ahead


@pytest.mark.parametrize("weeks", [3, 13, 30])
@pytest.mark.parametrize("shop", SHOPS)
def test_opening_hours_are_found(closed, shop, weeks):
    times, is_open = SHOPS[shop]
    week = len(times) // 31
    seen = times[: weeks * week][is_open(times[: weeks * week])]
    ahead = times[times > seen[-1]][:week]
    assert list(closed(seen, week)) == list(ahead[~is_open(ahead)])


def test_holidays_outages_and_special_openings_do_not_hide_a_closed_day(closed):
    days = DAYS[(DAYS.day_of_week < 6) | DAYS.isin(DAYS[[69, 202]])]
    days = days.delete([30, 77, 150, *range(100, 120)])
    assert list(closed(days).day_name()) == ["Sunday"]


def test_a_change_of_opening_days_is_followed(closed):
    sundays = DAYS.day_of_week == 6
    assert list(closed(DAYS[~sundays | (DAYS[-36] > DAYS)]).day_name()) == ["Sunday"]
    assert closed(DAYS[~sundays | (DAYS[-15] < DAYS)]).empty


@pytest.mark.parametrize("share", [0.1, 0.3, 0.7])
@pytest.mark.parametrize("steps", [28, 200])
def test_random_gaps_hardly_ever_pass_for_a_closure(steps, share):
    rng, count = np.random.default_rng(0), 300
    values = np.where(rng.random(count * steps) < share, np.nan, 1.0)
    frame = pd.DataFrame(
        {
            "unique_id": np.arange(count).repeat(steps),
            "ds": np.tile(DAYS[:steps], count),
            "y": values,
        }
    )
    assert closed_ahead(to_panel(frame, Columns()), 7).any(1).mean() <= 0.01


def test_absent_missing_means_that_nothing_is_closed(closed):
    assert closed(DAYS[DAYS.day_of_week < 6], absent="missing").empty


def test_a_closed_shop_is_not_filled_in_for_its_group(series_frame):
    shops = {"a": DAYS[DAYS.day_of_week < 6], "b": DAYS[~DAYS.day_of_week.isin([0, 6])]}
    frame = pd.concat(series_frame(10.0, days, name) for name, days in shops.items())
    panel = to_panel(frame, Columns(), groups=((),))
    total = Hierarchy.of(panel, panel.groups)
    week = like_for_like(panel, total.matrix, total.ids).values[7:14]
    np.testing.assert_array_equal(week, [10, 20, 20, 20, 20, 20, np.nan])
