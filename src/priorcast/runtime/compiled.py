"""The one way this package compiles loops."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])


def compiled(function: Function) -> Function:
    """Compile on first use, cache on disk, and release the GIL so that threads scale.

    Sums may be reordered, which lets them vectorise; NaN keeps its meaning of "missing".
    Each integer literal passed as an argument costs another compilation, so pass floats.
    """
    jit = numba.njit(cache=True, nogil=True, error_model="numpy", fastmath={"reassoc", "contract"})
    return cast(Function, jit(function))
