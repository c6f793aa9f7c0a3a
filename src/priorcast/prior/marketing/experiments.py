"""Evidence from outside the history: lift tests, geo holdouts, and a user's own ranges."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from priorcast.media.history import Experiment
from priorcast.prior.covariates import log_uniform
from priorcast.prior.marketing.responses import Response

INTERVAL_90 = 1.645  # standard deviations


class Design(NamedTuple):
    """A test: the channel's spend with and without it, where it ran."""

    channel: int
    weeks: slice
    usual: np.ndarray
    changed: np.ndarray


def draw_designs(rng: Generator, spend: np.ndarray, history: slice) -> list[Design]:
    """None to many tests. Now and then they ran nationwide, and so are written into `spend`."""
    count, most = len(spend), rng.choice([1, 1, 2, 3, 4, 4, 6, 10])
    numbers = rng.integers(1, most + 1, count) if rng.random() < 0.6 else np.full(count, most)
    numbers *= rng.random(count) < rng.choice([1, 1, rng.random(), 1 / count])
    pauses, in_history = rng.choice([0, 0.5, 1], p=[0.15, 0.55, 0.3]), rng.random() < 0.1
    designs = []
    for c in np.flatnonzero(numbers):
        free = np.ones(history.stop - history.start)
        for _ in range(min(numbers[c], 60 // count + 1)):
            length = int(rng.choice([1, 2, 3, 4, 4, 4, 6, 6, 8, 12]))
            sums = np.convolve(spend[c, history], np.ones(length), "valid")
            odds = np.sqrt(sums) * (np.convolve(free, np.ones(length), "valid") == length)
            if not odds.any():
                break
            start = int(np.searchsorted(odds.cumsum(), rng.random() * odds.sum()))
            weeks = slice(history.start + start, history.start + start + length)
            usual, changed = spend[c].copy(), spend[c].copy()
            if rng.random() < pauses:
                changed[weeks] = 0
            elif rng.random() < 0.8:
                changed[weeks] *= rng.choice([rng.uniform(0.3, 0.8), 1 + log_uniform(rng, 0.15, 2)])
            else:
                changed[weeks] += log_uniform(rng, 0.2, 1.5) * spend[c].mean()
            if in_history and changed[history].any():
                spend[c], free[start : start + length] = changed, 0
            designs.append(Design(int(c), weeks, usual, changed))
    return designs


def measure(
    rng: Generator,
    designs: list[Design],
    responses: list[Response],
    gains: np.ndarray,
    costs: np.ndarray,
    typical_roas: float,
    history: slice,
) -> tuple[Experiment, ...]:
    """What the tests report. `gains` turn responses into sales, and `costs` spend into money."""
    precision, by_lift = log_uniform(rng, 0.04, 0.8), rng.random() < 0.3
    regional, share_told, undated = rng.random(3) < (0.3, 0.5, 0.2)
    # Spill-over between regions, and errors that the analyst understates.
    bias = rng.choice([0, rng.uniform(0, 0.2)], p=[0.7, 0.3])
    understated = rng.choice([1, rng.uniform(1, 1.8)], p=[0.8, 0.2])
    biases, found = np.exp(bias * rng.standard_normal(len(costs))), []
    for c, weeks, usual, changed in designs:
        share = rng.uniform(0.05, 0.85) if regional and not undated else 1.0
        lift = share * gains[c] @ (responses[c].to(changed) - responses[c].to(usual))
        change = share * costs[c] * (changed - usual).sum()
        scale = abs(change) * typical_roas
        scale = np.hypot(lift, 0.15 * scale) if by_lift else scale
        error = precision * scale * np.exp(rng.normal(0, 0.35))
        start, stop, level = weeks.start - history.start, weeks.stop - history.start, np.nan
        if undated:
            length, level = stop - start, costs[c] * usual[weeks].mean()
            change, lift, error = change / length, lift / length, error / length
            if share_told:  # read off the curve, as if the change had lasted
                held = (np.full(len(usual), max(x, 0) / costs[c]) for x in (level, level + change))
                low, high = (responses[c].to(path)[-1] for path in held)
                lift = gains[c, history].mean() * (high - low)
            start = stop = 0
        seen = lift * biases[c] + understated * error * rng.standard_normal()
        told = share if share_told else 1.0
        found.append(Experiment(c, start, stop, change, seen, error, told, level))
    return tuple(found)


def draw_ranges(rng: Generator, roas: np.ndarray) -> np.ndarray:
    """90% intervals (C, 2) of some channels' ROAS, which hold as often as they say."""
    spreads = np.exp(rng.uniform(np.log(0.04), np.log(1.2), len(roas)))
    centres = np.log(roas) + spreads * rng.standard_normal(len(roas))
    ranges = np.exp(centres[:, None] + INTERVAL_90 * spreads[:, None] * [-1, 1])
    return np.where(rng.random((len(roas), 1)) < rng.uniform(0.2, 1.2), ranges, np.nan)
