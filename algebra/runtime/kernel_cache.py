"""Keeps kernels' machine code on disk.

numba's own cache misses a change to a file that a kernel inlines, has an index that two processes can damage, and
imports the whole compiler before it loads anything. Here a kernel is one file, which counts only for the
sources that it was compiled from.
"""

import contextlib
import functools
import hashlib
import pickle
import re
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
from numba.core import caching, compiler, serialize
from numba.core.runtime import rtsys

from algebra.runtime import disk_cache

_IMPORT = re.compile(rb"^from ((?:algebra|mechanisms)[\w.]*) import (\w*)", re.MULTILINE)


@functools.cache
def _sources_hash(module: str) -> bytes:
    """Of a module and of whatever it imports from this project."""
    source = Path(sys.modules[module].__file__ or "").read_bytes()
    names = (name.decode() for path, first in _IMPORT.findall(source) for name in (path, path + b"." + first))
    return hashlib.sha256(source + b"".join(_sources_hash(name) for name in names if name in sys.modules)).digest()


class KernelCache(caching.NullCache):
    def __init__(self, function: Callable[..., Any]) -> None:
        self._name = f"{function.__module__}.{function.__qualname__}"
        # On import, since an upgrade may replace the files while this process lives.
        self._sources = _sources_hash(function.__module__) + numba.__version__.encode()

    def _file(self, signature: Any, generator: Any) -> str:
        variant = f"{signature} {generator.magic_tuple()} {sys.version} {__file__}".encode(errors="replace")
        return hashlib.sha256(variant + self._name.encode()).hexdigest()[:32] + ".nbc"

    def load_overload(self, signature: Any, context: Any) -> Any:
        rtsys.initialize(context)
        with contextlib.suppress(Exception):
            if code := disk_cache.load(self._file(signature, context.codegen()), self._sources):
                return compiler.CompileResult._rebuild(context, *pickle.loads(code))
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with contextlib.suppress(Exception):
            disk_cache.save(self._file(signature, compiled.codegen), self._sources, serialize.dumps(compiled._reduce()))
