"""`media_mix`: a frame of sales and spend in, a `MediaMix` out."""

from collections.abc import Hashable, Sequence
from pathlib import Path
from typing import Any, Literal

import pandas as pd

from priorcast import limits
from priorcast.data.panel import Columns
from priorcast.distributions.shared_draw import series_generator
from priorcast.errors import InputError
from priorcast.frames.kinds import Frame, kind_of
from priorcast.frames.panels import to_panel, with_main_columns
from priorcast.media.brands import brand_of, spend_columns, without_exposures
from priorcast.media.estimates import Estimates
from priorcast.media.features import features_of
from priorcast.media.history import MOST_CHANNELS
from priorcast.media.mix import BASELINE, MediaMix
from priorcast.media.network import ARCHITECTURE
from priorcast.media.outside import Ranges, with_experiments, with_ranges
from priorcast.media.posterior import Posterior
from priorcast.results.forecast import settled_seed
from priorcast.runtime.parallel import in_parallel
from priorcast.weights import Weights

FEWEST_DRAWS, MOST_DRAWS = 10, 20_000
IS_REVENUE = {None: None, "revenue": True, "conversions": False}


def media_mix(
    df: Frame,
    channels: Sequence[Hashable],
    experiments: Frame | None = None,
    *,
    controls: Sequence[Hashable] | None = None,
    roas_ranges: Ranges | None = None,
    outcome: Literal["revenue", "conversions"] | None = None,
    draws: int = 1000,
    seed: int | None = 0,
    freq: Any = None,
    id_col: Hashable = "unique_id",
    time_col: Hashable = "ds",
    target_col: Hashable = "y",
    weights: str | Path | None = None,
) -> MediaMix:
    """The joint posterior of what each channel's spend does to sales.

    Args:
        df: Weekly or daily rows of time, sales and spend, as a pandas, Polars or Arrow frame.
            With an id column, each brand or region gets a posterior of its own.
        channels: The columns of spend, all in one currency.
        experiments: Lift tests: channel, start, end, spend_change, lift and se. The last three
            are totals over the test, and the lift includes what carries over after it. A geo
            test may add the `share` of the market that it changed. PyMC-Marketing's channel, x,
            delta_x, delta_y and sigma are read too.
        controls: The other causes of sales. By default all other columns, except those that move
            in proportion to a channel's spend, such as its impressions.
        roas_ranges: What you know from elsewhere, as a 90% interval by channel or (id, channel).
        outcome: "revenue" if sales are in the spend's currency, or "conversions" for any other
            unit. By default the network weighs both by the size of spend beside sales.
        draws, seed: Of the posterior.
        freq: A pandas frequency. By default it is inferred, and integer times are weeks.
        id_col, time_col, target_col: The names of the three main columns.
        weights: A file made by `priorcast train --backend media`. By default, the shipped one.
    """
    if not isinstance(outcome, str | None) or outcome not in IS_REVENUE:
        raise InputError(f"outcome must be 'revenue' or 'conversions'; got {outcome!r}.")
    draws, seed = limits.whole_number("draws", draws, FEWEST_DRAWS, MOST_DRAWS), settled_seed(seed)
    columns = Columns(id_col, time_col, target_col)
    frame = with_main_columns(df, columns, "The data", [time_col, target_col])
    others = [name for name in frame.columns if name not in columns]
    channels = _checked_channels(channels, others)
    unused = []
    if controls is not None:
        others = [name for name in others if name not in channels]
        named = _checked_names("controls", controls, others)
        unused = [name for name in others if name not in named]
    panel = to_panel(
        frame.drop(columns=unused) if unused else frame, columns, freq, absent="missing"
    )

    spend = spend_columns(panel, channels)
    used = [k for k in range(len(panel.covariates)) if k not in spend]
    used = without_exposures(panel, spend, used) if controls is None else used
    brands = [brand_of(panel, i, spend, used, IS_REVENUE[outcome]) for i in range(len(panel))]
    if experiments is not None:
        brands = with_experiments(brands, panel, experiments)
    if roas_ranges is not None:
        brands = with_ranges(brands, panel, roas_ranges)
    network = Weights(ARCHITECTURE, weights, "cpu").network

    def posterior(series: int) -> Posterior:
        history, rng = brands[series].history, series_generator(seed, str(panel.ids[series]))
        return Posterior.drawn(network, history, features_of(history), draws, rng)

    posteriors = list(in_parallel(posterior, range(len(panel))))
    estimates = Estimates(
        panel, id_col in frame.columns, channels, used, unused, brands, posteriors
    )
    return MediaMix(estimates, network, kind_of(df, columns))


def _checked_channels(channels: Any, available: list[Hashable]) -> list[Hashable]:
    names = _checked_names("channels", channels, available)
    if not 0 < len(names) <= MOST_CHANNELS:
        raise InputError(f"channels must name 1 to {MOST_CHANNELS} columns; got {len(names)}.")
    if BASELINE in names:
        raise InputError(f"A channel cannot be called {BASELINE!r}: results use that name.")
    return names


def _checked_names(label: str, given: Any, available: list[Hashable]) -> list[Hashable]:
    names = list(given) if pd.api.types.is_list_like(given) else [given]
    for place, name in enumerate(names):
        if name not in available:
            raise InputError(f"{label} names {name!r}, which is not among the columns {available}.")
        if name in names[:place]:
            raise InputError(f"{label} names {name!r} twice.")
    return names
