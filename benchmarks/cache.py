"""Peers' answers, kept on disk under a key that changes with their data, code or library."""

import ast
import hashlib
import inspect
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path
from types import ModuleType

import numpy as np

from benchmarks.tasks import Task
from priorcast.runtime.atomic import replacing

CACHE = Path(__file__).parent / ".cache"
Answer = dict[str, np.ndarray]


def answer_path(folder: Path, peer: str, task: Task, code: ModuleType, library: str) -> Path:
    """`code` runs the peer. Its syntax tree is hashed, so comments and layout may change."""
    key = hashlib.sha256(ast.dump(ast.parse(inspect.getsource(code))).encode())
    key.update(f"{version(library)} {task.freq} {task.season_length} {task.horizon}".encode())
    for window in task.windows:
        key.update(f"{window.series} {window.origin} {len(window.history)}".encode())
        for values in (window.history, *window.covariates.values()):
            key.update(np.asarray(values, float).tobytes())
    return folder / f"{task.name}-{peer}-{key.hexdigest()[:12]}.npz"


def kept(path: Path, compute: Callable[[], Answer]) -> Answer:
    if not path.exists():
        answer = compute()
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path) as temporary:
            np.savez(temporary, **answer)
    with np.load(path) as stored:
        return dict(stored)
