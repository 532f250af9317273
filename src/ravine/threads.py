"""Running a few long calls side by side."""

import os
import sys
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager
from functools import lru_cache
from threading import Lock
from typing import TypeVar

from threadpoolctl import ThreadpoolController

from ravine.errors import InputError
from ravine.halt import Halt

T = TypeVar("T")
TICK = 0.05  # the most seconds of one wait, since Ctrl-C does not end a wait on Windows

# Finding the libraries takes milliseconds, so it is done again only if more modules are loaded.
_libraries = lru_cache(1)(lambda _modules: ThreadpoolController())
_limits = ExitStack()
_holders = 0  # blocks that are inside `one_blas_thread`
_lock = Lock()  # for those two


def count_threads(asked: int | None) -> int:
    """-1 means every core, -2 all but one, and so on. None means every core, or joblib's say."""
    if asked is None and (joblib := sys.modules.get("joblib.parallel")):
        backend, asked = joblib.get_active_backend()
        if backend.nesting_level:  # in a worker, whose share of the cores joblib passes this way
            share = os.environ.get("OMP_NUM_THREADS", "")
            asked = int(share) if share.isdigit() and int(share) else 1
    if asked == 0:
        raise InputError("The number of threads cannot be 0. Use -1 for every core.")
    if asked is not None and asked > 0:
        return asked
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return max(1, (cores or 1) + 1 + (asked or -1))


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Limit BLAS to one thread. The products are small, and idle threads would spin.

    The limit is the whole process's, so of fits that overlap, only the last to end lifts it.
    """
    global _holders
    with _lock:
        _limits.enter_context(_libraries(len(sys.modules)).limit(limits=1, user_api="blas"))
        _holders += 1
    try:
        yield
    finally:
        with _lock:
            _holders -= 1
            if not _holders:
                _limits.close()


def run_all(tasks: Sequence[Callable[[], T]], threads: int, halt: Halt) -> list[T]:
    """The tasks' results in order. The caller only waits, so Ctrl-C reaches it and halts them."""
    with ThreadPoolExecutor(max(1, min(threads, len(tasks)))) as pool:
        try:
            return [_result(future) for future in [pool.submit(task) for task in tasks]]
        except BaseException:
            halt.set()
            raise


def _result(future: Future[T]) -> T:
    while not future.done():
        wait([future], TICK)
    return future.result()
