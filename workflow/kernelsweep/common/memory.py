"""Saying at the start that work will not fit in memory."""

import math
import os

from kernelsweep.common import grants
from kernelsweep.common.errors import NotEnoughMemoryError
from kernelsweep.common.wording import as_size

USABLE_SHARE = 0.8  # Of what is available, by any one piece of work.
_ALWAYS_FITS = 64e6


def machine_memory() -> float:
    """Bytes that this process and its children may take in all."""
    import psutil

    return min(psutil.virtual_memory().total, grants.granted_memory())


def available_memory() -> float:
    """Bytes that this process can still take, within its container's or its job's limit."""
    import psutil

    used = psutil.Process().memory_info()
    cap = float(os.environ.get("KERNELSWEEP_MEMORY_MB") or "inf") * 1e6 or math.inf
    # The pages of a mapped file give way, and the file may be larger than the grant.
    in_job = grants.job_memory() - used.rss + getattr(used, "shared", 0)
    return min(psutil.virtual_memory().available, grants.room_in_cgroups(), in_job, cap - used.rss)


def fits(size: float) -> bool:
    return size < _ALWAYS_FITS or size < USABLE_SHARE * available_memory()


def require_memory(size: float, what: str, remedy: str) -> None:
    if not fits(size):
        raise NotEnoughMemoryError(
            f"{what} needs {as_size(size)} of memory and "
            f"{as_size(max(available_memory(), 0))} is available; {remedy}"
        )
