import subprocess
import sys

import pytest


def run_without(packages, code):
    hide = f"import sys; sys.modules.update(dict.fromkeys({packages!r}))"
    return subprocess.run([sys.executable, "-c", f"{hide}\n{code}"], capture_output=True, text=True)


@pytest.mark.parametrize(
    ("absent", "extra"),
    [("darts", "darts"), ("sktime", "sktime"), ("skpro", "sktime"), ("statsforecast",) * 2],
)
def test_an_adapter_without_its_framework_names_the_extra(absent, extra):
    result = run_without([absent], f"import priorcast_{extra}")
    assert f'pip install "priorcast[{extra}]"' in result.stderr.splitlines()[-1]


def test_the_core_forecasts_and_backtests_with_neither_framework():
    code = """
import pandas as pd, priorcast
df = pd.DataFrame({"ds": range(40), "y": [1.0, 3.0, 2.0, 5.0] * 10})
print(len(priorcast.forecast(df, h=3).to_frame()), len(priorcast.backtest(df, 3, 2).forecasts) > 0)
"""
    result = run_without(["darts", "sktime", "skpro"], code)
    assert result.stdout.split() == ["3", "True"], result.stderr
