"""The terms that the covariates' effects are built from, in groups that stand or fall together."""

import math
from typing import NamedTuple

import numpy as np

from priorcast.runtime.compiled import compiled

# Each kind's starting variance, as a share of the variance that is left unexplained.
STRAIGHT, BENT, JOINT = 0.04, 0.012, 0.004
BENDS = (-0.8, 0.0, 0.8, 1.7)  # in standard deviations
SUNDAY = 6


class Terms(NamedTuple):
    values: np.ndarray  # (steps, terms) in single precision
    groups: np.ndarray  # (terms,) the place of the group's first term
    variances: np.ndarray  # (terms,)
    sources: np.ndarray  # (terms,) the covariate behind each


def together(first: Terms, second: Terms) -> Terms:
    second = second._replace(groups=second.groups + len(first.groups))
    return Terms(*(np.concatenate(parts, -1) for parts in zip(first, second, strict=True)))


def effect_sizes(terms: Terms, coefficients: np.ndarray, length: int, count: int) -> np.ndarray:
    """The spread of each of `count` covariates' effects, over the history."""
    effects = np.zeros((count, length))
    for source, values, coefficient in zip(
        terms.sources, terms.values.T, coefficients, strict=True
    ):
        effects[source] += coefficient * values[:length]
    return np.asarray(effects.std(1))


def own_terms(inputs: np.ndarray, rich: int, length: int) -> Terms:
    """Each of `inputs` (covariates, steps) as it is, then the bends of the first `rich`."""
    groups = [(k, STRAIGHT, [column]) for k, column in enumerate(inputs)]
    for k, column in enumerate(inputs[:rich]):
        if not _is_flag(column[:length]):
            groups.append((k, BENT, _bends(column)))
    return _terms(groups)


def joint_terms(
    inputs: np.ndarray,
    simple: np.ndarray,
    length: int,
    season: np.ndarray,
    clock: np.ndarray,
    period: float,
    weekdays: np.ndarray,
    day: float,
) -> Terms:
    """Covariates that act through the cycles, through each other or with a delay.

    `simple` is the sum of their own effects, and `day` the steps in a day or 0.
    """
    steps = inputs.shape[1]
    shape, index = _standard(season[:steps], length), _standard(simple, length).clip(-5, 5)
    angles = 2 * np.pi * (clock[:steps] / max(period, 1.0) % 1).astype(np.float32)
    harmonics = range(1, 3 if period >= 12 else 2) if 4 <= period <= length / 6 else ()
    waves = [wave(k * angles) for k in harmonics for wave in (np.sin, np.cos)]
    quick, slow = (day / 8, day) if day >= 8 else (1.0, 4.0)

    groups = [(0, BENT, _bends(index)), (0, BENT, [index * shape])]
    for k, column in enumerate(inputs):
        groups.append((k, BENT, [column * shape]))
        if waves:
            groups.append((k, JOINT, [column * wave for wave in waves]))
        lingering = _lingering(column, quick), _lingering(column, slow)
        groups += [(k, JOINT, [part]) for part in lingering]
        if not _is_flag(column[:length]):
            groups.append((k, JOINT, [part * shape for part in _tails(column)]))
            groups.append((k, JOINT, [tail for part in lingering for tail in _tails(part)]))
        elif len(weekdays) and day > 0:
            groups.append((k, BENT, [column * _towards_sunday(shape, weekdays, day)]))
        if k < 3:
            groups += [(k, JOINT, [(column * other).clip(-8, 8)]) for other in inputs[:k]]
    return _terms(groups)


def _terms(groups: list[tuple[int, float, list[np.ndarray]]]) -> Terms:
    sources, variances, columns = zip(*groups, strict=True)
    sizes = np.array([len(group) for group in columns])
    values = np.array([column for group in columns for column in group], np.float32).T.copy()
    starts = sizes.cumsum() - sizes
    return Terms(values, *(np.repeat(part, sizes) for part in (starts, variances, sources)))


def _bends(column: np.ndarray) -> list[np.ndarray]:
    return [np.maximum(column - bend if bend >= 0 else bend - column, 0) for bend in BENDS]


def _tails(column: np.ndarray) -> list[np.ndarray]:
    return [np.maximum(side * column - 0.5, 0) for side in (1, -1)]


def _standard(values: np.ndarray, length: int) -> np.ndarray:
    return np.asarray((values - values[:length].mean()) / (values[:length].std() + 1e-6))


def _is_flag(values: np.ndarray) -> bool:
    return bool(((values == values.min()) | (values == values.max())).mean() > 0.9)


@compiled
def _lingering(column: np.ndarray, steps: float) -> np.ndarray:
    """An average of the earlier values, as walls hold heat and advertising is remembered."""
    rate, average = 1 - math.exp(-1 / steps) if steps > 1 else 1.0, column[0]
    averages = np.empty(len(column))
    for t in range(len(column)):
        averages[t] = average
        average += rate * (column[t] - average)
    return averages


@compiled
def _towards_sunday(shape: np.ndarray, weekdays: np.ndarray, day: float) -> np.ndarray:
    """What would turn each step into the same time on the Sunday before, as a holiday does."""
    changes = np.zeros(len(shape))
    for t in range(len(shape)):
        sunday = t - int((weekdays[t] - SUNDAY) % 7 * day + 0.5)
        if sunday >= 0:
            changes[t] = shape[sunday] - shape[t]
    return changes
