import sys

import numpy as np
import pytest

from benchmarks import interfaces

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="memory is read from /proc")


def test_a_jobs_peak_memory_is_its_own_and_not_an_earlier_ones():
    large = interfaces._cost(lambda: np.ones(25_000_000))
    small = interfaces._cost(lambda: None)
    assert large.megabytes - small.megabytes == pytest.approx(200, rel=0.1)


def test_a_command_that_fails_stops_the_benchmark_instead_of_being_timed(tmp_path):
    with pytest.raises(SystemExit, match="priorcast forecast ended with"):
        interfaces._command(["forecast"], tmp_path, 0)
