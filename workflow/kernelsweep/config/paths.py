"""What the paths in a config mean."""

import glob
from dataclasses import dataclass
from pathlib import Path

from kernelsweep.common.wording import suggest
from kernelsweep.config.fields import problem

_RELATIVE = "paths are relative to the config"


@dataclass(frozen=True)
class Place:
    """Where a config stands."""

    folder: Path = Path()
    hosted: bool = False  # In another workflow, whose rules may yet make its files.
    held: bool = False  # Its one table is in memory, and it reads no file.

    def path(self, name: str) -> Path:
        return self.folder / Path(name).expanduser()

    def is_pattern(self, name: str) -> bool:
        return bool(set(name) & set("*?[")) and not self.path(name).exists()

    def found(self, name: str) -> list[str]:
        """The files that a name or a glob stands for, as a config would name them."""
        if not self.is_pattern(name):
            return [name] if self.path(name).exists() else []
        found = glob.glob(str(Path(name).expanduser()), root_dir=self.folder, recursive=True)  # noqa: PTH207
        # Excel keeps a lock file of that name beside each workbook that is open.
        return sorted(each for each in found if not Path(each).name.startswith("~$"))

    def matches(self, name: str, *key: str) -> list[str]:
        """As `found`, but there must be one, unless a rule may yet make it."""
        if not self.is_pattern(name):
            self.require_file(name, *key)
            return [name]
        if not (found := self.found(name)):
            hint = "list any that a rule will make" if self.hosted else _RELATIVE
            raise problem(f"no file matches {name!r}; {hint}", *key)
        return found

    def require_file(self, name: str, *key: str) -> None:
        if not self.hosted and not self.held and not (wanted := self.path(name)).exists():
            hint = suggest(wanted.name, sorted(each.name for each in wanted.parent.glob("[!.]*")))
            hint = hint if hint.endswith("?") else _RELATIVE
            raise problem(f"no file {str(wanted)!r}; {hint}", *key)
