"""Everything that the Snakefile asks of the package."""

import gc
import logging
import math
import os
import re
import shlex
import signal
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

import psutil

from kernelsweep.common import costs
from kernelsweep.common.atomic import PARTIAL_SUFFIX
from kernelsweep.project.progress import Progress
from kernelsweep.project.project import Project
from kernelsweep.project.snakemake_view import SnakemakeView
from kernelsweep.runner import bootstrap, locations, warm, worker
from kernelsweep.runner.jobs import STAGES, WORDED_STAGES, ZIPPED_STAGES, Job, Plan
from kernelsweep.runner.publishing import is_published, publish, withdraw
from kernelsweep.runner.report_pages import Captions
from kernelsweep.runner.sizing import Sizing
from kernelsweep.runner.store import Store

_OVERRIDABLE = ("seed", "results", "run", "memory_factor")
_OUR_RULES = (*STAGES, "all", "inputs", "report_page", "report_pages")


@dataclass(frozen=True)
class Launch:
    """What `kernelsweep run` has asked for, where it is what started Snakemake."""

    config: Path | None = None
    analyses: Sequence[str] = ()
    brief: bool = False


class Run:
    """An artifact's name covers all that decides its content, so one that is whole is current.

    Snakemake need only make those that are missing, and publish an analysis where it is told to.
    Nothing here relies on hooks, on flags or on the environment, which a module does not control.
    """

    launch: ClassVar[Launch] = Launch()
    stages = STAGES
    environment = str(locations.CONDA_ENVIRONMENT)

    def __init__(
        self, workflow: Any, snakefile: str, config: dict[str, Any], logger: logging.Logger
    ) -> None:
        gc.freeze()  # Otherwise planning keeps rescanning all that Snakemake has imported.
        snakemake = self._snakemake = SnakemakeView(workflow, snakefile)
        self._plans: dict[str, Plan] = {}  # By analysis.
        self._jobs: dict[str, tuple[Plan, Sizing, Path]] = {}  # By path, with the frozen plan's.
        self._lock: object = None
        self._started = time.time()
        self._progress = Progress(logger) if self.launch.brief else None
        self.analyses: list[str] = []  # The default ones.
        self.targets: dict[str, str] = {}  # A rule's name for each analysis.
        self.awaits_inputs = snakemake.is_head and not snakemake.is_ours
        # A job on a cluster reads no config of its own, which may have been edited by now.
        if snakemake.is_head or not snakemake.is_ours:
            with _plain_errors():
                self._project = self._open(config)
                self.analyses = self._project.chosen(self.launch.analyses)
            self.targets = {
                name: name
                if re.fullmatch(r"[\w.-]+", name) and name not in _OUR_RULES
                else f"analysis_{k}"
                for k, name in enumerate(sorted(self._project.config.analyses))
            }

    # The rules that make artifacts. Their `results` wildcard leads a job to its frozen plan.

    def output(self, stage: str) -> str:
        results = re.escape(self.path("_")[:-1]) if self._snakemake.is_head else ".*"
        return f"{{results,{results}(?#)}}artifacts/{stage}/{{name,[^/]+}}.{_suffix(stage)}"

    def log(self, stage: str) -> str:
        return f"{{results}}logs/{stage}/{{name}}.log"

    def is_local(self, stage: str) -> bool:
        return stage in WORDED_STAGES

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
        return lambda wildcards, output: self._command(self._job(stage, wildcards)[2])

    def request(self, stage: str, resource: str) -> Callable[[Any, int], int]:
        def amount(wildcards: Any, attempt: int) -> int:
            job, sizing, _ = self._job(stage, wildcards)
            return sizing.request(job, attempt)[resource]

        return amount

    def threads(self, stage: str) -> Callable[[Any, int], int]:
        """On one machine, a job among many gets few: separate processes use cores best."""

        def count(wildcards: Any, attempt: int) -> int:
            if self.is_local(stage):
                return 1
            (job, sizing, _), snakemake = self._job(stage, wildcards), self._snakemake
            wanted = sizing.request(job, attempt)["threads"]
            if wanted == 1 or not (snakemake.cores and snakemake.is_local and snakemake.is_head):
                return wanted
            return min(wanted, math.ceil(3 * sizing.share(job) * snakemake.cores))

        return count

    def group(self, stage: str) -> Callable[[Any], str | None] | None:
        """On a cluster, jobs that are shorter than their wait in the queue go together."""

        def name(wildcards: Any) -> str | None:
            job, sizing, _ = self._job(stage, wildcards)
            light = sizing.demand(job).seconds < costs.LIGHT_SECONDS
            return f"light_{stage}" if light and '"shard":' not in job.arguments else None

        return None if self.is_local(stage) else name

    # The rules that publish.

    def path(self, within_results: str) -> str:
        return str(self._project.store.folder / within_results)

    def published(self, *analyses: str) -> list[str]:
        config = self._project.config if analyses else None
        return [self.path(f"{name}/{file}") for name in analyses for file in config.published(name)]  # type: ignore[union-attr]

    def outputs(
        self, analysis: str, checkpoints: Any, ancient: Callable[[str], str]
    ) -> Callable[[Any], list[str]]:
        """The artifacts that an analysis publishes. Asking for them is what starts its run."""

        def paths(wildcards: Any) -> list[str]:
            if not self._snakemake.is_head:
                return []
            if self.awaits_inputs and (files := self.files(analysis)):
                self._begin()
                if not all(map(os.path.exists, [*files, self.marker(self.targets[analysis])])):
                    self._snakemake.force([self.marker(self.targets[analysis])])
                checkpoints.inputs.get(target=self.targets[analysis])
            plan, store = self._planned(analysis), self._project.store
            mark = str if self._snakemake.is_forcing else ancient
            return [(mark if store.done(path) else str)(self.path(path)) for path in plan.outputs]

        return paths

    def publisher(self, analysis: str) -> Callable[[Any, Any], str]:
        def command(wildcards: Any, output: Any) -> str:
            plan = self._plans.get(analysis)  # There is none while its files are being made.
            return self._command(self._project.store.place_of(plan)) if plan else ""

        return command

    def marker(self, target: str) -> str:
        return self.path(f".kernelsweep/inputs/{target}")

    def files(self, analysis: str) -> list[str]:
        return [
            str(self._project.place.path(name)) for name in self._project.config.files_of(analysis)
        ]

    def analysis_of(self, wildcards: Any) -> str:
        return next(name for name, target in self.targets.items() if target == wildcards.target)

    def report_page(self, target: str) -> str:
        return self.path(f"{locations.REPORT_PAGES}/{target}")

    def captions(self, wildcards: Any, output: Any = None) -> Captions:
        return Captions(self._project.config.published(self.analysis_of(wildcards)))

    # Hooks. They only tidy up and explain.

    def start(self) -> None:
        for number in signal.SIGINT, signal.SIGTERM:
            if signal.getsignal(number) != signal.SIG_IGN:
                signal.signal(number, _stop)

    def succeed(self) -> None:
        for abandoned in self._project.store.folder.glob(f"artifacts/*/.*{PARTIAL_SUFFIX}"):
            abandoned.unlink(missing_ok=True)
        current = all(is_published(plan, self._project.store) for plan in self._plans.values())
        self._conclude([self._project.done_message() if current else "Stopped short, as asked."])

    def fail(self) -> None:
        """Publish what is complete, and say why the rest is not."""
        store, lines = self._project.store, ["The run did not finish. Finished work is kept."]
        for name, plan in self._plans.items():
            with suppress(ValueError, OSError):
                if all(map(store.done, plan.tables)):
                    publish(plan, store)
                    continue
            if (store.folder / name).exists():
                lines.append(f"{store.folder / name} is not up to date.")
        self._conclude(lines + self._failures()[:10])

    def _open(self, config: dict[str, Any]) -> Project:
        snakemake, path = self._snakemake, self.launch.config or locations.default_config()
        if not snakemake.is_ours:
            origin = [*snakemake.config_files, snakemake.snakefile][0] if config else path
            return Project.open(origin, in_conda=snakemake.in_conda, hosted=config)
        if len(snakemake.config_files) > 1 or not set(snakemake.overrides) <= set(_OVERRIDABLE):
            raise ValueError(f"give one --configfile; --config sets only {', '.join(_OVERRIDABLE)}")
        return Project.open(
            [*snakemake.config_files, path][0], snakemake.overrides, snakemake.in_conda
        )

    def _begin(self) -> None:
        snakemake, store = self._snakemake, self._project.store
        if snakemake.is_ours:  # A host's own rules keep Snakemake's safeguards.
            snakemake.recover_without_flags()
        if self._lock or not snakemake.is_working:
            return
        with _plain_errors():
            if "," in str(store.folder) and not snakemake.is_local:
                raise ValueError(f"Snakemake cannot send a job the comma in {store.folder}")
            self._lock = store.lock()
        os.environ.pop(bootstrap.WARM_VARIABLE, None)  # That of a run which started this one.
        if snakemake.is_local and snakemake.is_ours:
            snakemake.stop_limiting_job_rate()

    def _planned(self, analysis: str) -> Plan:
        if analysis in self._plans:
            return self._plans[analysis]
        self._begin()
        snakemake, store = self._snakemake, self._project.store
        with _plain_errors():
            plan = self._plans[analysis] = self._project.plan(analysis)
            self._index(plan, store, store.place_of(plan))
            pending = [self.path(job.path) for job in store.pending([plan])]
            if snakemake.is_working:
                store.freeze(plan)
            if pending or not is_published(plan, store):
                snakemake.force([*filter(os.path.exists, pending), *self.published(analysis)])
                if snakemake.is_working and snakemake.may_stop_short:
                    (withdraw if pending else publish)(plan, store)
        if pending and snakemake.is_working and snakemake.is_local and not snakemake.in_conda:
            warm.start()
        return plan

    def _index(self, plan: Plan, store: Store, frozen: Path) -> None:
        self._jobs |= dict.fromkeys(
            plan.jobs.keys() - self._jobs.keys(), (plan, Sizing(plan, store), frozen)
        )

    def _job(self, stage: str, wildcards: Any) -> tuple[Job, Sizing, Path]:
        path = f"artifacts/{stage}/{wildcards.name}.{_suffix(stage)}"
        if path not in self._jobs and not self._snakemake.is_head:
            store = Store(Path(wildcards.results))
            for frozen, plan in store.frozen(mentioning=path):
                self._index(plan, store, frozen)
                break
        for analysis in self.targets if self._snakemake.is_head and path not in self._jobs else ():
            if path in self._project.plan(analysis).jobs:  # An artifact is itself the target.
                self._planned(analysis)
        plan, sizing, frozen = self._jobs[path]
        return plan.jobs[path], sizing, frozen

    def _command(self, frozen: Path) -> str:
        python = "python" if self._snakemake.in_conda else sys.executable
        # Ctrl-C would give a traceback while Python starts, so it is ignored until then.
        return "trap '' INT; exec " + shlex.join([python, "-P", bootstrap.__file__, str(frozen)])

    def _conclude(self, lines: list[str]) -> None:
        if self._progress:
            self._progress.close()
        print("\n".join(lines), file=sys.stderr)

    def _failures(self) -> list[str]:
        """One for each cause."""
        store, causes = self._project.store, dict[str, str]()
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


def _stop(*_: object) -> None:
    """Snakemake would wait for its running jobs to finish."""
    for job in psutil.Process().children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            job.terminate()
    raise KeyboardInterrupt


def _suffix(stage: str) -> str:
    return "zip" if stage in ZIPPED_STAGES else "npz"


@contextmanager
def _plain_errors() -> Iterator[None]:
    """Snakemake would dress any other exception in a traceback."""
    try:
        yield
    except (ValueError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        raise SystemExit(1) from None
