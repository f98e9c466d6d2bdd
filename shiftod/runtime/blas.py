"""Limit the threads of BLAS and OpenMP, the libraries under NumPy and scikit-learn.

After a call, their idle threads spin for a tenth of a second, on the cores that our own threads need.
"""

import os
import sys
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from functools import cache, lru_cache

from threadpoolctl import ThreadpoolController

_thread_pools = cache(ThreadpoolController)

_lock = threading.Lock()
_limit = ExitStack()
_users = 0


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Hold BLAS to one thread.

    The limit holds for the whole process, so the first thread in sets it and the last one out lifts it.
    """
    global _users
    with _lock:
        if not _users:
            _limit.enter_context(_thread_pools().limit(limits=1, user_api="blas"))
        _users += 1
    try:
        yield
    finally:
        with _lock:
            _users -= 1
            if not _users:
                _limit.close()


@lru_cache(1)
def _openmp_pools(n_modules: int) -> ThreadpoolController:
    """The loaded copies of OpenMP. An import may load another, so the number of modules is the cache's key."""
    return ThreadpoolController().select(user_api="openmp")


def openmp_threads(count: int) -> AbstractContextManager[object]:
    """Hold OpenMP to `count` threads. The limit holds only for the calling thread, so each worker sets its own."""
    limiter: AbstractContextManager[object] = _openmp_pools(len(sys.modules)).limit(limits=count)
    return limiter


def _start_afresh() -> None:
    """Lift the limit in a forked child, where the threads that held it do not exist."""
    global _users
    _users = 0
    _limit.close()
    _lock.release()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_lock.acquire, after_in_parent=_lock.release, after_in_child=_start_afresh)
