"""The workflow as a module of a user's own Snakefile."""

import os
import re
import shutil
import signal

import numpy as np
import pandas as pd
import pytest

import kernelsweep as ks
from workspace import ROOT, SNAKEMAKE, Workspace, wait_for

SNAKEFILE = """\
import kernelsweep

configfile: "config.yaml"

module ks:
    snakefile: kernelsweep.SNAKEFILE
    config: config["kernelsweep"]

use rule * from ks as ks_*

rule paper:
    default_target: True
    input: "results/power/scores.csv"
    output: "paper.csv"
    shell: "cp {input} {output}"

rule tidy:
    input: "raw.csv"
    output: "tidy/data.csv"
    params: rows=config["rows"]
    shell: "head -n {params.rows} {input} > {output}"

rule slow:
    input: "results/power/scores.csv"
    output: "slow.txt"
    shell: "echo half > {output}; sleep 60"
"""
CONFIG = """\
rows: 41
kernelsweep:
  datasets:
    tidy: {file: tidy/data.csv, y: b}
  analyses:
    power: {kind: dependence, data: tidy, measure: cka, kernel: {name: rbf, gamma: 1e-1}}
"""


def snakemake(space, *words, **options):
    return space.call(*words, program=SNAKEMAKE, **options)


def assert_current(space, rows, gamma=0.1):
    table = pd.read_csv(space.folder / "raw.csv", nrows=rows)
    table = (table - table.mean()) / table.std(ddof=0)
    [score] = pd.read_csv(space.folder / "paper.csv")["score"]
    assert score == pytest.approx(ks.cka(table["a"], table["b"], gamma=gamma))


def write_raw(space, seed):
    values = np.random.default_rng(seed).normal(size=(80, 2))
    pd.DataFrame(values, columns=["a", "b"]).to_csv(space.folder / "raw.csv", index=False)


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    space = Workspace(tmp_path_factory.mktemp("host"))
    (space.folder / "Snakefile").write_text(SNAKEFILE)
    (space.folder / "config.yaml").write_text(CONFIG)
    write_raw(space, 0)
    snakemake(space, "--dry-run")
    assert not space.results.exists()
    snakemake(space)
    return space


@pytest.fixture
def space(finished, tmp_path):
    shutil.copytree(finished.folder, tmp_path / "copy")
    return Workspace(tmp_path / "copy")


def test_their_rule_feeds_ours_and_ours_feeds_theirs(space):
    assert_current(space, 40)
    before = (space.folder / "paper.csv").stat().st_mtime_ns
    assert "Nothing to be done" in snakemake(space).stderr
    assert (space.folder / "paper.csv").stat().st_mtime_ns == before


def test_a_change_upstream_reaches_the_end_in_one_run(space):
    write_raw(space, 1)
    snakemake(space)
    assert_current(space, 40)
    (space.folder / "config.yaml").write_text(CONFIG.replace("41", "61"))
    snakemake(space)
    assert_current(space, 60)


def test_a_change_of_our_config_reaches_the_end_and_so_does_going_back(space):
    for gamma in "2", "1e-1":
        (space.folder / "config.yaml").write_text(CONFIG.replace("1e-1", gamma))
        snakemake(space)
        assert_current(space, 40, float(gamma))


def test_a_removed_input_is_made_again(space):
    (space.folder / "tidy/data.csv").unlink()
    write_raw(space, 2)
    snakemake(space)
    assert_current(space, 40)


def test_their_rules_keep_snakemake_s_lock_and_its_check_of_incomplete_files(space):
    head = space.start("slow.txt", program=SNAKEMAKE, start_new_session=True)
    wait_for((space.folder / "slow.txt").exists, head)
    os.killpg(head.pid, signal.SIGKILL)
    head.communicate()
    assert "cannot be locked" in snakemake(space, "paper", "slow.txt", "--ri", status=1).stderr
    assert "seem to be incomplete" in snakemake(space, "slow.txt", status=1).stderr


def test_lint_finds_fault_only_with_their_rules(space):
    said = snakemake(space, "--lint", status=1).stderr
    assert sorted(re.findall(r"Lints for \w+ (\S+)", said)) == ["paper", "slow", "tidy"]


def test_all_of_it_runs_through_an_executor(space):
    write_raw(space, 3)
    submit = ["--cluster-generic-submit-cmd", "sh", "--seconds-between-status-checks", 1]
    snakemake(space, "--executor", "cluster-generic", "--jobs", 2, *submit)
    assert_current(space, 40)


def test_the_study_of_rates_runs_small(tmp_path):
    shutil.copytree(
        ROOT / "examples/rates", tmp_path / "rates", ignore=shutil.ignore_patterns("results", ".*")
    )
    config = tmp_path / "rates/config.yaml"
    text = re.sub(r"to: \d+, steps: \d+", "to: 2, steps: 2", config.read_text())
    config.write_text(
        text.replace("batch: seed", "batch: [seed, design]", 4).replace("[1, 3, 6]", "1")
    )
    space = Workspace(config.parent)
    space.call("results/levels.csv", "results/equal_level.csv", program=SNAKEMAKE)
    levels = pd.read_csv(space.results / "levels.csv").set_index(["data", "design"]).sort_index()
    assert levels.loc[("ordered", "drift"), "untested"] == 100
    assert levels.loc[("grouped", "related"), "rejected"].tolist() == [100, 100]
