"""Giving each job on one machine a GPU of its own."""

import platform
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import cycle
from pathlib import Path
from time import sleep

from kernelsweep.common.locks import PathLock


@contextmanager
def free_card(count: int, folder: Path) -> Iterator[str]:
    """The name of one of `count` cards, which no other job that shares `folder` gets meanwhile."""
    for number in cycle(range(count)):
        try:
            lock = PathLock(folder / f"{platform.node()}-{number}", wait=False)
            break
        except TimeoutError:
            sleep(0.05)
    with lock:
        yield f"cuda:{number}"
