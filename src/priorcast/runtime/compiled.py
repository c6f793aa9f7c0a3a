"""The one way this package compiles loops, and when it does.

Compiling takes far longer than a small job. So a function that is not in the cache yet runs as
plain Python, until the process has work enough to repay compiling. Both ways agree to rounding.
"""

import logging
import os
import threading
import time
from collections.abc import Callable, Iterator
from functools import cache, update_wrapper
from typing import Any, TypeVar, cast

import numpy as np

from priorcast.runtime.code_cache import CodeCache

Function = TypeVar("Function", bound=Callable[..., Any])

ALWAYS = "PRIORCAST_COMPILE"  # an environment variable; 1 compiles for any job
INTERPRETED_SECONDS = 6.0  # that a process may expect to spend, before it compiles
MOST_INTERPRETED_VALUES = 1_000_000  # in the arguments of one call, which cannot be cut short

_creating = threading.RLock()


class _Thread(threading.local):
    interpreting = False


class _Process:
    interpreted_seconds = 0.0
    compiling = False


_thread, _process = _Thread(), _Process()


def compiled(function: Function) -> Function:
    """Compile when it pays, cache on disk, and release the GIL so that threads scale.

    Sums may be reordered, which lets them vectorise; NaN keeps its meaning of "missing".
    Each integer literal passed as an argument costs another compilation, so pass floats.
    """
    return cast(Function, Compiled(function))


def expect(seconds: float) -> None:
    """Announce a job that would take so long as plain Python. A large one is compiled at once."""
    if _process.interpreted_seconds + seconds > INTERPRETED_SECONDS:
        _process.compiling = True


class Compiled:
    def __init__(self, function: Callable[..., Any]) -> None:
        update_wrapper(self, function)
        self.function, self._native = function, cast(Any, None)
        # Stamped at import, or an upgrade under a running process would label old code as new.
        self._cache = CodeCache(function, _say_compiling)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        if _thread.interpreting:  # compiling a callee for Python's own types would be wasted
            return self.function(*args, **kwargs)
        if self._native is not None:
            return self._native(*args, **kwargs)
        if not (_process.compiling or _always() or self._cache.has_code):
            leaves = list(_leaves((*args, *kwargs.values())))
            if _can_interpret(leaves):
                return self._interpreted(leaves, args, kwargs)
        return self.native(*args, **kwargs)

    def __reduce__(self) -> str:
        return self.function.__qualname__

    @property
    def native(self) -> Any:
        """numba's dispatcher. Importing numba alone takes as long as a small job."""
        with _creating:
            if self._native is None:
                import numba

                fastmath = {"reassoc", "contract"}
                native = numba.njit(nogil=True, error_model="numpy", fastmath=fastmath)
                dispatcher: Any = native(self.function)
                dispatcher._cache = self._cache
                self._native = dispatcher
        return self._native

    @property
    def _numba_type_(self) -> Any:
        """How numba reads a call from another compiled function."""
        return self.native._numba_type_

    def _interpreted(self, leaves: list[Any], args: Any, kwargs: Any) -> Any:
        changeable = (one for one in leaves if isinstance(one, np.ndarray) and one.flags.writeable)
        before, started = [(array, array.copy()) for array in changeable], time.thread_time()
        _thread.interpreting = True
        try:
            with np.errstate(all="ignore"):
                return _with_python_scalars(self.function(*args, **kwargs))
        except Exception:
            # Python raises at a division by zero or a negative root, where compiled code goes on.
            # A real fault shows again below.
            for array, values in before:
                array[...] = values
        finally:
            _thread.interpreting = False
            _process.interpreted_seconds += time.thread_time() - started
            # For work that was not announced. The margin lets a small job end as it began.
            _process.compiling |= _process.interpreted_seconds > 2 * INTERPRETED_SECONDS
        return self.native(*args, **kwargs)


def _always() -> bool:
    return os.environ.get(ALWAYS) == "1"


def _leaves(values: tuple[Any, ...]) -> Iterator[Any]:
    for value in values:
        yield from _leaves(value) if isinstance(value, tuple) else (value,)


def _can_interpret(leaves: list[Any]) -> bool:
    """Not with a random generator, whose draws must not depend on how it is run."""
    if any(isinstance(leaf, np.random.Generator) for leaf in leaves):
        return False
    sizes = (leaf.size for leaf in leaves if isinstance(leaf, np.ndarray))
    return sum(sizes) <= MOST_INTERPRETED_VALUES


def _with_python_scalars(result: Any) -> Any:
    """As compiled code returns them. NumPy's own would widen a single-precision array."""
    if isinstance(result, tuple):
        return getattr(result, "_make", tuple)(map(_with_python_scalars, result))
    return result.item() if isinstance(result, np.generic) else result


@cache
def _say_compiling(kept: bool) -> None:
    later = (
        "Later runs reuse the result."
        if kept
        else "No cache folder is writable: set NUMBA_CACHE_DIR to keep the result."
    )
    if not _always():
        message = "priorcast: compiling for speed, which can take a minute. %s"
        logging.getLogger("priorcast").warning(message, later)
