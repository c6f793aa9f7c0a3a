"""`forecast` and `backtest` on Dask, Spark and Ray frames. Fugue loads only for such a frame."""
