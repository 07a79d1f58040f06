"""Everything that the Snakefile asks of the package."""

import gc
import logging
import os
import re
import signal
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar

import psutil

from kernelsweep.common.atomic import PARTIAL_SUFFIX
from kernelsweep.common.memory import machine_memory
from kernelsweep.project.artifact_rules import ArtifactRules
from kernelsweep.project.progress import Progress
from kernelsweep.project.project import Project
from kernelsweep.project.snakemake_view import SnakemakeView
from kernelsweep.project.steering import steer_run, steer_submission
from kernelsweep.runner import bootstrap, locations, warm
from kernelsweep.runner.jobs import STAGES, Plan
from kernelsweep.runner.publishing import is_published, publish, withdraw
from kernelsweep.runner.report_pages import Captions

_OVERRIDABLE = ("seed", "results", "run", "memory_factor", "device")
_OUR_RULES = (*STAGES, "all", "inputs", "report_page", "report_pages")
_JOBS_SHARE = 0.9  # Of the machine's memory.


@dataclass(frozen=True)
class Launch:
    """What `kernelsweep run` has asked for, where it is what started Snakemake."""

    config: Path | None = None
    analyses: Sequence[str] = ()
    brief: bool = False
    overrides: Mapping[str, Any] = field(default_factory=dict)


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
        self._lock: object = None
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
        results = self._project.store.folder if snakemake.is_head else None
        self.artifacts = ArtifactRules(snakemake, results, self._plan_for)
        snakemake.before_scheduling(self._steer)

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
            return self.artifacts.command(self._project.store.place_of(plan)) if plan else ""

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
        self._conclude(lines + self.artifacts.failures(store)[:10])

    def _open(self, config: dict[str, Any]) -> Project:
        snakemake, path = self._snakemake, self.launch.config or locations.default_config()
        if not snakemake.is_ours:
            origin = [*snakemake.config_files, snakemake.snakefile][0] if config else path
            return Project.open(origin, in_conda=snakemake.in_conda, hosted=config)
        if len(snakemake.config_files) > 1 or not set(snakemake.overrides) <= set(_OVERRIDABLE):
            raise ValueError(f"give one --configfile; --config sets only {', '.join(_OVERRIDABLE)}")
        overrides = {**self.launch.overrides, **snakemake.overrides}
        return Project.open([*snakemake.config_files, path][0], overrides, snakemake.in_conda)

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
        if snakemake.is_local:
            snakemake.limit("mem_mb", int(_JOBS_SHARE * machine_memory() / 1e6))

    def _steer(self, scheduler: Any) -> None:
        if self._snakemake.is_head and self._snakemake.is_working:
            steer_run(scheduler, self.artifacts, self._snakemake.is_ours)
        elif not self._snakemake.is_head and self.artifacts.has_jobs:
            steer_submission(scheduler)

    def _planned(self, analysis: str) -> Plan:
        if analysis in self._plans:
            return self._plans[analysis]
        self._begin()
        snakemake, store = self._snakemake, self._project.store
        with _plain_errors():
            plan = self._plans[analysis] = self._project.plan(analysis)
            self.artifacts.add(plan, store, store.place_of(plan))
            pending = [self.path(job.path) for job in store.pending([plan])]
            if snakemake.is_working and snakemake.is_local:
                self._count_cards({job.device for job in store.pending([plan])} - {"cpu"})
            if snakemake.is_working:
                store.freeze(plan)
            if pending or not is_published(plan, store):
                snakemake.force([*filter(os.path.exists, pending), *self.published(analysis)])
                if snakemake.is_working and snakemake.may_stop_short:
                    (withdraw if pending else publish)(plan, store)
        if pending and snakemake.is_working and snakemake.is_local and not snakemake.in_conda:
            warm.start()
        return plan

    def _count_cards(self, devices: set[str]) -> None:
        """So that a missing GPU stops the run at once, and each card has one job at a time."""
        if devices:
            from kernelsweep.backends.choice import card_count

            if count := max(map(card_count, devices)):
                self._snakemake.limit("gpu", count)

    def _plan_for(self, artifact: str) -> None:
        for analysis in self.targets:
            if artifact in self._project.plan(analysis).jobs:
                self._planned(analysis)

    def _conclude(self, lines: list[str]) -> None:
        if self._progress:
            self._progress.close()
        print("\n".join(lines), file=sys.stderr)


def _stop(*_: object) -> None:
    """Snakemake would wait for its running jobs to finish."""
    for job in psutil.Process().children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            job.terminate()
    raise KeyboardInterrupt


@contextmanager
def _plain_errors() -> Iterator[None]:
    """Snakemake would dress any other exception in a traceback."""
    try:
        yield
    except (ValueError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        raise SystemExit(1) from None
