import io
from dataclasses import replace

import matplotlib
import numpy as np
import pandas as pd
import pytest

from priorcast import InputError, forecast


def forecast_of(ids, times, h=3, target="y"):
    values = np.sin(np.arange(len(times)))
    data = pd.concat(pd.DataFrame({"unique_id": i, "ds": times, target: values}) for i in ids)
    return forecast(data, h, model="series", target_col=target)


def drawn(ax, label):
    return [line.get_ydata() for line in ax.lines if line.get_label() == label]


def test_a_fan_shows_history_median_bands_and_paths():
    result = forecast_of(range(8), range(30))
    assert len(result.plot().axes) == 6
    (ax,) = result.plot([7], level=[50, 90], paths=2, history=10).axes
    np.testing.assert_array_equal(drawn(ax, "history"), [np.sin(np.arange(20, 30))])
    np.testing.assert_allclose(drawn(ax, "median"), result.quantile_array([0.5])[7].T)
    np.testing.assert_allclose(drawn(ax, "paths"), result.paths(2, seed=0)[7])
    assert [band.get_label() for band in ax.collections] == ["90%", "50%"]
    assert drawn(replace(result, has_joint_paths=False).plot().axes[0], "paths") == []


def test_user_text_is_not_read_as_a_formula():
    chart, picture = forecast_of([r"$\oops{$"], range(9), target="US$ or A$").plot(), io.StringIO()
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        chart.savefig(picture, format="svg")
    assert r">$\oops{$<" in picture.getvalue() and ">US$ or A$<" in picture.getvalue()


@pytest.mark.parametrize(
    "times",
    [
        pd.period_range("2020", periods=9, freq="Q"),
        pd.date_range("2024-03-31", periods=9, freq="h", tz="Europe/Berlin"),
    ],
)
def test_a_notebook_can_show_one_step_of_any_kind_of_time(times):
    assert forecast_of("a", times, h=1).plot()._repr_png_().startswith(b"\x89PNG")


def test_an_unknown_series_is_named():
    with pytest.raises(InputError, match="no series 'b'"):
        forecast_of("a", range(9)).plot("b")
