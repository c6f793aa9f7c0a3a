"""Spreading batches over the cores."""

import os
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import TypeVar

import torch

Batch = TypeVar("Batch")
Result = TypeVar("Result")

_starting = threading.Lock()
_thread = threading.local()


def cores() -> int:
    """As many as torch may use, so `torch.set_num_threads` and OMP_NUM_THREADS limit them."""
    with _starting:
        return torch.get_num_threads()


def in_parallel(work: Callable[[Batch], Result], batches: Iterable[Batch]) -> Iterator[Result]:
    """`work` on each batch, in order.

    One single-threaded batch a core beats threads within each small operation, covers the compiled
    features too, and gives the same result on any number of cores.
    """
    if getattr(_thread, "has_one_core", False):
        return map(work, batches)
    with _starting:
        pool = _pool(os.getpid(), torch.get_num_threads())
    return pool.map(work, batches)


def on_one_core(work: Callable[[Batch], Result], batch: Batch) -> Result:
    """`work` on a core of its own, for a caller that already runs one such task a core."""
    with _starting:
        pool = _new_pool(1)
    with pool:
        return pool.submit(work, batch).result()


@cache
def _pool(process: int, threads: int) -> ThreadPoolExecutor:
    """Keyed by process, because a forked child inherits a pool but not its threads."""
    return _new_pool(threads)


def _new_pool(threads: int) -> ThreadPoolExecutor:
    callers_own, all_started = torch.get_num_threads(), threading.Barrier(threads)

    def use_one_core(_: int) -> None:
        torch.get_num_threads()  # torch's lazy set-up would otherwise undo the next line
        torch.set_num_threads(1)
        torch.set_flush_denormal(True)  # decayed covariances would slow every product
        _thread.has_one_core = True
        all_started.wait()

    pool = ThreadPoolExecutor(threads, "priorcast")
    list(pool.map(use_one_core, range(threads)))
    # The setting is each thread's own, but its last value is the default for new threads.
    torch.set_num_threads(callers_own)
    return pool
