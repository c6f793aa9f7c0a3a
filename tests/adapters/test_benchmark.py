import itertools

from benchmarks import adapters


def test_every_model_runs_and_gets_a_time_for_one_series_and_for_many(monkeypatch):
    # A search over ETS models takes seconds a series, so sktime's fits only its default one.
    ets = adapters.SktimeAutoETS
    monkeypatch.setattr(adapters, "SktimeAutoETS", lambda **_: ets())
    a_second_a_reading = itertools.count().__next__
    report = adapters.run(many=2, ets_sample=1, clock=a_second_a_reading)
    for task in ("forecast", "backtest"):
        assert report.count(f"| {task}, 1 series | 1,000.0 | 1,000.0 | 1.00 | 1,000.0 | 1,000") == 2
        assert report.count(f"| {task}, 2 series | 1,000.0 | 1,000.0 | 1.00 | 1,000.0 | 2,000") == 2
