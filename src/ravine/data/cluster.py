"""Reaching a Dask cluster, and keeping partitions on its workers."""

import asyncio
import logging
import sys
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from functools import partial, reduce
from importlib.metadata import version
from operator import add
from typing import Any

from ravine.data.parts import P, Parts, T
from ravine.errors import InputError, TrainingError
from ravine.halt import Halt

_CONNECTING, _FIRST_WORKER = 5, 30  # seconds
_FAN_IN = 16  # sums that are added in one place


@contextmanager
def connected(address: str | None) -> Iterator[Any]:
    """A client of the scheduler at `address`, or None without one."""
    if address is None:
        yield None
        return
    try:
        from distributed import Client
    except ImportError:
        raise InputError(
            'A cluster needs Dask. In ravine\'s folder, run: pip install ".[dask]"'
        ) from None
    try:
        asyncio.run(asyncio.wait_for(_greet(address), _CONNECTING))
        client = Client(address, timeout=_CONNECTING)
    except (OSError, ValueError, RuntimeError) as error:
        raise InputError(
            f"Cannot reach a Dask scheduler at {address!r} ({str(error) or 'no answer'}). "
            f"Give the address that `dask scheduler` printed, such as tcp://host:8786."
        ) from error
    # Dask would log a traceback for a lost connection, which gets an error of its own.
    logging.getLogger("distributed").setLevel(logging.CRITICAL)
    logging.getLogger("distributed.client").setLevel(logging.CRITICAL)
    with client:
        _check_workers(client, address)
        yield client


async def _greet(address: str) -> None:
    """A client would wait for ever on a port that is open but silent."""
    from distributed import Security, rpc

    async with rpc(address, connection_args=Security().get_connection_args("client")) as other:
        if (kind := (await other.identity())["type"]) != "Scheduler":
            raise ValueError(f"that is a {kind}")


def _check_workers(client: Any, address: str) -> None:
    try:
        client.wait_for_workers(1, timeout=_FIRST_WORKER)
    except TimeoutError:
        raise InputError(
            f"The scheduler has no workers. Start some with: dask worker {address}"
        ) from None
    for worker, found in client.run(version, "ravine", on_error="return").items():
        if found != version("ravine"):
            raise InputError(f"The worker at {worker} needs ravine {version('ravine')} installed.")


def current_client() -> Any:
    """The user's Dask client, or None."""
    if distributed := sys.modules.get("distributed"):
        with suppress(ValueError):
            return distributed.default_client()
    return None


@contextmanager
def spread_over(client: Any) -> Iterator[None]:
    """Within it, this thread's committees and comparisons go to that cluster, if there is one."""
    if client is None:
        yield
        return
    from dask import config
    from joblib import parallel_config

    # The rows go with each task on purpose, so that they are not lost with a worker.
    quiet = {"distributed.admin.large-graph-warning-threshold": "1 TB"}
    with parallel_config("dask", client=client), config.set(quiet):
        yield


def is_spreading() -> bool:
    """Whether joblib sends work to a cluster. Not so within a fit that was itself sent there."""
    if not (distributed := sys.modules.get("distributed")):
        return False
    from joblib.parallel import get_active_backend

    with suppress(ValueError):
        distributed.get_worker()
        return False
    return type(get_active_backend()[0]).__name__ == "DaskDistributedBackend"


class OnCluster(Parts[P]):
    """The scheduler knows how each partition was made, so a lost one is made again."""

    def __init__(self, client: Any, futures: Sequence[Any]) -> None:
        self.client, self._futures = client, list(futures)

    def each(self, task: Callable[[int, P], T], halt: Halt) -> Iterator[T]:
        return iter(self._gather(self._submit(task), halt))

    def map(self, task: Callable[[int, P], T], halt: Halt) -> "OnCluster[T]":
        return OnCluster(self.client, self._submit(task))

    def total(self, task: Callable[[int, P], T], halt: Halt) -> T:
        futures = self._submit(task)
        while len(futures) > _FAN_IN:
            runs = [futures[at : at + _FAN_IN] for at in range(0, len(futures), _FAN_IN)]
            futures = self.client.map(partial(reduce, add), runs, pure=False)
        total: T = reduce(add, self._gather(futures, halt))
        return total

    def joined(self, join: Callable[[list[P]], P]) -> "OnCluster[P]":
        """All of them as one partition."""
        with _failing_clearly():
            return OnCluster(self.client, [self.client.submit(join, self._futures, pure=False)])

    def close(self) -> None:
        self._futures = []

    def _submit(self, task: Callable[[int, P], T]) -> list[Any]:
        with _failing_clearly():
            return list(self.client.map(task, range(len(self._futures)), self._futures, pure=False))

    def _gather(self, futures: list[Any], halt: Halt) -> list[Any]:
        """Futures that are dropped, as after a halt, are forgotten by the cluster."""
        from distributed import wait

        with _failing_clearly():
            while not all(future.done() for future in futures):
                halt.check()
                with suppress(TimeoutError):
                    wait(futures, timeout=0.1)
            halt.check()
            return list(self.client.gather(futures))


@contextmanager
def _failing_clearly() -> Iterator[None]:
    from distributed import KilledWorker
    from distributed.client import ClosedClientError
    from distributed.comm import CommClosedError

    try:
        yield
    except KilledWorker as error:
        raise TrainingError(
            "Several workers died on the same partition. Give them more memory, or use smaller "
            "partitions."
        ) from error
    except (CancelledError, ClosedClientError, CommClosedError) as error:
        raise TrainingError("The connection to the Dask scheduler was lost.") from error
