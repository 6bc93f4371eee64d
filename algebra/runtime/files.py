"""Reads text files, and writes files so that they appear whole or not at all."""

import contextlib
import errno
import os
import re
import secrets
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from algebra import limits
from algebra.errors import InputError, InputTooLarge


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
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = data[: error.start].count(b"\n") + 1
        raise InputError(f"{name}, line {line}", "the file is not UTF-8 text; save it as UTF-8") from None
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
