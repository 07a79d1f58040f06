"""From artifacts, whose names are digests, to results, whose names are fixed."""

import json
import sys
from collections.abc import Callable, Iterable
from pathlib import Path

from kernelsweep.common.archives import Bundle, is_whole, under
from kernelsweep.files.folder import PROVENANCE, update_folder
from kernelsweep.stages.task import PUBLIC, Artifact
from kernelsweep.study.jobs import Plan, Publication


def contents(
    publication: Publication, artifact: Callable[[str], Artifact]
) -> tuple[dict[str, bytes], list[str]]:
    """An analysis's files, by their path within its folder; and its notes for the user."""
    tables = artifact(publication.tables)
    files, notes = under(PUBLIC, tables), tables["notes"]
    for name, path in publication.figures.items():
        files |= {f"figures/{name}.{suffix}": image for suffix, image in artifact(path).items()}
    provenance = json.dumps(publication.provenance | {"notes": notes}, indent=2, ensure_ascii=False)
    return files | {PROVENANCE: f"{provenance}\n".encode()}, notes


def publish_from_disk(plan: Plan, results: Path, analyses: Iterable[str]) -> None:
    """A figure that could not be made is withdrawn, and never left from an earlier run."""

    def artifact(path: str) -> Artifact:
        lost = plan.jobs[path].stage == "figure" and not is_whole(results / path)
        return {} if lost else Bundle(results / path)

    for name in analyses:
        files, notes = contents(plan.analyses[name], artifact)
        for note in notes + update_folder(results / name, files, "run"):
            print(f"{name}: {note}", file=sys.stderr)
