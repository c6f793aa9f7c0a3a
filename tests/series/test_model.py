import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
import torch

import priorcast
from priorcast import InputError, SeriesPFN, UnusedCovariatesWarning

NOISE = np.random.default_rng(0).normal(size=4000)


def bands(values, h, freq="D", levels=(0.1, 0.5, 0.9), **options):
    times = (
        pd.date_range("2001-01-01", periods=len(values), freq=freq) if freq else range(len(values))
    )
    fc = priorcast.forecast(
        pd.DataFrame({"ds": times, "y": values}), h, **{"model": "series"} | options
    )
    return fc.quantile_array(levels)[0].T


def wave(steps, period):
    return np.sin(2 * np.pi * np.arange(steps) / period)


@pytest.mark.parametrize(
    ("freq", "period", "length"),
    [("D", 10, 200), ("h", 169, 1200), (None, 169, 1200), (None, 12, 48), ("D", 7.5, 200)],
)
def test_finds_a_cycle_that_is_not_on_the_calendar(freq, period, length):
    h = int(2 * period)
    signal = wave(length + h, period)
    _, median, _ = bands(signal[:length] + 0.1 * NOISE[:length], h, freq)
    assert np.abs(median - signal[length:]).mean() < 0.13


def test_season_length_gives_a_cycle_seen_too_seldom_to_find():
    shape = np.tile(3 * NOISE[:23], 3)
    errors = [
        np.abs(bands(shape[:40], 23, None, **options)[1] - shape[40:63]).mean()
        for options in ({"season_length": 23}, {"model": SeriesPFN(season_length=23)}, {})
    ]
    assert errors[0] == errors[1] < errors[2] / 2


def test_follows_a_weekly_cycle_in_half_hourly_data_for_720_steps():
    weekend = np.arange(2736) // 48 % 7 >= 5
    signal = (5 + wave(2736, 48)) * np.where(weekend, 0.6, 1)
    low, median, high = bands(signal[:2016] + 0.1 * NOISE[:2016], 720, "30min")
    assert np.abs(median - signal[2016:]).mean() < 0.1
    assert ((low < signal[2016:]) & (signal[2016:] < high)).mean() > 0.95


def test_follows_a_yearly_cycle_in_daily_data():
    signal = 50 + 10 * wave(1500, 365.25) + 3 * (np.arange(1500) % 7 > 4)
    _, median, _ = bands(signal[:1135] + NOISE[:1135], 365)
    assert np.abs(median - signal[1135:]).mean() < 1.2


def test_continues_a_straight_line_closely():
    low, median, high = bands(5 + 2.5 * np.arange(40), 12, "MS")
    assert median == pytest.approx(5 + 2.5 * np.arange(40, 52), abs=0.3)
    assert (high - low).max() < 2


@pytest.mark.parametrize("length", [108, 1500])
def test_follows_a_jump_that_has_lasted(length):
    _, median, _ = bands(np.where(np.arange(length) < length - 8, 10, 40) + NOISE[:length], 3)
    assert median == pytest.approx(40, abs=4)


@pytest.mark.parametrize("length", [100, 1500])
def test_one_mistyped_value_barely_moves_the_median(length):
    values = 10 + NOISE[:length]
    values[50] = 1e5
    assert bands(values, 10)[1] == pytest.approx(10, abs=1)


def test_missing_latest_values_are_forecast_through():
    walk = NOISE[:100].cumsum()
    assert bands(np.append(walk, [np.nan] * 11), 6) == pytest.approx(
        bands(walk, 17)[:, 11:], abs=1e-3
    )


@pytest.mark.parametrize("length", [150, 900])
def test_a_step_does_not_depend_on_the_horizon_asked_for(length):
    values = wave(length, 7) + NOISE[:length]
    assert bands(values, 5) == pytest.approx(bands(values, 200)[:, :5], abs=1e-3)


def test_keeps_widening_past_the_longest_trained_horizon():
    low, _, high = bands(NOISE[:300].cumsum(), 5000)
    assert (np.diff((high - low)[[0, 20, 300, 1200, 4999]]) > 0).all()


@pytest.mark.parametrize(("freq", "length"), [("QS", 40), ("MS", 90), ("h", 400)])
def test_is_calibrated_on_fresh_draws_from_its_prior(freq, length):
    from priorcast.prior import PriorSettings, draw

    continuous = PriorSettings(counts=0, censored=0, rounding=0, ceiling=0, dormancy=0, gaps=0)
    frame = draw(400, length + 8, freq, seed=123, settings=continuous)
    held_out = frame.index % (length + 8) >= length
    levels = [0.025, 0.1, 0.5, 0.9, 0.975]
    quantiles = priorcast.forecast(frame[~held_out], 8, model="series").quantile_array(levels)
    below = frame["y"][held_out].to_numpy().reshape(-1, 8, 1) <= quantiles
    assert below.mean((0, 1)) == pytest.approx(levels, abs=0.05)


def test_says_that_it_cannot_use_covariates(series_frame):
    with pytest.warns(UnusedCovariatesWarning, match="'price'"):
        priorcast.forecast(series_frame(NOISE[:30], price=NOISE[30:60]), 3, model="series")


@pytest.mark.parametrize("options", [{"season_length": 0}, {"season_length": "7"}, {"device": "x"}])
def test_refuses_bad_arguments(options):
    with pytest.raises(InputError, match=next(iter(options))):
        SeriesPFN(**options)


def test_a_pickle_leaves_the_shipped_network_out():
    model = SeriesPFN(season_length=7)
    before = bands(NOISE[:50], 3, model=model)
    stored = pickle.dumps(model)
    assert len(stored) < 2000
    assert (bands(NOISE[:50], 3, model=pickle.loads(stored)) == before).all()


@pytest.mark.parametrize("model", ["series", "tabular"])
def test_threads_agree_and_leave_the_callers_settings_alone(model):
    threads, torch_state = torch.get_num_threads(), torch.get_rng_state()
    numpy_state = np.random.get_state()[1].copy()
    jobs = [NOISE[k : k + 60] for k in range(8)]
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(lambda values: bands(values, 5, model=model), jobs))
        assert pool.submit(torch.get_num_threads).result() == threads
    assert np.array_equal(together, [bands(values, 5, model=model) for values in jobs])
    assert torch.get_num_threads() == threads
    assert torch.equal(torch.get_rng_state(), torch_state)
    assert (np.random.get_state()[1] == numpy_state).all()


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
@pytest.mark.parametrize("length", [100, 900])
@pytest.mark.parametrize("backend", [SeriesPFN, priorcast.TabularPFN])
def test_a_gpu_agrees_with_the_cpu(backend, length):
    values = 2 * wave(length, 7) + NOISE[:length]
    on_gpu, on_cpu = (bands(values, 24, model=backend(device=d)) for d in ("cuda", "cpu"))
    assert on_gpu == pytest.approx(on_cpu, abs=0.01)
