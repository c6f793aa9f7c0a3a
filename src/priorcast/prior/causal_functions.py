"""The columns, noises and functions that a structural causal model of a table is built from."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from priorcast.prior import effects
from priorcast.prior.covariates import log_uniform, measurement, standard
from priorcast.prior.settings import TableSettings

SETTINGS = TableSettings(nonlinear=0.6)


def draw_columns(rng: Generator, rows: int, count: int) -> np.ndarray:
    """(rows, count): measurements and flags, some of which cause others."""
    columns, flags, linked = np.zeros((rows, count)), rng.random() ** 2, 0.6 * rng.random()
    for k in range(count):
        values = standard(measurement(rng, rows))
        if k and rng.random() < linked:
            values = standard(values + log_uniform(rng, 0.3, 3.0) * columns[:, rng.integers(k)])
        if rng.random() < flags:
            values = standard(1.0 * (values + 0.3 * rng.normal(size=rows) > rng.uniform(0, 1.8)))
        columns[:, k] = values
    return columns


def with_gaps(rng: Generator, columns: np.ndarray) -> np.ndarray:
    if rng.random() > 0.12:
        return columns
    shares = 0.2 * rng.random(columns.shape[1]) * (rng.random(columns.shape[1]) < 0.3)
    return np.where(rng.random(columns.shape) < shares, np.nan, columns)


def draw_noise(rng: Generator, rows: int) -> np.ndarray:
    """Of variance 1: normal, heavy-tailed or skewed."""
    kind, values = rng.random(), rng.normal(size=rows)
    if kind < 0.6:
        return values
    if kind < 0.8:
        return standard(rng.standard_t(log_uniform(rng, 3.0, 15.0), rows))
    return standard(np.exp(rng.uniform(0.15, 0.7) * values) * (1 if rng.random() < 0.7 else -1))


def draw_instruments(rng: Generator, columns: np.ndarray, wanted: bool) -> np.ndarray:
    """Up to four, which the columns may cause."""
    instruments = np.zeros((len(columns), wanted * int(log_uniform(rng, 1, 4.5))))
    for instrument in instruments.T:
        values = rng.normal(size=len(columns))
        values += rng.random() * (rng.random() < 0.3) * draw_function(rng, columns)
        instrument[:] = standard(values > rng.uniform(0, 1) if rng.random() < 0.5 else values)
    return instruments


def draw_function(rng: Generator, columns: np.ndarray) -> np.ndarray:
    """Of variance 1: a straight sum, a sum of curves, a small network, or a sum of rules."""
    rows, count = columns.shape
    if not count:
        return np.zeros(rows)
    kind = rng.random()
    used = int(log_uniform(rng, 1, 1 + (count if kind < 0.3 else min(count, 14))))
    chosen = columns[:, rng.permutation(count)[:used]].clip(-5, 5)
    if kind < 0.3:
        return standard(chosen @ rng.normal(size=used))
    if kind < 0.62:
        parts = [effects.response(rng, column, SETTINGS) for column in chosen.T]
        return standard(effects.combine(rng, parts, SETTINGS))
    if kind < 0.78:
        width, steepness = rng.integers(2, 12), log_uniform(rng, 0.4, 2.5) / used**0.5
        inner = chosen @ rng.normal(0, steepness, (used, width)) + rng.normal(size=width)
        hidden = np.tanh(inner) if rng.random() < 0.5 else np.maximum(inner, 0)
        return standard(hidden @ rng.normal(size=width))
    total = np.zeros(rows)
    for _ in range(int(log_uniform(rng, 2, 20))):
        rule = np.ones(rows)
        for column in chosen.T[rng.integers(used, size=rng.integers(1, 4))]:
            cut = column[rng.integers(rows)]
            rule *= column if rng.random() < 0.3 else (column > cut) == (rng.random() < 0.5)
        total += rng.normal() * rule
    return standard(total)


class Curve(NamedTuple):
    """A dose and its response, which has a spread of about 1 over the observed doses."""

    centre: float
    spread: float
    shape: str = "straight"
    bend: float = 1.0

    def __call__(self, treatment: np.ndarray) -> np.ndarray:
        dose = (treatment - self.centre) / self.spread
        if self.shape == "saturating":
            return np.asarray(np.tanh(self.bend * dose) / np.tanh(self.bend))
        if self.shape == "threshold":
            return np.asarray(np.logaddexp(0, 3 * self.bend * dose) / (1.8 * abs(self.bend)))
        if self.shape == "peaked":
            return np.asarray(0.7 * dose + 0.3 * self.bend * np.square(dose.clip(-4, 4)))
        return np.asarray(dose)


def draw_curve(rng: Generator, treatment: np.ndarray, binary: bool) -> Curve:
    if binary:  # either arm may be the plain one
        return Curve(float(rng.choice([0, 0.5, 1], p=[0.6, 0.25, 0.15])), 1.0)
    shape = rng.choice(
        ["straight", "saturating", "threshold", "peaked"], p=[0.58, 0.16, 0.13, 0.13]
    )
    spread, bend = treatment.std() + 1e-9, rng.uniform(0.3, 1.5) * (-1.0) ** rng.integers(2)
    centre = treatment.mean() + spread * rng.uniform(-1, 1) * (shape != "straight")
    return Curve(centre, spread, str(shape), bend)
