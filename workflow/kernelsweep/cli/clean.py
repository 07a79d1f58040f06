"""`kernelsweep clean`: removing the artifacts that the config no longer names."""

import shutil
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path

from kernelsweep.cli.columns import say
from kernelsweep.common.archives import is_whole
from kernelsweep.common.atomic import PARTIAL_SUFFIX
from kernelsweep.common.wording import as_size
from kernelsweep.pipeline.layout import EXHIBITS, default_config
from kernelsweep.pipeline.lock import lock_results
from kernelsweep.pipeline.project import Project


def main(args: Namespace) -> None:
    project = Project.open(args.config or default_config())
    if not project.results.is_dir():
        say([f"There is nothing to clean: {project.results} does not exist."])
        return
    with lock_results(project.results):
        paths = sorted({path for path in _unneeded(project) if path.is_file()})
        size = sum(path.stat().st_size for path in paths)
        for path in paths:
            if args.dry_run:
                print(path)
            else:
                path.unlink()
        if not args.dry_run:
            shutil.rmtree(project.results / EXHIBITS, ignore_errors=True)
    say([f"{'Would remove' if args.dry_run else 'Removed'} {len(paths):,} files, {as_size(size)}."])
    say(
        f"{ledger.parent} holds results of an analysis that the config no longer has. It is kept."
        for ledger in project.results.glob("*/.kernelsweep-run.json")
        if ledger.parent.name not in project.plan.analyses
    )


def _unneeded(project: Project) -> Iterator[Path]:
    """An artifact ends in a seal with its own name, so a user's file is never taken for one."""
    results, plan = project.results, project.plan
    for path in results.glob("artifacts/*/*"):
        if path.relative_to(results).as_posix() not in plan.jobs and is_whole(path):
            yield path
    earlier = project.earlier_plans()
    for past in earlier.values():
        yield from (results / job.log for job in past.jobs.values() if job.path not in plan.jobs)
    yield from list(earlier)[:-1]
    yield from results.rglob(f".*{PARTIAL_SUFFIX}")
