import subprocess
import sys

import pytest

import priorcast


def test_the_core_works_without_fugue_or_any_engine():
    code = """
import sys
sys.modules.update(dict.fromkeys(["fugue", "cloudpickle", "dask", "distributed", "pyspark", "ray"]))
import pandas as pd, priorcast
df = pd.DataFrame({"ds": range(40), "y": [1.0, 3.0, 2.0, 5.0] * 10})
print(len(priorcast.forecast(df, h=3).to_frame()), len(priorcast.backtest(df, 3, 2).forecasts))
"""
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert result.stdout.split() == ["3", "6"], result.stderr


@pytest.mark.parametrize(
    ("package", "extra"), [("dask", "dask"), ("pyspark", "spark"), ("ray", "ray")]
)
def test_an_engines_frame_without_fugue_names_the_extra(package, extra, monkeypatch):
    monkeypatch.setitem(sys.modules, f"fugue_{extra}", None)
    frame = type("DataFrame", (), {"__module__": f"{package}.frames"})()
    with pytest.raises(ImportError, match=rf"priorcast\[{extra}\]"):
        priorcast.forecast(frame, 3)
