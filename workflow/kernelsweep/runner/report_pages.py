"""An analysis's results, laid out for Snakemake's report."""

import csv
import html
import io
import tempfile
from collections.abc import Iterator, Mapping
from itertools import islice
from pathlib import Path

from kernelsweep.runner.jobs import Plan
from kernelsweep.runner.locations import PROVENANCE
from kernelsweep.runner.publishing import contents
from kernelsweep.runner.store import Store

_SHOWN_ROWS, _EMBEDDED_BYTES = 500, 5_000_000
_STYLE = (
    "body{font:14px sans-serif}table{border-collapse:collapse}"
    "td,th{border:1px solid #ccc;padding:2px 8px;white-space:nowrap}"
)


def write_pages(plan: Plan, store: Store, output: Path) -> None:
    files, _ = contents(plan, store.artifact)
    output.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=output.parent) as scratch:
        for name, content in _pages(files):
            path = Path(scratch, "whole", name)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
        Path(scratch, "whole").rename(output)


class Captions:
    """Not a dict, which the report would print, unescaped, among each job's parameters."""

    def __init__(self, files: Mapping[str, str]) -> None:
        self._captions = {name.rpartition(".")[0]: text for name, text in files.items()}

    def __repr__(self) -> str:
        return "as above"

    def of(self, section: str, file: str) -> str:
        return self._captions[f"{'figures/' * (section == 'Figures')}{file.rpartition('.')[0]}"]


def _pages(files: Mapping[str, bytes]) -> Iterator[tuple[str, bytes]]:
    for name, content in files.items():
        path = Path(name)
        is_stand_in = path.suffix in (".svg", ".pdf") and str(path.with_suffix(".png")) not in files
        if path.suffix in (".png", ".gif") or is_stand_in:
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
