"""A Gaussian process has no atom at zero, so demand gets its marginals from exact statistics."""

import numpy as np
import torch

from priorcast.distributions.hurdle import Hurdle
from priorcast.distributions.marginals import KNOT_LEVELS
from priorcast.features.counts import expected_sales, fit_counts
from priorcast.features.covariate_columns import LEAST_SIGNAL, Design, tamed


def count_marginals(design: Design) -> tuple[np.ndarray, np.ndarray]:
    """The knots (h, knots) of the sizes, and the chances of zero (h,)."""
    timeline, parts, columns, _ = design
    effect, seen = np.zeros(0), np.flatnonzero(~np.isnan(parts.remainder))
    if linked := [column.values for column in columns if column.signal >= LEAST_SIGNAL]:
        inputs = tamed(np.column_stack(linked))
        slopes = np.linalg.lstsq(inputs[seen], parts.remainder[seen], rcond=1e-3)[0]
        effect = np.resize(inputs @ slopes, len(parts.clock))
    counts = fit_counts(timeline.context.history, parts.clock, parts.seasons.periods[:2], effect)
    means = expected_sales(counts, timeline, timeline.delay + np.arange(1, timeline.h + 1))
    parameters = counts.grain / counts.size, np.log(means), counts.log_excess, counts.log_shape, 0.0
    hurdle = Hurdle.of(*map(torch.tensor, np.broadcast_arrays(*parameters)))
    return counts.size * hurdle.sizes(torch.tensor(KNOT_LEVELS)).numpy(), hurdle.zero.numpy()
