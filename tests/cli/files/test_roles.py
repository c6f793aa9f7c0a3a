import pytest

from priorcast import InputError

DAYS = ("2024-01-01", "2024-01-02", "2024-01-03")


def csv(header, *rows):
    """Each of `rows` for each day, with {day} and its position {k} filled in."""
    lines = [row.format(day=day, k=k) for row in rows for k, day in enumerate(DAYS)]
    return "\n".join([header, *lines])


def expected(*ids):
    return [
        (name, day, 10 * (i + 1) + k) for i, name in enumerate(ids) for k, day in enumerate(DAYS)
    ]


@pytest.mark.parametrize(
    ("content", "ids"),
    [
        (csv("Datum,Umsatz", "{day},1{k}"), [None]),
        (csv(",value", "{day},1{k}"), [None]),
        (csv("sales,weather,when", "1{k},rain,{day}"), [None]),
        (csv("DS,price,Y", "{day},3,1{k}"), [None]),
        (csv("date,store,sales", "{day},007,1{k}"), ["007"]),
        (csv("date,country,sales", "{day},NA,1{k}", "{day},007,2{k}"), ["NA", "007"]),
        (csv("date,branch,sales", "{day},2,1{k}", "{day},10,2{k}"), [2, 10]),
        (csv("date,town,promo,sales", "{day},Ulm,tv,1{k}", "{day},Rom,tv,2{k}"), ["Ulm", "Rom"]),
        (csv("date,town,boss,n", "{day},Ulm,x,1{k}", "{day},Rom,z,2{k}"), ["Ulm", "Rom"]),
        (
            csv("date,store,item,n", "{day},1,x,1{k}", "{day},1,z,2{k}", "{day},2,x,3{k}"),
            ["1/x", "1/z", "2/x"],
        ),
        ("shop," + ",".join(DAYS) + "\na,10,11,12\nb,20,21,22", ["a", "b"]),
    ],
)
def test_clear_roles_need_no_option(read, content, ids):
    assert read(content) == expected(*ids)


@pytest.mark.parametrize(
    ("content", "option", "choice", "ids"),
    [
        (csv("date,sales,price", "{day},1{k},3"), "--target-col", {"target_col": "SALES"}, [None]),
        (
            csv("sold,paid,n", "{day},2025-01-1{k},1{k}"),
            "--time-col",
            {"time_col": ["sold"]},
            [None],
        ),
        (csv("date,north,south", "{day},1{k},2{k}"), "--wide", {"wide": True}, ["north", "south"]),
        (csv("date,101,007", "{day},1{k},2{k}"), "--wide", {"wide": True}, ["101", "007"]),
        (
            csv("date,depot,part,n", "{day},1,x,1{k}", "{day},1,z,2{k}", "{day},2,x,3{k}"),
            "--id-col",
            {"id_col": ["depot", "part"]},
            ["1/x", "1/z", "2/x"],
        ),
    ],
)
def test_unclear_roles_name_the_option_that_settles_them(read, content, option, choice, ids):
    with pytest.raises(InputError, match=option):
        read(content)
    assert read(content, **choice) == expected(*ids)


def test_a_misspelled_column_lists_the_real_ones(read):
    with pytest.raises(
        InputError, match=r"no column 'sale' \(--target-col\); it has 'date', 'sales'"
    ):
        read(csv("date,sales", "{day},1"), target_col="sale")
