"""The decorator for compiled kernels."""

import contextlib
import sys
from collections.abc import Callable
from typing import Any

import numba
from numba.core import event

from algebra.runtime.kernel_cache import KernelCache

_OPTIONS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile on first use, and keep the machine code on disk where a folder is writable."""
    dispatcher = numba.njit(**_OPTIONS)(function)
    with contextlib.suppress(OSError):  # without its source, nothing tells whether stored code is stale
        dispatcher._cache = KernelCache(function)
    return dispatcher


def subroutine(function: Callable[..., Any]) -> Callable[..., Any]:
    """A helper that only kernels call. Its code is cached as part of theirs."""
    return numba.njit(no_cpython_wrapper=True, forceinline=True, **_OPTIONS)(function)


class _FirstRunNotice(event.Listener):
    given = False

    def on_start(self, started: event.Event) -> None:
        if not self.given and started.data["dispatcher"].py_func.__module__.startswith("algebra."):
            self.given = True
            print("eliminant: compiling kernels; later runs load them from disk", file=sys.stderr, flush=True)

    def on_end(self, ended: event.Event) -> None:
        """numba requires this method; there is nothing to report."""


event.register("numba:compile", _FirstRunNotice())
