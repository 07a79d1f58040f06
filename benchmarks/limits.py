"""Wall time and peak memory of whole processes: start-up, the default run, and the largest inputs.

    python benchmarks/limits.py [startup] [tables] [parts] [scores] [images] [tradeoff]

`images` and `tradeoff` need Debian's dataset-fashion-mnist.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from sklearn.datasets import load_diabetes

import commands
import kernelsweep as ks
from embeddings import IMAGES, data
from kernelsweep.kpca.subspace import procrustes_error

ROOT = Path(__file__).parents[1]
KERNELSWEEP = ["-m", "kernelsweep"]
PAIR = """
import numpy as np, kernelsweep as ks
X, noise = np.random.default_rng(0).normal(size=(2, {rows}, {columns}))
Y = np.sin(X) + noise
print({call})
"""
RUN = """
from kernelsweep.cli.main import main
from kernelsweep.runner import warm
{}
main()
"""
WIDE = """
import timeit, numpy as np, kernelsweep as ks
from kernelsweep.backends.cpu import multiply
{}
X, Y = np.random.default_rng(0).normal(size=(2, 5000, 784))
print(min(timeit.repeat(lambda: ks.cka(X, Y, sigma_x=28, sigma_y=28), number=1, repeat=8)), "s")
"""
# A child inherits its parent's peak, so a small process stands between us and the work.
METER = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss // 1000)
"""


def timed(name, folder, *words, repeats=1, **environment):
    seconds = []
    for _ in range(repeats):
        command = [sys.executable, "-S", "-c", METER, sys.executable, *map(str, words)]
        start = time.perf_counter()
        done = subprocess.run(
            command, cwd=folder, env=os.environ | environment, capture_output=True, text=True
        )
        seconds.append(time.perf_counter() - start)
        if done.returncode:
            sys.exit(done.stderr)
    *printed, megabytes = done.stdout.splitlines()
    answer = printed[0] if len(printed) == 1 else ""
    print(f"{name}: {np.median(seconds):.2f} s, {megabytes} MB  {answer}", flush=True)


def startup(folder):
    load_diabetes(as_frame=True, scaled=False).frame.to_csv(folder / "small.csv", index=False)
    compiled = {"NUMBA_CACHE_DIR": str(folder / "compiled")}
    timed("default run, nothing compiled", folder, *KERNELSWEEP, "run", **compiled)
    shutil.rmtree(folder / "results")
    timed("default run, no results", folder, *KERNELSWEEP, "run", **compiled)
    plain = ["-m", "snakemake", "--cores", "all", "--snakefile", ROOT / "Snakefile"]
    timed("snakemake, nothing to do", folder, *plain, repeats=5)
    for words in (
        "run",
        "--help",
        "compare small.csv --y target",
        "matrix small.csv --out out",
        "embed small.csv --out map",
    ):
        timed(words, folder, *KERNELSWEEP, *words.split(), repeats=5)


def tables(folder):
    for name in commands.TABLES:
        timed(name, folder, *commands.written(folder, name)[1], repeats=3)


def parts(folder):
    """With and without the two parts that stand in for a library's."""
    for state, code in ("with", ""), ("without", "warm.start = lambda: None"):
        shutil.rmtree(folder / "results", ignore_errors=True)
        timed(f"default run, {state} the warm process", folder, "-c", RUN.format(code), "run")
    for state, code in ("with", ""), ("without", "multiply._HAS_REGISTERS = False"):
        timed(f"wide scores, {state} our product", folder, "-c", WIDE.format(code))


def scores(folder):
    approximate = "ks.cka(X, Y, approximation={!r})"
    test = "ks.independence_test(X, Y, sigma_x='median', approximation='nystrom').pvalue"
    for rows, columns, call in [
        (50_000, 10, "ks.cka(X, Y)"),
        (200_000, 10, "ks.cka(X, Y)"),
        (100_000, 3, "ks.cka(X, Y)"),
        *(
            (rows, 3, approximate.format(name))
            for name in ("nystrom", "fourier")
            for rows in (10**5, 10**6)
        ),
        (100_000, 3, test),
        (1_000_000, 3, test),
    ]:
        script = PAIR.format(rows=rows, columns=columns, call=call)
        timed(f"{call}, {rows:,} × {columns}", folder, "-c", script)


def images(folder):
    labels = IMAGES.with_name("train-labels-idx1-ubyte.gz")
    fashion = {"file": str(IMAGES), "label_file": str(labels), "divide_by": 255}
    embedding = {"kind": "embedding", "data": "fashion", "components": 3, "features": 2000}
    figure = {"figures": {"map": {"plot": "embedding_grid"}}}
    analyses = {
        name: embedding | figure | {"approximation": name} for name in ("fourier", "nystrom")
    }
    both = {"approximation": list(analyses), "features": [2000, "exact"]}
    analyses["exact"] = (
        embedding
        | both
        | {"figures": {"map": {"plot": "embedding_grid", "columns": ["features", "approximation"]}}}
    )
    (folder / "config.yaml").write_text(
        json.dumps({"datasets": {"fashion": fashion}, "analyses": analyses})
    )
    for name in analyses:  # Too little memory for the triangle, so that the exact fit goes without.
        timed(
            f"60,000 images, {name}",
            folder,
            *KERNELSWEEP,
            "run",
            name,
            KERNELSWEEP_MEMORY_MB="4000",
        )
    peaks = [re.findall(r"(\d+) MB", log.read_text()) for log in folder.glob("results/logs/*/*")]
    print("the largest job took", max(int(peak) for [peak] in peaks), "MB")
    print(pd.read_csv(folder / "results/exact/errors.csv").iloc[:, -4:])
    shutil.copy(folder / "results/exact/figures/map.png", ROOT / "docs/images/fashion.png")


def tradeoff(folder):
    images, gamma = data(20_000, 784)
    X, noise = np.random.default_rng(0).normal(size=(2, 100_000, 3))
    Y = np.sin(X) + noise

    def embed(seed=0, **options):
        return ks.KernelPCA(3, gamma=gamma, random_state=seed, **options).fit_transform(images)

    def score(**options):
        return ks.cka(X, Y, sigma_x=2.2, sigma_y=2.6, **options)

    figure = Figure((9, 3.8), layout="constrained")
    left, right = figure.subplots(1, 2)
    _curves(left, embed, procrustes_error, "Kernel PCA of 20,000 × 784 images", "Relative error")
    _curves(right, score, lambda a, b: abs(a - b), "CKA of 100,000 × 3", "Absolute error")
    figure.legend(*left.get_legend_handles_labels(), loc="outside lower center", ncols=3)
    figure.savefig(ROOT / "docs/images/tradeoff.png", dpi=150)


def _curves(axes, work, error, title, error_name):
    def clocked(**options):
        start = time.perf_counter()
        return work(**options), time.perf_counter() - start

    sizes = [30, 100, 300, 1000, 3000]
    for name, label, colour, marker in (
        ("fourier", "Fourier", "#D55E00", "^"),
        ("nystrom", "Nyström", "#0072B2", "o"),
    ):
        work(approximation=name, n_features=sizes[1])
        if name == "fourier":
            exact, exact_seconds = clocked()
        runs = [
            [clocked(approximation=name, n_features=m, seed=s) for s in range(3)] for m in sizes
        ]
        points = np.median(
            [[(took, error(found, exact)) for found, took in each] for each in runs], axis=1
        )
        axes.loglog(*points.T, color=colour, marker=marker, label=f"{label}, 30 to 3,000 features")
        for size, point in zip(sizes[::4], points[::4], strict=True):
            axes.annotate(
                f"{size:,}", point, (-4, -10), textcoords="offset points", ha="right", fontsize=7
            )
    axes.axvline(exact_seconds, color="k", linestyle="--", label="Exact")
    axes.set(title=title, xlabel="Seconds on two cores", ylabel=error_name)
    axes.margins(0.15)


if __name__ == "__main__":
    for part in sys.argv[1:] or ["startup", "tables", "parts", "scores", "images", "tradeoff"]:
        with tempfile.TemporaryDirectory() as scratch:
            globals()[part](Path(scratch))
