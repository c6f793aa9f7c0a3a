import numpy as np
import pandas as pd
import pytest

from priorcast import InputError, SkippedWindowsWarning, backtest

NAIVE = ["seasonal_naive"]


def cutoffs_of(result, series):
    rows = result.forecasts[result.forecasts["unique_id"] == series]
    return rows["cutoff"].drop_duplicates().tolist()


def days(*numbers):
    return [pd.Timestamp("2023-12-31") + pd.Timedelta(days=n) for n in numbers]


def test_origins_count_back_from_the_end_of_each_series(walks):
    data = walks((40, 30))
    result = backtest(data, 4, n_windows=3, step_size=2, models=NAIVE)
    assert cutoffs_of(result, "a") == days(32, 34, 36)
    assert cutoffs_of(result, "b") == days(22, 24, 26)
    deciles = [f"0.{k}" for k in range(1, 10)]
    assert list(result.forecasts) == ["model", "unique_id", "cutoff", "ds", "y", "mean", *deciles]
    joined = result.forecasts.merge(data, on=["unique_id", "ds"])
    assert len(joined) == 24 and (joined["y_x"] == joined["y_y"]).all()


@pytest.mark.parametrize(("length", "expected"), [(100, 5), (24, 3), (6, 1)])
def test_default_origins_stay_in_the_second_half(walks, length, expected):
    assert len(cutoffs_of(backtest(walks([length]), 4, models=NAIVE), "a")) == expected


@pytest.mark.parametrize(
    ("freq", "given", "seen"),
    [
        ("MS", "2024-06-15", "2024-06-01"),
        ("ME", "2024-06-15", "2024-05-31"),
        ("B", "2024-01-14", "2024-01-12"),
        ("h", "2024-01-01 10:59", "2024-01-01 10:00"),
    ],
)
def test_a_cutoff_between_steps_sees_up_to_the_earlier_one(walks, freq, given, seen):
    result = backtest(walks([30], freq), 2, cutoffs=[given, seen], models=NAIVE)
    assert cutoffs_of(result, "a") == [pd.Timestamp(seen)]


@pytest.mark.parametrize(
    ("times", "cutoff", "position"),
    [
        (np.arange(0, 300, 10), 205, 20),
        (pd.period_range("2020-01", periods=30, freq="M"), "2021-03", 14),
        (pd.date_range("2024-03-31", periods=30, freq="h", tz="CET"), "2024-03-31 05:00", 4),
        (pd.date_range("2024-03-20", periods=30, tz="CET"), "2024-04-01 22:00Z", 13),
    ],
)
def test_cutoffs_follow_the_kind_of_time_in_the_data(walks, times, cutoff, position):
    result = backtest(walks([30]).assign(ds=times), 2, cutoffs=cutoff, models=NAIVE)
    assert cutoffs_of(result, "a") == [times[position]]
    assert result.forecasts["ds"].tolist() == list(times[position + 1 : position + 3])


def test_a_gap_is_forecast_across_and_not_scored(walks):
    options = {"cutoffs": days(20), "models": ["series", "seasonal_naive"]}
    whole, gapped = backtest(walks(), 7, **options), backtest(walks(), 4, gap=3, **options)
    later = whole.forecasts[whole.forecasts["ds"] >= days(24)[0]].reset_index(drop=True)
    pd.testing.assert_frame_equal(gapped.forecasts, later)
    assert gapped.scores("step")["step"].unique().tolist() == [4, 5, 6, 7]


@pytest.mark.parametrize(("max_history", "lengths"), [(None, [25, 30, 35]), (8, [8, 8, 8])])
def test_history_expands_or_slides(walks, random_walk, max_history, lengths):
    model = random_walk()
    backtest(walks([40]), 5, 3, models=[model], max_history=max_history)
    assert [len(window.y) for window in model.windows] == lengths
    assert [window.history["ds"].iloc[-1] for window in model.windows] == days(25, 30, 35)


def test_windows_that_cannot_be_scored_are_reported(walks):
    data = walks((40, 8, 40))
    data.loc[(data["unique_id"] == "c") & (data["ds"] > days(35)[0]), "y"] = np.nan
    with pytest.warns(SkippedWindowsWarning, match="2 of 6 windows.*Series 'b'.*too short"):
        result = backtest(data, 5, 2, models=NAIVE)
    assert result.skipped["unique_id"].tolist() == ["b", "c"]
    assert result.skipped["cutoff"].tolist() == days(-2, 35)
    assert result.skipped["reason"].iloc[1] == "no truth to score"
    assert len(result.forecasts) == 4 * 5


def test_results_do_not_depend_on_the_size_of_batches(walks, random_walk, monkeypatch):
    def run():
        models = ["series", random_walk()]
        return backtest(walks((40, 30, 35)), 3, 3, models=models, joint=True, draws=50)

    together = run()
    monkeypatch.setattr("priorcast.data.cuts.VALUES_A_BATCH", 400)
    apart = run()
    assert len(list(apart.experiment.batches())) > 3
    pd.testing.assert_frame_equal(apart.forecasts, together.forecasts, rtol=1e-4)
    pd.testing.assert_frame_equal(apart.joint_scores(), together.joint_scores(), atol=0.01)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"cutoffs": ["2030-01-01"]}, "'2030-01-01' is outside the data.*2024-01-01 to 2024-02-09"),
        ({"cutoffs": ["2023-12-31"]}, "outside the data"),
        ({"cutoffs": ["2024-02-09"]}, "a truth after it"),
        ({"cutoffs": [20]}, "cutoffs must hold times like the data's"),
        ({"cutoffs": ["soon"]}, "'soon' is not a date"),
        ({"cutoffs": ["2024-01-20 00:00Z"]}, "the data has none"),
        ({"cutoffs": []}, "cutoffs is empty"),
        ({"cutoffs": ["2024-01-20"], "n_windows": 2}, "not both"),
        ({"n_windows": 10}, "first origin lies before the data.*longest series has 40"),
        ({"n_windows": 0}, "n_windows must be a whole number"),
        ({"gap": -1}, "gap must be a whole number"),
        ({"min_history": 99}, "No window can be scored. Series 'a'.*min_history=99"),
        ({"known": ["price"]}, "known names 'price'"),
        ({"known": "y"}, "known names 'y'"),
        ({"threshold": {"a": 1}}, "no level for series 'b'"),
        ({"draws": 10**9}, "draws=.* past the limit"),
        ({"id_col": "model"}, "'model' has the name of a result column"),
    ],
)
def test_impossible_requests_name_their_cause(walks, options, cause):
    with pytest.raises(InputError, match=cause):
        backtest(walks(), 4, models=NAIVE, **options)
