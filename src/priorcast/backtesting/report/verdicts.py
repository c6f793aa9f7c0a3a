"""Which model answers each question best, and whether its lead could be chance."""

from typing import NamedTuple

import numpy as np

from priorcast.backtesting.evaluation import Evaluation

QUESTIONS = {
    "crps": "Each step's value",
    "rmse": "Each step's mean",
    "total_crps": "The total",
    "peak_crps": "The peak",
    "brier": "Crossing the threshold",
    "variogram": "The path's shape",
}
COVERAGES = {"crps": "coverage", "total_crps": "total_coverage", "peak_crps": "peak_coverage"}


class Verdict(NamedTuple):
    question: str
    best: str
    score: float
    coverage: float  # of its 80% intervals; NaN where the question has none
    runner_up: str | None
    lead: float  # its skill against the runner-up, then the 95% interval of that
    low: float
    high: float


def verdicts(evaluation: Evaluation) -> dict[str, Verdict]:
    """By score, for each question that could be scored."""
    table = evaluation.scores().set_index("model")
    if evaluation.probabilistic:  # each one's first row is that of its joint paths, if it has any
        table = table.join(evaluation.joint_scores().drop_duplicates("model").set_index("model"))
    table = table.reindex(columns=[*QUESTIONS, *COVERAGES.values()])
    found = {}
    for score, question in QUESTIONS.items():
        ranked = table[score].dropna().sort_values(kind="stable").index
        if ranked.empty:
            continue
        best, runner_up = ranked[0], ranked[1] if len(ranked) > 1 else None
        lead = [np.nan] * 3
        if runner_up is not None:
            skills = evaluation.skill(runner_up, score).set_index("model")
            lead = skills.loc[best, ["skill", "lo-95", "hi-95"]].tolist()
        coverage = table.loc[best, COVERAGES[score]] if score in COVERAGES else np.nan
        found[score] = Verdict(question, best, table.loc[best, score], coverage, runner_up, *lead)
    return found
