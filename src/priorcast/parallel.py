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


def cores() -> int:
    """As many as torch may use, so `torch.set_num_threads` and OMP_NUM_THREADS limit them."""
    with _starting:
        return torch.get_num_threads()


def in_parallel(work: Callable[[Batch], Result], batches: Iterable[Batch]) -> Iterator[Result]:
    """`work` on each batch, in order. `work` must not call this function itself.

    One single-threaded batch a core beats threads within each small operation, covers the compiled
    features too, and gives the same result on any number of cores.
    """
    with _starting:
        pool = _pool(os.getpid(), torch.get_num_threads())
    return pool.map(work, batches)


@cache
def _pool(process: int, threads: int) -> ThreadPoolExecutor:
    """Keyed by process, because a forked child inherits a pool but not its threads."""
    all_started = threading.Barrier(threads)

    def use_one_core(_: int) -> None:
        torch.get_num_threads()  # torch's lazy set-up would otherwise undo the next line
        torch.set_num_threads(1)
        torch.set_flush_denormal(True)  # decayed covariances would slow every product
        all_started.wait()

    pool = ThreadPoolExecutor(threads, "priorcast")
    list(pool.map(use_one_core, range(threads)))
    # The setting is each thread's own, but its last value is the default for new threads.
    torch.set_num_threads(threads)
    return pool
