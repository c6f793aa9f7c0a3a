"""A price cut in the second simulator's shops: `intervene`, beside two plain forecasts."""

import warnings

import numpy as np
import pandas as pd

from benchmarks.causal_shop_simulator import CUT, Shop, draw_shop
from benchmarks.tables import markdown
from priorcast.api import forecast
from priorcast.causal.levers.intervene import intervene
from priorcast.distributions.scores import quantile_crps

SHOPS, DRAWS = 200, 500
DECILES = np.arange(1, 10) / 10


def run(shops: int = SHOPS) -> str:
    table = scores(shops)
    overall = table.drop(columns="manager").groupby("method", sort=False).mean()
    cover = table.pivot_table("80% covers", "manager", "method", sort=False)
    return f"{markdown(overall)}\n\n80% covers:\n\n{markdown(cover, 2)}"


def scores(shops: int) -> pd.DataFrame:
    rows = []
    for shop in map(draw_shop, range(shops)):
        for method, totals in _total_effects(shop).items():
            deciles = np.quantile(totals, DECILES)
            size = shop.history["y"].mean() * len(shop.plan)
            rows.append(
                {
                    "manager": shop.manager,
                    "method": method,
                    "80% covers": deciles[0] <= shop.effect <= deciles[-1],
                    "right sign": np.median(totals) > 0,
                    "CRPS over usual sales": float(
                        quantile_crps(np.array(shop.effect), deciles, DECILES)
                    )
                    / size,
                    "width over usual sales": np.ptp(deciles) / size,
                }
            )
    return pd.DataFrame(rows)


def _total_effects(shop: Shop) -> dict[str, np.ndarray]:
    history, plan, h = shop.history, shop.plan, len(shop.plan)
    do = plan.assign(price=(1 - CUT) * plan["price"])
    cut, usual = (forecast(history, h, one).paths(DRAWS, seed=0) for one in (do, plan))
    paths = {"two forecasts": cut - usual}
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        for name, signs in {"intervene": None, "with signs": {"price": -1}}.items():
            paths[name] = intervene(history, h, plan, do, signs=signs, draws=DRAWS).paths()
    return {name: drawn[0].sum(1) for name, drawn in paths.items()}
