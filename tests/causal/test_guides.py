import pytest


def test_the_interventions_guide_finds_the_cut_and_the_campaign(run_guide):
    names = run_guide("docs/interventions.md")
    cut, campaign = (names[name].summary().iloc[0] for name in ("cut", "campaign"))
    assert 0 < cut["relative-lo-80"] < 0.9**-2 - 1 < cut["relative-hi-80"]
    assert campaign["relative-median"] == pytest.approx(0.08, abs=0.03)
    assert 0 < names["smallest"]["relative"][0] < 0.08


def test_the_treatments_guide_needs_its_instrument(run_guide):
    names = run_guide("docs/treatments.md")
    effects = names["model"].effect(names["X"])
    assert effects[names["X"]["kind"] == "student"].mean() == pytest.approx(10, abs=1.5)
    assert names["open_question"][0] < 1 and names["open_question"][1] > 1.8
    assert names["misled"] == pytest.approx((2, 2), abs=0.1)
    assert names["settled"] == pytest.approx((1, 1), abs=0.15)
    assert not names["seen"]["y"].equals(names["treated"]["y"])
    assert not names["shops"]["y"].equals(names["raised"]["y"])
