import numpy as np

from priorcast import Auto, SeriesPFN, TabularPFN


def test_each_part_keeps_its_own_season_length(medians):
    rng, steps = np.random.default_rng(0), np.arange(130)
    x = rng.normal(size=130)
    y = 5 * x + 10 * (steps % 10 == 3) + rng.normal(size=130)
    models = [
        Auto(SeriesPFN(season_length=a), TabularPFN(season_length=b))
        for a, b in [(1, 1), (1, 10), (10, 10)]
    ]
    peaks = [medians(y, 10, known={"x": x}, model=model)[3] - 5 * x[123] for model in models]
    assert peaks[0] + 1.5 < peaks[1] < peaks[2] - 1.5
