"""Control groups are trees of files here, laid out as the kernel shows them."""

import math
import os

import psutil
import pytest

from kernelsweep.common import grants
from kernelsweep.common.memory import available_memory, fits, machine_memory

GB = 10**9
V2 = "30 25 0:26 / /sys/fs/cgroup rw,nosuid shared:4 - cgroup2 cgroup2 rw,nsdelegate\n"
V1 = (
    "33 25 0:28 {0} /sys/fs/cgroup/cpu,cpuacct rw - cgroup cgroup rw,cpu,cpuacct\n"
    "34 25 0:29 {0} /sys/fs/cgroup/cpuset rw - cgroup cgroup rw,cpuset\n"
    "35 25 0:30 {0} /sys/fs/cgroup/memory rw - cgroup cgroup rw,memory\n"
    "36 25 0:31 / /sys/fs/cgroup/unified rw - cgroup2 cgroup2 rw\n"
)
# The process's groups, the mounts, and the files under /sys/fs/cgroup.
TREES = {
    "a container": (
        "0::/\n",
        V2,
        {"memory.max": 4 * GB, "memory.stat": f"file 7\nanon {GB}", "cpu.max": "250000 100000"},
    ),
    "nested, with the limits above": (
        "0::/slurm/job_7/step_0\n",
        V2,
        {
            "slurm/memory.max": 90 * GB,
            "slurm/cpu.max": "300000 100000",
            "slurm/job_7/memory.max": 4 * GB,
            "slurm/job_7/memory.stat": f"anon {GB}",
            "slurm/job_7/step_0/memory.max": "max",
            "slurm/job_7/step_0/cpu.max": "max 100000",
            "slurm/job_8/memory.max": GB,
        },
    ),
    "version 1": (
        "4:memory:/slurm/job_7/step_0\n3:cpuset:/other\n2:cpu,cpuacct:/slurm\n0::/\n",
        V1.format("/"),
        {
            "memory/slurm/job_7/step_0/memory.limit_in_bytes": 9223372036854771712,
            "memory/slurm/job_7/memory.limit_in_bytes": 4 * GB,
            "memory/slurm/job_7/memory.stat": f"rss 0\ntotal_rss {GB}",
            "cpu,cpuacct/cpu.cfs_quota_us": -1,
            "cpu,cpuacct/cpu.cfs_period_us": 100000,
            "cpu,cpuacct/slurm/cpu.cfs_quota_us": 150000,
            "cpu,cpuacct/slurm/cpu.cfs_period_us": 50000,
        },
    ),
    "version 1, with only the container's branch mounted": (
        "4:memory:/docker/a b/inner\n2:cpu,cpuacct:/docker/a b\n",
        V1.format("/docker/a\\040b"),
        {
            "memory/inner/memory.limit_in_bytes": 4 * GB,
            "memory/inner/memory.stat": f"total_rss {GB}",
            "cpu,cpuacct/cpu.cfs_quota_us": 300000,
            "cpu,cpuacct/cpu.cfs_period_us": 100000,
        },
    ),
}


@pytest.fixture(autouse=True)
def large_host(monkeypatch):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(64), raising=False)
    for name in [name for name in os.environ if name.startswith(("SLURM_", "KERNELSWEEP_"))]:
        monkeypatch.delenv(name)


@pytest.mark.parametrize("tree", TREES)
def test_control_groups_limit_cores_and_memory(tmp_path, tree):
    groups, mounts, limits = TREES[tree]
    files = {f"sys/fs/cgroup/{name}": value for name, value in limits.items()}
    files |= {"proc/self/cgroup": groups, "proc/self/mountinfo": mounts}
    for name, value in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(str(value))
    assert grants.granted_cores(tmp_path) == 3
    assert grants.granted_memory(tmp_path) == 4 * GB
    assert grants.room_in_cgroups(tmp_path) == 3 * GB


@pytest.mark.parametrize(
    ("variables", "cores", "memory"),
    [
        ("OMP_NUM_THREADS=2 SLURM_MEM_PER_NODE=0", 64, math.inf),
        ("SLURM_MEM_PER_NODE=1500 SLURM_CPUS_PER_TASK=100", 64, 1500 * 2**20),
        ("SLURM_MEM_PER_CPU=500 SLURM_CPUS_PER_TASK=4 SLURM_CPUS_ON_NODE=8", 4, 2000 * 2**20),
        ("SLURM_MEM_PER_CPU=500 SLURM_CPUS_ON_NODE=8", 64, 4000 * 2**20),
        (f"SLURM_MEM_PER_NODE=1500 {grants.JOB_MEGABYTES}=1000", 64, GB),
    ],
)
def test_a_scheduler_limits_them_too(tmp_path, monkeypatch, variables, cores, memory):
    for setting in variables.split():
        monkeypatch.setenv(*setting.split("="))
    assert (grants.granted_cores(tmp_path), grants.granted_memory(tmp_path)) == (cores, memory)


def test_work_must_fit_in_what_is_left_of_the_grant(monkeypatch):
    used = psutil.Process().memory_info()
    granted = (used.rss - getattr(used, "shared", 0)) // 2**20 + 200
    monkeypatch.setenv("SLURM_MEM_PER_NODE", str(granted))
    assert machine_memory() == granted * 2**20
    assert available_memory() == pytest.approx(200 * 2**20, rel=0.1)
    assert fits(100e6) and not fits(200e6)
