"""From artifacts, whose names are digests, to results, whose names are fixed."""

import json
import sys
from collections.abc import Callable, Sequence

from kernelsweep.runner.jobs import Plan
from kernelsweep.runner.ledger import holds, update_folder
from kernelsweep.runner.locations import PROVENANCE
from kernelsweep.runner.output import Output
from kernelsweep.runner.store import Store

OWNER = "run"


def contents(
    plan: Plan, artifact: Callable[[str], Sequence[Output]]
) -> tuple[dict[str, bytes], list[str]]:
    """An analysis's files, by their path within its folder; and its notes for the user."""
    tables = [output for path in plan.tables for output in artifact(path)]
    files = {output.name: output.content for output in tables if output.name}
    images = [(name, image) for name, path in plan.figures.items() for image in artifact(path)]
    files |= {f"figures/{name}.{image.name}": image.content for name, image in images}
    notes = [note for output in tables for note in output.notes]
    notes += dict.fromkeys(note for _, image in images for note in image.notes)
    provenance = json.dumps(plan.provenance | {"notes": notes}, indent=2, ensure_ascii=False)
    return files | {PROVENANCE: f"{provenance}\n".encode()}, notes


def publish(plan: Plan, store: Store) -> None:
    """A figure that could not be made is withdrawn, and never left from an earlier run."""

    def artifact(path: str) -> Sequence[Output]:
        return store.artifact(path) if path in plan.tables or store.done(path) else []

    files, notes = contents(plan, artifact)
    _say(plan, notes + update_folder(store.folder / plan.analysis, files, OWNER))


def withdraw(plan: Plan, store: Store) -> None:
    if (folder := store.folder / plan.analysis).exists():
        note = "its earlier results no longer match the config, and are withdrawn"
        _say(plan, [note, *update_folder(folder, {}, OWNER)])


def is_published(plan: Plan, store: Store) -> bool:
    folder = store.folder / plan.analysis
    if not holds(folder, plan.files, OWNER):
        return False
    provenance: dict[str, object] = json.loads((folder / PROVENANCE).read_bytes())
    return provenance == plan.provenance | {"notes": provenance["notes"]}


def _say(plan: Plan, notes: list[str]) -> None:
    for note in notes:
        print(f"{plan.analysis}: {note}", file=sys.stderr)
