import io
import pickle

import pytest
from darts import TimeSeries
from sktime.base import load

from priorcast import InputError
from priorcast_darts import PriorcastModel
from priorcast_sktime import PriorcastForecaster


@pytest.fixture(params=["darts", "sktime"])
def fitted(request, backend, shop):
    y = shop()["y"]
    if request.param == "darts":
        model = PriorcastModel(backend).fit(TimeSeries.from_series(y))
        model.predict(3)
    else:
        model = PriorcastForecaster(backend).fit(y)
        model.predict([1, 2, 3])
    return model


def test_a_saved_model_is_small_and_names_no_class_of_ours_but_its_own(fitted):
    named = set()

    class Listing(pickle.Unpickler):
        def find_class(self, module, name):
            named.add(f"{module}.{name}")
            return super().find_class(module, name)

    saved = pickle.dumps(fitted)
    Listing(io.BytesIO(saved)).load()
    assert len(saved) < 20_000
    # Saved files hold these names, so the classes can never move.
    assert {name for name in named if name.startswith(("priorcast", "torch"))} in (
        {"priorcast_darts.model.PriorcastModel"},
        {"priorcast_sktime.forecaster.PriorcastForecaster"},
    )


def test_a_newer_format_is_refused(fitted, monkeypatch):
    with monkeypatch.context() as later_release:
        later_release.setattr(type(fitted), "FORMAT_VERSION", fitted.FORMAT_VERSION + 1)
        saved = pickle.dumps(fitted)
    with pytest.raises(InputError, match="Upgrade priorcast"):
        pickle.loads(saved)


def test_darts_loads_a_saved_model_without_being_told_to_trust_it(shop, tmp_path):
    encoders = {"cyclic": {"future": ["month"]}}
    model = PriorcastModel(add_encoders=encoders, random_state=1, bounds=(0, None))
    model.fit(TimeSeries.from_series(shop()["y"])).save(tmp_path / "model.pkl")
    loaded = PriorcastModel.load(tmp_path / "model.pkl")
    assert loaded.predict(4, num_samples=5) == model.predict(4, num_samples=5)


def test_sktime_loads_a_saved_forecaster(shop, tmp_path):
    data = shop()
    model = PriorcastForecaster(past_only=["visits"]).fit(data["y"][:50], data[["price", "visits"]])
    model.save(tmp_path / "model").close()
    assert load(tmp_path / "model.zip").predict([1, 2]).equals(model.predict([1, 2]))
