"""Reading, plotting and whole commands, against what one would write instead."""

import io
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from sklearn.datasets import load_diabetes

from embeddings import pixels
from harness import Comparison, Contest, gap
from kernelsweep.analyses.embedding import embedding_grid
from kernelsweep.data.readers.dataset import load
from kernelsweep.data.readers.source import FileSource
from kernelsweep.plotting import export

SCRATCH = tempfile.TemporaryDirectory()

HYPPO_SCRIPT = """
import sys, pandas as pd
from hyppo.independence import Hsic
table = pd.read_csv(sys.argv[1])
table = (table - table.mean()) / table.std(ddof=0)
print(Hsic().test(table[["bmi"]].to_numpy(), table[["target"]].to_numpy(), auto=False).pvalue)
"""


def reading():
    path = Path(SCRATCH.name, "train.csv")
    table = pd.DataFrame(pixels()[:42_000]).add_prefix("pixel")
    table.insert(0, "label", np.random.default_rng(0).integers(10, size=len(table)))
    table.to_csv(path, index=False)
    return Contest(
        lambda: load(FileSource(path)).x.values,
        lambda: pd.read_csv(path).drop(columns="label").to_numpy(float),
        lambda ours, theirs: np.abs(ours - theirs).max(),
    )


def plotting():
    rng = np.random.default_rng(0)
    labels = rng.integers(10, size=60_000)
    points = rng.normal(size=(60_000, 2)) + 3 * rng.normal(size=(10, 2))[labels]
    table = pd.DataFrame(points, columns=["pc1", "pc2"]).assign(label=labels.astype(str))

    def theirs():
        figure, files = Figure(dpi=300), {"png": io.BytesIO(), "pdf": io.BytesIO()}
        axes = figure.subplots()
        axes.legend(*axes.scatter(*points.T, c=labels, s=2, cmap="tab10").legend_elements())
        for suffix, stream in files.items():
            figure.savefig(stream, format=suffix)
        return files

    return Contest(
        lambda: export.render(embedding_grid.draw(table, rows=(), columns=())),
        theirs,
        lambda ours, peers: len(ours.keys() ^ peers.keys()),
    )


def comparing():
    path = Path(SCRATCH.name, "diabetes.csv")
    load_diabetes(as_frame=True, scaled=False).frame.to_csv(path, index=False)
    flags = ["--x", "bmi", "--y", "target", "--format", "json"]

    def output(*words):
        return subprocess.check_output([sys.executable, *words], stderr=subprocess.DEVNULL)

    return Contest(
        lambda: json.loads(output("-m", "kernelsweep", "compare", path, *flags))["pvalue"],
        lambda: float(output("-c", HYPPO_SCRIPT, path)),
        gap,
        tolerance=1e-3,
    )


COMPARISONS = [
    Comparison("Reading a 42,000 × 785 CSV", "`pandas.read_csv`", reading),
    Comparison("Plotting 60,000 points, PNG and PDF", "a plain matplotlib scatter", plotting),
    Comparison("`kernelsweep compare`, 442 rows", "a script with pandas and hyppo", comparing),
]
