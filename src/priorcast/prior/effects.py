"""How covariates act on a target."""

import numpy as np
from numpy.random import Generator
from scipy.signal import lfilter

from priorcast.prior.chance import stationary_process
from priorcast.prior.covariates import log_uniform, standard
from priorcast.prior.settings import TableSettings


def response(rng: Generator, column: np.ndarray, settings: TableSettings) -> np.ndarray:
    """A column's effect, of about size 1: straight, convex, U-shaped, saturating or stepped."""
    values = standard(column).clip(-5, 5) * rng.choice([-1, 1])
    if ((column == column.min()) | (column == column.max())).all():
        return np.asarray(values / max(1.0, np.ptp(values) / 3))  # rare events are not huge
    if rng.random() < settings.nonlinear:
        kind, place, steepness = rng.random(), rng.uniform(-1, 1), log_uniform(rng, 0.7, 4.0)
        if kind < 0.4:
            values = np.logaddexp(0, steepness * (values - place)) + 0.3 * rng.random() * values
        elif kind < 0.6:
            values = np.abs(values - place) ** rng.uniform(1, 2)
        elif kind < 0.85:
            values = np.tanh(steepness * (values - place))
        elif kind < 0.92:
            values = 1.0 * (values > place)
        else:
            values = np.sin(0.7 * steepness * values + 3 * place)
    return np.asarray(standard(values) * rng.choice([-1, 1]))


def felt(rng: Generator, column: np.ndarray, steps_a_day: float) -> np.ndarray:
    """Buildings and soils answer to the weather of the last hours or days."""
    lingering = _average(column, max(steps_a_day, 3.0) * log_uniform(rng, 0.05, 1.5))
    return np.asarray(column + rng.uniform(0.2, 0.9) * (lingering - column))


def novelty(rng: Generator, column: np.ndarray, steps_a_day: float) -> np.ndarray:
    """People get used to a price and air to its warmth, so what acts is the recent change."""
    usual = _average(column, max(steps_a_day, 6.0) * log_uniform(rng, 0.3, 4.0))
    return np.asarray(column - rng.uniform(0.6, 1.2) * usual)


def _average(column: np.ndarray, steps: float) -> np.ndarray:
    keep = np.exp(-1 / steps)
    return np.asarray(lfilter([1 - keep], [1, -keep], column - column[0]) + column[0])


def level_effects(rng: Generator, codes: np.ndarray) -> np.ndarray:
    return np.asarray(rng.normal(size=int(codes.max()) + 1)[codes.astype(int)])


def over_time(
    rng: Generator, effect: np.ndarray, leads: bool, memory: float, settings: TableSettings
) -> np.ndarray:
    """Delay an effect, let it linger as advertising does, and let its strength drift."""
    if leads or rng.random() < settings.lagged:
        lag = int(log_uniform(rng, 1, min(40, 2 + len(effect) / 6)))
        now = 0.0 if leads or rng.random() < 0.4 else rng.uniform(0.5, 3)
        effect = (np.pad(effect, (lag, 0))[: len(effect)] + now * effect) / np.hypot(1, now)
    if rng.random() < settings.carry_over:
        effect = standard(lfilter([1], [1, -rng.uniform(0.2, 0.8)], effect))
    if rng.random() < settings.drifting:
        drift = stationary_process(rng, len(effect), memory * log_uniform(rng, 0.2, 5.0), False)
        effect = effect * np.exp(log_uniform(rng, 0.08, 0.5) * drift)
    return effect


def combine(rng: Generator, effects: list[np.ndarray], settings: TableSettings) -> np.ndarray:
    """Add effects of unequal size; let two interact; bend the sum, as a supply curve does."""
    sizes = np.exp(0.7 * rng.normal(size=len(effects)))
    total = sizes @ np.stack(effects) / np.linalg.norm(sizes)
    if len(effects) > 1 and rng.random() < settings.interaction:
        total += log_uniform(rng, 0.15, 1.0) * (effects[0] * effects[1]).clip(-6, 6)
    if rng.random() < settings.bent_sum:
        tame = total.clip(-4, 4)
        rising, falling = rng.uniform(0.3, 1.2), rng.uniform(0, 1.2) * (rng.random() < 0.5)
        bent = total + 0.5 * rng.random() * (np.exp(rising * tame) - np.exp(-falling * tame))
        total = bent * total.std() / (bent.std() + 1e-9)
    return np.asarray(total)
