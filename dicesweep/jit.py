"""The numba options of every kernel: serial, cached, and free of the GIL."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

from numba import njit
from numba.extending import register_jitable

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    compiled = njit(nogil=True, error_model="numpy")(function)
    with suppress(RuntimeError):  # no folder is writable, so every process compiles
        compiled.enable_caching()
    return cast(Function, compiled)


def inlined(function: Function) -> Function:
    """A helper that is compiled into the kernels that call it."""
    return cast(Function, register_jitable(error_model="numpy", forceinline=True)(function))
