import numpy as np
import pytest

from priorcast import InputError, prior
from priorcast.prior.causal_tables import GRAPHS


@pytest.mark.parametrize("graph", GRAPHS)
def test_setting_the_treatment_to_what_it_was_changes_nothing(graph):
    seen = prior.draw_causal_table(200, graph=graph, seed=1)
    treated = prior.draw_causal_table(200, graph=graph, seed=1, do=1)
    assert set(seen["t"]) == {0, 1}
    assert treated[seen["t"] == 1].equals(seen[seen["t"] == 1])
    assert treated["y"].equals(seen["y"]) == (graph == "no_effect")


def test_a_hidden_cause_moves_the_treatment_except_in_randomised_rows():
    tables = [prior.draw_causal_table(3000, 2, "randomised", "continuous", k) for k in range(12)]
    ties = [one.groupby("randomised")[["hidden", "t"]].corr()["t"].iloc[::2] for one in tables]
    observed, by_lot = np.mean(ties, 0)
    assert observed > 0.3 and abs(by_lot) < 0.05


def test_the_mean_column_is_the_mean_under_do():
    for seed in range(12):
        table = prior.draw_causal_table(4000, seed=seed, do=1)
        assert abs((table["y"] - table["mean"]).mean()) < 0.08 * table["y"].std()


def test_a_lever_acts_from_the_step_at_which_it_is_set():
    seen = prior.draw_causal_series(3, 60, seed=2)
    done = prior.draw_causal_series(3, 60, seed=2, do=lambda lever: lever + (np.arange(60) >= 40))
    differs = (seen["y"] != done["y"]).to_numpy().reshape(3, 60)
    assert differs[:, 40:].any() and not differs[:, :40].any()


def test_bad_arguments_are_named():
    with pytest.raises(InputError, match="graph must be one of observed"):
        prior.draw_causal_table(graph="loop")
    with pytest.raises(InputError, match="do must give"):
        prior.draw_causal_table(do=[1, 2])
