"""All that we ask of Snakemake's `workflow` object, most of which its manual does not promise.

A test holds each of these attributes to the installed version.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Any


class SnakemakeView:
    def __init__(self, workflow: Any, snakefile: str) -> None:
        self._workflow = workflow
        self.is_head: bool = workflow.is_main_process  # And not a job that it has sent elsewhere.
        self.snakefile = Path(workflow.main_snakefile)
        self.is_ours = self.snakefile.resolve() == Path(snakefile).resolve()  # And not a host's.
        self.config_files = [Path(path) for path in workflow.configfiles]
        self.overrides: dict[str, Any] = dict(workflow.config_settings.config)
        methods = workflow.deployment_settings.deployment_method
        self.in_conda = any(method.name == "CONDA" for method in methods)
        self.cores: int | None = workflow.resource_settings.cores

    def recover_without_flags(self) -> None:
        """Our jobs write atomically, and our own lock dies with its process."""
        self._workflow.dag.ignore_incomplete = True
        self._workflow.persistence.lock = self._workflow.persistence.noop

    def stop_limiting_job_rate(self) -> None:
        """The limiter leaves a timer ticking for each finished job, which no flag turns off."""
        self._workflow.scheduling_settings.max_jobs_per_timespan = None

    def limit(self, resource: str, amount: int) -> None:
        """As `--resources` does, unless that is given. A larger job runs alone."""
        limits = self._workflow.global_resources
        if limits.get(resource).value is None:
            limits[resource] = amount

    def before_scheduling(self, adjust: Callable[[Any], None]) -> None:
        """Calls `adjust` with the scheduler, as soon as that is made. A module has no hooks."""
        kind = type(self._workflow)

        def install(workflow: Any, scheduler: Any) -> None:
            kind.scheduler.fset(workflow, scheduler)
            adjust(scheduler)

        if self._workflow.scheduler is None:
            members = {"scheduler": kind.scheduler.setter(install)}
            self._workflow.__class__ = type(kind.__name__, (kind,), members)
        else:
            adjust(self._workflow.scheduler)

    def force(self, paths: list[str]) -> None:
        """As `--forcerun` does for files. Unlike removing them, it is safe in a dry run."""
        self._workflow.dag.forcefiles.update(paths)

    @property
    def is_working(self) -> bool:
        """False for a dry run, a graph, a summary or a report."""
        return self._workflow.executor_plugin is not None and not self._workflow.dryrun

    @property
    def is_local(self) -> bool:
        return bool(self._workflow.local_exec)

    @property
    def is_forcing(self) -> bool:
        settings = self._workflow.dag_settings
        return bool(settings.forcerun or settings.force_incomplete)

    @property
    def may_stop_short(self) -> bool:
        """Whether the run can succeed without running all that its targets need."""
        flags = self._workflow.dag_settings
        cut = flags.until or flags.omit_from or flags.allowed_rules or flags.batch
        return bool(cut or self._workflow.touch)
