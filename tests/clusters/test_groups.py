import numpy as np
import pandas as pd
import pytest

import priorcast
from priorcast import InputError

GROUPS = [["state"], ["state", "kind"]]


@pytest.fixture
def history():
    rng = np.random.default_rng(0)
    y = 100 + (rng.normal(size=40) + rng.normal(size=(12, 40))).cumsum(1)
    ids, steps = np.indices(y.shape).reshape(2, -1)
    labels = {"state": np.array(["CA", "TX", "WI"])[ids % 3], "kind": ids % 2}
    return pd.DataFrame({"unique_id": ids, "ds": steps, "y": y.ravel(), **labels})


def test_each_top_group_is_a_hierarchy_of_its_own_on_any_partitions(dask_cluster, history):
    spread = priorcast.forecast(dask_cluster.spread(history, 5), 3, groups=GROUPS)
    local = [priorcast.forecast(own, 3, groups=["kind"]) for _, own in history.groupby("state")]
    means = dask_cluster.to_pandas(spread.to_frame()).set_index(["unique_id", "ds"])["mean"]
    expected = pd.concat(fc.to_frame() for fc in local).set_index(["unique_id", "ds"])["mean"]
    np.testing.assert_allclose(means.sort_index(), expected.sort_index(), rtol=2e-3)
    series, sums = (
        dask_cluster.to_pandas(fc.simulate(4, 0)) for fc in (spread, spread.aggregate("state"))
    )
    assert sorted(sums["unique_id"].unique()) == ["CA", "TX", "WI"]
    np.testing.assert_allclose(
        *(one.groupby(["ds", "sample_id"])["y"].sum() for one in (series, sums))
    )
    with pytest.raises(InputError, match="must travel together"):
        spread.aggregate("kind")


def test_crossed_groups_meet_in_one_part_and_have_the_local_answer(dask_cluster, history):
    frames, groups = (history, dask_cluster.spread(history, 4)), ["state", "kind"]
    local, spread = (priorcast.forecast(df, 3, groups=groups) for df in frames)
    dask_cluster.assert_equal(spread.aggregate().to_frame(), local.aggregate().to_frame())
    local, spread = (priorcast.backtest(df, 3, 2, groups=groups) for df in frames)
    for by in ("level", ["level", "series"]):
        dask_cluster.assert_equal(spread.scores(by), local.scores(by))


def test_a_series_that_changes_its_group_is_named(dask_cluster, history):
    history.loc[5, "state"] = "TX"
    with pytest.raises(InputError, match="'state' changes within series 0"):
        priorcast.forecast(dask_cluster.spread(history, 3), 3, groups=GROUPS)
