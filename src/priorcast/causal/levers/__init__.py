"""Exact statistics of a lever in a series, and the effect of changing a plan."""
