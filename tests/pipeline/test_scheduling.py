"""Bundles, failures and memory under real Snakemake, where no Slurm is needed to show them."""

import json
import os
import signal

import pytest

from flockless import without_flock
from workspace import ROOT, SNAKEMAKE, Workspace, wait_for
from workspace_of_tables import HOST, some_tables

SUBMIT = """\
#!/bin/sh
sed -n 's/^# properties = //p' "$1" >>submitted
{}
sh "$1" >&2
echo 1
"""


def submit(space, *flags, before="", status=0):
    """What a scheduler that runs each job at once was asked for."""
    (script := space.folder / "submit").write_text(SUBMIT.format(before))
    script.chmod(0o755)
    words = ["--executor", "cluster-generic", "--cluster-generic-submit-cmd", script, "--jobs", 1]
    words += ["--seconds-between-status-checks", 1, "--snakefile", ROOT / "Snakefile"]
    space.call(*words, *flags, program=SNAKEMAKE, status=status)
    return list(map(json.loads, (space.folder / "submitted").read_text().splitlines()))


def published(space):
    return sorted(path.parent.name for path in space.results.glob("*/scores.csv"))


def test_a_failed_member_of_a_bundle_is_retried_alone(tmp_path):
    space = some_tables(tmp_path, bandwidth=2)
    sent = submit(space, "--group-components", "light_data=9", "light_kernel=9", status=1)
    assert published(space) == ["first", "last"]
    assert sorted(len(each["output"]) for each in sent) == [1, 2, 3]


def test_a_bundle_that_never_ran_costs_no_retry_and_asks_for_its_largest_member(tmp_path):
    data = {"generator": "gaussian", "samples": [10, 100_000], "dimensions": 9}
    analysis = {"kind": "dependence", "data": "d", "kernel": "linear"}
    space = Workspace(tmp_path, {"datasets": {"d": data}, "analyses": {"a": analysis}})
    refuse = """grep -q '"type": "group"' "$1" && exit 1"""
    bundle, *alone = submit(
        space, "--group-components", "light_data=2", "--until", "data", before=refuse
    )
    assert len(space.artifacts("data")) == len(alone) == 2
    small, large = sorted(each["resources"]["mem_mb"] for each in alone)
    assert small < large == bundle["resources"]["mem_mb"] and bundle["threads"] == 1


def test_a_host_keeps_going_past_our_failures_but_not_its_own(tmp_path):
    space = some_tables(tmp_path, bandwidth=2)
    theirs = '\nrule theirs:\n    priority: 99\n    output: "never"\n    shell: "false"\n'
    (tmp_path / "Snakefile").write_text(HOST + theirs)
    one_core = [*SNAKEMAKE[:-1], "1", "--scheduler", "greedy"]
    space.call("all", "theirs", program=one_core, status=1)
    assert published(space) == []
    space.call(program=one_core, status=1)
    assert published(space) == ["first", "last"]


@pytest.mark.parametrize(("granted", "at_once"), [("", 2), ("400", 1)])
def test_local_jobs_share_the_memory_that_is_granted(tmp_path, granted, at_once):
    data = {"generator": "gaussian", "samples": 50, "trial": [1, 2]}
    analysis = {"kind": "dependence", "data": "d", "bandwidth": 2}
    config = {"datasets": {"d": data}, "analyses": {"a": analysis}, "memory_factor": 3}
    space = Workspace(tmp_path, config)
    space.env = {"SLURM_MEM_PER_NODE": granted}
    said = space.call("run", "--cores", 2, "--", "--until", "data").stderr
    assert f"Execute {at_once} jobs" in said and f"Execute {3 - at_once} jobs" not in said


def test_a_run_takes_the_cores_that_are_granted(tmp_path):
    space = some_tables(tmp_path)
    space.env = {"SLURM_CPUS_PER_TASK": "1"}
    assert "Provided cores: 1 " in space.call("run", "first", "--", "--until", "data").stderr


def test_without_flock_a_run_refuses_a_rival_and_follows_a_killed_one(tmp_path):
    space = some_tables(tmp_path, bandwidth=2)
    space.env = without_flock(tmp_path / "site", 524)
    head = space.start("run", "first", start_new_session=True)
    wait_for(lambda: space.artifacts("data"), head)
    os.killpg(head.pid, signal.SIGSTOP)
    try:
        assert "another run is already working" in space.call("clean", status=1).stderr
    finally:
        os.killpg(head.pid, signal.SIGKILL)
    head.communicate()
    os.utime(marker := space.results / ".kernelsweep/lock.held", (0, 0))  # A minute passes.
    space.run("first")
    assert published(space) == ["first"] and not marker.exists()


def test_the_longest_chain_of_jobs_starts_first(tmp_path):
    data = {"generator": "student_t", "samples": [50, 3000, 60, 70], "dimensions": 3}
    analysis = {"kind": "dependence", "data": "d"}
    space = Workspace(tmp_path, {"datasets": {"d": data}, "analyses": {"a": analysis}})
    space.run("--cores", 1)
    for stage in "data", "sigma", "kernel":
        assert "3000" in min(space.artifacts(stage), key=lambda path: path.stat().st_mtime_ns).name
