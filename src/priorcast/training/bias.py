"""How far the means of held-out forecasts lie above the truth."""

import numpy as np
import torch
from torch import Tensor


def usual_level(history: np.ndarray) -> float:
    """NaN unless the series is an amount, for which a share of the level means something."""
    seen = history[~np.isnan(history)]
    return float(seen.mean()) if seen.min() >= 0 and seen.max() > 0 else np.nan


def bias(means: np.ndarray, truths: np.ndarray, levels: np.ndarray) -> Tensor:
    """The mean error of (series, steps) means, as a share of each series' level."""
    errors = (means - truths) / levels[:, None]
    # Rare series leap far beyond all they have been, and one would outweigh all the others.
    return torch.tensor(
        np.nan_to_num(errors.clip(-30, 30)).sum() / max(np.isfinite(errors).sum(), 1)
    )
