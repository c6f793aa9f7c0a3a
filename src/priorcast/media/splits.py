"""The best split of a budget over curves that may be S-shaped. Arrays only; N spends."""

import numpy as np
from scipy import sparse
from scipy.interpolate import PchipInterpolator
from scipy.optimize import Bounds, LinearConstraint, milp

from priorcast.errors import InputError

PLACES = np.linspace(0, 1, 11)  # between a spend's bounds, where its curve is worked out
PIECES = 50


def bounds_near(
    today: np.ndarray, highest: np.ndarray, given: np.ndarray, max_change: float | None
) -> np.ndarray:
    """(N, 2): the `given` bounds and, where those are NaN, bounds around today's split.

    `highest` is each spend if every week were the highest seen. It is passed only as far as the
    budget, which `today` adds up to, demands.
    """
    budget, free = today.sum(), np.isnan(given[:, 0])
    centres = np.where(free, today, today.clip(*np.nan_to_num(given, posinf=np.inf).T))
    if centres[free].any():
        centres[free] *= max(budget - centres[~free].sum(), 0) / centres[free].sum()
    near = np.tile([0.0, budget], (len(today), 1))
    if max_change is not None:
        upper = np.minimum(centres * (1 + max_change), np.maximum(highest, centres))
        near = np.column_stack([centres * max(1 - max_change, 0), upper])
    bounds = np.where(free[:, None], near, given)
    least, most = bounds.sum(0)
    if not least * (1 - 1e-9) <= budget <= most * (1 + 1e-9):
        raise InputError(
            f"The budget is {budget:,.8g}, but the bounds allow {least:,.8g} to {most:,.8g}."
        )
    return np.asarray(bounds.clip(max=budget))


def best_split(budget: float, bounds: np.ndarray, values: np.ndarray) -> np.ndarray:
    """`values` (N, PLACES) are the expected sales. Each curve is filled piece by piece."""
    count, widths = len(bounds), (bounds[:, 1] - bounds[:, 0]) / PIECES
    steps = np.diff(PchipInterpolator(PLACES, values, 1)(np.linspace(0, 1, PIECES + 1)))
    steps /= np.abs(steps).max() + 1e-300
    # A switch between each two pieces keeps their order. It must be whole only where the later
    # piece is the better one.
    earlier, later = (
        sparse.kron(sparse.eye(count), sparse.eye(PIECES - 1, PIECES, k)) for k in (0, 1)
    )
    switches = sparse.eye(count * (PIECES - 1))
    order = sparse.bmat([[earlier, -switches], [-later, switches]])
    unused, scale = np.zeros(switches.shape[0]), widths.max() + 1e-300
    spare = np.clip(budget - bounds[:, 0].sum(), 0, widths.sum() * PIECES) / scale
    solved = milp(
        np.append(-steps, unused),
        integrality=np.append(np.zeros(steps.size), np.diff(steps) > 1e-4 * np.abs(steps[:, 1:])),
        bounds=Bounds(0, 1),
        constraints=[
            LinearConstraint(order, 0),
            LinearConstraint(np.append(widths.repeat(PIECES) / scale, unused), spare, spare),
        ],
    )
    taken = solved.x[: steps.size].reshape(steps.shape).sum(1)
    return np.asarray((bounds[:, 0] + widths * taken).clip(*bounds.T))
