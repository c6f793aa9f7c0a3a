"""On each engine, results are frames of that engine and equal the local ones."""

import os

import pytest

import priorcast


def test_forecasts_and_seeded_paths_equal_the_local_ones(cluster, sales, plan):
    local = priorcast.forecast(sales, 3, plan)
    spread = priorcast.forecast(cluster.spread(sales, 3), 3, cluster.spread(plan, 2))
    cluster.assert_equal(spread.quantiles([0.1, 0.9]), local.quantiles([0.1, 0.9]))
    cluster.assert_equal(spread.simulate(5, seed=7), local.simulate(5, seed=7))


def test_backtests_equal_the_local_ones(cluster, sales):
    options = {"h": 4, "models": ["series", "seasonal_naive"]}
    history = sales.drop(columns="price")
    with pytest.warns(priorcast.SkippedWindowsWarning) as local_warnings:
        local = priorcast.backtest(history, **options)
    with pytest.warns(priorcast.SkippedWindowsWarning) as caught:
        spread = priorcast.backtest(cluster.spread(history, 3), **options)
    assert str(caught.pop(priorcast.SkippedWindowsWarning).message) == str(
        local_warnings[0].message
    )
    cluster.assert_equal(spread.forecasts, local.forecasts)
    cluster.assert_equal(spread.scores("origin"), local.scores("origin"))
    cluster.assert_equal(spread.skipped, local.skipped)


def test_a_worker_loads_weights_once_and_gives_many_series_one_core(cluster, sales, plan, tmp_path):
    class Watched(priorcast.SeriesPFN):
        def predict(self, panel, h, advance=None):
            import threading

            from priorcast import weights
            from priorcast.runtime import parallel

            result = super().predict(panel.without_covariates(), h)
            threads = set(parallel.in_parallel(lambda _: threading.get_ident(), range(8)))
            facts = weights.shipped_network.cache_info().misses, parallel.cores(), len(panel)
            with (tmp_path / str(os.getpid())).open("a") as log:
                print(*facts, int(threads == {threading.get_ident()}), file=log)
            return result

    priorcast.forecast(cluster.spread(sales, 1), 3, plan, Watched(), "MS")
    lines = [line for log in tmp_path.iterdir() for line in log.read_text().splitlines()]
    loads, cores, series, inline = zip(*(map(int, line.split()) for line in lines), strict=True)
    assert max(loads) <= 2  # the other tests load the tabular network
    assert set(cores) == set(inline) == {1}
    assert sum(series) == sales["unique_id"].nunique()
    assert len(series) <= 4
    assert not (tmp_path / str(os.getpid())).exists()
