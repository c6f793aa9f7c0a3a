from datetime import date
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from priorcast import InputError
from priorcast.data.panel import Columns
from priorcast.frames.panels import to_panel, with_future

NAN = np.nan


@pytest.fixture
def ragged(series_frame):
    late = series_frame(
        [5.0, NAN, 7.0], pd.date_range("2024-01-03", periods=3), "b", price=[4, 5, 6]
    )
    return pd.concat([series_frame([1.0, 2.0, 3.0], price=[1, 2, 3]), late], ignore_index=True)


@pytest.fixture
def future():
    days = pd.to_datetime(["2024-01-04", "2024-01-05", "2024-01-06", "2024-01-07"])
    return pd.DataFrame({"unique_id": list("aabb"), "ds": days, "price": [10, 20, 30, NAN]})


def test_unsorted_ragged_rows_are_sorted_and_left_unchanged(ragged):
    shuffled = ragged.sample(frac=1, random_state=0)
    before = shuffled.copy(deep=True)
    panel = to_panel(shuffled, Columns())
    assert list(panel.ids) == ["a", "b"]
    assert_array_equal(panel.values, [1, 2, 3, 5, NAN, 7])
    assert_array_equal(panel.past[:, 0], [1, 2, 3, 4, 5, 6])
    assert [panel.times(i, np.array([1]))[0].day for i in (0, 1)] == [4, 6]
    pd.testing.assert_frame_equal(shuffled, before)


@pytest.mark.parametrize("dtype", ["int32", "Int64", "category", "string", "int64[pyarrow]"])
def test_ids_keep_their_type(ragged, dtype):
    ragged["unique_id"] = pd.Series([7, 7, 7, 3, 3, 3]).astype(dtype)
    panel = to_panel(ragged, Columns())
    assert panel.ids.dtype == ragged["unique_id"].dtype
    assert list(map(int, panel.ids)) == [3, 7]


def test_unused_categories_are_not_series(ragged):
    ragged["unique_id"] = pd.Categorical(ragged["unique_id"], ["z", "b", "a"])
    assert list(to_panel(ragged, Columns()).ids) == ["b", "a"]


@pytest.mark.parametrize(
    "dtype", ["datetime64[s]", "timestamp[ms][pyarrow]", "date32[pyarrow]", "category", object, str]
)
def test_times_may_have_any_type(ragged, dtype):
    panel = to_panel(ragged.astype({"ds": dtype}), Columns())
    assert panel.times(1, np.array([1]))[0].date() == date(2024, 1, 6)


@pytest.mark.parametrize(
    "values",
    [
        pd.array([1, None, 0], "Int64"),
        pd.array([True, None, False], "boolean"),
        pd.array([1, None, 0], "float64[pyarrow]"),
        pd.array([1, pd.NA, 0], object),
        pd.Categorical([1, None, 0]),
        [Decimal(1), None, Decimal(0)],
        ["1", None, "0"],
    ],
)
def test_the_target_may_have_any_numeric_type(series_frame, values):
    assert_array_equal(to_panel(series_frame(values), Columns()).values, [1, NAN, 0])


def test_main_columns_may_be_in_the_index(ragged):
    assert list(to_panel(ragged.set_index(["unique_id", "ds"]), Columns()).lengths) == [3, 3]
    series = pd.Series([1.0, 2.0, 4.0], pd.date_range("2024", periods=3), name="sales")
    assert_array_equal(to_panel(series, Columns()).values, [1, 2, 4])


@pytest.mark.parametrize(
    ("column", "values", "message"),
    [
        ("ds", pd.to_datetime(["2024-01-04"] * 3), "'b' has two rows for 2024-01-04"),
        ("ds", pd.to_datetime(["2024-01-04", None, "2024-01-06"]), "'b' has no time.*'ds', row 4"),
        ("y", [NAN, NAN, NAN], "'b' has no observed value in column 'y'"),
        ("y", [1, np.inf, 1], "'b'.*column 'y' at 2024-01-04 is infinite"),
        ("y", [1, "two", 1], "'b'.*'two' in column 'y' at 2024-01-04 is not a number"),
        ("price", [1, -np.inf, 1], "'b'.*column 'price' at 2024-01-04 is infinite"),
        ("price", [1.5, "tbd", 1.5], "'b'.*'tbd' in column 'price'"),
        ("unique_id", ["b", None, "b"], "'unique_id' has no series id in row 4"),
    ],
)
def test_a_bad_cell_names_its_series_column_and_cause(ragged, column, values, message):
    frame = ragged.astype({"price": float})
    frame[column] = [*frame[column][:3], *values]
    with pytest.raises(InputError, match=message):
        to_panel(frame, Columns())


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda frame: frame.iloc[:0], "no rows"),
        (lambda frame: frame.to_numpy(), "must be a .*frame"),
        (lambda frame: frame.rename(columns={"y": "sales"}), "no column 'y'.*'sales'.*target_col"),
        (lambda frame: frame.rename(columns={"price": "y"}), "two columns named 'y'"),
        (lambda frame: frame.rename(columns={"unique_id": "store"}), "two rows.*id_col"),
        (lambda frame: frame.assign(ds=np.arange(6) / 4), "dates, periods or integers"),
        (lambda frame: frame.assign(y=frame["ds"]), "'y' must hold real numbers"),
        (lambda frame: frame.assign(price=[[1]] * 6), "'price' must hold"),
    ],
)
def test_a_bad_frame_is_explained(ragged, change, message):
    with pytest.raises(InputError, match=message):
        to_panel(change(ragged), Columns())


def test_only_covariates_in_future_are_known_and_rows_beyond_it_are_ignored(ragged, future):
    extra = pd.concat([future, future.assign(unique_id="c"), ragged.drop(columns="y")])
    panel = with_future(to_panel(ragged.assign(weather=1.0), Columns()), extra.iloc[::-1], 2)
    assert [covariate.known for covariate in panel.covariates] == [True, False]
    assert_array_equal(panel.future[..., 0], [[10, 20], [30, NAN]])
    assert np.isnan(panel.future[..., 1]).all()


@pytest.mark.parametrize("dtype", [object, "category", "string"])
def test_text_levels_match_the_history_and_a_new_one_is_masked(ragged, future, dtype):
    ragged["price"] = pd.Series(["low", "high", None, "low", "low", "high"], dtype=dtype)
    future["price"] = pd.Series(["high", "free", None, "low"], dtype=dtype)
    panel = with_future(to_panel(ragged, Columns()), future, 2)
    low, high = map(panel.covariates[0].categories.index, ("low", "high"))
    assert_array_equal(panel.past[:, 0], [low, high, NAN, low, low, high])
    assert_array_equal(panel.future.ravel(), [high, NAN, NAN, low])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda future: future.iloc[:2], "lacks series 'b'"),
        (lambda future: future.iloc[:3], "lacks 2024-01-07 for series 'b'"),
        (lambda future: future.assign(promo=1), "column 'promo', which the history lacks"),
        (lambda future: future.assign(unique_id=[1, 1, 2, 2]), "none of the ids"),
        (lambda future: future.iloc[[0, 1, 2, 3, 3]], "'b' has two rows for 2024-01-07 in future"),
        (lambda future: future.assign(ds=future["ds"].dt.tz_localize("UTC")), "same type"),
        (lambda future: future.assign(ds=[1, 2, 3, 4]), "same type"),
        (lambda future: future.assign(price="high"), "'high' in column 'price'"),
    ],
)
def test_a_bad_future_is_explained(ragged, future, change, message):
    with pytest.raises(InputError, match=message):
        with_future(to_panel(ragged, Columns()), change(future), 2)
