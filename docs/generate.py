"""Rewrites the parts of the docs that come from the code: `make docs`."""

import inspect
import re
import subprocess
import sys
import tempfile
import textwrap
from collections import Counter
from pathlib import Path
from typing import Any

import kernelsweep as ks
from kernelsweep.answers.comparing import Comparison
from kernelsweep.dependence.inference.independence import IndependenceResult
from kernelsweep.kpca.saved_model import SavedModel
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
        words = ["--snakefile", ks.SNAKEFILE, "--rulegraph", "mermaid-js"]
        command = [sys.executable, "-m", "snakemake", *words]
        graph = subprocess.check_output(command, cwd=folder, text=True)
    names = dict(re.findall(r"(id\d+)\[(\w+)\]", graph))
    edges = sorted(
        f"    {names[a]} --> {names[b]}\n" for a, b in re.findall(r"(id\d+) --> (id\d+)", graph)
    )
    return f"```mermaid\nflowchart LR\n{''.join(edges)}```\n"


def api() -> str:
    """From the docstrings. A parameter that several describe alike stands once, at the end."""
    functions = [getattr(ks, name) for name in ks.__all__ if callable(getattr(ks, name))]
    targets = [
        *sorted(functions, key=lambda f: f.__name__.lower()),
        Comparison,
        IndependenceResult,
        SavedModel,
    ]
    sections = [_sections(target) for target in targets]
    counts = Counter(row for each in sections for row in _rows(each.get("Parameters", "")))
    lines = []
    for target, each in zip(targets, sections, strict=True):
        lines += [f"## {target.__name__}\n", *([_call(target)] if target in functions else [])]
        lines += [each[""], ""]
        for title, column in ("Parameters", "parameter"), ("Attributes", "attribute"):
            lines += _table(column, [row for row in _rows(each.get(title, "")) if counts[row] < 2])
        if "Returns" in each:
            kind, _, meaning = each["Returns"].partition("\n")
            lines.append(" ".join([f"Returns: {kind}.", *meaning.split()]) + "\n")
        lines.append(f"```pycon\n{each['Examples']}\n```\n")
    shared = sorted((row for row, count in counts.items() if count > 1), key=str.lower)
    return "\n".join([*lines, "## Shared parameters\n", *_table("parameter", shared)])


def plots() -> str:
    functions = (getattr(ks.plots, name) for name in ks.plots.__all__)
    rows = (f"| `{f.__name__}{_bare(f)}` | {inspect.getdoc(f)} |\n" for f in functions)
    return "| function | draws |\n|---|---|\n" + "".join(rows).replace(", **style", "")


def _sections(target: Any) -> dict[str, str]:
    summary, *rest = re.split(r"^(\w+)\n-+\n", inspect.getdoc(target) or "", flags=re.MULTILINE)
    return dict(zip(["", *rest[::2]], map(str.strip, [summary, *rest[1::2]]), strict=True))


def _bare(target: Any) -> inspect.Signature:
    parameters = inspect.signature(target).parameters.values()
    return inspect.Signature([each.replace(annotation=each.empty) for each in parameters])


def _call(target: Any) -> str:
    call = f"ks.{target.__name__}{_bare(target)}"
    return f"```py\n{textwrap.fill(call, 100, subsequent_indent='    ')}\n```\n"


def _rows(entries: str) -> list[str]:
    found = re.findall(r"^(\S.*) : (.*)((?:\n +.*)+)", entries, re.MULTILINE)
    return [f"| `{name}` | {kind} | {' '.join(text.split())} |" for name, kind, text in found]


def _table(column: str, rows: list[str]) -> list[str]:
    return [f"| {column} | type | meaning |", "|---|---|---|", *rows, ""] if rows else []


def pages() -> dict[Path, str]:
    """Each page as it should be."""
    texts = {}
    parts = {
        "config.md": markdown(),
        "architecture.md": rule_graph(),
        "api.md": api(),
        "figures.md": plots(),
    }
    for name, part in parts.items():
        before, _, after = re.split(r"<!-- /?generated -->", (DOCS / name).read_text("utf-8"))
        texts[DOCS / name] = f"{before}<!-- generated -->\n{part}<!-- /generated -->{after}"
    return texts


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, "utf-8")
