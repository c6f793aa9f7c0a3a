"""Exact statistics of a series, which the backends, the prior and the trainer share."""
