"""Exact statistics of a table of units, and the estimator that reads them."""
