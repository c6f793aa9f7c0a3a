import numpy as np
import pandas as pd
import pytest

from priorcast import InputError, backtest

DATA = pd.DataFrame({"unique_id": [*"a" * 10, *"b" * 10], "ds": [*range(10)] * 2, "y": 1.0})
DATA = DATA.assign(heat=-1.0, sky=["sun", "rain"] * 10)


def seen_ahead(model, issued, name="heat", **options):
    backtest(DATA, 2, models=[model], issued=issued, cutoffs=[4, 6], **options)
    return {(w.id, len(w.y) - 1): w.future[name].tolist() for w in model.windows}


def every_vintage():
    """The forecast of step t issued at s is 10 t + s."""
    issued = pd.MultiIndex.from_product([range(10), [1, 4, 5, 7]], names=["ds", "issued_at"])
    return issued.to_frame(index=False).eval("heat = 10.0 * ds + issued_at")


def test_each_origin_sees_the_latest_forecast_issued_by_then(random_walk):
    model = random_walk()
    seen = seen_ahead(model, every_vintage().sample(frac=1, random_state=0))
    assert seen == {("a", 4): [54, 64], ("b", 4): [54, 64], ("a", 6): [75, 85], ("b", 6): [75, 85]}
    assert all((window.history["heat"] == -1).all() for window in model.windows)


def test_a_step_with_no_forecast_never_falls_back_on_what_happened(random_walk):
    issued = every_vintage().assign(unique_id="b")
    issued.loc[issued["issued_at"] == 5, "heat"] = np.nan
    with pytest.warns(UserWarning, match="4 of 8 steps had no forecast of 'heat'"):
        seen = seen_ahead(random_walk(), issued, known=["heat"])
    assert np.isnan(seen["a", 6]).all()
    assert seen["b", 6] == [74, 84]


def test_categories_can_be_issued(random_walk):
    issued = pd.DataFrame({"ds": [5, 6, 7, 8], "issued_at": 0, "sky": ["sun", "hail"] * 2})
    assert seen_ahead(random_walk(), issued, "sky")["a", 4] == ["sun", None]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda rows: rows.drop(columns="issued_at"), "no column 'issued_at'"),
        (lambda rows: rows.drop(columns="heat"), "no covariate column"),
        (lambda rows: rows.assign(y=1), "the column 'y', which is not a covariate"),
        (lambda rows: rows.assign(unique_id="z"), "no row for any series"),
        (lambda rows: pd.concat([rows, rows[:1]]), "two rows for"),
        (lambda rows: rows[rows["issued_at"] == 7], "no forecast of 'heat' that was issued by"),
        (lambda rows: rows.assign(issued_at=rows["issued_at"] + 0.5), "'issued_at'.*integers.*1.5"),
        (lambda rows: rows.assign(heat="hot"), "'hot' in column 'heat'"),
    ],
)
def test_unusable_forecasts_are_refused(random_walk, change, cause):
    with pytest.raises(InputError, match=cause):
        seen_ahead(random_walk(), change(every_vintage()))


def test_a_time_stamped_a_little_late_finds_its_step(walks, random_walk):
    data, model = walks([12], freq="h").assign(heat=0.0), random_walk()
    late = data["ds"] + pd.Timedelta(seconds=3)
    issued = pd.concat(
        pd.DataFrame({"ds": late, "issued_at": data["ds"][k], "heat": np.arange(12.0) + k})
        for k in (0, 1)
    )
    backtest(data, 2, 1, models=[model], issued=issued)
    assert model.windows[0].future["heat"].tolist() == [11, 12]
