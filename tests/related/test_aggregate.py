import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pytest

from priorcast import InputError, forecast
from priorcast.results import paths


@pytest.fixture(scope="module")
def fc(shops):
    frame = shops()
    return forecast(frame[(frame["store"] != 1) | (frame["ds"] > "2023-05")], 4)


def test_sums_add_up_the_series_paths_and_means(fc):
    states, drawn = fc.aggregate("state"), fc.paths(50, 3)
    assert list(states.ids) == ["CA", "TX"] and list(fc.aggregate().ids) == ["total"]
    assert list(fc.aggregate(["state", "store"]).ids[2:4]) == ["CA/2", "TX/3"]
    assert list(fc.aggregate("store").ids) == list(range(6))
    np.testing.assert_array_equal(states.paths(50, 3), drawn.reshape(2, 6, 50, 4).sum(1))
    np.testing.assert_array_equal(states.aggregate().paths(50, 3)[0], drawn.sum(0))
    np.testing.assert_allclose(states.mean_array().sum(0), fc.mean_array().sum(0))


def test_a_sum_answers_every_question(fc):
    states, levels = fc.aggregate("state"), [0.1, 0.5, 0.9]
    drawn = states.paths(3000, 1)
    expected = np.moveaxis(np.quantile(drawn, levels, axis=1), 0, -1)
    np.testing.assert_allclose(states.quantile_array(levels), expected, rtol=0.02)
    np.testing.assert_allclose(states.total()["mean"], drawn.sum(2).mean(1), rtol=0.01)
    assert (states.peak()["ds"] > "2024-12").all()
    assert states.crossing({"CA": 0, "TX": 1e9})["by_then"].tolist() == [1] * 4 + [0] * 4
    np.testing.assert_allclose(states.paths(3000, 1, False).mean(1), drawn.mean(1), rtol=0.02)
    (ax,) = states.plot("CA").axes
    assert ax.lines[0].get_ydata()[-1] == sum(fc.panel.history(i)[-1] for i in range(6))


def test_the_paths_of_all_series_are_never_held(monkeypatch):
    monkeypatch.setattr(paths, "VALUES_A_BLOCK", 20_000)
    ids, times = np.indices((400, 12)).reshape(2, -1)
    frame = pd.DataFrame({"unique_id": ids, "ds": times, "y": np.sin(ids + times**2)})
    total = forecast(frame, 10).aggregate()
    total.paths(2, 0)
    tracemalloc.start()
    total.paths(1000, 0)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 400 * 10 * 1000 * 8 / 10


def test_sums_come_in_the_callers_kind_of_frame(shops):
    frame = pl.from_pandas(shops(months=20).query("product == 'a'")).with_columns(
        unique_id=pl.col("store")
    )
    assert forecast(frame, 1).aggregate("state").to_frame()["unique_id"].to_list() == ["CA", "TX"]


def test_what_cannot_be_summed_is_named(shops):
    frame = shops(months=20).assign(price=np.arange(240), owner=["x"] * 239 + [None])
    fc = forecast(frame, 2)
    for by, message in {
        "price": "'price' changes within series '0a', from 0 to 1",
        "owner": "Series '5b' has a gap in column 'owner'",
        "city": "Cannot group by 'city'.*'state'",
    }.items():
        with pytest.raises(InputError, match=message):
            fc.aggregate(by)
    with pytest.raises(InputError, match="'5b' is forecast from 2020-08-01"):
        forecast(frame[:-1], 2).aggregate("state")
