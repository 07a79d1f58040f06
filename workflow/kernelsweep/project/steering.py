"""What we change in Snakemake's scheduler, so that cores stay busy and a failure loses no work.

A test holds each of Snakemake's attributes here to the installed version.
"""

import sys
from collections.abc import Callable, Iterable
from functools import cache
from typing import Any

from kernelsweep.project.artifact_rules import ArtifactRules
from kernelsweep.project.bundles import Bundler
from kernelsweep.project.queue_watch import QueueWatch


def steer_run(scheduler: Any, artifacts: ArtifactRules, is_ours: bool) -> None:
    """`is_ours` is false in a host's workflow, whose jobs keep Snakemake's order."""

    def path_of(job: Any) -> str:
        return str(job.output[0]) if len(job.output) == 1 and not job.is_group() else ""

    workflow, executor = scheduler.workflow, scheduler._executor
    if not workflow.local_exec and not workflow.remote_execution_settings.immediate_submit:
        Bundler(
            scheduler,
            lambda job: artifacts.bundle_name(path_of(job)),
            lambda job: artifacts.is_made(path_of(job)),
        )
        if workflow.executor_plugin.name == "slurm":
            QueueWatch(executor)
    elif workflow.local_exec and is_ours:
        _longest_first(scheduler, cache(lambda job: artifacts.lead(path_of(job))))
    _keep_going(scheduler, lambda job: artifacts.has(path_of(job)))


def steer_submission(scheduler: Any) -> None:
    """On a node, the members of a bundle run in turn, and each whatever became of the last."""
    scheduler.keepgoing = True
    scheduler.resources["_nodes"] = 1


def _longest_first(scheduler: Any, lead: Callable[[Any], float]) -> None:
    """Small jobs would otherwise take each core as it frees, and leave the largest for last."""
    select = scheduler.job_selector

    def selected(ready: Iterable[Any]) -> Any:
        offered, free = set(), scheduler.resources["_cores"]
        for job in sorted(ready, key=lambda j: (j.priority == sys.maxsize, lead(j)), reverse=True):
            if (free := free - job.threads) < 0:
                break
            offered.add(job)
        return select(offered) if offered else []

    scheduler.job_selector = selected


def _keep_going(scheduler: Any, is_ours: Callable[[Any], bool]) -> None:
    """As `--keep-going` does, but the failure of a host's own rule still stops its run."""
    handle = scheduler._handle_error

    def handled(job: Any, **options: Any) -> None:
        handle(job, **options)
        asked = scheduler.workflow.execution_settings.keep_going
        scheduler.keepgoing = asked or all(map(is_ours, scheduler.failed))

    scheduler._handle_error = handled
