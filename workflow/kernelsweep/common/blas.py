"""Holding BLAS to one thread while we work, and leaving it as it was, on any thread."""

import os
import sys
import threading
from functools import cache
from typing import Any

from threadpoolctl import ThreadpoolController

Counts = list[tuple[Any, int]]  # Libraries, with the thread count that each had.


@cache
def _libraries(with_scipy: bool) -> tuple[list[Any], list[Any]]:
    """Those with one limit for the process, and those with one for each thread.

    SciPy brings a BLAS of its own, so the lists are made again once that is loaded.
    """
    found = ThreadpoolController().select(user_api="blas").lib_controllers
    own = [
        each
        for each in found
        if each.internal_api == "mkl" or getattr(each, "threading_layer", "") == "openmp"
    ]
    return [each for each in found if each not in own], own


def _set(library: Any, count: int) -> Any:
    """Since 3.8, threadpoolctl's own setter gives OpenBLAS to the first thread that calls it, for
    good, and then ignores all others: ours and the host's alike."""
    return getattr(library, "_real_set_num_threads", library.set_num_threads)(count)


def _limit(libraries: list[Any], counts: Counts) -> None:
    for library in libraries:
        if all(library.filepath != known.filepath for known, _ in counts):
            count, previous = library.get_num_threads(), _set(library, 1)
            # MKL returns this thread's limit, which is 0 where it follows the process's.
            counts.append((library, previous if library.internal_api == "mkl" else count))


def _restore(counts: Counts) -> None:
    while counts:
        library, count = counts.pop()
        if library.get_num_threads() == 1:  # Otherwise the host has set another since.
            _set(library, count)


class _Holder(threading.local):
    def __init__(self) -> None:
        self.depth, self.counts = 0, Counts()


class _SerialBlas:
    """The process's limit lasts for as long as any thread is inside."""

    def __init__(self) -> None:
        self._lock, self._own = threading.RLock(), _Holder()
        self._threads, self._counts = 0, Counts()
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(
                before=self._lock.acquire,
                after_in_parent=self._lock.release,
                after_in_child=self._forget_other_threads,
            )

    def __enter__(self) -> None:
        if not self._own.depth:
            with self._lock:
                shared, own = _libraries("scipy.linalg" in sys.modules)
                _limit(shared, self._counts)
                _limit(own, self._own.counts)
                self._threads += 1
        self._own.depth += 1

    def __exit__(self, *exception: object) -> None:
        self._own.depth -= 1
        if not self._own.depth:
            with self._lock:
                _restore(self._own.counts)
                self._threads -= 1
                if not self._threads:
                    _restore(self._counts)

    def _forget_other_threads(self) -> None:
        self._threads = int(self._own.depth > 0)
        if not self._threads:
            _restore(self._counts)
        self._lock.release()


serial_blas = _SerialBlas()
