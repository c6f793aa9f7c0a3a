import numpy as np
import pytest

from benchmarks import media, media_calibration, media_peer
from benchmarks.media_markets import QUARTER, market


def test_a_peer_that_doubles_every_roas_loses_log_two(tmp_path):
    one = market(0)
    flat = np.ones((10, len(one.channels)))
    curves = {"decay": flat / 2, "steepness": flat / one.spend.mean(0), "ceiling": flat}
    path = media_peer.answer_path(tmp_path, media_peer.TUNED, 0, False)
    np.savez(path, roas=2 * flat * one.roas, seconds=1.0, **curves)
    assert f"| {media_peer.TUNED} | 0.6931 | 0.0000 |" in media.run(tmp_path, markets=1)


def test_the_second_simulators_tests_and_values_agree():
    one = market(1)
    today = one.spend[-1]
    lost = one.value(today) - one.value(today * (np.arange(len(today)) > 0))
    assert lost / today[0] / QUARTER == pytest.approx(one.roas[0], rel=0.5)


def test_calibration_reports_each_strength_of_confounding():
    assert "| strong, tests |" in media_calibration.run(worlds=8, markets=1)
