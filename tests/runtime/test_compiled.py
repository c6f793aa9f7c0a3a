"""When loops are compiled, and that plain Python gives the same."""

import importlib.util
import logging
import math
import os
import pickle
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import priorcast
from priorcast.features.smoothing import dot
from priorcast.runtime import code_cache, compiled

SOURCE = """
from priorcast.runtime.compiled import compiled

@compiled
def twice(value):
    return 2 * value

@compiled
def inverted(values, divisor):
    values[0] += 1
    return twice(1.0) / divisor
"""


@pytest.fixture
def new_process(monkeypatch, tmp_path):
    """Import a small module as a new process would, whose cache is the folder `cache`."""
    monkeypatch.delenv(compiled.ALWAYS, raising=False)
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "cache"))
    (source := tmp_path / "loops.py").write_text(SOURCE)

    def forget():
        for remembered in (*vars(code_cache).values(), compiled._say_compiling):
            getattr(remembered, "cache_clear", lambda: None)()

    def start(large=False):
        forget()
        monkeypatch.setattr(compiled, "_process", compiled._Process())
        compiled.expect(math.inf if large else 0.1)
        spec = importlib.util.spec_from_file_location("loops", source)
        monkeypatch.setitem(sys.modules, "loops", module := importlib.util.module_from_spec(spec))
        exec(compile(source.read_text(), source, "exec"), vars(module))
        return module

    yield start
    forget()


def compilations(function):
    return sum(function.native.stats.cache_misses.values())


def test_a_small_job_compiles_nothing_and_says_nothing(new_process, caplog, tmp_path):
    loops = new_process()
    assert loops.inverted(np.zeros(1), 4.0) == 0.5
    assert not loops.inverted.native.signatures and not caplog.records
    assert not (tmp_path / "cache").exists()


def test_a_large_job_says_once_that_it_compiles_and_later_jobs_reuse_that(new_process, caplog):
    with caplog.at_level(logging.WARNING, "priorcast"):
        assert new_process(large=True).inverted(np.zeros(1), 4.0) == 0.5
        later = new_process()
        assert later.inverted(np.zeros(1), 4.0) == 0.5
    assert later.inverted.native.signatures and compilations(later.inverted) == 0
    (record,) = caplog.records
    assert "compiling" in record.getMessage()


def test_many_small_jobs_come_to_compile(new_process, monkeypatch):
    loops = new_process()
    monkeypatch.setattr(compiled, "INTERPRETED_SECONDS", -1.0)
    assert [loops.twice(1.0), loops.twice(2.0)] == [2, 4]
    assert loops.twice.native.signatures


def test_a_division_by_zero_goes_on_as_compiled_and_changes_the_arguments_once(new_process):
    values = np.zeros(1)
    assert new_process().inverted(values, 0.0) == math.inf
    assert values[0] == 1


@pytest.mark.parametrize(
    "damage",
    [lambda code: b"", lambda code: code[:-99], lambda code: code[:999] + b"\xff" + code[1000:]],
    ids=["emptied", "cut short", "one byte"],
)
def test_a_damaged_cache_is_replaced(new_process, tmp_path, damage):
    new_process(large=True).twice(1.0)
    (path,) = (tmp_path / "cache").glob("*/*")
    path.write_bytes(damage(path.read_bytes()))
    for expected in (1, 0):
        loops = new_process()
        assert (loops.twice(3.0), compilations(loops.twice)) == (6, expected)


def test_a_full_disk_costs_only_the_cache(new_process, monkeypatch, tmp_path):
    def full(path, content):
        path.touch()
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(Path, "write_bytes", full)
    assert new_process(large=True).twice(3.0) == 6
    assert not list((tmp_path / "cache").glob("*/*"))


def test_without_a_writable_folder_a_large_job_says_what_to_set(new_process, tmp_path, caplog):
    (tmp_path / "cache").write_text("a file, so no folder can be made here, even by root")
    assert new_process(large=True).twice(3.0) == 6
    assert "NUMBA_CACHE_DIR" in caplog.text


def test_a_read_only_installation_uses_the_users_cache(new_process, monkeypatch, tmp_path):
    monkeypatch.delenv("NUMBA_CACHE_DIR")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "home"))
    monkeypatch.setattr(code_cache, "PACKAGE", tmp_path)
    (tmp_path / "__pycache__").touch()
    new_process(large=True).twice(3.0)
    assert len(list((tmp_path / "home").glob("*/*"))) == 1


def test_a_changed_source_is_compiled_anew_and_the_old_code_goes(new_process, tmp_path):
    new_process(large=True).twice(3.0)
    (tmp_path / "loops.py").write_text(SOURCE.replace("2 * value", "3 * value"))
    assert new_process(large=True).twice(3.0) == 9
    assert len(list((tmp_path / "cache").glob("*/*"))) == 1


def test_a_change_anywhere_in_the_package_is_compiled_anew(new_process, monkeypatch, tmp_path):
    monkeypatch.setattr(code_cache, "PACKAGE", tmp_path)
    (tmp_path / "loops.py").write_text(
        "from scale import FACTOR\n" + SOURCE.replace("2 *", "FACTOR *")
    )
    for factor in (2, 5):
        (tmp_path / "scale.py").write_text(f"FACTOR = {factor}")
        monkeypatch.setitem(sys.modules, "scale", SimpleNamespace(FACTOR=factor))
        assert new_process(large=True).inverted(np.zeros(1), 1.0) == factor


def test_a_compiled_function_is_pickled_by_its_name():
    assert pickle.loads(pickle.dumps(dot)) is dot


def small_jobs():
    rng, days = np.random.default_rng(0), pd.date_range("2023-01-01", periods=214)
    price, promotion = rng.normal(size=214), (np.arange(214) % 41 == 0) * 1
    sales = 50 + 9 * (days.day_of_week > 4) - 4 * price + 30 * promotion + rng.normal(size=214)
    known = pd.DataFrame({"ds": days, "price": price, "promotion": promotion})
    shops = {"slow": rng.poisson(0.4, 40), "total": rng.gamma(1, size=40).cumsum()}
    shops = pd.DataFrame(shops | {"ds": days[:40]}).melt("ds", None, "unique_id", "y")
    return [
        priorcast.forecast(known[:200].assign(y=sales[:200]), 14, known[200:]),
        priorcast.forecast(shops, 3),
    ]


def answers():
    return [one for fc in small_jobs() for one in (fc.quantile_array(), fc.paths(20, seed=0))]


def test_small_forecasts_need_no_numba_and_no_cache_and_agree_with_compiled_ones(tmp_path):
    (tmp_path / "locked").touch()
    environment = os.environ | {compiled.ALWAYS: "0", "NUMBA_CACHE_DIR": str(tmp_path / "locked")}
    program = (
        "import runpy, sys, numpy; numpy.savez(sys.argv[2], *runpy.run_path(sys.argv[1])"
        "['answers']()); assert not {'numba', 'torch._dynamo'} & {*sys.modules}"
    )
    command = [sys.executable, "-c", program, __file__, tmp_path / "plain.npz"]
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    for plain, native in zip(np.load(tmp_path / "plain.npz").values(), answers(), strict=True):
        np.testing.assert_allclose(plain, native, rtol=1e-4)
