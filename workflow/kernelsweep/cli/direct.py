"""Analyses with no config file: the pipeline's own jobs, run in this process and kept in memory."""

from argparse import Namespace
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from kernelsweep.cli.columns import say
from kernelsweep.cli.options import Settings
from kernelsweep.common.threads import serial_blas, watcher
from kernelsweep.data.readers.source import digest, holds_named_arrays
from kernelsweep.files.folder import update_folder
from kernelsweep.pipeline.execute import members_of
from kernelsweep.pipeline.publish import contents
from kernelsweep.stages.task import Artifact
from kernelsweep.study.jobs import Job, Publication
from kernelsweep.study.loading import Keys, parse_config
from kernelsweep.study.plan import make_plan

if TYPE_CHECKING:
    import pandas as pd


class Direct:
    """One data set, and any number of analyses of it. They share their artifacts."""

    def __init__(self, args: Namespace, dataset: Settings) -> None:
        self.dataset, self._args = dataset, args
        self._jobs: dict[str, Job] = {}
        self._artifacts: dict[str, Artifact] = {}
        self._digests: dict[Path, str] = {}
        watcher.set(_progress_bar)

    def plan(self, analysis: Settings, **changes: Any) -> Publication:
        """`changes` are to the data set."""
        name = Path(self.dataset["file"]).stem
        given = {
            "seed": getattr(self._args, "seed", None) or 0,
            "datasets": {name: self.dataset | changes},
            "analyses": {self._args.command: analysis | {"data": name}},
        }
        config = parse_config(given, _flag)
        plan = make_plan(config, Path("config.yaml"), self._digest, holds_named_arrays)
        # Messages should name a file as the user did, and no other process needs to find it.
        typed = {key: self.dataset[key] for job in plan.jobs.values() for key in job.files}
        self._jobs |= {
            path: replace(job, files=typed) if job.files else job for path, job in plan.jobs.items()
        }
        return plan.analyses[self._args.command]

    def artifact(self, path: str) -> Artifact:
        if path not in self._artifacts:
            job = self._jobs[path]
            inputs = list(map(self.artifact, job.inputs))
            with serial_blas:
                self._artifacts[path] = dict(members_of(job, inputs))
        return self._artifacts[path]

    def stage(self, publication: Publication, stage: str) -> Artifact:
        """The first artifact of one stage of an analysis."""
        paths = publication.provenance["artifacts"]
        return self.artifact(next(path for path in paths if self._jobs[path].stage == stage))

    def table(self, publication: Publication) -> "pd.DataFrame":
        from kernelsweep.stages.frames import read_table

        return read_table(self.artifact(publication.tables))

    def notes(self, publication: Publication) -> list[str]:
        return list(self.artifact(publication.tables)["notes"])

    def files(self, publication: Publication) -> dict[str, bytes]:
        return contents(publication, self.artifact)[0]

    def _digest(self, path: Path) -> str:
        if path not in self._digests:
            self._digests[path] = digest(path)
        return self._digests[path]


def write_results(args: Namespace, files: Mapping[str, bytes], owner: str | None = None) -> None:
    say(update_folder(args.out, files, owner or args.command))
    say([f"The results are in {args.out}"])


def _flag(keys: Keys) -> str:
    key = [key for key in keys if isinstance(key, str)][-1]
    if len(keys) == 2:
        return "the options"
    return f"--{ {'name': 'kernel', 'rule': 'bandwidth'}.get(key, key).replace('_', '-') }"


def _progress_bar(results: Iterable[Any], total: int, label: str) -> Iterable[Any]:
    """It shows on a terminal only, once the work has taken a second."""
    if total < 2:
        return results
    from tqdm import tqdm

    return tqdm(results, label, total, leave=False, delay=1, disable=None)
