"""The device through the commands and the pipeline."""

import json

import numpy as np
import pandas as pd
import pytest
import torch

import kernelsweep as ks
from kernelsweep.project.project import Project
from kernelsweep.runner.cards import free_card
from workspace import Workspace

HAS_GPU = torch.cuda.is_available()
DEVICE = "cuda" if HAS_GPU else "torch"
CONFIG = {
    "datasets": {"d": {"generator": "student_t", "samples": 300, "dimensions": 3}},
    "analyses": {
        "scores": {"kind": "dependence", "data": "d", "shards": 2, "permutations": 19},
        "map": {"kind": "embedding", "data": "d"},
    },
}


def test_a_run_on_the_device_agrees_and_keeps_artifacts_of_its_own(tmp_path):
    space = Workspace(tmp_path, CONFIG)
    space.run()
    expected = space.table("scores"), space.table("map", "embeddings")
    ran = space.run("--device", DEVICE)
    assert "data" not in ran and (ran["merge"], ran["test"], ran["embed"]) == (1, 1, 1)
    for found, table in zip(
        (space.table("scores"), space.table("map", "embeddings")), expected, strict=True
    ):
        pd.testing.assert_frame_equal(found, table, rtol=1e-9)
    assert "torch" in json.loads((space.results / "map/provenance.json").read_text())["versions"]
    assert space.run() == {}
    assert "torch" not in (space.results / "map/provenance.json").read_text()


def test_only_heavy_jobs_need_the_gpu_and_an_analysis_may_do_without(tmp_path):
    analyses = CONFIG["analyses"] | {"map": CONFIG["analyses"]["map"] | {"device": "cpu"}}
    Workspace(tmp_path, CONFIG | {"device": "cuda", "analyses": analyses})
    project = Project.open(tmp_path / "config.yaml")
    stages = ({j.stage for j in project.plan(n).jobs.values() if j.needs_gpu} for n in analyses)
    assert list(stages) == [{"sigma", "kernel", "merge", "test"}, set()]


def test_jobs_at_once_get_a_card_each(tmp_path):
    with free_card(3, tmp_path) as first:
        with free_card(3, tmp_path) as second, free_card(3, tmp_path) as third:
            assert [first, second, third] == ["cuda:0", "cuda:1", "cuda:2"]
        with free_card(3, tmp_path) as again:
            assert again == "cuda:1"


@pytest.fixture
def table(tmp_path):
    x, noise = np.random.default_rng(0).normal(size=(2, 80))
    (table := pd.DataFrame({"x": x, "y": x**2 + noise})).to_csv(tmp_path / "t.csv", index=False)
    return table


def test_the_commands_and_their_functions(tmp_path, table, monkeypatch):
    words = "compare", "t.csv", "--y", "y", "--format", "json", "--device", DEVICE
    found, expected = json.loads(Workspace(tmp_path).call(*words).stdout), ks.compare(table, y="y")
    assert (found["cka"], found["pvalue"]) == pytest.approx((expected.cka, expected.pvalue))
    scores = ks.screen(table)["score"]
    monkeypatch.setattr("kernelsweep.backends.cpu.placement.Tiled.__init__", None)
    np.testing.assert_allclose(ks.screen(table, device=DEVICE)["score"], scores, rtol=1e-9)


@pytest.mark.skipif(HAS_GPU, reason="needs a machine with no GPU")
@pytest.mark.parametrize("words", [["run"], ["embed", "t.csv", "--out", "map"]], ids=str)
def test_a_missing_gpu_is_refused_before_any_work(tmp_path, table, words):
    space = Workspace(tmp_path, CONFIG)
    said = space.call(*words, "--device", "cuda", status=1).stderr
    assert "error: device 'cuda' needs a GPU" in said and not space.artifacts()


def test_a_misspelt_device_is_named(tmp_path):
    said = Workspace(tmp_path, CONFIG | {"device": "gpu"}).call("plan", status=1).stderr
    assert "device: there is no device 'gpu'" in said
