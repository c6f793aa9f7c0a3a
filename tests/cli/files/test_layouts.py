"""Tables as spreadsheets and statistical offices lay them out. All figures are made up."""

import pandas as pd
import pytest

from priorcast import InputError

pytestmark = pytest.mark.filterwarnings("ignore:.*skipped")


def yearly(*ids):
    return [(name, str(2019 + k), 10 * i + k) for i, name in enumerate(ids, 1) for k in range(3)]


ACROSS = {
    "plain": ("region,2019,2020,2021\nA,10,11,12\nB,20,21,22", "AB"),
    "no name for the labels": (",2019,2020,2021\nA,10,11,12\nB,20,21,22", "AB"),
    "no labels": ("2019,2020,2021\n10,11,12", [None]),
    "one row": ("region,2019,2020,2021\nA,10,11,12", "A"),
    "totals": (
        "region,2019,2020,2021,Total\nA,10,11,12,33\nB,20,21,22,63\nTotal,30,32,34,96",
        "AB",
    ),
    "notes, codes and an empty country": (
        '"Data Source","Indicators",\n\n"Last Updated Date","2024-03-28",\n\n'
        '"Country Name","Country Code","Indicator Name","2019","2020","2021",\n'
        '"A","AAA","People","10","11","12",\n"C","CCC","People","","","",\n'
        '"B","BBB","People","20","21","22",',
        "AB",
    ),
    "remarks and a footer": (
        "Name,Code,2019 [YR2019],2020 [YR2020],2021 [YR2021]\nA,1,10,11,12\nB,2,20,21,22*\n"
        "C,3,..,..,..\n,,,,\nData from: somewhere,,,,\nLast Updated: 03/28/2024,,,,",
        "AB",
    ),
    "flags": (
        "unit,geo\\TIME\t2019 \t2020 \t2021 \nPC,A\t10 \t11 b\t12 ep\nPC,B\t20 \t21 \t22 p",
        ["PC,A", "PC,B"],
    ),
    "labels given once": (
        "region;sex;unit;2019;2020;2021\nA;f;n;10;11;12\n;m;n;20;21;22\nB;f;n;30;31;32",
        ["A/f", "A/m", "B/f"],
    ),
}


@pytest.mark.parametrize("layout", ACROSS)
def test_years_across_the_top(read, layout):
    content, ids = ACROSS[layout]
    assert read(content) == yearly(*ids)


def test_years_may_fall_and_a_label_may_be_chosen(read):
    rows = read("name,code,2021,2020,2019\nx,A,12,11,10\ny,B,22,21,20", id_col=["code"])
    assert sorted(rows) == yearly("A", "B")


def test_values_and_names_that_look_like_years_are_not_years(read):
    assert read("t,a,b,y\n1,2019,2020,2021\n2,7,7,9") == [(None, "1", 2021), (None, "2", 9)]
    rows = read("date,2001,2002,2003\n2024-01-01,1,2,3\n2024-01-02,4,5,6", wide=True)
    assert rows[:2] == [("2001", "2024-01-01", 1), ("2001", "2024-01-02", 4)]


MONTHS = [
    (f"{year}-0{month}-01", 10 * (year - 2021) + month)
    for year in (2022, 2023, 2024)
    for month in (1, 2, 3)
]


@pytest.mark.parametrize(
    "content",
    [
        "Year,Jan,Feb,Mar,Annual\n2022,11,12,13,36\n2023,21,22,23,66\n2024,31,32,33,96",
        "Monat;2022;2023;2024\nJanuar;11;21;31\nFebruar;12;22;32\nMärz;13;23;33",
        ",2022,,,2023,,,2024,,\nshop,Jan,Feb,Mar,Jan,Feb,Mar,Jan,Feb,Mar\n"
        "A,11,12,13,21,22,23,31,32,33",
        "year,month,n\n" + "\n".join(f"{t[:4]},{t[6]},{n}" for t, n in MONTHS),
        "Año;Mes;n\n2022;enero;11\n;febrero;12\n;marzo;13\n2023;enero;21\n;febrero;22\n;marzo;23\n"
        "2024;enero;31\n;febrero;32\n;marzo;33",
        "LAST UPDATE,freq,TIME_PERIOD,OBS_VALUE,DECIMALS,OBS_FLAG\n"
        + "\n".join(f"28/03/24 23:00:00,M,{t[:7]},{n},0," for t, n in MONTHS),
    ],
    ids=["months across", "months down", "two header rows", "two columns", "years once", "sdmx"],
)
def test_years_and_months_in_any_arrangement(read, content):
    assert sorted(row[1:] for row in read(content)) == MONTHS


MIXED = "\n".join(
    [
        'Title,"An index"\nUnit,\nRelease date,18-01-2023\nNext release,15 February 2023\n2022,1',
        "2022 Q1,2\n2022 Q2,3\n2022 JAN,4\n2022 FEB,5\n2022 MAR,6\n\nSource:,an office",
    ]
)


@pytest.mark.parametrize(("freq", "values"), [(None, [4, 5, 6]), ("QS", [2, 3]), ("YS", [1])])
def test_of_years_quarters_and_months_in_one_column_one_kind_is_read(read, freq, values):
    with pytest.warns(UserWarning, match="mixes periods"):
        rows = read(MIXED, freq=freq)
    assert [row[2] for row in rows] == values
    assert rows[0][1] == "2022-01-01"


HOURS = pd.date_range("2024-01-13 22:00", periods=4, freq="h")


@pytest.mark.parametrize(
    ("header", "spelling"),
    [
        ("Date,Time", "%Y-%m-%d,%H:%M"),
        ("Time,Date", "%I:%M:%S %p,%m/%d/%Y"),
        ("Datum,von", "%d.%m.%Y,%H:%M"),
        ("date,hour", "%Y-%m-%d 00:00:00,%H"),
        ("date,time", "%Y%m%d,%H%M"),
        ("year,month,day,hour,minute", "%Y,%m,%d,%H,%M"),
    ],
)
def test_a_date_and_a_time_in_separate_columns(read, header, spelling):
    rows = read(f"{header},load\n" + ",1\n".join(HOURS.strftime(spelling)) + ",1")
    assert [row[1] for row in rows] == list(HOURS.astype(str))


@pytest.mark.parametrize(
    ("content", "times"),
    [
        ("year,week,n\n2023,52,1\n2024,1,1", ["2023-12-25", "2024-01-01"]),
        ("week,n\n202401,1\n202402,1", ["2024-01-01", "2024-01-08"]),
        ("Year,Quarter,n\n2023,Q4,1\n2024,Q1,1", ["2023-10-01", "2024-01-01"]),
        ("Year,Period,n\n2023,M11,1\n2023,M12,1", ["2023-11-01", "2023-12-01"]),
        ("week,n\n2024-01,1\n2024-02,1", ["2024-01-01", "2024-01-08"]),
        ("when,n\nKW 52/2023,1\nKW 1/2024,1", ["2023-12-25", "2024-01-01"]),
        ("period,n\n2023.51,1\n2023.52,1", ["2023-12-18", "2023-12-25"]),
        ("month,n\n2023.09,1\n2023.10,1", ["2023-09-01", "2023-10-01"]),
        ("time,n\n2023.917,1\n2024,1", ["2023-12-01", "2024-01-01"]),
        ("year,doy,n\n2023,365,1\n2024,1,1", ["2023-12-31", "2024-01-01"]),
        (";;Index\n;;2020=100\n2023;Mai;1,5\n2023;Juni;2", ["2023-05-01", "2023-06-01"]),
        ("shop,2020,2021\nA,1,2", ["2020", "2021"]),
        ("season,n\n2010/11,1\n2011/12,1", ["2010-01-01", "2011-01-01"]),
    ],
)
def test_other_ways_to_write_periods(read, content, times):
    assert [row[1] for row in read(content)] == times


def test_parts_of_a_time_can_be_named(read):
    assert read("a,b,n\n2023,12,1", time_col=["a", "b"]) == [(None, "2023-12-01", 1)]
    with pytest.raises(InputError, match="do not make a time"):
        read("a,b,n\n2023,2024,1", time_col=["a", "b"])


def test_a_shops_opening_time_is_no_part_of_its_date(read):
    rows = ["2024-01-01,a,08:00,1", "2024-01-01,b,09:00,1", "2024-01-02,a,08:00,1"]
    assert read("\n".join(["date,store,opens,n", *rows]))[1] == ("b", "2024-01-01", 1)


@pytest.mark.parametrize(
    ("history", "future"),
    [
        ("Year,Month,n,price\n2023,11,5,1\n2023,12,6,2", "year,month,price\n2024,1,3"),
        ("yw,n,price\n202351,5,1\n202352,6,2", "yw,price\n202401,3"),
    ],
)
def test_a_future_is_laid_out_like_its_history(run_cli, tmp_path, history, future):
    (tmp_path / "past.csv").write_text(history)
    (tmp_path / "plan.csv").write_text(future)
    table = run_cli("forecast", "past.csv", "--h", 1, "--future", "plan.csv").table
    assert table.iloc[0, 1] == "2024-01-01"
