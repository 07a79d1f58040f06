"""Zip files of arrays, JSON and bytes, which `numpy.load` can open too. Nothing is pickled."""

import json
import zipfile
from collections.abc import Callable, Iterable
from typing import IO, Any


def write_members(
    stream: IO[bytes], members: Iterable[tuple[str, Any]], comment: bytes = b""
) -> None:
    """A member is an array, bytes, or the text of some JSON. Its name gets a suffix to match."""
    with zipfile.ZipFile(stream, "w") as archive:
        archive.comment = comment
        for name, value in members:
            if isinstance(value, bytes | str):
                suffix = "bin" if isinstance(value, bytes) else "json"
                archive.writestr(zipfile.ZipInfo(f"{name}.{suffix}"), value)
                continue
            from numpy import asanyarray, lib

            with archive.open(zipfile.ZipInfo(f"{name}.npy"), "w", force_zip64=True) as member:
                lib.format.write_array(member, asanyarray(value), allow_pickle=False)


def read_member(
    archive: zipfile.ZipFile,
    name: str,
    damaged: Callable[[], Exception],
    object_hook: Callable[[dict[str, Any]], Any] | None = None,
) -> Any:
    try:
        with archive.open(name) as member:
            if name.endswith(".npy"):
                from numpy import lib

                array = lib.format.read_array(member, allow_pickle=False)
                member.read()  # The checksum is checked at the end.
                return array
            content = member.read()
        return json.loads(content, object_hook=object_hook) if name.endswith(".json") else content
    except (OSError, MemoryError):
        raise
    except Exception as error:  # Wrong bytes can trip any of the parsers on the way.
        raise damaged() from error
