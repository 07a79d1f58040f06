"""Saying at the start that work will not fit in memory."""

import math
import os
from pathlib import Path

from kernelsweep.common.errors import NotEnoughMemoryError
from kernelsweep.common.wording import as_size

_ALWAYS_FITS = 64e6
_MEGABYTE_LIMITS = ("KERNELSWEEP_MEMORY_MB", "SLURM_MEM_PER_NODE")
_CGROUP_LIMIT = Path("/sys/fs/cgroup/memory.max")


def available_memory() -> float:
    """Bytes that this process can still take, within its container's or its job's limit."""
    import psutil

    limits = [float(os.environ.get(name) or "inf") * 1e6 or math.inf for name in _MEGABYTE_LIMITS]
    if _CGROUP_LIMIT.exists() and (limit := _CGROUP_LIMIT.read_text().strip()).isdigit():
        limits.append(int(limit))
    return min(psutil.virtual_memory().available, min(limits) - psutil.Process().memory_info().rss)


def fits(size: float) -> bool:
    return size < _ALWAYS_FITS or size < 0.8 * available_memory()


def require_memory(size: float, what: str, remedy: str) -> None:
    if not fits(size):
        raise NotEnoughMemoryError(
            f"{what} needs {as_size(size)} of memory and "
            f"{as_size(max(available_memory(), 0))} is available; {remedy}"
        )
