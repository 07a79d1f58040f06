"""The built-in config and the example study, from the wheel."""

import json
import subprocess
import sys
import tarfile
import zipfile

import numpy as np
import pytest
from PIL import Image
from sklearn.decomposition import KernelPCA
from sklearn.gaussian_process.kernels import RBF

import reference
from kernelsweep.data import generators
from workspace import ROOT, SNAKEMAKE, Workspace, small_example


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    site = tmp_path_factory.mktemp("site")
    build = [sys.executable, "-m", "hatchling", "build", "--target", "wheel", "--directory", site]
    subprocess.run(build, cwd=ROOT, check=True, capture_output=True)
    zipfile.ZipFile(next(site.glob("*.whl"))).extractall(site)
    return site


@pytest.fixture(scope="module")
def space(site, tmp_path_factory):
    space = Workspace(tmp_path_factory.mktemp("empty"))
    space.env["PYTHONPATH"] = str(site)
    messages = space.call("run").stderr
    assert str(site) in messages
    assert messages.endswith(f"The results are in {space.results}\n")
    return space


def test_the_notebooks_sixty_scores(space):
    draw = generators.student_t(nu=7, samples=500, dimensions=2, trial=1, seed=0)
    sides = [(side - side.mean(axis=0)) / side.std(axis=0) for side in (draw.X, draw.Y)]
    table = space.table("hsic_notebook").fillna({"percent": 0})
    assert len(table) == 60
    for setting, rows in table.groupby(["bandwidth", "percent", "shared", "per_dimension"]):
        rule, percent, shared, per_dimension = setting
        sigmas = [
            [reference.sigma(part, rule, percent or None, "notebook") for part in parts]
            for parts in (side.T if per_dimension else [side] for side in sides)
        ]
        sigmas = [np.mean(sigmas)] * 2 if shared else sigmas
        expected = reference.scores(RBF(sigmas[0])(sides[0]), RBF(sigmas[1])(sides[1]))
        np.testing.assert_allclose(rows["score"], rows["measure"].map(expected), rtol=1e-9)


def test_the_rings_under_five_kernels(space):
    X = generators.rings(samples=200, noise=0.1, seed=0).X
    table = space.table("kernels", "embeddings")
    assert table["kernel"].unique().tolist() == ["linear", "poly", "rbf", "sigmoid", "cosine"]
    for kernel, rows in table.groupby("kernel"):
        expected = KernelPCA(2, kernel=kernel, eigen_solver="dense").fit_transform(X)
        np.testing.assert_allclose(rows[["pc1", "pc2"]], expected, atol=1e-7)


def test_rkpca_converges_to_exact(space):
    errors = space.table("fourier", "errors").pivot_table("procrustes_error", "features", "gamma")
    assert errors.shape == (3, 3)
    assert (errors.diff().dropna() < 0).all(axis=None)
    assert errors.loc[5000, 0.5] < 0.05


def test_the_digits_are_a_stratified_sample(space):
    counts = space.table("mnist_fourier", "embeddings")["label"].value_counts()
    assert counts.to_dict() == dict.fromkeys(range(10), 100)


def test_every_figure_is_there_as_png_and_pdf(space):
    pngs = list(space.results.glob("*/figures/*.png"))
    assert len(pngs) == 16
    assert all(png.with_suffix(".pdf").read_bytes().startswith(b"%PDF") for png in pngs)
    assert Image.open(space.results / "gamma_animation/figures/animation.gif").n_frames == 51


def test_provenance(space):
    provenance = json.loads((space.results / "hsic_notebook/provenance.json").read_text())
    assert provenance["versions"]["numpy"] == np.__version__
    assert provenance["config"]["seed"] == 0
    assert provenance["config"]["analyses"]["hsic_notebook"]["convention"] == ["notebook"]
    assert all((space.results / path).exists() for path in provenance["artifacts"])


def test_the_published_scaling_table(space):
    """Figures from the scaling table of J. E. Johnson's hsic_alignment (MIT licence)."""
    space.run("scaling")
    table = space.table("scaling").query("convention == 'notebook' and bandwidth == 'scott'")
    for shape, scale, measure, published in [
        ("line", 1e-4, "hsic", 2.994290845765977e-09),
        ("line", 3.727593720314938, "ka", 0.6574328759112926),
        ("sine", 0.2682695795279725, "cka", 0.47404130752021795),
        ("circle", 51.79474679231202, "hsic", 0.0016521085612719514),
        ("random", 1e4, "cka", 0.04614294594456358),
    ]:
        rows = table[(table["shape"] == shape) & (table["measure"] == measure)]
        [found] = rows.loc[np.isclose(rows["scale_x"], scale), "score"]
        assert found == pytest.approx(published, rel=1e-6)

    default = space.table("scaling").query("convention == 'distance'").fillna({"percent": 0})
    spread = default.groupby(["shape", "bandwidth", "percent", "measure"])["score"].std()
    assert spread.max() < 1e-12


def test_the_example_study(site, tmp_path):
    space = small_example(tmp_path / "seasons")
    space.env["PYTHONPATH"] = str(site)
    assert str(site) in space.call("--printshellcmds", program=SNAKEMAKE).stderr
    with tarfile.open(space.folder / "paper.tar.gz") as paper:
        assert b"\\toprule" in paper.extractfile("results/power/summary.tex").read()
        assert len(paper.getnames()) == 4
    summary = space.table("power", "summary").set_index(["kernel", "amplitude"])
    assert (summary["count"] == 12).all()
    power = summary["rejected"]
    assert power["seasons.py:periodic", 0] < 0.3 > power["rbf", 0.5]
    assert power["seasons.py:periodic", 0.5] > 0.5
