import pytest

from priorcast import InputError


@pytest.fixture
def values(read):
    def column(cells, separator=";", **choices):
        lines = [f'{step}{separator}"{cell}"' for step, cell in enumerate(cells)]
        return [row[2] for row in read("\n".join([f"t{separator}y", *lines]), **choices)]

    return column


@pytest.mark.parametrize(
    ("cells", "meant"),
    [
        (["1,234.5", "1,234", "12,34,567"], [1234.5, 1234, 1234567]),
        (["1.234,5", "1.234", ",5"], [1234.5, 1234, 0.5]),
        (["1 234,5", "1\u00a0234", "1'234"], [1234.5, 1234, 1234]),
        (["0,125", "1,234"], [0.125, 1.234]),
        (["$1,234.50", "-$2", "3 €", "4.5%"], [1234.5, -2, 3, 4.5]),
        (["(1.5)", "2-", "\u22123", "+4", "1E+3", "1e-3"], [-1.5, -2, -3, 4, 1000, 0.001]),
        (["1", "", "NA", "#N/A", "null", "-", "NaN"], [1] + [None] * 6),
        (["1000000000000.0625", "0.30000000000000004"], [1e12 + 0.0625, 0.1 + 0.2]),
        (["\uff11\uff12\uff0e\uff15", "3*", "4 (p)", "..", ":"], [12.5, 3, 4, None, None]),
        (["TRUE", "false", ""], [1, 0, None]),
    ],
)
def test_numbers_as_people_spell_them(values, cells, meant):
    assert values(cells) == meant


@pytest.mark.parametrize(
    ("cell", "point", "comma"), [("1.234", 1.234, 1234), ("1,234", 1234, 1.234)]
)
def test_a_mark_that_could_be_either_is_asked_for(values, cell, point, comma):
    with pytest.raises(InputError, match=f"line 3: '{cell}' in column 'y' is ambiguous.*--decimal"):
        values(["7", cell])
    assert values([cell], decimal="point") == [point]
    assert values([cell], decimal="comma") == [comma]


def test_a_point_is_decimal_between_commas(values):
    assert values(["1.234"], separator=",") == [1.234]


def test_another_column_settles_the_mark(read):
    assert read("t;y;price\n1;1.234;2,50\n") == [(None, "1", 1234)]


@pytest.mark.parametrize("slip", ["about 3", "#DIV/0!", "1,5", "1.2.3"])
def test_a_slip_among_numbers_is_named_even_in_a_covariate(read, slip):
    with pytest.raises(InputError, match=f"line 4: '{slip}' in column 'price' is not a number"):
        read(f"t;y;price\n1;1;2.5\n2;1;2.5\n3;1;{slip}\n")
