import pytest


def test_the_guides_lift_test_settles_what_sales_could_not(run_guide):
    names = run_guide("docs/media.md")
    before, after = (names[when].set_index("channel") for when in ("before", "after"))
    assert before.loc["tv", "0.5"] == pytest.approx(2.7, rel=0.15)
    assert before.loc["search", "0.9"] > 4 * before.loc["search", "0.1"]
    assert after.loc["search", "0.5"] == pytest.approx(0.8, abs=0.5)
    assert after.loc["search", "0.9"] < before.loc["search", "0.9"] / 2
    assert names["best"].to_frame()["spend"][0] > names["best"].to_frame()["today"][0]
    assert names["effect"].total()["mean"][0] > 0
