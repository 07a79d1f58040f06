"""Everything that the Snakefile asks of the package."""

import gc
import hashlib
import json
import logging
import math
import os
import re
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Self

from kernelsweep.common.atomic import PARTIAL_SUFFIX, atomic_write
from kernelsweep.data.readers.source import digest as file_digest
from kernelsweep.pipeline import bootstrap, layout, worker
from kernelsweep.pipeline.exhibit import Captions
from kernelsweep.pipeline.lock import lock_results
from kernelsweep.pipeline.progress import Progress
from kernelsweep.pipeline.project import Project
from kernelsweep.pipeline.publish import publish_from_disk
from kernelsweep.pipeline.sizing import Sizing
from kernelsweep.study.fingerprint import digest
from kernelsweep.study.jobs import STAGES, Job, Plan

CONDA_ENVIRONMENT = layout.WORKFLOW / "envs" / "environment.yaml"
_LIGHT_SECONDS = 10
_TOP_LEVEL = ("seed", "results", "run", "memory_factor")


class Run:
    """A frozen plan, looked up by the names of its artifacts.

    A name is a digest of all that decides the content, so an artifact that exists is current.
    The rules therefore mark every input `ancient`, and have no params that could trigger them.
    """

    def __init__(self, project: Project, frozen: Path, analyses: list[str]) -> None:
        self.project, self.plan, self.analyses = project, project.plan, analyses
        self._frozen, self._sizing = frozen, Sizing(project)
        python = "python" if self.plan.in_conda else sys.executable
        self._command = [python, "-P", bootstrap.__file__, str(frozen)]
        self.worker = shlex.join(self._command)
        self.environment = str(CONDA_ENVIRONMENT)
        self._progress: Progress | None = None
        self._warm: subprocess.Popen[bytes] | None = None

    @classmethod
    def planned(
        cls, config_files: Sequence[Path], overrides: Mapping[str, Any], in_conda: bool
    ) -> Self:
        """The run of the head process. The user's config replaces the built-in one."""
        gc.freeze()  # Otherwise planning keeps rescanning all that Snakemake has imported.
        with _plain_errors():
            if len(config_files) > 1 or not set(overrides) <= set(_TOP_LEVEL):
                raise ValueError(
                    f"give one --configfile; --config sets only {', '.join(_TOP_LEVEL)}"
                )
            path = Path(os.environ.get(layout.CONFIG_VARIABLE) or layout.default_config())
            path = Path(config_files[0]) if config_files else path
            environment = file_digest(CONDA_ENVIRONMENT) if in_conda else None
            project = Project.open(path, overrides, environment)
            analyses = project.chosen(json.loads(os.environ.get(layout.ANALYSES_VARIABLE, "[]")))
            for artifact in project.plan.jobs:
                if (project.results / artifact).exists() and not project.done(artifact):
                    (project.results / artifact).unlink()
        name = f"{hashlib.sha256(project.plan.as_json).hexdigest()[:16]}.json"
        return cls(project, layout.plans_folder(project.results) / name, analyses)

    @classmethod
    def resumed(cls) -> Self:
        """The run as a cluster job sees it: the config may have been edited since."""
        frozen = Path(os.environ[layout.PLAN_VARIABLE])
        return cls(
            Project(Plan.from_json(frozen.read_bytes()), layout.results_of(frozen)), frozen, []
        )

    def report_to(self, logger: logging.Logger) -> None:
        if os.environ.get(layout.BRIEF_VARIABLE):
            self._progress = Progress()
            logger.addFilter(self._progress)

    def start(self, local: bool) -> None:
        with _plain_errors():
            self._lock = lock_results(self.project.results)
            with atomic_write(self._frozen) as stream:
                stream.write(self.plan.as_json)
        os.environ[layout.PLAN_VARIABLE] = str(self._frozen)
        if local and not self.plan.in_conda and sys.platform == "linux":  # macOS forks unsafely.
            with suppress(OSError):  # A socket's path must be short, so not in TMPDIR.
                address = f"{tempfile.mkdtemp(prefix='kernelsweep-', dir='/tmp')}/socket"
                self._warm = subprocess.Popen([*self._command, "serve", address])
                os.environ[bootstrap.WARM_VARIABLE] = address

    def succeed(self) -> None:
        for abandoned in self.project.results.glob(f"artifacts/*/.*{PARTIAL_SUFFIX}"):
            abandoned.unlink(missing_ok=True)
        self._conclude([self.project.farewell()])

    def fail(self) -> None:
        """Publish what is complete, and say why the rest is not."""
        results, lines = self.project.results, ["The run did not finish. Finished work is kept."]
        for name in self.analyses:
            if self.project.done(self.plan.analyses[name].tables):
                with suppress(ValueError, OSError):
                    publish_from_disk(self.plan, results, [name])
                    continue
            if (results / name).exists():
                lines.append(f"{results / name} is not up to date.")
        self._conclude(lines + list(self._failures())[:10])

    def output(self, stage: str, suffix: str = "npz") -> str:
        return self.path(f"artifacts/{stage}/{{name,[^/]+}}.{suffix}")

    def log(self, stage: str) -> str:
        return self.path(f"logs/{stage}/{{name}}.log")

    def path(self, within_results: str) -> str:
        return str(self.project.results / within_results)

    def inputs(self, stage: str) -> Callable[[Any], list[str]]:
        return lambda wildcards: list(map(self.path, self._job(stage, wildcards).inputs))

    def artifacts(self, analyses: Sequence[str]) -> list[str]:
        return list(map(self.path, self.project.artifacts(analyses)))

    def request(self, stage: str, resource: str) -> Callable[[Any, int], int]:
        def amount(wildcards: Any, attempt: int) -> int:
            needed = self._sizing.demand(self._job(stage, wildcards))
            return needed.request(attempt, self.plan.memory_factor)[resource]

        return amount

    def threads(self, stage: str, workflow: Any) -> Callable[[Any, int], int]:
        """On one machine, a job among many gets few: separate processes use cores best."""

        def count(wildcards: Any, attempt: int) -> int:
            wanted = self.request(stage, "threads")(wildcards, attempt)
            cores = workflow.resource_settings.cores
            if wanted == 1 or not cores or workflow.non_local_exec or not workflow.is_main_process:
                return wanted
            fair = 3 * self._sizing.share(self._job(stage, wildcards)) * cores
            return min(wanted, math.ceil(fair))

        return count

    def group(self, stage: str) -> Callable[[Any], str | None]:
        """On a cluster, jobs that are shorter than their wait in the queue go together."""

        def name(wildcards: Any) -> str | None:
            job = self._job(stage, wildcards)
            light = self._sizing.demand(job).seconds < _LIGHT_SECONDS
            return f"light_{stage}" if light and "shard" not in job.settings else None

        return name

    def exhibits(self) -> list[str]:
        return [self.path(f"{layout.EXHIBITS}/{self._exhibit_key(name)}") for name in self.analyses]

    def exhibited(self, wildcards: Any) -> str:
        return next(name for name in self.plan.analyses if self._exhibit_key(name) == wildcards.key)

    def captions(self, wildcards: Any) -> Captions:
        return Captions(self.plan.analyses[self.exhibited(wildcards)])

    def targets(self) -> dict[str, str]:
        """A rule name for each analysis: its own, where Snakemake can take that."""
        taken = (*STAGES, "all", "exhibit", "exhibits")
        return {
            name: name if re.fullmatch(r"[\w.-]+", name) and name not in taken else f"analysis_{k}"
            for k, name in enumerate(self.plan.analyses)
        }

    def _exhibit_key(self, analysis: str) -> str:
        return digest([analysis, vars(self.plan.analyses[analysis])])[:16]

    def _conclude(self, lines: list[str]) -> None:
        if self._warm:
            self._warm.terminate()
            self._warm.wait()
        if self._progress:
            self._progress.close()
        print("\n".join(lines), file=sys.stderr)

    def _job(self, stage: str, wildcards: Any) -> Job:
        stem = f"artifacts/{stage}/{wildcards.name}"
        return self.plan.jobs.get(f"{stem}.npz") or self.plan.jobs[f"{stem}.zip"]

    def _failures(self) -> Iterator[str]:
        started = self._frozen.stat().st_mtime
        for job in self.plan.jobs.values():
            log = self.project.results / job.log
            if log.exists() and log.stat().st_mtime >= started and not self.project.done(job.path):
                last = log.read_text("utf-8").strip().rpartition("\n")[2]
                if last == worker.STARTED:
                    last = "was stopped from outside: interrupted, or out of memory or time"
                if last and not last.startswith(worker.FINISHED):
                    yield f"The {job.stage} job {job.label} {last}\n  (log: {log})"


@contextmanager
def _plain_errors() -> Iterator[None]:
    """Snakemake would dress any other exception in a traceback."""
    try:
        yield
    except (ValueError, OSError) as error:
        raise SystemExit(f"error: {error}") from None
