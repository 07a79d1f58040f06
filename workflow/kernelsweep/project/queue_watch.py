"""Noticing the end of every job that was sent to Slurm.

The plugin waits for ever on a job that Slurm has forgotten, as it does `MinJobAge` after the end.
Where that is short it asks `sacct`, which may know nothing; and when a query fails, it drops all
its jobs. A test holds each of its attributes here to the installed version.
"""

import shlex
import subprocess
from collections.abc import AsyncIterator, Callable
from pathlib import Path
from typing import Any

_ENDED = {"COMPLETED", "FAILED", "CANCELLED", "TIMEOUT", "OUT_OF_MEMORY", "DEADLINE"}
_ENDED |= {"BOOT_FAIL", "NODE_FAIL"}


class QueueWatch:
    def __init__(self, executor: Any) -> None:
        self._executor, self._reported = executor, set[int]()
        self._check, executor.check_active_jobs = executor.check_active_jobs, self._still_active
        executor.report_job_success = self._noted(executor.report_job_success)
        executor.report_job_error = self._noted(executor.report_job_error)
        # Our artifacts speak for themselves, but the outputs of a host's rule may be half written.
        executor.get_job_exec_suffix = lambda job: f"touch {shlex.quote(str(self._receipt(job)))}"

    async def _still_active(self, submissions: list[Any]) -> AsyncIterator[Any]:
        executor = self._executor
        self._reported.clear()
        async for _ in self._check(submissions):
            pass
        unsettled = [each for each in submissions if id(each) not in self._reported]
        alive = self._alive() if unsettled else None
        # The plugin lets its pause grow to 180 s, however short a one it was asked for.
        pause = executor.workflow.executor_settings.init_seconds_before_status_checks
        executor.next_seconds_between_status_checks = min(
            executor.next_seconds_between_status_checks, 3 * pause
        )
        for each in unsettled:
            if alive is None or each.external_jobid.partition("_")[0] in alive:
                yield each
                continue
            if self._receipt(each.job).exists():
                executor.report_job_success(each)
            else:
                message = f"SLURM-job '{each.external_jobid}' ended without finishing its work. "
                log = str(each.aux.get("slurm_logfile"))
                executor.report_job_error(each, msg=message, aux_logs=[log])
            executor.next_seconds_between_status_checks = pause

    def _alive(self) -> set[str] | None:
        """The ids of this run's jobs that have not ended, or None where Slurm does not say."""
        executor, lines = self._executor, list[str]()
        query = ["squeue", "--all", "--noheader", "--states=all", "--format=%F %T"]
        query.append(f"--name={executor.run_uuid}")
        try:
            for where in (
                [],
                *(["--clusters", name] for name in {*executor._submitted_job_clusters}),
            ):
                answer = subprocess.run(query + where, capture_output=True, timeout=60, check=True)
                lines += answer.stdout.decode().splitlines()
        except (OSError, subprocess.SubprocessError):
            return None
        states = (line.strip().partition(" ") for line in lines)
        return {number for number, _, state in states if state not in _ENDED}

    def _receipt(self, job: Any) -> Path:
        return Path(self._executor.tmpdir, f"{job.jobid}.succeeded")

    def _noted(self, report: Callable[..., None]) -> Callable[..., None]:
        def noting(submission: Any, *message: Any, **details: Any) -> None:
            self._reported.add(id(submission))
            report(submission, *message, **details)

        return noting
