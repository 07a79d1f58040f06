"""The one source of parallelism.

Work is cut into pieces whose number does not depend on the machine, and their results are used
in order, with BLAS on one thread. So the thread count changes no bit of any result.
"""

import os
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from functools import cache
from typing import Any, TypeVar

from threadpoolctl import ThreadpoolController

Piece = TypeVar("Piece")
Result = TypeVar("Result")

# Called with (results, their number, a label); gives the same results back. For progress bars.
Watcher = Callable[[Iterable[Any], int, str], Iterable[Any]]
watcher: ContextVar[Watcher | None] = ContextVar("watcher", default=None)

_LIMITS = ("KERNELSWEEP_THREADS", "NUMBA_NUM_THREADS", "OMP_NUM_THREADS")
_worker = threading.local()


def thread_count() -> int:
    """The cores that this process may use, or the first limit that its environment sets."""
    if hasattr(_worker, "busy"):
        return 1
    for name in _LIMITS:
        if (limit := os.environ.get(name, "")).isdigit() and int(limit):
            return int(limit)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@cache
def _blas(with_scipy: bool) -> list[Any]:
    """SciPy brings a BLAS of its own, so the list is made again once that is loaded."""
    return list(ThreadpoolController().select(user_api="blas").lib_controllers)


class _SerialBlas:
    """Holds BLAS to one thread for as long as any caller, on any thread, is inside."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._callers = 0

    def __enter__(self) -> None:
        with self._lock:
            if not self._callers:
                libraries = _blas("scipy.linalg" in sys.modules)
                self._counts = [(each, each.get_num_threads()) for each in libraries]
                for library, _ in self._counts:
                    library.set_num_threads(1)
            self._callers += 1

    def __exit__(self, *exception: object) -> None:
        with self._lock:
            self._callers -= 1
            if not self._callers:
                for library, count in self._counts:
                    library.set_num_threads(count)


serial_blas = _SerialBlas()


def in_order(
    work: Callable[[Piece], Result], pieces: Sequence[Piece], label: str = ""
) -> Iterable[Result]:
    """`work(piece)` for each piece, spread over the threads, a few results ahead at most."""
    return watched(_spread(work, pieces), len(pieces), label)


def watched(results: Iterable[Result], count: int, label: str) -> Iterable[Result]:
    watch = watcher.get()
    return (
        watch(results, count, label)
        if watch and label and not hasattr(_worker, "busy")
        else results
    )


def for_each(work: Callable[[Piece], object], pieces: Sequence[Piece], label: str = "") -> None:
    deque(in_order(work, pieces, label), maxlen=0)


def _spread(work: Callable[[Piece], Result], pieces: Sequence[Piece]) -> Iterator[Result]:
    threads = min(thread_count(), len(pieces)) if len(pieces) > 1 else 1
    with serial_blas:
        if threads <= 1:
            yield from map(work, pieces)
            return
        with _pool(threads) as pool:
            running: deque[Future[Result]] = deque()
            for piece in pieces:
                running.append(pool.submit(copy_context().run, work, piece))
                if len(running) > 3 * threads:
                    yield running.popleft().result()
            while running:
                yield running.popleft().result()


@contextmanager
def _pool(threads: int) -> Iterator[ThreadPoolExecutor]:
    pool = ThreadPoolExecutor(threads, initializer=setattr, initargs=(_worker, "busy", True))
    try:
        yield pool
    finally:
        pool.shutdown(cancel_futures=True)
