"""The folder of `--out`. It holds one answer, and never at the cost of an input."""

from argparse import Namespace
from collections.abc import Iterable, Mapping
from pathlib import Path

from kernelsweep.answers.options import files_of
from kernelsweep.cli.terminal import say
from kernelsweep.data.readers.source import would_read
from kernelsweep.runner.ledger import owners, recorded, update_folder


class AnswerFolder:
    def __init__(self, args: Namespace) -> None:
        self._folder, model = args.out, getattr(args, "model", None)
        keys = "file", "y_file", "label_file", "model"
        self._inputs = [
            path for key in keys if vars(args).get(key) for path in files_of(vars(args)[key])
        ]
        self._owner = "project" if model else args.command
        # Rows that a model places are part of the answer that holds the model.
        self._replaced = [
            owner
            for owner in owners(args.out)
            if owner not in ("init", self._owner) and not (model and self._has(owner, model))
        ]

    def require_room_for(self, names: Iterable[str]) -> None:
        earlier = (recorded(self._folder, owner) for owner in (self._owner, *self._replaced))
        for name in {*names}.union(*earlier):
            for path in self._inputs:
                if would_read(path, self._folder / name):
                    raise ValueError(
                        f"{path} is an input, and the results would replace "
                        f"{self._folder / name}; choose another folder with --out"
                    )

    def write(self, files: Mapping[str, bytes]) -> None:
        self.require_room_for(files)
        for owner in self._replaced:
            say(update_folder(self._folder, {}, owner))
        say(
            [*update_folder(self._folder, files, self._owner), f"The results are in {self._folder}"]
        )

    def _has(self, owner: str, path: Path) -> bool:
        return any(would_read(path, self._folder / name) for name in recorded(self._folder, owner))
