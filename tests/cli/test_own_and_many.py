"""The commands with the distance kernels, a kernel of one's own, and globs."""

import io
import json
from pathlib import Path

import dcor
import numpy as np
import pandas as pd
import pytest

import kernelsweep as ks
from kernelsweep.project.project import Project

NAMES = ["site 2.csv", "site 10.csv"]


@pytest.fixture
def tables(command):
    tables = [pd.DataFrame(values, columns=list("abc")) for values in draws()]
    for name, table in zip(NAMES, tables, strict=True):
        table.to_csv(name, index=False)
    return tables


def draws():
    return np.random.default_rng(0).normal(size=(2, 40, 3))


def test_the_new_kernels(tables, compare):
    X, y, words = tables[0][["a", "b"]], tables[0]["c"], (NAMES[0], "--y", "c", "--no-standardize")
    found = compare(*words, "--kernel", "distance")["cka"]
    assert found == pytest.approx(dcor.distance_correlation_sqr(X.to_numpy(), y.to_numpy()))
    found = compare(*words, "--kernel", "matern", "--smoothness", 2.5, "--sigma", 2)["cka"]
    assert found == pytest.approx(
        ks.cka(X, y, kernel="matern", smoothness=2.5, sigma_x=2, sigma_y=2)
    )


def test_a_kernel_of_one_s_own(tables, command, compare):
    Path("mine.py").write_text("def power(A, B, degree):\n    return (A @ B.T + 1) ** degree\n")
    own = "--kernel", "mine.py:power", "--parameter", "degree=2"
    built_in = "--kernel", "poly", "--degree", 2, "--gamma", 1
    first, second = (compare(NAMES[0], "--y", "c", *kernel) for kernel in (own, built_in))
    assert (first["cka"], first["pvalue"]) == pytest.approx((second["cka"], second["pvalue"]))
    first, second = (command("embed", NAMES[0], *each, "--out", "map") for each in (built_in, own))
    assert first.out == second.out
    assert "No model is saved" in second.err
    assert not Path("map/model.npz").exists()


def test_a_glob_gives_each_file_the_answer_that_it_gets_alone(tables, command, compare):
    alone = [compare(name, "--y", "c") for name in NAMES]
    assert compare("site*.csv", "--y", "c") == [
        {"file": name, "cka_unbiased": each["cka_unbiased"], "pvalue": each["pvalue"]}
        | {"low": each["interval"][0], "high": each["interval"][1], "method": each["method"]}
        for name, each in zip(NAMES, alone, strict=True)
    ]
    both, last = (
        pd.read_json(io.StringIO(command("matrix", name, "--format", "json").out))
        for name in ("site*.csv", NAMES[1])
    )
    assert both[both.pop("file") == NAMES[1]].reset_index(drop=True).equals(last)
    assert command("matrix", "site*.csv").out.count("site") == 6


def test_a_glob_is_embedded_and_placed(tables, command):
    command("embed", "site*.csv", "--out", "map")
    command("embed", "site*.csv", "--model", "map/models/2.npz", "--out", "placed")
    fitted, placed = (
        pd.read_csv(name).set_index("file").loc[NAMES[1], ["pc1", "pc2"]]
        for name in ("map/embeddings.csv", "placed/projected.csv")
    )
    np.testing.assert_allclose(fitted, ks.KernelPCA(2).fit_transform(tables[1]), atol=1e-9)
    np.testing.assert_allclose(placed, fitted, atol=1e-7)


def test_init_writes_a_config_for_a_glob(tables, command):
    command("init", "site*.csv", "--y", "c")
    config = Project.open(Path("config.yaml")).config
    assert config.files_of("dependence") == sorted(NAMES)
    assert list(config.analyses) == ["test", "dependence", "pairs", "embedding"]


def test_results_never_replace_a_file_that_a_glob_reads(tables, command):
    Path(NAMES[0]).rename("scores.csv")
    with pytest.raises(SystemExit, match="is an input"):
        command("matrix", "*.csv", "--out", ".")
    assert json.loads(command("matrix", "scores.csv", "--format", "json").out)
