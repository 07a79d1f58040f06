"""Inputs that break other tools, each through Python, the command line and the pipeline."""

import io
import json
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import kernelsweep as ks
import reference
from kernelsweep.dependence.measures import MEASURES
from workspace import Workspace

R = np.random.default_rng


def _pairs():
    tied, x = (np.arange(100) < 15) * 1.0, R(0).normal(size=200)
    y, wide = x**2 + 0.5 * R(1).normal(size=200), R(0).normal(size=(60, 50))
    activations = R(0).normal(size=(40, 2, 3, 3))
    return {
        "ties": (tied, 2 * tied + R(0).normal(size=100)),
        "constant": (np.ones((50, 3)), R(0).normal(size=(50, 3))),
        "units": (x, y),
        "other_units": (x * 1e-6 + 5, y * 1e9 - 1e10),
        "wide": tuple(R(0).normal(size=(2, 64, 2000))),
        "negative": tuple(R(0).normal(size=(2, 30, 2))),
        "low_precision": ((activations * 300 + 6e4).astype(np.float16), activations > 0.3),
        "integers": ((activations * 3e8).astype(np.int32), (activations + 1e5).astype(np.float32)),
        "tiny": tuple(R(0).normal(size=(2, 3, 2))),
        "many_dimensions": (wide, wide + 2 * R(1).normal(size=(60, 50))),
        "walks": tuple(R(0).normal(size=(2, 300)).cumsum(axis=1)),
        "long": tuple(R(0).normal(size=(2, 80_000))),
    }


PAIRS = _pairs()
SUBJECT = np.repeat(np.arange(10), 12)
REPEATED = pd.DataFrame(
    {"subject": SUBJECT} | {k: 3 * SUBJECT + R(s).normal(size=120) for s, k in enumerate("xy")}
)
ANGLES = np.arange(300) * (2 * np.pi / 300)
EMBEDDINGS = {
    "circle": (np.column_stack([np.cos(ANGLES), np.sin(ANGLES)]), {"name": "rbf"}, 2, None),
    "indefinite": (R(0).random((12, 4)), {"name": "sigmoid", "gamma": 3, "coef0": 0}, 12, None),
    "fourier": (R(0).normal(size=(200, 2)), {"name": "rbf", "gamma": 0.5}, 100, 5000),
}


class Python:
    def compare(self, name, shift=False):
        x, y = PAIRS.get(name) or (REPEATED["x"], REPEATED["y"])
        groups = None if name in PAIRS else SUBJECT
        calls = {
            "hsic": lambda: ks.hsic(x, y),
            "cka": lambda: ks.cka(x, y),
            "hsic_unbiased": lambda: ks.hsic(x, y, unbiased=True),
            "cka_unbiased": lambda: ks.cka(x, y, unbiased=True),
            "pvalue": lambda: ks.independence_test(x, y, groups=groups, shift=shift).pvalue,
        }
        found = SimpleNamespace(notes="")
        for key, call in calls.items():
            try:
                setattr(found, key, call())
            except ValueError as error:
                setattr(found, key, None)
                found.notes += str(error)
        return found

    def embed(self, name):
        X, kernel, count, features = EMBEDDINGS[name]
        options = {key.replace("name", "kernel"): value for key, value in kernel.items()}
        options |= {"approximation": "fourier", "n_features": features} if features else {}
        fitted = ks.KernelPCA(count, **options)
        return fitted.fit_transform(X), fitted.embedding_.negative_part


class CommandLine:
    def __init__(self, space):
        self.space = space

    def compare(self, name, shift=False):
        files = (
            [f"{name}_x.npy", f"{name}_y.npy"]
            if name in PAIRS
            else ["repeated.csv", "--groups", "subject"]
        )
        words = ["compare", *files, "--no-standardize", "--format", "json", *["--shift"] * shift]
        finished = self.space.call(*words, status=int(name == "tiny"))
        answer = json.loads(finished.stdout or "{}")
        return SimpleNamespace(
            **dict.fromkeys([*MEASURES, "pvalue"]) | answer | {"notes": finished.stderr}
        )

    def embed(self, name):
        _, kernel, count, features = EMBEDDINGS[name]
        flags = [f"--{key.replace('name', 'kernel')}={value}" for key, value in kernel.items()]
        flags += [f"--features={features}"] if features else []
        self.space.call(
            "embed", f"{name}.npy", "--components", count, *flags, "--out", f"results/cli_{name}"
        )
        return _embedding(self.space, f"cli_{name}")


class Pipeline:
    def __init__(self, space):
        self.space = space
        tested = {"kind": "dependence", "standardize": False, "permutations": 999}
        datasets = {name: {"file": f"{name}_x.npy", "y_file": f"{name}_y.npy"} for name in PAIRS}
        datasets["repeated"] = {"file": "repeated.csv", "y": "y", "groups": "subject"}
        analyses = {"all": tested | {"data": list(datasets)}}
        analyses["shifted"] = tested | {"data": "walks", "shift": True}
        for name, (_, kernel, count, features) in EMBEDDINGS.items():
            datasets[name] = {"file": f"{name}.npy"}
            analyses[name] = {"kind": "embedding", "data": name, "kernel": kernel}
            analyses[name] |= {"components": count, "features": features or "exact"}
        space.configure({"datasets": datasets, "analyses": analyses})
        space.run()

    def compare(self, name, shift=False):
        rows = self.space.table("shifted" if shift else "all").query("data == @name")
        values = dict(
            zip(rows["measure"], rows["score"], strict=True),
            pvalue=rows["pvalue"].iloc[0],
        )
        values = {key: None if np.isnan(value) else value for key, value in values.items()}
        return SimpleNamespace(**values, notes=" ".join(rows["note"].dropna()))

    def embed(self, name):
        return _embedding(self.space, name)


def _embedding(space, analysis):
    coordinates = space.table(analysis, "embeddings").filter(regex=r"^pc").to_numpy()
    return coordinates, space.table(analysis, "variance")["negative_part"][0]


@pytest.fixture(scope="module")
def space(tmp_path_factory):
    space = Workspace(tmp_path_factory.mktemp("cases"))
    for name, (x, y) in PAIRS.items():
        np.save(space.folder / f"{name}_x.npy", x)
        np.save(space.folder / f"{name}_y.npy", y)
    for name, (X, *_) in EMBEDDINGS.items():
        np.save(space.folder / f"{name}.npy", X)
    REPEATED.to_csv(space.folder / "repeated.csv", index=False)
    return space


@pytest.fixture(
    scope="module", params=[Python, CommandLine, Pipeline], ids=lambda kind: kind.__name__
)
def through(request, space):
    return Python() if request.param is Python else request.param(space)


def test_ties(through):
    found = through.compare("ties")
    assert (found.cka, found.pvalue) == (pytest.approx(0.205819, abs=5e-7), 0.001)


def test_constant(through):
    found = through.compare("constant")
    assert (found.hsic, found.pvalue, found.cka) == (0, 1, None)
    assert "X is constant" in found.notes


@pytest.mark.parametrize("name", ["units", "other_units"])
def test_units(through, name):
    found = through.compare(name)
    assert (found.cka, found.pvalue) == (pytest.approx(0.299953, abs=5e-7), 0.001)


def test_few_rows_and_many_columns(through):
    found = through.compare("wide")
    assert found.cka_unbiased == pytest.approx(-0.014954, abs=5e-7)
    assert found.pvalue > 0.3


def test_a_negative_estimate(through):
    found = through.compare("negative")
    assert (found.hsic_unbiased, found.cka_unbiased) == pytest.approx(
        (-0.001139, -0.026276), abs=5e-7
    )


@pytest.mark.parametrize("name", ["low_precision", "integers"])
def test_tensors_of_low_precision(through, name):
    K, L = (reference.rbf(side, reference.sigma(side, "median")) for side in PAIRS[name])
    assert through.compare(name).cka == pytest.approx(reference.scores(K, L)["cka"], abs=1e-9)


def test_three_rows(through):
    found = through.compare("tiny")
    assert found.cka_unbiased is found.pvalue is None
    assert "at least 4 rows" in found.notes


def test_many_dimensions(through):
    assert through.compare("many_dimensions").pvalue == 0.001


def test_rows_that_are_not_exchangeable(through):
    assert through.compare("repeated").pvalue > 0.05
    assert through.compare("walks", shift=True).pvalue > 0.05
    assert through.compare("walks").pvalue == through.compare("walks", shift=True).pvalue


def test_80_000_rows_are_scored_and_tested(through):
    found = through.compare("long")
    assert abs(found.cka_unbiased) < 1e-3
    assert found.pvalue > 0.05


def test_equal_eigenvalues(through):
    coordinates, _ = through.embed("circle")
    np.testing.assert_allclose(coordinates, Python().embed("circle")[0], atol=1e-9)
    radii = np.hypot(*coordinates.T)
    np.testing.assert_allclose(radii, radii[0], rtol=1e-7)


def test_an_indefinite_kernel(through):
    coordinates, negative_part = through.embed("indefinite")
    X = EMBEDDINGS["indefinite"][0]
    values = np.linalg.eigvalsh(reference.centred(np.tanh(3 * X @ X.T)))[::-1]
    np.testing.assert_allclose((coordinates**2).sum(axis=0), values.clip(0), atol=1e-10)
    assert abs(negative_part) == pytest.approx(-values[-1] / np.abs(values).max())


def test_the_fourier_constant(through):
    coordinates, _ = through.embed("fourier")
    exact = reference.centred(reference.rbf(EMBEDDINGS["fourier"][0], 1.0))
    assert np.abs(coordinates @ coordinates.T - exact).max() < 0.08


def test_threads_change_nothing(space):
    printed = set()
    for threads in "12":
        limited = Workspace(space.folder)
        limited.env["OMP_NUM_THREADS"] = threads
        printed.add(limited.call("compare", "wide_x.npy", "wide_y.npy", "--format", "csv").stdout)
    [text] = printed
    assert pd.read_csv(io.StringIO(text))["n"].item() == 64


def test_real_tables_and_one_nan(tmp_path):
    x, y = PAIRS["units"]
    table = pd.DataFrame({"x": x, "flag": x > 0})
    assert ks.cka(table, pd.Series(y)) == ks.cka(np.column_stack([x, x > 0]), y)
    table.assign(y=y).to_csv(tmp_path / "t.csv", index=False)
    flags = ["--y", "y", "--no-standardize", "--format", "json"]
    assert json.loads(Workspace(tmp_path).call("compare", "t.csv", *flags).stdout)["cka"] == ks.cka(
        table, y
    )

    table.loc[7, "x"] = np.nan
    with pytest.raises(ValueError, match=r"NaN.* at row 7, column 'x'"):
        ks.cka(table, y)
    table.assign(y=y).to_csv(tmp_path / "t.csv", index=False)
    assert (
        "line 9, column 'x'"
        in Workspace(tmp_path).call("compare", "t.csv", *flags, status=1).stderr
    )
