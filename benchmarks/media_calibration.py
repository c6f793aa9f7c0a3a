"""Do the media mix's intervals hold on fresh worlds from its prior, and do tests narrow them?"""

from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.media_markets import market
from benchmarks.tables import markdown
from priorcast.media.features import features_of
from priorcast.media.model import media_mix
from priorcast.media.network import ARCHITECTURE
from priorcast.media.posterior import Posterior
from priorcast.prior.marketing.worlds import CONFOUNDING, World, draw_world
from priorcast.training.media.episode import draw_channels
from priorcast.weights import Weights

LEVELS = (50, 80, 95)
DRAWS, MOST_TESTS = 200, 4
STREAM = 7  # training draws from streams 0 and 1


def run(worlds: int = 3000, markets: int = 30, weights: Path | None = None) -> str:
    network, rows = Weights(ARCHITECTURE, weights, "cpu").network, []
    for number in range(worlds):
        rng = np.random.default_rng([0, STREAM, number])
        world = draw_world(rng, draw_channels(rng))
        posterior = Posterior.drawn(network, world.history, features_of(world.history), DRAWS, rng)
        tested = "tests" if world.history.experiments else "no tests"
        rows += [(f"{world.confounding}, {tested}", *row) for row in _coverage(world, posterior)]
    table = pd.DataFrame(rows, columns=["confounding", "of", "level", "covered"])
    table = 100 * table.pivot_table("covered", "confounding", ["of", "level"], sort=False)
    table.columns = [f"{of} {level}" for of, level in table.columns]
    order = [
        f"{strength}, {tested}" for tested in ("no tests", "tests") for strength in CONFOUNDING
    ]
    return f"{markdown(table.reindex(order), 1)}\n\n{markdown(_narrowing(markets, weights), 2)}"


def _coverage(world: World, posterior: Posterior) -> list[tuple[str, int, float]]:
    """Each world counts once. Weekly contributions are those of weeks with spend."""
    spend, channels = world.history.spend, range(len(world.roas))
    weekly = [
        (posterior.channel(c).contributions() < world.contributions[:, c, None]).mean(1)[
            spend[:, c] > 0
        ]
        for c in channels
    ]
    ranks = {
        "ROAS": [(posterior.roas < world.roas).mean(0)],
        "weekly": weekly,
        "all media": [(posterior.roas @ spend.sum(0) < world.contributions.sum()).mean()],
    }
    # A rank that falls on an interval's end counts half.
    return [
        (name, level, np.mean([_inside(np.asarray(own), level).mean() for own in found]))
        for name, found in ranks.items()
        for level in LEVELS
    ]


def _inside(ranks: np.ndarray, level: int) -> np.ndarray:
    return (0.5 + DRAWS * (level / 200 - np.abs(ranks - 0.5))).clip(0, 1)


def _narrowing(markets: int, weights: Path | None) -> pd.DataFrame:
    """The 80% interval of log ROAS on the second simulator, as tests are added to each channel."""
    widths = []
    for seed in range(markets):
        one = market(seed)
        tests = one.tests(MOST_TESTS, np.random.default_rng(seed))
        given = (tests.groupby("channel").head(count) for count in range(MOST_TESTS + 1))
        mixes = (media_mix(one.frame, one.channels, some, weights=weights) for some in given)
        widths.append(
            [np.ptp(np.log(mix.roas([0.1, 0.9])[["0.1", "0.9"]].to_numpy()), 1) for mix in mixes]
        )
    by_count = np.hstack(widths)
    narrower = np.append(np.nan, (np.diff(by_count, axis=0) < 0).mean(1))
    table = pd.DataFrame({"mean width": by_count.mean(1), "share narrower than before": narrower})
    return table.rename_axis("tests a channel")
