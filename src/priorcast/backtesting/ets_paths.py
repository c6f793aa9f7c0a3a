"""Sample paths of a fitted StatsForecast ETS model.

Its own `simulate`, as of 2.1.1, loses an undamped trend and gives zeros for seasons above 24.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np


def ets_paths(fit: Mapping[str, Any], h: int, draws: int, rng: np.random.Generator) -> np.ndarray:
    """Paths (draws, h) by the state space recursions, with normal errors. `fit` is a `model_`."""
    error, trend, season, damped = list(str(fit["components"]))
    alpha, beta, gamma, phi = fit["par"][:4]
    beta, gamma = (0.0 if trend == "N" else beta), (0.0 if season == "N" else gamma)
    phi, period = (phi if damped == "D" else 1.0), int(fit["m"])
    state = np.repeat(fit["states"][-1][:, None], draws, axis=1)
    level, slope = state[0], state[1] if trend != "N" else 0.0
    first = 1 + (trend != "N")
    # They are stored latest first, so the last is that of the next step.
    phases = state[first : first + period][::-1] if season != "N" else np.zeros((period, draws))
    paths = rng.normal(0, np.sqrt(fit["sigma2"]), (h, draws))
    for step, shock in enumerate(paths):
        slope = slope**phi if trend == "M" else slope * phi
        base, phase = level * slope if trend == "M" else level + slope, phases[step % period]
        expected = base * phase if season == "M" else base + phase
        miss = shock * expected if error == "M" else shock.copy()
        adjusted = miss / phase if season == "M" else miss
        slope = slope + beta * (adjusted / level if trend == "M" else adjusted)
        level = base + alpha * adjusted
        phases[step % period] = phase + gamma * (miss / base if season == "M" else miss)
        paths[step] = expected + miss
    return paths.T
