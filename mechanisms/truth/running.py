"""Spreads shards over this process, local processes or a Dask cluster."""

import contextlib
import itertools
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, wait
from typing import Any

import loky

from algebra import InputError, LimitReached
from mechanisms.truth.extras import from_extra
from mechanisms.truth.plan import Plan
from mechanisms.truth.shards import shard_bytes

Keep = Callable[[int, bytes], None]
_CONNECT_SECONDS, _IDLE_SECONDS, _RESTARTS = 10, 10, 2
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
    if min(workers, len(shards)) <= 1:
        for shard in shards:
            keep(shard, shard_bytes(plan, shard))
        return
    left = dict.fromkeys(shards)
    for _ in range(_RESTARTS + 1):
        # Idle workers end by themselves, so a killed run leaves none behind.
        executor = loky.ProcessPoolExecutor(min(workers, len(left)), timeout=_IDLE_SECONDS)
        waiting, running = iter(list(left)), dict[Any, int]()
        try:
            while left:
                for shard in itertools.islice(waiting, 2 * workers - len(running)):
                    running[executor.submit(shard_bytes, plan, shard)] = shard
                for future in wait(running, return_when=FIRST_COMPLETED).done:
                    keep(running[future], future.result())
                    del left[running.pop(future)]
            return
        except loky.BrokenProcessPool:
            continue
        finally:
            executor.shutdown(kill_workers=bool(left))
    raise LimitReached(f"worker processes keep dying, most likely for lack of memory; {_RESUME}")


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
