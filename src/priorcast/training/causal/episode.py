"""Episodes of the causal network: observed contexts, with targets from interventions on them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from priorcast.causal.levers.evidence import Slopes, read_slopes
from priorcast.causal.levers.pooling import ask
from priorcast.causal.levers.readings import Lever, additive_unit
from priorcast.causal.question import Questions
from priorcast.causal.tables.evidence import Evidence
from priorcast.causal.tables.units import Units
from priorcast.prior import causal_series, causal_tables
from priorcast.prior.causal_tables import CausalTable
from priorcast.prior.covariates import log_uniform
from priorcast.prior.settings import pace_of
from priorcast.training.config import TrainingConfig

QUERIES = 24
STATED = 0.75  # the chance that a user who has no hidden confounder says so
LARGE_TABLE = 0.045  # the chance of one with thousands of rows
ROWS_A_TABLE, ROWS_A_SERIES = 500, 60  # what each counts for, against `tokens_per_batch`
ATOM = 0.1  # the width, in standard deviations, over which an outcome at its floor is spread


class Lesson(NamedTuple):
    """Questions for one head, with their true answers in spreads around their centres."""

    features: Tensor
    pulls: Tensor
    targets: Tensor

    @classmethod
    def of(cls, questions: Questions, truth: np.ndarray) -> "Lesson":
        targets = (truth - questions.centre) / questions.spread
        parts = questions.features, questions.pulls, targets
        return cls(*(torch.tensor(np.nan_to_num(part).clip(-1e4, 1e4)).float() for part in parts))


class Episodes(NamedTuple):
    outcome: Lesson
    observed: Lesson
    effect: Lesson
    average: Lesson
    lever: Lesson
    targets: Tensor  # one for each table and each series, by which the trainer counts episodes


class TableEpisode(NamedTuple):
    """The last QUERIES rows of the table are the queries."""

    table: CausalTable
    units: Units
    do: np.ndarray  # (rows,)
    outcomes: np.ndarray  # (QUERIES,) under `do`
    observed: np.ndarray  # (QUERIES,)
    start: np.ndarray  # (rows,) the two treatments of the effect
    end: np.ndarray
    effects: np.ndarray  # (rows,)


def draw_table(rng: Generator, graph: str) -> TableEpisode:
    large = rng.random() < LARGE_TABLE
    rows = round(log_uniform(rng, 2000, 12_000) if large else log_uniform(rng, 25, 2000))
    count = int(log_uniform(rng, 1, 70) if rng.random() < 0.7 else log_uniform(rng, 1, 8))
    count = min(count * (rng.random() > 0.06), rows // 2, 400_000 // rows)
    binary, context = rng.random() < causal_tables.BINARY_TREATMENT, slice(rows)
    while True:
        table = causal_tables.draw_mechanism(rng, rows + QUERIES, count, graph, binary)
        seen = table.outcome(table.treatment)
        if np.ptp(table.treatment[context]) > 0 and np.ptp(seen[context]) > 0:
            break
    given = table.columns, table.treatment, seen, table.instruments, table.randomised
    stated = not table.confounded and rng.random() < STATED
    units = Units._make((*(part[context] for part in given), not stated))
    if binary:
        do, (start, end) = rng.integers(2, size=len(seen)) * 1.0, (0.0, 1.0)
    else:
        middle, spread = table.treatment.mean(), table.treatment.std()
        do = (
            rng.permutation(table.treatment)
            + spread * rng.normal(size=len(seen)) * rng.random() ** 3
        )
        start, end = np.sort(middle + spread * (rng.normal(0, 1.1, 2) + np.array([-0.01, 0.01])))
    starts, ends = np.full(len(seen), start), np.full(len(seen), end)
    effects = table.expected(ends) - table.expected(starts)
    outcomes = (
        _continuous(rng, one[-QUERIES:], units.outcome) for one in (table.outcome(do), seen)
    )
    return TableEpisode(table, units, do, next(outcomes), next(outcomes), starts, ends, effects)


def _continuous(rng: Generator, values: np.ndarray, context: np.ndarray) -> np.ndarray:
    """Whole numbers and a floor, spread out so that they have a density."""
    widths = 1.0 if (context % 1 == 0).all() else ATOM * context.std() * (values == 0)
    return np.asarray(values + widths * rng.uniform(-0.5, 0.5, len(values)))


def _table_lessons(rng: Generator) -> list[Lesson]:
    table, units, do, outcomes, observed, start, end, effects = draw_table(
        rng, causal_tables.draw_graph(rng)
    )
    evidence, queries, rows = Evidence(units), slice(-QUERIES, None), len(units.outcome)
    contrast = evidence.contrast(table.columns, start, end)
    # Users average over all rows, over the treated, and over a few of their own.
    subsets = [np.arange(rows), np.flatnonzero(units.treatment > units.treatment.mean())]
    subsets.append(
        np.argsort(np.nan_to_num(table.columns[:, :1]).sum(1))[: int(log_uniform(rng, 2, rows))]
    )
    averages = [
        Lesson.of(evidence.effects(contrast.mean(some)), effects[some].mean(keepdims=True))
        for some in subsets
    ]
    own = evidence.contrast(table.columns[queries], start[queries], end[queries])
    return [
        Lesson.of(evidence.outcomes(table.columns[queries], do[queries]), outcomes),
        Lesson.of(evidence.outcomes(table.columns[queries], table.treatment[queries]), observed),
        Lesson.of(evidence.effects(own), effects[queries]),
        _joined(averages),
    ]


def _panel_lesson(rng: Generator, periods: Sequence[float]) -> tuple[Lesson, int]:
    """And its number of series."""
    count = 1 if rng.random() < 0.88 else round(log_uniform(rng, 2, 16))
    steps, policy = round(log_uniform(rng, 12, 1000)), causal_series.draw_policy_name(rng)
    slopes, truths, levers = [], [], []
    for shop in causal_series.draw_shops(rng, count, steps, periods, policy):
        history, read = shop.outcome(shop.lever), slice(None)
        history[:-1][rng.random(steps - 1) < 0.15 * rng.random() * (rng.random() < 0.15)] = np.nan
        if count > 1 and rng.random() < 0.3:
            read = slice(-rng.integers(3, steps), None)
        # A plan moves the lever about as far as it has been, or by a tenth.
        start = np.median(shop.lever) * (shop.kind != "flag")
        end = start * np.exp(rng.normal(0, 0.1 + np.log(shop.lever).std())) if start else 1.0
        plans = np.array([start, end])
        levers.append(lever := Lever.of(np.append(shop.lever, plans)))
        controls = shop.control[read, None][:, : int(rng.random() < 0.8 or policy != "anticipates")]
        slopes.append(read_slopes(history[read], lever.read(shop.lever[read]), controls, periods))
        ratio = np.diff(shop.moved(plans))[0] / np.diff(lever.read(plans))[0]
        held = shop.response.held * ratio / (additive_unit(history[read]) or 1.0)
        truths.append([held, np.arcsinh(shop.response.later), shop.response.decay])
    stated = policy in ("randomised", "seasonal") and rng.random() < STATED
    own, in_logs = (
        Slopes(*map(np.array, zip(*slopes, strict=True))),
        [one.in_logs for one in levers],
    )
    asked = ask(own, np.zeros((1, count), int), np.array(in_logs), not stated)
    pairs = zip(asked.questions, np.array(truths).T, strict=True)
    # A panel's series err together, so a few of them teach as much as all.
    lessons = [Lesson(*(part[:6] for part in Lesson.of(*pair))) for pair in pairs]
    return _joined(lessons), count


def draw_episodes(rng: Generator, freq: str, config: TrainingConfig) -> Episodes:
    tables = [_table_lessons(rng) for _ in range(max(config.tokens_per_batch // ROWS_A_TABLE, 1))]
    panels, series = [], 0
    while series < config.tokens_per_batch / ROWS_A_SERIES:
        lesson, count = _panel_lesson(rng, pace_of(freq)[0].periods)
        panels.append(lesson)
        series += count
    outcome, observed, effect, average = map(_joined, zip(*tables, strict=True))
    counted = torch.zeros(len(tables) + series)
    return Episodes(outcome, observed, effect, average, _joined(panels), counted)


def merged(batches: Sequence[Episodes]) -> list[Episodes]:
    *lessons, counted = zip(*batches, strict=True)
    outcome, observed, effect, average, lever = map(_joined, lessons)
    return [Episodes(outcome, observed, effect, average, lever, torch.cat(counted))]


def _joined(lessons: Sequence[Lesson]) -> Lesson:
    return Lesson(*map(torch.cat, zip(*lessons, strict=True)))
