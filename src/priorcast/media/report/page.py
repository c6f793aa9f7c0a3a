"""What the page says. Every interval on it is an 80% one."""

import math
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from priorcast.data.panel import Columns
from priorcast.errors import quoted
from priorcast.frames.kinds import PANDAS
from priorcast.media.allocation import Allocation
from priorcast.media.mix import MediaMix
from priorcast.media.posterior import Posterior
from priorcast.media.report import charts
from priorcast.results.pages import as_address, check_page_path, templates_of, write_page

LEVELS = (0.1, 0.5, 0.9)
SERIES_SHOWN = 12
TEST_WEEKS = 4
MOSTLY_PRIOR = 0.5


def write_report(mix: MediaMix, allocation: Allocation | None, path: Path) -> None:
    check_page_path(path)
    mix, estimates = replace(mix, kind=PANDAS), mix.estimates
    allocation = mix.optimize(None, estimates.quarter) if allocation is None else allocation
    spend = np.array([brand.history.spend.sum() for brand in estimates.brands])
    shown = np.argsort(-spend, kind="stable")[:SERIES_SHOWN]
    split = replace(allocation, kind=PANDAS).to_frame()
    owners = [series for series, _ in allocation.estimates.rows]
    split = split.assign(series=allocation.estimates.panel.ids[owners].astype(str))
    sales = sum(np.nansum(brand.history.sales) for brand in estimates.brands)
    target = estimates.panel.columns.target
    templates = templates_of("priorcast.media.report")
    templates.filters |= {"amount": _amount, "percent": lambda share: f"{share:z.0%}"}
    page = templates.get_template("report.html").render(
        target="sales" if target == Columns().target else target,
        controls=mix.controls,
        count=len(spend),
        share=np.quantile(sum(map(_all_media, estimates.posteriors)) / sales, LEVELS),
        parts=[_part(replace(mix, estimates=estimates.take(series))) for series in shown],
        allocation=allocation,
        step="days" if estimates.brands[0].weeks.length > 1 else "weeks",
        gain=np.quantile(allocation.gains, LEVELS),
        split=split[np.isin(owners, shown)].to_dict("records"),
        test_weeks=TEST_WEEKS,
    )
    write_page(page, path)


def _all_media(posterior: Posterior) -> np.ndarray:
    """(draws,) in the weeks whose sales are known."""
    return np.asarray(posterior.all_media()[~np.isnan(posterior.history.sales)].sum(0))


def _part(mix: MediaMix) -> dict[str, Any]:
    """Of one series."""
    history, dates = mix.estimates.brands[0].history, mix.estimates.week_dates(0)
    roas, marginal, evidence = mix.roas(LEVELS), mix.marginal_roas(LEVELS), mix.evidence()
    totals, weekly = mix.contributions(LEVELS, total=True), mix.contributions(())
    means = pd.DataFrame(
        weekly["mean"].to_numpy().reshape(-1, len(dates)).T, None, totals["channel"]
    )
    pictures = {
        "returns": charts.plot_returns(roas, marginal, bool(history.is_revenue)),
        "weeks": charts.plot_weeks(dates, history.sales, means),
        "curves": charts.plot_curves(mix.response_curves(LEVELS), "spend"),
        "carryover": charts.plot_curves(mix.carryover(LEVELS), "lag"),
    }
    tables = (table.to_dict("records") for table in (roas, marginal, totals[:-1], evidence))
    return {
        "name": mix.estimates.panel.ids[0],
        "weeks": len(dates),
        "span": (quoted(dates[0]), quoted(dates[-1])),
        "tests": len(history.experiments),
        "rows": list(zip(*tables, strict=True)),
        "mostly_prior": evidence.loc[evidence["prior"] > MOSTLY_PRIOR, "channel"].tolist(),
        "next_tests": mix.next_tests(TEST_WEEKS).to_dict("records"),
        "pictures": {name: as_address(chart) for name, chart in pictures.items()},
    }


def _amount(value: float, digits: int = 3) -> str:
    """To a few digits, as more would claim too much."""
    if value == 0:
        return "0"
    decimals = digits - 1 - math.floor(math.log10(abs(value)))
    return f"{round(value, decimals):,.{max(decimals, 0)}f}"
