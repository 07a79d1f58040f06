"""An analysis's results, laid out for Snakemake's report."""

import csv
import html
import io
import tempfile
from collections.abc import Iterator, Mapping
from itertools import islice
from pathlib import Path

from kernelsweep.common.archives import Bundle
from kernelsweep.files.folder import PROVENANCE
from kernelsweep.pipeline.publish import contents
from kernelsweep.study.jobs import Plan, Publication

_SHOWN_ROWS, _EMBEDDED_BYTES = 500, 5_000_000
_TABLES = {
    "scores": "A row for each score.",
    "sigmas": "The bandwidths behind the scores.",
    "embeddings": "Each row's coordinates.",
    "projected": "The coordinates of the new rows.",
    "variance": "Each component's eigenvalue and explained variance.",
    "errors": "Each approximation's error against the exact embedding.",
    "models": "The file of each saved model.",
    "provenance": "The resolved config, seeds, input digests and versions.",
}
_STYLE = (
    "body{font:14px sans-serif}table{border-collapse:collapse}"
    "td,th{border:1px solid #ccc;padding:2px 8px;white-space:nowrap}"
)


def write_exhibit(plan: Plan, results: Path, analysis: str, output: str) -> None:
    files, _ = contents(plan.analyses[analysis], lambda path: Bundle(results / path))
    Path(output).parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=Path(output).parent) as scratch:
        for name, content in _exhibits(files):
            path = Path(scratch, "whole", name)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
        Path(scratch, "whole").rename(output)


class Captions:
    """Not a dict, which the report would print, unescaped, among each job's parameters."""

    def __init__(self, publication: Publication) -> None:
        self._figures = publication.captions

    def __repr__(self) -> str:
        return "as above"

    def of(self, section: str, file: str) -> str:
        return (self._figures if section == "Figures" else _TABLES)[file.rpartition(".")[0]]


def _exhibits(files: Mapping[str, bytes]) -> Iterator[tuple[str, bytes]]:
    for name, content in files.items():
        path = Path(name)
        if path.suffix in (".png", ".gif"):
            yield f"Figures/{path.name}", content
        elif path.suffix == ".csv":
            yield f"Tables/{path.stem}.html", _table_page(name, content)
            if len(content) <= _EMBEDDED_BYTES:
                yield f"Tables/{name}", content
        elif name == PROVENANCE:
            yield f"Provenance/{name}", content
            yield "Provenance/provenance.html", _page(name, _tag("pre", content.decode()))


def _table_page(name: str, content: bytes) -> bytes:
    reader = csv.reader(io.TextIOWrapper(io.BytesIO(content), "utf-8", newline=""))
    header, *rows = islice(reader, 1 + _SHOWN_ROWS)
    lines = ["".join(_tag("th", cell) for cell in header)]
    lines += ["".join(_tag("td", cell) for cell in row) for row in rows]
    cut = f"These are the first {_SHOWN_ROWS} rows; the results folder has them all."
    table = "".join(f"<tr>{line}</tr>\n" for line in lines)
    return _page(name, f"{_tag('p', cut) if next(reader, None) else ''}<table>{table}</table>")


def _page(title: str, body: str) -> bytes:
    head = f'<!doctype html><meta charset="utf-8">{_tag("title", title)}<style>{_STYLE}</style>'
    return f"{head}{_tag('h1', title)}{body}".encode()


def _tag(name: str, text: str) -> str:
    return f"<{name}>{html.escape(text)}</{name}>"
