"""Layers through `matrix`, the pipeline and Python: tokens, samples, labels and faults."""

import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist

import kernelsweep as ks
import reference
from workspace import Workspace

RNG = np.random.default_rng(0)
MASK = (np.arange(9) < RNG.integers(2, 10, (60, 1))).astype(np.int64)
ONE, OTHER = np.where(MASK[..., None], RNG.normal(size=(2, 60, 9, 4)), 5.0)
CLASSES = np.arange(60) % 3
X = RNG.normal(size=(60, 3)) + CLASSES[:, None]


def linear(A, B):
    return reference.scores(A @ A.T, B @ B.T)["cka_unbiased"]


def means(tokens):
    return np.array([each[own == 1].mean(axis=0) for each, own in zip(tokens, MASK, strict=True)])


@pytest.fixture
def matrix(command):
    def call(*words):
        printed = command("matrix", *words, "--format", "csv")
        table = pd.read_csv(io.StringIO(printed.out))
        return table.set_index(["x", "y"])["score"], printed.err

    return call


@pytest.mark.parametrize("name, flags", [("attention_mask", []), ("real", ["--mask", "real"])])
def test_padding_is_not_scored(matrix, name, flags):
    np.savez("a.npz", **{name: MASK, "input_ids": MASK * 7, "h": ONE})
    np.savez("b.npz", h=OTHER)
    scores, notes = matrix("a.npz", "b.npz", *flags)
    assert linear(ONE.reshape(60, -1), OTHER.reshape(60, -1)) > 0.9
    assert scores.to_dict() == {("h", "h"): pytest.approx(linear(means(ONE), means(OTHER)))}
    assert f"mean over the tokens that '{name}' keeps" in notes


def test_python_pools_in_the_same_way():
    expected = pytest.approx(linear(means(ONE), means(OTHER)))
    assert ks.cka_matrix((ONE, OTHER), mask=MASK).loc[0, 1] == expected
    assert (
        ks.cka_matrix([ONE], [OTHER[:, ::-1]], mask=MASK, mask_y=MASK[:, ::-1]).loc[0, 0]
        == expected
    )
    found = ks.cka_matrix({"attention_mask": MASK, "hidden_states": (ONE, OTHER)})
    assert list(found) == ["hidden_states.0", "hidden_states.1"]
    assert found.iloc[0, 1] == expected
    with pytest.warns(UserWarning, match="with any padding.*give `mask`"):
        ks.cka_matrix((ONE, OTHER))
    with pytest.warns(UserWarning, match="mask has another shape"):
        ks.cka_matrix({"h": ONE}, mask=MASK[:, :5])


def test_a_lone_array_borrows_the_other_file_s_mask(matrix, command):
    np.savez("a.npz", attention_mask=MASK, h=ONE), np.save("b.npy", OTHER)
    assert matrix("a.npz", "b.npy")[0].item() == pytest.approx(linear(means(ONE), means(OTHER)))
    pd.DataFrame(X).add_prefix("v").to_csv("c.csv", index=False)
    for name in "b.npy", "c.csv":
        with pytest.raises(SystemExit, match="no array 'real'"):
            command("matrix", name, "--mask", "real")


def test_a_code_among_named_vectors_is_refused(matrix):
    np.savez("a.npz", **{name: np.where(CLASSES, X[:, k], -999) for k, name in enumerate("pq")})
    with pytest.raises(SystemExit, match="-999 stands in 20 rows"):
        matrix("a.npz")
    score = matrix("a.npz", "--missing", "-999", "--drop-missing")[0]["p", "q"]
    assert score == pytest.approx(linear(X[CLASSES > 0, :1], X[CLASSES > 0, 1:2]))


def test_a_saved_tuple_of_hidden_states_is_taken_apart(matrix):
    np.savez("a.npz", hidden_states=(ONE, OTHER), attention_mask=MASK)
    score = matrix("a.npz")[0]["hidden_states.0", "hidden_states.1"]
    assert score == pytest.approx(linear(means(ONE), means(OTHER)))


def test_a_layer_with_nan_does_not_stop_the_others(matrix):
    layers = {"conv1": X, "bn1": np.where(X > 3, np.nan, X), "relu": X.clip(0)}
    np.savez("a.npz", **layers)
    scores, notes = matrix("a.npz")
    assert scores.index.unique("x").tolist() == ["conv1", "relu"]
    assert "'bn1' is left out" in notes
    with pytest.warns(UserWarning, match="'bn1' has a missing value"):
        found = ks.cka_matrix(layers, interval=True)
    assert found.loc["conv1", "relu"] == pytest.approx(scores["conv1", "relu"])
    assert found["bn1"].isna().all() and np.isnan(found.attrs["low"][1]).all()
    assert "missing value" in found.attrs["undefined"]["relu", "bn1"]


def test_samples_and_seed(matrix):
    np.savez("a.npz", row=np.arange(60.0)[:, None], h=X)
    found = []
    for seed in 1, 2:
        rows = ks.load_layers("a.npz", samples=20, seed=seed)["row"].ravel().astype(int)
        found.append(matrix("a.npz", "--samples", 20, "--seed", seed)[0]["row", "h"])
        assert found[-1] == pytest.approx(linear(rows[:, None] * 1.0, X[rows]))
    assert found[0] != found[1]


@pytest.mark.parametrize("name", ["y.npy", "numbers.csv", "words.txt"])
def test_layers_against_a_file_of_labels(matrix, name):
    np.savez("a.npz", h=X)
    np.save("y.npy", CLASSES)
    pd.DataFrame({"label": CLASSES}).to_csv("numbers.csv", index=False)
    Path("words.txt").write_text("\n".join(np.array(["cat", "dog", "eel"])[CLASSES]))
    scores, _ = matrix("a.npz", "--label-file", name)
    assert scores.to_dict() == {("h", "label"): pytest.approx(linear(X, np.eye(3)[CLASSES]))}


@pytest.mark.parametrize(
    "flags, named",
    [
        (["--groups", "h"], "--groups: this is for tables"),
        (["--divide-by", "2"], "--divide-by: this is for tables"),
        (["--percent", "200"], "--percent"),
        (["--gamma", "-1"], "--gamma"),
        (["--samples", "61"], "samples is 61"),
        (["--mask", "real"], "--mask"),
        (["--x", "g"], "no column 'g'"),
        (["--out", "o", "--figure", "sise=3"], "--figure sise: unknown key; did you mean 'size'"),
        (["--figure", "size=3"], "--figure needs --out"),
    ],
)
def test_an_error_names_the_flag(command, flags, named):
    np.savez("a.npz", h=X)
    with pytest.raises(SystemExit, match=named) as stop:
        command("matrix", "a.npz", *flags)
    assert "config" not in str(stop.value) and "datasets" not in str(stop.value)


def test_a_sample_of_precomputed_kernels_takes_rows_and_columns(compare, matrix):
    K, L = (np.exp(-cdist(each, each)) for each in (X, means(ONE)))
    np.save("K.npy", K), np.save("L.npy", L), np.savez("a.npz", K=K, L=L, row=np.arange(60.0))
    rows = ks.load_layers("a.npz", samples=20)["row"].astype(int)
    expected = reference.scores(K[rows][:, rows], L[rows][:, rows])["cka_unbiased"]
    flags = "--kernel", "precomputed", "--samples", 20
    assert compare("K.npy", "L.npy", *flags)["cka_unbiased"] == pytest.approx(expected)
    assert matrix("a.npz", "--x", "K", "--y", "L", *flags)[0].item() == pytest.approx(expected)


def test_the_pipeline_draws_named_layers_for_a_paper(tmp_path):
    datasets = {
        "d": {"file": "small/acts.npz", "y_file": "large/acts.npz", "samples": 30, "seed": [1, 2]}
    }
    figure = {
        "plot": "similarity",
        "over": "seed",
        "formats": "svg",
        "size": [3.5, 3],
        "title": "題",
    }
    analysis = {"kind": "similarity", "data": "d", "figures": {"f": figure}}
    space = Workspace(tmp_path, {"datasets": datasets, "analyses": {"a": analysis}})
    for name, tokens in ("small", ONE), ("large", OTHER):
        (tmp_path / name).mkdir()
        np.savez(tmp_path / name / "acts.npz", h=tokens, attention_mask=MASK)
    space.run()
    assert space.table("a")["score"].nunique() == 2
    [drawn] = (space.results / "a/figures").iterdir()
    for part in (
        'width="252pt" height="216pt"',
        ">small/acts<",
        ">large/acts<",
        "linear kernel",
        ">題<",
    ):
        assert part in drawn.read_text("utf-8")
    figure["colormap"] = "magma"
    space.configure({"datasets": datasets, "analyses": {"a": analysis}})
    assert space.run() == {"figure": 1}
