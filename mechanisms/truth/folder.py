"""A dataset's folder: a manifest and shards, each of which is either whole or absent."""

import errno
import re
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

import algebra
from algebra import InputError
from mechanisms.truth.plan import METADATA_KEY, Plan

# Parquet readers skip names that start with an underscore or a dot.
MANIFEST = "_dataset.json"
_UNFINISHED = re.compile(r"\.(_dataset\.json|shard-\d+\.parquet)\.[0-9a-f]+")
_NO_ROOM = errno.ENOSPC, errno.EDQUOT, errno.EFBIG


class DiskFull(OSError, algebra.LimitReached):
    """A shard could not be written for lack of room."""

    def __str__(self) -> str:
        advice = "The finished shards are valid; make room and run the same command again to resume."
        return f"{self.filename}: the disk is full ({self.strerror}). {advice}"


def shard_path(folder: Path, shard: int) -> Path:
    return folder / f"shard-{shard:06}.parquet"


def stored_plan(folder: Path) -> Plan | None:
    """From the manifest or, if that was lost in copying, from a shard, which repeats it."""
    if (folder / MANIFEST).is_file():
        return Plan.from_text(algebra.read_text(folder / MANIFEST, 10**8), str(folder / MANIFEST))
    first = min(folder.glob("shard-*.parquet"), default=None)
    return None if first is None else _plan_in(first)


def _plan_in(path: Path) -> Plan | None:
    """None if the file is not whole."""
    try:
        metadata = pq.read_schema(path).metadata or {}
    except pa.ArrowException, OSError:
        return None
    return Plan.from_text(metadata.get(METADATA_KEY, b""), str(path))


def check_unused(folder: Path) -> None:
    if folder.exists() and not folder.is_dir():
        raise InputError(str(folder), "this is a file; a dataset needs a folder")
    if folder.exists() and any(not _UNFINISHED.fullmatch(entry.name) for entry in folder.iterdir()):
        raise InputError(str(folder), "the folder holds other data; choose a new or an empty one")


def missing_shards(folder: Path, plan: Plan) -> list[int]:
    """Those that are absent or cut short. One from another dataset is an error."""
    missing, text = [], plan.text()
    for shard in range(plan.shards):
        path = shard_path(folder, shard)
        found = _plan_in(path) if path.exists() else None
        if found is None:
            missing.append(shard)
        elif found.text() != text and found.differences(plan):
            raise InputError(str(path), "this shard belongs to another dataset; move it away")
    return missing


def begin(folder: Path, plan: Plan) -> None:
    """Write the manifest, and remove what a killed run left half written."""
    folder.mkdir(parents=True, exist_ok=True)
    for entry in folder.iterdir():
        if _UNFINISHED.fullmatch(entry.name):
            entry.unlink(missing_ok=True)
    if not (folder / MANIFEST).exists():
        write(folder / MANIFEST, plan.text().encode())


def write(path: Path, content: bytes) -> None:
    try:
        with algebra.atomically(path) as temporary:
            temporary.write_bytes(content)
    except OSError as error:
        if error.errno not in _NO_ROOM:
            raise
        raise DiskFull(error.errno, error.strerror, str(path)) from None
