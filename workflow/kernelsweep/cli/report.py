"""`kernelsweep report`: run the analyses, then gather them in Snakemake's HTML report."""

import hashlib
import tempfile
from argparse import Namespace
from itertools import count
from pathlib import Path

from kernelsweep.cli.run import open_project, snakemake
from kernelsweep.cli.terminal import say
from kernelsweep.common.atomic import atomic_write


def main(args: Namespace) -> None:
    project = open_project(args)
    project.chosen(args.analyses)
    if args.out.suffix != ".html":
        raise ValueError(f"--out must name an .html file, not {args.out}")
    snakemake(args, project, "report_pages")
    with tempfile.TemporaryDirectory() as scratch:
        snakemake(args, project, "report_pages", "--report", f"{scratch}/report.html")
        content = Path(scratch, "report.html").read_bytes()
    names = (args.out.with_stem(f"{args.out.stem}-{k}") if k > 1 else args.out for k in count(1))
    path = next(name for name in names if not name.exists() or _is_ours(name))
    with atomic_write(path) as stream:
        stream.write(content + _seal(content))
    if path != args.out:
        say([f"{args.out} is not as kernelsweep wrote it, so it is kept."])
    say([f"The report is {path}"])


def _seal(content: bytes) -> bytes:
    return f"<!-- kernelsweep {hashlib.sha256(content).hexdigest()} -->\n".encode()


def _is_ours(path: Path) -> bool:
    content = path.read_bytes() if path.is_file() else b""
    return content.endswith(_seal(content[: -len(_seal(b""))]))
