"""The docs run as written, and their generated parts are current."""

import os
import re
import runpy
import sys
from pathlib import Path

import pytest

from kernelsweep.project.project import Project
from workspace import ROOT, Workspace

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
RUNNABLE = {"python", "sh", "yaml"}
TUTORIAL = ROOT / "examples/seasons/README.md"


def blocks(page):
    return re.findall(r"^```(\w+)\n(.*?)^```", page.read_text("utf-8"), re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if RUNNABLE & dict(blocks(page)).keys()],
    ids=lambda page: page.name,
)
def test_examples(page, tmp_path, monkeypatch):
    """A `text` block is part of what the `sh` block before it prints."""
    monkeypatch.chdir(tmp_path)
    space, names, printed = Workspace(tmp_path), {}, ""
    space.env["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    for language, code in blocks(page):
        if language == "python":
            exec(code, names)
        elif language == "sh":
            printed = space.call("-ec", code, program=["sh"]).stdout
        elif language == "text":
            assert all(line in printed for line in code.splitlines()), printed
        elif language == "yaml":
            for name in re.findall(r"file: ([^,}]+)", code):  # A config's check reads no data.
                Path(name).parent.mkdir(exist_ok=True)
                Path(name.replace("*", "1")).touch()
            (tmp_path / "example.yaml").write_text(code)
            assert Project.open(tmp_path / "example.yaml").config.analyses


def test_the_example_s_tutorial_quotes_its_files():
    files = {"python": "seasons.py", "yaml": "config.yaml", "snakemake": "Snakefile"}
    quotes = [(files[language], code) for language, code in blocks(TUTORIAL) if language in files]
    assert len(quotes) > 3
    for name, code in quotes:
        assert code in TUTORIAL.with_name(name).read_text("utf-8")


@pytest.mark.parametrize("page", [*PAGES, TUTORIAL], ids=lambda page: page.name)
def test_links(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def test_generated_parts_are_current():
    for path, text in runpy.run_path(str(ROOT / "docs" / "generate.py"))["pages"]().items():
        assert path.read_text("utf-8") == text, "run `make docs`"
