import numpy as np
import pandas as pd
import pytest

from benchmarks import causal_launches, causal_peers, causal_prior, causal_shops, causal_tables
from benchmarks.causal_shop_simulator import draw_shop


def test_a_cut_sells_more_in_every_simulated_shop_and_a_stated_sign_is_kept():
    assert all(draw_shop(number).effect > 0 for number in range(4))
    assert causal_shops.scores(1).set_index("method")["right sign"]["with signs"]


def test_under_hidden_confounding_the_twin_covers_less():
    scores = causal_prior.scores(12, ("hidden",)).iloc[0]
    assert 0.7 < scores["outcome: 80% covers"] < 0.92
    assert scores["the twin's"] < scores["outcome: 80% covers"]


def test_units_are_scored_against_their_true_effect():
    x, noise, lot = np.random.default_rng(0).normal(size=(3, 600))
    frame = pd.DataFrame({"x1": x, "t": lot > 0, "mu0": x, "mu1": 3 * x})
    frame["y"] = frame["mu1"].where(frame["t"], frame["mu0"]) + 0.1 * noise
    assert causal_tables.contest(frame).loc["DoPFN", "PEHE"] < 0.1


def test_a_launch_is_scored_against_its_true_lift():
    rng = np.random.default_rng(0)
    values = (100 + rng.normal(size=(40, 1)).cumsum(0)) * rng.normal(1, 0.01, (40, 3))
    values[-4:, 0] += 20
    frame = pd.DataFrame(values).rename_axis(index="ds", columns="unique_id")
    right, wrong = (
        causal_launches.contest(causal_launches.Launch(frame, 4, 1, effect), None, False)["impact"]
        for effect in (80.0, 0.0)
    )
    assert right["crps"] < 0.02 and wrong["crps"] == pytest.approx(0.2, abs=0.03)


def test_a_peers_answer_is_kept_until_its_data_change(tmp_path):
    calls = []

    def peer(values):
        calls.append(values)
        return {"total": values * 2}

    for values in (np.ones(2), np.ones(2), np.zeros(2)):
        assert (causal_peers.answer(tmp_path, "json", peer, values)["total"] == 2 * values).all()
    assert len(calls) == 2
