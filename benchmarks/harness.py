"""Side-by-side timing. A benchmark module lists its `Comparison`s in `COMPARISONS`."""

import ctypes
import gc
import statistics
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import psutil

SECONDS_PER_SIDE = 2.0


@dataclass(frozen=True)
class Contest:
    """Two calls on the same inputs. `disagreement(ours, theirs)` must stay within `tolerance`."""

    ours: Callable[[], Any]
    theirs: Callable[[], Any]
    disagreement: Callable[[Any, Any], float]
    tolerance: float = 1e-9
    warm_theirs: Callable[[], Any] | None = None  # A small run, for a peer too slow to repeat.
    peer_share: float = 1.0  # Of the work, where the peer does only some of many equal parts.


@dataclass(frozen=True)
class Comparison:
    work: str
    peer: str
    setup: Callable[[], Contest]  # Makes the inputs and imports the peer; not timed.


@dataclass(frozen=True)
class Timing:
    seconds: float
    peak_bytes: int
    answer: Any


def gap(ours: float, theirs: float) -> float:
    return abs(ours - theirs)


def run(comparison: Comparison) -> dict[str, Any]:
    contest = comparison.setup()
    ours, theirs = measure(contest.ours), measure(contest.theirs, contest.warm_theirs)
    disagreement = float(contest.disagreement(ours.answer, theirs.answer))
    if not disagreement <= contest.tolerance:
        raise AssertionError(f"{comparison.work}: the answers differ by {disagreement:g}")
    return {
        "work": comparison.work,
        "peer": comparison.peer,
        "seconds": ours.seconds,
        "peer_seconds": theirs.seconds / contest.peer_share,
        "bytes": ours.peak_bytes,
        "peer_bytes": theirs.peak_bytes,
        "disagreement": disagreement,
    }


def measure(call: Callable[[], Any], warm_up: Callable[[], Any] | None = None) -> Timing:
    """The median time of warm runs, and the most memory that one run adds to the process."""
    time.sleep(0.3)  # Lets the other side's BLAS threads stop spinning.
    (warm_up or call)()
    answer, first, peak = _watched(call)
    times = [first] if first > SECONDS_PER_SIDE else []
    while sum(times) < SECONDS_PER_SIDE or (len(times) < 3 and first < 2 * SECONDS_PER_SIDE):
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return Timing(statistics.median(times), peak, answer)


def _watched(call: Callable[[], Any]) -> tuple[Any, float, int]:
    gc.collect()
    getattr(ctypes.CDLL(None), "malloc_trim", int)(0)  # Freed pages would hide new use.
    process, done = psutil.Process(), threading.Event()
    sizes = [process.memory_info().rss]

    def watch() -> None:
        while not done.wait(0.005):
            sizes.append(process.memory_info().rss)

    watcher = threading.Thread(target=watch)
    watcher.start()
    start = time.perf_counter()
    try:
        answer = call()
    finally:
        seconds = time.perf_counter() - start
        sizes.append(process.memory_info().rss)
        done.set()
        watcher.join()
    return answer, seconds, max(sizes) - sizes[0]
