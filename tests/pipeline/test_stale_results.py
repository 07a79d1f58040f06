"""Ways in which a run could end well and leave a wrong table, with real runs."""

import os
import shutil
import signal

import numpy as np
import pandas as pd
import pytest
from platformdirs import user_cache_path

import kernelsweep as ks
from workspace import ROOT, SNAKEMAKE, Workspace, clone_to, wait_for

PLAIN = ["--snakefile", ROOT / "Snakefile"]


def scores_of(samples=60, **settings):
    return {
        "datasets": {"made": {"generator": "gaussian", "samples": samples}},
        "analyses": {"a": {"kind": "dependence", "data": "made", "measure": "cka"} | settings},
    }


def snapshot(folder):
    return {p: (p.stat().st_mtime_ns, p.is_file() and p.read_bytes()) for p in folder.rglob("*")}


@pytest.fixture(scope="module")
def median_then_scott(tmp_path_factory):
    space = Workspace(tmp_path_factory.mktemp("twice"))
    for rule in "median", "scott":
        space.configure(scores_of(bandwidth=rule))
        space.run()
    return space


@pytest.fixture
def space(median_then_scott, tmp_path):
    """It has published `scott`, and its config is back at `median`."""
    shutil.copytree(median_then_scott.folder, tmp_path / "copy")
    return Workspace(tmp_path / "copy", scores_of(bandwidth="median"))


def test_a_test_that_finds_no_memory_fails_and_a_rerun_mends_it(tmp_path):
    space = Workspace(tmp_path, scores_of(6000, permutations=3, bandwidth="median"))
    space.env["KERNELSWEEP_MEMORY_MB"] = "200"
    assert "MB of memory" in space.call("run", status=1).stderr
    space.env.clear()
    assert space.run() == {"test": 1, "table": 1}
    assert space.table("a")["pvalue"].item() == 0.25


@pytest.mark.parametrize(
    "flags",
    [
        ["--forcerun", "kernel"],
        ["--forcerun", "data", "--rerun-triggers", "mtime", "--no-hooks"],
        ["--until", "kernel"],
        ["--touch"],
    ],
    ids=" ".join,
)
def test_the_published_table_matches_the_config_under_any_flags(space, flags):
    space.call("run", "--", *flags)
    assert space.table("a")["bandwidth"].item() == "median"


def test_a_run_that_stops_short_leaves_no_stale_table(space):
    space.configure(scores_of(bandwidth="mean"))
    assert "withdrawn" in space.call("run", "--", "--until", "sigma").stderr
    assert not list(space.results.glob("a/*"))


def test_a_dry_run_changes_nothing_and_sees_the_damage(space):
    for table in space.artifacts("table"):
        table.write_bytes(table.read_bytes()[:-9])
    before = snapshot(space.results)
    finished = space.call(*PLAIN, "--dry-run", program=SNAKEMAKE)
    assert "rule table" in finished.stdout + finished.stderr
    assert snapshot(space.results) == before


def test_a_file_that_the_config_publishes_is_no_input(tmp_path):
    config = scores_of()
    config["analyses"]["map"] = {"kind": "embedding", "data": "made"}
    space = Workspace(tmp_path, config)
    space.run("map")
    (tmp_path / "link.csv").symlink_to("results/map/embeddings.csv")
    for name in "results/map/embeddings.csv", "link.csv":
        config["datasets"]["made"], config["datasets"]["pcs"] = (
            {"generator": "gaussian"},
            {"file": name, "y": "pc2"},
        )
        space.configure(config)
        assert "`analysis: map`" in space.call("run", status=1).stderr


def test_an_edit_that_is_undone_in_mid_run_is_not_cached(tmp_path):
    config = scores_of(4000)
    config["datasets"]["made"]["trial"] = list(range(12))
    space, snakefile = Workspace(tmp_path / "work", config), clone_to(tmp_path / "clone")
    [module] = (tmp_path / "clone").rglob("measures.py")
    original = module.read_text()
    edited = original.replace("max(-1.0, min(1.0, value", "100 + max(-1.0, min(1.0, value")
    assert edited != original
    head = space.start("--snakefile", snakefile, "--cores", 1, program=SNAKEMAKE[:-2])
    wait_for(lambda: space.artifacts("data"), head)
    module.write_text(edited)
    wait_for(
        lambda: [p for p in space.results.glob("logs/score/*") if "fail" in p.read_text()], head
    )
    module.write_text(original)
    head.communicate(timeout=300)
    space.run(snakefile=snakefile)
    assert space.table("a")["score"].max() < 1


@pytest.mark.parametrize("library", ["chardet", "natsort"])
def test_a_new_version_of_a_reading_library_reads_the_file_again(tmp_path, library):
    (tmp_path / "t.csv").write_text("a,b\n1,2\n5,6\n3,9\n2,4\n7,1\n")
    space = Workspace(tmp_path, scores_of() | {"datasets": {"made": {"file": "t.csv", "y": "b"}}})
    space.run()
    upgrade = tmp_path / "site" / f"{library}-99.0.dist-info"
    upgrade.mkdir(parents=True)
    (upgrade / "METADATA").write_text(f"Name: {library}\nVersion: 99.0\n")
    space.env["PYTHONPATH"] = os.pathsep.join(map(str, [upgrade.parent, ROOT / "workflow"]))
    assert f"the version of {library} changed" in space.call("plan").stdout


def test_sigmas_for_each_row_are_joined_on_ids_and_named_in_the_tables(tmp_path):
    random = np.random.default_rng(0)
    x, noise, narrow = random.normal(size=50), random.normal(size=50), random.uniform(1, 2, 50)
    ids = [f"s{k}" for k in range(50)]
    pd.DataFrame({"id": ids, "x": x, "y": x + noise}).to_csv(tmp_path / "t.csv", index=False)
    sigmas = {"narrow": narrow, "wide": 3 * narrow}
    datasets = {"made": {"file": "t.csv", "y": "y"}}
    for name, values in sigmas.items():
        table = pd.DataFrame({"id": ids, "sigma": values}).sample(frac=1, random_state=1)
        table.to_csv(tmp_path / f"{name}.csv", index=False)
        datasets[name] = {"file": f"{name}.csv"}
    bandwidth = {"sigma_x": [{"per_row": name} for name in sigmas], "sigma_y": 1}
    config = scores_of(bandwidth=bandwidth, standardize=False) | {"datasets": datasets}
    space = Workspace(tmp_path, config)
    space.run()
    expected = {
        f"per_row {name}": ks.cka(x, x + noise, sigma_x=values[:, None], sigma_y=1)
        for name, values in sigmas.items()
    }
    assert space.table("a")["score"].tolist() == pytest.approx(list(expected.values()), abs=1e-12)
    for name in "scores", "sigmas":
        assert space.table("a", name)["sigmas_x"].tolist() == list(expected)
    table[1:].to_csv(tmp_path / "wide.csv", index=False)
    assert "has no sigma for the id" in space.call("run", status=1).stderr


def test_a_run_needs_no_hooks(tmp_path):
    space = Workspace(tmp_path, scores_of())
    space.call(*PLAIN, "--no-hooks", program=SNAKEMAKE)
    assert len(space.table("a")) == 1


def test_the_workflow_has_no_lints(tmp_path):
    finished = Workspace(tmp_path).call(*PLAIN, "--lint", program=SNAKEMAKE[:-2])
    assert "good condition" in finished.stdout + finished.stderr


def test_an_executor_that_exports_no_environment(tmp_path):
    space = Workspace(tmp_path / "it's here", scores_of())
    submit = tmp_path / "submit"
    submit.write_text('#!/bin/sh\nenv -i PATH="$PATH" HOME="$HOME" bash "$1" >&2\necho 1\n')
    submit.chmod(0o755)
    executor = ["--executor", "cluster-generic", "--cluster-generic-submit-cmd", submit]
    space.call(
        *PLAIN, *executor, "--jobs", 1, "--seconds-between-status-checks", 1, program=SNAKEMAKE
    )
    assert len(space.table("a")) == 1


def test_a_run_needs_no_home_folder(tmp_path):
    (tmp_path / "file").touch()  # Not even root can make a folder within it.
    space = Workspace(tmp_path, scores_of(figures={"joint": {"plot": "jointplot"}}))
    space.env = {"HOME": str(tmp_path / "file" / "home"), "XDG_CACHE_HOME": ""}
    space.env["NUMBA_CACHE_DIR"] = os.environ.get("NUMBA_CACHE_DIR") or str(
        user_cache_path("kernelsweep")
    )
    assert "warning" not in space.call("run").stderr.lower()
    assert (space.results / "a/figures/joint.png").exists()


def test_sigterm_to_a_report_leaves_nothing_that_holds_the_lock(tmp_path):
    config = scores_of(9000)
    config["datasets"]["made"]["trial"] = list(range(20))
    space = Workspace(tmp_path, config)
    head = space.start("report")
    wait_for(lambda: space.artifacts("data"), head)
    head.send_signal(signal.SIGTERM)
    assert head.wait(60) != 0
    space.call("clean", "--dry-run")
    assert "Traceback" not in head.communicate(timeout=60)[1]
