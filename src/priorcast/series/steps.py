"""Running the series network on timelines, in batches."""

import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import torch

from priorcast.distributions.samplers import Steps
from priorcast.features.context import Timeline
from priorcast.features.covariate_columns import Design
from priorcast.features.restoring import restore
from priorcast.runtime.parallel import cores, in_parallel
from priorcast.series import layout
from priorcast.series.effects import effects_of
from priorcast.series.features import build_features, shown_steps

TOKENS_A_BATCH, DEEP_TOKENS_A_BATCH = 1500, 600  # keeps a batch's activations in the cache


def fill_steps(
    network: Any,
    steps: Steps,
    timelines: list[Timeline],
    designs: dict[int, Design],
    advance: Callable[[int], Any] | None = None,
) -> None:
    h, has_deep_tower = timelines[0].h, bool(network.size.deep_layers)
    lengths, delays = np.array([(len(one.context.history), one.delay) for one in timelines]).T
    deep = (lengths > layout.RECENT_STEPS) & has_deep_tower
    deep[list(designs)] = has_deep_tower

    def forecast_batch(series: np.ndarray) -> int:
        # Patches stay aligned with the last observed value, as in training.
        skipped = delays[series] % layout.HORIZON_PATCH
        patches = math.ceil((skipped.max() + h) / layout.HORIZON_PATCH)
        leads = np.arange(1, patches * layout.HORIZON_PATCH + 1)
        leads = (delays[series] - skipped)[:, None] + leads
        effects = [effects_of(designs[i]) if i in designs else None for i in series]
        own = [timelines[i] for i in series]
        features = build_features(own, effects, leads, bool(deep[series[0]]))
        with torch.inference_mode():
            offsets, loadings, forgetting, hurdle = network(features.inputs)
            knots, zero = features.marginals(offsets, hurdle)
        kept = np.arange(len(series))[:, None], skipped[:, None] + np.arange(h)
        answer = knots, loadings.cpu().numpy(), np.exp(-forgetting.cpu().numpy()), zero
        tied = steps._replace(loadings=steps.loadings[..., :-1])
        for whole, part in zip(tied, answer, strict=True):
            whole[series] = part[kept]
        for i, counted in zip(series, features.inputs.counted, strict=True):
            restore(steps.knots[i], steps.loadings[i], steps.zero[i], timelines[i], counted)
        return len(series)

    for count in in_parallel(forecast_batch, _batches(lengths, deep, h)):
        if advance is not None:
            advance(count)


def _batches(lengths: np.ndarray, deep: np.ndarray, h: int) -> Iterator[np.ndarray]:
    """Series of one tower and like length together, so that little of a batch is padding."""
    order = np.argsort(lengths, kind="stable")
    for tower in np.unique(deep)[::-1]:
        series = order[deep[order] == tower]
        shown = np.minimum(lengths[series], shown_steps(tower) + layout.DISTANT_BINS)
        tokens = np.cumsum(shown / layout.CONTEXT_PATCH + h / layout.HORIZON_PATCH + 1)
        most = DEEP_TOKENS_A_BATCH if tower else TOKENS_A_BATCH
        size = np.clip(tokens[-1] / cores() + 1, most / 10, most)
        yield from np.split(series, np.flatnonzero(np.diff(tokens // size)) + 1)
