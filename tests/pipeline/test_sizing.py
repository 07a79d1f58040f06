"""What the planner asks for, against what jobs find and need."""

import gzip
import json
import sys
import tracemalloc

import h5py
import numpy as np
import pandas as pd
import pytest
from safetensors.numpy import save_file

from kernelsweep.common import job_costs
from kernelsweep.kpca.eigen import working_memory
from kernelsweep.project.project import Project
from kernelsweep.runner import bootstrap
from kernelsweep.runner.guessing import outlines
from kernelsweep.runner.sizing import Sizing
from workspace import Workspace

SNAKEMAKE_MB = int(job_costs.SNAKEMAKE_BYTES / 1e6)
ROWS = np.random.default_rng(0).normal(size=(10_000, 12))
TABLE = pd.DataFrame(ROWS, columns=list("abcdefghijkl"))


def write_hdf5(path):
    with h5py.File(path, "w") as file:
        file["rows"] = ROWS


WRITERS = {
    "t.csv": lambda path: TABLE.to_csv(path, index=False),
    "t.txt": lambda path: np.savetxt(path, ROWS),
    "t.tsv.gz": lambda path: TABLE.to_csv(path, sep="\t", index=False, compression=QUICK),
    "t.parquet": TABLE.to_parquet,
    "t.npy": lambda path: np.save(path, ROWS.reshape(-1, 3, 4)),
    "t.npz": lambda path: np.savez_compressed(path, rows=ROWS),
    "t.safetensors": lambda path: save_file({"rows": ROWS}, path),
    "t.h5": write_hdf5,
}
QUICK = {"method": "gzip", "compresslevel": 1}


def planned(folder, data, **analysis):
    """The plan of one analysis, and its store."""
    analyses = {"a": {"kind": "dependence", "data": "d", **analysis}}
    (folder / "config.yaml").write_text(json.dumps({"datasets": {"d": data}, "analyses": analyses}))
    project = Project.open(folder / "config.yaml")
    return project.plan("a"), project.store


def last(plan, stage):
    return [job for job in plan.jobs.values() if job.stage == stage][-1]


def made(rows, columns):
    return {"generator": "gaussian", "samples": rows, "dimensions": columns}


@pytest.mark.parametrize("name", WRITERS)
def test_a_shape_is_guessed_from_the_start_of_a_file(tmp_path, name):
    WRITERS[name](tmp_path / name)
    [found] = outlines(tmp_path / name)
    assert (found.rows, found.columns) == (pytest.approx(10_000, rel=0.03), 12)


@pytest.mark.parametrize("name", WRITERS)
def test_a_damaged_file_is_left_for_its_job_to_refuse(tmp_path, name):
    for content in b"", gzip.compress(b"")[:5] + b"\xff" * 99:
        (tmp_path / name).write_bytes(content)
        assert [each.rows > 0 for each in outlines(tmp_path / name)] == [True]


def test_planning_parses_no_file(tmp_path):
    (tmp_path / "t.csv").write_bytes(b"a,b,c\n" + b"1.25000000,2.50000000,3.75000000\n" * 10**6)
    plan, store = planned(tmp_path, {"file": "t.csv", "y": "c"})
    tracemalloc.start()
    demand = Sizing(plan, store).demand(last(plan, "data"))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10e6 and demand.cost.disk == pytest.approx(24e6, rel=0.01)


def test_later_jobs_are_sized_from_the_data_once_it_is_made(tmp_path):
    TABLE.assign(a=TABLE["a"].where(TABLE.index < 100)).to_csv(tmp_path / "t.csv", index=False)
    plan, store = planned(tmp_path, {"file": "t.csv", "y": "b", "drop_missing": True})
    sizing, space = Sizing(plan, store), Workspace(tmp_path)
    guess = sizing.demand(last(plan, "kernel")).cost
    assert "Those for 'a' are guesses" in space.call("plan").stdout
    space.run("--", "--until", "data")
    assert sizing.demand(last(plan, "kernel")).cost.seconds < guess.seconds / 5000
    assert "guesses" not in space.call("plan").stdout


@pytest.mark.parametrize(
    ("data", "settings", "stage", "threads"),
    [
        (made(10**6, 2000), {}, "data", [1, 1]),
        (made(150_000, 3), {}, "kernel", [1, 1]),
        (made(500_000, 3), {}, "kernel", [5, 5]),
        (made(10**6, 1), {}, "kernel", [1, 19]),  # A retry counts on no shortcut.
        (made(10**6, 20), {"kernel": "linear"}, "kernel", [1, 32]),
    ],
)
def test_a_thread_on_a_cluster_gets_a_minute_of_work(tmp_path, data, settings, stage, threads):
    plan, store = planned(tmp_path, data, **settings)
    demands = (Sizing(plan, store).demand(last(plan, stage), attempt) for attempt in (1, 2))
    assert [demand.threads for demand in demands] == threads


def test_kernel_pca_is_expected_to_store_whatever_this_machine_holds(tmp_path):
    plan, store = planned(tmp_path, made(70_000, 3), kind="embedding")
    on_cluster, on_small, on_large = (
        Sizing(plan, store, machine).request(last(plan, "embed"), 1, 2)["mem_mb"]
        for machine in (None, 8e9, 500e9)
    )
    assert max(on_cluster, on_small) < 1000 and 19_600 < on_large < 2 * 19_600


def test_the_solver_s_memory_is_priced_as_it_is_checked():
    sizes = [(rows, block) for rows in (100, 300, 5000) for block in (2, 6, 15, 30, 600)]
    assert [job_costs.solver_memory(*each) for each in sizes] == [working_memory(*e) for e in sizes]


@pytest.mark.skipif(sys.platform != "linux", reason="the prices follow peaks on Linux")
@pytest.mark.parametrize(
    ("data", "settings", "stage", "least"),
    [
        (made(9000, 3), {"kind": "embedding"}, "embed", 324),  # So it stored the matrix.
        (made(7000, 3), {"permutations": 1}, "test", 196),
        (made(1500, 3), {"approximation": "fourier", "features": 1000}, "kernel", 0),
    ],
)
def test_a_job_fits_its_request_and_uses_half_of_it(tmp_path, data, settings, stage, least):
    plan, store = planned(tmp_path, data, bandwidth=2, **settings)
    store.freeze(plan)
    sizing, frozen = Sizing(plan, store), store.place_of(plan).resolve()
    for job in plan.jobs.values():
        grant = sizing.request(job, 1, 1)["mem_mb"] - SNAKEMAKE_MB
        peak = run(tmp_path, frozen, job, grant)
        if job == last(plan, stage):
            break
    assert least + 100 < peak < grant
    assert grant + SNAKEMAKE_MB < 2 * (peak + SNAKEMAKE_MB)


def test_kernel_pca_streams_under_a_grant_that_is_too_small_to_store(tmp_path):
    plan, store = planned(tmp_path, made(9000, 3), kind="embedding", bandwidth=2)
    store.freeze(plan)
    jobs = [job for job in plan.jobs.values() if job.stage != "table"]
    assert max(run(tmp_path, store.place_of(plan).resolve(), job, 400) for job in jobs) < 324


def run(folder, frozen, job, megabytes):
    """The job's peak, in megabytes."""
    words = bootstrap.__file__, frozen, "log", "make", job.path, 1, megabytes
    Workspace(folder).call(*words, program=[sys.executable, "-P"])
    return int((folder / "log").read_text().split()[-4])
