"""Reads text files, and writes files so that they appear whole or not at all."""

import contextlib
import errno
import functools
import io
import itertools
import os
import re
import secrets
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

lazy import chardet

from algebra import limits
from algebra.errors import InputError, InputTooLarge

# A short file says too little to choose among all code pages: a lone degree sign would pass for Cyrillic.
_ENCODINGS = "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"
_BLOCK = 200_000


def encoding_of(stream: BinaryIO, name: str) -> str:
    """It shows in the first block that is more than ASCII, which may come late in a log."""
    first = stream.read(_BLOCK)
    blocks = itertools.chain([first], iter(functools.partial(stream.read, _BLOCK), b""))
    telling = next((block for block in blocks if not block.isascii()), first)
    if encoding := chardet.detect(telling, include_encodings=_ENCODINGS, no_match_encoding=None)["encoding"]:
        return encoding
    raise InputError(name, "this is no text in UTF-8, UTF-16 or Windows-1252")


def read_text(source: str | os.PathLike[str] | BinaryIO, limit: int = limits.FILE_BYTES) -> str:
    name = str(source) if isinstance(source, str | os.PathLike) else "standard input"
    try:
        with Path(source).open("rb") if isinstance(source, str | os.PathLike) else source as stream:
            data = stream.read(limit + 1)
    except OSError as error:
        raise InputError(name, error.strerror or str(error)) from None
    if len(data) > limit:
        raise InputTooLarge(name, f"the file is larger than {limit // 10**6} MB")
    try:
        text = data.decode(encoding := encoding_of(io.BytesIO(data), name))
    except UnicodeDecodeError as error:
        line = data[: error.start].count(b"\n") + 1
        raise InputError(f"{name}, line {line}", f"the file begins as {encoding} text, but does not go on so") from None
    return re.sub(r"\r\n?", "\n", text)


@contextlib.contextmanager
def atomically(path: str | os.PathLike[str]) -> Iterator[Path]:
    """A temporary file. Once the block has finished, it takes the place of `path`, with that file's owner and
    permissions; or, if `path` is a pipe or a device, it is written there."""
    exists, is_stream = os.path.exists(path), os.path.exists(path) and not os.path.isfile(path)
    target = Path(tempfile.gettempdir(), "eliminant") if is_stream else Path(path).resolve()
    temporary = target.with_name(f".{target.name[:60]}.{secrets.token_hex(4)}")
    try:
        if exists and not os.access(path, os.W_OK):
            raise OSError(errno.EACCES, os.strerror(errno.EACCES))
        temporary.touch(0o600 if exists else 0o666, exist_ok=False)
        yield temporary
        with temporary.open("rb+") as written:
            if is_stream:
                with open(path, "wb") as stream:
                    shutil.copyfileobj(written, stream)
                return
            os.fsync(written.fileno())
        if exists:
            # The group first: only a privileged user may give a file away.
            with contextlib.suppress(OSError, AttributeError):
                os.chown(temporary, -1, target.stat().st_gid)
                os.chown(temporary, target.stat().st_uid, -1)
            shutil.copymode(target, temporary)
        temporary.replace(target)
    except OSError as error:
        # A timeout is an OSError too, and the block may have used other files.
        if error.errno is None or error.filename not in (None, str(temporary), temporary):
            raise
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        with contextlib.suppress(OSError):
            temporary.unlink()
