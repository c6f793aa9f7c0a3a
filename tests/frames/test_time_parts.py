import pandas as pd
import polars as pl
import pytest

import priorcast


@pytest.mark.parametrize("kind", [pd.DataFrame, pl.DataFrame])
def test_time_col_may_list_the_parts_of_a_time(kind):
    history = kind({"year": 2023, "month": [10, 11, 12], "y": [5, 6, 7], "price": [1, 2, 1]})
    plan = kind({"year": [2024], "month": [1], "price": [2]})
    made = priorcast.forecast(history, 1, plan, time_col=["year", "month"]).to_frame()
    assert isinstance(made, kind)
    assert list(made["ds"]) == [pd.Timestamp("2024-01-01")]


def test_a_part_that_is_no_column_is_named():
    with pytest.raises(priorcast.InputError, match=r"time_col must name.*'week'"):
        priorcast.backtest(pd.DataFrame({"year": [2023], "y": 1}), 1, time_col=["year", "week"])
