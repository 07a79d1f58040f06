"""Real submissions to the Slurm that `with_slurm.sh` starts."""

import os
import shutil
import subprocess
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil
import pytest

from kernelsweep.project import queue_watch
from steered import found_attributes
from workspace import KERNELSWEEP, ROOT, SNAKEMAKE, Workspace, small_example, wait_for
from workspace_of_tables import HOST, some_tables

pytestmark = pytest.mark.slurm

IMPATIENT = ["--seconds-between-status-checks", 1, "--slurm-init-seconds-before-status-checks", 1]
ON_SLURM = ["run", "--profile", "slurm", "--", *IMPATIENT, "--latency-wait", 3]
THEIR_RULES = """
rule whole:
    output: touch("whole")
    shell: "true"

rule half:
    output: "half"
    shell: "touch half; scancel --batch --signal KILL $SLURM_JOB_ID; sleep 60"
"""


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


def requests_and_peaks(head):
    """For each submission: its name, its cores, its megabytes, and the most that it then took."""
    requests, peaks = {}, Counter()
    while head.poll() is None:
        used = Counter()
        for process in psutil.process_iter():
            with suppress(psutil.Error, KeyError):
                number = process.environ()["SLURM_JOB_ID"]
                used[number] += process.memory_info().rss / 2**20
        if used.keys() - requests.keys():
            listing = ["squeue", "--noheader", "--states=all", "--format", "%i %C %m %k"]
            for line in subprocess.check_output(listing, text=True).splitlines():
                number, cores, memory, name = line.split()
                megabytes = float(memory[:-1]) * {"M": 1, "G": 1024}[memory[-1]]
                requests[number] = name, int(cores), megabytes
        peaks |= used
        time.sleep(0.05)
    return [(*requests[number], peak) for number, peak in peaks.items()]


@pytest.fixture
def forgetful_slurm():
    path = Path(os.environ["SLURM_TEST_CONF"])
    usual = path.read_text()
    path.write_text(usual + "MinJobAge=2\n")
    subprocess.run(["scontrol", "reconfigure"], check=True)
    yield
    path.write_text(usual)
    subprocess.run(["scontrol", "reconfigure"], check=True)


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
    assert messages.count("has been submitted with SLURM jobid") == 3  # One bundle for each stage.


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
    cluster = Workspace(tmp_path / "cluster", config | {"memory_factor": 0.55})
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


@pytest.mark.parametrize("hosted", [False, True], ids=["kernelsweep run", "as a module"])
def test_one_bad_file_loses_no_other_work(tmp_path, hosted):
    cluster = some_tables(tmp_path)
    if hosted:
        (tmp_path / "Snakefile").write_text(HOST)
        words = "--profile", ROOT / "profiles/slurm", *IMPATIENT, "--retries", 0
        cluster.call(*words, program=SNAKEMAKE[:-2], status=1)
    else:
        said = cluster.call(*ON_SLURM, "--retries", 1, status=1).stderr
        assert "line 3, column 'b': the value is missing" in said

    assert sorted(cluster.results.glob("*/scores.csv")) == [
        cluster.results / name / "scores.csv" for name in ("first", "last")
    ]
    # The bundle of data jobs, and then the bad one alone; a bundle of sigmas, and one of kernels.
    states = Counter(job["JobState"] for job in finished_jobs(cluster))
    assert states == {"FAILED": 3 - hosted, "COMPLETED": 2}


def test_submissions_ask_for_what_they_use(tmp_path):
    rows = np.random.default_rng(0).normal(size=(100_000, 40))
    np.savetxt(tmp_path / "t.csv", rows, delimiter=",")
    rings = {"generator": "rings", "samples": [500, 12_000], "seed": [1, 2]}
    config = {
        "datasets": {"rings": rings, "table": {"file": "t.csv", "y": "1", "samples": 9000}},
        "analyses": {
            "map": {"kind": "embedding", "data": "rings", "bandwidth": "scott"},
            "test": {"kind": "dependence", "data": "table", "bandwidth": 5, "permutations": 3},
        },
    }
    cluster = Workspace(tmp_path, config)
    with (tmp_path / "said").open("w") as said:  # Nothing would drain a pipe.
        head = subprocess.Popen(
            [*KERNELSWEEP, *map(str, ON_SLURM), "--retries", "0"], cwd=tmp_path, stderr=said
        )
    found = requests_and_peaks(head)
    print(*found, sep="\n")

    assert head.returncode == 0, (tmp_path / "said").read_text()
    assert len(cluster.artifacts("embed")) == 4
    assert all(cores == 1 and peak < asked < 2 * peak for _, cores, asked, peak in found)
    # The matrix of 12,000 rows was stored, as planned, and a bundle asked for room for only one.
    assert [550 < peak < 1100 for name, *_, peak in found if "light_embed" in name] == [True]


def test_a_job_keeps_within_a_smaller_grant_than_it_wanted(tmp_path):
    rings = {"generator": "rings", "samples": 15_000}
    analysis = {"kind": "embedding", "data": "rings", "bandwidth": 2}
    cluster = Workspace(tmp_path, {"datasets": {"rings": rings}, "analyses": {"map": analysis}})
    cluster.call(*ON_SLURM, "--retries", 0, "--resources", "mem_mb=600")

    [log] = cluster.results.glob("logs/embed/*")
    assert int(log.read_text().split()[-4]) < 450  # The stored matrix would take 900 MB.


def test_jobs_that_slurm_has_forgotten_are_judged_by_their_work(tmp_path, forgetful_slurm):
    """Each query also fails once, and then waits until Slurm has forgotten every job."""
    (squeue := tmp_path / "bin/squeue").parent.mkdir()
    real = shutil.which("squeue")
    squeue.write_text(
        '#!/bin/sh\nrm "$0.failed" 2>/dev/null || { touch "$0.failed"; exit 1; }\n'
        f'while [ -n "$({real} --noheader --states=all)" ]; do sleep 0.5; done\n'
        f'exec {real} "$@"\n'
    )
    squeue.chmod(0o755)
    cluster = some_tables(tmp_path, bandwidth=2)
    cluster.env["PATH"] = f"{squeue.parent}:{os.environ['PATH']}"
    (tmp_path / "Snakefile").write_text(HOST + THEIR_RULES)
    words = "all", "whole", "half", "--profile", ROOT / "profiles/slurm", *IMPATIENT, "--retries", 0
    said = cluster.call(*words, "--keep-going", program=SNAKEMAKE[:-2], status=1).stderr

    assert "Falling back to 'sacct'" in said
    assert len(list(cluster.results.glob("*/scores.csv"))) == 2
    assert (tmp_path / "whole").exists() and not (tmp_path / "half").exists()


def test_shards_ask_for_a_gpu_each_and_other_jobs_for_none(tmp_path):
    """Slurm's cards are only files, so each shard ends by saying that it has no GPU."""
    config = one_score(500, shards=2, device="cuda")
    config["analyses"]["plain"] = {"kind": "dependence", "data": "big", "bandwidth": 2}
    cluster, granted = Workspace(tmp_path, config), {}
    cluster.env["CUDA_VISIBLE_DEVICES"] = ""
    head = cluster.start(*ON_SLURM, "--retries", 0, "--quiet", "rules")
    while head.poll() is None:
        listing = ["squeue", "--noheader", "--Format", "JobID,tres-per-job:40,Comment:300"]
        granted |= {
            line.split()[0]: line
            for line in subprocess.check_output(listing, text=True).splitlines()
        }
        time.sleep(0.2)

    assert sorted(("shard" in line, "gpu:1" in line) for line in granted.values()) == [
        *[(False, False)] * 2,
        *[(True, True)] * 2,
    ]
    assert "device 'cuda' needs a GPU" in head.communicate()[1]
    assert len(cluster.table("plain")) == 5


def test_the_plugin_has_all_that_we_watch(tmp_path):
    found = found_attributes(tmp_path, [queue_watch], "--executor", "slurm")
    assert {"executor.run_uuid", "executor._submitted_job_clusters"} < found
