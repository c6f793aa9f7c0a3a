"""What the network is asked: an exact answer that it is to correct, with the evidence around it.

Shapes: Q questions, D features.
"""

from typing import NamedTuple

import numpy as np

PULLS = 5


class Questions(NamedTuple):
    """Answers are in units of `spread` around `centre`, so they narrow as the evidence grows."""

    centre: np.ndarray  # (Q,)
    spread: np.ndarray  # (Q,)
    pulls: np.ndarray  # (Q, PULLS): the way to other exact answers, of which the first is no effect
    features: np.ndarray  # (Q, D)

    @classmethod
    def of(
        cls, centre: np.ndarray, spread: np.ndarray, pulls: list[np.ndarray], features: np.ndarray
    ) -> "Questions":
        """From `pulls` in the answer's own units."""
        spread = np.maximum(spread, 1e-12)
        ways = np.column_stack(pulls) / spread[:, None]
        features = np.hstack([np.arcsinh(ways), np.log(np.abs(ways) + 0.05) / 2, features])
        return cls(centre, spread, ways, np.nan_to_num(features).clip(-8, 8))


def log(values: np.ndarray | float) -> np.ndarray:
    """A size as a feature."""
    return np.asarray(np.log(np.asarray(values) + 1e-6) / 2)


def correlation(first: np.ndarray, second: np.ndarray) -> float:
    first, second = first - first.mean(), second - second.mean()
    return float(first @ second / (np.sqrt((first @ first) * (second @ second)) + 1e-12))


def shape_of(values: np.ndarray) -> list[float]:
    """Features of a sample's skew and tails."""
    scores = (values - values.mean()) / (values.std() + 1e-12)
    squares = scores * scores
    tails = np.log((squares * squares).mean() + 0.1) - 1
    return [np.arcsinh((squares * scores).mean()), tails, 5 * (np.abs(scores).mean() - 0.8)]
