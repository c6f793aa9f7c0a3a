import datasets
import fev
import numpy as np
import pandas as pd
import pytest
import yaml
from numpy.testing import assert_allclose, assert_array_equal

import priorcast
from benchmarks.fev_model import PriorcastFevModel, summaries


@pytest.fixture
def table(shop):
    frames = {name: shop(seed) * (seed + 1) for seed, name in enumerate(["10", "9", "a"])}
    return pd.concat(frames, names=["unique_id"]).reset_index()


@pytest.fixture
def task_for(tmp_path, monkeypatch):
    monkeypatch.setattr(datasets.config, "HF_DATASETS_CACHE", tmp_path / "cache")
    monkeypatch.setattr(datasets.config, "HF_HUB_OFFLINE", True)

    def build_features(table, **options):
        table.to_parquet(tmp_path / "shops.parquet")
        return {
            "dataset_path": str(tmp_path / "shops.parquet"),
            "id_column": "unique_id",
            "timestamp_column": "ds",
            "target": "y",
            "horizon": 6,
            "quantile_levels": [0.1, 0.5, 0.9],
        } | options

    return build_features


def test_each_target_gets_the_cores_quantiles_in_fevs_order(table, task_for):
    task = fev.Task(**task_for(table, target=["y", "price"]))
    (window,) = PriorcastFevModel().fit_predict(task)
    for target in task.target_columns:
        past = table.loc[table["ds"] < "2019-07", ["unique_id", "ds", target]]
        core = priorcast.forecast(past, 6, target_col=target).quantile_array([0.5, 0.9])
        assert_allclose(window[target]["predictions"], core[..., 0], atol=1e-3)
        assert_allclose(window[target]["0.9"], core[..., 1], atol=1e-3)


def test_only_the_known_covariates_are_shown_ahead(table, task_for, recorder):
    roles = {"known_dynamic_columns": ["price"], "past_dynamic_columns": ["visits"]}
    PriorcastFevModel(recorder).fit_predict(fev.Task(**task_for(table, **roles)))
    (panel,) = recorder.panels
    assert [c[:2] for c in panel.covariates] == [("price", True), ("visits", False)]
    assert_allclose(panel.future[0, :, 0], table["price"][54:60], rtol=1e-6)


def test_a_series_with_nothing_observed_is_forecast_as_zero(table, task_for):
    table.loc[:53, "y"] = np.nan
    (window,) = PriorcastFevModel().fit_predict(fev.Task(**task_for(table)))
    assert_array_equal(window["y"]["predictions"][0], np.zeros(6))


def test_fev_scores_a_local_benchmark_file(table, task_for, tmp_path):
    task = task_for(table, num_windows=2, seasonality=12, eval_metric="SQL")
    (tmp_path / "tasks.yaml").write_text(yaml.safe_dump({"tasks": [task]}))
    (row,) = summaries(tmp_path / "tasks.yaml").itertuples()
    assert (row.model_name, row.num_forecasts) == ("priorcast-auto", 3 * 2)
    assert 0 < row.test_error < 1
