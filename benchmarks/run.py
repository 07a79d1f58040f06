"""Times every comparison, then writes the table and the plot of docs/benchmarks.md.

    python benchmarks/run.py [PATTERN]

With a pattern, only the rows that match it are timed again.
"""

import json
import re
import sys
from pathlib import Path

from matplotlib.figure import Figure

import commands
import embeddings
import harness
import inference
import interfaces
import scores
from kernelsweep.common.wording import as_size

ROOT = Path(__file__).parents[1]
PAGE, PLOT = ROOT / "docs/benchmarks.md", ROOT / "docs/images/speed.png"
RECORD = ROOT / "benchmarks/latest.json"
COMPARISONS = [
    c
    for module in (scores, embeddings, inference, interfaces, commands)
    for c in module.COMPARISONS
]


def ratio(row):
    return row["peer_seconds"] / row["seconds"]


def duration(seconds):
    unit, name = next(((u, n) for u, n in ((1, "s"), (1e-3, "ms")) if seconds >= u), (1e-6, "µs"))
    return f"{seconds / unit:.3g} {name}"


def times(value):
    return f"{value:,.0f}×" if value >= 20 else f"{value:.1f}×" if value >= 1 else f"{value:.2f}×"


def line(row):
    memory = [as_size(row[key]) if row[key] > 1e6 else "–" for key in ("bytes", "peer_bytes")]
    cells = [row["work"], row["peer"], duration(row["seconds"]), duration(row["peer_seconds"])]
    return f"| {' | '.join([*cells, times(ratio(row)), *memory])} |"


def write_table(rows):
    head = "| work | against | ours | theirs | ratio | our memory | theirs |\n" + "|---" * 7
    table = "\n".join([f"{head}|", *map(line, rows)])
    before, _, after = re.split(r"<!-- /?generated -->", PAGE.read_text())
    PAGE.write_text(f"{before}<!-- generated -->\n{table}\n<!-- /generated -->{after}")


def write_plot(rows):
    figure = Figure((10, 1 + 0.24 * len(rows)), layout="constrained")
    axes = figure.subplots()
    axes.scatter(list(map(ratio, rows)), range(len(rows)), c="#0072B2", zorder=3)
    axes.axvline(1, color="0.5", linewidth=0.8)
    names = [f"{row['work']}  vs  {row['peer']}".replace("`", "") for row in rows]
    axes.set_yticks(range(len(rows)), names, fontsize=7)
    axes.set(xscale="log", xlabel="The peer's time divided by ours", ylim=(len(rows), -1))
    axes.grid(color="0.92")
    figure.savefig(PLOT, dpi=130)


def main(pattern=""):
    record = json.loads(RECORD.read_text()) if pattern and RECORD.exists() else {}
    keys = [f"{comparison.work} / {comparison.peer}" for comparison in COMPARISONS]
    for key, comparison in zip(keys, COMPARISONS, strict=True):
        if re.search(pattern, key):
            record[key] = harness.run(comparison)
            RECORD.write_text(json.dumps(record, indent=1))
            print(line(record[key]), flush=True)
    if set(keys) <= set(record):
        write_table([record[key] for key in keys])
        write_plot([record[key] for key in keys])


if __name__ == "__main__":
    main(*sys.argv[1:])
