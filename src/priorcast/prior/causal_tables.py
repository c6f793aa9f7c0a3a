"""Structural causal models of a table: a mechanism, simulated with or without an intervention.

    columns, hidden cause, instruments -> treatment -> mediator -> outcome

The columns and the hidden cause act on the outcome too. Shapes: N rows, F columns.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from scipy.special import expit

from priorcast.prior import causal_functions as functions
from priorcast.prior.covariates import log_uniform, standard

# What a draw is sure to have, and how often it is drawn. It may have the others too.
GRAPHS = {
    "observed": 0.27,  # the columns hold every confounder
    "hidden": 0.2,
    "mediator": 0.06,
    "instrument": 0.15,
    "randomised": 0.12,  # some rows are an experiment
    "poor_overlap": 0.07,
    "varying": 0.08,  # the effect differs between units
    "no_effect": 0.05,
}
LINKS = {
    "additive": 0.5,
    "curved": 0.12,
    "log": 0.1,
    "binary": 0.13,
    "count": 0.08,
    "censored": 0.07,
}
CHANCES = {"hidden": 0.4, "mediator": 0.1, "poor_overlap": 0.08, "varying": 0.6, "no_effect": 0.07}
BINARY_TREATMENT = 0.62
SMALLEST_CAUSE, LARGEST_CAUSE = 0.05, 12.0  # of the treatment or the hidden one, over the noise
NOISE_POINTS = 24  # over which a unit's mean outcome is taken


class Link(NamedTuple):
    """From a latent outcome, whose spread is about 1, to the observed one."""

    kind: str
    slope: float
    shift: float

    def mean(self, latent: np.ndarray) -> np.ndarray:
        inner = self.slope * latent + self.shift
        if self.kind == "binary":
            return np.asarray(expit(inner))
        if self.kind in ("additive", "censored"):
            return np.asarray(inner if self.kind == "additive" else np.maximum(inner, 0))
        return np.asarray(np.exp(inner.clip(-12, self.shift + 6)))


@dataclass(frozen=True)
class CausalTable:
    """A mechanism with its noise. `outcome(treatment)` is the table as observed."""

    columns: np.ndarray  # (N, F)
    hidden: np.ndarray  # (N,)
    instruments: np.ndarray  # (N, instruments)
    randomised: np.ndarray  # (N,)
    treatment: np.ndarray  # (N,)
    confounded: bool  # by the hidden cause
    baseline: np.ndarray  # (N,) the columns' part of the latent outcome
    effect: np.ndarray  # (N,) of a dose of 1
    dose: functions.Curve
    mediation: functions.Curve  # how the treatment moves the mediator
    mediated: float  # the mediator's effect
    mediator_noise: np.ndarray  # (N,)
    disturbance: np.ndarray  # (N,) the hidden cause's part, and the noise before the link
    hidden_effect: np.ndarray  # (N,) the part of a unit's effect that no column tells
    late_noise: np.ndarray  # (N,) after the link
    uniforms: np.ndarray  # (N,) which round a chance or a rate to a whole number
    link: Link

    def mediator(self, treatment: np.ndarray) -> np.ndarray:
        return np.asarray(self.mediation(treatment) + self.mediator_noise)

    def outcome(self, treatment: np.ndarray) -> np.ndarray:
        """Each unit's, had its treatment been set to this, on the same noise."""
        latent = self.baseline + (self.effect + self.hidden_effect) * self.dose(treatment)
        mean = self.link.mean(latent + self.mediated * self.mediator(treatment) + self.disturbance)
        if self.link.kind in ("binary", "count"):
            return np.asarray(np.floor(mean + self.uniforms))
        return np.asarray(mean + self.late_noise)

    def expected(self, treatment: np.ndarray) -> np.ndarray:
        """The mean of `outcome` among units with the same columns."""
        latent = self.baseline + self.effect * self.dose(treatment)
        latent = latent + self.mediated * self.mediation(treatment)
        if self.link.kind == "additive":
            return self.link.mean(latent)
        noise = np.sort(self.disturbance + self.mediated * self.mediator_noise)
        parts = np.array_split(noise - noise.mean(), min(NOISE_POINTS, len(noise)))
        points, sizes = np.array([(part.mean(), len(part)) for part in parts]).T
        return np.asarray(self.link.mean(latent[:, None] + points) @ sizes / len(noise))


def draw_graph(rng: Generator) -> str:
    return str(rng.choice(list(GRAPHS), p=list(GRAPHS.values())))


def draw_mechanism(rng: Generator, rows: int, count: int, graph: str, binary: bool) -> CausalTable:
    """A table of `count` columns, with a binary treatment or a continuous one."""
    has = {name: name == graph or rng.random() < chance for name, chance in CHANCES.items()}
    has["hidden"] = graph in ("hidden", "instrument", "randomised") or (
        has["hidden"] and graph != "observed"
    )
    has["no_effect"] &= graph not in ("varying", "mediator")
    columns, hidden = functions.draw_columns(rng, rows, count), functions.draw_noise(rng, rows)
    baseline = functions.draw_function(rng, columns)
    instruments = functions.draw_instruments(rng, columns, graph == "instrument")
    pull = _draw_pull(
        rng, columns, baseline, hidden * has["hidden"], instruments, has["poor_overlap"]
    )
    randomised = rng.random(rows) < log_uniform(rng, 0.02, 0.8) * (graph == "randomised")
    treatment = _draw_treatment(rng, pull, randomised, binary)

    def cause() -> float:
        return log_uniform(rng, SMALLEST_CAUSE, LARGEST_CAUSE) * (-1.0) ** rng.integers(2)

    size = cause() * (not has["no_effect"])
    effect = (
        size * _draw_variation(rng, columns, baseline) if has["varying"] else np.full(rows, size)
    )
    mediated = cause() / 2 * (has["mediator"] and not has["no_effect"])
    effect = effect * (not mediated or rng.random() < 0.6)  # or all of it is mediated
    baseline = baseline * log_uniform(rng, 0.2, 15.0)
    dose, mediation = (functions.draw_curve(rng, treatment, binary) for _ in range(2))
    mediator_noise = log_uniform(rng, 0.05, 1.0) * rng.normal(size=rows)
    confounding, noise = cause() * hidden * has["hidden"], functions.draw_noise(rng, rows)

    kind = str(rng.choice(list(LINKS), p=list(LINKS.values())))
    if kind == "additive" and rng.random() < 0.3:  # noise that grows with a column or the baseline
        driver = baseline if rng.random() < 0.5 else functions.draw_function(rng, columns)
        noise = noise * np.exp(rng.uniform(-0.6, 0.6) * standard(driver).clip(-3, 3))
    unseen = rng.random() < 0.2 and kind == "additive"
    hidden_effect = unseen * size * rng.uniform(0, 0.6) * (hidden if has["hidden"] else noise)
    latent = baseline + effect * dose(treatment) + mediated * mediation(treatment) + confounding
    unit = 1 / np.hypot(latent.std(), 1)
    link = _draw_link(rng, kind)
    late = kind == "curved"
    late_noise = late * noise * unit * link.mean(unit * latent).std()
    return CausalTable(
        functions.with_gaps(rng, columns), hidden, instruments, randomised, treatment,
        has["hidden"], unit * baseline, unit * effect, dose, mediation, unit * mediated,
        mediator_noise, unit * (confounding + noise * (not late)), unit * hidden_effect,
        late_noise, rng.random(rows), link,
    )  # fmt: skip


def _draw_pull(
    rng: Generator,
    columns: np.ndarray,
    baseline: np.ndarray,
    hidden: np.ndarray,
    instruments: np.ndarray,
    poor_overlap: bool,
) -> np.ndarray:
    """What draws each unit to the treatment."""
    own = functions.draw_noise(rng, len(columns))
    if hidden.any():  # at the extreme, the treatment is the hidden cause under another name
        share = rng.uniform(0.97, 1) if rng.random() < 0.25 else rng.random() ** 1.5
        own = share**0.5 * hidden + (1 - share) ** 0.5 * own
    if instruments.shape[1]:
        push = standard(instruments @ rng.normal(size=instruments.shape[1]))
        own = standard(own + log_uniform(rng, 0.1, 2.0) * push)
    aim = rng.uniform(-1, 1)  # treatments often go to those with a high baseline, or a low one
    observed = standard(aim * baseline + (1 - abs(aim)) * functions.draw_function(rng, columns))
    strength = log_uniform(rng, 1.5, 6.0) if poor_overlap else log_uniform(rng, 0.1, 1.5)
    return standard(own + strength * observed * (poor_overlap or rng.random() < 0.9))


def _draw_treatment(
    rng: Generator, pull: np.ndarray, randomised: np.ndarray, binary: bool
) -> np.ndarray:
    if binary:
        share = max(log_uniform(rng, 0.08, 0.5) if rng.random() < 0.9 else 0.015, 6 / len(pull))
        cut = np.quantile(pull, min(share, 0.5) if rng.random() < 0.3 else max(1 - share, 0.5))
        tossed = rng.random(len(pull)) < (0.5 if rng.random() < 0.6 else rng.uniform(0.15, 0.85))
        return np.asarray(np.where(randomised, tossed, pull > cut), float)
    pull, kind = (
        np.where(randomised, rng.permutation(pull) * rng.uniform(0.5, 1.3), pull),
        rng.random(),
    )
    if kind < 0.15:  # a skewed dose
        return np.asarray(np.exp(rng.uniform(0.2, 0.7) * pull.clip(-4, 4)))
    if kind < 0.3:  # a few levels, or often none at all
        return np.asarray(np.rint(1.5 * pull) if kind < 0.23 else np.maximum(pull, 0))
    return pull


def _draw_variation(rng: Generator, columns: np.ndarray, baseline: np.ndarray) -> np.ndarray:
    """Each unit's effect over the typical one."""
    driver = baseline if rng.random() < 0.3 else functions.draw_function(rng, columns)
    spread = log_uniform(rng, 0.15, 3.0) * (-1.0) ** rng.integers(2)
    return np.asarray((1 + spread * driver) / np.hypot(1, spread))


def _draw_link(rng: Generator, kind: str) -> Link:
    if kind == "binary":
        return Link(kind, log_uniform(rng, 0.4, 5.0), rng.uniform(-3.5, 1.5))
    if kind == "count":
        return Link(kind, rng.uniform(0.3, 1.1), rng.uniform(-1.5, 3.0))
    if kind == "censored":
        return Link(kind, 1.0, rng.uniform(-0.5, 1.5))
    return Link(kind, rng.uniform(0.15, 1.1), 0.0)
