"""`kernelsweep plan`: what a run would do, and why."""

import os
from argparse import Namespace
from collections import Counter
from collections.abc import Sequence

from kernelsweep.cli.columns import print_columns
from kernelsweep.common.wording import as_duration, as_size
from kernelsweep.pipeline.layout import default_config
from kernelsweep.pipeline.project import Project
from kernelsweep.pipeline.sizing import Sizing
from kernelsweep.study.jobs import STAGES, Job


def main(args: Namespace) -> None:
    project = Project.open(args.config or default_config())
    names = project.chosen(args.analyses)
    print_columns(
        [
            ("analysis", "rows", "figures", "jobs to run"),
            *(
                (name, each.rows, len(each.figures), len(project.pending([name])))
                for name in names
                for each in [project.plan.analyses[name]]
            ),
        ]
    )
    pending = project.pending(names)
    if not pending:
        print("\nNothing to compute: everything is up to date.")
        return

    earlier = {
        (job.stage, job.label): job
        for plan in project.earlier_plans().values()
        for job in plan.jobs.values()
        if project.done(job.path)
    }
    cores = os.cpu_count() or 1
    sizing, total = Sizing(project), project.plan.needs(project.artifacts(names))
    rows: list[Sequence[object]] = [("stage", "to run", "cached", "peak memory", "disk", "why")]
    for stage in STAGES:
        if jobs := [job for job in pending if job.stage == stage]:
            demands = [sizing.demand(job) for job in jobs]
            reasons = Counter(_why(job, earlier.get((stage, job.label))) for job in jobs)
            rows.append(
                (
                    stage,
                    len(jobs),
                    sum(job.stage == stage and project.done(job.path) for job in total),
                    as_size(max(demand.memory(cores) for demand in demands)),
                    as_size(sum(demand.disk for demand in demands)),
                    "; ".join(f"{reason} ({count})" for reason, count in reasons.items()),
                )
            )
    print()
    print_columns(rows)
    demands = [sizing.demand(job) for job in pending]
    print(
        f"\nEstimates for {len(pending):,} jobs: "
        f"peak memory {as_size(max(demand.memory(cores) for demand in demands))} in one job, "
        f"{as_size(sum(demand.disk for demand in demands))} of disk, "
        f"{as_duration(sum(demand.seconds for demand in demands))} on one modest core."
    )


def _why(job: Job, before: Job | None) -> str:
    if before is None:
        return "not made yet"
    if job.code != before.code:
        return "its code changed"
    if changed := [
        name for name in job.libraries if job.libraries[name] != before.libraries.get(name)
    ]:
        return f"the version of {', '.join(changed)} changed"
    if job.stage == "data" and job.settings.get("digests") != before.settings.get("digests"):
        return "the input file changed"
    return "its settings changed" if job.settings != before.settings else "its inputs changed"
