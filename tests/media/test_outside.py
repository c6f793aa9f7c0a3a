import numpy as np
import pandas as pd
import pytest

from priorcast.errors import InputError
from priorcast.media.history import Experiment
from priorcast.media.shapes import spend_changes


def search_interval(mix):
    return np.quantile(mix.roas_draws()[:, 1], [0.1, 0.9])


def test_each_lift_test_narrows_the_interval_around_the_truth(estimate, steady, pause):
    tests = pd.DataFrame([pause(steady, "search", first, 0.25) for first in (20, 70, 120)])
    intervals = np.array([search_interval(estimate(steady, tests[:count])) for count in range(4)])
    assert (np.diff(np.diff(np.log(intervals))[:, 0]) < 0).all()
    assert intervals[-1, 0] < 2 < intervals[-1, 1] < 3.5


def test_pymc_marketings_layout_and_geo_holdouts_say_the_same(estimate, steady, pause):
    whole = pd.DataFrame([pause(steady, "search", 60)])
    geo = whole.assign(share=0.2, **{n: whole[n] / 5 for n in ("spend_change", "lift", "se")})
    weekly = {"channel": ["search"], "x": 100, "delta_x": -100, "delta_y": -200, "sigma": 30}
    expected = search_interval(estimate(steady, whole))
    assert search_interval(estimate(steady, geo)) == pytest.approx(expected, rel=0.15)
    # A lasting pause leaves no doubt about carry-over, so it says a little more.
    lasting = search_interval(estimate(steady, pd.DataFrame(weekly)))
    assert lasting == pytest.approx([2 - 1.28 * 0.3, 2 + 1.28 * 0.3], rel=0.12)


def test_a_holdout_that_the_history_shows_is_not_taken_off_twice():
    spend, cut = np.array([10.0, 0, 0, 10]), Experiment(0, 1, 3, -20, -40, 5)
    without, within, _ = spend_changes(cut, spend)
    assert (spend + without).tolist() == [10] * 4 and not within.any()


def test_a_users_range_moves_the_answer(estimate, steady):
    mix = estimate(steady, roas_ranges={"search": (3.5, 4.5)})
    assert search_interval(mix) == pytest.approx([3.6, 4.35], rel=0.12)


def test_evidence_says_whose_each_answer_is(estimate, steady, pause):
    before = estimate(steady).evidence().set_index("channel")
    assert before.loc["search", "prior"] > 0.5 > 0.2 > before.loc["tv", "prior"]
    assert (before["tests"] == 0).all()
    after = estimate(steady, pd.DataFrame([pause(steady, "search", 60)])).evidence()
    assert after["tests"][1] > 0.4
    assert after[["prior", "sales", "tests"]].sum(axis=1).to_numpy() == pytest.approx(1)


def test_the_next_test_is_on_the_channel_least_known(estimate, steady):
    mix = estimate(steady)
    best = mix.next_tests().iloc[0]
    assert best["channel"] == "search" and best["spend_change"] < 0 and best["teaches_roas"] > 0.4
    assert mix.next_tests(se=1e6)["teaches_roas"].max() < 0.02


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"channel": "radio"}, "'radio'.* unknown channel"),
        ({"end": "2030-01-01"}, "Test 1 .*'search'.* outside the data, 2021-01-04 to 2023-12-25"),
        ({"start": "2020-12-01"}, "outside the data"),
        ({"end": "2021-01-04"}, "ends before it starts"),
        ({"se": 0}, "se above 0"),
        ({"lift": np.nan}, "no number in 'lift'"),
        ({"spend_change": 0}, "tests nothing"),
        ({"share": 20}, "share above 0 and at most 1"),
        ({"unique_id": "east"}, "unique_id that the data lacks"),
    ],
)
def test_a_bad_test_is_named(estimate, df, pause, change, message):
    with pytest.raises(InputError, match=message):
        estimate(df, pd.DataFrame([pause(df, "search", 60) | change]))


def test_tests_and_ranges_must_say_what_they_are_about(estimate, df, pause):
    tests = pd.DataFrame([pause(df, "search", 60)])
    with pytest.raises(InputError, match="no column 'se'"):
        estimate(df, tests.drop(columns="se"))
    with pytest.raises(InputError, match="whose each test is"):
        estimate(pd.concat([df.assign(unique_id=k) for k in (1, 2)]), tests)
    with pytest.raises(InputError, match="'radio', which is not a channel"):
        estimate(df, roas_ranges={"radio": (1, 2)})
    with pytest.raises(InputError, match="low < high"):
        estimate(df, roas_ranges={"tv": (2, 1)})
