"""Files of arrays, and folders of them. Nothing is unpickled."""

import io
import math
import struct
import zipfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from kernelsweep.common.arrays import as_array
from kernelsweep.common.stored_arrays import NOTES_MARK, Loader, StoredArrays
from kernelsweep.data.readers import limits
from kernelsweep.data.readers.source import HDF5_SUFFIXES, files_in


def list_arrays(path: Path, turned: bool = False) -> StoredArrays:
    """A lone array has its file's stem. Where they are `turned`, the last axis comes first."""
    if path.is_dir():
        found = _folder(path, turned)
    else:
        with limits.reading(path):
            found = _OPENERS.get(path.suffix.lower(), _idx)(path)
        for name, load in found.loaders.items():
            found.loaders[name] = partial(_checked, path, name, load, turned)
    if not found.loaders:
        raise ValueError(f"{path} holds no arrays. {' '.join(found.notes)}".strip())
    return found


def _checked(path: Path, name: str, load: Loader, turned: bool) -> NDArray[Any]:
    with limits.reading(path):
        array = load()
        if turned and array.ndim > 1 and array.shape[-1] > 1:
            array = array.T if array.ndim == 2 else np.moveaxis(array, -1, 0)
        array = array if np.ma.isMaskedArray(array) else as_array(array)
        if array.dtype.kind not in "biufUSTM":
            raise ValueError(f"{name!r} holds {array.dtype.name} values, not real numbers or text.")
        return array if array.dtype.isnative else array.astype(array.dtype.newbyteorder("="))


def _folder(path: Path, turned: bool) -> StoredArrays:
    from natsort import natsorted

    found = StoredArrays({})
    for file in natsorted(files_in(path), key=lambda file: file.stem):
        own = list_arrays(file, turned)
        found.notes += own.notes
        for member, load in own.loaders.items():
            name = file.stem if len(own.loaders) == 1 else f"{file.stem}/{member}"
            if found.loaders.setdefault(name, load) is not load:
                raise ValueError(f"{path} has two files for {name!r}.")
            if member in own.on_request:
                found.on_request[name] = own.on_request[member]
    return found


def _read_npy(path: Path, name: str, stream: Any, *, start: int | None, size: int) -> NDArray[Any]:
    """Map the `size` bytes of .npy at `start` in the file, or unpack them if there is no start."""
    old = npy.read_magic(stream) == (1, 0)
    read_header = npy.read_array_header_1_0 if old else npy.read_array_header_2_0
    shape, fortran, dtype = read_header(stream)
    if dtype.hasobject:
        raise ValueError(
            f"{name!r} holds pickled Python objects, which are never loaded. "
            "Save it with a numeric or string dtype."
        )
    length = math.prod(shape) * dtype.itemsize
    if stream.tell() + length > size:
        raise ValueError(f"{name!r} is cut short: its shape {shape} needs {length:,} bytes.")
    if start is not None and length and shape:
        return np.memmap(path, dtype, "r", start + stream.tell(), shape, "F" if fortran else "C")
    limits.check_size(repr(name), length)
    stream.seek(0)
    return npy.read_array(stream, allow_pickle=False)


def _npy(path: Path) -> StoredArrays:
    def load() -> NDArray[Any]:
        with path.open("rb") as stream:
            return _read_npy(path, path.stem, stream, start=0, size=path.stat().st_size)

    return StoredArrays({path.stem: load})


def _npz(path: Path) -> StoredArrays:
    def load(name: str, member: zipfile.ZipInfo) -> NDArray[Any]:
        start = None
        if member.compress_type == zipfile.ZIP_STORED:
            # A member's data follows a 30-byte header that ends with the lengths of two fields.
            lengths = np.fromfile(path, np.uint8, 4, offset=member.header_offset + 26)
            start = member.header_offset + 30 + sum(struct.unpack("<HH", lengths.tobytes()))
        with zipfile.ZipFile(path) as archive, archive.open(member) as stream:
            return _read_npy(path, name, stream, start=start, size=member.file_size)

    with zipfile.ZipFile(path) as archive:
        members = {m.filename[:-4]: m for m in archive.infolist() if m.filename.endswith(".npy")}
        mark, *notes = archive.comment.decode(errors="replace").split("\n")
    if members.keys() >= {"format", "shape", "data"}:
        from scipy.sparse import load_npz

        limits.check_size("the matrix", sum(member.file_size for member in members.values()))
        return StoredArrays({path.stem: partial(load_npz, path)})
    loaders: dict[str, Loader] = {name: partial(load, name, each) for name, each in members.items()}
    return StoredArrays(loaders, notes=notes if mark == NOTES_MARK else [])


def _safetensors(path: Path) -> StoredArrays:
    """The format sorts its tensors, so it has no order of the user's."""
    import ml_dtypes  # noqa: F401 (It teaches NumPy bfloat16.)
    from natsort import natsorted
    from safetensors import safe_open

    file = safe_open(path, "numpy")
    return StoredArrays({name: partial(file.get_tensor, name) for name in natsorted(file.keys())})


def _matlab(path: Path) -> StoredArrays:
    from kernelsweep.data.readers.matlab import read_matlab

    return read_matlab(path)


def _hdf5(path: Path) -> StoredArrays:
    from kernelsweep.data.readers.hdf5 import read_hdf5

    return read_hdf5(path)


def _idx(path: Path) -> StoredArrays:
    import idx2numpy

    def load() -> Any:
        return idx2numpy.convert_from_file(io.BytesIO(limits.unpacked_bytes(path)))

    return StoredArrays({path.stem: load})


_OPENERS: dict[str, Callable[[Path], StoredArrays]] = {
    **dict.fromkeys(HDF5_SUFFIXES, _hdf5),
    ".npy": _npy,
    ".npz": _npz,
    ".mat": _matlab,
    ".safetensors": _safetensors,
}
