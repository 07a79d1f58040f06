import io
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.stats import false_discovery_control
from sklearn.datasets import load_wine
from sklearn.decomposition import KernelPCA

import kernelsweep as ks
import reference
from workspace import Workspace

X, Y = reference.hard_data("plain", 80)
AWKWARD = ["$a_b$", "=cmd|x", "<b>é, ü</b>"]


def standardized(values):
    return (values - values.mean(axis=0)) / values.std(axis=0)


@pytest.fixture
def table(command):
    table = pd.DataFrame(np.hstack([X, Y]), columns=list("abcde"))
    table.insert(0, "id", [f"{k:03}" for k in range(len(table))])
    table.to_csv("t.csv", index=False)
    return table


def test_compare_gives_every_measure_and_the_spread_over_rules(table, compare):
    answer = compare("t.csv", "--x", "a,b,c", "--y", "d,e")
    x, y = standardized(X), standardized(Y)
    sigmas = reference.sigma(x, "median"), reference.sigma(y, "median")
    expected = reference.scores(reference.rbf(x, sigmas[0]), reference.rbf(y, sigmas[1]))
    assert {key: answer[key] for key in expected} == pytest.approx(expected, abs=1e-12)
    assert (answer["n"], answer["pvalue"]) == (80, 0.001)
    assert (answer["sigma_x"], answer["sigma_y"]) == pytest.approx(sigmas)
    scott = ks.cka(x, y, sigma_x="scott", sigma_y="scott", unbiased=True)
    assert answer["rules"]["scott"] == pytest.approx(scott)
    for one_side in (["--x", "a,b,c"], ["--y", "d,e"]):
        assert compare("t.csv", *one_side)["cka"] == answer["cka"]


def test_two_files_are_joined_on_an_id(table, compare):
    table[["id", "a", "b", "c"]].to_csv("x.csv", index=False)
    table[["e", "id", "d"]].iloc[:4:-1].to_csv("y.csv", index=False, sep=";", decimal=",")
    answer = compare("x.csv", "y.csv", "--id", "id")
    expected = ks.cka(standardized(X[5:]), standardized(Y[5:]))
    assert (answer["n"], answer["cka"]) == (75, pytest.approx(expected))
    with pytest.raises(SystemExit, match=r"80 rows but y\.csv has 75"):
        compare("x.csv", "y.csv")


def test_compare_leads_with_the_unbiased_score_and_draws(table, command):
    printed = command("compare", "t.csv", "--y", "d", "--out", "o")
    assert [line.split("  ")[0] for line in printed.out.splitlines()[:2]] == [
        "Unbiased CKA",
        "p-value",
    ]
    assert "The results are in o" in printed.err
    assert {path.stem for path in Path("o/figures").glob("*.p??")} == {
        "joint",
        "null",
        "sigma_grid",
    }
    as_csv = pd.read_csv(
        io.StringIO(command("compare", "t.csv", "--y", "d", "--format", "csv").out)
    )
    saved = pd.read_csv("o/scores.csv").set_index("measure")
    assert as_csv["cka"].item() == saved.loc["cka", "score"]


@pytest.mark.parametrize(("sigma", "limit"), [(1e-4, "the identity"), (1e4, "a constant")])
def test_a_collapsed_kernel_is_named(table, command, sigma, limit):
    printed = command("compare", "t.csv", "--y", "d", "--sigma-x", sigma, "--sigma-y", 1)
    assert f"X's kernel has collapsed to {limit}" in printed.err
    assert "Y's kernel" not in printed.err


def test_a_category_scores_as_under_the_delta_kernel(table, compare):
    labels = np.array(["low", "mid", "high"])[np.digitize(Y[:, 0], [-0.8, 0.1])]
    table.assign(kind=labels).to_csv("t.csv", index=False)
    expected = ks.cka(standardized(X[:, 0]), labels, kernel_y="delta", unbiased=True)
    for flags in ([], ["--kernel-y", "delta"]):
        found = compare("t.csv", "--x", "a", "--y", "kind", *flags)
        assert found["cka_unbiased"] == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["compare", "t.csv"], "name Y's columns with --y"),
        (["compare", "none.csv", "--y", "d"], "there is no file 'none.csv'"),
        (["compare", "t.csv", "--y", "dd"], "Did you mean 'd'"),
        (["compare", "t.csv", "--y", "d", "--sigma", "-1"], "--sigma: must be greater than 0"),
        (["embed", "t.csv", "--out", "o", "--components", 99], "99 components need as many rows"),
        (["embed", "t.csv", "--out", "o", "--model", "t.csv"], "not written by kernelsweep"),
        (
            ["embed", "t.csv", "--out", "o", "--model", "m", "--gamma", 1],
            "does not go with --model",
        ),
        (["init", "--config", "t.csv"], "already exists"),
        (["plan", "stdy"], "did you mean 'study'"),
    ],
)
def test_mistakes_get_one_clear_line(table, command, words, message):
    with pytest.raises(SystemExit, match=message):
        command(*words)
    assert [path.name for path in Path().iterdir()] == ["t.csv"]


def test_matrix_of_columns(command):
    pd.DataFrame(np.hstack([X[:, :2], Y[:, :1]]), columns=AWKWARD).to_csv("t.csv", index=False)
    rows = json.loads(command("matrix", "t.csv", "--out", "o", "--format", "json").out)
    pairs = {(row["x"], row["y"]): row for row in rows}
    upper = [pairs[AWKWARD[i], AWKWARD[j]] for i, j in ((0, 1), (0, 2), (1, 2))]
    expected = ks.independence_test(X[:, 1], Y[:, 0])
    assert (upper[2]["score"], upper[2]["pvalue"]) == pytest.approx(
        (expected.statistic, expected.pvalue)
    )
    adjusted = false_discovery_control([row["pvalue"] for row in upper])
    assert [row["adjusted_pvalue"] for row in upper] == pytest.approx(adjusted)
    assert set(pd.read_csv("o/scores.csv")["x"]) == {"$a_b$", "'=cmd|x", "<b>é, ü</b>"}


def test_matrix_of_layers_in_the_file_s_order(command):
    layers = {"layer10": X.astype(np.float16), "layer2": np.tile(Y, 4).reshape(80, 2, 2, 2)}
    np.savez("a.npz", **layers)
    Path("b").mkdir()
    np.save("b/out.npy", Y)
    command("matrix", "a.npz", "b", "--out", "o")
    found = pd.read_csv("o/scores.csv")
    assert found["x"].tolist() == ["layer10", "layer2"]
    x = layers["layer10"].astype(float)
    np.testing.assert_allclose(
        found["score"], [reference.scores(x @ x.T, Y @ Y.T)["cka_unbiased"], 1]
    )


def test_embed_keeps_ids_and_labels_and_projects_later(command):
    wine = load_wine(as_frame=True).frame
    wine.insert(0, "bottle", [f"{k:04}" for k in range(len(wine))])
    old, new = wine[::2], wine[1::2]
    old.to_csv("old.csv", index=False)
    new.iloc[:, ::-1].to_csv("new.csv", index=False)
    roles = ["--id", "bottle", "--label", "target", "--out", "o"]
    command("embed", "old.csv", "--standardize", "--gamma", 0.05, "--components", 3, *roles)
    command("embed", "new.csv", "--model", "o/model.npz", *roles)

    features = old.columns[1:-1]
    mean, deviation = old[features].mean(), old[features].std(ddof=0)
    peer = KernelPCA(3, kernel="rbf", gamma=0.05).fit((old[features] - mean) / deviation)
    for name, rows in ("embeddings", old), ("projected", new):
        found = pd.read_csv(f"o/{name}.csv", dtype={"id": str})
        assert found["id"].tolist() == rows["bottle"].tolist()
        assert found["label"].tolist() == rows["target"].tolist()
        expected = peer.transform((rows[features] - mean) / deviation)
        np.testing.assert_allclose(found[["pc1", "pc2", "pc3"]], expected, atol=1e-8)
    np.testing.assert_allclose(ks.load_model("o/model.npz").transform(new), expected, atol=1e-8)


def test_a_model_saved_from_python_serves_the_command(command):
    fitted = ks.KernelPCA(approximation="fourier", n_features=30).fit(X)
    ks.save_model(fitted, "m.npz")
    np.save("new.npy", X[:5] + 1)
    command("embed", "new.npy", "--model", "m.npz", "--out", "o")
    np.testing.assert_allclose(
        pd.read_csv("o/projected.csv")[["pc1", "pc2"]], fitted.transform(X[:5] + 1)
    )


def test_init_runs_as_it_is_and_the_report_holds_it_all(tmp_path):
    space = Workspace(tmp_path)
    pd.DataFrame(X, columns=AWKWARD).to_csv(tmp_path / "my file.csv", index=False)
    space.call("init", "my file.csv", "--y", AWKWARD[0])
    space.call("report")
    assert space.table("pairs")["y"].unique().tolist() == [AWKWARD[0]]
    report = (tmp_path / "report.html").read_text()
    for expected in ("The score of each pair.", "map.png", "scores.html", "provenance.json"):
        assert expected in report
    assert AWKWARD[2] not in report


def test_init_without_a_file_makes_a_valid_config(command):
    command("init")
    assert "dependence" in command("plan").out


@pytest.mark.parametrize(
    ("module", "unwanted"),
    [
        ("cli.main", {"numpy", "pydantic"}),
        ("cli.plan", {"numba", "pandas", "snakemake"}),
        ("analyses.stages.sum_kernels", {"matplotlib", "sklearn", "pandas"}),
        ("analyses.embedding.fit", {"matplotlib", "sklearn", "pandas"}),
        ("analyses.stages.score", {"numba"}),
    ],
)
def test_imports_are_lazy(module, unwanted):
    script = f"import sys, kernelsweep.{module}; print(*sys.modules)"
    assert not unwanted & set(
        subprocess.check_output([sys.executable, "-c", script], text=True).split()
    )
