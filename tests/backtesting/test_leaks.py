"""Wreck everything that an origin must not see, and its forecasts must not move."""

import numpy as np
import pandas as pd
import pytest

from priorcast import backtest, forecast
from priorcast.cli.main import main

pytestmark = pytest.mark.filterwarnings("ignore::priorcast.UnusedCovariatesWarning")

BACKENDS = ["series", "tabular", "auto"]
STEPS, H = 84, 5
KNOWN = ["price", "event"]
DAYS = pd.date_range("2024-01-01", periods=STEPS)


def shop(rng):
    """Counts that follow every covariate: known, issued as forecasts, and past-only."""
    frames = []
    for name in "ab":
        price, weather, visits = rng.normal(size=(3, STEPS))
        event, mood = rng.choice(["none", "sale", "fair"], STEPS), rng.choice(["up", "low"], STEPS)
        level = 30 - 4 * price + 4 * weather + 4 * np.roll(visits, 1) + 8 * (event == "sale")
        columns = {"price": price, "weather": weather, "visits": visits}
        frame = pd.DataFrame({"unique_id": name, "ds": DAYS, **columns, "event": event})
        frames.append(frame.assign(mood=mood, y=np.rint(level + rng.normal(size=STEPS)).clip(0)))
    data = pd.concat(frames, ignore_index=True)
    data.loc[rng.choice(len(data), 6), "y"] = np.nan
    issued = pd.concat(
        data[["unique_id", "ds"]].assign(
            issued_at=data["ds"] - pd.Timedelta(days=lead),
            weather=data["weather"] + 0.1 * lead * rng.normal(size=len(data)),
        )
        for lead in (0, 2, 9)
    )
    return data, issued.reset_index(drop=True)


def wrecked(data, issued, cutoff, rng):
    """Other scales, signs, periods, levels and gaps in all that lies after `cutoff`."""
    data, issued = data.copy(), issued.copy()
    later, past_horizon = data["ds"] > cutoff, data["ds"] > cutoff + pd.Timedelta(days=H)
    data.loc[later, "y"] = 1e6 * np.sin(np.arange(later.sum())) + 0.5
    data.loc[later, ["weather", "visits"]] = rng.normal(1e4, 1e3, (later.sum(), 2))
    data.loc[later, "mood"] = [f"mood {k}" for k in range(later.sum())]
    data.loc[past_horizon, "price"] = -1e5
    data.loc[past_horizon, "event"] = rng.choice(["strike", "flood"], past_horizon.sum())
    data.loc[data.index[later][::3], ["y", "visits"]] = np.nan
    issued.loc[issued["issued_at"] > cutoff, "weather"] = 1e7
    return data.drop(data.index[past_horizon][1::4][:2]), issued


def through_python(data, issued, cutoffs, model, known, folder):
    options = {"known": known, "issued": issued, "cutoffs": cutoffs, "holidays": "US"}
    return backtest(data, H, models=[model], **options).forecasts


def through_the_command_line(data, issued, cutoffs, model, known, folder):
    files = [folder / name for name in ("data.csv", "issued.csv", "forecasts.parquet")]
    data.to_csv(files[0], index=False)
    issued.to_csv(files[1], index=False)
    words = [files[0], "--h", H, "--model", model, "--issued", files[1], "--forecasts", files[2]]
    words += ["--known", *known, "--cutoffs", *cutoffs, "--holidays", "US"]
    assert main(["backtest", *map(str, words)]) == 0
    return pd.read_parquet(files[2])


def movement(interface, model, seed, folder, known=KNOWN):
    """How far the forecasts from a random origin move. A later origin shares their batch."""
    rng = np.random.default_rng(seed)
    data, issued = shop(rng)
    cutoff = DAYS[rng.integers(50, STEPS - 3 * H)]
    deciles = []
    for version in (data, issued), wrecked(data, issued, cutoff, rng):
        rows = interface(*version, [cutoff, DAYS[-H - 1]], model, known, folder)
        deciles.append(rows.loc[rows["cutoff"] == cutoff, "0.1":"0.9"].to_numpy())
    assert deciles[0].shape == (2 * H, 9)
    return np.abs(deciles[0] - deciles[1]).max()


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("interface", [through_python, through_the_command_line])
@pytest.mark.parametrize("model", [*BACKENDS, "seasonal_naive"])
def test_forecasts_hold_still_when_the_future_is_wrecked(model, interface, seed, tmp_path):
    assert movement(interface, model, seed, tmp_path) < 1e-3


def test_statsforecast_models_hold_still_too(tmp_path):
    models = pytest.importorskip("statsforecast.models")
    assert movement(through_python, models.ARIMA((1, 0, 0)), 0, tmp_path) < 1e-9


@pytest.mark.parametrize("interface", [through_python, through_the_command_line])
def test_the_check_fails_when_a_realised_covariate_is_called_known(interface, tmp_path):
    assert movement(interface, "tabular", 0, tmp_path, known=[*KNOWN, "visits"]) > 0.1


def test_the_check_fails_when_the_data_is_centred_before_it_is_cut(tmp_path):
    def leaky(data, *others):
        return through_python(data.assign(y=data["y"] - data["y"].mean()), *others)

    assert movement(leaky, "series", 0, tmp_path) > 0.1


@pytest.mark.parametrize("model", BACKENDS)
def test_a_window_is_the_forecast_that_could_have_been_made_then(model):
    data, _ = shop(np.random.default_rng(3))
    data, cutoff = data[data["unique_id"] == "a"], DAYS[70]
    future = data.loc[data["ds"] > cutoff, ["unique_id", "ds", *KNOWN]]
    then = forecast(data[data["ds"] <= cutoff], H, future, model).quantiles()
    later = backtest(data, H, models=[model], known=KNOWN, cutoffs=[cutoff]).forecasts
    pd.testing.assert_frame_equal(later[then.columns], then, rtol=1e-5)


def test_a_backend_from_outside_gets_only_the_categories_met_by_its_cutoff():
    from priorcast import SeriesPFN

    class Recording(SeriesPFN):
        def predict(self, panel, h, advance=None):
            panels.append(panel)
            return super().predict(panel, h, advance)

    panels = []
    events = ["x", "x", "x", "x", "w", "w", "y", "z", "z", "z", "z", "x"]
    data = pd.DataFrame({"unique_id": [*"aaaaaabbbbbb"], "ds": [*range(6)] * 2, "y": 1.0})
    backtest(data.assign(event=events), 2, 1, models=[Recording()], known=["event"])
    (panel,) = panels
    assert panel.past.ravel().tolist() == [0, 0, 0, 0, 1, 2, 2, 2]
    assert panel.covariates[0].categories == ("x", "y", "z")
    np.testing.assert_array_equal(panel.future[..., 0], [[np.nan] * 2, [2, 0]])
