"""A saved forecast answers as it did, whatever its kind, and a bad file is refused."""

import datetime
import decimal
import enum
import uuid
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import priorcast
from priorcast import InputError
from priorcast.results import stored
from priorcast.series.network import ARCHITECTURE

DAYS = pd.date_range("2024-01-01", periods=43)
STORED = Path(__file__).parent / "stored" / "forecast_1"


def shops(times=DAYS, ids=("a", "b", "c")):
    rng, count = np.random.default_rng(0), len(times)
    values = [rng.normal(50, 3, count), rng.poisson(0.7, count), rng.gamma(1, size=count).cumsum()]
    frame = pd.DataFrame({"ds": times.append([times] * (len(ids) - 1))})
    names = pd.Index(ids, tupleize_cols=False).repeat(count)
    return frame.assign(unique_id=names, y=np.concatenate(values[: len(ids)]))


def of_every_kind():
    data = shops().assign(region=["x"] * 86 + ["y"] * 43, sky=np.resize(["sun", "rain"], 129))
    history, plan = data[data["ds"] < DAYS[40]], data[data["ds"] >= DAYS[40]].drop(columns="y")
    plans = priorcast.Scenarios([plan, plan.assign(sky="sun")])
    launch = pd.concat([plan, plan[:1].assign(unique_id="new")])
    related = priorcast.forecast(history, 3, launch, groups=[["region"]])
    broken = pd.concat([history, history[:2].assign(unique_id="bad", y=np.inf)])
    return {
        "plain": (plain := priorcast.forecast(broken, 3, holidays="US", on_error="skip")),
        "sums": plain.aggregate("region"),
        "scenarios": priorcast.forecast(history, 3, plans),
        "groups": related,
        "some of a group": related.take(np.array([3, 1])),
        "sums of groups": related.aggregate(),
        "scenarios of groups": priorcast.forecast(history, 3, plans, groups=[]),
    }


def reloaded(forecast, tmp_path):
    forecast.save(tmp_path / "kept")
    return priorcast.load(str(tmp_path / "kept"))


def test_every_kind_gives_the_same_answers_without_the_model(tmp_path, monkeypatch):
    forecasts = of_every_kind()
    monkeypatch.setattr("priorcast.weights.shipped_network", None)
    for forecast in forecasts.values():
        again = reloaded(forecast, tmp_path)
        for question in ("to_frame", "explain", "peak"):
            ours, theirs = (getattr(one, question)() for one in (again, forecast))
            pd.testing.assert_frame_equal(ours, theirs, check_exact=True)
        np.testing.assert_array_equal(again.paths(30, seed=4), forecast.paths(30, seed=4))
        assert (again.failures, [*again.used]) == (forecast.failures, [*forecast.used])
    sums = reloaded(forecasts["groups"], tmp_path).aggregate("region")
    assert sums.to_frame().equals(forecasts["groups"].aggregate("region").to_frame())


TWO = ["a", "b"]
OPEN_DAYS = pd.offsets.CustomBusinessDay(weekmask="Mon Tue Sat", holidays=["2024-03-12"])
FISCAL = pd.Timestamp("2021-01-03") + pd.to_timedelta(np.tile([4, 5, 4], 12).cumsum() * 7, "D")


@pytest.mark.parametrize(
    ("times", "ids", "freq"),
    [
        (pd.date_range("2024-03-30", periods=20, freq="h", tz="Europe/Berlin"), [7, 9], None),
        (pd.date_range("2024", periods=20, freq="W-WED", unit="s"), [(1, "x"), (2, "y")], None),
        (pd.period_range("2020", periods=20, freq="Q-NOV"), pd.Categorical(TWO), None),
        (pd.Index(range(0, 100, 5)), pd.array(TWO, "string[pyarrow]"), None),
        (pd.date_range("2024", periods=20, freq="2ME"), [uuid.UUID(int=1), uuid.UUID(int=2)], None),
        (pd.date_range("2024", periods=20, freq="SMS"), [decimal.Decimal(1), "2"], None),
        (pd.date_range("2024", periods=20, freq="bh"), [datetime.date(2020, 1, 1)], "bh"),
        (pd.date_range("2024", periods=30, freq=OPEN_DAYS), pd.array([1, 2], "Int8"), OPEN_DAYS),
        (FISCAL, pd.to_datetime(["2020", "2021"]), None),
        (DAYS[DAYS.day_of_week < 6], [1.5], None),
    ],
)
def test_ids_and_times_of_any_type_come_back(times, ids, freq, tmp_path):
    data = shops(times, ids).rename(columns={"y": 0})
    forecast = priorcast.forecast(data, 9, freq=freq, target_col=0, bounds=(0, None))
    again = reloaded(forecast, tmp_path)
    pd.testing.assert_frame_equal(again.simulate(2, seed=0), forecast.simulate(2, seed=0))


@pytest.mark.parametrize("id_type", [pl.String, pl.Categorical, pl.Enum(["c", "b", "a"]), None])
def test_frames_come_back_in_the_library_that_made_the_forecast(id_type, tmp_path):
    data = pl.from_pandas(shops()).cast({"ds": pl.Date, "unique_id": id_type or pl.String})
    forecast = priorcast.forecast(data if id_type else pa.table(data), 2)
    ours, theirs = reloaded(forecast, tmp_path).to_frame(), forecast.to_frame()
    assert ours.schema == theirs.schema and ours.equals(theirs)


def test_a_file_of_the_first_format_still_opens():
    forecast = priorcast.load(STORED / "forecast.priorcast")
    expected = pd.read_csv(STORED / "answers.csv", parse_dates=["ds"])
    # These are read from paths, which a later release may draw in another way.
    pd.testing.assert_frame_equal(forecast.to_frame(), expected, check_dtype=False, rtol=0.03)
    assert "group" in forecast.explain()


def test_a_file_gets_the_usual_permissions_and_a_failed_write_names_it(tmp_path):
    forecast = priorcast.forecast(shops(), 2)
    forecast.save(tmp_path / "kept")
    (tmp_path / "usual").touch()
    assert len({path.stat().st_mode for path in tmp_path.iterdir()}) == 1
    with pytest.raises(FileNotFoundError, match="nowhere/kept"):
        forecast.save(tmp_path / "nowhere" / "kept")


def test_what_cannot_be_saved_is_named_and_leaves_the_earlier_file(tmp_path):
    (tmp_path / "kept").write_text("earlier")
    colours = enum.Enum("Colour", "red")
    with pytest.raises(InputError, match="holds a Colour"):
        priorcast.forecast(shops(ids=[colours.red]), 2).save(tmp_path / "kept")
    assert (tmp_path / "kept").read_text() == "earlier"


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda content: content[:-40], "truncated"),
        (lambda content: content[:-9] + bytes([content[-9] ^ 1]) + content[-8:], "damaged"),
        (lambda content: content.replace(b'version\\": 1', b'version\\": 2'), "Upgrade"),
        (lambda content: b"ds,y\n1,2\n", "not a safetensors file"),
        (lambda content: ARCHITECTURE.shipped.read_bytes(), "not a priorcast forecast"),
    ],
)
def test_a_bad_file_is_refused(damage, message, tmp_path):
    priorcast.forecast(shops(), 2).save(path := tmp_path / "kept")
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(InputError, match=message):
        priorcast.load(path)


def test_a_file_cannot_make_a_class_that_is_not_listed(tmp_path):
    forecast = replace(priorcast.forecast(shops(), 2), used=priorcast.Threshold(1.0))
    stored.write_objects(tmp_path / "kept", forecast)
    with pytest.raises(InputError, match="unknown kind of object: Threshold"):
        priorcast.load(tmp_path / "kept")


def test_the_guide_recovers_the_offer_and_saturday_and_ignores_the_wind(run_guide):
    names = run_guide("docs/results.md")
    parts, offered = names["parts"], names["later"]["offer"].to_numpy()
    assert parts["offer"][offered].mean() == pytest.approx(40, rel=0.1)
    assert not parts["offer"][~offered].any()
    assert np.ptp(parts["season_weekly"]) == pytest.approx(21, rel=0.2)
    assert names["drivers"].set_index("part").loc["wind", "status"] == "ignored"
    assert len(names["scores"]) == 28 and names["scores"]["anomaly"].sum() <= 1
