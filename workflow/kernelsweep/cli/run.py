"""`kernelsweep run`: Snakemake, pointed at our workflow."""

import os
import tempfile
from argparse import Namespace
from contextlib import suppress
from pathlib import Path

from kernelsweep.cli.terminal import say
from kernelsweep.common.grants import granted_cores
from kernelsweep.project.project import Project
from kernelsweep.project.workflow_run import Launch, Run
from kernelsweep.runner import locations
from kernelsweep.runner.publishing import publish


def main(args: Namespace) -> None:
    # Snakemake takes a second to start: a bad config, or a run with no work, need not wait for it.
    project = open_project(args)
    plans = list(map(project.plan, project.chosen(args.analyses)))
    if not _is_brief(args) or project.store.pending(plans):
        snakemake(args, project)
        return
    with project.store.lock():
        for plan in plans:
            project.store.freeze(plan)
            publish(plan, project.store)
    say(["Nothing to compute: everything is up to date.", project.done_message()])


def open_project(args: Namespace) -> Project:
    return Project.open(args.config or locations.default_config(), _overrides(args))


def _overrides(args: Namespace) -> dict[str, str]:
    return {"device": args.device} if args.device else {}


def snakemake(args: Namespace, project: Project, *targets: str) -> None:
    """In this process, so that any signal reaches it and none leaves it behind."""
    _find_room_for_caches(project)
    from snakemake import cli

    words = [*targets, "--snakefile", locations.SNAKEFILE]
    if not any(word.startswith(("-s", "--snakefile")) for word in args.snakemake):
        words += ["--workflow-profile", str(locations.WORKFLOW / "profiles/default/config.yaml")]
    words += ["--profile", _profile(args.profile)] if args.profile else []
    words += ["--quiet", "rules"] if _is_brief(args) else []
    if args.cores or not args.profile:
        words += ["--cores", str(args.cores or granted_cores())]
    Run.launch = Launch(args.config, args.analyses, _is_brief(args), _overrides(args))
    try:
        cli.main([*words, *args.snakemake])
    except SystemExit as ending:
        if ending.code:
            raise


def _is_brief(args: Namespace) -> bool:
    """Whoever passes flags to Snakemake, or submits to a cluster, wants to hear from it."""
    return not args.snakemake and not args.profile


def _profile(name: str) -> str:
    """The user's own copy of a profile comes before ours."""
    folders = Path(name), Path("profiles", name), locations.WORKFLOW / "profiles" / name
    return next((str(folder) for folder in folders if (folder / "config.yaml").is_file()), name)


def _find_room_for_caches(project: Project) -> None:
    """Where the home folder is read-only, Snakemake would crash, and each job would compile."""
    cache = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache").expanduser()
    with suppress(OSError):
        cache.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=cache).close()
        return
    os.environ["XDG_CACHE_HOME"] = str(cache := project.store.folder.resolve() / locations.CACHE)
    os.environ.setdefault("MPLCONFIGDIR", str(cache / "matplotlib"))
