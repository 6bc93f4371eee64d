"""Keeps kernels' machine code on disk.

numba's own cache misses a change to a file that a kernel inlines, has an index that two processes can damage, and
imports the whole compiler before it loads anything. Here a kernel is one file, which counts only if it starts with the
hash of its content and of all the sources behind it. Any trouble with the cache means compiling, and nothing worse.
"""

import contextlib
import functools
import hashlib
import os
import pickle
import re
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numba
from numba.core import caching, compiler, serialize
from numba.core.runtime import rtsys
lazy import platformdirs

from algebra.runtime.files import atomically

_IMPORT = re.compile(rb"^from ((?:algebra|mechanisms)[\w.]*) import (\w*)", re.MULTILINE)


@functools.cache
def _sources_hash(module: str) -> bytes:
    """Of a module and of whatever it imports from this project."""
    source = Path(sys.modules[module].__file__ or "").read_bytes()
    names = (name.decode() for path, first in _IMPORT.findall(source) for name in (path, path + b"." + first))
    return hashlib.sha256(source + b"".join(_sources_hash(name) for name in names if name in sys.modules)).digest()


def _folders() -> Iterator[Path]:
    """Loading tries them all, and saving takes the first that works."""
    if numba.config.CACHE_DIR:
        yield Path(numba.config.CACHE_DIR)
    else:
        yield Path(__file__).with_name("__pycache__")
        yield platformdirs.user_cache_path("eliminant", appauthor=False)
    spare = Path(tempfile.gettempdir(), f"eliminant-{os.getuid()}")
    spare.mkdir(0o700, exist_ok=True)
    # Loading a kernel runs it, so nobody else may have had access.
    if spare.lstat().st_uid == os.getuid() and not spare.lstat().st_mode & 0o077:
        yield spare


class KernelCache(caching.NullCache):
    def __init__(self, function: Callable[..., Any]) -> None:
        self._name = f"{function.__module__}.{function.__qualname__}"
        # On import, since an upgrade may replace the files while this process lives.
        self._sources = _sources_hash(function.__module__) + numba.__version__.encode()

    def _paths(self, signature: Any, generator: Any) -> Iterator[Path]:
        variant = f"{signature} {generator.magic_tuple()} {sys.version} {__file__}".encode(errors="replace")
        name = hashlib.sha256(variant + self._name.encode()).hexdigest()[:32]
        return (folder / f"{name}.nbc" for folder in _folders())

    def _sealed(self, code: bytes) -> bytes:
        return hashlib.sha256(self._sources + code).digest() + code

    def load_overload(self, signature: Any, context: Any) -> Any:
        rtsys.initialize(context)
        with contextlib.suppress(Exception):
            for path in self._paths(signature, context.codegen()):
                with contextlib.suppress(OSError):
                    if (content := path.read_bytes()) == self._sealed(content[32:]):
                        return compiler.CompileResult._rebuild(context, *pickle.loads(content[32:]))
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with contextlib.suppress(Exception):
            for path in self._paths(signature, compiled.codegen):
                with contextlib.suppress(OSError):
                    path.parent.mkdir(parents=True, exist_ok=True)
                    with atomically(path) as temporary:
                        temporary.write_bytes(self._sealed(serialize.dumps(compiled._reduce())))
                    return
