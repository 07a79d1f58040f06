"""Each key of an analysis, against the library."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics.pairwise import rbf_kernel

import kernelsweep as ks
import reference
from workspace import ROOT, SNAKEMAKE, Workspace

X, Y = reference.hard_data("plain", 700)
WIDTHS = np.linspace(1, 2, len(X))[:, None]
GRID = {"generator": "student_t", "nu": [1, 5], "samples": [30, 500], "dimensions": 3}
RULES = {
    "bandwidth": ["silverman", {"rule": "median", "percent": 30}],
    "per_dimension": [True, False],
}


def dependence(data="mine", **settings):
    return {"kind": "dependence", "data": data, "standardize": False, "measure": "cka"} | settings


ANALYSES = {
    "given": dependence(
        bandwidth=[2, {"sigma_x": [{"per_column": [1, 2, 3]}, {"per_row": "widths"}], "sigma_y": 1}]
    ),
    "kernels": dependence(
        kernel=["linear", "cosine", {"name": "poly", "degree": [2, 3]}], batch="kernel"
    ),
    "precomputed": dependence("matrices", kernel="precomputed", standardize=True),
    "approximate": dependence(approximation=["fourier", "nystrom"], features=50, permutations=19),
    "sharded": dependence(shards=3),
    "unbatched": dependence("grid", **RULES),
    "batched": dependence("grid", batch=["nu", "samples", "bandwidth", "per_dimension"], **RULES),
    "score": {  # The name of one of our rules.
        "kind": "embedding",
        "data": "mine",
        "standardize": True,
        "features": [40, "exact"],
        "approximation": "nystrom",
        "project": "new",
        "save_model": True,
    },
    "pairs of columns": {"kind": "similarity", "data": "mine", "permutations": 19},
}


@pytest.fixture(scope="module")
def space(tmp_path_factory):
    folder = tmp_path_factory.mktemp("features")
    data = folder / "my data $HOME"
    data.mkdir()
    table = pd.DataFrame(np.hstack([X, Y]), columns=list("abcde"))
    table.to_csv(data / "mine.csv", index=False)
    table[["c", "a", "b"]].head(9).to_csv(data / "new.csv", index=False)
    for name, array in {"widths": WIDTHS, "K": rbf_kernel(X), "L": rbf_kernel(Y)}.items():
        np.save(data / f"{name}.npy", array)
    datasets = {
        "mine": {"file": "mine.csv", "y": ["d", "e"]},
        "new": {"file": "new.csv"},
        "widths": {"file": "widths.npy"},
        "matrices": {"file": "K.npy", "y_file": "L.npy"},
        "grid": GRID,
    }
    space = Workspace(data, {"seed": 3, "datasets": datasets, "analyses": ANALYSES})
    flags = ["--snakefile", ROOT / "Snakefile", "--configfile", data / "config.yaml"]
    Workspace(folder).call(*flags, program=SNAKEMAKE)
    return space


def test_a_users_config_replaces_the_built_in_one(space):
    assert {path.parent.name for path in space.results.glob("*/provenance.json")} == set(ANALYSES)


def test_given_sigmas(space):
    sigmas = [(2, 2), ([1, 2, 3], 1), (WIDTHS, 1)]
    expected = [ks.cka(X, Y, sigma_x=x, sigma_y=y) for x, y in sigmas]
    assert space.table("given")["score"].tolist() == expected


def test_other_kernels(space):
    kernels = [("linear", 3), ("poly", 2), ("poly", 3), ("cosine", 3)]
    expected = [ks.cka(X, Y, kernel=name, degree=degree) for name, degree in kernels]
    np.testing.assert_allclose(space.table("kernels")["score"], expected, rtol=1e-12)
    [score] = space.table("precomputed")["score"]
    assert score == pytest.approx(reference.scores(rbf_kernel(X), rbf_kernel(Y))["cka"], abs=1e-12)


def test_approximations_report_their_error(space):
    for row in space.table("approximate").itertuples():
        expected = ks.cka(X, Y, approximation=row.approximation, n_features=50, seed=3)
        assert row.score == pytest.approx(expected, rel=1e-9)
        assert row.error_estimate == pytest.approx(expected.error_estimate, rel=1e-6)
        assert row.pvalue == 0.05


def test_shards_merge_to_the_same_score(space):
    assert space.table("sharded")["score"].item() == pytest.approx(ks.cka(X, Y), abs=1e-14)


def test_batching_changes_no_byte(space):
    files = space.published()
    assert len(space.table("batched")) == 16
    assert files["batched/scores.csv"] == files["unbatched/scores.csv"]
    assert files["batched/sigmas.csv"] == files["unbatched/sigmas.csv"]


def test_an_embedding_projects_new_rows_and_saves_its_models(space):
    columns = ["pc1", "pc2"]
    fitted, projected = (space.table("score", name) for name in ("embeddings", "projected"))
    expected = ks.KernelPCA().fit_transform((X - X.mean(axis=0)) / X.std(axis=0))
    np.testing.assert_allclose(fitted.query("features == 'exact'")[columns], expected, atol=1e-8)
    np.testing.assert_allclose(projected[columns], fitted.query("id <= 9")[columns], atol=1e-5)
    file = space.table("score", "models").query("features == 'exact'")["file"].item()
    np.testing.assert_allclose(
        ks.load_model(space.results / "score" / file).transform(X), expected, atol=1e-8
    )


def test_columns_against_targets(space):
    table = space.table("pairs of columns").set_index(["x", "y"])
    assert len(table) == 6
    result = ks.independence_test(X[:, 2], Y[:, 0], permutations=19, seed=3)
    assert table.loc[("c", "d"), "score"] == pytest.approx(result.statistic, abs=1e-12)
    assert table.loc[("c", "d"), "pvalue"] == result.pvalue


def test_percent_goes_with_a_swept_bandwidth(tmp_path):
    analysis = {"kind": "embedding", "data": "d", "bandwidth": ["scott", "median"]}
    space = Workspace(
        tmp_path, {"datasets": {"d": {"generator": "rings"}}, "analyses": {"a": analysis}}
    )
    space.run()
    assert list(space.table("a", "embeddings")) == [
        "bandwidth",
        "percent",
        "id",
        "label",
        "pc1",
        "pc2",
    ]
