"""Saying at the start that work will not fit in memory, or will take hours."""

import math
import os
import warnings
from pathlib import Path

from kernelsweep.common import costs as cost
from kernelsweep.common.threads import thread_count

_ALWAYS_FITS = 64e6
_MEGABYTE_LIMITS = ("KERNELSWEEP_MEMORY_MB", "SLURM_MEM_PER_NODE")
_CGROUP_LIMIT = Path("/sys/fs/cgroup/memory.max")


class SlowWorkWarning(UserWarning):
    """The work that is starting will take an hour or more."""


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
        raise ValueError(
            f"{what} needs {cost.as_size(size)} of memory and "
            f"{cost.as_size(max(available_memory(), 0))} is available; {remedy}"
        )


def warn_if_slow(core_seconds: float, what: str) -> None:
    if core_seconds > cost.LONG_SECONDS and core_seconds / thread_count() > cost.LONG_SECONDS:
        warnings.warn(
            f"{what} may take {cost.as_duration(core_seconds / thread_count())}; "
            "approximation 'nystrom' is quick, and reports its own error",
            SlowWorkWarning,
            stacklevel=2,
        )
