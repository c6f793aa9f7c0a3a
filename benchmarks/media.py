"""The media mix on the second simulator, beside the answers kept by `benchmarks.media_peer`."""

import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from benchmarks import media_peer
from benchmarks.media_markets import MARKETS, QUARTER, Market, cases
from benchmarks.tables import markdown
from priorcast.distributions.scores import ensemble_crps
from priorcast.media.features import features_of
from priorcast.media.mix import MediaMix
from priorcast.media.model import media_mix
from priorcast.media.posterior import answer_to, even_scores, log_efficiencies
from priorcast.media.splits import PLACES, best_split

OURS, PRIOR, TODAY = "priorcast", "its prior alone", "today's split"
RESAMPLES = 2000


def run(cache: Path | None = None, markets: int = MARKETS, weights: Path | None = None) -> str:
    rows = [
        {"market": number, "tests": "no" if given is None else "yes", "model": model, **scores}
        for number, (market, tests) in enumerate(cases(markets))
        for given in (None, tests)
        for model, scores in _contest(market, given, number, cache, weights).items()
    ]
    table, parts = pd.DataFrame(rows), []
    for tested, own in table.groupby("tests"):
        means = own.drop(columns=["market", "tests"]).groupby("model", sort=False).mean()
        parts += [f"Tests: {tested}", markdown(means, 4)]
        parts += [_ratio(own, peer) for peer in media_peer.SETTINGS if peer in means.index]
    return "\n\n".join(parts)


def _contest(
    market: Market, tests: pd.DataFrame | None, number: int, cache: Path | None, weights: Any
) -> dict[str, dict[str, float]]:
    estimate = partial(media_mix, market.frame, market.channels, tests, weights=weights)
    mix = estimate()
    started = time.process_time()
    estimate().roas_draws()
    seconds = time.process_time() - started
    # Every model gets the same budget, and the bounds that are ours by default.
    split = mix.optimize(None, QUARTER).to_frame().set_index("channel") / QUARTER
    budget, bounds = split["today"].sum(), split[["lower", "upper"]].to_numpy()
    best = market.value(_truly_best(market, split["today"].to_numpy(), bounds))

    def regret(weekly: Any) -> dict[str, float]:
        return {"regret, % of budget": 100 * (best - market.value(weekly)) / budget / QUARTER}

    found = {
        OURS: _scores(mix.roas_draws(), market) | regret(split["spend"]) | {"seconds": seconds}
    }
    found |= {PRIOR: _scores(_prior_draws(mix), market), TODAY: regret(split["today"])}
    for peer in media_peer.SETTINGS if cache else ():
        if (path := media_peer.answer_path(cache, peer, number, tests is not None)).exists():
            answer = dict(np.load(path))
            chosen = _split(partial(media_peer.quarter_values, answer, market), budget, bounds)
            found[peer] = _scores(answer["roas"], market) | regret(chosen)
            found[peer]["seconds"] = float(answer["seconds"])
    return found


def _scores(draws: np.ndarray, market: Market) -> dict[str, float]:
    low, high = np.quantile(draws, [0.1, 0.9], 0)
    crps = ensemble_crps(np.log(market.roas), np.log(draws).T)
    covered = (low <= market.roas) & (market.roas <= high)
    bias = np.median(np.log(draws / market.roas), 0)
    return {"CRPS of log ROAS": crps.mean(), "80% covers": covered.mean(), "bias": bias.mean()}


def _prior_draws(mix: MediaMix) -> np.ndarray:
    history = mix.estimates.brands[0].history
    marginals = answer_to(mix.network, features_of(history).blind()).marginals
    draws = np.exp(log_efficiencies(marginals, even_scores(1000))) / history.spend_ratio
    return draws[:, mix.estimates.places(0)]


def _split(values: Callable[[np.ndarray], Any], budget: float, bounds: np.ndarray) -> np.ndarray:
    amounts = bounds[:, 0] + PLACES[:, None] * (bounds[:, 1] - bounds[:, 0])
    return best_split(budget, bounds, np.transpose([values(weekly) for weekly in amounts]))


def _truly_best(market: Market, today: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    """Channels interact a little, so each one's curve is taken again around the last split."""

    def each_alone(around: np.ndarray, weekly: np.ndarray) -> list[float]:
        return [market.value(np.where(own, weekly, around)) for own in np.eye(len(today))]

    first = _split(partial(each_alone, today), today.sum(), bounds)
    return max(first, _split(partial(each_alone, first), today.sum(), bounds), key=market.value)


def _ratio(table: pd.DataFrame, peer: str) -> str:
    """Ours over the peer's, with a 90% interval from resampling the markets."""
    said = []
    for score in ("CRPS of log ROAS", "regret, % of budget"):
        pairs = table.pivot(index="market", columns="model", values=score)[[OURS, peer]].dropna()
        picks = np.random.default_rng(0).integers(len(pairs), size=(RESAMPLES, len(pairs)))
        low, high = np.quantile(np.divide(*pairs.to_numpy()[picks].mean(1).T), [0.05, 0.95])
        said.append(f"{score} {np.divide(*pairs.mean()):.2f} ({low:.2f} to {high:.2f})")
    return f"Over {peer}, on {len(pairs)} markets: {'; '.join(said)}."
