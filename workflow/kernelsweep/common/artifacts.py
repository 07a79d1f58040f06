"""Artifacts: sequences of typed parts, kept as zip files of JSON, arrays and bytes."""

import json
import os
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, fields
from functools import lru_cache
from pathlib import Path
from typing import Any, dataclass_transform

from kernelsweep.common.archives import read_member, write_members
from kernelsweep.common.atomic import atomic_write

TAG = "\0"  # Marks our own objects within JSON. No name in a user's file has it.
_TEXTS = "texts"

_KINDS: dict[str, type["Part"]] = {}


@dataclass_transform(frozen_default=True, eq_default=False)
class Part:
    """A subclass is a dataclass of JSON values, arrays, bytes and other parts."""

    def __init_subclass__(cls) -> None:
        _KINDS[cls.__name__] = dataclass(frozen=True, eq=False)(cls)


def write_artifact(path: Path, parts: Iterable[Part]) -> None:
    """Each part is stored as it comes, so that they need not all be in memory."""
    with atomic_write(path) as stream:
        members = (member for k, part in enumerate(parts) for member in _members(str(k), part))
        write_members(stream, members, _seal(path))


def is_whole(path: Path) -> bool:
    """Whether we wrote this very file, to its end."""
    seal = _seal(path)
    try:
        with path.open("rb") as stream:
            stream.seek(-len(seal), os.SEEK_END)
            return stream.read() == seal
    except OSError:
        return False


class Artifact(Sequence[Any]):
    """A part is read, and its checksums checked, when asked for. Damage removes the file."""

    def __init__(self, path: Path, *, shapes_only: bool = False) -> None:
        """With `shapes_only`, arrays have their shapes but not their values."""
        self._path, self._shapes_only = path, shapes_only

    def __len__(self) -> int:
        return sum(name.endswith(".json") for name in self._zip().namelist())

    def __iter__(self) -> Iterator[Any]:
        return map(self.__getitem__, range(len(self)))

    def __getitem__(self, index: Any) -> Any:
        archive = self._zip()

        def decoded(value: dict[str, Any]) -> Any:
            if TAG not in value:
                return value
            if (name := value.pop(TAG)) in _KINDS:
                return _KINDS[name](**value)
            if name == _TEXTS:
                from numpy import array

                return array(value["texts"], "T")
            if self._shapes_only and "shape" in value:
                from numpy import broadcast_to

                return broadcast_to(0.0, value["shape"])
            return read_member(archive, name, self._damaged)

        return read_member(archive, f"{index}.json", self._damaged, decoded)

    def _zip(self) -> zipfile.ZipFile:
        try:
            return _opened(self._path)
        except (zipfile.BadZipFile, NotImplementedError, UnicodeError) as error:
            raise self._damaged() from error

    def _damaged(self) -> ValueError:
        self._path.unlink(missing_ok=True)
        return ValueError(f"{self._path} was damaged and is now removed; run again to remake it")


_opened = lru_cache(32)(zipfile.ZipFile)


def _members(prefix: str, part: Part) -> list[tuple[str, Any]]:
    members: list[tuple[str, Any]] = []

    def encoded(value: Any) -> Any:
        if isinstance(value, Part):
            own = {field.name: getattr(value, field.name) for field in fields(value)}  # type: ignore[arg-type]
            return {TAG: type(value).__name__, **own}
        if getattr(value, "dtype", None) is not None and value.dtype.kind == "T":
            return {TAG: _TEXTS, "texts": value.tolist()}  # NumPy would pickle them.
        members.append((name := f"{prefix}/{len(members)}", value))
        if isinstance(value, bytes):
            return {TAG: f"{name}.bin"}
        return {TAG: f"{name}.npy", "shape": value.shape}

    text = json.dumps(part, default=encoded)
    return [*members, (prefix, text)]


def _seal(path: Path) -> bytes:
    return f"kernelsweep {path.name}".encode()
