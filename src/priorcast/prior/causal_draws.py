"""Draws from the structural causal models, as frames. One seed is one world, whatever is done."""

from collections.abc import Callable, Collection
from typing import Any

import numpy as np
import pandas as pd

from priorcast import limits
from priorcast.errors import InputError
from priorcast.prior.causal_series import POLICIES, draw_policy_name, draw_shops
from priorcast.prior.causal_tables import GRAPHS, draw_graph, draw_mechanism
from priorcast.prior.draws import laid_out
from priorcast.prior.settings import pace_of

MOST_CELLS = 10_000_000
FEWEST_ROWS = 12


def draw_causal_table(
    rows: int = 500,
    columns: int = 5,
    graph: str | None = None,
    treatment: str = "binary",
    seed: int = 0,
    do: float | np.ndarray | None = None,
) -> pd.DataFrame:
    """A table of units: features "x1", ..., the treatment "t" and the outcome "y".

    "mean" is the mean outcome at that treatment among units with the same features, "hidden" the
    hidden confounder or 0, and "mediator" what the treatment may act through. Instruments "z1",
    ... and "randomised" are there if the graph has them.

    Args:
        graph: What the mechanism is sure to have; one of `GRAPHS`. By default it is drawn.
        treatment: "binary" or "continuous".
        do: Sets the treatment, to one value or one a row, and leaves all noise as it was.
    """
    rows = limits.whole_number("rows", rows, least=FEWEST_ROWS, most=MOST_CELLS)
    columns = limits.whole_number("columns", columns, least=0, most=MOST_CELLS // rows)
    rng = np.random.default_rng(limits.whole_number("seed", seed, least=0))
    binary = _one_of("treatment", treatment, ("binary", "continuous")) == "binary"
    graph = _one_of("graph", draw_graph(rng) if graph is None else graph, GRAPHS)
    table = draw_mechanism(rng, rows, columns, graph, binary)
    set_to = table.treatment if do is None else _values(do, rows)
    parts = {f"x{k}": column for k, column in enumerate(table.columns.T, 1)}
    parts |= {f"z{k}": column for k, column in enumerate(table.instruments.T, 1)}
    parts |= {"randomised": table.randomised} if graph == "randomised" else {}
    parts |= {"hidden": table.hidden * table.confounded, "t": set_to}
    parts |= {"mediator": table.mediator(set_to), "y": table.outcome(set_to)}
    return pd.DataFrame(parts | {"mean": table.expected(set_to)})


def draw_causal_series(
    n: int = 6,
    length: int = 120,
    freq: str = "W",
    policy: str | None = None,
    seed: int = 0,
    do: Callable[[np.ndarray], Any] | None = None,
) -> pd.DataFrame:
    """`n` related series, as a long frame of `unique_id`, `ds`, `y`, `lever` and `control`.

    Args:
        policy: How the lever is set; one of `POLICIES`. By default it is drawn.
        do: Takes a series' lever as the policy set it, and returns the values to use in its place.
    """
    n = limits.whole_number("n", n)
    length = limits.whole_number("length", length, least=2, most=MOST_CELLS // n)
    rng, times = (
        np.random.default_rng(limits.whole_number("seed", seed, least=0)),
        laid_out(length, freq),
    )
    policy = _one_of("policy", draw_policy_name(rng) if policy is None else policy, POLICIES)
    frames = []
    for number, shop in enumerate(draw_shops(rng, n, length, pace_of(freq)[0].periods, policy)):
        lever = shop.lever if do is None else _values(do(shop.lever.copy()), length)
        if shop.kind != "flag" and lever.min() <= 0:
            raise InputError(f"This seed's lever is a {shop.kind}, which do must keep above 0.")
        columns = {"y": shop.outcome(lever), "lever": lever, "control": shop.control}
        frames.append(pd.DataFrame({"unique_id": number, "ds": times, **columns}))
    return pd.concat(frames, ignore_index=True)


def _one_of(name: str, value: Any, choices: Collection[str]) -> str:
    if not isinstance(value, str) or value not in choices:
        raise InputError(f"{name} must be one of {', '.join(choices)}; got {value!r}.")
    return value


def _values(given: Any, count: int) -> np.ndarray:
    try:
        values = np.broadcast_to(np.asarray(given, float), count)
    except (TypeError, ValueError):
        values = np.full(count, np.nan)
    if not np.isfinite(values).all():
        raise InputError(f"do must give one finite number, or {count:,} of them.")
    return values
