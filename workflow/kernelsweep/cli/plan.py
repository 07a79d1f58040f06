"""`kernelsweep plan`: what a run would do, and why."""

from argparse import Namespace
from collections import Counter
from collections.abc import Sequence

from kernelsweep.cli.run import open_project
from kernelsweep.cli.terminal import print_columns
from kernelsweep.common.grants import granted_cores
from kernelsweep.common.memory import machine_memory
from kernelsweep.common.wording import as_duration, as_size, listing
from kernelsweep.runner.draw_shapes import is_guessed
from kernelsweep.runner.jobs import STAGES, Job, Plan
from kernelsweep.runner.sizing import Sizing


def main(args: Namespace) -> None:
    project = open_project(args)
    store, plans = project.store, list(map(project.plan, project.chosen(args.analyses)))
    counts = [(p.analysis, p.rows, len(p.figures), len(store.pending([p]))) for p in plans]
    print_columns([("analysis", "rows", "figures", "jobs to run"), *counts])
    earlier = {
        (job.stage, job.label): (job, plan)
        for _, plan in reversed(list(store.frozen()))
        for job in plan.jobs.values()
        if store.done(job.path)
    }
    pending = {
        job.path: (
            job.stage,
            sizing.demand(job),
            _why(job, plan, earlier.get((job.stage, job.label))),
        )
        for plan in plans
        for sizing in [Sizing(plan, store, machine_memory())]
        for job in store.pending([plan])
    }
    if not pending:
        print("\nNothing to compute: everything is up to date.")
        return
    stages = {path: job.stage for plan in plans for path, job in plan.jobs.items()}
    cores, cached = granted_cores(), Counter(s for p, s in stages.items() if store.done(p))
    rows: list[Sequence[object]] = [("stage", "to run", "cached", "peak memory", "disk", "why")]
    for stage in STAGES:
        if own := [each[1:] for each in pending.values() if each[0] == stage]:
            memory = as_size(max(demand.memory(cores) for demand, _ in own))
            disk = as_size(sum(demand.cost.disk for demand, _ in own))
            reasons = (f"{why} ({count})" for why, count in Counter(why for _, why in own).items())
            rows.append((stage, len(own), cached[stage], memory, disk, "; ".join(reasons)))
    print()
    print_columns(rows)
    demands = [demand for _, demand, _ in pending.values()]
    print(
        f"\nEstimates for {len(pending):,} jobs: "
        f"peak memory {as_size(max(demand.memory(cores) for demand in demands))} in one job, "
        f"{as_size(sum(demand.cost.disk for demand in demands))} of disk, "
        f"{as_duration(sum(demand.seconds for demand in demands))} on one modest core."
    )
    if guessed := [p.analysis for p in plans if any(map(is_guessed, store.pending([p])))]:
        print(f"Those for {listing(guessed, 6)} are guesses, until the data jobs have run.")


def _why(job: Job, plan: Plan, earlier: tuple[Job, Plan] | None) -> str:
    if earlier is None:
        return "not made yet"
    before, then = earlier
    if [plan.code[key].digest for key in job.code] != [
        then.code[key].digest for key in before.code
    ]:
        return "its code changed"
    if changed := [
        name for name, _ in plan.libraries(job).items() - then.libraries(before).items()
    ]:
        return f"the version of {', '.join(sorted(changed))} changed"
    if job.stage == "data" and job.files.keys() != before.files.keys():
        return "the input file changed"
    return "its settings changed" if job.inputs == before.inputs else "its inputs changed"
