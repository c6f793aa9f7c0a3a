"""PyMC-Marketing on the second simulator: `python -m benchmarks.media_peer FOLDER`.

It needs `pip install pymc-marketing nutpie` and nothing of priorcast, so it can have its own
environment. Each fit's draws and processor time are kept in FOLDER.
"""

import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.media_markets import CONTROLS, QUARTER, Market, cases

LONGEST_LAG = 13
CHAINS, DRAWS = 2, 500
TUNED, DEFAULT = SETTINGS = "pymc-marketing", "pymc-marketing-default-priors"


def answer_path(folder: Path, setting: str, number: int, tested: bool) -> Path:
    return folder / f"{setting}-{number}-{'tests' if tested else 'none'}.npz"


def fit(market: Market, tests: pd.DataFrame | None, setting: str) -> dict[str, np.ndarray]:
    """With a trend and a yearly season. Tuned, each ceiling's prior follows its share of spend."""
    import pymc.dims
    from pymc_extras.prior import Prior
    from pymc_marketing.mmm import GeometricAdstock, LogisticSaturation
    from pymc_marketing.mmm.multidimensional import MMM
    from xarray import DataArray

    started = time.process_time()
    frame = market.frame.assign(trend=np.arange(len(market.frame)))
    controls, spend = [*CONTROLS, "trend"], frame[market.channels]
    frame[controls] = (frame[controls] - frame[controls].mean()) / frame[controls].std().clip(1e-9)
    channels = sorted(market.channels)
    shares = DataArray((spend.sum() / spend.sum().sum())[channels].to_numpy(), dims="channel")
    beta = Prior("HalfNormal", sigma=shares, dims="channel")
    model = MMM(
        date_column="ds",
        channel_columns=channels,
        control_columns=controls,
        adstock=GeometricAdstock(l_max=LONGEST_LAG),
        saturation=LogisticSaturation(priors={"beta": beta} if setting == TUNED else None),
        yearly_seasonality=6,
    )
    inputs, sales = frame.drop(columns="y"), frame["y"]
    model.build_model(inputs, sales)
    if tests is not None:
        model.add_lift_test_measurements(weekly_tests(market, tests), dist=pymc.dims.Normal)
    options = {"chains": CHAINS, "draws": DRAWS, "tune": DRAWS, "cores": 1, "target_accept": 0.9}
    fitted = model.fit(inputs, sales, False, 0, nuts_sampler="nutpie", **options)
    seconds = time.process_time() - started

    draws = fitted.posterior.sel(channel=market.channels).stack(sample=("chain", "draw"))
    draws = draws.transpose("sample", ...)
    totals = draws["channel_contribution"].sum("date").to_numpy() * sales.max()
    return {
        "roas": totals / spend.sum().to_numpy(),
        "decay": draws["adstock_alpha"].to_numpy(),
        "steepness": draws["saturation_lam"].to_numpy() / spend.max().to_numpy(),
        "ceiling": draws["saturation_beta"].to_numpy() * sales.max(),
        "divergences": fitted.sample_stats["diverging"].sum().to_numpy(),
        "seconds": np.array(seconds),
        "sampling_seconds": np.array(fitted.posterior.attrs.get("sampling_time", np.nan)),
    }


def weekly_tests(market: Market, tests: pd.DataFrame) -> pd.DataFrame:
    """In its layout, which is by the week. It refuses a lift of the wrong sign, so that is zero."""
    spend, weeks = market.frame.set_index("ds"), (tests["end"] - tests["start"]).dt.days // 7 + 1
    level = pd.Series([spend.loc[t.start : t.end, t.channel].mean() for t in tests.itertuples()])
    lift = tests["lift"].where(tests["lift"] * tests["spend_change"] > 0, 0.0)
    change = (tests["spend_change"] / weeks).clip(-level)
    columns = {"x": level, "delta_x": change, "delta_y": lift / weeks, "sigma": tests["se"] / weeks}
    return pd.DataFrame({"channel": tests["channel"], **columns})


def responses(answer: dict[str, np.ndarray], spend: np.ndarray) -> np.ndarray:
    """Its posterior mean of each channel's weekly contribution to `spend` (weeks, C)."""
    weights = answer["decay"][::5, :, None] ** np.arange(LONGEST_LAG)
    padded = np.pad(spend, ((LONGEST_LAG - 1, 0), (0, 0)))
    lagged = np.lib.stride_tricks.sliding_window_view(padded, LONGEST_LAG, 0)[..., ::-1]
    stock = np.einsum("tcl,dcl->tdc", lagged, weights / weights.sum(-1, keepdims=True))
    return (answer["ceiling"][::5] * np.tanh(answer["steepness"][::5] * stock / 2)).mean(1)


def quarter_values(answer: dict[str, np.ndarray], market: Market, weekly: np.ndarray) -> np.ndarray:
    """What it expects of each channel (C,) from `weekly` spend, as `Market.value` counts it."""
    start = market.history.stop
    spend = market.spend[start - LONGEST_LAG : start + QUARTER + LONGEST_LAG].copy()
    spend[LONGEST_LAG : LONGEST_LAG + QUARTER] = weekly
    return responses(answer, spend)[LONGEST_LAG:].sum(0)


def main(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for setting, tested in ((TUNED, False), (TUNED, True), (DEFAULT, False)):
        for number, (market, tests) in enumerate(cases()):
            if not (path := answer_path(folder, setting, number, tested)).exists():
                np.savez(path, **(answer := fit(market, tests if tested else None, setting)))
                print(path.name, f"{answer['seconds']:.0f} s", flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
