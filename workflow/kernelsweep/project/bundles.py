"""On a cluster, jobs that are shorter than their wait in the queue share a submission.

Snakemake's own groups are fixed before the run, and fail as one. These are made of jobs that are
ready, and only the executor sees them: the scheduler finishes and retries each member by itself.
A test holds each of Snakemake's attributes here to the installed version.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Any

# Members may differ in these. Any other resource, such as a partition, keeps jobs apart.
_SIZES = ("mem", "mem_mb", "mem_mib", "disk", "disk_mb", "disk_mib", "runtime")


class Bundler:
    def __init__(
        self, scheduler: Any, name_of: Callable[[Any], str | None], is_made: Callable[[Any], bool]
    ) -> None:
        """`name_of` gives a light job's key in `group-components`."""
        self._scheduler, self._name_of, self._is_made = scheduler, name_of, is_made
        self._kinds: dict[Any, tuple[Any, ...] | None] = {}  # None for a job that goes alone.
        self._chosen: dict[Any, list[Any]] = {}  # Each bundle's members, by the first.
        self._sent: set[Any] = set()
        self._excused: set[Any] = set()
        executor = scheduler._executor
        self._select, scheduler.job_selector = scheduler.job_selector, self._selected
        self._fail, scheduler._handle_error = scheduler._handle_error, self._failed
        self._submit, executor.run_jobs = executor.run_jobs, self._submitted
        self._succeed, executor.report_job_success = executor.report_job_success, self._on_success
        self._report, executor.report_job_error = executor.report_job_error, self._on_error

    def _selected(self, ready: Iterable[Any]) -> list[Any]:
        """The first member stands for its bundle, which so takes one place in the queue."""
        scheduler, alike, offered = self._scheduler, defaultdict(list), {}
        for job in ready:
            if kind := self._kind(job):
                alike[kind].append(job)
            else:
                offered[job] = [job]
        for (name, *_), jobs in alike.items():
            size = max(scheduler.workflow.group_settings.group_components.get(name, 1), 1)
            jobs.sort(key=lambda job: (-job.resources.get("mem_mb", 0), job.jobid))
            offered |= {jobs[k]: jobs[k : k + size] for k in range(0, len(jobs), size)}
        self._chosen = {first: offered[first] for first in self._select(set(offered))}
        for members in self._chosen.values():
            for job in members[1:]:
                job._scheduler_resources = {}
        return [job for members in self._chosen.values() for job in members]

    def _kind(self, job: Any) -> tuple[Any, ...] | None:
        if job not in self._kinds:
            is_free = not (job.is_group() or job.is_local) and job.attempt == 1
            name = is_free and self._name_of(job)
            needs = (f"{k}={v}" for k, v in job.resources.items() if k not in _SIZES)
            self._kinds[job] = (name, *sorted(needs)) if name else None
        return self._kinds[job]

    def _submitted(self, jobs: list[Any]) -> None:
        self._submit([self._bundle(self._chosen[job]) for job in jobs if job in self._chosen])

    def _bundle(self, members: list[Any]) -> Any:
        """Its members run in turn, so it needs what the largest does, for a little longer."""
        if len(members) == 1:
            return members[0]
        workflow, name = self._scheduler.workflow, self._name_of(members[0])
        bundle = workflow.dag.group_job_factory.new(name, members, workflow.global_resources)
        bundle.finalize()
        bundle._resources = dict(members[0].resources.items())
        for key in ("disk_mb", "disk_mib", "runtime"):
            if amounts := [v for job in members if isinstance(v := job.resources.get(key), int)]:
                bundle._resources[key] = max(amounts) + (len(members) - 1) * (key == "runtime")
        self._sent.add(bundle)
        return bundle

    def _on_success(self, submission: Any) -> None:
        if submission.job in self._sent:
            self._hand_back(list(submission.job), [])
        else:
            self._succeed(submission)

    def _on_error(self, submission: Any, *message: Any, **details: Any) -> None:
        if submission.job in self._sent:
            made = list(filter(self._is_made, submission.job))
            left = [job for job in submission.job if job not in made]
            self._scheduler._executor.logger.info(
                f"Job {submission.job.jobid} made {len(made)} of its {len(submission.job)} "
                "artifacts. The rest will each be submitted alone."
            )
            self._hand_back(made, left)
        elif self._is_made(submission.job):
            self._succeed(submission)
        else:
            self._report(submission, *message, **details)

    def _hand_back(self, made: list[Any], left: list[Any]) -> None:
        """All at once, so that the jobs which follow them are ready together."""
        scheduler = self._scheduler
        with scheduler._lock:
            self._excused.update(left)
            scheduler._tofinish.extend(made)
            scheduler._toerror.extend(left)
        scheduler._open_jobs.release()

    def _failed(self, job: Any, **options: Any) -> None:
        """A bundle's failure may be another member's, so it uses up none of a job's retries."""
        scheduler = self._scheduler
        if job in self._excused:
            self._excused.remove(job)
            scheduler.running.remove(job)
            scheduler._free_resources(job)
            scheduler.workflow.dag._ready_jobs.add(job)
        else:
            self._fail(job, **options)
        self._kinds[job], job._scheduler_resources = None, None
