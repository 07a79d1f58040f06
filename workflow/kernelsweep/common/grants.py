"""The cores and memory that this process has been granted, by its container or by its scheduler."""

import math
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path, PurePosixPath

JOB_MEGABYTES = "KERNELSWEEP_GRANT_MB"  # A job of the pipeline sets it, from its command line.
_ROOT = Path("/")


def granted_cores(root: Path = _ROOT) -> int:
    """The least of the affinity mask, the CPU quota and Slurm's grant. `root` holds /proc."""
    usable = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return math.ceil(min(usable or 1, _quota(root), _variable("SLURM_CPUS_PER_TASK") or math.inf))


def granted_memory(root: Path = _ROOT) -> float:
    """Bytes, for this process and all that share its grant. Infinite where nothing limits it."""
    return min([job_memory(), *(limit for _, limit in _memory_limits(root))])


def job_memory() -> float:
    """Bytes that a scheduler has granted, whether or not a control group enforces them."""
    cores = _variable("SLURM_CPUS_PER_TASK") or _variable("SLURM_CPUS_ON_NODE") or 1
    mebibytes = _variable("SLURM_MEM_PER_NODE") or cores * _variable("SLURM_MEM_PER_CPU")
    return min(mebibytes * 2**20 or math.inf, _variable(JOB_MEGABYTES) * 1e6 or math.inf)


def room_in_cgroups(root: Path = _ROOT) -> float:
    """Bytes left under the tightest limit. Cached files count as free, since they give way."""
    room = math.inf
    for folder, limit in _memory_limits(root):
        words = _words(folder / "memory.stat")
        used = dict(zip(words[::2], words[1::2], strict=False))
        room = min(room, limit - int(used.get("anon") or used.get("total_rss") or 0))
    return room


def _variable(name: str) -> int:
    """0 where it is unset, which is also Slurm's word for no limit."""
    return int(value) if (value := os.environ.get(name, "")).isdecimal() else 0


@cache
def _quota(root: Path) -> float:
    cores = math.inf
    for folder in _cgroups(root, "cpu"):
        first_version = _words(folder / "cpu.cfs_quota_us") + _words(folder / "cpu.cfs_period_us")
        match _words(folder / "cpu.max") or first_version:
            case [quota, period] if quota.isdecimal():  # Otherwise "max" or -1.
                cores = min(cores, int(quota) / int(period))
    return cores


@cache
def _memory_limits(root: Path) -> list[tuple[Path, int]]:
    return [
        (folder, int(limit))
        for folder in _cgroups(root, "memory")
        for limit in _words(folder / "memory.max") or _words(folder / "memory.limit_in_bytes")
        if limit.isdecimal() and int(limit) < 2**62  # Version 1 spells no limit as nearly 2**63.
    ]


def _cgroups(root: Path, controller: str) -> Iterator[Path]:
    """The folder of our control group and of each above it, since any of them may set a limit."""
    entries = (line.split(":", 2) for line in _text(root / "proc/self/cgroup").splitlines())
    groups = {name: path for _, names, path in entries for name in names.split(",")}
    for line in _text(root / "proc/self/mountinfo").splitlines():
        place, _, described = (part.split(" ") for part in line.partition(" - "))
        if described[0] == "cgroup2":
            group = groups.get("")
        elif described[0] == "cgroup" and controller in described[-1].split(","):
            group = groups.get(controller)
        else:
            continue
        # A container mounts only its own branch, yet may see its group's whole path.
        branch, mount = map(_unescaped, place[3:5])
        path = PurePosixPath(group or "/")
        within = path.relative_to(branch) if path.is_relative_to(branch) else PurePosixPath()
        yield from (root / mount.lstrip("/") / each for each in (within, *within.parents))


def _unescaped(field: str) -> str:
    return re.sub(r"\\([0-7]{3})", lambda found: chr(int(found[1], 8)), field)


def _words(path: Path) -> list[str]:
    return _text(path).split()


def _text(path: Path) -> str:
    with suppress(OSError):
        return os.fsdecode(path.read_bytes())
    return ""
