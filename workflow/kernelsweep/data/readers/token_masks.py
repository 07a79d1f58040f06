"""Finding the mask of a file's tokens. Two networks that read the same ones need only one."""

from collections.abc import Mapping
from functools import cache
from itertools import chain
from pathlib import Path

from kernelsweep.common.arrays import Rows, as_array
from kernelsweep.common.stored_arrays import Loader, StoredArrays
from kernelsweep.common.tokens import MASK, over_tokens
from kernelsweep.data.readers.array_files import list_arrays
from kernelsweep.data.readers.source import FileSource, holds_named_arrays, option
from kernelsweep.data.readers.table import tidy


def pooled_arrays(path: Path, source: FileSource) -> StoredArrays:
    own = list_arrays(path, source.is_transposed(path))
    loaders: dict[str, Loader] = {tidy(name): cache(load) for name, load in own.loaders.items()}
    if not (mask := find_mask(source, {path: loaders})):
        return StoredArrays(loaders, own.on_request, own.notes)
    arrays = {name: as_array(load()) for name, load in loaders.items()}
    found = over_tokens(arrays, *mask)
    return StoredArrays(found.loaders, own.on_request | found.on_request, own.notes + found.notes)


def find_mask(
    source: FileSource, opened: Mapping[Path, Mapping[str, Loader]]
) -> tuple[Rows, str] | None:
    """With its name. The files that are already `opened` come first."""
    others = (path for path in (source.file, source.y_file) if path and path not in opened)
    lenders = (
        list_arrays(path, source.is_transposed(path)).loaders
        for path in others
        if holds_named_arrays(path)
    )
    for loaders in chain(opened.values(), lenders):
        for name, load in loaders.items():
            if (source.mask or MASK) in (name, name.rpartition("/")[2]):
                return load(), name
    if source.mask:
        raise ValueError(
            f"there is no array {source.mask!r} for {option('mask')}. It must be in the same "
            "file as the sequences, or in the same folder of .npy files; then name that folder."
        )
    return None
