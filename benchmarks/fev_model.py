"""priorcast as a fev model. `python -m benchmarks.fev_model TASKS.yaml` scores it."""

import argparse
from pathlib import Path

import datasets
import fev
import numpy as np
import pandas as pd

import priorcast
from priorcast.results.model import Model


class PriorcastFevModel(fev.ForecastingModel):  # type: ignore[misc]
    """Forecasts each target from its own history and the task's dynamic covariates.

    A static column is constant within a series, so it tells a model of one series nothing.
    """

    model_name = "priorcast"

    def __init__(self, model: str | Model = "auto") -> None:
        super().__init__()
        self.model = model

    def _fit_predict(self, task: fev.Task) -> list[datasets.DatasetDict]:
        return [self._predict_window(task, window) for window in task.iter_windows()]

    def _predict_window(self, task: fev.Task, window: fev.EvaluationWindow) -> datasets.DatasetDict:
        past, future, _ = fev.convert_input_data(window, adapter="pandas")
        keys = [task.id_column, task.timestamp_column]
        predictions = {}
        with self._record_inference_time():
            for target in task.target_columns:
                history = past[[*keys, target, *task.dynamic_columns]]
                # fev scores a series with no observed value too, so it needs some forecast.
                counts = history.groupby(task.id_column)[target].transform("count")
                forecast = priorcast.forecast(
                    history.assign(**{target: history[target].mask(counts == 0, 0)}),
                    task.horizon,
                    future if task.known_dynamic_columns else None,
                    self.model,
                    task.freq,
                    id_col=task.id_column,
                    time_col=task.timestamp_column,
                    target_col=target,
                    progress=False,
                )
                # fev matches forecasts to series by position; both it and priorcast sort by id.
                quantiles = np.moveaxis(forecast.quantile_array([0.5, *task.quantile_levels]), 2, 0)
                names = ["predictions", *map(str, task.quantile_levels)]
                predictions[target] = datasets.Dataset.from_dict(
                    dict(zip(names, quantiles, strict=True))
                )
        return datasets.DatasetDict(predictions)


def summaries(tasks: Path, backend: str = "auto") -> pd.DataFrame:
    """One row for each task in a fev benchmark file, in the form that fev's leaderboard reads."""
    model, rows = PriorcastFevModel(backend), []
    for task in fev.Benchmark.from_yaml(tasks).tasks:
        predictions = model.fit_predict(task)
        rows.append(
            task.evaluation_summary(
                predictions,
                model_name=f"priorcast-{backend}",
                training_time_s=model.training_time,
                inference_time_s=model.inference_time,
            )
        )
    return pd.DataFrame(rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=summaries.__doc__)
    parser.add_argument("tasks", type=Path, help="a fev benchmark file, in YAML")
    parser.add_argument("--model", default="auto", help="auto, series or tabular")
    parser.add_argument("--output", type=Path, default=Path("priorcast.csv"))
    arguments = parser.parse_args()
    table = summaries(arguments.tasks, arguments.model)
    table.to_csv(arguments.output, index=False)
    print(table[["task_name", "eval_metric", "test_error", "inference_time_s"]].to_string())
