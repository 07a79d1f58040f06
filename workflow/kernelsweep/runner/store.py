"""A results folder: its artifacts, its frozen plans and its lock."""

import hashlib
import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from kernelsweep.common.artifacts import Artifact, is_whole
from kernelsweep.common.atomic import atomic_write
from kernelsweep.runner.jobs import Job, Plan, needed
from kernelsweep.runner.locations import LOCK, PLANS

if TYPE_CHECKING:
    from kernelsweep.common.locks import PathLock


@dataclass(frozen=True)
class Store:
    folder: Path  # Relative to the working folder, so that moving the project changes no path.

    def done(self, path: str) -> bool:
        return is_whole(self.folder / path)

    def artifact(self, path: str) -> Artifact:
        return Artifact(self.folder / path)

    def pending(self, plans: Iterable[Plan]) -> list[Job]:
        jobs = (job for plan in plans for job in needed(plan.jobs, plan.outputs, self.done))
        return list({job.path: job for job in jobs}.values())

    def lock(self) -> "PathLock":
        """Held until it is released, or its process ends."""
        from kernelsweep.common.locks import PathLock

        try:
            return PathLock(self.folder / LOCK, wait=False)
        except TimeoutError:
            raise ValueError(
                f"another run is already working in {self.folder}; wait for it to end, or stop it"
            ) from None

    def place_of(self, plan: Plan) -> Path:
        return self.folder / PLANS / f"{hashlib.sha256(plan.as_json).hexdigest()[:16]}.json"

    def freeze(self, plan: Plan) -> None:
        """Jobs read this copy, so that an edit to the config does not reach them."""
        if (path := self.place_of(plan)).exists():
            os.utime(path)
        else:
            with atomic_write(path) as stream:
                stream.write(plan.as_json)

    def frozen(self, mentioning: str = "") -> Iterator[tuple[Path, Plan]]:
        """The plans of this run and of past ones, newest first."""
        paths = (self.folder / PLANS).glob("*.json")
        for path in sorted(paths, key=os.path.getmtime, reverse=True):
            if mentioning.encode() in (text := path.read_bytes()):
                with suppress(ValueError, TypeError, KeyError):  # Damaged, or of another version.
                    yield path, Plan.from_json(text)

    @classmethod
    def of_plan(cls, frozen: Path) -> "Store":
        return cls(frozen.parents[2])
