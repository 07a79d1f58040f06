"""Whole commands on tall and wide tables, against distance correlation's chi-square test."""

import io
import json
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from harness import Comparison, Contest

SCRATCH = tempfile.TemporaryDirectory()
# Each command's flags, rows, columns, and how many of those are related to the last, y.
TABLES = {
    "`compare`, 20,000 × 3": (["compare", "--y", "y"], 20_000, 3, 1),
    "`compare`, 100,000 × 3": (["compare", "--y", "y"], 100_000, 3, 1),
    "`compare`, 1,000,000 × 2": (["compare", "--y", "y"], 1_000_000, 2, 1),
    "`matrix`, 5,000 × 21": (["matrix"], 5000, 21, 2),
    "`matrix --target`, 20,000 × 51": (["matrix", "--target", "y"], 20_000, 51, 10),
    "`matrix --target`, 200 × 5,001": (["matrix", "--target", "y"], 200, 5001, 10),
}
PEER_ROWS = 5000  # On several columns hyppo holds n × n matrices, and its time is quadratic.
SCRIPT = """
import itertools, sys, pandas as pd
from hyppo.independence import Dcorr
from scipy.stats import false_discovery_control
table = pd.read_csv(sys.argv[1])
pairs = [pair for pair in itertools.combinations(table, 2) if "y" in pair or sys.argv[2] == "all"]
pvalues = [Dcorr().test(table[[x]].to_numpy(), table[[y]].to_numpy()).pvalue for x, y in pairs]
found = pd.DataFrame(pairs, columns=["x", "y"])
print(found.assign(adjusted_pvalue=false_discovery_control(pvalues)).to_csv())
"""
# At a million rows, hyppo's test of two single columns gives p = 0.32 for a strong relation.
TALL_SCRIPT = """
import sys, dcor, pandas as pd
from scipy.stats import chi2
x, y = pd.read_csv(sys.argv[1]).to_numpy().T.copy()
print(chi2.sf(len(x) * dcor.u_distance_correlation_sqr(x, y) + 1, 1))
"""


def written(folder, name):
    """The file, and the words of its command. Half the related columns follow y, and half y²."""
    (command, *flags), rows, columns, related = TABLES[name]
    values = np.random.default_rng(0).normal(size=(rows, columns))
    values[:, :related] += values[:, -1:] ** (1 + np.arange(related) % 2)
    path = Path(folder, f"{rows}x{columns}.csv")
    pd.DataFrame(values, columns=[*map("x{}".format, range(columns - 1)), "y"]).to_csv(
        path, index=False
    )
    return path, ["-m", "kernelsweep", command, path, *flags]


def output(*words):
    return subprocess.check_output([sys.executable, *words], stderr=subprocess.DEVNULL, text=True)


def discoveries(*words):
    table = pd.read_csv(io.StringIO(output(*words)))
    return set(table.query("y == 'y' and adjusted_pvalue <= 0.05")["x"])


def screening(name):
    (path, words), (flags, _, _, related) = written(SCRATCH.name, name), TABLES[name]
    true = {f"x{k}" for k in range(related)}
    return Contest(
        partial(discoveries, *words, "--format", "csv"),
        partial(discoveries, "-c", SCRIPT, path, "y" if flags[1:] else "all"),
        lambda ours, theirs: len(true - ours) + (not true & theirs),
    )


def comparing(name):
    (path, words), (_, rows, columns, _) = written(SCRATCH.name, name), TABLES[name]

    def ours():
        return json.loads(output(*words, "--format", "json"))["pvalue"] <= 0.05

    def missed(*found):
        return not all(found)

    if columns == 2:
        return Contest(ours, lambda: float(output("-c", TALL_SCRIPT, path)) <= 0.05, missed)
    from hyppo.independence import Dcorr

    values = pd.read_csv(path, nrows=PEER_ROWS).to_numpy()

    def theirs():
        return Dcorr().test(values[:, :-1], values[:, -1:]).pvalue <= 0.05

    return Contest(ours, theirs, missed, peer_share=(PEER_ROWS / rows) ** 2)


PEERS = {2: "a script with dcor", 3: f"hyppo's `Dcorr` (scaled up from {PEER_ROWS:,} rows)"}
COMPARISONS = [
    Comparison(
        name,
        PEERS.get(columns, "a script with hyppo's `Dcorr`"),
        partial(comparing if flags[0] == "compare" else screening, name),
    )
    for name, (flags, _, columns, _) in TABLES.items()
]
