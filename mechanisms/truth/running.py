"""Spreads shards over this process, local processes or a Dask cluster."""

import contextlib
import functools
import itertools
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import algebra
from algebra import InputError, LimitReached
from mechanisms.extras import from_extra
from mechanisms.truth.plan import Plan
from mechanisms.truth.shards import shard_bytes

Keep = Callable[[int, bytes], None]
_CONNECT_SECONDS = 10
_RESUME = "the finished shards are valid, and the same command resumes"


@contextlib.contextmanager
def connected(scheduler: Any) -> Iterator[Any]:
    """A Dask client for an address or a cluster. A client that is given stays open; None stays None."""
    if scheduler is None or hasattr(scheduler, "submit"):
        yield scheduler
        return
    distributed = from_extra("distributed", "dask")
    try:
        client = distributed.Client(scheduler, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError) as error:
        raise InputError("scheduler", f"no Dask scheduler answers at {scheduler}: {error}") from None
    with client:
        yield client


def run_locally(plan: Plan, shards: Sequence[int], workers: int, keep: Keep) -> None:
    job = algebra.Job(workers=min(workers, len(shards)))
    with contextlib.closing(job.map(functools.partial(shard_bytes, plan), shards, algebra.Work.TASKS)) as contents:
        for shard, content in zip(shards, contents, strict=True):
            keep(shard, content)


def run_on_cluster(plan: Plan, shards: Sequence[int], client: Any, keep: Keep) -> None:
    """Dask gives a dead worker's shard to another. Only a few shards a worker are under way, to bound memory."""
    distributed = from_extra("distributed", "dask")
    waiting, running = iter(shards), dict[Any, int]()
    finished = distributed.as_completed(loop=client.loop)

    def refill() -> None:
        room = 2 * max(sum(client.nthreads().values()), 1) + 2 - len(running)
        for shard in itertools.islice(waiting, max(room, 0)):
            future = client.submit(shard_bytes, plan, shard, pure=False)
            running[future] = shard
            finished.add(future)

    try:
        refill()
        for future in finished:
            try:
                content = future.result()
            except (distributed.KilledWorker, distributed.CancelledError) as error:
                raise LimitReached(f"the cluster lost a shard ({type(error).__name__}); {_RESUME}") from None
            keep(running.pop(future), content)
            future.release()
            refill()
    finally:
        for future in running:
            future.release()
