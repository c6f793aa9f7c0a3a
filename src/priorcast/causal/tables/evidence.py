"""The exact statistics of a table, and the questions that are put to the network with them.

Training and inference share this file. A feature's constants only bring it near 0 with a spread
near 1. Shapes: N rows, Q questions, F columns, P coefficients.
"""

from typing import Any, NamedTuple

import numpy as np

from priorcast.causal.question import Questions, correlation, log, shape_of
from priorcast.causal.regression import leverages
from priorcast.causal.tables.confounding import BIAS_SHARE, estimate_bias, untouched_variation
from priorcast.causal.tables.index import SHAPES
from priorcast.causal.tables.search import TREATMENT
from priorcast.causal.tables.surface import Surface
from priorcast.causal.tables.units import Scale, Standardiser, Units

TABLE_FEATURES = 46
EFFECT_FEATURES, OUTCOME_FEATURES = TABLE_FEATURES + 17, TABLE_FEATURES + 25
LEAST_SURPRISE = 0.05  # in the treatment's standard deviations
ERROR_LEVELS = (0.03, 0.15, 0.35, 0.5, 0.65, 0.85, 0.97)
NEIGHBOURHOODS = 12  # of fitted values, in each of which the errors' shape is measured


class Contrast(NamedTuple):
    """The surface at one treatment less that at another, for some units or their mean."""

    offset: np.ndarray  # (Q,)
    design: np.ndarray  # (Q, P)
    by_index: np.ndarray  # (Q,) the single index's answer
    gap: np.ndarray  # (Q,) between the treatments
    rows: np.ndarray  # (Q, features)
    units: int = 1  # in a mean

    def mean(self, rows: np.ndarray | slice = slice(None)) -> "Contrast":
        parts = [np.asarray(part)[rows] for part in self[:-1]]
        offset, design, by_index, gap, features = (part.mean(0, keepdims=True) for part in parts)
        return Contrast(offset, design, by_index, gap, features, len(parts[0]))


class Evidence:
    """Methods take columns and treatments as they are, and answer in the outcome's own units."""

    def __init__(self, units: Units) -> None:
        self.standardiser = Standardiser(units.columns)
        self.dose, self.size = Scale.of(units.treatment), Scale.of(units.outcome)
        columns, treatment = self.standardiser(units.columns), self.dose.standard(units.treatment)
        target = self.size.standard(units.outcome)
        self.surface = surface = Surface(columns, treatment, target)
        offset, design = surface.design(columns, treatment)
        errors = target - offset - design @ surface.fit.posterior.mean
        left_out = errors / (1 - leverages(surface.fit, design * surface.roots[:, None]))
        self.ranges = np.array([[target.min(), target.max()], [treatment.min(), treatment.max()]])
        self.grain = bool((units.outcome % 1 == 0).all()) / self.size.spread
        self._measure_errors(target, left_out, treatment)

        surprises = treatment - surface.propensity.of(columns)
        self.surprise = max(float(surprises.std()), LEAST_SURPRISE)
        # With n rows, no slope is known better than this, however sure the surface is.
        misfit = max(np.square(left_out).mean(), 1e-12)
        self.slope_variance = misfit / (len(target) * self.surprise**2)
        low, high = surface.propensity.arms or (-0.5, 0.5)
        usual = self._contrast(columns, np.full(len(target), low), np.full(len(target), high))
        slopes = (usual.offset + usual.design @ surface.fit.posterior.mean) / (high - low)
        self.slope = slopes.mean()
        # What a doubly robust estimate would add to it.
        self.missed_slope = surprises @ errors / len(target) / self.surprise**2

        confounded = units.may_be_confounded and not units.randomised.all()
        prior_spread = (
            confounded * BIAS_SHARE * np.hypot(left_out.std() / self.surprise, self.slope)
        )
        instruments, roots = Standardiser(units.instruments)(units.instruments), surface.roots
        sources = untouched_variation(columns, treatment, instruments, units.randomised)
        weighted = sources * roots[:, None], surprises * roots, errors * roots
        self.bias = estimate_bias(*weighted, prior_spread)

        unsure = surface.fit.posterior.variances(usual.design).mean() ** 0.5 / (high - low)
        baselines, scores = target - left_out - slopes * treatment, left_out * roots
        features = [
            *self._fit_features(columns, left_out),
            surface.propensity.arms is None,
            *(log(min(-low, high)), np.sign(low + high)),  # how uneven the arms are
            *self._slope_features(slopes.std(), unsure),
            *self._bias_features(confounded, units.randomised.mean(), instruments.shape[1]),
            *np.arcsinh(2 * surface.index.parameters[2:SHAPES]),
            *(feature for one in (scores, surprises, target) for feature in shape_of(one)),
            *(self.grain > 0, log(self.grain + 0.01) * (self.grain > 0)),
            *(3 * (target == end).mean() for end in self.ranges[0]),
            3 * correlation(np.abs(scores), np.abs(surprises)),  # a hidden cause would swell both
            correlation(treatment - surprises, baselines),  # the confounding that can be seen
        ]
        self.features = np.array(features, float)

    def _fit_features(self, columns: np.ndarray, left_out: np.ndarray) -> list[Any]:
        """The table's size, and how well and with how many terms the surface fits it."""
        (rows, count), fit, grown = columns.shape, self.surface.fit, self.surface.grown
        noise, terms = np.sqrt(fit.noise), grown.terms[: grown.accepted]
        varying = sum(any(factor.column == TREATMENT for factor in term) for term in terms)
        return [
            *(log(rows / 300), log((1 + count) / 8), log(noise) + 0.3),
            *(log(fit.freedom / rows) + 1.5, log(left_out.std() / noise) * 4),
            *(log(self.surface.index.fit.noise / fit.noise), log(self.surprise) * 3),
            *(np.log1p(len(terms)) - 1, np.log1p(varying), *self.surface.scatter.slopes),
        ]

    def _slope_features(self, variation: float, unsure: float) -> list[Any]:
        """The observed slope and its `variation` between units, against the noise and the doubt."""
        slope, noise = self.slope, np.sqrt(self.noise)
        return [
            *(log(abs(slope) / noise + 0.01), np.arcsinh(slope * self.surprise / noise)),
            *(np.arcsinh(slope / self.slope_variance**0.5) / 2, log(unsure / noise) + 1),
            *(log(variation / unsure + 0.01), log(variation / (abs(slope) + unsure))),
        ]

    def _bias_features(self, confounded: bool, randomised: float, instruments: int) -> list[Any]:
        """Whether hidden confounding is possible, and how much outside variation says of it."""
        bias = self.bias
        return [
            *(confounded, log(bias.variance / (bias.prior_spread**2 + 1e-12)) * confounded),
            *(np.log1p(bias.strength) / 2, bias.share**0.5, randomised**0.5),
            *(instruments > 0, np.arcsinh(bias.mean / (bias.variance**0.5 + 1e-9))),
        ]

    def contrast(self, columns: np.ndarray, start: np.ndarray, end: np.ndarray) -> Contrast:
        """Of setting each unit's treatment to `end` (Q,) and not to `start`."""
        doses = self.dose.standard(start), self.dose.standard(end)
        return self._contrast(self.standardiser(columns), *doses)

    def effects(self, contrast: Contrast) -> Questions:
        posterior, bias, gap = self.surface.fit.posterior, self.bias, contrast.gap
        observed = contrast.offset + contrast.design @ posterior.mean
        sampling = posterior.variances(contrast.design) + self.slope_variance * np.square(gap) / 2
        centre, variance = observed + bias.mean * gap, sampling + bias.variance * np.square(gap)
        pulls = [-centre, contrast.by_index - observed, self.slope * gap - observed]
        pulls += [self.missed_slope * gap, np.clip(bias.unshrunk - bias.mean, -99, 99) * gap]
        own = [
            log(sampling / (variance + 1e-30)),
            log(sampling / (self.slope_variance * np.square(gap) + 1e-30)) - 0.5,
            log(sampling / self.surface.fit.noise) / 2 + 1,
            np.full(len(gap), np.log(contrast.units) / 3),
            np.full(len(gap), contrast.units > 1),
            np.arcsinh(gap),
        ]
        return self._questions(centre, variance, pulls, np.column_stack([*own, contrast.rows]))

    def outcomes(self, columns: np.ndarray, treatment: np.ndarray) -> Questions:
        columns, treatment = self.standardiser(columns), self.dose.standard(treatment)
        surface, bias, expected = self.surface, self.bias, self.surface.propensity.of(columns)
        offset, design, by_index = self._at(columns, treatment)
        observed, gap = offset + design @ surface.fit.posterior.mean, treatment - expected
        usual_offset, usual_design, _ = self._at(columns, expected.clip(*self.ranges[1]))
        usual = usual_offset + usual_design @ surface.fit.posterior.mean
        noise = self.noise * surface.scatter.variances(observed, treatment)
        sampling, hidden = surface.fit.posterior.variances(design), bias.variance * np.square(gap)
        centre, variance = (
            observed + bias.mean * gap,
            noise + sampling + hidden + self.grain**2 / 12,
        )
        local = [np.interp(observed, self.places, part) for part in self.local_errors]
        pulls = [usual - centre, by_index - observed, -bias.mean * gap, -self.slope * gap]
        pulls += [local[0] * np.sqrt(noise)]
        own = [
            *(log(part / variance + 1e-4) for part in (noise, sampling, hidden, self.grain**2)),
            *(np.arcsinh((end - centre) / np.sqrt(variance)) for end in self.ranges[0]),
            *local,
            *np.outer(self.error_quantiles, np.ones(len(gap))),
            *self._place(treatment, expected, observed),
            log(np.square(columns).sum(1) / max(columns.shape[1], 1) + 0.1),
            log(self.surprise**2 * bias.variance / variance + 1e-4),
        ]
        questions = self._questions(centre, variance, pulls, np.column_stack(own))
        return questions._replace(centre=questions.centre + self.size.mean)

    def expected(self, columns: np.ndarray, treatment: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The exact mean outcome under do, and the spread that confounding leaves it."""
        columns, treatment = self.standardiser(columns), self.dose.standard(treatment)
        offset, design, _ = self._at(columns, treatment)
        gap = treatment - self.surface.propensity.of(columns)
        centre = offset + design @ self.surface.fit.posterior.mean + self.bias.mean * gap
        return self.size.mean + self.size.spread * centre, self.doubt(gap)

    def doubt(self, gap: np.ndarray) -> np.ndarray:
        """The spread that confounding leaves the effect of so large a `gap` in standard doses."""
        return np.asarray(self.size.spread * np.sqrt(self.bias.variance) * np.abs(gap))

    def _questions(
        self, centre: np.ndarray, variance: np.ndarray, pulls: list[np.ndarray], own: np.ndarray
    ) -> Questions:
        features = np.hstack([np.tile(self.features, (len(centre), 1)), own])
        standard, unit = Questions.of(centre, np.sqrt(variance), pulls, features), self.size.spread
        return standard._replace(centre=unit * standard.centre, spread=unit * standard.spread)

    def _at(self, columns: np.ndarray, treatment: np.ndarray) -> tuple[np.ndarray, ...]:
        """The surface's offset and design, and the single index's answer."""
        offset, design = self.surface.design(columns, treatment)
        parameters = self.surface.index.parameters
        return offset, design, offset + design[:, : len(parameters)] @ parameters

    def _contrast(self, columns: np.ndarray, start: np.ndarray, end: np.ndarray) -> Contrast:
        before, after = self._at(columns, start), self._at(columns, end)
        expected = self.surface.propensity.of(columns)
        rows = [*self._place(start, expected, before[2]), *self._place(end, expected, after[2])]
        low, high = self.surface.propensity.arms or (-np.inf, np.inf)
        chances = np.minimum(expected - low, high - expected).clip(max=1) / min(high - low, 2)
        rows += [log(chances) + 0.5, np.arcsinh(expected)]
        rows += [log(np.square(columns).sum(1) / max(columns.shape[1], 1) + 0.1)]
        offset, design, by_index = (one - other for one, other in zip(after, before, strict=True))
        return Contrast(offset, design, by_index, end - start, np.column_stack(rows))

    def _place(
        self, dose: np.ndarray, expected: np.ndarray, fitted: np.ndarray
    ) -> list[np.ndarray]:
        """How unusual a treatment is for a unit, and for any; and how high its outcome."""
        beyond = np.abs(dose - dose.clip(*self.ranges[1]))
        unusual = np.arcsinh((dose - expected) / self.surprise)
        return [unusual, np.abs(unusual) - 1, np.arcsinh(2 * beyond), np.arcsinh(fitted)]

    def _measure_errors(
        self, target: np.ndarray, errors: np.ndarray, treatment: np.ndarray
    ) -> None:
        """The left-out errors' quantiles, and their shape near each fitted value."""
        fitted, self.noise = target - errors, self.surface.fit.noise
        scores = errors / np.sqrt(self.noise * self.surface.scatter.variances(fitted, treatment))
        self.error_quantiles = np.arcsinh(np.quantile(scores, ERROR_LEVELS))
        parts = np.array_split(np.argsort(fitted), np.clip(len(target) // 25, 1, NEIGHBOURHOODS))
        tame = scores.clip(-4, 4)
        shapes = [tame, 2 * np.abs(tame) - 1.6, np.sign(tame), np.tanh(tame**3)]
        views = np.array([*shapes, *(3.0 * (target == end) for end in self.ranges[0])])
        self.places = np.array([fitted[part].mean() for part in parts])
        self.local_errors = np.array([views[:, part].sum(1) / (len(part) + 5) for part in parts]).T
