"""Artifacts: zip files of arrays, JSON and bytes, which `numpy.load` can open too."""

import json
import os
import zipfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from kernelsweep.common.atomic import atomic_write

Members = Iterable[tuple[str, Any]]


def write_members(stream: IO[bytes], members: Members, comment: bytes = b"") -> None:
    """Each member is stored as it comes, so that they need not all be in memory."""
    with zipfile.ZipFile(stream, "w") as archive:
        archive.comment = comment
        for name, value in members:
            if isinstance(value, bytes):
                archive.writestr(zipfile.ZipInfo(f"{name}.bin"), value)
            elif hasattr(value, "dtype"):
                from numpy import asanyarray, lib

                with archive.open(zipfile.ZipInfo(f"{name}.npy"), "w", force_zip64=True) as member:
                    lib.format.write_array(member, asanyarray(value), allow_pickle=False)
            else:
                archive.writestr(zipfile.ZipInfo(f"{name}.json"), json.dumps(value))


def write_bundle(path: Path, members: Members) -> None:
    with atomic_write(path) as stream:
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


class Archive(Mapping[str, Any]):
    """What `write_members` wrote. A member is read, and its checksum checked, when asked for."""

    def __init__(self, path: Path) -> None:
        self.path = path
        with self._reading(), zipfile.ZipFile(path) as archive:
            self._members = {info.filename.rpartition(".")[0]: info for info in archive.infolist()}

    def __getitem__(self, name: str) -> Any:
        info = self._members[name]
        with self._reading(), zipfile.ZipFile(self.path) as archive, archive.open(info) as member:
            if not info.filename.endswith(".npy"):
                return json.load(member) if info.filename.endswith(".json") else member.read()
            from numpy import lib

            array = lib.format.read_array(member, allow_pickle=False)
            member.read()  # The checksum is checked at the end.
            return array

    def __contains__(self, name: object) -> bool:
        return name in self._members

    def __iter__(self) -> Iterator[str]:
        return iter(self._members)

    def __len__(self) -> int:
        return len(self._members)

    def _damaged(self) -> ValueError:
        return ValueError(f"{self.path} is damaged, or was not written by kernelsweep")

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except (OSError, MemoryError):
            raise
        except Exception as error:  # Wrong bytes can trip any of the parsers on the way.
            raise self._damaged() from error


class Bundle(Archive):
    """An artifact. It can be remade, so a damaged one is removed."""

    def _damaged(self) -> ValueError:
        self.path.unlink(missing_ok=True)
        return ValueError(f"{self.path} was damaged and is now removed; run again to remake it")


def under(prefix: str, members: Mapping[str, Any]) -> dict[str, Any]:
    """The members in the folder `prefix`, by their names within it."""
    start = f"{prefix}/"
    return {name.removeprefix(start): members[name] for name in members if name.startswith(start)}


def _seal(path: Path) -> bytes:
    return f"kernelsweep {path.name}".encode()
