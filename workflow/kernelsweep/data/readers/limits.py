"""How much a file may hold, and the refusal of one that is too large, absent or damaged."""

import gzip
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

FILE_BYTES = 2 * 2**30  # text, IDX and workbooks, which are unpacked whole
MEMORY_BYTES = 16 * 2**30  # any one array that cannot be memory-mapped
TABLE_COLUMNS = 100_000
LEVELS = 1_000


def check_size(what: str, size: int, limit: int = MEMORY_BYTES) -> None:
    """Refuse `size` bytes before they are allocated."""
    if size > limit:
        raise ValueError(
            f"{what} is larger than the limit of {limit >> 30} GiB. "
            "Save the numbers as .npy, which is memory-mapped and has no limit."
        )


def unpacked_bytes(path: Path) -> bytes:
    """The content of a file that may be gzipped."""
    check_size("the file", path.stat().st_size, FILE_BYTES)
    if path.suffix.lower() != ".gz":
        return path.read_bytes()
    with gzip.open(path) as stream:
        content = stream.read(FILE_BYTES + 1)
    check_size("the unpacked file", len(content), FILE_BYTES)
    return content


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Report any failure to read `path` as a ValueError that names it."""
    if not path.exists():
        raise ValueError(f"{path}: no such file.")
    if path.is_file() and path.stat().st_size == 0:
        raise ValueError(f"{path}: the file is empty.")
    try:
        yield
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from error
    except MemoryError:
        raise
    except Exception as error:  # each library has its own exceptions for a damaged file
        raise ValueError(f"{path}: cannot be read; is it damaged or cut short? {error}") from error
