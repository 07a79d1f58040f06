"""Reading, plotting and whole commands, against what one would write instead."""

import io
import json
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from sklearn.datasets import load_diabetes

import kernelsweep as ks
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


def images():
    table = pd.DataFrame(pixels()[:42_000]).add_prefix("pixel")
    return table.assign(label=np.random.default_rng(0).integers(10, size=len(table)))


def measurements(rows, columns, digits):
    values = np.random.default_rng(0).normal(size=(rows, columns)).round(digits)
    return pd.DataFrame(values).add_prefix("v")


def reading(table, line_end="\n"):
    table().to_csv(path := Path(SCRATCH.name, "table.csv"), index=False, lineterminator=line_end)
    return Contest(
        lambda: load(FileSource(path)).x.values,
        lambda: pd.read_csv(path),
        lambda ours, theirs: np.abs(ours - theirs.filter(regex=r"\d").to_numpy()).max(),
    )


def capturing():
    import torch

    blocks = [torch.nn.TransformerEncoderLayer(128, 4, batch_first=True) for _ in range(6)]
    model, batches = torch.nn.Sequential(*blocks).eval(), torch.randn(1024, 32, 128).split(64)
    path = Path(SCRATCH.name, "layers.npz")

    def theirs():
        kept = [[] for _ in blocks]
        with ExitStack() as hooks, torch.no_grad():
            for block, own in zip(blocks, kept, strict=True):
                keep = block.register_forward_hook(lambda _, __, out, own=own: own.append(out))
                hooks.callback(keep.remove)
            for batch in batches:
                model(batch)
        layers = {str(k): torch.cat(own).numpy() for k, own in enumerate(kept)}
        np.savez(path.with_name("theirs.npz"), **layers)
        return layers

    return Contest(
        lambda: ks.capture(model, batches, path),
        theirs,
        lambda ours, peers: np.abs(ours["5"] - peers["5"]).max(),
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
    *(
        Comparison(f"Reading {name}", "`pandas.read_csv`", partial(reading, *arguments))
        for name, *arguments in (
            ("a 42,000 × 785 CSV", images),
            ("the same with Windows' line ends", images, "\r\n"),
            ("1,000,000 × 8 numbers of 4 decimals", partial(measurements, 1_000_000, 8, 4)),
            ("100,000 × 40 numbers of 17 digits", partial(measurements, 100_000, 40, 20)),
        )
    ),
    Comparison("Capturing 6 layers of 1,024 sequences", "hooks, lists and `np.savez`", capturing),
    Comparison("Plotting 60,000 points, PNG and PDF", "a plain matplotlib scatter", plotting),
    Comparison("`kernelsweep compare`, 442 rows", "a script with pandas and hyppo", comparing),
]
