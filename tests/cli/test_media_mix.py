import numpy as np
import pandas as pd
import pytest

from priorcast.cli.main import main
from priorcast.cli.media_mix import BUDGET_TABLES, REPORT, TABLES
from priorcast.media.model import media_mix


@pytest.fixture
def frame(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rng = np.random.default_rng(0)
    spend = rng.gamma(3, 30, (2, 80)).round(2)
    columns = {"Week": pd.date_range("2022-01-03", periods=80, freq="W-MON")}
    columns |= {"TV spend": spend[0], "search_cost": spend[1], "cost per unit": rng.random(80)}
    table = pd.DataFrame(columns | {"Revenue": (900 + [2, 1] @ spend + rng.normal(0, 20, 80))})
    table.to_csv("shop.csv", sep=";", decimal=",", date_format="%d.%m.%Y", index=False)
    return table


def test_a_saved_file_gives_the_librarys_answer(frame, tmp_path, capsys):
    (tmp_path / "tests.csv").write_text(
        "Channel;Start;End;Spend change;Lift;SE\ntv spend;07.03.2022;03.04.2022;-200,5;-410;40\n"
    )
    options = "--experiments tests.csv --budget 1500 --h 8 --bound search_cost 700 800"
    assert main(["media-mix", "shop.csv", *options.split()]) == 0
    folder = tmp_path / "shop-media-mix"
    written = {path.name.removesuffix(".csv") for path in folder.iterdir()}
    assert written == {*TABLES, *BUDGET_TABLES, REPORT} and "TV spend" in capsys.readouterr().out
    test = {"channel": ["TV spend"], "start": "2022-03-07", "end": "2022-04-03"}
    tests = pd.DataFrame(test | {"spend_change": -200.5, "lift": -410, "se": 40})
    roles = {"time_col": "Week", "target_col": "Revenue", "outcome": "revenue"}
    expected = media_mix(frame, ["TV spend", "search_cost"], tests, **roles).roas()
    pd.testing.assert_frame_equal(pd.read_csv(folder / "roas.csv"), expected, rtol=1e-4)
    assert pd.read_csv(folder / "budget.csv")["spend"].to_numpy() == pytest.approx([800, 700])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--channels radio", "no column 'radio' (--channels)"),
        ("--budget 100", "needs --h"),
        ("--roas-range search_cost low 2", "a channel and two numbers"),
        ("-o shop.csv", "names a folder"),
    ],
)
def test_a_mistake_is_named_and_nothing_is_written(frame, tmp_path, capsys, options, message):
    assert main(["media-mix", "shop.csv", *options.split()]) == 1
    assert message in capsys.readouterr().err
    assert [path.name for path in tmp_path.iterdir()] == ["shop.csv"]
