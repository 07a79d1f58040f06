"""Which of a user's files to read, and how. The planner imports this, so it loads no library."""

import hashlib
import os
import re
from dataclasses import dataclass
from pathlib import Path

CONTAINER_SUFFIXES = (".npz", ".mat", ".h5", ".hdf5", ".hdf", ".he5")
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
    sheet: str | None = None
    delimiter: str | None = None
    decimal: str | None = None
    header: bool | None = None


def option(name: str) -> str:
    """Name a field of `FileSource` as both the config and the command line spell it."""
    return f"`{name}` (--{name.replace('_', '-')})"


def is_array_file(path: Path) -> bool:
    """Whether the name is that of a .npy, IDX or container file."""
    return path.suffix.lower() in (".npy", *CONTAINER_SUFFIXES) or bool(_IDX_NAME.search(path.name))


def holds_named_arrays(path: Path) -> bool:
    """Whether `path` is a folder, or a .npz, .mat or HDF5 file."""
    return path.is_dir() or path.suffix.lower() in CONTAINER_SUFFIXES


def array_files(folder: Path) -> list[Path]:
    """The files that are read from a folder: no hidden file and no subfolder."""
    visible = (path for path in folder.iterdir() if not path.name.startswith("."))
    return sorted(path for path in visible if is_array_file(path) and path.is_file())


def files_in(path: Path) -> list[Path]:
    return array_files(path) if path.is_dir() else [path]


def would_read(path: Path, file: Path) -> bool:
    """Whether reading `path` reads `file`, which need not exist yet."""
    in_folder = is_array_file(file) and file.parent.resolve() == path.resolve()
    return in_folder or path.resolve() == file.resolve()


def digest(path: Path) -> str:
    """SHA-256 of a file's bytes, or of the names and bytes of the files read from a folder."""
    if path.is_dir():
        entries = (os.fsencode(f"{file.name}\0{digest(file)}") for file in array_files(path))
        return hashlib.sha256(b"".join(entries)).hexdigest()
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()
