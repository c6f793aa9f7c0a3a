"""From a panel to each brand's weekly `History`. The checks of spend and controls are here."""

import warnings
from collections.abc import Hashable, Sequence
from typing import NamedTuple

import numpy as np

from priorcast.data.panel import Panel
from priorcast.errors import InputError, UnusedCovariatesWarning, quoted
from priorcast.media.history import FEWEST_WEEKS, MOST_WEEKS, History
from priorcast.media.signs import standard
from priorcast.media.weeks import Weeks, filled

MOST_LEVELS = 60  # of a control that is text
# A control is a channel's impressions or clicks if it follows the spend this closely, and is
# nearly in proportion to it.
EXPOSURE_CORRELATION, EXPOSURE_PROPORTION = 0.95, 0.75
FLAG_VALUES = 3  # on, off and blank


class Brand(NamedTuple):
    """One series. Its history holds the channels that it used, the largest first."""

    history: History
    channels: list[Hashable]
    weeks: Weeks


def spend_columns(panel: Panel, channels: Sequence[Hashable]) -> list[int]:
    """Each channel's place among the covariates."""
    places = {covariate.name: k for k, covariate in enumerate(panel.covariates)}
    for name in channels:
        if categories := panel.covariates[places[name]].categories:
            raise InputError(f"Channel {name!r} must hold numbers; it has {categories[0]!r}.")
        if not (np.nan_to_num(panel.past[:, places[name]]) != 0).any():
            raise InputError(f"Channel {name!r} never spent anything, so nothing shows its return.")
    return [places[name] for name in channels]


def without_exposures(panel: Panel, columns: list[int], controls: list[int]) -> list[int]:
    """A control that measures a channel again would take that channel's credit.

    A flag always stays: it marks an event, however closely spend follows it.
    """
    numeric = [k for k in controls if panel.covariates[k].categories is None]
    numeric = [k for k in numeric if len(np.unique(panel.past[:, k])) > FLAG_VALUES]
    if not numeric:
        return controls
    values = np.nan_to_num(panel.past[:, columns + numeric])
    # Within each series, or the brands' sizes alone would make any two columns move together.
    sums = np.add.reduceat(np.abs(values), panel.offsets[:-1])
    means = (sums / panel.lengths[:, None]).repeat(panel.lengths, 0)
    values = np.divide(values, means, out=np.ones_like(values), where=means > 0)
    scaled, spreads, count = standard(values), values.std(0) + 1e-12, len(columns)
    correlations = scaled[:, count:].T @ scaled[:, :count] / len(values)
    ratios = spreads[count:, None] / spreads[:count]
    alike = np.where(np.minimum(ratios, 1 / ratios) > EXPOSURE_PROPORTION, correlations, 0)
    twins = {
        k: columns[row.argmax()]
        for k, row in zip(numeric, alike, strict=True)
        if row.max() > EXPOSURE_CORRELATION
    }
    if twins:
        names = [covariate.name for covariate in panel.covariates]
        pairs = ", ".join(f"{names[k]!r} ({names[c]!r})" for k, c in twins.items())
        warnings.warn(
            f"Not used as controls, as they move in proportion to a channel's spend: {pairs}. "
            "To keep one, name the controls.",
            UnusedCovariatesWarning,
            stacklevel=3,
        )
    return [k for k in controls if k not in twins]


def brand_of(
    panel: Panel, series: int, columns: list[int], controls: list[int], is_revenue: bool | None
) -> Brand:
    weeks, name = Weeks.of(panel, series), f"Series {quoted(panel.ids[series])}"
    sales = weeks.sums(panel.history(series)[:, None])[:, 0] if weeks.total else np.empty(0)
    if (count := int((~np.isnan(sales)).sum())) < FEWEST_WEEKS:
        raise InputError(
            f"{name} is too short: its history has {count} weeks of sales, and a media mix needs "
            f"{FEWEST_WEEKS}."
        )
    if len(sales) > MOST_WEEKS:
        raise InputError(
            f"{name} has {len(sales):,} weeks, past the limit of {MOST_WEEKS}. Keep the last ones."
        )
    if not np.nanmean(sales) > 0 or np.nanmin(sales) == np.nanmax(sales):
        raise InputError(f"{name}: {panel.columns.target!r} must vary, with a mean above zero.")
    spend = filled(weeks.sums(_spend(panel, series, columns)))
    if not spend.any():
        raise InputError(f"{name} never spent on any channel.")
    # One order whatever the caller's, so that a seed gives each channel the same draws.
    names = [panel.covariates[k].name for k in columns]
    shares = (spend.sum(0) / spend.sum()).round(9)
    order = sorted(np.flatnonzero(spend.any(0)), key=lambda c: (-shares[c], str(names[c])))
    measures = filled(weeks.means(_controls(panel, series, controls)))
    ranges = np.full((len(order), 2), np.nan)
    history = History(sales, spend[:, order], measures, (), ranges, is_revenue)
    return Brand(history, [names[c] for c in order], weeks)


def _spend(panel: Panel, series: int, columns: list[int]) -> np.ndarray:
    """Blanks before a channel starts are zero. It stays unknown only where sales are too."""
    spend, sold = panel.past[panel.rows(series), columns], ~np.isnan(panel.history(series))
    spend[~np.logical_or.accumulate(np.nan_to_num(spend) != 0)] = 0
    faults = (
        (spend < 0, "negative spend", "Set a refund off against the spend that it refunds."),
        (np.isnan(spend) & sold[:, None], "no value", "Write 0 if nothing was spent."),
    )
    for wrong, fault, advice in faults:
        if wrong.any():
            row, c = np.argwhere(wrong)[0]
            time = quoted(panel.times(series, np.array([row + 1 - len(spend)]))[0])
            raise InputError(
                f"Series {quoted(panel.ids[series])}: channel "
                f"{panel.covariates[columns[c]].name!r} has {fault} at {time}. {advice}"
            )
    return spend


def _controls(panel: Panel, series: int, controls: list[int]) -> np.ndarray:
    """Numbers as they are, and a flag for each level of a text. A blank is no event."""
    found = [np.empty((panel.lengths[series], 0))]
    for k in controls:
        values = panel.past[panel.rows(series), k, None]
        seen = values[~np.isnan(values)]
        if panel.covariates[k].categories is None:
            only_marks = len(seen) and seen.min() == seen.max() and len(seen) < len(values) / 2
            found.append(np.nan_to_num(values) if only_marks else values)
        elif len(levels := np.unique(seen)) <= MOST_LEVELS:
            found.append((values == levels) * 1.0)
        else:
            raise InputError(
                f"Control {panel.covariates[k].name!r} has {len(levels)} different texts, past the "
                f"limit of {MOST_LEVELS}. Drop it, or name the controls."
            )
    return np.concatenate(found, 1)
