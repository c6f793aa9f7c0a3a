import pandas as pd
import pytest
from babel.dates import format_date

from priorcast import InputError
from priorcast.frames.dates import is_date, parse_dates


def parsed(text, *options):
    return list(parse_dates(pd.Series(list(text), name="when"), *options))


@pytest.mark.parametrize(
    ("freq", "spelling"),
    [
        *(
            ("D", s)
            for s in ["%Y-%m-%d", "%Y/%m/%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d/%m/%y"]
        ),
        *(("D", s) for s in ["%d-%m-%Y", "%d-%b-%y", "%d %B %Y", "%b %d, %Y", "%a, %d %b %Y"]),
        *(("D", s) for s in ["%A %B %d %Y", "%d. %m. %Y", "%d%b%Y", "%Y-%b-%d"]),
        *(("MS", s) for s in ["%Y-%m", "%m/%Y", "%b-%y", "%B %Y", "%YM%m", "%Y %b"]),
        *(("5h", s) for s in ["%Y-%m-%dT%H:%M:%S", "%d.%m.%Y %H:%M", "%m/%d/%Y %I:%M:%S %p"]),
        ("W-MON", "%G-W%V"),
        ("1500ms", "%Y/%m/%d %H:%M:%S.%f"),
    ],
)
def test_usual_spellings_are_recognised_and_read(freq, spelling):
    times = pd.date_range("2023-05-09", periods=40, freq=freq)
    assert all(is_date(text) for text in times.strftime(spelling))
    assert parsed(times.strftime(spelling)) == list(times)


@pytest.mark.parametrize(
    ("text", "meant"),
    [
        (["2024Q1", "2024-Q2", "Q3 2024"], ["2024-01-01", "2024-04-01", "2024-07-01"]),
        (["1st Sept 2024", " 2024-09-02", "9/13/2024"], ["2024-09-01", "2024-09-02", "2024-09-13"]),
        (["1/13/2024", "1/13/2024 1:00"], ["2024-01-13 00:00", "2024-01-13 01:00"]),
        (["2024-01-01 23:00", "2024-01-01 24:00"], ["2024-01-01 23:00", "2024-01-02 00:00"]),
        (["Dec-68", "Jan-69", "Jan-01"], ["1968-12-01", "1969-01-01", "2001-01-01"]),
        (["20240131", "20240201"], ["2024-01-31", "2024-02-01"]),
        (["2024-01-01T00:00Z", "2024-01-01 01:00 UTC"], ["2024-01-01 00:00Z", "2024-01-01 01:00Z"]),
    ],
)
def test_dates_as_people_type_them(text, meant):
    assert parsed(text) == list(map(pd.Timestamp, meant))


@pytest.mark.parametrize(
    ("text", "order", "meant"),
    [
        ("01/02/2024", "dmy", "2024-02-01"),
        ("01/02/2024", "mdy", "2024-01-02"),
        ("24-01-05", "ymd", "2024-01-05"),
    ],
)
def test_an_ambiguous_order_is_asked_for_and_never_guessed(text, order, meant):
    with pytest.raises(InputError, match=f"'when'.*ambiguous.*{text}.*--date-order.*{order}"):
        parsed([text])
    assert parsed([text], order) == [pd.Timestamp(meant)]


@pytest.mark.parametrize("wrong", ["2024-02-30", "soon", "2024-01-02 25:00", "2024-01-02 00:00+01"])
def test_a_bad_date_is_named(wrong):
    with pytest.raises(InputError) as error:
        parsed(["2024-01-01", wrong])
    assert repr(wrong) in str(error.value)


def test_orders_are_not_mixed_within_a_column():
    with pytest.raises(InputError, match="not a date in the order"):
        parsed(["13/01/2024", "01/14/2024"])


@pytest.mark.parametrize("zone", ["Europe/Madrid", "America/Toronto"])
def test_changing_offsets_continue_the_local_clock(zone):
    times = pd.date_range("2024-03-01", "2024-04-10", freq="6h", tz=zone)
    read = parsed(times.astype(str))
    assert read == list(times)
    winter = pd.Timestamp("2024-12-01", tz="UTC")
    assert winter.tz_convert(read[0].tz).hour == winter.tz_convert(zone).hour


def test_offsets_of_no_usual_zone_ask_for_one():
    text = ["2024-01-01 00:00+10:30", "2024-06-01 00:00+11:00"]
    with pytest.raises(InputError, match="--timezone"):
        parsed(text)
    assert parsed(text, None, "UTC") == list(map(pd.Timestamp, text))


@pytest.mark.parametrize("language", ["de", "fr", "es", "it", "pt", "nl", "sv", "fi", "pl", "ru"])
@pytest.mark.parametrize("spelling", ["LLLL y", "d MMM y", "long", "EEEE, d MMMM y"])
def test_months_in_other_languages(language, spelling):
    months = pd.date_range("2023", periods=12, freq="MS")
    text = [format_date(month, spelling, language) for month in months]
    assert all(map(is_date, text))
    assert parsed(text) == list(months)


@pytest.mark.parametrize("text", ["Mrz 24", "März 2024", "mars-24", "2024年3月", "2024. március"])
def test_march_as_spreadsheets_spell_it(text):
    assert parsed([text]) == [pd.Timestamp("2024-03-01")]


@pytest.mark.parametrize("text", ["Market 12", "Store 2024", "Decoder 20"])
def test_a_name_with_a_number_is_no_date(text):
    assert not is_date(text)
