"""Files that spare later processes some work. One counts only if it starts with the hash of its content and of what it
was made from. Any trouble with the cache means doing the work again, and nothing worse."""

import contextlib
import hashlib
import os
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numba
lazy import platformdirs

from algebra.runtime.files import atomically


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


def _sealed(content: bytes, sources: bytes) -> bytes:
    return hashlib.sha256(sources + content).digest() + content


def load(name: str, sources: bytes) -> bytes | None:
    with contextlib.suppress(Exception):
        for folder in _folders():
            with contextlib.suppress(OSError):
                if (stored := (folder / name).read_bytes()) == _sealed(stored[32:], sources):
                    return stored[32:]
    return None


def save(name: str, sources: bytes, content: bytes) -> None:
    with contextlib.suppress(Exception):
        for folder in _folders():
            with contextlib.suppress(OSError):
                folder.mkdir(parents=True, exist_ok=True)
                with atomically(folder / name) as temporary:
                    temporary.write_bytes(_sealed(content, sources))
                return
