"""Four studies with known answers: Lalonde, the Fulton fish, Proposition 99 and reunification."""

import warnings
from pathlib import Path

import pandas as pd

from benchmarks.tables import markdown
from priorcast.causal.launches.impact import impact
from priorcast.causal.tables.estimator import DoPFN


def run(folder: Path) -> str:
    tables = (_lalonde(folder), 0), (_fish(folder), 2), (_launches(folder), 3)
    return "\n\n".join(markdown(*one) for one in tables)


def _lalonde(folder: Path) -> pd.DataFrame:
    frame = pd.read_parquet(folder / "lalonde.parquet")
    treated, survey = frame["treat"] == 1, frame["data_id"] == "CPS1"
    X = frame.drop(columns=["data_id", "treat", "re78"])
    cases = {
        "the experiment": (~survey, DoPFN(randomised=True)),
        'CPS controls, "none"': (treated | survey, DoPFN("none")),
        'CPS controls, "possible"': (treated | survey, DoPFN()),
    }
    rows = {
        name: _average(model.fit(X[used], frame["treat"][used], frame["re78"][used]), X[treated])
        for name, (used, model) in cases.items()
    }
    return pd.DataFrame(rows).T.rename_axis("Lalonde, on the treated (1,794)")


def _fish(folder: Path) -> pd.DataFrame:
    frame, days = pd.read_csv(folder / "fulton_fish.csv"), ["mon", "tues", "wed", "thurs"]
    waves = ["wave2", "wave3"]
    cases = {
        '"none" (least squares: -0.52)': (days, DoPFN("none")),
        '"possible"': (days, DoPFN()),
        "instruments (-0.82 ± 0.33)": (days + waves, DoPFN(instruments=waves)),
    }
    rows = {
        name: _average(model.fit(frame[columns], frame["lavgprc"], frame["ltotqty"]), None)
        for name, (columns, model) in cases.items()
    }
    return pd.DataFrame(rows).T.rename_axis("Fulton fish")


def _average(model: DoPFN, X: pd.DataFrame | None) -> dict[str, float]:
    low, high = model.ate_interval(X)
    return {"mean": model.ate(X), "lo-80": low, "hi-80": high}


def _launches(folder: Path) -> pd.DataFrame:
    smoking = (
        pd.read_csv(folder / "prop99.csv").melt("Year").set_axis(["ds", "unique_id", "y"], axis=1)
    )
    incomes = pd.read_csv(folder / "german_reunification.csv").set_axis(
        ["unique_id", "ds", "y"], axis=1
    )
    rows = {}
    for frame, treated, start in ((smoking, "California", 1989), (incomes, "West Germany", 1990)):
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            effect = impact(frame, start, [treated])
        summary = effect.summary().iloc[0]
        rows[treated] = {
            **(summary[["median", "lo-80", "hi-80"]] / effect.h).add_prefix("a year: "),
            "last year": effect.to_frame()["median"].iloc[-1],
            **summary[["relative-median", "chance_positive", "placebos", "false_alarms"]],
        }
    return pd.DataFrame(rows).T.astype(float).rename_axis("study")
