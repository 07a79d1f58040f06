"""What we change in Snakemake's scheduler, so that one failed job loses no other job's work.

A test holds each of Snakemake's attributes here to the installed version.
"""

from collections.abc import Callable
from typing import Any

from kernelsweep.project.artifact_rules import ArtifactRules
from kernelsweep.project.bundles import Bundler
from kernelsweep.project.queue_watch import QueueWatch


def steer_run(scheduler: Any, artifacts: ArtifactRules) -> None:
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
    _keep_going(scheduler, lambda job: artifacts.has(path_of(job)))


def steer_submission(scheduler: Any) -> None:
    """On a node, the members of a bundle run in turn, and each whatever became of the last."""
    scheduler.keepgoing = True
    scheduler.resources["_nodes"] = 1


def _keep_going(scheduler: Any, is_ours: Callable[[Any], bool]) -> None:
    """As `--keep-going` does, but the failure of a host's own rule still stops its run."""
    handle = scheduler._handle_error

    def handled(job: Any, **options: Any) -> None:
        handle(job, **options)
        asked = scheduler.workflow.execution_settings.keep_going
        scheduler.keepgoing = asked or all(map(is_ours, scheduler.failed))

    scheduler._handle_error = handled
