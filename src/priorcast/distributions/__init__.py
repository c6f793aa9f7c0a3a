"""Marginals, the shared draw and scores, on arrays alone."""
