"""What the paths in a config mean."""

from dataclasses import dataclass
from pathlib import Path

from kernelsweep.common.wording import suggest
from kernelsweep.config.fields import problem


@dataclass(frozen=True)
class Place:
    """Where a config stands."""

    folder: Path = Path()
    hosted: bool = False  # In another workflow, whose rules may yet make its files.

    def path(self, name: str) -> Path:
        return self.folder / Path(name).expanduser()

    def require_file(self, name: str, key: str) -> None:
        if not self.hosted and not (wanted := self.path(name)).exists():
            hint = suggest(wanted.name, sorted(each.name for each in wanted.parent.glob("[!.]*")))
            hint = hint if hint.endswith("?") else "paths are relative to the config"
            raise problem(f"no file {str(wanted)!r}; {hint}", key)
