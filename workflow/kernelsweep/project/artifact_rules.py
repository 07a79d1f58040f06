"""What the rules that make artifacts need to know of each job."""

import math
import re
import shlex
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from kernelsweep.common import job_costs
from kernelsweep.common.artifacts import is_whole
from kernelsweep.common.memory import machine_memory
from kernelsweep.project.snakemake_view import SnakemakeView
from kernelsweep.runner import bootstrap, worker
from kernelsweep.runner.jobs import WORDED_STAGES, Job, Plan, suffix_of
from kernelsweep.runner.sizing import Sizing
from kernelsweep.runner.store import Store


class ArtifactRules:
    """Their `results` wildcard leads a job on a cluster to the plan that its run froze."""

    def __init__(
        self, snakemake: SnakemakeView, results: Path | None, plan_for: Callable[[str], None]
    ) -> None:
        """`results` is None in such a job. `plan_for` is to `add` the plan that has a path."""
        self._snakemake, self._results, self._plan_for = snakemake, results, plan_for
        self._jobs: dict[str, tuple[Plan, Sizing, Path]] = {}  # By path, with the frozen plan's.
        self._started = time.time()

    def add(self, plan: Plan, store: Store, frozen: Path) -> None:
        sizing = Sizing(plan, store, machine_memory() if self._is_here else None)
        self._jobs |= dict.fromkeys(plan.jobs.keys() - self._jobs.keys(), (plan, sizing, frozen))

    def command(self, frozen: Path) -> str:
        python = "python" if self._snakemake.in_conda else sys.executable
        # Ctrl-C would give a traceback while Python starts, so it is ignored until then.
        return "trap '' INT; exec " + shlex.join([python, "-P", bootstrap.__file__, str(frozen)])

    def output(self, stage: str) -> str:
        results = re.escape(str(self._results / "_")[:-1]) if self._results else ".*"
        # The empty comment keeps the pattern from being empty, where the results are in ".".
        return f"{{results,{results}(?#)}}artifacts/{stage}/{{name,[^/]+}}.{suffix_of(stage)}"

    def log(self, stage: str) -> str:
        return f"{{results}}logs/{stage}/{{name}}.log"

    def is_local(self, stage: str) -> bool:
        """Within a submission all are, which saves each a job step and a copy of Snakemake."""
        return stage in WORDED_STAGES or not self._snakemake.is_head

    def inputs(self, stage: str, ancient: Callable[[str], str]) -> Callable[[Any], list[str]]:
        """A whole input is `ancient`, since its time says nothing.

        But where jobs are forced, Snakemake would then skip all that follows them.
        """

        def paths(wildcards: Any) -> list[str]:
            store, forcing = Store(Path(wildcards.results)), self._snakemake.is_forcing
            return [
                (ancient if store.done(path) and not forcing else str)(wildcards.results + path)
                for path in self._job(stage, wildcards)[0].inputs
            ]

        return paths

    def worker(self, stage: str) -> Callable[[Any, Any], str]:
        # Snakemake does not track a function of `output`, so a reinstall recomputes nothing.
        return lambda wildcards, output: self.command(self._job(stage, wildcards)[2])

    def request(self, stage: str, resource: str) -> Callable[[Any, int, int], int]:
        def amount(wildcards: Any, attempt: int, threads: int) -> int:
            job, sizing, _ = self._job(stage, wildcards)
            return sizing.request(job, attempt, threads)[resource]

        return amount

    def gpus(self, stage: str) -> Callable[[Any], int | None]:
        return lambda wildcards: 1 if self._job(stage, wildcards)[0].needs_gpu else None

    def grant(self, wildcards: Any, resources: Any) -> str:
        """The megabytes that a submitted job may take. One here may take what it finds free."""
        if self._snakemake.is_head or not isinstance(total := resources.get("mem_mb"), int):
            return ""
        return str(max(total - int(job_costs.SNAKEMAKE_BYTES / 1e6), 1))

    def threads(self, stage: str) -> Callable[[Any, int], int]:
        """On one machine, a job among many gets few: separate processes use cores best."""

        def count(wildcards: Any, attempt: int) -> int:
            if stage in WORDED_STAGES:
                return 1
            (job, sizing, _), cores = self._job(stage, wildcards), self._snakemake.cores
            wanted = sizing.demand(job, attempt).threads
            if wanted == 1 or not (cores and self._is_here):
                return wanted
            return min(wanted, max(math.ceil(2 * sizing.share(job) * cores), 1))

        return count

    @property
    def has_jobs(self) -> bool:
        return bool(self._jobs)

    def has(self, output: str) -> bool:
        return _within_results(output) in self._jobs

    def is_made(self, output: str) -> bool:
        return self.has(output) and is_whole(Path(output))

    def lead(self, output: str) -> float:
        """As `Sizing.lead`. Whatever is not an artifact is quick, and should not wait."""
        if not self.has(output):
            return math.inf
        plan, sizing, _ = self._jobs[path := _within_results(output)]
        return sizing.lead(plan.jobs[path])

    def bundle_name(self, output: str) -> str | None:
        """Of a job that is short enough to share a submission."""
        if not self.has(output):
            return None
        plan, sizing, _ = self._jobs[path := _within_results(output)]
        job = plan.jobs[path]
        light = sizing.demand(job).seconds < job_costs.LIGHT_SECONDS
        return f"light_{job.stage}" if light and '"shard":' not in job.arguments else None

    def failures(self, store: Store) -> list[str]:
        """One for each cause."""
        causes: dict[str, str] = {}
        for path, (plan, _, _) in self._jobs.items():
            job, log = plan.jobs[path], store.folder / plan.jobs[path].log
            if log.exists() and log.stat().st_mtime >= self._started - 2 and not store.done(path):
                last = worker.ending(log.read_text("utf-8"))
                if last == worker.STARTED:
                    last = "was stopped from outside: interrupted, or out of memory or time"
                if last and not last.startswith(worker.FINISHED):
                    causes.setdefault(
                        last, f"The {job.stage} job {job.label} {last}\n  (log: {log})"
                    )
        return list(causes.values())

    def _job(self, stage: str, wildcards: Any) -> tuple[Job, Sizing, Path]:
        path = f"artifacts/{stage}/{wildcards.name}.{suffix_of(stage)}"
        if path not in self._jobs and not self._snakemake.is_head:
            store = Store(Path(wildcards.results))
            for frozen, plan in store.frozen(mentioning=path):
                self.add(plan, store, frozen)
                break
        elif path not in self._jobs:  # An artifact is itself the target.
            self._plan_for(path)
        plan, sizing, frozen = self._jobs[path]
        return plan.jobs[path], sizing, frozen

    @property
    def _is_here(self) -> bool:
        return self._snakemake.is_head and self._snakemake.is_local


def _within_results(output: str) -> str:
    return "/".join(Path(output).parts[-3:])
