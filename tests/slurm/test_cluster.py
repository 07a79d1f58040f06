"""Real submissions to the Slurm that `with_slurm.sh` starts."""

import os
import subprocess
from pathlib import Path

import numpy as np
import pytest

from workspace import ROOT, SNAKEMAKE, Workspace, small_example, wait_for

pytestmark = pytest.mark.slurm

IMPATIENT = ["--seconds-between-status-checks", 1, "--slurm-init-seconds-before-status-checks", 1]
ON_SLURM = ["run", "--profile", "slurm", "--", *IMPATIENT, "--latency-wait", 3]


def one_score(samples, dimensions=3, **settings):
    data = {"generator": "student_t", "nu": 3, "samples": samples, "dimensions": dimensions}
    analysis = {"kind": "dependence", "data": "big", "bandwidth": 2, **settings}
    return {"datasets": {"big": data}, "analyses": {"one": analysis}}


def local_table(tmp_path, config, analysis="one"):
    local = Workspace(tmp_path / "local", config)
    local.run()
    return local.table(analysis)


def finished_jobs(space):
    """Slurm's own record of the jobs that ran in this folder."""
    lines = Path(os.environ["SLURM_TEST_JOBS"]).read_text().splitlines()
    own = (line for line in lines if f"WorkDir={space.folder} " in line)
    return [dict(field.partition("=")[::2] for field in line.split()) for line in own]


def running(rule):
    listing = ["squeue", "--noheader", "--states", "RUNNING", "--format", "%i %k"]
    lines = subprocess.check_output(listing, text=True).splitlines()
    return [line.split()[0] for line in lines if rule in line]


def test_a_small_study_equals_a_local_run_though_the_config_is_edited(tmp_path):
    grid = {"samples": [50, 200], "dimensions": [2, 10]}
    config = {
        "datasets": {"gauss": {"generator": "gaussian", "std": [1, 11], **grid, "batch": "std"}},
        "analyses": {
            "study": {
                "kind": "dependence",
                "data": "gauss",
                "bandwidth": ["scott", {"rule": "median", "percent": [20, 80]}],
                "per_dimension": [True, False],
                "batch": ["bandwidth", "per_dimension"],
            }
        },
    }
    cluster = Workspace(tmp_path / "on a cluster", config)
    profile = ["--profile", ROOT / "profiles/slurm", "--snakefile", ROOT / "Snakefile"]
    head = cluster.start("study", *profile, *IMPATIENT, program=SNAKEMAKE[:-2])
    wait_for(lambda: running("data"), head)
    (cluster.folder / "config.yaml").write_text("seed: [not even YAML")
    _, messages = head.communicate(timeout=600)

    assert head.returncode == 0, messages
    assert cluster.table("study").equals(local_table(tmp_path, config, "study"))
    assert len(cluster.artifacts("kernel")) == 4
    assert messages.count("has been submitted with SLURM jobid") == 3  # One group for each stage.


def test_a_sharded_score_recovers_from_scancel(tmp_path):
    cluster = Workspace(tmp_path / "cluster", one_score(30_000, shards=3))
    head = cluster.start(*ON_SLURM)
    subprocess.run(["scancel", wait_for(lambda: running("kernel"), head)[0]], check=True)
    _, messages = head.communicate(timeout=600)

    assert head.returncode == 0, messages
    assert [job["JobState"] for job in finished_jobs(cluster)].count("CANCELLED") == 1
    assert len(cluster.artifacts("kernel")) == 3
    whole = local_table(tmp_path, one_score(30_000))
    np.testing.assert_allclose(cluster.table("one")["score"], whole["score"], rtol=1e-12)


def test_memory_grows_after_an_out_of_memory_kill(tmp_path):
    config = one_score(20_000, dimensions=400)
    cluster = Workspace(tmp_path / "cluster", config | {"memory_factor": 0.3})
    cluster.call(*ON_SLURM)

    logs = [path.read_text() for path in cluster.folder.glob(".snakemake/slurm_logs/**/*.log")]
    assert any("xceeded" in log and "memory limit" in log for log in logs)
    assert cluster.table("one").equals(local_table(tmp_path, config))


def test_the_example_runs_as_a_module_with_its_own_code(tmp_path):
    cluster, local = (small_example(tmp_path / name) for name in ("cluster", "local"))
    profile = ["--profile", ROOT / "profiles/slurm", "--latency-wait", 3]
    cluster.call(*profile, *IMPATIENT, program=SNAKEMAKE[:-2])
    local.call(program=SNAKEMAKE)

    assert cluster.published() == local.published()
    assert (cluster.folder / "paper.tar.gz").exists()
    assert len(finished_jobs(cluster)) >= 4
