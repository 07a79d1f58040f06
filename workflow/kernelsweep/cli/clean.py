"""`kernelsweep clean`: removing the artifacts that the config made, and no longer needs."""

import shutil
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path

from kernelsweep.cli.run import open_project
from kernelsweep.cli.terminal import say
from kernelsweep.common.atomic import PARTIAL_SUFFIX
from kernelsweep.common.wording import as_size
from kernelsweep.project.project import Project
from kernelsweep.runner.ledger import recorded
from kernelsweep.runner.locations import REPORT_PAGES
from kernelsweep.runner.publishing import OWNER


def main(args: Namespace) -> None:
    project = open_project(args)
    if not (results := project.store.folder).is_dir():
        say([f"There is nothing to clean: {results} does not exist."])
        return
    with project.store.lock():
        paths = sorted({path for path in _unneeded(project, args.dry_run) if path.is_file()})
        size = sum(path.stat().st_size for path in paths)
        for path in paths:
            if args.dry_run:
                print(path)
            else:
                path.unlink()
        if not args.dry_run:
            shutil.rmtree(results / REPORT_PAGES, ignore_errors=True)
    say([f"{'Would remove' if args.dry_run else 'Removed'} {len(paths):,} files, {as_size(size)}."])
    say(
        f"{folder} holds results of an analysis that this config does not have. It is kept."
        for folder in sorted(results.iterdir())
        if folder.name not in project.config.analyses and recorded(folder, OWNER)
    )


def _unneeded(project: Project, dry_run: bool) -> Iterator[Path]:
    """Each run's frozen plans say which config made what."""
    store, current = project.store, list(map(project.plan, project.config.analyses))
    frozen = dict(store.frozen())
    own = {path: plan for path, plan in frozen.items() if plan.owner == project.owner}
    # A config that is gone may be this one, under its old name.
    others = [
        p for p in frozen.values() if p.owner != project.owner and (store.folder / p.owner).exists()
    ]
    kept = {path for plan in (*current, *others) for path in plan.jobs}
    made = {path: job for plan in own.values() for path, job in plan.jobs.items()}
    for path in made.keys() - kept:
        yield from (store.folder / path, store.folder / made[path].log)
    # The current plans take over the record of what remains.
    current = [plan for plan in current if not made.keys().isdisjoint(plan.jobs)]
    for plan in () if dry_run else current:
        store.freeze(plan)
    yield from own.keys() - set(map(store.place_of, current))
    yield from store.folder.rglob(f".*{PARTIAL_SUFFIX}")
