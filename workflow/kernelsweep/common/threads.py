"""The one source of parallelism.

Work is cut into pieces whose number does not depend on the machine, and their results are used
in order, with BLAS on one thread. So the thread count changes no bit of any result.
"""

import math
import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from contextvars import ContextVar, copy_context
from typing import Any, TypeVar

from kernelsweep.common.blas import serial_blas
from kernelsweep.common.grants import granted_cores

Piece = TypeVar("Piece")
Result = TypeVar("Result")

# Called with (results, their number, a label); gives the same results back. For progress bars.
Watcher = Callable[[Iterable[Any], int, str], Iterable[Any]]
watcher: ContextVar[Watcher | None] = ContextVar("watcher", default=None)

_LIMITS = ("KERNELSWEEP_THREADS", "NUMBA_NUM_THREADS", "OMP_NUM_THREADS")
_SECONDS_WORTH_A_THREAD = 2e-3  # By the estimates, which err on the slow side.
_worker = threading.local()
_kept: ContextVar[ThreadPoolExecutor | None] = ContextVar("pool", default=None)


def thread_count() -> int:
    """The cores that this process may use, or the first limit that its environment sets."""
    if hasattr(_worker, "busy"):
        return 1
    for name in _LIMITS:
        if (limit := os.environ.get(name, "")).isdigit() and int(limit):
            return int(limit)
    return granted_cores()


def in_order(
    work: Callable[[Piece], Result],
    pieces: Sequence[Piece],
    label: str = "",
    seconds: float = math.inf,
) -> Iterable[Result]:
    """`work(piece)` for each piece, spread over the threads, a few results ahead at most.

    `seconds` is about what it all takes on one core. Short work gets few threads, or none.
    """
    useful = int(min(len(pieces), seconds / _SECONDS_WORTH_A_THREAD))
    threads = min(thread_count(), useful) if useful > 1 else 1
    return watched(_spread(work, pieces, threads), len(pieces), label)


def watched(results: Iterable[Result], count: int, label: str) -> Iterable[Result]:
    watch = watcher.get()
    return (
        watch(results, count, label)
        if watch and label and not hasattr(_worker, "busy")
        else results
    )


def for_each(
    work: Callable[[Piece], object],
    pieces: Sequence[Piece],
    label: str = "",
    seconds: float = math.inf,
) -> None:
    deque(in_order(work, pieces, label, seconds), maxlen=0)


@contextmanager
def kept_threads() -> Iterator[None]:
    """For a run of short steps, which would otherwise each start and end threads of their own."""
    if _kept.get() or thread_count() == 1:
        yield
        return
    with _pool(thread_count()) as pool:
        token = _kept.set(pool)
        try:
            yield
        finally:
            _kept.reset(token)


def _spread(
    work: Callable[[Piece], Result], pieces: Sequence[Piece], threads: int
) -> Iterator[Result]:
    def alone(piece: Piece) -> Result:
        with serial_blas:  # And not around the loop, which its caller may never finish.
            return work(piece)

    if threads == 1:
        yield from map(alone, pieces)
        return
    with nullcontext(kept) if (kept := _kept.get()) else _pool(threads) as pool:
        running: deque[Future[Result]] = deque()
        for piece in pieces:
            running.append(pool.submit(copy_context().run, alone, piece))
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
