"""How each channel's spend moves, and the signs that it follows demand. T weeks, C channels."""

import numpy as np

from priorcast.media.baselines import Pilot
from priorcast.media.history import YEAR, shifted


def standard(columns: np.ndarray) -> np.ndarray:
    """With a mean of 0 and a spread of 1, or all 0 if constant."""
    centred = columns - columns.mean(0)
    spreads = np.sqrt((centred * centred).mean(0))
    return np.asarray(centred / np.where(spreads > 1e-9 * np.abs(columns).max(0), spreads, np.inf))


def correlations(first: np.ndarray, second: np.ndarray) -> list[np.ndarray]:
    """Between the columns of the two, and between their changes."""
    pairs = (first, second), (np.diff(first, axis=0), np.diff(second, axis=0))
    return [standard(one).T @ standard(other) / len(one) for one, other in pairs]


def probes(spend: np.ndarray, logs: np.ndarray) -> np.ndarray:
    """Columns (T, C, 4) whose effect is telling.

    Future spend causes nothing, so its effect is confounding. The others show an effect that
    drifts, and one that grows with demand.
    """
    later = (shifted(spend, 2) + shifted(spend, 3) + shifted(spend, 4)) / 3
    time, level = np.linspace(-1, 1, len(spend)), (shifted(logs, -1) + shifted(logs, 1)) / 2
    varying = spend - spend.mean(0)
    return np.stack(
        [shifted(spend, 1), later, varying * time[:, None], varying * level[:, None]], 2
    )


def habits(spend: np.ndarray, weeks: np.ndarray, controls: np.ndarray) -> np.ndarray:
    """(C, 16) of spend with a mean of 1: how it varies, and how much of that could be foreseen."""
    count, scaled, active = len(spend), standard(spend), spend > 0
    lags = [min(lag, count - 1) for lag in (1, 2, 4, 13, 52)]
    angles = 2 * np.pi * weeks[:, None] / YEAR * [1, 2, 3]
    calendar = standard(np.column_stack([np.sin(angles), np.cos(angles)]))
    changes = np.diff(spend, axis=0)
    return np.column_stack(
        [
            np.log(spend.std(0) + 0.01),
            np.log(changes.std(0) + 0.01),
            np.log(np.median(np.abs(changes), 0) + 0.01) / 2,
            np.log(spend.max(0) + 0.01),
            np.arcsinh((scaled * scaled * scaled).mean(0)),
            active.mean(0),
            active.argmax(0) / count,
            active[::-1].argmax(0) / count,
            (np.abs(changes) < 1e-6).mean(0),
            *((scaled[lag:] * scaled[:-lag]).sum(0) / max(count - lag, 20) for lag in lags),
            _explained(scaled, calendar),
            _explained(scaled, controls),
        ]
    )


def _explained(columns: np.ndarray, by: np.ndarray) -> np.ndarray:
    products = by.T @ columns
    fitted = np.linalg.solve(by.T @ by + np.eye(by.shape[1]), products)
    return np.asarray((fitted * products).sum(0) / len(columns))


def following(spend: np.ndarray, logs: np.ndarray, pilot: Pilot) -> np.ndarray:
    """(C, 46) correlations of spend with earlier and later sales, and with their parts."""
    last_quarter = np.convolve(logs - logs.mean(), np.ones(13) / 13)[: len(logs)]
    spikes = (pilot.surprises - 1.5).clip(0)
    signals = [
        *(shifted(logs, weeks) for weeks in (-4, -2, -1, 0, 1, 2, 4)),
        *(shifted(last_quarter, weeks) for weeks in (-1, -7)),
        *(shifted(pilot.controlled, weeks) for weeks in (-1, 0, 1, 3)),
        *(shifted(pilot.season, weeks) for weeks in (0, 5)),
        *(shifted(spikes, weeks) for weeks in (-1, 0, 1, 2)),
        *(shifted(pilot.surprises, weeks) for weeks in (-2, -1)),
        pilot.slow,
        np.arange(len(logs)),
    ]
    return np.column_stack([2 * part for part in correlations(spend, np.column_stack(signals))])
