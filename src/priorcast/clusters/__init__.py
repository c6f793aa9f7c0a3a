"""`forecast` and `backtest` on Dask, Spark and Ray frames, through Fugue.

engines    what differs between the three
parts      dealing the series into parts, each of which is one call
job        running the local call on every part, and keeping the results on the cluster
forecasts  `ClusterForecast`
backtests  `ClusterBacktest`

Nothing here imports Fugue or an engine until it meets such a frame.
"""
