import numpy as np
import pytest

from priorcast.backtesting.ets_paths import ets_paths

peers = pytest.importorskip("statsforecast.models")


def fitted(form, damped):
    rng, steps = np.random.default_rng(0), np.arange(60)
    season = np.array([-9, 2, 12, -5])[steps % 4]
    y = 100 + steps + season + rng.normal(size=60).cumsum() + rng.normal(size=60)
    return peers.AutoETS(4, form, damped).fit(y)


@pytest.mark.parametrize("form", ["ANN", "AAN", "MNA", "AAA", "MAM", "MMN"])
def test_paths_centre_on_the_models_own_forecast(form):
    model = fitted(form, damped=False)
    paths = ets_paths(model.model_, 9, 4000, np.random.default_rng(0))
    assert (np.abs(paths.mean(0) - model.predict(9)["mean"]) < 0.1 * paths.std(0)).all()


@pytest.mark.parametrize("form", ["AAA", "MAM", "MMN"])
def test_paths_vary_as_statsforecasts_do_where_those_are_right(form):
    model = fitted(form, damped=True)
    model.model_["par"][:3] = 0.5, 0.2, 0.4  # so that every state moves
    ours = ets_paths(model.model_, 9, 3000, np.random.default_rng(0))
    theirs = model.simulate(9, 3000, seed=0)
    np.testing.assert_allclose(ours.std(0), theirs.std(0), rtol=0.08)
    np.testing.assert_allclose(np.corrcoef(ours.T), np.corrcoef(theirs.T), atol=0.08)
