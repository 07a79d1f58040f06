"""Which of a user's files to read, and how. The planner imports this, so it loads no library."""

import hashlib
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

HDF5_SUFFIXES = (".h5", ".hdf5", ".hdf", ".he5", ".nc", ".nc4")
CONTAINER_SUFFIXES = (".npz", ".mat", ".safetensors", *HDF5_SUFFIXES)
_IDX_NAME = re.compile(r"[-.]idx\d?(-[a-z]+)?(\.gz)?$|-ubyte(\.gz)?$", re.IGNORECASE)


@dataclass(frozen=True)
class FileSource:
    """A file, the role of its columns, and the options that settle what it leaves ambiguous.

    Columns go by name, by number from 1 where there is no header, or by array name in a container.
    """

    file: Path
    y_file: Path | None = None
    x: tuple[str, ...] = ()
    y: tuple[str, ...] = ()
    id: str | None = None
    label: str | None = None
    label_file: Path | None = None
    groups: str | None = None
    given: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    categorical: tuple[str, ...] = ()
    drop_missing: bool = False
    keep_gaps: bool = False  # With `drop_missing`, X and Y keep NaN where they lack a value.
    missing: tuple[str, ...] = ()
    mask: str | None = None
    transpose: bool | str = False  # Or only the file of "x", or that of "y".
    sheet: str | None = None
    delimiter: str | None = None
    decimal: str | None = None
    header: bool | None = None

    def is_transposed(self, path: Path) -> bool:
        return self.transpose in (True, "x" if path == self.file else "y")


def source_of(settings: Mapping[str, Any]) -> FileSource:
    """From JSON, which has lists for tuples."""
    return FileSource(**{k: tuple(v) if isinstance(v, list) else v for k, v in settings.items()})  # type: ignore[arg-type]


def option(name: str) -> str:
    """Name a field of `FileSource` as both the config and the command line spell it."""
    return f"`{name}` (--{name.replace('_', '-')})"


def is_array_file(path: Path) -> bool:
    """Whether the name is that of a .npy, IDX or container file."""
    return path.suffix.lower() in (".npy", *CONTAINER_SUFFIXES) or bool(_IDX_NAME.search(path.name))


def holds_named_arrays(path: Path) -> bool:
    """Whether `path` is a container of arrays, or any folder but one of Parquet parts."""
    if path.is_dir():
        return all(map(is_array_file, files_in(path)))
    return path.suffix.lower() in CONTAINER_SUFFIXES


def files_in(path: Path) -> list[Path]:
    """Those that are read. Of a folder: its own array files, or else its Parquet parts."""
    if not path.is_dir():
        return [path]
    visible = (each for each in path.iterdir() if not each.name.startswith("."))
    arrays = sorted(each for each in visible if is_array_file(each) and each.is_file())
    return arrays or sorted(
        each for each in path.rglob("*") if _is_part(path, each) and each.is_file()
    )


def would_read(path: Path, file: Path) -> bool:
    """Whether reading `path` reads `file`, which need not exist yet."""
    in_folder = is_array_file(file) and file.parent.resolve() == path.resolve()
    return in_folder or path.resolve() == file.resolve()


def _is_part(folder: Path, path: Path) -> bool:
    """Spark keeps its own files under names that start with an underscore."""
    is_hidden = any(step.startswith((".", "_")) for step in path.relative_to(folder).parts)
    return path.suffix.lower() in (".parquet", ".pq") and not is_hidden


def digest(path: Path) -> str:
    """SHA-256 of a file's bytes, or of the names and bytes of the files read from a folder."""
    if path.is_dir():
        entries = (
            os.fsencode(f"{file.relative_to(path)}\0{digest(file)}") for file in files_in(path)
        )
        return hashlib.sha256(b"".join(entries)).hexdigest()
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()
