"""The tabular backend on the tasks with covariates: what each part adds, and what noise costs."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from scipy.special import ndtri

from benchmarks.accuracy import forecast_task, geometric_mean, score
from benchmarks.tables import markdown
from benchmarks.tasks import Task, folder_tasks
from priorcast.data.panel import Columns
from priorcast.distributions.marginals import values_at
from priorcast.features.context import Timeline
from priorcast.features.covariate_columns import design_of
from priorcast.features.timelines import timeline_batches
from priorcast.frames.panels import to_panel, with_future
from priorcast.results.forecast import DECILES
from priorcast.runtime.parallel import in_parallel
from priorcast.tabular.kernel import starting_settings
from priorcast.tabular.network import ARCHITECTURE
from priorcast.tabular.posterior import Posterior
from priorcast.tabular.table import batch_of
from priorcast.tabular.time_table import CONTEXT_ROWS, build_table
from priorcast.weights import shipped_network

NOISE_COLUMNS = 10
STAGES = ("fixed settings", "network's settings", "with bar head")
CPU = torch.device("cpu")


def run(folder: Path) -> str:
    ablation, noise = {}, {}
    for task in folder_tasks(folder):
        if not task.windows[0].covariates:
            continue
        panel = with_future(to_panel(task.frame(), Columns()), task.future(), task.horizon)
        timelines = [
            one for _, batch in timeline_batches(panel, task.horizon, None) for one in batch
        ]
        stages = np.stack(list(in_parallel(_stages, timelines)), 1)
        ablation[task.name] = [score(task, deciles)["crps"] for deciles in stages]
        noisy = _with_noise(task)
        clean = {
            model: forecast_task(task, model).quantile_array() for model in ("tabular", "auto")
        }
        noise[task.name] = {
            model: score(task, forecast_task(noisy, model).quantile_array())["crps"]
            / score(task, deciles)["crps"]
            for model, deciles in clean.items()
        }
    tables = [pd.DataFrame(ablation, STAGES).T, pd.DataFrame(noise).T]
    for table in tables:
        prices, everything = table[table.index.str.startswith("epf_")], table.copy()
        if len(prices):
            table.loc["**prices (epf), geometric mean**"] = prices.apply(geometric_mean)
        table.loc["**all, geometric mean**"] = everything.apply(geometric_mean)
    return (
        f"### What each part adds: CRPS\n\n{markdown(tables[0])}\n\n"
        f"### CRPS with {NOISE_COLUMNS} noise columns, over CRPS without\n\n{markdown(tables[1])}"
    )


@torch.no_grad()
def _stages(timeline: Timeline) -> np.ndarray:
    """Deciles (stages, horizon, 9) of one series. The first two stages are normal once warped."""
    table, _ = build_table(design_of(timeline), CONTEXT_ROWS)
    batch, network = batch_of([table], CPU), shipped_network(ARCHITECTURE, CPU)
    quiet = torch.zeros_like(batch.context.time)
    fixed = Posterior(batch, starting_settings(batch), quiet, quiet)
    fit = network.fit(batch)
    answer = network.answer(fit, batch.queries)
    scores = ndtri(DECILES)
    warped = [
        exact.mean[0, :, None].numpy() + exact.variance[0, :, None].sqrt().numpy() * scores
        for exact in (fixed.predict(batch.queries, 0 * answer.log_scale), answer.exact)
    ]
    warped.append(values_at(answer.bars.knots()[0].numpy(), scores[None]))
    warps = [batch.warps[0].pick(int(one.warp)) for one in (fixed, fit.posterior, fit.posterior)]
    deciles = [warp.inverse(values) for warp, values in zip(warps, warped, strict=True)]
    if (known := timeline.known) is not None:
        deciles = known.pole + (np.stack(deciles) - known.pole) * known.factor[-timeline.h :, None]
    return np.stack(deciles).clip(table.floor)


def _with_noise(task: Task) -> Task:
    rng = np.random.default_rng(0)
    windows = []
    for window in task.windows:
        draws = rng.normal(size=(NOISE_COLUMNS, len(window.history) + task.horizon))
        columns = {f"noise{k}": column for k, column in enumerate(draws)}
        windows.append(replace(window, covariates=window.covariates | columns))
    return replace(task, windows=windows)
