import re
import shutil
import subprocess
import sys
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from safetensors.torch import load_file
from scipy.stats import multivariate_normal, norm

import priorcast
from priorcast import InputError
from priorcast.backends import architecture_of
from priorcast.distributions.shared_draw import correlation
from priorcast.runtime.tensor_files import read_tensors
from priorcast.series.heads import HeadOutput
from priorcast.training import gradients, trainer
from priorcast.training.config import load_config, stored_config
from priorcast.training.objectives import TRAINING, draw_batch, objective_of
from priorcast.training.series.copula import copula_loss
from priorcast.weights import shipped_network

TINY = """
steps = 6
batches_per_step = 2
tokens_per_batch = 120
passes = 1
[network]
width = 16
layers = 1
{deep}
[prior]
counts = 0.5
[frequencies]
QS = 1
"""
TINY_DEEP = "deep_layers = 1\ndeep_width = 12\ndeep_hidden = 16\ndeep_head_width = 8"
STORED = Path(__file__).parents[1] / "stored"
BACKENDS = {"series": priorcast.SeriesPFN, "tabular": priorcast.TabularPFN}


@pytest.fixture
def recipe(tmp_path, monkeypatch, request):
    backend = request.getfixturevalue("backend") if "backend" in request.fixturenames else "series"
    monkeypatch.setattr(trainer, "REPORTS", 1)
    (tmp_path / "tiny.toml").write_text(TINY.format(deep=TINY_DEEP if backend == "series" else ""))
    return tmp_path / "tiny.toml"


@pytest.mark.parametrize("backend", BACKENDS)
def test_the_command_improves_a_held_out_score_and_its_weights_load(
    backend, recipe, run_cli, series_frame
):
    # An untrained series network gives the base forecast, which takes some steps to beat.
    steps = 400 if backend == "series" else 40
    run = run_cli("train", "--backend", backend, "--config", recipe, "--steps", steps, "-o", "run")
    before, after = map(float, re.findall(r"held-out loss (\S+)", run.err))
    assert after < before
    before, after = map(float, re.findall(r"(?:copula|evidence) (\S+)  bias [-+]\d", run.err))
    assert after < before
    frame = series_frame(np.sin(np.arange(40.0)))
    ours = priorcast.forecast(frame, 4, model=BACKENDS[backend](weights=run.out.strip())).to_frame()
    assert not np.allclose(
        ours["hi-80"], priorcast.forecast(frame, 4, model=backend).to_frame()["hi-80"]
    )
    frame.to_csv("data.csv", index=False)
    table = run_cli(
        "forecast", "data.csv", "--h", 4, "--model", backend, "--weights", run.out.strip()
    ).table
    assert table["hi-80"].to_numpy() == pytest.approx(ours["hi-80"].to_numpy(), rel=1e-4)


@pytest.mark.parametrize("backend", BACKENDS)
def test_a_killed_run_resumes_to_the_same_weights(backend, recipe, tmp_path, monkeypatch):
    config = load_config(backend, recipe)
    whole = load_file(trainer.train(config, tmp_path / "whole"))
    steps = []

    def dying_step(step, passes):
        steps.append(step)
        if len(steps) == 4:
            raise KeyboardInterrupt
        return step

    monkeypatch.setattr(gradients, "draw_of", dying_step)
    monkeypatch.setattr(trainer, "SAVE_EVERY_SECONDS", 0)
    with pytest.raises(KeyboardInterrupt):
        trainer.train(config, tmp_path / "killed")
    resumed = load_file(trainer.train(config, tmp_path / "killed"))
    assert steps == [0, 1, 2, 3, 3, 4, 5]
    assert all(torch.equal(whole[name], resumed[name]) for name in whole)


def test_a_time_budget_ends_the_run(recipe, tmp_path):
    weights = trainer.train(load_config("series", recipe, steps=10**6), tmp_path / "run", 1e-9)
    assert read_tensors(weights, architecture_of("series").format).details["training"]["step"] == 1


def test_never_overwrites_another_run(recipe, tmp_path):
    weights = trainer.train(load_config("series", recipe, steps=1), tmp_path / "run")
    kept = weights.read_bytes()
    with pytest.raises(InputError, match=r"other settings \(seed\)"):
        trainer.train(load_config("series", recipe, seed=9), tmp_path / "run")
    (tmp_path / "run" / "checkpoint.safetensors").unlink()
    with pytest.raises(InputError, match="no checkpoint"):
        trainer.train(load_config("series", recipe), tmp_path / "run")
    assert weights.read_bytes() == kept


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("stepz = 3", "Unknown setting stepz"),
        ("steps = 0.5", "steps must be a whole number"),
        ("[prior]\ngaps = 3", "gaps must be between 0 and 1"),
        ("[network]\nwidth = 30", "multiple of"),
        ("[network]\ndeep_width = 50", "deep_width must be a multiple of"),
        ("[frequencies]\noften = 1", "'often' is not a pandas frequency"),
        ("steps = = 3", "not valid TOML"),
    ],
)
def test_a_bad_config_is_named(text, cause, run_cli):
    Path("bad.toml").write_text(text)
    assert cause in run_cli("train", "--config", "bad.toml").error


@pytest.mark.parametrize("backend", BACKENDS)
def test_the_shipped_weights_come_from_the_shipped_prior_and_network(backend):
    architecture = architecture_of(backend)
    training = read_tensors(architecture.shipped, architecture.format).details["training"]
    config = load_config(backend)
    # They went on from earlier weights, so their last run was shorter, gentler and on new draws.
    run = {"steps": config.steps, "learning_rate": config.learning_rate, "seed": config.seed}
    assert replace(stored_config(training["config"]), **run) == config


@pytest.mark.parametrize(
    ("backend", "version", "step"), [("series", 1, 2), ("tabular", 1, 2), ("series", 2, 30)]
)
def test_a_stored_run_resumes_with_its_own_settings(backend, version, step, run_cli, monkeypatch):
    monkeypatch.setattr(trainer, "REPORTS", 1)
    Path("run").mkdir()
    stored = STORED / f"format_{version}" / f"{backend}_checkpoint.safetensors"
    shutil.copy(stored, "run/checkpoint.safetensors")
    before = architecture_of(backend).migrated(load_file("run/checkpoint.safetensors"))
    run = run_cli("train", "--backend", backend, "--steps", step + 1, "-o", "run")
    assert f"Resuming from step {step}" in run.err
    moves = [
        float((tensor - before[f"network/{name}"]).abs().max())
        for name, tensor in load_file("run/weights.safetensors").items()
        if "head.counts." not in name  # which these releases lacked
    ]
    assert 0 < max(moves) < 0.01


def test_each_draw_is_used_once_a_pass_and_soon_forgotten():
    used = [gradients.draw_of(step, 3) for step in range(6000)]
    assert set(Counter(draw for draw in used if 500 <= draw < 1500).values()) == {3}
    assert all(
        0 <= step // 3 - draw <= 2 * gradients.REPEAT_AFTER for step, draw in enumerate(used)
    )


def test_merging_batches_keeps_their_mean_loss():
    config, objective = load_config("series", tokens_per_batch=100), objective_of("series")
    network = shipped_network(architecture_of("series"), torch.device("cpu"))
    batches = [draw_batch(config, TRAINING, 0, k) for k in range(config.batches_per_step)]
    merged = objective.merge(batches)
    assert sorted(batch.inputs.deep for batch in merged) == [False, True]
    for whole in merged:
        parts = [batch for batch in batches if batch.inputs.deep == whole.inputs.deep]
        expected = np.mean([float(objective.losses(network, part)[0]) for part in parts])
        assert float(objective.losses(network, whole)[0]) == pytest.approx(expected, abs=1e-3)


def test_drawing_in_workers_trains_both_towers(recipe, tmp_path, monkeypatch):
    config = load_config("series", recipe, passes=2, steps=30, frequencies={"QS": 1, "h": 1})
    monkeypatch.setattr(trainer, "on_cores", gradients.on_gpu)
    first = load_file(trainer.train(replace(config, steps=1), tmp_path / "run"))
    last = load_file(trainer.train(config, tmp_path / "run"))
    for name in ("head.per_step.weight", "deep.head.read_analogues.weight"):
        assert 1e-3 < (last[name] - first[name]).abs().max() < 1


def test_the_copula_loss_is_the_likelihood_of_what_the_paths_draw():
    rng = np.random.default_rng(0)
    loadings, forgetting, scores = (
        rng.uniform(-0.4, 0.4, (5, 3)),
        rng.random(5) + 0.3,
        rng.normal(size=5),
    )
    tensors = [torch.tensor(x[None]).float() for x in (loadings, forgetting, scores)]
    seen = torch.tensor([[True, True, False, True, True]])
    levels, leads = torch.special.ndtr(tensors[2]), torch.arange(1, 6)[None]
    loss = copula_loss(HeadOutput(None, *tensors[:2]), levels, levels, 0 * levels, seen, leads)
    kept = seen[0].numpy()
    matrix = correlation(loadings, np.exp(-forgetting))[kept][:, kept]
    expected = norm.logpdf(scores[kept]).sum() - multivariate_normal(cov=matrix).logpdf(
        scores[kept]
    )
    assert float(loss) == pytest.approx(expected, abs=0.02)


def test_the_copula_learns_how_closely_rare_sales_are_tied():
    """Each series has one shared score of loading 0.6, and sells when a step's is above 1.3."""
    rng = np.random.default_rng(0)
    sold = torch.tensor(0.6 * rng.normal(size=(600, 1)) + 0.8 * rng.normal(size=(600, 24)) > 1.3)
    edge, jitter = norm.cdf(1.3), torch.tensor(rng.random((600, 24))).float()
    low, high = torch.where(sold, edge, 0.0).float(), torch.where(sold, 1.0, edge).float()

    def slope(at):
        loading = torch.tensor(at, requires_grad=True)
        output = HeadOutput(None, loading.expand(600, 24, 1), torch.full((600, 24), 20.0))
        leads = torch.arange(1, 25).expand(600, 24)
        copula_loss(output, low, high, jitter, torch.ones_like(sold), leads).mean().backward()
        return float(loading.grad)

    assert slope(0.45) < 0 < slope(0.75)


def test_a_run_can_start_from_the_weights_of_an_earlier_release(tmp_path, recipe):
    start = STORED / "format_2" / "series.safetensors"
    size = read_tensors(start, architecture_of("series").format).details["network"]
    config = load_config("series", recipe, steps=1, network=size)
    trained, before = (
        load_file(trainer.train(config, tmp_path / "run", start=start)),
        load_file(start),
    )
    assert (trained["read_ahead.weight"] - before["read_ahead.weight"]).abs().max() < 0.01
    assert trained["head.counts.read_step.weight"].std() > 0.01
    with pytest.raises(InputError, match="another size"):
        trainer.train(load_config("series", recipe), tmp_path / "other", start=start)


def test_training_needs_none_of_the_libraries_that_read_and_draw():
    absent = ["narwhals", "pyarrow", "holidays", "scoringrules", "matplotlib", "jinja2", "openpyxl"]
    program = (
        f"import sys; sys.modules.update(dict.fromkeys({absent}))\n"
        "import priorcast.cli.main, priorcast.training.trainer, priorcast.training.related"
    )
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
