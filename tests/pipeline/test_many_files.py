"""Globs and lists of files, and one analysis's embedding as another's data."""

import shutil

import numpy as np
import pandas as pd
import pytest

import kernelsweep as ks
from kernelsweep.project.loading import ConfigError
from kernelsweep.project.project import Project
from workspace import Workspace

SITES = ["sites/s1.csv", "sites/s2.csv", "sites/s10.csv"]
STEPS = [f"steps/step{k}.npz" for k in (0, 20, 100)]
CONFIG = {
    "datasets": {
        "sites": {"file": "sites/*.csv", "y": "yield"},
        "steps": {"file": STEPS, "y_file": STEPS[-1]},
        "mapped": {"analysis": "map", "x": ["pc1", "pc2"], "y": "yield"},
    },
    "analyses": {
        "each": {"kind": "dependence", "data": "sites", "measure": "cka", "standardize": False},
        "map": {"kind": "embedding", "data": "sites", "kernel": "linear"},
        "second": {"kind": "dependence", "data": "mapped", "measure": "cka", "standardize": False},
        "layers": {
            "kind": "similarity",
            "data": "steps",
            "summary": {"over": "file"},
            "figures": {
                "mean": {"plot": "similarity", "over": "file"},
                "panels": {"plot": "similarity", "panels": "file"},
                "training": {"plot": "curves", "x": "file", "hue": "x", "diagonal": True},
            },
        },
    },
}


def write_site(folder, name, seed):
    X = np.random.default_rng(seed).normal(size=(40 + seed, 4)) * [3, 2, 1, 1]
    X[:, 3] += X[:, 0] / 2
    pd.DataFrame(X, columns=["sun", "rain", "wind", "yield"]).to_csv(folder / name, index=False)


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    space = Workspace(tmp_path_factory.mktemp("many"), CONFIG)
    for folder in "sites", "steps":
        (space.folder / folder).mkdir()
    for seed, name in enumerate(SITES):
        write_site(space.folder, name, seed)
    start, end = np.random.default_rng(0).normal(size=(2, 2, 50, 6))
    for share, name in zip((0, 0.4, 1), STEPS, strict=True):
        early, late = start + share * (end - start)
        np.savez(space.folder / name, early=early, late=late + early)
    space.run()
    return space


def test_each_table_gets_its_own_row_in_natural_order(finished):
    scores = finished.table("each")
    tables = (pd.read_csv(finished.folder / name) for name in SITES)
    assert scores["file"].tolist() == SITES
    expected = [ks.cka(table.iloc[:, :3], table["yield"]) for table in tables]
    assert scores["score"].tolist() == pytest.approx(expected)


def test_each_set_of_layers_meets_the_last(finished):
    layers = [dict(np.load(finished.folder / name)) for name in STEPS]
    expected = np.array([ks.cka_matrix(each, layers[-1]).to_numpy().ravel() for each in layers])
    assert finished.table("layers")["file"].unique().tolist() == STEPS
    np.testing.assert_allclose(finished.table("layers")["score"], expected.ravel())
    np.testing.assert_allclose(finished.table("layers", "summary")["mean"], expected.mean(axis=0))


def test_an_embedding_is_data(finished):
    coordinates = finished.table("map", "embeddings").groupby("file", sort=False)
    expected = [
        ks.cka(rows[["pc1", "pc2"]], pd.read_csv(finished.folder / name)["yield"])
        for name, rows in coordinates
    ]
    assert finished.table("second")["file"].tolist() == SITES
    assert finished.table("second")["score"].tolist() == pytest.approx(expected)


def test_one_more_file_runs_only_its_own_jobs(finished, tmp_path):
    shutil.copytree(finished.folder, tmp_path / "copy")
    space = Workspace(tmp_path / "copy")
    write_site(space.folder, "sites/s3.csv", 7)
    own = {"data": 2, "sigma": 2, "kernel": 3, "embed": 1, "score": 2}
    assert space.run() == own | {"table": 3}
    assert space.table("second")["file"].tolist() == [*SITES[:2], "sites/s3.csv", SITES[2]]


@pytest.mark.parametrize(
    ("dataset", "message"),
    [
        ({"file": "sites/*.tsv"}, "no file matches"),
        ({"file": [SITES[0], "sites/s4.csv"]}, "no file .*s4.csv"),
        ({"file": "**/*.csv", "y": "yield"}, "is a result of the analysis"),
        ({"analysis": "mpa"}, "did you mean 'map'"),
        ({"analysis": "map", "y": "pc2"}, "rests on this very data set"),
    ],
)
def test_bad_data_sets_are_refused(finished, dataset, message):
    with pytest.raises(ConfigError, match=message):
        changed = {"datasets": CONFIG["datasets"] | {"sites": dataset}}
        Project.open(finished.folder / "config.yaml", changed)
