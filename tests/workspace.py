"""A user's folder, and the real commands run in it."""

import json
import os
import shutil
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path

import pandas as pd

ROOT = Path(__file__).parents[1]
KERNELSWEEP = [sys.executable, "-m", "kernelsweep"]
SNAKEMAKE = [sys.executable, "-m", "snakemake", "--cores", "all"]


class Workspace:
    def __init__(self, folder, config=None):
        self.folder, self.env = Path(folder), {}
        self.folder.mkdir(parents=True, exist_ok=True)
        if config:
            self.configure(config)

    @property
    def results(self):
        return self.folder / "results"

    def configure(self, config):
        (self.folder / "config.yaml").write_text(json.dumps(config, indent=1))

    def start(self, *arguments, program=KERNELSWEEP, **options):
        return subprocess.Popen(
            [*program, *map(str, arguments)],
            cwd=self.folder,
            env=os.environ | self.env,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            **options,
        )

    def call(self, *arguments, status=0, **options):
        process = self.start(*arguments, **options)
        stdout, stderr = process.communicate(timeout=900)
        assert process.returncode == status, stderr
        assert "Traceback" not in stderr, stderr
        return subprocess.CompletedProcess(arguments, status, stdout, stderr)

    def run(self, *arguments, snakefile=None):
        """How many jobs of each stage ran. With `snakefile`, under plain Snakemake."""
        before = self._logs()
        if snakefile:
            self.call("--snakefile", snakefile, *arguments, program=SNAKEMAKE)
        else:
            self.call("run", *arguments)
        ran = (path.parent.name for path, at in self._logs().items() if before.get(path) != at)
        return dict(Counter(stage for stage in ran if stage not in ("publish", "report")))

    def table(self, analysis, name="scores"):
        return pd.read_csv(self.results / analysis / f"{name}.csv")

    def published(self):
        """Every table and figure, byte for byte."""
        return {
            str(path.relative_to(self.results)): path.read_bytes()
            for provenance in self.results.glob("*/provenance.json")
            for path in provenance.parent.rglob("[!.]*")
            if path.is_file() and path != provenance
        }

    def artifacts(self, stage="*"):
        return sorted(self.results.glob(f"artifacts/{stage}/[!.]*"))

    def _logs(self):
        return {path: path.stat().st_mtime_ns for path in self.results.glob("logs/*/*.log")}


def clone_to(folder):
    """A copy of the workflow whose code a test may edit. Returns its Snakefile."""
    for name in ("workflow", "profiles", "envs"):
        shutil.copytree(ROOT / name, folder / name)
    return shutil.copy(ROOT / "Snakefile", folder)


def small_example(folder):
    """A copy of the example study, with 12 replicates for its 200."""
    shutil.copytree(
        ROOT / "examples/seasons", folder, ignore=shutil.ignore_patterns("results", ".*")
    )
    config = folder / "config.yaml"
    config.write_text(config.read_text().replace("to: 200, steps: 200", "to: 12, steps: 12"))
    return Workspace(folder)


def wait_for(condition, process, seconds=300):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert process.poll() is None, process.communicate()[1]
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return found
