"""Rewrites the parts of the docs that come from the code: `make docs`."""

import re
import subprocess
import sys
import tempfile
from pathlib import Path

from kernelsweep.project.reference import markdown

DOCS = Path(__file__).parent
# One analysis for each path through the rules.
EVERY_RULE = """
datasets: {d: {generator: toy}}
analyses:
  a: {kind: dependence, data: d, permutations: 9, shards: 2}
  b: {kind: dependence, data: d, measure: cka, figures: {f: {plot: heatmap}}}
  c: {kind: embedding, data: d, figures: {f: {plot: jointplot}, k: {plot: kernel_matrix}}}
"""


def rule_graph() -> str:
    """Snakemake's own graph, without its colours and in a fixed order."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "config.yaml").write_text(EVERY_RULE)
        command = [
            "-m",
            "snakemake",
            "--snakefile",
            str(DOCS.parent / "Snakefile"),
            "--rulegraph",
            "mermaid-js",
        ]
        graph = subprocess.check_output([sys.executable, *command], cwd=folder, text=True)
    names = dict(re.findall(r"(id\d+)\[(\w+)\]", graph))
    edges = sorted(
        f"    {names[a]} --> {names[b]}\n" for a, b in re.findall(r"(id\d+) --> (id\d+)", graph)
    )
    return f"```mermaid\nflowchart LR\n{''.join(edges)}```\n"


def pages() -> dict[Path, str]:
    """Each page as it should be."""
    texts = {}
    for name, part in {"config.md": markdown(), "architecture.md": rule_graph()}.items():
        before, _, after = re.split(r"<!-- /?generated -->", (DOCS / name).read_text("utf-8"))
        texts[DOCS / name] = f"{before}<!-- generated -->\n{part}<!-- /generated -->{after}"
    return texts


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, "utf-8")
